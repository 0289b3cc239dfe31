package promotion_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// A dataset is a table as text cells by column name, with the columns' order.
type dataset struct {
	names []string
	rows  []map[string]string
}

// newSales generates rows in which price, and the class churn, depend on every feature.
func newSales(rowCount int, seed uint64) dataset {
	random := rand.New(rand.NewPCG(seed, 0))
	d := dataset{names: []string{"area", "age", "rate", "region", "price", "churn"}}
	for range rowCount {
		area, age, rate, region := 50+100*random.Float64(), 40*random.Float64(), random.Float64(), random.IntN(3)
		price := 100 + 2*area - 3*age + 40*rate + 30*float64(region) + 25*random.NormFloat64()
		churn := "No"
		if price+30*random.NormFloat64() > 330 {
			churn = "Yes"
		}
		d.rows = append(d.rows, map[string]string{
			"area": fmt.Sprintf("%.2f", area), "age": fmt.Sprintf("%.1f", age), "rate": fmt.Sprintf("%.2f", rate),
			"region": []string{"north", "south", "west"}[region], "price": fmt.Sprintf("%.2f", price), "churn": churn,
		})
	}
	return d
}

func (d dataset) String() string {
	lines := []string{strings.Join(d.names, ",")}
	for _, row := range d.rows {
		var cells []string
		for _, name := range d.names {
			cells = append(cells, row[name])
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "\n") + "\n"
}

// mapCells replaces each cell of a column, in place.
func (d dataset) mapCells(name string, replace func(row int, cell string) string) dataset {
	for i, row := range d.rows {
		row[name] = replace(i, row[name])
	}
	return d
}

func (d dataset) mapNumbers(name string, replace func(row int, value float64) float64) dataset {
	return d.mapCells(name, func(row int, cell string) string {
		var value float64
		_, _ = fmt.Sscan(cell, &value)
		return fmt.Sprintf("%.4f", replace(row, value))
	})
}

func (d dataset) scale(name string, factor float64) dataset {
	return d.mapNumbers(name, func(_ int, value float64) float64 { return factor * value })
}

func (d dataset) fill(name, value string) dataset {
	return d.mapCells(name, func(int, string) string { return value })
}

func (d dataset) relabel(name string, labels map[string]string) dataset {
	return d.mapCells(name, func(_ int, cell string) string { return labels[cell] })
}

// shuffleHalf gives every second row the target of an unrelated row.
func (d dataset) shuffleHalf(name string) dataset {
	other := newSales(len(d.rows), 99)
	return d.mapCells(name, func(row int, cell string) string { return []string{cell, other.rows[row][name]}[row%2] })
}

func (d dataset) withColumns(names ...string) dataset { return dataset{names, d.rows} }

const (
	priceModel = "target=price&ignore=churn&algorithm=adaline"
	churnModel = "target=churn&ignore=price&algorithm=adaline"
	rowCount   = 1500
)

// listBlocking returns the job's blocking changes, as kind or kind:column.
func listBlocking(job *servertest.Response) (blocking []string) {
	var decoded struct {
		Changes []struct {
			Kind, Column string
			Blocked      bool
		}
	}
	job.Decode(&decoded)
	for _, change := range decoded.Changes {
		if change.Blocked {
			blocking = append(blocking, strings.TrimSuffix(change.Kind+":"+change.Column, ":"))
		}
	}
	return blocking
}

func requireBlocked(t *testing.T, job *servertest.Response, expected string) {
	t.Helper()
	if job.Value("promoted") != false || !slices.Contains(listBlocking(job), expected) || job.Text("not_promoted_reason") == "" {
		t.Fatalf("expected %s to block, got %s", expected, job.JSON("changes"))
	}
}

func requirePromoted(t *testing.T, job *servertest.Response) {
	t.Helper()
	if job.Value("promoted") != true || len(listBlocking(job)) > 0 {
		t.Fatalf("expected a promotion, got %s", job.Body)
	}
}

func TestCorruptTableIsBlockedAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	newTable := func() dataset { return newSales(rowCount, 2) }
	mistype := func(row int, value float64) float64 { return value * []float64{1, 1000}[min(1, row%500/499)] }
	for name, test := range map[string]struct {
		options  string
		table    dataset
		expected string
	}{
		"target in cents":       {priceModel + "&min_score=0.8", newTable().scale("price", 100), "target_distribution:price"},
		"target in pounds":      {priceModel, newTable().scale("price", 2.2), "target_distribution:price"},
		"feature in cm2":        {priceModel, newTable().scale("area", 1e4), "feature_distribution:area"},
		"feature in Fahrenheit": {priceModel, newTable().mapNumbers("age", func(_ int, v float64) float64 { return 32 + 1.8*v }), "feature_distribution:age"},
		"categories recoded":    {priceModel, newTable().relabel("region", map[string]string{"north": "N", "south": "S", "west": "W"}), "feature_distribution:region"},
		"truncated":             {churnModel, newSales(20, 2), "rows"},
		"labels flipped":        {churnModel, newTable().relabel("churn", map[string]string{"Yes": "No", "No": "Yes"}), "live_score"},
		"labels renamed":        {churnModel, newTable().relabel("churn", map[string]string{"Yes": "1", "No": "0"}), "classes:churn"},
		"class missing":         {"target=region&ignore=churn&algorithm=adaline", newTable().relabel("region", map[string]string{"north": "north", "south": "south", "west": "south"}), "classes:region"},
		"targets mistyped":      {priceModel + "&loss=squared", newTable().mapNumbers("price", mistype), "score"},
		"targets shuffled":      {priceModel, newTable().shuffleHalf("price"), "score"},
		"labels shuffled":       {churnModel, newTable().shuffleHalf("churn"), "score"},
		"columns empty":         {priceModel, newTable().fill("age", "").fill("rate", ""), "score"},
		"column mostly empty":   {priceModel, newTable().mapCells("rate", func(row int, cell string) string { return []string{cell, ""}[min(1, row%10)] }), "feature_distribution:rate"},
		"fraction as percent":   {priceModel, newTable().scale("rate", 100).mapCells("rate", func(_ int, cell string) string { return cell + "%" }), "unit:rate"},
		"new column":            {priceModel, newTable().withColumns("area", "age", "rate", "region", "price", "churn", "extra").mapNumbers("extra", func(row int, _ float64) float64 { return math.Sin(float64(row)) }), "column_added:extra"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, model := s.In(t), "model="+strings.ReplaceAll(name, " ", "-")
			query := model + "&" + test.options
			s.Train(query, newSales(rowCount, 1).String())
			requireBlocked(t, s.Train(query, test.table.String()), test.expected)
			if version := s.Post("/predict?"+model, newSales(1, 1).String()).Number("version"); version != 1 {
				t.Errorf("version %v is live", version)
			}
			requirePromoted(t, s.Train(query, newSales(rowCount, 3).String()))
			requirePromoted(t, s.Train(query+"&promote=true", test.table.String()))
		})
	}
}

