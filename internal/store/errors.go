package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/radialine/radialine/internal/fault"
)

// Postgres SQLSTATE classes and codes.
const (
	connectionExceptionClass   = "08"
	transactionRollbackClass   = "40"
	insufficientResourcesClass = "53"
	operatorInterventionClass  = "57"
	readOnlyTransaction        = "25006"
	idleInTransactionTimeout   = "25P03"
	undefinedObject            = "42704"
	diskFull                   = "53100"
	lockNotAvailable           = "55P03"
)

// hasSQLState reports whether err is a Postgres error with one of the given classes or codes.
func hasSQLState(err error, prefixes ...string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(e.Code, prefix) })
}

func newUnavailableError() error {
	return fault.New(fault.Unavailable, "the database cannot be reached; try again shortly")
}

func newDiskFullError() error {
	return fault.New(fault.NoSpace, "the database's disk is full, and nothing was saved; "+
		"free some space, delete datasets or models, or lower --keep-uploads")
}

// classifyError wraps disk-full and connectivity errors in a fault of the matching kind. The original text is
// appended for the log.
func classifyError(err error) error {
	switch {
	case err == nil || fault.KindOf(err) != fault.Internal:
		return err
	case isDiskFull(err):
		return fmt.Errorf("%w: %s", newDiskFullError(), err.Error())
	case hasSQLState(err, lockNotAvailable):
		return fmt.Errorf("%w: %s", fault.New(fault.Unavailable, "another session held a database lock past lock_timeout; try again shortly"), err.Error())
	case isOutage(err):
		return fmt.Errorf("%w: %s", newUnavailableError(), err.Error())
	}
	return err
}

func isDiskFull(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		// Only ENOSPC gives SQLITE_FULL. A quota or RLIMIT_FSIZE gives an I/O error.
		return slices.Contains([]int{sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}, e.Code())
	}
	return hasSQLState(err, diskFull)
}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()&0xff == sqlite3.SQLITE_BUSY
	}
	if hasSQLState(err, connectionExceptionClass, transactionRollbackClass, insufficientResourcesClass, operatorInterventionClass,
		readOnlyTransaction, idleInTransactionTimeout) {
		return true
	}
	connectionErrors := []error{
		io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, pgconn.ErrConnClosed,
		sql.ErrConnDone, sql.ErrTxDone, context.DeadlineExceeded,
	}
	return slices.ContainsFunc(connectionErrors, func(target error) bool { return errors.Is(err, target) })
}

// Resource is a kind of stored object.
type Resource int

// The resources that a NotFoundError can refer to.
const (
	JobResource Resource = iota
	DatasetResource
	ModelResource
	AliasResource
)

// NotFoundError is a NotFound fault that identifies the missing resource, so that a caller can add a hint.
type NotFoundError struct {
	Resource Resource
	// Ref is set for AliasResource.
	Ref     Ref
	message string
}

func (e *NotFoundError) Error() string { return e.message }
func (e *NotFoundError) Unwrap() error { return fault.New(fault.NotFound, "%s", e.message) }

func newJobNotFoundError(id string) error {
	return &NotFoundError{Resource: JobResource, message: fmt.Sprintf("there is no job %.80q", id)}
}

func newDatasetNotFoundError(id string) error {
	return &NotFoundError{Resource: DatasetResource, message: fmt.Sprintf("there is no dataset %.80q", id)}
}

func newModelNotFoundError(name string) error {
	return &NotFoundError{Resource: ModelResource, message: fmt.Sprintf("there is no model %q", name)}
}
