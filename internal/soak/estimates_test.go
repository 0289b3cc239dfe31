//go:build soak && linux

package soak_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
	"github.com/radialine/radialine/internal/table"
)

// tableShape describes a generated table with the target y.
type tableShape struct {
	// columns counts the numeric features, which are correlated. levels, if set, adds as many categorical ones.
	rows, columns, levels int
	// noise is the standard deviation of the error in y.
	noise float64
	// classes is 0 for a regression.
	classes int
	// series, if set, makes the table that many daily or hourly series, with the columns day and id.
	series   int
	isHourly bool
}

func (shape tableShape) generateCSV() string {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	if shape.series > 0 {
		text = append(text, "day,id,"...)
	}
	for column := range shape.columns {
		text = fmt.Appendf(text, "x%d,", column)
		if shape.levels > 0 {
			text = fmt.Appendf(text, "c%d,", column)
		}
	}
	text = append(text, "y\n"...)
	for row := range shape.rows {
		common, y := random.NormFloat64(), shape.noise*random.NormFloat64()
		if shape.series > 0 {
			hour := row / shape.series
			if !shape.isHourly {
				hour *= 24
			}
			text = fmt.Appendf(text, "%s,s%d,", time.Date(1900, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime), row%shape.series)
			y += float64(10+hour/24%7) + math.Sin(2*math.Pi*float64(hour)/24) + 5*math.Sin(2*math.Pi*float64(hour)/8766)
		}
		for column := range shape.columns {
			x := 2*common + random.NormFloat64()
			text = fmt.Appendf(text, "%.4f,", x)
			y += math.Sin(x) / float64(1+column*column)
			if shape.levels > 0 {
				text = fmt.Appendf(text, "v%d,", random.IntN(shape.levels))
			}
		}
		if shape.classes > 0 {
			text = fmt.Appendf(text, "k%d\n", int(float64(shape.classes)*(1+math.Tanh(y))/2))
		} else {
			text = fmt.Appendf(text, "%.4f\n", y)
		}
	}
	return string(text)
}

// formatQuery returns the default training options, with a model name of the shape's own.
func (shape tableShape) formatQuery() string {
	query := fmt.Sprint("target=y&model=m", shape.rows, "-", shape.columns, "-", shape.classes, "-", shape.series)
	if shape.series > 0 {
		query += "&time=day&series=id"
	}
	return query
}

func readLiveHeap() int64 {
	runtime.GC()
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}

// measurePeakHeap returns the largest growth of the live heap that frequent collections find during action.
func measurePeakHeap(t *testing.T, action func()) (peak int64) {
	runtime.GC() // A sync.Pool survives one collection.
	before := readLiveHeap()
	ctx, cancel := context.WithCancel(t.Context())
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			peak = max(peak, readLiveHeap()-before)
		}
	})
	action()
	cancel()
	sampler.Wait()
	return peak
}

func planTraining(t *testing.T, shape tableShape, optionsJSON string) *models.Plan {
	text := shape.generateCSV()
	source, err := ingest.Open(strings.NewReader(text), int64(len(text)), table.DefaultLimits(), nil)
	requireNoError(t, err)
	data, err := source.Read(t.Context(), table.Options{})
	requireNoError(t, err)
	options := models.Options{Target: models.Names{"y"}}
	requireNoError(t, json.Unmarshal([]byte("{"+optionsJSON+"}"), &options))
	plan, err := models.NewPlan(t.Context(), data, options, models.Prior{}, learn.DefaultLimits())
	requireNoError(t, err)
	return plan
}

