package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/store"
)

// The default and maximum number of epochs in a page.
const defaultEpochLimit, maxEpochLimit = 10_000, 100_000

type jobListOptions struct {
	pageOptions
	Model string      `json:"model"`
	State store.State `json:"state"`
}

type jobOptions struct {
	Wait option.Duration `json:"wait"`
}

type epochOptions struct {
	After uint32 `json:"after"`
	Limit uint32 `json:"limit"`
}

type jobResponse struct {
	ID                string          `json:"id"`
	State             store.State     `json:"state"`
	Model             string          `json:"model"`
	Version           *int            `json:"version"`
	Promoted          bool            `json:"promoted"`
	NotPromotedReason string          `json:"not_promoted_reason,omitempty"`
	Changes           json.RawMessage `json:"changes,omitempty"`
	store.Summary
	Progress   jobProgress `json:"progress"`
	Epochs     int         `json:"epochs"`
	Timings    jobTimings  `json:"timings"`
	Error      *string     `json:"error"`
	Dataset    string      `json:"dataset"`
	Recoveries int         `json:"recoveries"`
	Restarts   int         `json:"restarts"`
	CreatedAt  store.Time  `json:"created_at"`
	StartedAt  store.Time  `json:"started_at,omitzero"`
	FinishedAt store.Time  `json:"finished_at,omitzero"`
}

type jobProgress struct {
	Phase    string  `json:"phase"`
	Fraction float64 `json:"fraction"`
}

type jobTimings struct {
	QueuedSeconds *float64 `json:"queued_seconds"`
	FitSeconds    *float64 `json:"fit_seconds"`
}

func newJobResponse(job *store.Job) *jobResponse {
	return &jobResponse{
		ID: job.ID, State: job.State, Model: job.Model, Version: job.Version,
		Promoted: job.Promoted, NotPromotedReason: job.NotPromoted, Changes: job.Changes, Summary: job.Summary,
		Progress: jobProgress(job.Progress), Epochs: job.Epochs, Timings: jobTimings(job.Timings),
		Error: job.Error, Dataset: job.Dataset, Recoveries: job.Recoveries, Restarts: job.Restarts,
		CreatedAt: job.CreatedAt, StartedAt: job.StartedAt, FinishedAt: job.FinishedAt,
	}
}

// describeJob returns the fields of a job that the request's key may read.
func (s *Server) describeJob(r *request, job *store.Job) *jobResponse {
	if s.hasScope(r, scopeTrain) {
		return newJobResponse(job)
	}
	return restrictJob(newJobResponse(job))
}

func (s *Server) listJobs(w *responseWriter, r *request, options *jobListOptions) error {
	jobs, nextCursor, err := s.Store.ListJobs(r.Context(), store.JobFilter{Model: options.Model, State: options.State}, options.toPage(r))
	if err != nil {
		return err
	}
	return sendPage(w, "jobs", jobs, nextCursor, func(job *store.Job) *jobResponse { return s.describeJob(r, job) })
}

func (s *Server) getJob(w *responseWriter, r *request, options *jobOptions) error {
	if err := s.checkWait(options.Wait); err != nil {
		return err
	}
	job, err := s.Queue.Wait(r.Context(), r.getPathValue("id"), time.Duration(options.Wait))
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, s.describeJob(r, job))
}

func (s *Server) checkWait(wait option.Duration) error {
	if time.Duration(wait) > s.Limits.MaxWait {
		return fault.New(fault.Unprocessable, "wait is longer than %v; use a shorter wait and poll again, or raise --max-wait", s.Limits.MaxWait)
	}
	return nil
}

func (s *Server) cancelJob(w *responseWriter, r *request) error {
	job, err := s.Store.CancelJob(r.Context(), r.getPathValue("id"))
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, s.describeJob(r, job))
}

func (s *Server) deleteJob(w *responseWriter, r *request) error {
	return w.sendNoContent(s.Store.DeleteJob(r.Context(), r.getPathValue("id")))
}

type epochsResponse struct {
	Epochs []store.Epoch `json:"epochs"`
	// NextAfter is set if the page is full, so that more epochs may follow.
	NextAfter int `json:"next_after,omitempty"`
}

func (s *Server) listEpochs(w *responseWriter, r *request, options *epochOptions) error {
	limit := int(min(cmp.Or(options.Limit, defaultEpochLimit), maxEpochLimit))
	epochs, err := s.Store.ListEpochs(r.Context(), r.getPathValue("id"), int(options.After), limit)
	if err != nil {
		return err
	}
	const bytesPerEpoch = 512 // decoded and as JSON
	if err := r.memory.grow(bytesPerEpoch * int64(len(epochs))); err != nil {
		return err
	}
	response := epochsResponse{Epochs: epochs}
	if len(epochs) == limit {
		response.NextAfter = epochs[limit-1].Epoch
	}
	return w.sendJSON(http.StatusOK, response)
}

func (s *Server) getJobOptions(w *responseWriter, r *request) error {
	options, err := s.Queue.GetOptions(r.Context(), r.getPathValue("id"))
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, options)
}
