package api_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/api/client"
	"github.com/radialine/radialine/internal/servertest"
)

// formatTransactions returns two transactions a day for each of two products, on the days [first, last). A
// promotion, on irregular days, doubles them. With blank set, units is empty.
func formatTransactions(first, last int, blank bool) string {
	var text strings.Builder
	text.WriteString("store,sku,Date,Time,promotion,units\n")
	for day := first; day < last; day++ {
		promotion := day * day % 11 / 9
		for i := range 4 {
			units := fmt.Sprint((10+10*(i/2))*(1+promotion) + (day*day*day+i)%3 - 1)
			if blank {
				units = ""
			}
			date := time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			fmt.Fprintf(&text, "north,%d,%s,%d:30,%d,%s\n", i/2, date, 9+i%2*8, promotion, units)
		}
	}
	return text.String()
}

func TestTransactionsWithCovariatesAreForecast(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const options = "target=units&series=store,sku&time=Date,Time&frequency=day&aggregate=sum&gaps=zero&horizon=4&algorithm=adaline"
	if job := s.Train("model=plain&"+options, formatTransactions(0, 66, false)); !strings.Contains(job.JSON("warnings"), "features=") {
		t.Errorf("without features, the warnings are %s", job.JSON("warnings"))
	}
	s.Train("model=m&features=promotion&"+options, formatTransactions(0, 66, false))
	future := formatTransactions(66, 70, true)
	response := s.Post("/forecast?model=m", future).RequireStatus(http.StatusOK)
	if response.Text("series.north/1.times.0") != "2024-03-07" || response.Text("series.north/1.keys.sku") != "1" ||
		math.Abs(response.Number("series.north/1.predictions.2")-40) > 3 || math.Abs(response.Number("series.north/1.predictions.3")-80) > 3 {
		t.Errorf("got %s, expected 40 units, and 80 on the promotion's day", response.Body)
	}
	if csv := s.With("Accept", "text/csv").Post("/forecast?model=m&series=north/0", future).Body; !strings.HasPrefix(string(csv), "store,sku,time,prediction,lower,upper\nnorth,0,2024-03-07,") {
		t.Errorf("the CSV is %s", csv)
	}
	if scores := s.Post("/evaluate?model=m", formatTransactions(66, 90, false)).RequireStatus(http.StatusOK); scores.Number("metrics.mae") > 2 {
		t.Errorf("the evaluation is %s", scores.Body)
	}
	s.Post("/forecast?model=m&horizon=5", future).AssertProblem(http.StatusUnprocessableEntity, `"promotion" has no value at time 2024-03-11`)
	s.Post("/forecast?model=m", nil).AssertProblem(http.StatusUnprocessableEntity, `"promotion" has no value at time 2024-03-07`)
}

func TestEmptyHistoryFileIsRejected(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=sales&time=month&algorithm=adaline", "month,sales\n"+formatMonthlySales("", 0, 40))
	for _, contentType := range []string{"text/csv", "application/vnd.apache.parquet"} {
		s.With("Content-Type", contentType).Post("/forecast?model=m", "").AssertProblem(http.StatusUnprocessableEntity, "empty")
	}
	s.Post("/forecast?model=m", nil).RequireStatus(http.StatusOK)
	for _, contentType := range []string{"application/json", "application/x-www-form-urlencoded", "application/octet-stream", "text/plain;charset=UTF-8"} {
		s.With("Content-Type", contentType).Post("/forecast?model=m", "").RequireStatus(http.StatusOK)
	}
	s.With("Content-Type", "application/x-www-form-urlencoded").Post("/forecast", "model=m").RequireStatus(http.StatusOK)
	s.Post("/forecast?model=m", "{}").RequireStatus(http.StatusOK)
	_, err := (&client.Client{URL: s.URL}).Forecast(t.Context(), client.ForecastParams{Model: "m"}, strings.NewReader(""))
	assertContains(t, "the client's error", fmt.Sprint(err), "empty")
	s.Post("/forecast?model=m", "\ufeff\r\n").AssertProblem(http.StatusUnprocessableEntity, "empty")
	s.Post("/forecast", servertest.Form{"model", "m", "file", ""}).AssertProblem(http.StatusUnprocessableEntity, "empty")
	s.Post("/forecast", servertest.Form{"model", "m"}).RequireStatus(http.StatusOK)
}
