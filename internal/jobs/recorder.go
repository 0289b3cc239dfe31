package jobs

import (
	"context"
	"math"
	"sync"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/store"
)

const (
	// epochsPerBatch is the number of unsaved epochs that triggers a write before the next heartbeat.
	epochsPerBatch = 32 << 10
	// maxUnsavedEpochs bounds memory: training blocks at this count until the database catches up.
	maxUnsavedEpochs = 256 << 10
)

// recorder buffers an attempt's progress and epochs, so that training does not wait for database writes.
type recorder struct {
	mu       sync.Mutex
	progress store.Progress
	loss     float64
	unsaved  store.History

	batchReady, batchSaved chan struct{}
}

func newRecorder() *recorder {
	return &recorder{
		progress: store.Progress{Phase: "starting"}, loss: math.NaN(),
		batchReady: make(chan struct{}, 1), batchSaved: make(chan struct{}, 1),
	}
}

func (r *recorder) newObserver(ctx context.Context) learn.Observer {
	return learn.Observer{
		OnProgress: r.setProgress,
		OnEpoch: func(e learn.Epoch) {
			unsaved := r.addEpoch(e)
			if unsaved%epochsPerBatch == 0 {
				notifyNonBlocking(r.batchReady)
			}
			if unsaved >= maxUnsavedEpochs {
				select {
				case <-r.batchSaved:
				case <-ctx.Done():
				}
			}
		},
	}
}

func (r *recorder) setProgress(phase string, fraction float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress.Phase = phase
	if fraction > r.progress.Fraction { // keeps it monotonic, and ignores NaN
		r.progress.Fraction = min(fraction, 1)
	}
}

func (r *recorder) addEpoch(e learn.Epoch) (unsaved int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loss = e.Loss
	r.unsaved.Add(e.Phase, e.Loss, e.ValidationLoss, e.MaxWeightChange)
	return r.unsaved.Len()
}

// getUnsaved returns the progress and the unsaved epochs. Later epochs do not modify the result.
func (r *recorder) getUnsaved() (store.Progress, store.History) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress, r.unsaved.Head(r.unsaved.Len())
}

func (r *recorder) markSaved(history store.History) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = r.unsaved.From(history.Last())
	notifyNonBlocking(r.batchSaved)
}

func (r *recorder) getLatest() (progress store.Progress, loss float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress, r.loss
}

func notifyNonBlocking(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
