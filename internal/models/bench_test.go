package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// generateNumericTable builds a table without parsing. Its target, y, depends on the first two columns.
func generateNumericTable(rows, columns int, classes bool) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	t := &table.Table{Rows: rows}
	for j := range columns {
		column := &table.Column{Name: fmt.Sprint("x", j), Type: table.Number, Numbers: make([]float64, rows)}
		for i := range rows {
			column.Numbers[i] = random.NormFloat64()
		}
		t.Columns = append(t.Columns, column)
	}
	y := &table.Column{Name: "y", Type: table.Number, Numbers: make([]float64, rows)}
	for i := range rows {
		y.Numbers[i] = t.Columns[0].Numbers[i] + math.Sin(t.Columns[columns-1].Numbers[i]) + 0.3*random.NormFloat64()
		if classes {
			y.Numbers[i] = pick(y.Numbers[i] > 0, 1.0, 0)
		}
	}
	t.Columns = append(t.Columns, y)
	return t
}

func trainTable(t testing.TB, data *table.Table, optionsJSON string) *models.Model {
	return trainPlan(t, must(models.NewPlan(t.Context(), data, parseOptions(optionsJSON), models.Prior{}, learn.DefaultLimits())))
}

const (
	twentyEpochs = `"algorithm": "adaline", "params": {"max_epochs": 20, "tolerance": 0}`
	fixedRBF     = `"params": {"centers": 256, "spread": 6, "ridge": 0.001}`
)

func BenchmarkTrain(b *testing.B) {
	for _, c := range []struct {
		name          string
		rows, columns int
		classes       bool
		options       string
	}{
		{"adaline", 200_000, 32, false, twentyEpochs},
		{"adaline-classes", 200_000, 32, true, twentyEpochs},
		{"adaline-wide", 5000, 2000, false, twentyEpochs},
		{"adaline-101", 50_000, 101, false, twentyEpochs},
		{"adaline-7", 200_000, 7, false, twentyEpochs},
		{"adaline-narrow", 500_000, 2, false, twentyEpochs},
		{"adaline-small", 150, 4, true, twentyEpochs},
		{"rbf", 200_000, 32, false, fixedRBF},
		{"rbf-wide", 5000, 2000, false, fixedRBF},
		{"rbf-1000", 30_000, 101, false, `"params": {"centers": 1000, "spread": 10, "ridge": 0.01}`},
		{"rbf-5000", 20_000, 17, false, `"params": {"centers": 5000, "spread": 4, "ridge": 0.01}`},
		{"rbf-pseudoinverse", 20_000, 16, false, `"params": {"centers": 500, "spread": 4, "ridge": 0}`},
		{"rbf-tuned", 20_000, 16, true, `"seed": 0`},
		{"rbf-tuned-small", 150, 4, true, `"seed": 0`},
	} {
		b.Run(c.name, func(b *testing.B) {
			data := generateNumericTable(c.rows, c.columns, c.classes)
			b.ReportAllocs()
			for b.Loop() {
				trainTable(b, data, c.options)
			}
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	for name, optionsJSON := range map[string]string{"adaline": twentyEpochs, "rbf": fixedRBF} {
		model := trainTable(b, generateNumericTable(2000, 16, true), optionsJSON)
		for _, rows := range []int{1, 1000} {
			data := generateNumericTable(rows, 16, true)
			data.Columns = data.Columns[:16]
			b.Run(fmt.Sprint(name, "-", rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(must(model.Tabular()).Predict(b.Context(), data, tabular.PredictOptions{}))
				}
			})
		}
	}
}

func TestTrainingAllocatesUnderTwoMatricesAndItsEstimate(t *testing.T) {
	// Enough rows that fixed costs are small, such as the buffers that sync.Pool discards under the race detector.
	const rows, columns = 200_000, 32
	data := generateNumericTable(rows, columns, false)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	plan := must(models.NewPlan(t.Context(), data, parseOptions(`"algorithm": "adaline", "params": {"max_epochs": 2}`), models.Prior{}, learn.DefaultLimits()))
	trainPlan(t, plan)
	runtime.ReadMemStats(&after)
	const matrix = 8 * rows * columns
	if allocated := int64(after.TotalAlloc - before.TotalAlloc); allocated > 2*matrix || allocated > plan.Memory {
		t.Errorf("allocated %d bytes for a matrix of %d, and estimated %d", allocated, matrix, plan.Memory)
	}
}
