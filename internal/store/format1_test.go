package store_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestPromotionComparesWithALiveVersionInFormat1(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.SQLite(t)
	restoreFixture(t, "testdata/format-1/sqlite", database)
	s := servertest.Start(t, database)
	const options = "&features=area,town,open,since&model="
	ordinary := generateShopsCSV(100)
	flipped := strings.NewReplacer("low", "high", "high", "low").Replace(ordinary)
	inCents := regexp.MustCompile(`(?m)\.(\d\d)$`).ReplaceAllString(ordinary, "$1")
	for _, test := range []struct{ query, corrupt, expectedKind string }{
		{"target=sales" + options + "rbf-regression", inCents, "target_distribution"},
		{"target=grade" + options + "rbf-classification", flipped, "live_score"},
		{"target=grade&algorithm=adaline" + options + "adaline-classification", generateShopsCSV(30), "rows"},
	} {
		job := s.Train(test.query, test.corrupt)
		if !regexp.MustCompile(`"blocked":true[^}]*"kind":"`+test.expectedKind).MatchString(job.JSON("changes")) || job.Value("promoted") != false {
			t.Errorf("%s: expected %s to block, got %s", test.query, test.expectedKind, job.Body)
		}
		if job := s.Train(test.query, ordinary); job.Value("promoted") != true {
			t.Errorf("%s: an ordinary retrain returned %s", test.query, job.Text("not_promoted_reason"))
		}
	}
}

func TestFormat1ModelsAreExplainedAndUpdated(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.SQLite(t)
	restoreFixture(t, "testdata/format-1/sqlite", database)
	s := servertest.Start(t, database)
	for _, model := range []string{"rbf-regression", "adaline-regression"} {
		response := s.Post("/predict?explain=all&model="+model, generateShopsCSV(1)).RequireStatus(200)
		sum := response.Number("explanations.0.base")
		for i := range response.List("explanations.0.contributions") {
			sum += response.Number(fmt.Sprintf("explanations.0.contributions.%d.contribution", i))
		}
		if prediction := response.Number("predictions.0"); math.Abs(sum-prediction) > 1e-9 {
			t.Errorf("%s: the contributions add up to %g, expected %g", model, sum, prediction)
		}
		if job := s.Train("target=sales&model="+model+"&from="+model, generateShopsCSV(40)); job.Value("promoted") != true {
			t.Errorf("%s: an update returned %s", model, job.Text("not_promoted_reason"))
		}
	}
}
