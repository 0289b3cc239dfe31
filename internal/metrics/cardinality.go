package metrics

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

// idleTimeout is how long after its last prediction a model may lose its label to another.
const idleTimeout = time.Hour

// The counters of a model are its predictions, at index 0, then one for each features.AnomalyKind, then
// the requests of each serving.Role.
const (
	predictionsIndex = 0
	requestsIndex    = int(features.OutOfRange) + 1
	counterCount     = requestsIndex + int(serving.Pinned) + 1
)

type (
	counts       [counterCount]int64
	atomicCounts [counterCount]atomic.Int64
)

// cardinalityLimiter selects the models that get their own label. It tracks only the candidates: the
// most recently trained, and those that this replica has served. During a database outage it keeps
// the last known state.
type cardinalityLimiter struct {
	store      *store.Store
	maxLabeled int
	// pendingCounts maps a model name to the *atomicCounts accumulated since the last update.
	pendingCounts sync.Map

	mu          sync.Mutex
	cursor      store.RevisionCursor
	models      map[string]*trackedModel
	storedCount int
	labeled     []*trackedModel
	// unlabeledTotals sums the counts of the models without a label.
	unlabeledTotals counts
}

type trackedModel struct {
	store.ModelStatus
	lastUsed  time.Time
	isLabeled bool
	// deltas holds the counts of the current update, and totals those since the model got its label.
	deltas, totals counts
	// liveReport holds the task and metrics of the live version, as produced by the job reportJob.
	liveReport *models.Report
	reportJob  string
}

func (l *cardinalityLimiter) ensureCounts(name string) *atomicCounts {
	found, ok := l.pendingCounts.Load(name)
	if !ok {
		found, _ = l.pendingCounts.LoadOrStore(name, new(atomicCounts))
	}
	return found.(*atomicCounts)
}

// update refreshes the tracked models and their labels. It waits at most queryTimeout for the database.
func (l *cardinalityLimiter) update(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	servedNames := map[string]bool{}
	for name := range l.pendingCounts.Range {
		servedNames[name.(string)] = true
	}
	isCurrent := l.loadModels(ctx, servedNames) == nil
	now := time.Now()
	l.drainCounts(servedNames, isCurrent, now)
	l.selectLabeledModels(now)
	for _, model := range l.labeled {
		if model.reportJob != model.LiveJob {
			l.loadLiveReport(ctx, model)
		}
	}
}

func (l *cardinalityLimiter) loadModels(ctx context.Context, servedNames map[string]bool) error {
	changes, err := l.store.ListChangesSince(ctx, l.cursor)
	if err != nil || changes.Cursor == l.cursor && l.tracksAll(servedNames) {
		return err
	}
	statuses, storedCount, err := l.store.ListModelStatuses(ctx, l.maxLabeled, servedNames)
	if err != nil {
		return err
	}
	tracked := make(map[string]*trackedModel, len(statuses))
	for _, status := range statuses {
		model := cmp.Or(l.models[status.Name], new(trackedModel))
		model.ModelStatus = status
		tracked[status.Name] = model
	}
	l.models = tracked
	l.storedCount = storedCount
	l.cursor = changes.Cursor
	return nil
}

func (l *cardinalityLimiter) tracksAll(names map[string]bool) bool {
	for name := range names {
		if l.models[name] == nil {
			return false
		}
	}
	return true
}

// drainCounts moves the pending counts to each model's deltas. The names were listed before
// loadModels, so if isCurrent, an untracked name is a deleted model and not a new one.
func (l *cardinalityLimiter) drainCounts(names map[string]bool, isCurrent bool, now time.Time) {
	for name := range names {
		model := l.models[name]
		if model == nil {
			if isCurrent {
				l.pendingCounts.Delete(name)
			}
			continue
		}
		pending := l.ensureCounts(name)
		for i := range pending {
			model.deltas[i] = pending[i].Swap(0)
		}
		if model.deltas[predictionsIndex] > 0 {
			model.lastUsed = now
		}
	}
}

// selectLabeledModels labels the models of highest priority. It adds each model's deltas to the
// series that the model now belongs to, so that every counter is monotonic.
func (l *cardinalityLimiter) selectLabeledModels(now time.Time) {
	ranked := slices.SortedFunc(maps.Values(l.models), func(a, b *trackedModel) int {
		return cmp.Or(b.computePriority(now)-a.computePriority(now), b.Trained.Compare(a.Trained.Time), cmp.Compare(a.Name, b.Name))
	})
	l.labeled = ranked[:min(len(ranked), l.maxLabeled)]
	for rank, model := range ranked {
		model.isLabeled = rank < l.maxLabeled
		totals := &model.totals
		if !model.isLabeled {
			model.totals = counts{}
			totals = &l.unlabeledTotals
		}
		for i, delta := range model.deltas {
			totals[i] += delta
		}
		model.deltas = counts{}
	}
}

// computePriority ranks an active model above an idle one, and a labeled active model highest, so
// that labels do not churn when more than maxLabeled models are active.
func (m *trackedModel) computePriority(now time.Time) int {
	switch {
	case m.lastUsed.IsZero() || now.Sub(m.lastUsed) >= idleTimeout:
		return 0
	case !m.isLabeled:
		return 1
	}
	return 2
}

// loadLiveReport leaves liveReport nil if there is no live version or it cannot be read now.
func (l *cardinalityLimiter) loadLiveReport(ctx context.Context, model *trackedModel) {
	model.liveReport = nil
	model.reportJob = ""
	stored, err := l.store.GetModel(ctx, model.Name+"@"+store.Live)
	var report models.Report
	if err == nil && json.Unmarshal(stored.Report, &report) == nil {
		model.liveReport = &models.Report{Task: report.Task, Metrics: report.Metrics}
		model.reportJob = stored.Job
	}
}
