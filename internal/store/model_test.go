package store_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

func TestVersionsAndAliases(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		runJob(t, s, "iris", "one", "")
		if job := runJob(t, s, "iris", "two", "worse"); job.Promoted || job.NotPromoted != "worse" || *job.Version != 2 {
			t.Fatalf("got %+v", job)
		}
		requireWeights(t, s, "iris", "one")
		requireWeights(t, s, "iris@2", "two")
		requireNoError(t, s.SetAlias(ctx, "iris", "staging", 2))
		requireWeights(t, s, "iris@staging", "two")

		model, err := s.GetModel(ctx, "iris@staging")
		requireNoError(t, err)
		if model.Version != 2 || !slices.Equal(model.Versions, []int{1, 2}) || string(model.Report) != `{"algorithm":"rbf"}` ||
			!maps.Equal(model.Aliases, map[string]int{"live": 1, "staging": 2}) {
			t.Errorf("got %+v", model)
		}

		requireFault(t, s.SetAlias(ctx, "iris", "live", 3), fault.NotFound, "newest is 2")
		requireFault(t, s.SetAlias(ctx, "iris", "7", 1), fault.Invalid, "start with a letter")
		requireFault(t, s.SetAlias(ctx, "iris", "live", 1<<40), fault.Invalid, "version")
		requireFault(t, s.DeleteModel(ctx, store.Ref{Name: "iris", Version: 2}), fault.Conflict, "staging")
		requireNoError(t, s.DeleteAlias(ctx, "iris", "staging"))
		requireNoError(t, s.DeleteModel(ctx, store.Ref{Name: "iris", Version: 2}))
		if job := runJob(t, s, "iris", "three", ""); *job.Version != 3 {
			t.Errorf("the version after a deleted 2 is %d", *job.Version)
		}
	})
}

func TestModelWithoutLiveVersion(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		runJob(t, s, "iris", "one", "rejected")
		_, err := resolveReference(t, s, "iris")
		requireFault(t, err, fault.NotFound, "iris@1")
		if model, err := s.GetModel(t.Context(), "iris"); err != nil || model.Version != 1 {
			t.Errorf("got %+v, %v", model, err)
		}
	})
}

func TestDeletingAModelCancelsItsJobsAndFreesItsName(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		runJob(t, s, "iris", "old", "")
		running := claimJob(t, s, enqueueJob(t, s, newSubmission("iris")))
		other := enqueueJob(t, s, newSubmission("wine"))
		requireNoError(t, s.DeleteModel(t.Context(), store.Ref{Name: "iris"}))
		requireFault(t, s.DeleteModel(t.Context(), store.Ref{Name: "iris"}), fault.NotFound, "no model")

		requireLeaseLost(t, s.CompleteJob(t.Context(), running, newResult("late", "")))
		if getJob(t, s, running.Job).State != store.Cancelled || getJob(t, s, other.Job).State != store.Queued {
			t.Error("the deletion should cancel the model's job, and no other")
		}
		runJob(t, s, "iris", "new", "")
		requireWeights(t, s, "iris@1", "new")
	})
}

func TestConcurrentJobsDecidePromotionSerially(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		const n = 8
		var jobs sync.WaitGroup
		replaced := make([]string, n+1)
		for i := range n {
			attempt := claimJob(t, s, enqueueJob(t, s, newSubmission("iris")))
			jobs.Go(func() {
				var liveBlob string
				r := newResult(fmt.Sprint("job", i), "")
				r.DecidePromotion = func(blob string) (string, json.RawMessage, error) { liveBlob = blob; return "", nil, nil }
				if err := s.CompleteJob(t.Context(), attempt, r); err != nil {
					t.Error(err)
					return
				}
				replaced[*getJob(t, s, attempt.Job).Version] = liveBlob
			})
		}
		jobs.Wait()
		// Each job must have been compared with the latest version that was promoted before its own.
		jobList, _, err := s.ListJobs(t.Context(), store.JobFilter{}, store.Page{})
		requireNoError(t, err)
		slices.SortFunc(jobList, func(a, b *store.Job) int { return *a.Version - *b.Version })
		live := 1
		for _, job := range jobList[1:] {
			if expected, err := s.ResolveRef(t.Context(), store.Ref{Name: "iris", Version: live}); err != nil || replaced[*job.Version] != expected.Blob {
				t.Errorf("version %d was not compared with version %d: %v", *job.Version, live, err)
			}
			if job.Promoted {
				live = *job.Version
			}
		}
		requireWeights(t, s, "iris", fmt.Sprint("job", n-1))
	})
}

