package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/radialine/radialine/internal/fault"
)

const (
	// chunkSize keeps each write short enough not to delay a lease renewal.
	chunkSize = 1 << 20
	// stagedBlobTTL is how long a staged blob is retained after its last renewal.
	stagedBlobTTL = 5 * time.Minute
	// chunksPerRenewal is the number of chunks between renewals, each of which is a synchronous commit.
	chunksPerRenewal = 64
)

const insertChunk = `INSERT INTO chunks (blob_id, n, data) VALUES ($1, $2, $3)`

// Content serializes a table, a model or a trace to w.
type Content func(w io.Writer) error

// stagedBlob is a blob that no row references yet. Each full chunk is committed on its own, so that memory use is
// bounded. The last chunk is written by publish, so a small blob needs no extra commit.
type stagedBlob struct {
	store      *Store
	id         string
	chunkCount int // passed to writers
	pending    []byte

	ctx         context.Context
	writers     *errgroup.Group
	freeBuffers chan []byte
}

// stageBlob writes content to a new blob. The caller must publish or discard it.
func (s *Store) stageBlob(ctx context.Context, content Content) (*stagedBlob, error) {
	b := &stagedBlob{store: s, id: newID(), pending: []byte{}, freeBuffers: make(chan []byte, s.chunkWriters+2)}
	b.writers, b.ctx = errgroup.WithContext(ctx)
	b.writers.SetLimit(s.chunkWriters)
	err := content(b)
	if writeErr := b.writers.Wait(); writeErr != nil {
		err = writeErr
	}
	if err != nil {
		b.discard()
		return nil, err
	}
	return b, nil
}

func (b *stagedBlob) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(b.pending) == chunkSize {
			if err := b.flush(); err != nil {
				return len(p) - len(rest), err
			}
		}
		n := min(len(rest), chunkSize-len(b.pending))
		b.pending = append(b.pending, rest[:n]...)
		rest = rest[n:]
	}
	return len(p), nil
}

// flush passes the pending chunk to a writer goroutine, and blocks while all are busy.
func (b *stagedBlob) flush() error {
	if b.chunkCount%chunksPerRenewal == 0 {
		if err := b.store.write(b.ctx, b.renewExpiry); err != nil {
			return err
		}
	}
	n, data := b.chunkCount, b.pending
	b.chunkCount++
	b.writers.Go(func() error {
		defer func() { b.freeBuffers <- data[:0] }()
		return b.store.runWrite(b.ctx, func(ctx context.Context) error { return b.store.writeChunk(ctx, b.id, n, data) })
	})
	select {
	case b.pending = <-b.freeBuffers:
	default:
		b.pending = make([]byte, 0, chunkSize)
	}
	return b.ctx.Err()
}

func (b *stagedBlob) renewExpiry(tx *transaction) error {
	if b.chunkCount == 0 {
		return tx.exec(`INSERT INTO blobs (id, expires_at) VALUES ($1, `+now+` + $2)`, b.id, stagedBlobTTL.Microseconds())
	}
	return tx.execOr(newUnavailableError(), `UPDATE blobs SET expires_at = `+now+` + $2 WHERE id = $1 AND expires_at > 0`,
		b.id, stagedBlobTTL.Microseconds())
}

// publish completes the blob, in the transaction that creates the reference to it.
func (b *stagedBlob) publish(tx *transaction) error {
	// Chunks are committed asynchronously, so a database crash may have lost some: count them.
	query := `UPDATE blobs SET chunks = $2, expires_at = NULL
		WHERE id = $1 AND expires_at > 0 AND $2 = 1 + (SELECT CAST(count(*) AS integer) FROM chunks WHERE blob_id = $1)`
	if b.chunkCount == 0 {
		query = `INSERT INTO blobs (id, chunks) VALUES ($1, $2)`
	}
	if err := tx.execOr(newUnavailableError(), query, b.id, b.chunkCount+1); err != nil {
		return err
	}
	return tx.exec(insertChunk, b.id, b.chunkCount, b.pending)
}

// discard deletes the blob unless it was published. If the deletion fails, the blob expires.
func (b *stagedBlob) discard() {
	if b.chunkCount == 0 {
		return
	}
	ctx := context.WithoutCancel(b.ctx)
	errPublished := errors.New("published")
	err := b.store.write(ctx, func(tx *transaction) error {
		return tx.execOr(errPublished, `UPDATE blobs SET expires_at = 0 WHERE id = $1 AND expires_at IS NOT NULL`, b.id)
	})
	// The blob may have filled the disk, so reclaim its space now instead of in Sweep.
	if err == nil && b.store.deleteBlob(ctx, b.id) == nil {
		_ = b.store.reclaimSpace(ctx)
	}
}

// ReadBlob calls decode with a reader of the blob, which fetches one chunk at a time. A database error takes
// precedence over the error that decode returns.
func (s *Store) ReadBlob(ctx context.Context, id string, decode func(r io.Reader) error) error {
	r := &blobReader{store: s, ctx: ctx, id: id, chunkCount: 1}
	err := decode(r)
	if r.err != nil {
		return r.err
	}
	return err
}

type blobReader struct {
	store                 *Store
	ctx                   context.Context
	id                    string
	nextIndex, chunkCount int
	data                  bytes.Buffer
	err                   error
}

func (r *blobReader) Read(p []byte) (int, error) {
	for r.data.Len() == 0 && r.err == nil {
		if r.nextIndex == r.chunkCount {
			return 0, io.EOF
		}
		r.err = r.store.read(r.ctx, r.fetchChunk)
	}
	return copy(p, r.data.Next(len(p))), r.err
}

func (r *blobReader) fetchChunk(db session) error {
	r.nextIndex++
	return db.queryRowOr(fault.New(fault.NotFound, "the model or dataset was deleted while it was being read"),
		`SELECT b.chunks, c.data FROM blobs b JOIN chunks c ON c.blob_id = b.id
		WHERE b.id = $1 AND b.expires_at IS NULL AND c.n = $2`, []any{r.id, r.nextIndex - 1}, &r.chunkCount, bufferScanner{&r.data})
}
