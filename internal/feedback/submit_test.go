package feedback_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestLabelsMayComeLateEarlyTwiceAndCorrected(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		rows := trainLoggedModel(s).generateRows(300, initialConcept)
		predictRows(s, rows[:200])
		assertEqual(t, "counts", formatCounts(sendLabels(s, "id,y", rows)), "200 100 0 0")
		assertEqual(t, "rows before the rest is predicted", getPerformance(s).Number("versions.0.metrics.rows"), 200)
		predictRows(s, rows[150:])
		rows[0].y, rows[250].y = 9, -9
		assertEqual(t, "counts", formatCounts(sendLabels(s, "id,y", rows)), "300 0 0 0")

		performance, evaluation := getPerformance(s), s.Post("/evaluate?model=m", formatCSV("a,b,color,y", rows))
		assertSameMetrics(t, performance, "versions.0.metrics", evaluation)
		assertEqual(t, "role", performance.Text("versions.0.role"), "live")
		assertEqual(t, "validation", performance.JSON("versions.0.validation"), s.Get("/models/m").JSON("metrics.validation"))
		if len(performance.List("days")) == 1 { // The test may run across midnight.
			assertSameMetrics(t, performance, "days.0.versions.0.metrics", evaluation)
		}
		storetest.WaitUntil(t, "the gauge has the same score", func() bool {
			return readMetric(s, `radialine_model_live_score{metric="rmse",model="m",role="live"}`) == performance.Number("versions.0.metrics.rmse")
		})
		time.Sleep(20 * time.Millisecond)
		assertEqual(t, "versions in a short window", s.Get("/models/m/performance?window=10ms").JSON("versions"), "[]")

		dataset := s.Post("/models/m/feedback/dataset", nil).RequireStatus(http.StatusCreated)
		assertEqual(t, "the first column", dataset.Text("columns.0.name"), "id")
		assertSameMetrics(t, performance, "versions.0.metrics", s.Post("/evaluate?model=m&dataset="+dataset.Text("id"), nil))
		s.Train("model=n&target=y&algorithm=adaline&dataset="+dataset.Text("id"), nil)
		assertEqual(t, "the features of a retrain", len(s.Get("/models/n").List("features")), 3)
	})
}

func TestFeaturesAreScoredWithoutALog(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		g := newGenerator(1)
		s.Train("model=m&target=class&algorithm=adaline", formatCSV("a,b,color,class", g.generateRows(300, initialConcept)))
		assertEqual(t, "versions", getPerformance(s).JSON("versions"), "[]")
		s.Post("/models/m/feedback/dataset", nil).AssertProblem(422, "no labeled rows")
		s.Post("/feedback?model=m", "id,class\n1,low\n").AssertProblem(422, `"a" is absent`, "setting log")
		s.Post("/feedback?model=m", "a,b,color\n1,2,red\n").AssertProblem(422, `"class" is absent`)
		s.Post("/feedback?model=m", "a,b,color,class\nmany,2,red,low\n").AssertProblem(422, "many")
		s.Post("/feedback?model=absent", "id,class\n1,low\n").AssertProblem(404)

		table := formatCSV("class,color,b,a", g.generateRows(100, initialConcept)) + "HIGH,,1,2\nmedium,red,0,0\n,red,0,0\n"
		for range 2 {
			receipt := s.With("Idempotency-Key", "k").Post("/feedback?model=m", table).RequireStatus(200)
			assertEqual(t, "counts", formatCounts(receipt), "0 0 102 1")
			assertEqual(t, "the unknown class is reported", strings.Contains(receipt.JSON("warnings"), "medium"), true)
		}
		assertSameMetrics(t, getPerformance(s), "versions.0.metrics", s.Post("/evaluate?model=m", table))
		s.Post("/feedback?model=m", table).RequireStatus(200)
		assertEqual(t, "rows after a request without the key", getPerformance(s).Number("versions.0.metrics.rows"), 204)
	})
}