// The live heap is that of the whole process, so the test is not parallel.
func TestEstimatesBoundThePeakHeap(t *testing.T) {
	// A sample includes the garbage that was allocated during its collection. An estimate covers sizes that the data
	// may not call for, and a block of work for each core.
	const minRatio, maxRatio, bytesPerCore = 0.85, 3, 16 << 20
	const adaline, madaline, forecast = `"algorithm": "adaline"`, `"algorithm": "madaline"`, `"time": "day", "series": "id"`
	for _, c := range []struct {
		shape       tableShape
		optionsJSON string
	}{
		{tableShape{rows: 400_000, columns: 4, classes: 3}, adaline},
		{tableShape{rows: 50_000, columns: 60, classes: 3}, adaline},
		{tableShape{rows: 30_000, columns: 6, levels: 500, classes: 3}, adaline},
		{tableShape{rows: 20_000, columns: 8, classes: 100}, adaline},
		{tableShape{rows: 50_000, columns: 60, classes: 2}, madaline},
		{tableShape{rows: 10_000, columns: 8, classes: 100}, madaline},
		{tableShape{rows: 2000, columns: 8, classes: 3, noise: 0.1}, ``},
		{tableShape{rows: 20_000, series: 1, isHourly: true, noise: 0.1}, forecast},
	} {
		plan := planTraining(t, c.shape, c.optionsJSON)
		peak := float64(measurePeakHeap(t, func() {
			_, _, err := plan.Train(t.Context(), learn.Observer{})
			requireNoError(t, err)
		}))
		report, estimate := t.Logf, float64(plan.Memory)
		if estimate < minRatio*peak || estimate > maxRatio*peak+float64(bytesPerCore*(runtime.GOMAXPROCS(0)-1)) {
			report = t.Errorf
		}
		report("%+v {%s}: estimated %.0f MiB, used %.0f MiB", c.shape, c.optionsJSON, estimate/(1<<20), peak/(1<<20))
	}
}

func TestDefaultTrainingFitsEveryMemoryLimit(t *testing.T) {
	t.Parallel()
	tables := map[tableShape]string{}
	for _, rows := range []int{1000, 4000, 8000, 20_000, 50_000} {
		for _, shape := range []tableShape{{columns: 8}, {columns: 8, classes: 3}, {columns: 60}, {columns: 60, classes: 3}, {series: 1, isHourly: true}, {series: 100}} {
			shape.rows = rows
			tables[shape] = shape.generateCSV()
		}
	}
	for _, mebibytes := range []int64{128, 256, 512} {
		t.Run(fmt.Sprint(mebibytes, "MiB"), func(t *testing.T) {
			runUnderMemoryLimit(t, mebibytes<<20, func(s *servertest.Server) {
				for shape, text := range tables {
					query := shape.formatQuery()
					if response := s.Post("/train?dry_run=true&"+query, text); response.Status != http.StatusOK {
						t.Errorf("%+v returned %s", shape, response.Body)
					}
					// Without noise, the sizes grow as far as they may.
					if mebibytes == 128 && (shape.rows == 4000 || shape.rows == 50_000) && shape.classes == 0 && shape.series != 100 {
						s.Train(query, text)
					}
				}
			})
		})
	}
}

func TestScaledDownJobGivesTheSameModelOnAnyReplica(t *testing.T) {
	t.Parallel()
	database, text := storetest.Postgres(t), tableShape{rows: 4000, columns: 8, classes: 3, noise: 0.1}.generateCSV()
	small := servertest.Spawn(t, database, nil, "--max-memory=128MiB")
	if warnings := small.Train("model=here&target=y", text).JSON("warnings"); !strings.Contains(warnings, "--max-memory") {
		t.Errorf("the warnings are %s", warnings)
	}
	small.Stop()
	servertest.Spawn(t, database, nil, "--max-memory=2GiB", "--role=train")
	s := servertest.Spawn(t, database, nil, "--max-memory=128MiB", "--role=serve")
	s.Train("model=elsewhere&target=y", text)
	if s.Post("/predict?model=here", text).JSON("probabilities") != s.Post("/predict?model=elsewhere", text).JSON("probabilities") {
		t.Error("the models differ")
	}
}
