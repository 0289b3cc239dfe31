package ingest_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func readBatch(body string, fields []table.Field, batch table.BatchOptions) (*table.Table, error) {
	source, err := open(body, table.DefaultLimits())
	if err != nil {
		return nil, err
	}
	return source.ReadBatch(context.Background(), options{}, fields, batch)
}

// formatKept writes kept columns as `id="a" 1 null`.
func formatKept(t *table.Table) string {
	var columns []string
	for _, c := range t.Kept {
		var cells []string
		for _, cell := range c.Cells {
			cells = append(cells, [...]string{"null", strconv.Quote(cell.Text), cell.Text}[cell.Type])
		}
		columns = append(columns, c.Name+"="+strings.Join(cells, " "))
	}
	return strings.Join(columns, "; ")
}

func TestKeptColumnsPreserveInput(t *testing.T) {
	type row struct {
		ID  string  `parquet:"id,dict"`
		X   float64 `parquet:"x"`
		Big int64   `parquet:"big"`
	}
	fields := []table.Field{{Name: "x", Type: table.Number}}
	for _, c := range []struct{ name, body, keep, expected string }{
		{"CSV", "id,x\n007,1.50\n\" 1.5e3 \",2\n,3\n", "*", `id="007" " 1.5e3 " ""; x="1.50" "2" "3"`},
		{"CSV, an unused column", "id,x\n0.12345678901234567890,1.5\nNA,2\n=1+1,3\n", "ID", `id="0.12345678901234567890" "NA" "=1+1"`},
		{"objects", `[{"id":"12","x":1.50},{"id":12345678901234567890,"x":"2"},{"x":3}]`, "*", `id="12" 12345678901234567890 null; x=1.50 "2" 3`},
		{"nested keys", `[{"c":{"id":true},"x":1.5},{"c":{"id":""},"x":2},{"c":{"id":[1]},"x":3}]`, "c.id", `c.id=true "" null`},
		{"lists", `[[1.5],["2"],[3]]`, "*", `x=1.5 "2" 3`},
		{"xlsx", writeWorkbook(t, [][]any{{"id", "x"}, {"1.0e3", 1.5}, {7, "2"}, {nil, 3}}, nil), "id", `id="1.0e3" 7 null`},
		{"Parquet", writeParquet(t, []row{{" 1", 1.5, 1<<53 + 1}, {"", 2, 0}, {"007", 3, -1}}), "big,id", `big=9007199254740993 0 -1; id=" 1" "" "007"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			actual, err := readBatch(c.body, fields, table.BatchOptions{Keep: strings.Split(c.keep, ",")})
			expectTable("x=1.5 2 3").check(t, actual, err)
			if formatKept(actual) != c.expected {
				t.Errorf("got %s, expected %s", formatKept(actual), c.expected)
			}
		})
	}
	_, err := readBatch("order_id,x\n1,2\n", fields, table.BatchOptions{Keep: list("orderid")})
	requireUserError(t, err, "keep", `"order_id"`)
}

func TestInvalidRowsAreReportedAndExcluded(t *testing.T) {
	type row struct {
		X   string `parquet:"x"`
		Day string `parquet:"day"`
	}
	const day = "2024-01-31"
	fields := listFields(mustRead(t, "x,day\n1.5 kg,"+day+"\n", options{}))
	// In each body, all rows but the second and the last are invalid.
	for name, c := range map[string]struct {
		body   string
		errors []string
	}{
		"CSV": {"x,day\nabc,\n1," + day + "\n7\n7,,7\n3 lb,\n\"1,234\",\n7,01/02/2024\n7,never\n2,\n",
			list(`line 2, column "x": "abc"`, "line 4 has 1 fields", "line 5 has 3 fields", `"kg"`, "decimal=", "date_order=", "never")},
		"objects": {`[{"x":[1],"day":null},{"x":1,"day":"` + day + `"},{"x":7},null,{"x":7,"x":7,"day":null},{"x":2,"day":null}]`,
			list("holds a list", `"day" is absent`, "another shape", "twice")},
		"lists":   {`[[7],[1,"` + day + `"],[7,null,7],[true,null],[2,null]]`, list("has 1 values", "has 3 values", "true")},
		"xlsx":    {writeWorkbook(t, [][]any{{"x", "day"}, {"abc", day}, {1, day}, {7, 7}, {2}}, nil), list("row 2", "row 4")},
		"Parquet": {writeParquet(t, []row{{"abc", day}, {"1", day}, {"7", "never"}, {"2", ""}}), list("row 1", "row 3")},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := readBatch(c.body, fields, table.BatchOptions{Keep: list("x"), SkipInvalidRows: true})
			expectTable("x=1 2; day="+day+" _").check(t, actual, err)
			if len(actual.RowErrors) != len(c.errors) || len(actual.Kept[0].Cells) != len(c.errors)+2 {
				t.Fatalf("got the row errors %v and the kept cells %s", actual.RowErrors, formatKept(actual))
			}
			for i, e := range actual.RowErrors {
				if expectedRow := i + min(i, 1); e.Row != expectedRow || !strings.Contains(e.Message, c.errors[i]) {
					t.Errorf("got %v, expected row %d and %q", e, expectedRow, c.errors[i])
				}
			}
			_, err = readBatch(c.body, fields, table.BatchOptions{})
			requireUserError(t, err)
		})
	}
}

// The file spans several chunks and is converted in parallel.
func TestRowErrorsInLargeCSV(t *testing.T) {
	const repeats = 30_000
	body := "x,y,kind\n" + strings.Repeat("1,2,red\nabc,2,red\n1,2\n", repeats)
	actual, err := readBatch(body, listFields(mustRead(t, cleanFile, options{})), table.BatchOptions{SkipInvalidRows: true})
	requireNoError(t, err)
	if actual.Rows != repeats || len(actual.RowErrors) != 2*repeats || actual.DescribeRow(repeats-1) != fmt.Sprint("line ", 3*repeats-1) {
		t.Fatalf("got %d rows and %d row errors", actual.Rows, len(actual.RowErrors))
	}
	for _, e := range actual.RowErrors {
		if e.Row%3 == 0 || !strings.HasPrefix(e.Message, fmt.Sprint("line ", e.Row+2)) {
			t.Fatalf("got %v", e)
		}
	}
}

func TestConvertBatchOnStoredTable(t *testing.T) {
	stored, _ := read("id,x\n007,1\n008,abc\n009,3\n", options{})
	actual, err := stored.ConvertBatch([]table.Field{{Name: "x", Type: table.Number}}, table.BatchOptions{Keep: list("id"), SkipInvalidRows: true}, nil)
	expectTable("x=1 3").check(t, actual, err)
	if formatKept(actual) != `id="007" "008" "009"` || len(actual.RowErrors) != 1 || actual.RowErrors[0].Row != 1 {
		t.Errorf("got %s and %v", formatKept(actual), actual.RowErrors)
	}
}