func TestOrdinaryRetrainsGoLive(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many versions")
	}
	t.Parallel()
	s := servertest.New(t)
	all := newSales(4*rowCount, 1)
	for i, options := range []string{priceModel, churnModel} {
		query := fmt.Sprintf("model=m%d&%s", i, options)
		s.Train(query, dataset{all.names, all.rows[:rowCount]}.String()).AssertAbsent("changes")
		for _, table := range []dataset{
			{all.names, all.rows[:rowCount]},
			{all.names, all.rows[rowCount/2:][:rowCount]},
			all,
			newSales(3*rowCount, 2).scale("area", 1.05).scale("price", 1.04),
			newSales(3*rowCount, 3).mapCells("region", func(row int, cell string) string { return []string{"east", cell}[min(1, row%15)] }),
		} {
			requirePromoted(t, s.Train(query, table.String()))
		}
	}
}

func TestSlightDriftOfAFrequentValueGoesLive(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	withBonus := func(offset float64) string {
		return newSales(rowCount, 1).withColumns("area", "age", "bonus", "price").mapNumbers("bonus", func(row int, _ float64) float64 {
			if row%10 > 0 {
				return offset
			}
			return offset + float64(10+row*row%997)
		}).String()
	}
	const query = "model=m&target=price&algorithm=adaline"
	s.Train(query, withBonus(0))
	requirePromoted(t, s.Train(query, withBonus(40)))
}

func TestSignatureChanges(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	newTable := func() dataset { return newSales(300, 1) }
	const query = "model=m&algorithm=adaline&target="
	first := s.Train(query+"price&ignore=churn&min_score=0.99", newTable().String())
	if reason := first.Text("not_promoted_reason"); !strings.Contains(reason, "under min_score") {
		t.Errorf("a first version under min_score returned %q", reason)
	}
	requirePromoted(t, s.Train(query+"price&ignore=churn&missing=-1", newTable().String()))
	requireBlocked(t, s.Train(query+"price&ignore=churn", newTable().String()), "missing:area")
	requireBlocked(t, s.Train(query+"churn&ignore=price", newTable().String()), "task")
	requireBlocked(t, s.Train(query+"area&ignore=churn", newTable().String()), "target")
	requireBlocked(t, s.Train(query+"price&ignore=churn", newTable().mapCells("age", func(row int, _ string) string {
		return fmt.Sprint(row%3 == 0)
	}).String()), "column_type:age")
	requirePromoted(t, s.Train(query+"price&ignore=churn&missing=-1", strings.Replace(newTable().String(), "area,age", "Area,AGE", 1)))
}

func TestUninformativeVersionNeverReplacesAUsefulOne(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t)
	const query = "model=m&" + churnModel
	s.Train(query, newSales(150, 1).String())
	aboveBaselineCount := 0
	for seed := range uint64(25) {
		labels := newSales(150, 100+seed)
		job := s.Train(query, newSales(150, seed).mapCells("churn", func(row int, _ string) string { return labels.rows[row]["churn"] }).String())
		requireBlocked(t, job, "score")
		if job.Number("metrics.validation.auc") > 0.5 {
			aboveBaselineCount++
		}
	}
	if aboveBaselineCount < 3 {
		t.Errorf("only %d versions were above the baseline by chance", aboveBaselineCount)
	}
}

