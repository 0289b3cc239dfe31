package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// parsePostgresURL returns the connection settings for a URL. pgx sends every parameter that it does
// not know to the server as a setting, so those that only a client library understands are handled here.
func parsePostgresURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's error quotes the URL, and cannot always redact the password of a malformed one.
		return nil, errors.New("--database is not a valid postgres:// URL: check its options and the files that they name, " +
			"and percent-encode any punctuation in the password")
	}
	params := config.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], params["fallback_application_name"], "radialine")
	// Ignoring these is safe. Go enables TCP keepalives, and connectionMonitor detects a dead peer sooner.
	ignored := []string{
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
		"fallback_application_name", "sslcompression", "gsslib", "gssdelegation", "load_balance_hosts", "pgbouncer",
	}
	if params["gssencmode"] != "require" {
		ignored = append(ignored, "gssencmode")
	}
	// Ignoring these would weaken the connection's security or change its destination.
	unsupported := []string{
		"gssencmode", "hostaddr", "requirepeer", "requiressl", "sslcrl", "sslcrldir", "ssl_min_protocol_version", "ssl_max_protocol_version",
	}
	for name := range params {
		if slices.Contains(ignored, name) {
			delete(params, name)
		} else if slices.Contains(unsupported, name) {
			return nil, fmt.Errorf("--database: the libpq parameter %s is not supported; remove it from the postgres:// URL", name)
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, probeTimeout)
	// The service cannot use a read-only host, whatever target_session_attrs says.
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	return config, nil
}

// adaptToServer connects once, checks the search path, and adjusts config to what is at the other
// end. It reports whether that is a connection pooler, which may give each transaction another session.
func adaptToServer(ctx context.Context, config *pgx.ConnConfig) (isPooled bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if hasSQLState(err, undefinedObject) {
		return false, fmt.Errorf("%w; a URL parameter must be a libpq connection parameter or a server setting", err)
	}
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var backendPID uint32
	var searchPath string
	var hasSchema bool
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid(), current_setting('search_path'), current_schema() IS NOT NULL`,
		pgx.QueryExecModeExec).Scan(&backendPID, &searchPath, &hasSchema)
	if err != nil {
		return false, err
	}
	if !hasSchema {
		return false, fmt.Errorf("search_path is %q, which names no schema that exists and that the role may use; "+
			"create it with CREATE SCHEMA, or change search_path", searchPath)
	}
	// A pooler completes the handshake itself, and so reports a process id that is not the backend's.
	isPooled = backendPID != conn.PgConn().PID()
	if isPooled {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // uses no named prepared statements
	} else {
		// Transactions set their own level. This covers River's statements; a pooler would reject it.
		config.RuntimeParams["default_transaction_isolation"] = "read committed"
	}
	return isPooled, nil
}
