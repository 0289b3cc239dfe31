package features_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

func BenchmarkEncode(b *testing.B) {
	const rowCount = 20_000
	random := rand.New(rand.NewPCG(1, 1))
	numbers, shops, notes := make([]float64, rowCount), make([]string, rowCount), make([]string, rowCount)
	for i := range rowCount {
		numbers[i], shops[i] = 1e8*random.Float64(), fmt.Sprint("shop ", random.IntN(3000))
		for range 15 {
			notes[i] += fmt.Sprintf("word%c%c ", 'a'+random.IntN(26), 'a'+random.IntN(26))
		}
	}
	times := newNumberColumn("time", numbers...)
	times.Type = table.Time
	target, outcomes, rows := &features.Target{Fields: make([]table.Field, 1)}, features.Outcomes{Values: numbers, Width: 1}, features.Rows{Count: rowCount}
	for _, column := range []*table.Column{newNumberColumn("number", numbers...), times, newTextColumn("shop", shops...), newTextColumn("note", notes...)} {
		columns := []*table.Column{column}
		selection, err := features.SelectColumns(b.Context(), columns, rows, outcomes, features.SelectionOptions{Target: target, Scale: true, KeepAll: true})
		if err != nil {
			b.Fatal(err)
		}
		x, encoder, err := selection.Encoder.EncodeTraining(b.Context(), features.TrainingData{
			Columns: columns, Rows: rows, Targets: target.Matrix(outcomes), TrainRows: features.Sequence(rowCount),
			GetFold: func(row int) int { return row % features.FoldCount },
		})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(encoder.Features[0].Encoding.Kind(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				encoder.Bind(columns).Encode(x.RawMatrix().Data, 0, rowCount, nil)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rowCount), "ns/row")
		})
	}
}