func TestOtherDateOrderIsBlocked(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	withDates := func(layout string) string {
		return newSales(200, 1).withColumns("area", "sold", "price").mapCells("sold", func(row int, _ string) string {
			return time.Date(2024, 1, 1+row*7%300, 0, 0, 0, 0, time.UTC).Format(layout)
		}).String()
	}
	const query = "model=m&target=price&algorithm=adaline&features=area,sold"
	s.Train(query, withDates("02/01/2006"))
	requireBlocked(t, s.Train(query, withDates("01/02/2006")), "date_order:sold")
}

func TestPerInputParamsKeepTheTableOrder(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const query = "model=m&target=t&algorithm=adaline&preset=textbook&params.initial_weights=0.1,0.2&params.max_epochs=1"
	s.Train(query, "a,b,t\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1\n")
	job := s.Train(query, "b,a,t\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1\n")
	requireBlocked(t, job, "column_order")
	if first := s.Get("/models/m@2").Text("features.0.name"); first != "b" {
		t.Errorf("the first weight belongs to %s", first)
	}
}

// formatSeries generates monthly rows of the given stores, for the steps in [from, to).
func formatSeries(from, to int, factor float64, stores ...string) string {
	text := "month,store,units\n"
	for k, store := range stores {
		random := rand.New(rand.NewPCG(uint64(k), 0))
		for step := range to {
			value := 100 + 20*float64(k) + 30*math.Sin(float64(step)*math.Pi/6) + 3*random.NormFloat64()
			if step >= from {
				text += fmt.Sprintf("%d-%02d,%s,%.1f\n", 2015+step/12, 1+step%12, store, factor*value)
			}
		}
	}
	return text
}

func TestForecastRetrains(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t)
	const query = "model=m&target=units&time=month&series=store&horizon=6&algorithm=adaline"
	s.Train(query, formatSeries(0, 72, 1, "a", "b", "c"))
	requireBlocked(t, s.Train(query, formatSeries(0, 66, 1, "a", "b", "c")), "last_time:month")
	requireBlocked(t, s.Train(query, formatSeries(0, 73, 2.2, "a", "b", "c")), "target_distribution:units")
	requireBlocked(t, s.Train(query, formatSeries(0, 73, 1, "a", "b")), "series:store")
	requirePromoted(t, s.Train(query, formatSeries(0, 73, 1, "a", "b", "c")))
	requirePromoted(t, s.Train(query, formatSeries(6, 79, 1, "a", "b", "c", "d")))
}

func TestPositionalRowsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const query = "model=m&target=price&algorithm=adaline"
	// The price of this table does not depend on floors.
	newTable := func(names ...string) dataset {
		return newSales(rowCount, 1).withColumns(names...).mapNumbers("floors", func(row int, _ float64) float64 { return float64(row * row % 7) })
	}
	predictAll := func() []float64 {
		const tensor = `{"inputs": [{"name": "x", "datatype": "FP64", "shape": [1, 4], "data": [120, 2, 10, 0.5]}]}`
		return []float64{
			s.Post("/predict?model=m", `[[120, 2, 10, 0.5]]`).RequireStatus(200).Number("predictions.0"),
			s.Post("/predict?model=m&header=false", "120,2,10,0.5\n").RequireStatus(200).Number("predictions.0"),
			s.Post("/v2/models/m/infer", tensor).RequireStatus(200).Number("outputs.0.data.0"),
			s.Post("/predict?model=m", `[{"rate": 0.5, "area": 120, "floors": 2, "age": 10}]`).RequireStatus(200).Number("predictions.0"),
		}
	}
	s.Train(query, newTable("area", "floors", "age", "rate", "price").String())
	expected := predictAll()[0]
	for _, table := range []dataset{
		newTable("price", "rate", "age", "floors", "area"),
		newTable("rate", "floors", "age", "area", "price").fill("floors", "1"),
		newTable("age", "floors", "rate", "area", "price").fill("floors", ""),
		newTable("floors", "age", "rate", "area", "price"),
		newTable("age", "rate", "area", "price"),
	} {
		requirePromoted(t, s.Train(query, table.String()))
		if mae := s.Post("/evaluate?model=m", fmt.Sprintf("[[120, 2, 10, 0.5, %f]]", expected)).Number("metrics.mae"); mae > 3 {
			t.Errorf("after training on %v, /evaluate gives an error of %.1f", table.names, mae)
		}
		for i, actual := range predictAll() {
			if math.Abs(actual-expected) > 3 {
				t.Errorf("after training on %v, request %d gives %.1f, expected %.1f", table.names, i, actual, expected)
			}
		}
	}
	// Callers may have stopped sending a column that the table no longer had.
	requireBlocked(t, s.Train(query, newTable("area", "floors", "age", "rate", "price").String()), "column_added:floors")
}
