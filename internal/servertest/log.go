package servertest

import (
	"bytes"
	"regexp"
	"sync"
)

var listeningLine = regexp.MustCompile(`listening.*?(http://[^"\s]+)["\s]`)

// serverLog collects a server's log, and reports the URL that the server listens on.
type serverLog struct {
	listening chan string

	mu     sync.Mutex
	text   bytes.Buffer
	hasURL bool
}

func newServerLog() *serverLog { return &serverLog{listening: make(chan string, 1)} }

func (l *serverLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text.Write(p)
	if !l.hasURL {
		if match := listeningLine.FindSubmatch(l.text.Bytes()); match != nil {
			l.hasURL = true
			l.listening <- string(match[1])
		}
	}
	return len(p), nil
}

func (l *serverLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *serverLog) tail() string {
	const maxTailBytes = 2000
	text := l.String()
	return text[max(0, len(text)-maxTailBytes):]
}
