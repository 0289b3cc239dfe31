package table_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestStoredNumbersAreBitExact(t *testing.T) {
	const rows = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	for special, isCompact := range map[float64]bool{
		math.NaN(): true, math.Copysign(0, -1): true, 2147.483647: true, -2147.483646: true,
		-2147.483647: false, -2147.483648: false, 2147.483648: false, math.Pi: false, 5e-324: false, 1e300: false, math.Inf(1): false,
	} {
		numbers := make([]float64, rows)
		for i := range numbers {
			numbers[i] = math.Round(random.NormFloat64()*1e6) / 1e6
		}
		numbers[5000] = special
		column := &table.Column{Name: "x", Type: table.Number, Numbers: numbers}
		var stored bytes.Buffer
		size, err := (&table.Table{Rows: rows, Columns: []*table.Column{column}}).WriteTo(&stored)
		if err != nil || (size < 5*rows) != isCompact {
			t.Fatalf("with %g, the table takes %d bytes, %v", special, size, err)
		}
		read, err := table.ReadFrom(&stored)
		if err != nil || !slices.EqualFunc(read.Columns[0].Numbers, numbers, func(a, b float64) bool {
			return math.Float64bits(a) == math.Float64bits(b)
		}) {
			t.Errorf("with %g, the numbers changed, %v", special, err)
		}
	}
}
