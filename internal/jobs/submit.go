package jobs

import (
	"context"
	"encoding/json"
	"time"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

// preparedJob is a validated request with its training plan.
type preparedJob struct {
	spec      jobSpec
	startBlob string // the blob of the model to continue
	plan      *models.Plan
	// planningTime is the duration of buildPlan, which counts toward the job's fit time.
	planningTime time.Duration
}

// Plan validates a request as Submit does, and returns its plan without storing a job.
func (q *Queue) Plan(ctx context.Context, r Request) (*models.Plan, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	p, err := q.prepareJob(ctx, r)
	if err != nil {
		return nil, err
	}
	return p.plan, nil
}

// Submit validates a request and durably stores it as a job. A request that repeats an earlier IdempotencyKey
// returns the earlier job.
func (q *Queue) Submit(ctx context.Context, r Request) (*store.Job, error) {
	// A caller that held this memory while waiting for the job could block the job's start.
	defer r.Memory.Release()
	if err := r.Check(); err != nil {
		return nil, err
	}
	idempotency, err := r.computeIdempotency()
	if err != nil {
		return nil, err
	}
	job, err := q.store.FindJobByIdempotencyKey(ctx, idempotency)
	if job != nil && job.State == store.Succeeded && err == nil {
		err = q.cache.Refresh(ctx, job.Model)
	}
	if job != nil || err != nil {
		return job, err
	}
	p, err := q.prepareJob(ctx, r)
	if err != nil {
		return nil, err
	}
	return q.enqueue(ctx, r, p, idempotency)
}

func (q *Queue) enqueue(ctx context.Context, r Request, p *preparedJob, idempotency store.Idempotency) (*store.Job, error) {
	specJSON, err := json.Marshal(p.spec)
	if err != nil {
		return nil, err
	}
	submission := store.Submission{
		ID: store.NewJobID(), Model: r.Model, Spec: specJSON, Dataset: r.Dataset, Start: p.startBlob,
		Summary:     store.Summary{Algorithm: p.plan.Algorithm, Task: string(p.plan.Task), Warnings: p.plan.Warnings},
		Idempotency: idempotency, MaxQueued: q.config.MaxQueued,
	}
	if r.Table != nil {
		submission.Upload = new(datasets.NewUpload(r.Table))
	}
	return q.storeJob(ctx, submission, p, r.Memory)
}

func (q *Queue) prepareJob(ctx context.Context, r Request) (*preparedJob, error) {
	if (r.Table == nil) == (r.Dataset == "") {
		return nil, fault.New(fault.Invalid, "send a table, or name a stored one with the option dataset, but not both")
	}
	p := &preparedJob{spec: jobSpec{Options: r.Options, From: r.From, Promote: r.Promote, MinScore: r.MinScore, IsConfirmedChange: r.IsConfirmedChange}}
	if err := q.resolvePrior(ctx, r, p); err != nil {
		return nil, err
	}
	t := r.Table
	if t == nil {
		var err error
		t, err = datasets.Load(ctx, q.store, r.Dataset, r.Memory)
		if err != nil {
			return nil, err
		}
	}
	reservation := q.budget.Open()
	defer reservation.Release()
	if err := q.reservePlanningMemory(reservation, t); err != nil {
		return nil, err
	}
	if err := q.buildPlan(ctx, p, t); err != nil {
		return nil, err
	}
	return p, q.fitMemory(p, t)
}

// reservePlanningMemory reserves nothing for a small table, so that its job can be queued while the budget is full.
func (q *Queue) reservePlanningMemory(reservation *memory.Reservation, t *table.Table) error {
	const maxUnreservedBytes = 256 << 10
	bytes := models.EstimatePlanningBytes(t.Rows)
	if bytes <= maxUnreservedBytes {
		return nil
	}
	if err := q.budget.Check(t.Bytes() + bytes); err != nil {
		return err
	}
	return reservation.Grow(bytes)
}

// fitMemory scales the plan down, if necessary, so that it leaves memory for a small job or, failing that, fits the budget.
func (q *Queue) fitMemory(p *preparedJob, t *table.Table) error {
	tableBytes := t.Bytes()
	var trainingBytes int64
	for _, limit := range []int64{q.budget.Size() - q.budget.MaxSmallBytes(), q.budget.Size()} {
		p.spec.TrainingMemoryLimit = limit - tableBytes
		trainingBytes = p.plan.FitMemory(p.spec.TrainingMemoryLimit)
		if trainingBytes <= p.spec.TrainingMemoryLimit {
			break
		}
	}
	// A worker plans again, and a forecast may aggregate many rows into few steps.
	p.spec.Memory = tableBytes + max(trainingBytes, models.EstimatePlanningBytes(t.Rows))
	return q.budget.Check(p.spec.Memory)
}

// resolvePrior records the current live version's task and targets, and the blob that r.From resolves to.
func (q *Queue) resolvePrior(ctx context.Context, r Request, p *preparedJob) error {
	liveVersion, err := q.store.GetLiveVersion(ctx, r.Model)
	if err != nil {
		return err
	}
	live, err := decodeSignature(liveVersion.Signature)
	if live != nil {
		p.spec.PriorTask, p.spec.PriorTargets = live.Task, live.Targets
		p.spec.PriorColumns, p.spec.PriorExcluded = live.ListInputColumns(), live.Excluded
	}
	if err != nil || r.From == "" {
		return err
	}
	ref, err := store.ParseRef(r.From)
	if err != nil {
		return err
	}
	version, err := q.store.ResolveRef(ctx, ref)
	p.startBlob = version.Blob
	return err
}

// buildPlan sets p.plan from p.spec and p.startBlob. It is deterministic, so every replica builds the same plan.
func (q *Queue) buildPlan(ctx context.Context, p *preparedJob, t *table.Table) (err error) {
	prior := models.Prior{Task: p.spec.PriorTask, Targets: p.spec.PriorTargets, Columns: p.spec.PriorColumns, Excluded: p.spec.PriorExcluded}
	if p.startBlob != "" {
		prior.From, err = serving.Load(ctx, q.store, p.startBlob)
		if err != nil {
			return err
		}
	}
	startTime := time.Now()
	p.plan, err = models.NewPlan(ctx, t, p.spec.Options, prior, q.config.Limits)
	p.planningTime = time.Since(startTime)
	return err
}
