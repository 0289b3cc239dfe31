package store

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	notifyChannel = "radialine"
	probeInterval = 500 * time.Millisecond
	probeTimeout  = 2 * time.Second
	// pooledPollInterval is how often subscribers are woken when there are no notifications.
	pooledPollInterval = 250 * time.Millisecond
	reconnectDelay     = 100 * time.Millisecond
)

var errReadOnly = errors.New("the server has become read-only")

// health is the database's status according to connectionMonitor. SQLite keeps the zero value, which means up.
type health struct {
	down atomic.Bool
	// upSince is the end of the latest outage, in Unix nanoseconds.
	upSince    atomic.Int64
	reconnects atomic.Int64
	// sawReadOnly is set when a write fails as read-only, and makes the monitor reconnect.
	sawReadOnly atomic.Bool
}

// connectionMonitor holds one Postgres connection, to receive notifications and to detect outages. During an
// outage it closes every connection, so that no call blocks on an unresponsive server.
type connectionMonitor struct {
	store  *Store
	config *pgx.ConnConfig
	// isPooled replaces LISTEN, which needs a dedicated session, with polling.
	isPooled bool

	mu    sync.Mutex
	conns map[*trackedConn]bool
}

// trackedConn is a connection that closeConnections can interrupt.
type trackedConn struct {
	net.Conn
	monitor *connectionMonitor
}

func (c *trackedConn) Close() error {
	c.monitor.mu.Lock()
	delete(c.monitor.conns, c)
	c.monitor.mu.Unlock()
	return c.Conn.Close()
}

func newConnectionMonitor(s *Store, config *pgx.ConnConfig, isPooled bool) *connectionMonitor {
	m := &connectionMonitor{store: s, config: config.Copy(), isPooled: isPooled, conns: map[*trackedConn]bool{}}
	m.config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		tracked := &trackedConn{conn, m}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.conns[tracked] = true
		return tracked, nil
	}
	// pgx applies ConnectTimeout only after the DNS lookup, which can hang in the same outage.
	m.config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
		defer cancel()
		return config.LookupFunc(ctx, host)
	}
	return m
}

func (m *connectionMonitor) start(ctx context.Context) error {
	conn, err := m.connect(ctx)
	if err != nil {
		return err
	}
	var uptime time.Duration
	if err := conn.QueryRow(ctx, `SELECT now() - pg_postmaster_start_time()`).Scan(&uptime); err != nil {
		_ = conn.Close(ctx)
		return err
	}
	m.store.health.upSince.Store(time.Now().Add(-uptime).UnixNano())

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { m.listenLoop(ctx, conn) })
	// The monitor closes last: closing the pool waits for running calls, which only the monitor can interrupt.
	m.store.closers = slices.Insert(m.store.closers, 0, func() error {
		cancel()
		running.Wait()
		return nil
	})
	return nil
}

func (m *connectionMonitor) connect(ctx context.Context) (*pgx.Conn, error) {
	m.store.health.sawReadOnly.Store(false)
	conn, err := pgx.ConnectConfig(ctx, m.config)
	if err != nil || m.isPooled {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := conn.Exec(ctx, `LISTEN `+notifyChannel); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// listenLoop receives notifications and reconnects after each failure, until ctx ends.
func (m *connectionMonitor) listenLoop(ctx context.Context, conn *pgx.Conn) {
	for conn != nil {
		err := m.listen(ctx, conn)
		_ = conn.Close(ctx)
		if ctx.Err() != nil {
			return
		}
		// After any other error, one reconnection is tried before the server counts as down.
		if pgconn.Timeout(err) || errors.Is(err, errReadOnly) {
			m.markDown(err)
		}
		conn = m.reconnect(ctx)
	}
}

// listen alternates between receiving notifications and probing, until either fails.
func (m *connectionMonitor) listen(ctx context.Context, conn *pgx.Conn) error {
	for {
		if m.isPooled {
			time.Sleep(pooledPollInterval)
			m.store.pubSub.publishAllExcept(garbageTopic) // The sweep has its own timer.
		} else if err := m.receiveNotifications(ctx, conn); !pgconn.Timeout(err) {
			return err
		}
		if err := m.probe(ctx, conn); err != nil {
			return err
		}
	}
}

// receiveNotifications publishes notifications until an error, which is a timeout after probeInterval.
func (m *connectionMonitor) receiveNotifications(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, probeInterval)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(ctx)
		if notification != nil {
			m.store.pubSub.publish(notification.Payload)
		}
		if err != nil {
			return err
		}
	}
}

// probe checks that the server responds and accepts writes.
func (m *connectionMonitor) probe(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var readOnly bool
	if err := conn.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly); err != nil {
		return err
	}
	if readOnly || m.store.health.sawReadOnly.Load() {
		return errReadOnly
	}
	return nil
}

// reconnect returns nil if ctx ends first.
func (m *connectionMonitor) reconnect(ctx context.Context) *pgx.Conn {
	for {
		conn, err := m.connect(ctx)
		if err == nil {
			m.markUp()
			return conn
		}
		if ctx.Err() != nil {
			return nil
		}
		m.markDown(err)
		time.Sleep(reconnectDelay)
	}
}

func (m *connectionMonitor) markDown(cause error) {
	if !m.store.health.down.Swap(true) {
		m.store.log.Error("the database is down", "database", m.store.name, "error", cause)
		m.closeConnections()
	}
}

func (m *connectionMonitor) markUp() {
	s := m.store
	// The failure has probably broken the pool's idle connections too, so discard them.
	s.writer.SetMaxIdleConns(0)
	s.writer.SetMaxIdleConns(postgresIdleConnections)
	s.health.upSince.Store(time.Now().UnixNano())
	s.health.reconnects.Add(1)
	if s.health.down.Swap(false) {
		s.log.Info("the database is back", "database", s.name)
	}
	s.pubSub.publishAllExcept("")
}

func (m *connectionMonitor) closeConnections() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for tracked := range m.conns {
		_ = tracked.Conn.Close()
	}
	clear(m.conns)
}
