package api_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
)

// BenchmarkDriftCost reports the overhead of drift, in percent, on a round trip to an ADALINE of 16
// inputs, the cheapest model. Requests with and without drift are interleaved, and their lower quartiles
// are compared. Under load few rows are sampled. On an idle server most are, which the "idle" case
// simulates by training a new version before the sampler's budget for one is spent.
func BenchmarkDriftCost(b *testing.B) {
	const sampleBudget = 8000
	random := rand.New(rand.NewPCG(1, 2))
	table := func(rows int) string {
		return buildCSV("a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,y", rows, func(int) (line string) {
			for range 17 {
				line += fmt.Sprintf(",%.6f", random.NormFloat64())
			}
			return line[1:]
		})
	}
	training := table(500)
	for _, load := range []string{"busy", "idle"} {
		for _, rows := range []int{1, 100, 1000} {
			b.Run(fmt.Sprint(load, "/rows=", rows), func(b *testing.B) {
				s, body := servertest.New(b), table(rows)
				roundTrips := [2]func(){connect(b, s.URL, "/predict?model=m&drift=0", "", body), connect(b, s.URL, "/predict?model=m&drift=1", "", body)}
				var times [2][]time.Duration
				for sent := 0; b.Loop(); sent += rows {
					if sent == 0 || load == "idle" && sent%sampleBudget == 0 {
						s.Train("model=m&target=y&algorithm=adaline&params.rule=least_squares&promote=true", training)
					}
					for _, side := range random.Perm(2) {
						start := time.Now()
						roundTrips[side]()
						times[side] = append(times[side], time.Since(start))
					}
				}
				without, with := computeLowerQuartile(times[0]), computeLowerQuartile(times[1])
				b.ReportMetric(without, "ns/op")
				b.ReportMetric(100*(with/without-1), "%drift")
			})
		}
	}
}

// computeLowerQuartile is steadier than the median when other processes share the cores.
func computeLowerQuartile(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/4])
}
