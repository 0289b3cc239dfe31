package store

import (
	"context"
	"encoding/json"
)

// Dataset describes a stored table. Its ID is also its blob's, for ReadBlob.
type Dataset struct {
	ID   string
	Rows int
	// Bytes is the table's size in memory.
	Bytes     int64
	CreatedAt Time
	// Summary is the JSON passed to SaveDataset. ListDatasets leaves it nil.
	Summary json.RawMessage
}

// Upload is a table to store.
type Upload struct {
	Rows    int
	Bytes   int64
	Content Content
}

// SaveDataset stores a table, which is retained until DeleteDataset.
func (s *Store) SaveDataset(ctx context.Context, upload Upload, summary json.RawMessage) (*Dataset, error) {
	blob, err := s.stageBlob(ctx, upload.Content)
	if err != nil {
		return nil, err
	}
	defer blob.discard()
	var dataset *Dataset
	err = s.write(ctx, func(tx *transaction) error {
		if err := tx.insertDataset(blob, "stored", upload, summary); err != nil {
			return err
		}
		dataset, err = tx.getDataset(blob.id)
		return err
	})
	return dataset, err
}

func (tx *transaction) insertDataset(blob *stagedBlob, kind string, upload Upload, summary json.RawMessage) error {
	if err := blob.publish(tx); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO datasets (id, kind, row_count, bytes, summary, created_at) VALUES ($1, $2, $3, $4, $5, `+now+`)`,
		blob.id, kind, upload.Rows, upload.Bytes, string(summary))
}

// GetDataset describes a stored table, or a job's upload that is within its retention period.
func (s *Store) GetDataset(ctx context.Context, id string) (dataset *Dataset, err error) {
	err = s.read(ctx, func(db session) error {
		dataset, err = db.getDataset(id)
		return err
	})
	return dataset, err
}

func (db session) getDataset(id string) (*Dataset, error) {
	d := &Dataset{ID: id}
	err := db.queryRowOr(newDatasetNotFoundError(id), `SELECT row_count, bytes, created_at, summary FROM datasets WHERE id = $1 AND kind <> 'deleted'`,
		[]any{id}, &d.Rows, &d.Bytes, &d.CreatedAt, jsonScanner{&d.Summary})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// ListDatasets lists the stored tables, newest first. It excludes the uploads of jobs.
func (s *Store) ListDatasets(ctx context.Context, page Page) (datasets []*Dataset, next string, err error) {
	if err := page.validateCursor(isID); err != nil {
		return nil, "", err
	}
	datasets = []*Dataset{}
	err = s.read(ctx, func(db session) error {
		var d Dataset
		return db.forEachRow(`SELECT id, row_count, bytes, created_at FROM datasets WHERE kind = 'stored' AND id < $1 ORDER BY id DESC LIMIT $2`,
			[]any{page.getUpperBound(), page.getLimit() + 1}, []any{&d.ID, &d.Rows, &d.Bytes, &d.CreatedAt},
			func() error { datasets = append(datasets, new(d)); return nil })
	})
	datasets, next = splitPage(page, datasets, func(d *Dataset) string { return d.ID })
	return datasets, next, err
}

// DeleteDataset marks a table as deleted. Jobs that already reference it still train on it.
func (s *Store) DeleteDataset(ctx context.Context, id string) error {
	return s.writeSerialized(ctx, func(tx *transaction) error {
		tx.publishOnCommit(garbageTopic)
		return tx.execOr(newDatasetNotFoundError(id), `UPDATE datasets SET kind = 'deleted' WHERE id = $1 AND kind <> 'deleted'`, id)
	})
}
