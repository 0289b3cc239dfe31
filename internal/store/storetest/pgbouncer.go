package storetest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
)

// StartPgBouncer runs PgBouncer in transaction mode in front of the cluster until the test ends, and
// returns its URL. It downloads PgBouncer if it is not installed.
func (c *Cluster) StartPgBouncer() string {
	t := c.t
	t.Helper()
	address, err := url.Parse(c.URL)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := address.User.Password()
	port := findFreePort(t)
	settings := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s/users.txt
pool_mode = transaction
default_pool_size = 4
max_client_conn = 200
log_connections = 0
log_disconnections = 0
`, address.Port(), port, c.directory)
	for name, text := range map[string]string{"pgbouncer.ini": settings, "users.txt": fmt.Sprintf("%q %q\n", "postgres", password)} {
		if err := os.WriteFile(filepath.Join(c.directory, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "bash", "-c", postgresScript, "postgres.sh", "pgbouncer", c.directory)
	command.Stderr = t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // The test's context has killed it.
	address.Host = fmt.Sprint("127.0.0.1:", port)
	WaitUntil(t, "PgBouncer accepts connections", func() bool {
		conn, err := pgx.Connect(t.Context(), address.String())
		return err == nil && conn.Close(t.Context()) == nil
	})
	return address.String()
}

func findFreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
