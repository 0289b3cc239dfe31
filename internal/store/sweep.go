package store

import (
	"context"
	"time"
)

// chunksPerDelete keeps each delete transaction about as short as writing a few chunks.
const chunksPerDelete = 16

// Sweep deletes unreferenced data: uploads whose jobs all finished more than keepUploads ago, deleted datasets and
// versions that no unfinished job uses, expired staged blobs and delivered River jobs.
func (s *Store) Sweep(ctx context.Context, keepUploads time.Duration) error {
	err := s.writeSerialized(ctx, func(tx *transaction) error {
		return tx.exec(`DELETE FROM datasets WHERE kind IN ('upload', 'deleted') AND NOT EXISTS
			(SELECT 1 FROM jobs WHERE jobs.dataset = datasets.id AND
				(finished_at IS NULL OR datasets.kind = 'upload' AND finished_at > `+now+` - $1))`,
			keepUploads.Microseconds())
	})
	if err != nil {
		return err
	}
	if err := s.deleteDeliveredRiverJobs(ctx); err != nil {
		return err
	}
	var blobIDs []string
	err = s.write(ctx, func(tx *transaction) (err error) {
		blobIDs, err = markUnreferencedBlobs(tx)
		return err
	})
	if err != nil {
		return err
	}
	for _, id := range blobIDs {
		if err := s.deleteBlob(ctx, id); err != nil {
			return err
		}
	}
	if len(blobIDs) == 0 || s.autovacuum {
		return nil
	}
	return s.reclaimSpace(ctx)
}

// markUnreferencedBlobs expires the blobs to delete and returns their ids. It needs no global lock: a reference to
// a published blob is only ever copied from an existing one, so an unreferenced blob cannot gain one.
func markUnreferencedBlobs(tx *transaction) ([]string, error) {
	if err := tx.exec(`UPDATE blobs SET expires_at = 0 WHERE expires_at > 0 AND expires_at < ` + now); err != nil {
		return nil, err
	}
	err := tx.exec(`UPDATE blobs SET expires_at = 0 WHERE expires_at IS NULL
		AND NOT EXISTS (SELECT 1 FROM versions WHERE blob_id = blobs.id)
		AND NOT EXISTS (SELECT 1 FROM datasets WHERE datasets.id = blobs.id)
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE trace_blob = blobs.id)
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE start_blob = blobs.id)`)
	if err != nil {
		return nil, err
	}
	return queryColumn[string](tx.session, `SELECT id FROM blobs WHERE expires_at = 0`)
}

func (s *Store) deleteBlob(ctx context.Context, id string) error {
	for last := chunksPerDelete; last >= chunksPerDelete; {
		err := s.write(ctx, func(tx *transaction) error {
			if err := tx.queryRow(`SELECT coalesce(max(n), 0) FROM chunks WHERE blob_id = $1`, []any{id}, &last); err != nil {
				return err
			}
			if last < chunksPerDelete {
				return tx.exec(`DELETE FROM blobs WHERE id = $1`, id)
			}
			return tx.exec(`DELETE FROM chunks WHERE blob_id = $1 AND n > $2`, id, last-chunksPerDelete)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
