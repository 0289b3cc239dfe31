package api

import (
	"encoding/json"
	"net/http"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

type datasetOptions struct {
	tableOptions
	DryRun bool `json:"dry_run"`
}

type datasetListItem struct {
	ID        string     `json:"id"`
	Rows      int        `json:"rows"`
	Bytes     int64      `json:"bytes"`
	CreatedAt store.Time `json:"created_at"`
}

type datasetResponse struct {
	datasetListItem
	Columns  []table.ColumnSummary `json:"columns"`
	Warnings []string              `json:"warnings"`
}

func newDatasetListItem(dataset *store.Dataset) datasetListItem {
	return datasetListItem{ID: dataset.ID, Rows: dataset.Rows, Bytes: dataset.Bytes, CreatedAt: dataset.CreatedAt}
}

func newDatasetResponse(dataset *store.Dataset) (datasetResponse, error) {
	var summary datasets.Summary
	err := json.Unmarshal(dataset.Summary, &summary)
	return datasetResponse{newDatasetListItem(dataset), summary.Columns, summary.Warnings}, err
}

func (s *Server) createDataset(w *responseWriter, r *request, options *datasetOptions) error {
	if err := r.upload.validate(&options.tableOptions); err != nil {
		return err
	}
	var rows *table.Table
	var err error
	if options.Dataset != "" {
		rows, err = datasets.Load(r.Context(), s.Store, options.Dataset, r.memory.ensureReservation())
	} else {
		rows, err = r.upload.readTable(r.Context(), options.Options)
	}
	if err != nil {
		return err
	}
	if options.DryRun {
		return w.sendJSON(http.StatusOK, datasets.Summarize(rows))
	}
	dataset, err := datasets.Save(r.Context(), s.Store, rows)
	if err != nil {
		return err
	}
	return sendCreatedDataset(w, dataset)
}

func sendCreatedDataset(w *responseWriter, dataset *store.Dataset) error {
	response, err := newDatasetResponse(dataset)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/datasets/"+dataset.ID)
	return w.sendJSON(http.StatusCreated, response)
}

func (s *Server) listDatasets(w *responseWriter, r *request, options *pageOptions) error {
	records, nextCursor, err := s.Store.ListDatasets(r.Context(), options.toPage(r))
	if err != nil {
		return err
	}
	return sendPage(w, "datasets", records, nextCursor, newDatasetListItem)
}

func (s *Server) getDataset(w *responseWriter, r *request) error {
	response, err := s.describeDataset(r, r.getPathValue("id"))
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, response)
}

// describeDataset returns a dataset's summary without loading its rows.
func (s *Server) describeDataset(r *request, id string) (datasetResponse, error) {
	dataset, err := s.Store.GetDataset(r.Context(), id)
	if err != nil {
		return datasetResponse{}, err
	}
	return newDatasetResponse(dataset)
}

func (s *Server) deleteDataset(w *responseWriter, r *request) error {
	return w.sendNoContent(s.Store.DeleteDataset(r.Context(), r.getPathValue("id")))
}
