package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/fault"
)

// State is a job's lifecycle state.
type State string

// The states of a job.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Finished reports whether the state is terminal.
func (s State) Finished() bool { return s == Succeeded || s == Failed || s == Cancelled }

// Job is the stored record of a training job.
type Job struct {
	ID      string
	State   State
	Model   string
	Version *int
	// Promoted reports whether the job moved the alias live. If it succeeded without doing so, NotPromoted is the
	// reason.
	Promoted    bool
	NotPromoted string
	// Changes is the JSON that Result.DecidePromotion returned, or nil.
	Changes json.RawMessage
	Summary
	Progress Progress
	// Epochs is the length of the history while the job runs, and the final model's epoch count once it has
	// succeeded.
	Epochs  int
	Timings Timings
	Error   *string
	// Dataset is the id of the job's table, whether stored beforehand or uploaded with the job.
	Dataset    string
	Recoveries int
	// Restarts counts the shutdowns that interrupted the job's training.
	Restarts   int
	CreatedAt  Time
	StartedAt  Time
	FinishedAt Time
}

// countTextBytes returns the total length of the fields whose size depends on the job's table or options.
func (j *Job) countTextBytes() int {
	count := len(j.NotPromoted) + len(j.Changes) + len(j.Params) + len(j.Metrics) + len(j.Split)
	for _, warning := range j.Warnings {
		count += len(warning)
	}
	if j.Error != nil {
		count += len(*j.Error)
	}
	return count
}

// Summary holds fields of a job's plan and, once it has succeeded, of its model's report. It is stored as JSON.
type Summary struct {
	Algorithm  string          `json:"algorithm"`
	Task       string          `json:"task"`
	Params     json.RawMessage `json:"params,omitempty"`
	StopReason string          `json:"stop_reason,omitempty"`
	Warnings   []string        `json:"warnings"`
	Metrics    json.RawMessage `json:"metrics,omitempty"`
	Split      json.RawMessage `json:"split,omitempty"`
}

func (s Summary) encodeJSON() (string, error) {
	if s.Warnings == nil {
		s.Warnings = []string{}
	}
	data, err := json.Marshal(s)
	return string(data), err
}

// Progress is a job's current phase and its completed fraction, in [0, 1].
type Progress struct {
	Phase    string
	Fraction float64
}

// Timings holds a job's durations, each nil until it is known.
type Timings struct {
	QueuedSeconds *float64
	FitSeconds    *float64
}

// JobFilter restricts ListJobs. An empty field matches every job.
type JobFilter struct {
	Model string
	State State
}

// GetJob returns one job.
func (s *Store) GetJob(ctx context.Context, id string) (job *Job, err error) {
	err = s.read(ctx, func(db session) error {
		job, err = db.getJob(id)
		return err
	})
	return job, err
}

// ListJobs lists jobs, newest first.
func (s *Store) ListJobs(ctx context.Context, filter JobFilter, page Page) (jobs []*Job, next string, err error) {
	if !slices.Contains([]State{"", Queued, Running, Succeeded, Failed, Cancelled}, filter.State) {
		return nil, "", fault.New(fault.Invalid, "state must be queued, running, succeeded, failed or cancelled, not %.80q", filter.State)
	}
	if err := page.validateCursor(isID); err != nil {
		return nil, "", err
	}
	where, args := `id < $1`, []any{page.getUpperBound(), page.getLimit() + 1}
	for _, match := range [][2]string{{"model", filter.Model}, {"state", string(filter.State)}} {
		if match[1] != "" {
			args = append(args, match[1])
			where += fmt.Sprintf(` AND %s = $%d`, match[0], len(args))
		}
	}
	err = s.read(ctx, func(db session) error {
		jobs, err = db.queryJobs(page, where+` ORDER BY id DESC LIMIT $2`, args...)
		return err
	})
	jobs, next = splitPage(page, jobs, func(j *Job) string { return j.ID })
	return jobs, next, err
}

