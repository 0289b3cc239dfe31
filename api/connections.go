package api

import (
	"container/list"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Connections and headers use memory outside the budget, before any key is checked. These constants
// keep it within the 15% of --max-memory that neither the budget nor the model cache takes.
const (
	// budgetBytesPerConnection sets the connection limit. A connection takes up to about 50 KiB.
	budgetBytesPerConnection = 256 << 10
	minConnections           = 256
	// ownHeaderBytes is how much of a request's headers does not count against sharedHeaderBytes.
	ownHeaderBytes    = 12 << 10
	sharedHeaderBytes = 8 << 20
)

// limitedListener bounds the number of connections and the total size of their headers. At the connection
// limit it closes the connection that has waited longest for a request, so that idle or slow clients cannot
// lock others out.
type limitedListener struct {
	*net.TCPListener
	maxConnections int
	// headerBytes is the part of sharedHeaderBytes in use.
	headerBytes atomic.Int64

	mu              sync.Mutex
	connectionCount int
	// evictable lists the connections that are not running a handler, oldest first.
	evictable list.List
}

// LimitListener returns the listener to pass to the Serve method of HTTPServer.
func (s *Server) LimitListener(listener *net.TCPListener) net.Listener {
	return &limitedListener{TCPListener: listener, maxConnections: max(minConnections, int(s.Budget.Size()/budgetBytesPerConnection))}
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if l.admitConnection() {
			return &limitedConn{TCPConn: conn, listener: l}, nil
		}
		rejectConnection(conn, fmt.Sprintf("all %d connections are running requests; try again later, or raise --max-memory", l.maxConnections))
	}
}

// admitConnection counts a new connection, and evicts another if that exceeds the limit.
func (l *limitedListener) admitConnection() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.connectionCount >= l.maxConnections {
		if l.evictable.Len() == 0 {
			return false
		}
		oldest := l.evictable.Front().Value.(*limitedConn)
		oldest.setStateLocked(http.StateClosed)
		_ = oldest.Close()
	}
	l.connectionCount++
	return true
}

// rejectConnection responds 429 without a parsed request, and closes the connection.
func rejectConnection(conn net.Conn, detail string) {
	body := fmt.Sprintf(`{"type":"about:blank","title":"Too Many Requests","status":429,"detail":%q}`, detail)
	_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nRetry-After: %s\r\n"+
		"Content-Type: application/problem+json\r\nContent-Length: %d\r\n\r\n%s", retryAfterSeconds, len(body), body)
	_ = conn.Close()
}

type limitedConn struct {
	*net.TCPConn
	listener *limitedListener
	// isActive is set from the end of a request's headers to the end of its response.
	isActive atomic.Bool
	// headerBytes counts the current request's headers.
	headerBytes atomic.Int64

	// These are guarded by listener.mu.
	element  *list.Element
	isClosed bool
}

func (c *limitedConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if c.isActive.Load() {
		return n, err
	}
	sharedBytes := min(int64(n), c.headerBytes.Add(int64(n))-ownHeaderBytes)
	if sharedBytes > 0 && c.listener.headerBytes.Add(sharedBytes) > sharedHeaderBytes {
		rejectConnection(c.TCPConn, "too many requests with long headers are in progress; try again later, or send the options in the body")
		return 0, io.EOF
	}
	return n, err
}

// trackConnection implements http.Server.ConnState.
func trackConnection(conn net.Conn, state http.ConnState) {
	c := conn.(*limitedConn)
	c.isActive.Store(state == http.StateActive)
	if state != http.StateActive {
		c.listener.headerBytes.Add(-max(0, c.headerBytes.Swap(0)-ownHeaderBytes))
	}
	c.setState(state)
}

func (c *limitedConn) setState(state http.ConnState) {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.setStateLocked(state)
}

func (c *limitedConn) setStateLocked(state http.ConnState) {
	if c.element != nil {
		c.listener.evictable.Remove(c.element)
		c.element = nil
	}
	switch {
	case c.isClosed || state == http.StateActive:
	case state == http.StateClosed:
		c.isClosed = true
		c.listener.connectionCount--
	default:
		c.element = c.listener.evictable.PushBack(c)
	}
}

type connectionKey struct{}

// attachConnection implements http.Server.ConnContext.
func attachConnection(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, conn)
}

// allowEviction lets the listener close the connection before the handler returns.
func (r *request) allowEviction() {
	r.Context().Value(connectionKey{}).(*limitedConn).setState(http.StateIdle)
}
