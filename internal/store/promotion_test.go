package store_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/store"
)

func TestJobNeverTakesLiveFromALaterSubmission(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		start := func(model string) store.JobArgs { return claimJob(t, s, enqueueJob(t, s, newSubmission(model))) }
		first, second, otherModel, third, fourth := start("iris"), start("iris"), start("wine"), start("iris"), start("iris")
		completeJob(t, s, fourth, newResult("fourth", "rejected"))
		completeJob(t, s, second, newResult("second", ""))
		if job := completeJob(t, s, first, newResult("first", "")); job.Promoted || !strings.Contains(job.NotPromoted, "version 2") {
			t.Errorf("the earlier job returned %+v", job)
		}
		requireWeights(t, s, "iris", "second")
		// Neither a rejected later job nor a promoted earlier one supersedes a job.
		completeJob(t, s, third, newResult("third", ""))
		requireWeights(t, s, "iris", "third")
		completeJob(t, s, otherModel, newResult("wine", ""))
		requireWeights(t, s, "wine", "wine")
	})
}

func TestJobNeverUndoesALaterManualChangeOfLive(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		runJob(t, s, "iris", "one", "")
		for _, c := range []struct {
			name     string
			change   func() error
			promoted bool
		}{
			{"another alias", func() error { return s.SetAlias(ctx, "iris", "staging", 1) }, true},
			{"a rollback", func() error { return s.SetAlias(ctx, "iris", store.Live, 1) }, false},
			{"a deletion of live", func() error { return s.DeleteAlias(ctx, "iris", store.Live) }, false},
			{"no change", func() error { return nil }, true},
		} {
			queued := enqueueJob(t, s, newSubmission("iris"))
			requireNoError(t, c.change())
			if job := completeJob(t, s, claimJob(t, s, queued), newResult("new", "")); job.Promoted != c.promoted {
				t.Errorf("after %s: promoted=%v, reason %q", c.name, job.Promoted, job.NotPromoted)
			}
		}
	})
}

func TestJobStoresThePromotionChanges(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		const changes = `[{"kind":"units"}]`
		if job := runJob(t, s, "iris", "one", ""); job.Changes != nil {
			t.Errorf("a decision without changes returned %s", job.Changes)
		}
		result := newResult("two", "")
		result.DecidePromotion = func(string) (string, json.RawMessage, error) {
			return "units", json.RawMessage(changes), nil
		}
		if job := completeJob(t, s, claimJob(t, s, enqueueJob(t, s, newSubmission("iris"))), result); string(job.Changes) != changes {
			t.Errorf("got %s", job.Changes)
		}
	})
}
