package storetest

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Proxy is a loopback TCP proxy to Postgres that simulates outages for its clients.
type Proxy struct {
	// URL reaches the database through the proxy.
	URL string

	mu          sync.Mutex
	changed     *sync.Cond
	down, hung  bool
	connections []net.Conn
}

// NewProxy forwards to a Postgres database until the test ends.
func NewProxy(t testing.TB, database string) *Proxy {
	t.Helper()
	config, configErr := pgconn.ParseConfig(database)
	address, urlErr := url.Parse(database)
	if configErr != nil || urlErr != nil {
		t.Fatal("the database is not a URL")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	query := address.Query()
	query.Del("host")
	query.Del("port")
	address.Host, address.RawQuery = listener.Addr().String(), query.Encode()
	p := &Proxy{URL: address.String()}
	p.changed = sync.NewCond(&p.mu)
	t.Cleanup(func() {
		_ = listener.Close()
		p.Drop()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, config)
		}
	}()
	return p
}

// Drop closes all current and new connections, like a stopped server.
func (p *Proxy) Drop() { p.setState(true, false) }

// Hang keeps connections open and forwards nothing, like a frozen server or a network partition.
func (p *Proxy) Hang() { p.setState(false, true) }

// Restore ends the outage.
func (p *Proxy) Restore() { p.setState(false, false) }

func (p *Proxy) setState(down, hung bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down, p.hung = down, hung
	if down {
		for _, conn := range p.connections {
			_ = conn.Close()
		}
		p.connections = nil
	}
	p.changed.Broadcast()
}

func (p *Proxy) serve(client net.Conn, config *pgconn.Config) {
	defer client.Close()
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer server.Close()
	p.mu.Lock()
	down := p.down
	p.connections = append(p.connections, client)
	p.mu.Unlock()
	if down {
		return
	}
	go func() {
		_, _ = io.Copy(blockingWriter{p, client}, server)
		_ = client.Close()
	}()
	_, _ = io.Copy(blockingWriter{p, server}, client)
}

// blockingWriter blocks writes between Hang and Restore.
type blockingWriter struct {
	proxy       *Proxy
	destination io.Writer
}

func (w blockingWriter) Write(data []byte) (int, error) {
	w.proxy.mu.Lock()
	for w.proxy.hung {
		w.proxy.changed.Wait()
	}
	w.proxy.mu.Unlock()
	return w.destination.Write(data)
}
