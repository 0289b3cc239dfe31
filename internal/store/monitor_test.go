package store

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func TestHungNameLookupIsAnOutage(t *testing.T) {
	t.Parallel()
	config, err := pgx.ParseConfig("postgres://localhost/db")
	if err != nil {
		t.Fatal(err)
	}
	config.ConnectTimeout = time.Millisecond
	config.LookupFunc = func(ctx context.Context, _ string) ([]string, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
	defer cancel()
	if _, err := newConnectionMonitor(&Store{}, config, false).connect(ctx); !isOutage(err) || ctx.Err() != nil {
		t.Errorf("got %v, and the caller's context has %v", err, ctx.Err())
	}
}
