package feedback_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// BenchmarkLargeLog logs ten million rows on Postgres, and times feedback, a report, and jobs during expiry.
// Run it with -benchtime=1x.
func BenchmarkLargeLog(b *testing.B) {
	const loggedRows, requestRows = 10_000_000, 50_000
	s := servertest.Start(b, storetest.Postgres(b))
	trainingTable := formatCSV("a,b,color,y", trainLoggedModel(s).generateRows(400, initialConcept))
	measure := func(unit string, action func()) {
		startTime := time.Now()
		action()
		b.ReportMetric(time.Since(startTime).Seconds()*1000, unit)
	}
	sendRandomLabels := func(count int) *servertest.Response {
		table := []byte("id,y\n")
		for range count {
			table = fmt.Appendf(table, "order-%d,%.3f\n", rand.IntN(loggedRows), rand.NormFloat64())
		}
		return s.Post("/feedback?model=m", table).RequireStatus(http.StatusOK)
	}
	for first := 0; first < loggedRows; first += requestRows {
		table := []byte("a,b,color,id\n")
		for i := range requestRows {
			table = append(strconv.AppendInt(append(table, "0.5,-1.25,red,order-"...), int64(first+i), 10), '\n')
		}
		s.With("Accept", "text/csv").Post("/predict?model=m", table).RequireStatus(http.StatusOK)
		getPerformance(s) // It flushes the buffer, so that no row is dropped.
	}
	for _, count := range []int{1, 1000, 100_000} {
		measure(fmt.Sprintf("ms/%d-labels", count), func() {
			if matched := sendRandomLabels(count).Number("matched"); matched != float64(count) {
				b.Fatalf("%g of %d labels matched", matched, count)
			}
		})
	}
	measure("ms/performance", func() { getPerformance(s) })
	trainJob := func() time.Duration {
		startTime := time.Now()
		s.Train("model=other&target=y&algorithm=adaline", trainingTable)
		return time.Since(startTime)
	}
	var before, during time.Duration
	for range 20 {
		before = max(before, trainJob())
	}
	patchSettings(s, object{"log": object{"retention": "1s"}}).RequireStatus(http.StatusOK)
	measure("ms/expiry", func() {
		for s.Get("/models/m/performance?window=1h").JSON("versions") != "[]" { // Labels expire last.
			for range 5 {
				during = max(during, trainJob())
				time.Sleep(200 * time.Millisecond)
			}
		}
	})
	b.ReportMetric(before.Seconds()*1000, "ms/slowest-job-before")
	b.ReportMetric(during.Seconds()*1000, "ms/slowest-job-during")
}
