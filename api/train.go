package api

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

const maxIdempotencyKeyLength = 255

type trainOptions struct {
	Model    string `json:"model"`
	Learning models.Options
	Input    tableOptions
	Promote  string          `json:"promote"`
	MinScore *float64        `json:"min_score"`
	From     string          `json:"from"`
	DryRun   bool            `json:"dry_run"`
	Wait     option.Duration `json:"wait"`
}

func (s *Server) train(w *responseWriter, r *request, options *trainOptions) error {
	if err := s.checkWait(options.Wait); err != nil {
		return err
	}
	jobRequest, err := readJobRequest(r, options)
	if err != nil {
		return err
	}
	if options.DryRun {
		return s.sendPlan(w, r, jobRequest)
	}
	job, err := s.Queue.Submit(r.Context(), jobRequest)
	if err != nil {
		return err
	}
	return s.sendJob(w, r, job, time.Duration(options.Wait))
}

// readJobRequest validates the options before it parses the table.
func readJobRequest(r *request, options *trainOptions) (jobRequest jobs.Request, err error) {
	jobRequest = jobs.Request{
		Model: options.Model, Options: options.Learning, Dataset: options.Input.Dataset, Memory: r.memory.ensureReservation(),
		From: options.From, Promote: strings.ToLower(options.Promote), MinScore: options.MinScore,
		IdempotencyKey: r.Header.Get("Idempotency-Key"),
	}
	if err := checkIdempotencyKey(jobRequest.IdempotencyKey); err != nil {
		return jobRequest, err
	}
	if err := jobRequest.Check(); err != nil {
		return jobRequest, err
	}
	if err := r.upload.validate(&options.Input, "categorical"); err != nil {
		return jobRequest, err
	}
	if jobRequest.Dataset == "" {
		jobRequest.Table, err = r.upload.readTable(r.Context(), options.Input.Options)
	}
	return jobRequest, err
}

type dryRunResponse struct {
	DryRun bool `json:"dry_run"`
	*models.Plan
	Columns []table.ColumnSummary `json:"columns"`
}

// sendPlan responds to dry_run=true.
func (s *Server) sendPlan(w *responseWriter, r *request, jobRequest jobs.Request) error {
	plan, err := s.Queue.Plan(r.Context(), jobRequest)
	if err != nil {
		return err
	}
	if jobRequest.Table != nil {
		return w.sendJSON(http.StatusOK, dryRunResponse{true, plan, jobRequest.Table.Summarize()})
	}
	dataset, err := s.describeDataset(r, jobRequest.Dataset)
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, dryRunResponse{true, plan, dataset.Columns})
}

func checkIdempotencyKey(key string) error {
	if len(key) > maxIdempotencyKeyLength || slices.ContainsFunc([]byte(key), func(b byte) bool { return b < ' ' || b > '~' }) {
		return fault.New(fault.Invalid, "Idempotency-Key must be at most %d ASCII characters, such as a UUID", maxIdempotencyKeyLength)
	}
	return nil
}

// sendJob responds with a submitted job, once it has finished or wait has elapsed.
func (s *Server) sendJob(w *responseWriter, r *request, job *store.Job, wait time.Duration) error {
	w.Header().Set("Location", "/jobs/"+job.ID)
	if wait > 0 && !job.State.Finished() {
		// The job is already stored, so a polling error must not fail the request.
		if latest, err := s.Queue.Wait(r.Context(), job.ID, wait); err == nil {
			job = latest
		}
	}
	switch job.State {
	case store.Succeeded:
		return w.sendJSON(http.StatusOK, newJobResponse(job))
	case store.Failed, store.Cancelled:
		return &jobFailure{job}
	default:
		return w.sendJSON(http.StatusAccepted, newJobResponse(job))
	}
}

// jobFailure is the error of a job that failed or was canceled while the request waited for it.
type jobFailure struct{ job *store.Job }

func (f *jobFailure) Error() string { return f.Unwrap().Error() }

func (f *jobFailure) Unwrap() error {
	if f.job.Error == nil {
		return fault.New(fault.Unprocessable, "the job was %s before it finished", f.job.State)
	}
	return fault.New(fault.Unprocessable, "%s", *f.job.Error)
}

func listAlgorithms(w *responseWriter, _ *request) error {
	return w.sendJSON(http.StatusOK, map[string]any{"algorithms": models.Algorithms()})
}
