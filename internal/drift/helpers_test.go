package drift_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// The conventional PSI thresholds.
const maxStablePSI, minDriftPSI = 0.1, 0.25

// columnGenerator generates a column of the given length.
type columnGenerator func(random *rand.Rand, rows int) *table.Column

func generateNumbers(generate func(*rand.Rand) float64) columnGenerator {
	return func(random *rand.Rand, rows int) *table.Column {
		column := &table.Column{Name: "x", Type: table.Number}
		for range rows {
			column.Numbers = append(column.Numbers, generate(random))
		}
		return column
	}
}

func generateNormal(mean, deviation float64) columnGenerator {
	return generateNumbers(func(r *rand.Rand) float64 { return mean + deviation*r.NormFloat64() })
}

// generateCategories treats a negative category as a missing cell.
func generateCategories(generate func(*rand.Rand) int) columnGenerator {
	return func(random *rand.Rand, rows int) *table.Column {
		column, codes := &table.Column{Name: "x", Type: table.Text}, map[int]int32{-1: -1}
		for range rows {
			category := max(generate(random), -1)
			if _, known := codes[category]; !known {
				codes[category] = int32(len(column.Levels))
				column.Levels = append(column.Levels, fmt.Sprint("c", category))
			}
			column.Codes = append(column.Codes, codes[category])
		}
		return column
	}
}

// model is an encoder with its baseline, as read back from JSON.
type model struct {
	encoder  *features.Encoder
	baseline *drift.Baseline
}

// trainModel builds a model of one column. Its outcomes are all the first class unless adjust changes them.
func trainModel(t testing.TB, column *table.Column, adjust ...func(*drift.Training)) model {
	t.Helper()
	columns, rows := []*table.Column{column}, features.Rows{Count: countRows(column)}
	outcomes := features.Outcomes{Classes: make([]int, rows.Count)}
	selection, err := features.SelectColumns(t.Context(), columns, rows, outcomes, features.SelectionOptions{Target: &features.Target{Fields: make([]table.Field, 1)}, Scale: true, KeepAll: true})
	if err != nil {
		t.Fatal(err)
	}
	training := drift.Training{Encoder: selection.Encoder, Columns: columns, Rows: rows, Classes: 2, Fitted: outcomes, Random: newRandom(0)}
	for _, change := range adjust {
		change(&training)
	}
	baseline, err := drift.NewBaseline(t.Context(), training)
	if err != nil {
		t.Fatal(err)
	}
	m := model{encoder: selection.Encoder}
	saved, err := json.Marshal(baseline)
	if err == nil {
		err = json.Unmarshal(saved, &m.baseline)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m model) newWindow() *drift.Window {
	return drift.NewSampler(time.Hour).NewWindow(m.encoder, m.baseline)
}

//nolint:unparam // The results are the arguments of Observe.
func newRequest(column *table.Column) (*table.Table, features.Outcomes, []features.Anomaly) {
	return &table.Table{Rows: countRows(column), Columns: []*table.Column{column}}, features.Outcomes{Classes: make([]int, countRows(column))}, nil
}

func (m model) computeInputPSI(column *table.Column) float64 {
	w := m.newWindow()
	w.Observe(newRequest(column))
	return w.Read().Input
}

func countRows(column *table.Column) int { return len(column.Numbers) + len(column.Codes) }

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }
