package tabular

import (
	"sync"

	"github.com/radialine/radialine/internal/models/learn"
)

// scaleProgress returns an observer that prefixes phase names and maps progress from [0, 1] to [from, to].
func scaleProgress(observer learn.Observer, prefix string, from, to float64) learn.Observer {
	return learn.Observer{
		OnEpoch: func(epoch learn.Epoch) {
			epoch.Phase = prefix + epoch.Phase
			observer.ReportEpoch(epoch)
		},
		OnProgress: func(phase string, fraction float64) { observer.ReportProgress(prefix+phase, from+fraction*(to-from)) },
	}
}

// bufferedObserver buffers epochs until flush, so that the histories of two concurrent fits do not interleave.
type bufferedObserver struct {
	next learn.Observer

	mu       sync.Mutex
	flushed  bool
	buffered []learn.Epoch
}

func (b *bufferedObserver) toObserver() learn.Observer {
	return learn.Observer{OnEpoch: b.onEpoch, OnProgress: b.onProgress}
}

func (b *bufferedObserver) onEpoch(epoch learn.Epoch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.flushed {
		b.next.ReportEpoch(epoch)
	} else {
		b.buffered = append(b.buffered, epoch)
	}
}

func (b *bufferedObserver) onProgress(phase string, fraction float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.flushed {
		b.next.ReportProgress(phase, fraction)
	}
}

func (b *bufferedObserver) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, epoch := range b.buffered {
		b.next.ReportEpoch(epoch)
	}
	b.flushed, b.buffered = true, nil
}
