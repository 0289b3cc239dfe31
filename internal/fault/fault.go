// Package fault defines errors whose message is safe to send to a client.
// Any other error is internal: it is logged, and its text is not sent to the client.
package fault

import (
	"errors"
	"fmt"
)

// Kind classifies a fault. The API maps each kind to an HTTP status.
type Kind int

// The kinds of fault.
const (
	Internal      Kind = iota // a bug or an unexpected failure
	Invalid                   // a malformed request or option
	Unprocessable             // well-formed, but its data or settings cannot be used
	NotFound
	Conflict
	TooLarge
	Busy        // over a limit now; a retry may succeed
	Unavailable // the database is unreachable
	NoSpace     // the database's disk is full
	Timeout     // the client stopped sending
	Unauthenticated
	Forbidden
)

// Error is a fault with a message that names the cause and, if there is one, the fix.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// New returns a fault with a formatted message.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the first fault in err's chain, or Internal.
func KindOf(err error) Kind {
	if f, ok := errors.AsType[*Error](err); ok {
		return f.Kind
	}
	return Internal
}

// Message returns the text of err that a client may see.
func Message(err error) string {
	if f, ok := errors.AsType[*Error](err); ok {
		return f.Message
	}
	return "internal error; the server's log has the cause"
}
