package models_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// BenchmarkExplainOneRow uses the default network on 20 features.
func BenchmarkExplainOneRow(b *testing.B) {
	const featureCount = 20
	header := ""
	for j := range featureCount {
		header += fmt.Sprintf("x%d,", j)
	}
	generateRow := func(_ int, r *rand.Rand) (cells []any) {
		y, previous := r.NormFloat64()/3, 1.0
		for range featureCount {
			x := r.NormFloat64()
			y += x + x*previous/2
			cells = append(cells, x)
			previous = x
		}
		return append(cells, y)
	}
	model := must(trainModel(b, generateCSV(header+"y", 4000, generateRow), "").Tabular())
	row := must(openSource(generateCSV(header+"y", 1, generateRow)).ReadAs(b.Context(), table.Options{}, model.Fields()))
	for b.Loop() {
		must(model.Predict(b.Context(), row, tabular.PredictOptions{Explain: featureCount}))
	}
}