func TestIDsMatchAcrossFormats(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	trainLoggedModel(s)
	s.Post("/predict?model=m", "ID,a,b,color\n 42 ,1,1,red\n007,1,1,red\n9007199254740993,1,1,red\n,1,1,red\n").RequireStatus(200)
	s.Post("/predict?model=m", object{"instances": []any{object{"id": 43, "a": 1, "b": 1, "color": "red"}}}).RequireStatus(200)
	s.Post("/predict?model=m", object{"instances": []any{[]any{1, 1, "red"}}}).RequireStatus(200)
	s.Post("/predict?model=m&drift=false", "id,a,b,color\nsynthetic,1,1,red\n").RequireStatus(200)
	newTensor := func(name, datatype string, value any) object {
		return object{"name": name, "datatype": datatype, "shape": []int{1}, "data": []any{value}}
	}
	s.Post("/v2/models/m/infer", object{"inputs": []any{
		newTensor("id", "INT64", 44), newTensor("a", "FP64", 1), newTensor("b", "FP64", 1), newTensor("color", "BYTES", "red"),
	}}).RequireStatus(200)
	for id, expected := range map[string]float64{
		`42`: 1, `"42.0"`: 1, `"43"`: 1, `44`: 1, `"007"`: 1, `7`: 0, `9007199254740993`: 1, `9007199254740992`: 0, `"synthetic"`: 0,
	} {
		assertEqual(t, "matches of "+id, s.Post("/feedback?model=m", `[{"y": 1, "id": `+id+`}]`).RequireStatus(200).Number("matched"), expected)
	}
	assertEqual(t, "rows without an id", readMetric(s, `radialine_log_dropped_total{reason="no_id"}`), 2)
	s.Post("/feedback?model=m", "order,y\n1,1\n").AssertProblem(422, `id column "id"`)
}

func TestSampleSelectsTheSameIDs(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	rows := trainLoggedModel(s).generateRows(2000, initialConcept)
	patchSettings(s, object{"log": object{"sample": 0.25}}).RequireStatus(200)
	predictRows(s, rows)
	matched := sendLabels(s, "id,y", rows).Number("matched")
	assertEqual(t, fmt.Sprint(matched, " is about a quarter"), math.Abs(matched-500) < 70, true)
	predictRows(s, rows)
	assertEqual(t, "matches after a second prediction", sendLabels(s, "id,y", rows).Number("matched"), matched)
}

func TestFullBufferDropsAndCountsRows(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	s := servertest.New(t, "--max-memory=64MiB")
	rows := trainLoggedModel(s).generateRows(1000, initialConcept)
	for i := range rows {
		rows[i].id += strings.Repeat("x", 4000) // The rows exceed the buffer's 5% of the memory.
	}
	assertEqual(t, "predictions", len(predictRows(s, rows).List("predictions")), len(rows))
	matched := sendLabels(s, "id,y", rows).Number("matched")
	dropped := readMetric(s, `radialine_log_dropped_total{reason="buffer_full"}`)
	assertEqual(t, "matched and dropped rows", matched+dropped, 1000)
	assertEqual(t, "written rows", readMetric(s, "radialine_log_rows_total"), matched)
}

