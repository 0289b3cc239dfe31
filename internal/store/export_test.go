package store

import "testing"

const ChunkSize = chunkSize

// Exec runs a raw SQL statement.
func (s *Store) Exec(t testing.TB, statement string) {
	t.Helper()
	if _, err := s.writer.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// Count returns the number of rows in a table.
func (s *Store) Count(t testing.TB, table string) (n int) {
	t.Helper()
	if err := s.reader.QueryRowContext(t.Context(), `SELECT count(*) FROM `+table).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

// ExpireLeases expires every lease, and ends the grace period that follows an outage.
func (s *Store) ExpireLeases(t testing.TB) {
	s.health.upSince.Store(0)
	s.Exec(t, `UPDATE jobs SET lease_until = 1 WHERE lease_until IS NOT NULL`)
}
