// Package datasets saves tables in the store and loads them within a memory budget.
package datasets

import (
	"context"
	"encoding/json"
	"io"

	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

// Summary describes how a table was parsed. It is stored as JSON with the dataset.
type Summary struct {
	Rows     int                   `json:"rows"`
	Columns  []table.ColumnSummary `json:"columns"`
	Warnings []string              `json:"warnings"`
}

// Summarize returns the Summary of t.
func Summarize(t *table.Table) Summary {
	return Summary{Rows: t.Rows, Columns: t.Summarize(), Warnings: append([]string{}, t.Warnings...)}
}

// Save stores t and its Summary as a new dataset.
func Save(ctx context.Context, s *store.Store, t *table.Table) (*store.Dataset, error) {
	summary, err := json.Marshal(Summarize(t))
	if err != nil {
		return nil, err
	}
	return s.SaveDataset(ctx, NewUpload(t), summary)
}

// Load adds the dataset's in-memory size to reservation, and then decodes its table.
func Load(ctx context.Context, s *store.Store, id string, reservation *memory.Reservation) (*table.Table, error) {
	dataset, err := s.GetDataset(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := reservation.Grow(dataset.Bytes); err != nil {
		return nil, err
	}
	return ReadTable(ctx, s, id)
}

// ReadTable decodes a dataset's table, for a caller that has already reserved the memory. Unlike
// Load, it also reads a deleted dataset that an unfinished job still refers to.
func ReadTable(ctx context.Context, s *store.Store, id string) (t *table.Table, err error) {
	err = s.ReadBlob(ctx, id, func(r io.Reader) error {
		t, err = table.ReadFrom(r)
		return err
	})
	return t, err
}

// NewUpload returns a store.Upload that serializes t.
func NewUpload(t *table.Table) store.Upload {
	return store.Upload{Rows: t.Rows, Bytes: t.Bytes(), Content: func(w io.Writer) error {
		_, err := t.WriteTo(w)
		return err
	}}
}
