package feedback

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

const (
	// scoreWindow is shorter than DefaultWindow, so that an alert responds within hours.
	scoreWindow = 24 * time.Hour
	// scoreCostFactor is how many times its computing time a result stays cached, which bounds the load of scrapes.
	scoreCostFactor = 20
	// previousRole is given to the version with the most labeled rows among those before the live one.
	previousRole = "previous"
)

// scoreCache holds the latest scores of the models that monitoring asks for.
type scoreCache struct {
	mu     sync.Mutex
	byName map[string][]VersionPerformance
	// refreshed is closed when the latest refresh has ended. The next one starts no earlier than validUntil.
	refreshed  chan struct{}
	validUntil time.Time
}

// ListScores returns, for each named model, the last day's metrics of the versions that have a role. It starts a
// refresh if one is due and waits for it until ctx ends. Otherwise it returns the previous result.
func (s *Service) ListScores(ctx context.Context, names []string) map[string][]VersionPerformance {
	c := &s.scores
	c.mu.Lock()
	if now := time.Now(); now.After(c.validUntil) {
		c.refreshed, c.validUntil = make(chan struct{}), now.Add(maxDuration)
		go s.refreshScores(context.WithoutCancel(ctx), names, c.byName)
	}
	refreshed := c.refreshed
	c.mu.Unlock()
	select {
	case <-refreshed:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	scores := maps.Clone(c.byName)
	maps.DeleteFunc(scores, func(name string, _ []VersionPerformance) bool { return !slices.Contains(names, name) })
	return scores
}

// refreshScores retains a model's previous scores while the database or the memory is unavailable.
func (s *Service) refreshScores(ctx context.Context, names []string, previous map[string][]VersionPerformance) {
	startTime, byName := time.Now(), map[string][]VersionPerformance{}
	for _, name := range names {
		if s.findDeployment(name) == nil {
			continue
		}
		scores, err := s.computeScores(ctx, name)
		if kind := fault.KindOf(err); kind == fault.Unavailable || kind == fault.Busy {
			scores = previous[name]
		}
		byName[name] = scores
	}
	c := &s.scores
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byName, c.validUntil = byName, time.Now().Add(min(scoreCostFactor*time.Since(startTime), 5*time.Minute))
	close(c.refreshed)
}

func (s *Service) computeScores(ctx context.Context, name string) ([]VersionPerformance, error) {
	reservation := s.Budget.Open()
	defer reservation.Release()
	e, err := s.newEvaluator(ctx, name, scoreWindow, reservation.Grow)
	if err != nil {
		return nil, err
	}
	byVersion := e.groupByVersion()
	// If labels take longer to arrive than a version stays live, only earlier versions have any.
	var previous int64
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		if e.roles[version] == "" && version < e.live && len(byVersion[version]) >= len(byVersion[previous]) {
			previous = version
		}
	}
	e.roles[previous] = previousRole
	maps.DeleteFunc(byVersion, func(version int64, _ []*store.LabeledRecord) bool { return e.roles[version] == "" })
	return e.evaluateVersions(byVersion), e.err
}