func TestListsPageByCursor(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		names := []string{"A", "Z", "a", "a-b", "a.b", "deleted"}
		for _, name := range names {
			runJob(t, s, name, "w", "")
		}
		runJob(t, s, "a", "w", "rejected")
		requireNoError(t, s.DeleteModel(t.Context(), store.Ref{Name: "deleted"}))

		models := listAllPages(t, func(p store.Page) ([]*store.ModelSummary, string, error) { return s.ListModels(t.Context(), p) })
		if !slices.EqualFunc(models, names[:5], func(m *store.ModelSummary, name string) bool {
			return m.Name == name && m.Version == 1 && m.Aliases["live"] == 1 && m.Algorithm == "rbf"
		}) {
			t.Errorf("got %+v", models)
		}
		for filter, expected := range map[store.JobFilter]int{{}: 7, {Model: "a"}: 2, {State: store.Queued}: 0, {Model: "Z", State: store.Succeeded}: 1} {
			jobs := listAllPages(t, func(p store.Page) ([]*store.Job, string, error) { return s.ListJobs(t.Context(), filter, p) })
			if len(jobs) != expected || !slices.IsSortedFunc(jobs, func(a, b *store.Job) int { return b.CreatedAt.Compare(a.CreatedAt.Time) }) {
				t.Errorf("%+v returned %d jobs, expected %d, newest first", filter, len(jobs), expected)
			}
		}
	})
}

func listAllPages[T any](t *testing.T, list func(store.Page) ([]T, string, error)) (all []T) {
	for page := (store.Page{Limit: 2}); ; {
		items, next, err := list(page)
		requireNoError(t, err)
		all = append(all, items...)
		page.Cursor = next
		if next == "" {
			return all
		}
	}
}

func TestChangesSince(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		runJob(t, s, "iris", "w", "")
		changes, err := s.ListChangesSince(t.Context(), store.RevisionCursor{})
		if err != nil || !changes.All {
			t.Fatalf("got %+v, %v", changes, err)
		}
		assertListed := func(all bool, names ...string) {
			t.Helper()
			changes, err = s.ListChangesSince(t.Context(), changes.Cursor)
			if err != nil || changes.All != all || !slices.Equal(changes.Names, names) {
				t.Fatalf("got %+v, %v; expected %v, %v", changes, err, all, names)
			}
		}
		assertListed(false)
		runJob(t, s, "wine", "w", "")
		assertListed(false, "wine")
		requireNoError(t, s.DeleteModel(t.Context(), store.Ref{Name: "iris"}))
		assertListed(false, "iris")
		s.Exec(t, `UPDATE models SET revision = 1`) // as after a restore
		assertListed(true)
	})
}

func TestParseRef(t *testing.T) {
	for text, expected := range map[string]store.Ref{
		"iris": {Name: "iris"}, "a.b-c_1@12": {Name: "a.b-c_1", Version: 12}, "iris@v2": {Name: "iris", Alias: "v2"},
	} {
		if actual, err := store.ParseRef(text); actual != expected || actual.String() != text || err != nil {
			t.Errorf("%q returned %+v, %v", text, actual, err)
		}
	}
	for _, text := range []string{"", "..", "a b", "é", "a\n", "a@", "a@0", "a@01", "a@+1", "a@-1", "a@99999999999", "a@b@c", strings.Repeat("a", 129)} {
		if _, err := store.ParseRef(text); fault.KindOf(err) != fault.Invalid {
			t.Errorf("%q returned %v", text, err)
		}
	}
}
