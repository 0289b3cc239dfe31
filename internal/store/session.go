package store

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"
)

// now is the database's time in microseconds.
const now = `(SELECT now FROM clock)`

// callTimeout bounds a call that blocks although the database responds to probes.
const callTimeout = 30 * time.Second

// Transactions are short, so one that hits an operator's small lock_timeout usually succeeds on a retry.
const conflictRetryPeriod, maxConflictBackoff = 2 * time.Second, 20 * time.Millisecond

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// session runs the statements of one call to the store.
type session struct {
	ctx context.Context
	db  querier
}

// transaction is a session that writes.
type transaction struct {
	session
	tx     *sql.Tx
	topics []string
}

// read runs queries outside a transaction.
func (s *Store) read(ctx context.Context, queries func(db session) error) error {
	if !s.IsUp() {
		return newUnavailableError()
	}
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := queries(session{bounded, s.reader})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return classifyError(err)
}

// runWrite runs a call that modifies the database. Once started, the call ignores the cancellation of ctx, so that
// a client's disconnection cannot leave the outcome unknown.
func (s *Store) runWrite(ctx context.Context, call func(ctx context.Context) error) error {
	if !s.IsUp() {
		return newUnavailableError()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	err := call(ctx)
	if hasSQLState(err, readOnlyTransaction) {
		s.health.sawReadOnly.Store(true)
	}
	return classifyError(err)
}

// write runs statements in a transaction, under the rules of runWrite. After a lock timeout or a
// deadlock it retries for up to conflictRetryPeriod, so statements may be called more than once.
func (s *Store) write(ctx context.Context, statements func(tx *transaction) error) error {
	return s.writeWithRetries(ctx, s.beginQuery, statements)
}

func (s *Store) writeWithRetries(ctx context.Context, beginQuery string, statements func(tx *transaction) error) error {
	return s.runWrite(ctx, func(ctx context.Context) error {
		for deadline := time.Now().Add(conflictRetryPeriod); ; time.Sleep(rand.N(maxConflictBackoff)) {
			err := s.runTransaction(ctx, beginQuery, statements)
			if !hasSQLState(err, lockNotAvailable, transactionRollbackClass) || time.Now().After(deadline) {
				return err
			}
		}
	})
}

func (s *Store) runTransaction(ctx context.Context, beginQuery string, statements func(tx *transaction) error) error {
	sqlTx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = sqlTx.Rollback() }() // no-op after a commit
	tx := &transaction{session: session{ctx, sqlTx}, tx: sqlTx}
	if beginQuery != "" {
		if err := tx.exec(beginQuery); err != nil {
			return err
		}
	}
	if err := statements(tx); err != nil {
		return err
	}
	return s.commit(tx)
}

// writeSerialized runs statements in a transaction that holds the global lock. Changes to the queue and the models
// are short, and serializing them across replicas rules out races and deadlocks.
func (s *Store) writeSerialized(ctx context.Context, statements func(tx *transaction) error) error {
	return s.writeWithRetries(ctx, s.beginQuery+s.globalLockQuery, statements)
}

func (s *Store) commit(tx *transaction) error {
	if s.notifyQuery != "" {
		for _, topic := range tx.topics {
			if err := tx.exec(s.notifyQuery, topic); err != nil {
				return err
			}
		}
	}
	if err := tx.tx.Commit(); err != nil {
		return err
	}
	for _, topic := range tx.topics {
		s.pubSub.publish(topic)
	}
	return nil
}

// publishOnCommit notifies the topic's subscribers on every replica, if the transaction commits.
func (tx *transaction) publishOnCommit(topic string) { tx.topics = append(tx.topics, topic) }

func (db session) exec(query string, args ...any) error {
	return db.execOr(nil, query, args...)
}

// execOr returns errNoRows if the statement affects no row.
func (db session) execOr(errNoRows error, query string, args ...any) error {
	result, err := db.db.ExecContext(db.ctx, query, sanitizeArgs(args)...)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return errNoRows
}

// forEachRow scans every row into dest, and calls visit after each.
func (db session) forEachRow(query string, args, dest []any, visit func() error) error {
	rows, err := db.db.QueryContext(db.ctx, query, sanitizeArgs(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), rows.Close())
}

// queryRowOr scans a query's only row into dest, or returns errNoRows if there is none.
func (db session) queryRowOr(errNoRows error, query string, args []any, dest ...any) error {
	found := false
	err := db.forEachRow(query, args, dest, func() error { found = true; return nil })
	if err == nil && !found {
		return errNoRows
	}
	return err
}

func (db session) queryRow(query string, args []any, dest ...any) error {
	return db.queryRowOr(sql.ErrNoRows, query, args, dest...)
}

// queryColumn returns the values of a query with one column.
func queryColumn[T any](db session, query string, args ...any) ([]T, error) {
	var value T
	values := []T{}
	err := db.forEachRow(query, args, []any{&value}, func() error { values = append(values, value); return nil })
	return values, err
}
