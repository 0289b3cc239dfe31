package feedback_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestSettingsAreMergePatched(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		s.Get("/models/m/settings").AssertProblem(404, `no model "m"`)
		patchSettings(s, object{"keep_versions": 3}).AssertProblem(404)
		rows := newGenerator(1).generateRows(100, initialConcept)
		s.Train(leastSquares, formatCSV("a,b,y", rows))
		s.Train("model=m&target=class&algorithm=adaline", formatCSV("a,b,class", rows))
		assertSettings := func(expected string) {
			t.Helper()
			var settings object
			s.Get("/models/m/settings").RequireStatus(200).Decode(&settings)
			assertEqual(t, "settings", fmt.Sprint(settings), expected)
		}
		assertSettings("map[]")
		patchSettings(s, object{"log": object{"id_column": "order_id", "retention": "720h"}, "keep_versions": 20}).RequireStatus(200)
		patchSettings(s, object{"log": object{"sample": 0.5}, "keep_versions": nil}).RequireStatus(200)
		const expected = "map[log:map[id_column:order_id retention:720h sample:0.5]]"
		assertSettings(expected)

		for _, c := range []struct {
			patch, phrase string
			status        int
		}{
			{`[]`, "JSON object", 400}, {`{"log":`, "not valid JSON", 400}, {`{"log": {"id": "a"}}`, `"log.id" is not a setting`, 400},
			{`{"log": {"sample": "1"}}`, "log.sample", 400}, {`{"log": {"sample": 1.5}}`, "log.sample", 400},
			{`{"log": {"retention": "30 days"}}`, "720h", 400}, {`{"log": {"id_column": "y"}}`, "target", 422},
			{`{"canary": {"version": 1}}`, "canary.fraction", 400}, {`{"shadow": {}}`, "shadow.version", 400},
			{`{"shadow": {"version": 9}}`, "no version 9", 404}, {`{"shadow": {"version": 2}}`, "task or target", 422},
			{`{"learn": {"forgetting": 0}}`, "learn.forgetting", 400}, {`{"keep_versions": 0}`, "keep_versions", 400},
		} {
			s.Do(http.MethodPatch, "/models/m/settings", c.patch).AssertProblem(c.status, c.phrase)
		}
		assertSettings(expected)
		patchSettings(s, object{"log": nil}).RequireStatus(200)
		assertSettings("map[]")
	})
}

func TestKeepVersionsRetainsAliasesAndSettings(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		table := formatCSV("a,b,y", newGenerator(1).generateRows(100, initialConcept))
		for range 6 {
			s.Train(leastSquares, table)
		}
		s.Do(http.MethodPut, "/models/m/aliases/stable", object{"version": 1}).RequireStatus(200)
		patchSettings(s, object{"keep_versions": 2, "shadow": object{"version": 3}}).RequireStatus(200)
		waitForVersions := func(expected string) {
			storetest.WaitUntil(t, "the versions are "+expected, func() bool { return s.Get("/models/m").JSON("versions") == expected })
		}
		waitForVersions("[1,3,5,6]")
		s.Delete("/models/m@3").AssertProblem(409, "shadow")
		s.Train(leastSquares, table)
		waitForVersions("[1,3,6,7]")
	})
}

func TestScopes(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--api-keys=admin:admin,train:train,predict:predict,monitor:monitor,feedback:feedback")
	rows := trainLoggedModel(s.WithKey("admin")).generateRows(20, initialConcept)
	predictRows(s.WithKey("predict"), rows)
	for _, c := range []struct {
		method, path string
		body         any
		accepted     string
	}{
		{http.MethodPost, "/feedback?model=m", formatCSV("id,y", rows), "[train feedback]"},
		{http.MethodGet, "/models/m/performance", nil, "[train monitor]"},
		{http.MethodPost, "/models/m/feedback/dataset", nil, "[train]"},
		{http.MethodPatch, "/models/m/settings", object{}, "[]"},
		{http.MethodPost, "/predict?model=m", formatCSV("a,b,color", rows), "[predict]"},
	} {
		accepted := []string{}
		for _, key := range []string{"train", "predict", "monitor", "feedback"} {
			if s.WithKey(key).Do(c.method, c.path, c.body).Status != http.StatusForbidden {
				accepted = append(accepted, key)
			}
		}
		assertEqual(t, c.path, fmt.Sprint(accepted), c.accepted)
	}
}
