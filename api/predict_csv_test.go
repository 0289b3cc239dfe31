package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// Without on_error, a long response is formatted in parallel blocks. With it, each line gains an empty cell.
func TestLongCSVResponseKeepsRowOrder(t *testing.T) {
	s := servertest.New(t)
	s.Train("model=m&target=y&algorithm=adaline", buildCSV("x,y", 100, func(i int) string { return fmt.Sprint(i, ",", i+i%20 > 60) }))
	const rowCount = 12_345
	rows := buildCSV("x", rowCount, func(i int) string { return fmt.Sprintf("%.4f", float64(i)/128) })
	client := s.With("Accept", "text/csv")
	actual := strings.Split(string(client.Post("/predict?model=m", rows).RequireStatus(200).Body), "\n")
	expected := strings.Split(string(client.Post("/predict?model=m&on_error=null", rows).RequireStatus(200).Body), "\n")
	if len(actual) != rowCount+2 || len(expected) != len(actual) {
		t.Fatalf("the responses have %d and %d lines, expected %d", len(actual), len(expected), rowCount+2)
	}
	for line := 1; line <= rowCount; line++ {
		if actual[line]+"," != expected[line] {
			t.Fatalf("line %d is %q, expected %q without its last cell", line, actual[line], expected[line])
		}
	}
}
