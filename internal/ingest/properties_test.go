package ingest_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/radialine/radialine/internal/table"
)

type sampleRow struct {
	Size  *float64 `json:"size" parquet:"size,optional"`
	Count int64    `json:"count" parquet:"count"`
	Kind  string   `json:"kind" parquet:"kind,dict"`
	Fresh bool     `json:"fresh" parquet:"fresh"`
	Day   string   `json:"day" parquet:"day"`
}

func generateRandomRows(r *rand.Rand, n int) []sampleRow {
	kinds := list("red", "dark, blue", `say "hi"`, "two\nlines", "naïve; 日本", "a|b")
	rows := make([]sampleRow, n)
	for i := range rows {
		rows[i] = sampleRow{nil, r.Int64N(2e9) - 1e9, kinds[r.IntN(len(kinds))], r.IntN(2) == 0,
			time.Unix(86400*r.Int64N(30_000), 0).UTC().Format(time.DateOnly)}
		scale := math.Pow10(r.IntN(13))
		if i == 0 || r.IntN(6) > 0 { // excelize writes 15 digits.
			rows[i].Size = new(math.Round(r.NormFloat64()*100*scale) / scale)
		}
	}
	return rows
}

// shuffleColumns returns a header and the rows, with the columns in a random order.
func shuffleColumns(r *rand.Rand, rows []sampleRow) [][]any {
	all := [][]any{{"size", "count", "kind", "fresh", "day"}}
	for _, row := range rows {
		var size any
		if row.Size != nil {
			size = *row.Size
		}
		all = append(all, []any{size, row.Count, row.Kind, row.Fresh, row.Day})
	}
	r.Shuffle(len(all[0]), func(i, j int) {
		for _, row := range all {
			row[i], row[j] = row[j], row[i]
		}
	})
	return all
}

func writeCSV(rows [][]any, separator rune) string {
	var file bytes.Buffer
	writer := csv.NewWriter(&file)
	writer.Comma = separator
	for _, row := range rows {
		fields := make([]string, len(row))
		for j, value := range row {
			if value != nil {
				fields[j] = fmt.Sprint(value)
			}
		}
		_ = writer.Write(fields)
	}
	writer.Flush()
	return file.String()
}

func writeEveryFormat(t *testing.T, r *rand.Rand, rows []sampleRow) map[string]string {
	objects, err := json.Marshal(rows)
	requireNoError(t, err)
	lists, err := json.Marshal(shuffleColumns(r, rows))
	requireNoError(t, err)
	return map[string]string{
		"CSV": writeCSV(shuffleColumns(r, rows), ','), "TSV": writeCSV(shuffleColumns(r, rows), '\t'), "gzip": compressGzip(writeCSV(shuffleColumns(r, rows), ';')),
		"objects": string(objects), "lists": string(lists), "xlsx": writeWorkbook(t, shuffleColumns(r, rows), nil),
		"Parquet": writeParquet(t, rows, parquet.Compression(&parquet.Snappy)),
	}
}

func TestValuesAreIndependentOfFormatAndBatch(t *testing.T) {
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := generateRandomRows(r, 1+r.IntN(30))
		trained := mustRead(t, writeCSV(shuffleColumns(r, rows), ','), options{})
		fields, first := listFields(trained), r.IntN(len(rows))
		batch := rows[first : first+1+r.IntN(len(rows)-first)]
		for name, body := range writeEveryFormat(t, r, batch) {
			actual, err := readAs(body, getFormatOptions(name), fields)
			requireNoError(t, err)
			checkRows(t, fmt.Sprint(name, " batch, seed ", seed), actual, trained, first, len(batch))
		}
		for name, body := range writeEveryFormat(t, r, rows) {
			actual := mustRead(t, body, getFormatOptions(name))
			checkRows(t, fmt.Sprint(name, ", seed ", seed), actual, trained, 0, len(rows))
		}
	}
}

func getFormatOptions(format string) table.Options {
	if format == "lists" {
		return options{Header: new(true)}
	}
	return options{}
}

func checkRows(t *testing.T, label string, actual, expected *table.Table, first, rows int) {
	t.Helper()
	if actual.Rows != rows {
		t.Fatalf("%s: got %d rows, expected %d", label, actual.Rows, rows)
	}
	for _, expectedColumn := range expected.Columns {
		actualColumn := actual.Columns[table.FindName(actual.Names(), expectedColumn.Name)]
		for row := range rows {
			if formatCell(actualColumn, row) != formatCell(expectedColumn, first+row) {
				t.Fatalf("%s: %s in row %d is %s, expected %s", label, expectedColumn.Name, row, formatCell(actualColumn, row), formatCell(expectedColumn, first+row))
			}
		}
	}
}

func TestNumberRoundingMatchesStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	texts := list("9007199254740993.0", "4503599627370497.5", "0.000000000000000000000000000000001", "-0.0", "1.7976931348623157e308", "5e-324")
	for range 100_000 {
		value := r.NormFloat64() * math.Pow10(r.IntN(20)-8)
		texts = append(texts, strconv.FormatFloat(value, "fffe"[r.IntN(4)], r.IntN(26)-1, 64))
	}
	actual := mustRead(t, "v\n"+strings.Join(texts, "\n"), options{}).Columns[0].Numbers
	for i, text := range texts {
		expected, _ := strconv.ParseFloat(text, 64)
		if math.Float64bits(actual[i]) != math.Float64bits(expected) {
			t.Fatalf("%s was read as %v", text, actual[i])
		}
	}
}