func (db session) getJob(id string) (*Job, error) {
	jobs, err := db.queryJobs(Page{}, `id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, newJobNotFoundError(id)
	}
	return jobs[0], nil
}

func (db session) queryJobs(page Page, where string, args ...any) ([]*Job, error) {
	var j Job
	jobs := []*Job{}
	err := db.forEachRow(`SELECT id, state, model, version, objection, summary, phase, fraction, epochs, fit_seconds,
		nullif(changes, 'null'), error, dataset, recoveries, restarts, created_at, started_at, finished_at FROM jobs WHERE `+where, args,
		[]any{
			&j.ID, &j.State, &j.Model, &j.Version, &j.NotPromoted, jsonScanner{&j.Summary}, &j.Progress.Phase, &j.Progress.Fraction,
			&j.Epochs, &j.Timings.FitSeconds, jsonScanner{&j.Changes}, &j.Error, &j.Dataset, &j.Recoveries, &j.Restarts,
			&j.CreatedAt, &j.StartedAt, &j.FinishedAt,
		},
		func() error {
			j.Promoted = j.State == Succeeded && j.NotPromoted == ""
			if !j.StartedAt.IsZero() {
				j.Timings.QueuedSeconds = new(j.StartedAt.Sub(j.CreatedAt.Time).Seconds())
			}
			jobs = append(jobs, new(j))
			textBytes := j.countTextBytes()
			j = Job{}
			return page.reserveItem(textBytes)
		})
	return jobs, err
}

// CancelJob cancels a job unless it has finished, and returns it. Its worker's later writes fail.
func (s *Store) CancelJob(ctx context.Context, id string) (job *Job, err error) {
	err = s.writeSerialized(ctx, func(tx *transaction) error {
		job, err = tx.getJob(id)
		if err != nil || job.State.Finished() {
			return err
		}
		if err := tx.finishJob(id, Cancelled, ""); err != nil {
			return err
		}
		job, err = tx.getJob(id)
		return err
	})
	return job, err
}

// finishJob sets a terminal state, ends the lease and drops the reference to the start blob.
func (tx *transaction) finishJob(id string, state State, message string) error {
	tx.publishOnCommit(id)
	return tx.exec(`UPDATE jobs SET state = $2, error = $3, phase = 'done', finished_at = `+now+`,
		ticket = NULL, lease_until = NULL, start_blob = NULL WHERE id = $1`, id, string(state), nullIfEmpty(message))
}

// GetTraceBlob returns the id of the blob that holds a job's step-by-step training trace, as JSON.
func (s *Store) GetTraceBlob(ctx context.Context, job string) (id string, err error) {
	var blob *string
	err = s.read(ctx, func(db session) error {
		return db.queryRowOr(newJobNotFoundError(job), `SELECT trace_blob FROM jobs WHERE id = $1`, []any{job}, &blob)
	})
	if err != nil {
		return "", err
	}
	if blob == nil {
		return "", fault.New(fault.NotFound, "job %s has no trace; a job trained with params.trace=true has one once it succeeds", job)
	}
	return *blob, nil
}

// Backlog describes the unfinished jobs of all replicas.
type Backlog struct {
	Queued, Running int
	// OldestQueued is the age of the oldest queued job, or zero.
	OldestQueued time.Duration
}

// GetBacklog counts the unfinished jobs.
func (s *Store) GetBacklog(ctx context.Context) (backlog Backlog, err error) {
	var micros int64
	err = s.read(ctx, func(db session) error {
		return db.queryRow(`SELECT count(*), coalesce(`+now+` - min(created_at), 0), (SELECT count(*) FROM jobs WHERE state = 'running')
			FROM jobs WHERE state = 'queued'`, nil, &backlog.Queued, &micros, &backlog.Running)
	})
	backlog.OldestQueued = time.Duration(micros) * time.Microsecond
	return backlog, err
}

// GetJobSpec returns the Spec that the job was submitted with.
func (s *Store) GetJobSpec(ctx context.Context, id string) (spec json.RawMessage, err error) {
	err = s.read(ctx, func(db session) error {
		return db.queryRowOr(newJobNotFoundError(id), `SELECT spec FROM jobs WHERE id = $1`, []any{id}, jsonScanner{&spec})
	})
	return spec, err
}
