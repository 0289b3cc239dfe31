package timeseries

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAbsentRowsAreZerosOnlyInALogOfEvents(t *testing.T) {
	for _, c := range []struct {
		name, gaps string
		density    float64
		value      func(random *rand.Rand) float64
		zeros      bool
	}{
		{"unit sales", "", 0.5, func(r *rand.Rand) float64 { return float64(1 + r.IntN(8)) }, true},
		{"rare sales", "", 0.08, func(*rand.Rand) float64 { return 1 }, true},
		{"revenue", "", 0.5, func(r *rand.Rand) float64 { return 20 * r.ExpFloat64() }, true},
		{"a sensor with outages", "", 0.7, func(r *rand.Rand) float64 { return 20 + r.NormFloat64() }, false},
		{"large counts", "", 0.9, func(r *rand.Rand) float64 { return float64(500 + r.IntN(40)) }, false},
		{"counts that include zeros", "", 0.7, func(r *rand.Rand) float64 { return float64(r.IntN(4)) }, false},
		{"gaps=interpolate", InterpolateGaps, 0.5, func(r *rand.Rand) float64 { return float64(1 + r.IntN(8)) }, false},
		{"gaps=zero", ZeroGaps, 0.7, func(r *rand.Rand) float64 { return 20 + r.NormFloat64() }, true},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		d := requireDataset(t, formatCSV("t,y", 600, func(i int) string {
			if i%599 != 0 && random.Float64() > c.density {
				return ""
			}
			return fmt.Sprintf("%s,%.2f", formatDay(i), c.value(random))
		}), Options{Gaps: c.gaps})
		if s := d.Panel[0]; len(s.Values) != 600 || (s.CountObserved() == 600) != c.zeros {
			t.Errorf("%s: %d steps of %s, of which %d are observed", c.name, len(s.Values), d.Calendar, s.CountObserved())
		}
	}
}

func TestTransactionsAreResampledBySeries(t *testing.T) {
	// Store a/b sells twice a day until day 19. Store a sells on days 0 and 5 only. Day 20 is incomplete.
	csv := formatCSV("store,sku,t,y", 40, func(i int) string { return fmt.Sprintf("a/b,c,%s %02d:15:00,%d", formatDay(i/2), 9+i%2*9, 1+i%2) }) +
		"a,b/c,2024-01-01 10:00:00,5\na,b/c,2024-01-06 11:00:00,7\na/b,c,2024-01-21 09:15:00,1\n"
	o := Options{Series: []string{"store", "sku"}, Frequency: "day"}
	d := requireDataset(t, csv, o)
	sparse := make([]float64, 20)
	sparse[0], sparse[5] = 5, 7
	if len(d.Panel) != 2 || !slices.Equal(d.Panel[0].Values, slices.Repeat([]float64{3}, 20)) || !slices.Equal(d.Panel[1].Values, sparse) {
		t.Fatalf("got %+v", d.Panel)
	}
	if labels, next := d.Schema.SplitKey(d.Panel[1].Key), formatNextTime(d, d.Panel[1]); !slices.Equal(labels, []string{"a", "b/c"}) || next != "2024-01-21" {
		t.Errorf("the second series has labels %q and next time %s", labels, next)
	}
	assertWarning(t, d, "only part of their step")

	o.Aggregate, o.Frequency = Mean, "week"
	if values := requireDataset(t, csv, o).Panel[1].Values; !slices.Equal(values, []float64{6}) {
		t.Errorf("weekly means are %v, expected [6]", values)
	}
}

func TestAggregateCombinesRowsThatShareATime(t *testing.T) {
	csv := formatCSV("t,price,y", 20, func(i int) string { return fmt.Sprintf("%s,%d,%d", formatDay(i/2), 10*(i%2), 1+2*(i%2)) })
	for aggregate, expected := range map[string]float64{Sum: 4, Mean: 2} {
		s := requireDataset(t, csv, Options{Aggregate: aggregate, Covariates: []string{"price"}}).Panel[0]
		if len(s.Values) != 10 || s.Values[9] != expected || s.Covariates[0][9] != 5 {
			t.Errorf("aggregate=%s returned %+v", aggregate, s)
		}
	}
	if _, err := readCSV(t, csv, Options{}); err == nil || !strings.Contains(err.Error(), "aggregate=sum") {
		t.Errorf("without aggregate, got %v", err)
	}
}

func TestStrayRowDoesNotOpenAClosedWeekday(t *testing.T) {
	d := requireDataset(t, formatCSV("t,y", 33, func(i int) string {
		if i%7 >= 5 && i != 20 {
			return ""
		}
		return fmt.Sprintf("%s,%d", formatDay(i), 1000+i)
	}), Options{})
	if next := formatNextTime(d, d.Panel[0]); next != "2024-02-05" || d.Panel[0].CountObserved() != 25 {
		t.Errorf("next time is %s after %v, expected Monday 2024-02-05 after 25 values", next, d.Panel[0].Values)
	}
	assertWarning(t, d, "line 17")
}

func TestSentinelsAreMissingValues(t *testing.T) {
	for last, isSentinel := range map[float64]bool{-999: true, -9999: true, 9999: true, -40: false, 450: false} {
		d := requireDataset(t, formatCSV("t,y", 30, func(i int) string { return fmt.Sprintf("%s,%d", formatDay(i), 100+i%5) })+fmt.Sprintf("%s,%g\n", formatDay(30), last), Options{})
		if length := len(d.Panel[0].Values); (length == 30) != isSentinel {
			t.Errorf("with a last value of %g the series has %d values", last, length)
		}
		if isSentinel {
			assertWarning(t, d, "code for a missing value")
		}
	}
}

func TestPerSeriesCountersAlignAtTheirEnds(t *testing.T) {
	for first, expected := range map[int]int{1: 0, 1990: 10} {
		d := requireDataset(t, formatCSV("id,t,y", 50, func(i int) string { return fmt.Sprintf("%d,%d,%d", i/30, first+i%30, i) }), Options{Time: []string{"t"}, Series: []string{"id"}})
		if offset := d.Panel[1].EndOffset(); offset != expected {
			t.Errorf("with times from %d the shorter series ends %d steps earlier, expected %d", first, offset, expected)
		}
	}
}
