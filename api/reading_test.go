package api_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// These tests follow a cell from the training file to the prediction.

func TestCodesAreClassesAndCategories(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for name, labels := range map[string][]string{"padded": {"007", "012", "120"}, "versions": {"3.1", "3.10", "3.2"}} {
		s.Train("algorithm=adaline&target=y&model="+name, buildCSV("store,y", 60, func(i int) string {
			return fmt.Sprintf("123456789012345670%d,%s", i%3, labels[i%3])
		}))
		response := s.Post("/predict?model="+name, "store\n1234567890123456700\n1234567890123456701\n").RequireStatus(http.StatusOK)
		assertEqual(t, name, response.JSON("predictions"), fmt.Sprintf("[%q,%q]", labels[0], labels[1]))
	}
}

func TestEquivalentSpellingsPredictAlike(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for name, c := range map[string]struct {
		trained []string
		sent    string // spellings of trained[0] and trained[1]
	}{
		"letters": {[]string{"f", "t"}, "false\ntrue"},
		"digits":  {[]string{"0", "1"}, "no\nTRUE"},
		"words":   {[]string{"no", "yes"}, "0\n1.0"},
		"counts":  {[]string{"0", "1", "3+", "none yet"}, "0.0\n1.0"},
	} {
		s.Train("algorithm=adaline&task=regression&target=y&model="+name, buildCSV("v,y", 60, func(i int) string {
			return fmt.Sprint(c.trained[i%len(c.trained)], ",", 10*(i%len(c.trained)))
		}))
		predict := func(cells string) string {
			return s.Post("/predict?strict=true&model="+name, "v\n"+cells).RequireStatus(http.StatusOK).JSON("predictions")
		}
		assertEqual(t, name, predict(c.sent), predict(c.trained[0]+"\n"+c.trained[1]))
	}

	s.Train("algorithm=adaline&target=y&model=flag", buildCSV("x,y", 60, func(i int) string { return fmt.Sprintf("%d.5,%c", i%2, "ft"[i%2]) }))
	evaluation := s.Post("/evaluate?model=flag", "x,y\n0.5,false\n1.5,1\n").RequireStatus(http.StatusOK)
	assertEqual(t, "accuracy", evaluation.Number("metrics.accuracy"), 1)
}

func TestAmbiguousTargetsAreRejected(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	buildTarget := func(format func(i int) string) string {
		return buildCSV("x,y", 60, func(i int) string { return fmt.Sprint(i%7, ".5,", format(i)) })
	}
	const query = "/train?algorithm=adaline&model=m&target=y&dry_run=true"
	amounts := buildTarget(func(i int) string { return fmt.Sprint(i, ".25 CR") })
	s.Post(query, amounts).AssertProblem(http.StatusUnprocessableEntity, "0.25 CR", "task=classification")
	s.Post(query+"&task=classification", amounts).RequireStatus(http.StatusOK)

	repeatedAmounts := buildTarget(func(i int) string { return fmt.Sprint(i/2, ".25 CR") })
	s.Post(query, repeatedAmounts).AssertProblem(http.StatusUnprocessableEntity, "0.25 CR", "task=classification")
	assertContains(t, "warnings", s.Post("/datasets?dry_run=true", repeatedAmounts).JSON("warnings"), "if they are quantities")
	s.Post(query, buildTarget(func(i int) string { return fmt.Sprint("E", i/2, ".9") })).RequireStatus(http.StatusOK)

	s.Train("algorithm=adaline&model=m&target=y", buildTarget(strconv.Itoa))
	placeholders := buildTarget(func(i int) string { return []string{"-200", strconv.Itoa(i)}[min(i%5, 1)] })
	s.Post(query, placeholders).AssertProblem(http.StatusUnprocessableEntity, "missing=-200", "12 rows")
	s.Post(query+"&missing=-200", placeholders).RequireStatus(http.StatusOK)
	s.Post(query+"&task=regression", placeholders).RequireStatus(http.StatusOK)

	response := s.Post(query, buildTarget(func(i int) string { return []string{"oops", strconv.Itoa(i)}[min(i, 1)] }))
	if detail := response.AssertProblem(http.StatusUnprocessableEntity, "oops").Text("detail"); strings.Contains(detail, "ignore") {
		t.Errorf("the error suggests ignoring the target: %s", detail)
	}
}

func TestEmptyRowInBatchIsPredictedWithWarning(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	var rows []object
	for i := range 40 {
		rows = append(rows, object{"customer": object{"age": i % 9, "score": i % 4}, "meta": object{"tags": []int{i}}, "y": 1.5 * float64(i%9)})
	}
	s.Train("algorithm=adaline&model=m&target=y&ignore=meta", object{"instances": rows})
	batch := object{"instances": []object{rows[1], {"customer": nil}}}
	response := s.Post("/predict?model=m", batch).RequireStatus(http.StatusOK)
	assertEqual(t, "predictions", len(response.List("predictions")), 2)
	assertContains(t, "warnings", response.JSON("warnings"), "instance 2 has no values")
	s.Post("/predict?model=m&strict=true", batch).AssertProblem(http.StatusUnprocessableEntity, "instance 2 has no values")
}

func TestHintsWorkAsPrinted(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	buildTable := func(name, cell string) string {
		return buildCSV(strconv.Quote(name)+",y", 60, func(i int) string {
			return fmt.Sprint([]string{strconv.Quote(cell), strconv.Itoa(i * i)}[min(i, 1)], ",", i)
		})
	}
	const query = "/train?algorithm=adaline&model=m&target=y&dry_run=true"
	withCommas := buildTable("size, net", "asked, refused")
	hints := []string{`missing=["asked, refused"]`, `categorical=["size, net"]`}
	s.Post(query, withCommas).AssertProblem(http.StatusUnprocessableEntity, hints...)
	s.Post(query+"&"+strings.ReplaceAll(hints[0], " ", "+"), withCommas).RequireStatus(http.StatusOK)

	long := strings.Repeat("word ", 30) + "end"
	s.Post(query, buildTable(long, long)).AssertProblem(http.StatusUnprocessableEntity, "missing=<the full text>", "ignore=<the full text>")
}

func TestPlaceholderInFeatureIsReported(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	rows := buildCSV("x,y", 60, func(i int) string { return fmt.Sprint([]int{-200, i}[min(i%5, 1)], ",", i%13, ".5") })
	const query = "algorithm=adaline&model=m&target=y"
	assertContains(t, "warnings", s.Train(query, rows).JSON("warnings"), "pass missing=-200")
	if warnings := s.Train(query+"&missing=-200", rows).JSON("warnings"); strings.Contains(warnings, "pass missing") {
		t.Errorf("the placeholder is still reported: %s", warnings)
	}
}

func TestConsecutiveMeasurementIsNotARowCounter(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for start, isCounter := range map[int]bool{1: true, 20: false, 1001: true} {
		rows := buildCSV("v,kind,y", 40, func(i int) string { return fmt.Sprintf("%d,%c,%d.5", start+i, 'a'+i%2, 3*i+i%2) })
		warnings := s.Post("/train?model=m&target=y&dry_run=true", rows).RequireStatus(http.StatusOK).JSON("warnings")
		assertEqual(t, fmt.Sprint("excluded from ", start), strings.Contains(warnings, "row counter"), isCounter)
	}
}
