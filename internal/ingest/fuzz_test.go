package ingest_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/table"
)

// checkAnyBody asserts that body gives either a user error or a valid table that can be summarized, stored and
// read again with its own fields.
func checkAnyBody(t *testing.T, body string) {
	limits := table.Limits{Decompressed: 1 << 20, Line: 1 << 14, Columns: 200, JSONDepth: 8}
	var held atomic.Int64
	reserve := func(n int64) error {
		if held.Add(n) > 32<<20 {
			return fault.New(fault.TooLarge, "out of memory")
		}
		return nil
	}
	actual, err := readWithLimits(t.Context(), strings.NewReader(body), limits, reserve)
	if err == nil {
		checkTableInvariants(t, actual)
		usable := slices.DeleteFunc(listFields(actual), func(f table.Field) bool { return f.Type == table.Invalid })
		actual, err = readAs(body, options{}, usable)
		if err == nil {
			checkTableInvariants(t, actual)
		}
	}
	if err != nil && fault.KindOf(err) == fault.Internal {
		t.Fatalf("no message for the user: %v", err)
	}
	checkAnyBatch(t, body, limits, reserve)
}

// checkAnyBatch asserts that each input row is either in the table or in its row errors, and has valid kept cells.
func checkAnyBatch(t *testing.T, body string, limits table.Limits, reserve func(int64) error) {
	source, err := ingest.Open(strings.NewReader(body), -1, limits, reserve)
	if err != nil {
		return
	}
	fields := []table.Field{{Name: "x", Type: table.Number}, {Name: "y", Type: table.Time}}
	actual, err := source.ReadBatch(t.Context(), options{}, fields, table.BatchOptions{Keep: list("*"), SkipInvalidRows: true})
	if err != nil {
		requireUserError(t, err)
		return
	}
	checkTableInvariants(t, actual)
	for _, c := range actual.Kept {
		isInvalid := func(cell table.KeptCell) bool {
			return cell.Type == table.JSONLiteral && !json.Valid([]byte(cell.Text))
		}
		if len(c.Cells) != actual.Rows+len(actual.RowErrors) || slices.ContainsFunc(c.Cells, isInvalid) {
			t.Fatalf("%d rows and %d row errors have the kept cells %v", actual.Rows, len(actual.RowErrors), c.Cells)
		}
	}
}

func checkTableInvariants(t *testing.T, actual *table.Table) {
	for _, c := range actual.Columns {
		if len(c.AsText().Codes) != actual.Rows || slices.ContainsFunc(c.Numbers, func(v float64) bool { return math.IsInf(v, 0) }) {
			t.Fatalf("column %q has a wrong length or an infinity", c.Name)
		}
	}
	_, summaryErr := json.Marshal(actual.Summarize())
	_, storeErr := table.ReadFrom(bytes.NewReader(encodeTable(t, actual)))
	requireNoError(t, errors.Join(summaryErr, storeErr))
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{cleanFile, everyTypeCSV, "sep=|\r# a\r,\"b\"\"\"|c\r1|\"2\n\"\rTotal|3", "a\n\n\"\"\n1,5\n```", compressGzip(cleanFile),
		"k a b\np 1 2\nq 3 4\nTotal 4 6\nr 1 1"} {
		f.Add(seed)
	}
	f.Fuzz(checkAnyBody)
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"m":{"a":[1]},"instances":[{"a":1e+5,"b":"\u00e9"},{"A":null}]}`, "{\"a\":true}\n{\"a\":[]}", `[[1,"x"],[NaN,-0.5]]`, `[{"c":{"a":1}},{"c":null},7]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		checkAnyBody(t, body)
		_, err := open(body, table.DefaultLimits())
		if strings.HasPrefix(body, "{") && json.Valid([]byte(body)) && err != nil && strings.Contains(err.Error(), "not valid JSON") && !strings.Contains(body, `\u`) {
			t.Fatalf("valid JSON was rejected: %v", err)
		}
	})
}

// FuzzCell fuzzes the number and date parsers.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"-0.12345678901234567", "1e-5", "($1,234.5K)", "1.234,5 €", "31.01.24", "Mon, 2 Jan 2006 3:04:05.5 PM +07:00", "1959Q1", "2024-W05", "2024M01", "20240131T083000Z", "Jan-24", "$ -", "2.40K", "1 de März 2024"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		body := formatColumnCSV(strings.ReplaceAll(cell, `"`, `""`))
		checkAnyBody(t, body)
		expected, err := strconv.ParseFloat(cell, 64)
		if err != nil || strings.Trim(cell, "+-.eE0123456789") != "" || len(cell) > 1000 {
			return
		}
		actual := mustRead(t, body, options{Header: new(true)}).Columns[0]
		if actual.Type != table.Number || actual.Numbers[0] != expected {
			t.Fatalf("%q was read as %s", cell, formatCell(actual, 0))
		}
	})
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" t="inlineStr"><is><t><![CDATA[a]]>&amp;_x000D_</t></is></c></row><row><c r="B3" s="1"><f/><v>1.5</v></c></row><mergeCell ref="B3:B4"/>`)
	f.Fuzz(func(t *testing.T, rows string) { checkAnyBody(t, wrapSheetXML(rows)) })
}

func FuzzWorkbook(f *testing.F) {
	f.Add(`<sheet name="S" id="s"/><workbookPr date1904="1"/>`, `<numFmt numFmtId="200" formatCode="d/m"/><cellXfs><xf numFmtId="200"/></cellXfs>`, `<si><t>a</t></si>`, "45322.5")
	f.Fuzz(func(t *testing.T, index, styles, texts, value string) {
		checkAnyBody(t, writeZip(map[string]string{
			"_rels/.rels": `<Relationship Type="officeDocument" Target="workbook.xml"/>`, "workbook.xml": index, "styles": styles, "texts": texts,
			"_rels/workbook.xml.rels": `<Relationship Id="s" Target="sheet"/><Relationship Type="styles" Target="styles"/><Relationship Type="sharedStrings" Target="texts"/>`,
			"sheet":                   `<row><c t="s"><v>0</v></c></row><row><c s="0"><v>` + value + `</v></c></row>`,
		}))
	})
}

func FuzzParquet(f *testing.F) {
	f.Add(writeParquet(f, newParquetRows(), parquet.DataPageVersion(1)))
	f.Add(writeParquet(f, newParquetRows(), parquet.Compression(&parquet.Snappy)))
	f.Fuzz(checkAnyBody)
}

func FuzzArrowSchema(f *testing.F) {
	seed, err := base64.StdEncoding.DecodeString(berlinArrowSchema)
	requireNoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, schema []byte) {
		checkAnyBody(t, writeZonedParquet(t, "ARROW:schema", base64.StdEncoding.EncodeToString(schema)))
	})
}

func FuzzStored(f *testing.F) {
	seed, _ := read(everyTypeCSV, options{})
	f.Add(encodeTable(f, seed))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		actual, err := table.ReadFrom(bytes.NewReader(encoded))
		if err != nil {
			return
		}
		for _, c := range actual.Columns {
			if max(len(c.Numbers), len(c.Codes)) != actual.Rows {
				t.Fatalf("column %q does not have %d rows", c.Name, actual.Rows)
			}
		}
	})
}
