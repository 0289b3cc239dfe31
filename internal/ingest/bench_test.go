package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/radialine/radialine/internal/table"
)

// A rowTemplate formats the rows of a numeric table. cell precedes each value, with %d for the column index.
type rowTemplate struct{ start, cell, between, end string }

func generateNumericRows(rows, columns, decimals int, template rowTemplate) string {
	r, prefixes := rand.New(rand.NewPCG(1, 1)), make([]string, columns)
	for j := range prefixes {
		prefixes[j] = strings.ReplaceAll(template.cell, "%d", strconv.Itoa(j))
	}
	var text []byte
	for range rows {
		text = append(text, template.start...)
		for j, prefix := range prefixes {
			if j > 0 {
				text = append(text, template.between...)
			}
			text = strconv.AppendFloat(append(text, prefix...), r.NormFloat64(), 'f', decimals, 64)
		}
		text = append(text, template.end...)
	}
	return string(text)
}

func newNumericFields(columns int) (fields []table.Field, names []string) {
	for j := range columns {
		names = append(names, fmt.Sprintf("x%d", j))
		fields = append(fields, table.Field{Name: names[j], Type: table.Number})
	}
	return fields, names
}

func generateNumericCSV(rows, columns, decimals int) string {
	_, names := newNumericFields(columns)
	return strings.Join(names, ",") + "\n" + generateNumericRows(rows, columns, decimals, rowTemplate{between: ",", end: "\n"})
}

func generateNumericSheet(rows, columns int) string {
	_, names := newNumericFields(columns)
	return wrapSheetXML(`<row><c t="str"><v>` + strings.Join(names, `</v></c><c t="str"><v>`) + "</v></c></row>" +
		generateNumericRows(rows, columns, 6, rowTemplate{"<row>", `<c t="n"><v>`, "</v></c>", "</v></c></row>"}))
}

func generateNumericParquet(b *testing.B, rows int) string {
	type row struct{ A, B, C, D, E, F, G, H float64 }
	r, values := rand.New(rand.NewPCG(1, 1)), make([]row, rows)
	for i := range values {
		values[i] = row{r.Float64(), r.Float64(), r.Float64(), r.Float64(), r.Float64(), r.Float64(), r.Float64(), r.Float64()}
	}
	return writeParquet(b, values, parquet.Compression(&parquet.Snappy))
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		name string
		body func() string
	}{
		{"csv/200000x33", func() string { return generateNumericCSV(200_000, 33, 6) }},
		{"csv/2000000x33", func() string { return generateNumericCSV(2_000_000, 33, 6) }},
		{"csv/3300x2000", func() string { return generateNumericCSV(3300, 2000, 6) }},
		{"csv/17digits", func() string { return generateNumericCSV(100_000, 33, -1) }},
		{"csv/mixed", func() string {
			return writeCSV(shuffleColumns(rand.New(rand.NewPCG(1, 1)), generateRandomRows(rand.New(rand.NewPCG(1, 1)), 200_000)), ',')
		}},
		{"gzip/50000x33", func() string { return compressGzip(generateNumericCSV(50_000, 33, 6)) }},
		{"jsonl/50000x33", func() string { return generateNumericRows(50_000, 33, 6, rowTemplate{"{", `"x%d":`, ",", "}\n"}) }},
		{"xlsx/10000x33", func() string { return generateNumericSheet(10_000, 33) }},
		{"parquet/500000x8", func() string { return generateNumericParquet(b, 500_000) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			body := c.body()
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				mustRead(b, body, options{})
			}
		})
	}
}

func BenchmarkReadAsCategorical(b *testing.B) {
	_, names := newNumericFields(16)
	body := strings.Join(names, ",") + "\n" + generateNumericRows(100_000, 16, 1, rowTemplate{cell: "level", between: ",", end: "\n"})
	fields := listFields(mustRead(b, body, options{}))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		_, err := readAs(body, options{}, fields)
		requireNoError(b, err)
	}
}

func BenchmarkReadAs(b *testing.B) {
	fields, _ := newNumericFields(16)
	envelope := func(rows int, s rowTemplate) string {
		return `{"model":"m","instances":[` + strings.TrimSuffix(generateNumericRows(rows, 16, -1, s), ",") + "]}"
	}
	for _, rows := range []int{1, 1000} {
		for name, body := range map[string]string{
			"objects": envelope(rows, rowTemplate{"{", `"x%d":`, ",", "},"}), "lists": envelope(rows, rowTemplate{"[", "", ",", "],"}), "csv": generateNumericCSV(rows, 16, -1),
		} {
			b.Run(fmt.Sprintf("%s/%d", name, rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					actual, err := readAs(body, options{}, fields)
					if err != nil {
						b.Fatal(err)
					}
					actual.Release()
				}
			})
		}
	}
}
