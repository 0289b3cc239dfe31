package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"time"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/store"
)

// trainAndSave trains the model and stores it.
func (a *attempt) trainAndSave(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	defer a.releaseMemory()
	if a.prepared == nil {
		if err := a.loadInputs(ctx); err != nil {
			return err
		}
	}
	p := a.prepared
	startTime := time.Now()
	model, trace, err := a.train(ctx, p.plan)
	if err != nil {
		return err
	}
	result, err := newResult(model, trace)
	if err != nil {
		return err
	}
	result.FitSeconds = (p.planningTime + time.Since(startTime)).Seconds()
	_, result.History = a.recorder.getUnsaved()
	return retryWhileUnavailable(ctx, func() error { return a.completeJob(ctx, a.args, a.assignment.Model, p.spec, model, result) })
}

// loadInputs waits for the job's memory, reads its table and rebuilds its plan.
func (a *attempt) loadInputs(ctx context.Context) error {
	a.prepared = &preparedJob{startBlob: a.assignment.Start}
	if err := json.Unmarshal(a.assignment.Spec, &a.prepared.spec); err != nil {
		return err
	}
	if err := a.reserveMemory(ctx, a.prepared.spec.Memory); err != nil {
		return err
	}
	a.onAdmitted()
	a.recorder.setProgress("loading", 0)
	return retryWhileUnavailable(ctx, func() error {
		t, err := datasets.ReadTable(ctx, a.store, a.assignment.Dataset)
		if err != nil {
			return err
		}
		if err := a.buildPlan(ctx, a.prepared, t); err != nil {
			return err
		}
		a.prepared.plan.FitMemory(cmp.Or(a.prepared.spec.TrainingMemoryLimit, math.MaxInt64))
		return nil
	})
}

// errDeferred ends an attempt whose job must wait for memory in the queue of large jobs.
var errDeferred = errors.New("job deferred until memory is free")

// reserveMemory sets a.reservation. While it waits, the attempt does not occupy a worker slot.
func (a *attempt) reserveMemory(ctx context.Context, bytes int64) error {
	a.reservation = a.budget.Open()
	if a.reservation.Grow(bytes) == nil {
		return nil
	}
	if a.canDefer && !a.budget.IsSmall(bytes) {
		return errDeferred
	}
	a.recorder.setProgress("waiting for memory", 0)
	return a.worker.waitWithoutSlot(ctx, func() (err error) {
		a.reservation, err = a.budget.Wait(ctx, bytes)
		return err
	})
}

// train fits the model, in what earlier attempts have left of Config.Timeout.
func (a *attempt) train(ctx context.Context, plan *models.Plan) (*models.Model, *learn.Trace, error) {
	defer parallel.AcquireSlot()()
	startTime := time.Now()
	defer func() { a.trainingTime = time.Since(startTime) }()
	ctx, cancel := context.WithTimeoutCause(ctx, a.config.Timeout-a.assignment.TrainingTime, fault.New(fault.Unprocessable,
		"training took more than %s, counting any restarts; use fewer rows or smaller settings, or raise --job-timeout", a.config.Timeout))
	defer cancel()
	model, trace, err := plan.Train(ctx, a.recorder.newObserver(ctx))
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return model, trace, err
}

func newResult(model *models.Model, trace *learn.Trace) (result store.Result, err error) {
	result = store.Result{
		Model: model.Save, Epochs: model.Report().Epochs,
	}
	if trace != nil {
		result.Trace = func(w io.Writer) error { return json.NewEncoder(w).Encode(trace) }
	}
	result.Signature, err = json.Marshal(model.Signature())
	if err != nil {
		return result, err
	}
	result.Report, err = json.Marshal(model.Report())
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(result.Report, &result.Summary)
	return result, err
}
