package features

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// ONNX declares an [N,1] input for each feature, and returns the encoded rows. A text input is a
// string, empty if missing. Any other is a double, NaN if missing.
func (e *Encoder) ONNX(g *onnx.Graph) (onnx.Value, error) {
	columns := make([]onnx.Value, len(e.Features))
	for i := range e.Features {
		elementType := onnx.Double
		if e.Features[i].Field.Type == table.Text {
			elementType = onnx.String
		}
		columns[i] = g.Input(e.Features[i].Field.Name, elementType, onnx.Rows, 1)
	}
	for i := range e.Features {
		var err error
		columns[i], err = e.Features[i].Encoding.addONNX(g, &e.Features[i], columns[i])
		if err != nil {
			return "", err
		}
	}
	// Imputing and scaling all inputs at once keeps the graph of a wide table small.
	var imputed []float64
	for _, in := range e.listInputs() {
		imputed = append(imputed, in.imputed)
	}
	_, centers, scales := e.DescribeInputs()
	x := g.Concat(columns...)
	x = g.Op("Where", g.Op("IsNaN", x), g.Vector(imputed), x)
	return g.Op("Div", g.Op("Sub", x, g.Vector(centers)), g.Vector(scales)), nil
}

// ONNXBytes estimates the size of the encoder's lookup tables.
func (e *Encoder) ONNXBytes() (size int64) {
	for i := range e.Features {
		if f := &e.Features[i]; f.Categories != nil {
			size += 8 * int64(f.Categories.Count()) * int64(f.Width)
		}
	}
	return size
}

// addCategoryLookup exports a categorical encoding as a lookup table, with a row for each of Levels,
// one for any other category and one for a missing cell.
func addCategoryLookup(g *onnx.Graph, f *Feature, column onnx.Value) (onnx.Value, error) {
	otherRow, missingRow := len(f.Categories.Levels), len(f.Categories.Levels)+1
	block := cellBlock{codes: append(newSequence[int32](otherRow+1), -1), categories: append(newSequence[int32](otherRow), rareCategory)}
	lookupTable := make([]float64, len(block.codes)*f.Width)
	f.Encoding.encode(lookupTable, f.Width, f, block)

	// The table parser resolves each spelling, so that the export agrees with Predict.
	spellings := f.listSpellings()
	raw := &table.Column{Name: f.Field.Name, Type: table.Text, Codes: newSequence[int32](len(spellings)), Levels: spellings}
	parsed, err := (&table.Table{Columns: []*table.Column{raw}, Rows: len(spellings)}).ConvertTo([]table.Field{f.Field})
	if err != nil {
		return "", err
	}
	keys, rows := []string{""}, []int{missingRow}
	for i, code := range parsed.Columns[0].Codes {
		row := missingRow
		if code >= 0 {
			row = int(f.Categories.find(parsed.Columns[0].Levels[code]))
		}
		if row >= 0 {
			keys = append(keys, spellings[i])
			rows = append(rows, row)
		}
	}
	return g.Op("Flatten", g.Gather(g.Constant(lookupTable, len(block.codes), f.Width), 0, g.Lookup(column, keys, rows, otherRow))), nil
}

// listSpellings lists the common spellings of the feature's categories and missing-value markers, because
// standard operators only match strings exactly.
func (f *Feature) listSpellings() []string {
	var all []string
	title := cases.Title(language.Und)
	for _, level := range slices.Concat(f.Categories.Levels, f.Categories.index.ListBooleanSpellings()) {
		all = append(all, level, table.FoldKey(level), strings.ToLower(level), strings.ToUpper(level), title.String(level))
	}
	if n := f.Field.Notation; n != nil {
		all = append(all, n.Missing...)
		if n.Numeric {
			for _, number := range slices.AppendSeq(slices.Clone(f.Categories.Levels), maps.Keys(n.Numerals)) {
				all = append(all, number, number+".0")
			}
			all = append(all, "NA", "NaN", "nan", "None", "null")
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(spelling string) bool { return spelling == "" })
}
