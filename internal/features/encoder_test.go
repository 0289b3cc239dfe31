package features_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

func newNumberColumn(name string, values ...float64) *table.Column {
	return &table.Column{Name: name, Type: table.Number, Numbers: values}
}

func newTextColumn(name string, cells ...string) *table.Column {
	column, codes := &table.Column{Name: name, Type: table.Text}, map[string]int32{"": -1}
	for _, cell := range cells {
		if _, known := codes[cell]; !known {
			codes[cell] = int32(len(column.Levels))
			column.Levels = append(column.Levels, cell)
		}
		column.Codes = append(column.Codes, codes[cell])
	}
	return column
}

func selectAllRows(columns []*table.Column) features.Rows {
	return features.Rows{Count: len(columns[0].Numbers) + len(columns[0].Codes)}
}

func fitEncoder(t *testing.T, columns ...*table.Column) *features.Encoder {
	rows := selectAllRows(columns)
	selection, err := features.SelectColumns(t.Context(), columns, rows, features.Outcomes{Classes: make([]int, rows.Count)}, features.SelectionOptions{Target: &features.Target{Labels: make([]features.Label, 100)}, Scale: true, KeepAll: true})
	if err != nil {
		t.Fatal(err)
	}
	return selection.Encoder
}

func encode(t *testing.T, encoder *features.Encoder, columns ...*table.Column) []float64 {
	x, err := encoder.Bind(columns).EncodeMatrix(t.Context(), selectAllRows(columns))
	if err != nil {
		t.Fatal(err)
	}
	return x.RawMatrix().Data
}

func TestEncodingsMatchHandComputedValues(t *testing.T) {
	nan := math.NaN()
	flags := newNumberColumn("x", 1, 0, 1, 1, nan)
	flags.Type = table.Boolean
	for name, c := range map[string]struct {
		column   *table.Column
		expected []float64
	}{
		"balanced ±1 stays":          {newNumberColumn("x", 1, -1, -1, 1), []float64{1, -1, -1, 1}},
		"population deviation":       {newNumberColumn("x", 2, 4, 4, 4, 5, 5, 7, 9), []float64{-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2}},
		"far from the origin":        {newNumberColumn("x", 1e15, 1e15+2), []float64{-1, 1}},
		"mean imputation":            {newNumberColumn("x", 1, nan, 3), []float64{-1, 0, 1}},
		"a constant":                 {newNumberColumn("x", 14.62, 14.62, 14.62), []float64{0, 0, 0}},
		"all numbers missing":        {newNumberColumn("x", nan, nan), []float64{0, 0}},
		"booleans":                   {flags, []float64{1, -1, 1, 1, 0.5}},
		"two texts":                  {newTextColumn("x", "yes", "no", "yes", "yes", ""), []float64{1, -1, 1, 1, 0.5}},
		"two texts and many missing": {newTextColumn("x", "y", "n", "y", "", "", "", "", ""), []float64{1, -1, 1, 0, 0, 0, 0, 0}},
		"numerals sort by value":     {newTextColumn("x", "10", "9"), []float64{1, -1}},
		"one-hot":                    {newTextColumn("x", "c", "a", "b", "c", ""), []float64{0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0.25, 0.25, 0.5}},
		"all texts missing":          {newTextColumn("x", "", ""), []float64{1, 1}},
	} {
		if actual := encode(t, fitEncoder(t, c.column), c.column); !slices.Equal(actual, c.expected) {
			t.Errorf("%s: got %v, expected %v", name, actual, c.expected)
		}
	}
}

// newMixedColumns has two numbers with the same missing cells, a third with others, and two texts.
func newMixedColumns(rows int) []*table.Column {
	columns := []*table.Column{newNumberColumn("a"), newNumberColumn("b"), newNumberColumn("c")}
	var few, many []string
	for i := range rows {
		for j, period := range []int{4, 4, 7} {
			columns[j].Numbers = append(columns[j].Numbers, math.Sqrt(float64(i%period-1))*float64(i+j))
		}
		few = append(few, []string{"p", "q", "r", ""}[i%4])
		many = append(many, fmt.Sprint("m", i*i%(rows/2)))
	}
	return append(columns, newTextColumn("few", few...), newTextColumn("many", many...))
}

func TestInputNamesAndGroups(t *testing.T) {
	encoder := fitEncoder(t, newMixedColumns(100)[:4]...)
	expected := []string{"a", "a=(missing)", "b", "c", "c=(missing)", "few=p", "few=q", "few=r", "few=(missing)"}
	if !slices.Equal(getInputNames(encoder), expected) || !slices.Equal(encoder.InputGroups(), []int{0, 0, 1, 2, 2, 3, 3, 3, 3}) {
		t.Errorf("got names %q and groups %v", getInputNames(encoder), encoder.InputGroups())
	}
}

func TestBatchSubsetSingleRowAndRestoredEncodingsAgree(t *testing.T) {
	const rows = 3000
	columns := newMixedColumns(rows)
	encoder, restored := fitEncoder(t, columns...), new(features.Encoder)
	batch, width := encode(t, encoder, columns...), encoder.Inputs
	if saved, _ := json.Marshal(encoder); json.Unmarshal(saved, restored) != nil || !slices.Equal(encode(t, restored, columns...), batch) {
		t.Error("the restored encoder differs")
	}
	completeRows := features.FindCompleteRows(columns[2:3], rows)
	subset, err := encoder.Bind(columns).EncodeMatrix(t.Context(), completeRows)
	if err != nil || len(getInputNames(encoder)) != width || floats.HasNaN(batch) {
		t.Fatalf("got %d names for %d inputs, and error %v", len(getInputNames(encoder)), width, err)
	}
	binding := encoder.Bind(columns)
	for i, row := range completeRows.Indexes {
		singleRow := slices.Repeat([]float64{math.NaN()}, width)
		binding.Encode(singleRow, row, row+1, nil)
		if expected := batch[row*width:][:width]; !slices.Equal(singleRow, expected) || !slices.Equal(mat.Row(nil, i, subset), expected) {
			t.Fatalf("row %d is encoded differently as a single row or in a subset", row)
		}
	}
}

func TestEncoderSizeIsBoundedForManyCategories(t *testing.T) {
	var cells []string
	for i := range 90_000 {
		cells = append(cells, fmt.Sprint("c", i%30_000))
	}
	encoder := fitEncoder(t, newTextColumn("x", cells...))
	if saved, _ := json.Marshal(encoder); encoder.Inputs > 257 || len(saved) > 20_000 {
		t.Errorf("got %d inputs in %d bytes", encoder.Inputs, len(saved))
	}
	if actual := encode(t, encoder, newTextColumn("x", "c29999")); actual[encoder.Inputs-1] != 1 || floats.Sum(actual) != 1 {
		t.Errorf("a pooled category is encoded as %v", actual)
	}
}

func getInputNames(encoder *features.Encoder) []string {
	names, _, _ := encoder.DescribeInputs()
	return names
}