func TestRetentionAndDeletionRemoveRows(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		rows := trainLoggedModel(s).generateRows(100, initialConcept)
		logAndLabel := func() {
			predictRows(s, rows)
			sendLabels(s, "id,y", rows[:50])
			assertEqual(t, "labeled rows", getPerformance(s).Number("versions.0.metrics.rows"), 50)
		}
		logAndLabel()
		s.Delete("/models/m").RequireStatus(http.StatusNoContent)
		s.Train(leastSquares, formatCSV("a,b,color,y", rows))
		assertEqual(t, "settings of a new model", strings.TrimSpace(string(s.Get("/models/m/settings").Body)), "{}")
		patchSettings(s, object{"log": object{}}).RequireStatus(200)
		assertEqual(t, "matches in a new model", sendLabels(s, "id,y", rows[:50]).Number("matched"), 0)

		logAndLabel()
		// Predictions and labels then expire in the same pass, which deletes the labels last.
		time.Sleep(100 * time.Millisecond)
		patchSettings(s, object{"log": object{"retention": "100ms"}}).RequireStatus(200)
		storetest.WaitUntil(t, "the labels expire", func() bool { return getPerformance(s).JSON("versions") == "[]" })
		assertEqual(t, "matches of expired predictions", sendLabels(s, "id,y", rows[50:]).Number("matched"), 0)
	})
}

func TestReplicasShareSettingsAndLog(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	database := storetest.Postgres(t)
	first, second := servertest.Start(t, database), servertest.Start(t, database)
	g := trainLoggedModel(first)
	storetest.WaitUntil(t, "the second replica logs", func() bool {
		predictRows(second, g.generateRows(1, initialConcept))
		return readMetric(second, "radialine_log_rows_total") > 0
	})
	rows := g.generateRows(200, initialConcept)
	for chunk := range slices.Chunk(rows, 10) {
		predictRows(second, chunk)
		sendLabels(first, "id,y", chunk)
	}
	second.Stop() // It writes its buffer first.
	assertSameMetrics(t, getPerformance(first), "versions.0.metrics", first.Post("/evaluate?model=m", formatCSV("a,b,color,y", rows)))
}

func TestEveryColumnTypeSurvivesTheLog(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	table := "id;price;time;member;code;y;z\n"
	for i, r := range newGenerator(1).generateRows(200, initialConcept) {
		cells := []any{r.id, r.a, fmt.Sprintf("2026-03-%02dT%02d:00:00+0%d:00", 1+i%28, i%24, i%3), r.b > 0, fmt.Sprintf("00%d", i%4), r.y + float64(i%24), r.a - r.b}
		if i%9 == 0 {
			cells[1+i%4] = ""
		}
		table += strings.ReplaceAll(fmt.Sprintf("%v;%v;%v;%v;%v;%v;%v\n", cells...), ".", ",")
	}
	s.Train("model=m&target=y,z&features=price,time,member,code&algorithm=adaline", table)
	patchSettings(s, object{"log": object{}}).RequireStatus(200)
	lines := strings.SplitAfter(table, "\n")
	s.Post("/predict?model=m", strings.Join(lines[:101], "")).RequireStatus(200)
	assertEqual(t, "counts", formatCounts(s.Post("/feedback?model=m", table).RequireStatus(200)), "100 0 100 0")
	performance := getPerformance(s)
	assertSameMetrics(t, performance, "versions.0.metrics", s.Post("/evaluate?model=m", table))
	dataset := s.Post("/models/m/feedback/dataset", nil).RequireStatus(http.StatusCreated).Text("id")
	assertSameMetrics(t, performance, "versions.0.metrics", s.Post("/evaluate?model=m&dataset="+dataset, nil))
}

func TestRowsThatAreSkippedKeepTheOthersIDs(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	rows := trainLoggedModel(s).generateRows(20, initialConcept)
	// The reader rejects the first added row, and the model the second.
	table := strings.Replace(formatCSV("id,a,b,color", rows), "\n", "\nunreadable,many,1,red\nunseen,1,1,purple\n", 1)
	assertEqual(t, "errors", len(s.Post("/predict?model=m&on_error=null&strict=true", table).RequireStatus(200).List("errors")), 2)
	assertEqual(t, "counts", formatCounts(sendLabels(s, "id,y", append(rows, row{id: "unreadable"}, row{id: "unseen"}))), "20 2 0 0")
	assertSameMetrics(t, getPerformance(s), "versions.0.metrics", s.Post("/evaluate?model=m", formatCSV("a,b,color,y", rows)))
}
