package ingest_test

import (
	"math"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestReadAsUsesTrainedFormats(t *testing.T) {
	const (
		decimalCommas = "v;n\n1,5;1\n2,25;2\n"
		grouped       = "v;n\n1.234,5;1\n2.000;2\n"
		thousands     = "v,n\n858,1.5\n7673,2\n"
		dayFirst      = "v,n\n31/01/2024,1\n"
	)
	for _, c := range []struct {
		name, trained, body string
		options             table.Options
		expected            expectation
	}{
		{"names in another order and case", cleanFile, "KIND,extra,Y,x\nred,?,2,1\n", options{}, expectTable("x=1; y=2; kind='red'")},
		{"names in another Unicode form", "caf\u00e9,n\n1,2\n", "n,cafe\u0301\n3,4\n", options{}, expectTable("caf\u00e9=4; n=3")},
		{"an exact name before a folded one", "a\n1\n", "A,a\n2,3\n", options{}, expectTable("a=3")},
		{"an absent column", cleanFile, "x,y,kinds\n1,2,red\n", options{}, expectError(`"kind"`, `"kinds"`)},
		{"one column for two names", "a,A\n1,2\n", "a\n1\n", options{}, expectError(`"A"`)},
		{"duplicate required names", "a,b\n1,2\n", "a,b,a\n1,2,3\n", options{}, expectError("both named")},
		{"duplicate unused names", "a\n1\n", "b,a,b\n1,2,3\n", options{}, expectTable("a=2")},
		{"no header", cleanFile, "1,2,red\n", options{}, expectError("header=false")},
		{"header=false", cleanFile, "1,2,red\n", options{Header: new(false)}, expectTable("x=1; y=2; kind='red'")},
		{"a word", cleanFile, "x,y,kind\n1,2,red\n1,two,red\n", options{}, expectError("line 3", `"y"`, "two")},
		{"a units row is not dropped", cleanFile, "x,y,kind\ncm,kg,\n1,2,red\n3,4,red\n", options{}, expectError("line 2")},
		{"a row of dashes", cleanFile, "x,y,kind\n-,-,\n1,2,red\n3,4,red\n", options{}, expectError("line 2", "dashes")},
		{"a row of totals", cleanFile, "x,y,kind\n1,2,red\n3,4,red\n4,6,Total\n", options{}, expectError("line 4", "totals")},
		{"Total as a label", cleanFile, "x,y,kind\n1,2,red\n3,4,red\n4,7,Total\n", options{}, expectTable("x=1 3 4; y=2 4 7; kind='red' 'red' 'Total'")},
		{"empty cells keep their row", "a,b\n1,2\n", "a,b\n,\n1,2\n\n,\n3,4\n,\n", options{}, expectTable("a=_ 1 _ 3; b=_ 2 _ 4")},
		{"one column's empty cell", "a\n1\n", "a\n1\n\n3\n\n", options{}, expectTable("a=1 _ 3")},
		{"numbers stay labels", "v\nA\nB\n", "v\n1.50\n", options{}, expectTable("v='1.50'")},
		{"NA stays a label", "v,n\nZA,1\n", "v,n\nNA,NA\n", options{}, expectTable("v='NA'; n=_")},
		{"NA stays missing", "v,n\nZA,NA\nZW,1\n", "v,n\nNA,1\n", options{}, expectTable("v=_; n=1")},
		{"booleans", "v\ntrue\n", "v\n0\nyes\nFALSE\n", options{}, expectTable("v=false true false")},

		{"comma model, its own file", decimalCommas, "v;n\n1,234;1\n", options{}, expectTable("v=1.234; n=1")},
		{"comma model, a JSON string", decimalCommas, `[{"v":"1.234","n":1}]`, options{}, expectTable("v=1.234; n=1")},
		{"rupiah model", "v\nRp120.000\n", "v\nRp45.500\n", options{}, expectTable("v=45500")},
		{"comma model, clean file", decimalCommas, "v,n\n1.234,1\n", options{}, expectTable("v=1.234; n=1")},
		{"comma model, its first thousand", decimalCommas, "v;n\n1.234;1\n", options{}, expectError("decimal=")},
		{"grouped model, its own file", grouped, "v;n\n1.234;1\n", options{}, expectTable("v=1234; n=1")},
		{"grouped model, clean file", grouped + "0,5;3\n", "v,n\n1.234,1\n", options{}, expectTable("v=1.234; n=1")},
		{"thousands model, three decimals", thousands, "v,n\n4.500,1\n", options{}, expectError("decimal=. to read it as 4.5", "decimal=, to read it as 4500")},
		{"thousands model, a JSON string", thousands, `[{"v":"4.500","n":1}]`, options{}, expectError("decimal=")},
		{"thousands model, a JSON number", thousands, `[{"v":4.500,"n":1}]`, options{}, expectTable("v=4.5; n=1")},
		{"thousands model, decimal commas elsewhere", thousands, "v;n\n5.862;3,24\n", options{}, expectTable("v=5862; n=3.24")},
		{"thousands model, a workbook", thousands, writeWorkbook(t, [][]any{{"v", "n"}, {"5.862", 7}, {858, "3,24"}}, nil), options{}, expectTable("v=5862 858; n=7 3.24")},
		{"thousands model, thousands commas", thousands, "v,n\n\"5,862\",1\n", options{}, expectTable("v=5862; n=1")},
		{"percent model, a fraction", "v\n10%\n", "v\n0.5\n", options{}, expectWarning("v=0.5", "read as 0.5%, because the model was trained on percentages; if it is a fraction, send 50%")},
		{"fraction model, a percentage", "v\n0.1\n", "v\n50%\n", options{}, expectWarning("v=50", "not as the fraction 0.5")},
		{"abbreviated model", "v\n2.40K\n900\n", "v\n2.85K\n1M\n", options{}, expectTable("v=2850 1000000")},
		{"plain model, an abbreviation", "v\n5\n", "v\n3K\n", options{}, expectError("3K")},
		{"binary model, booleans", "v\n0\n1\n", "v\ntrue\nf\nYes\n0\n", options{}, expectTable("v=1 0 1 0")},
		{"count model, a boolean", "v\n0\n2\n", "v\ntrue\n", options{}, expectError("is not a finite number, which the model requires; correct it")},
		{"boolean model, letters", "v\ntrue\n", "v\nt\nN\n", options{}, expectTable("v=true false")},
		{"Indonesian model", "v\n1 Mei 2024\n2 Agustus 2024\n", "v\n5 Desember 2024\n2024-01-31\n", options{}, expectTable("v=2024-12-05 2024-01-31")},
		{"nested keys", `[{"c":{"age":1},"n":2}]`, `[{"n":3,"c":{"age":4}},{"c.age":5,"n":6},{"c":null,"n":7}]`, options{}, expectTable("c.age=4 5 _; n=3 6 7")},
		{"only a null object", `[{"c":{"age":1},"n":2}]`, `[{"c":null,"n":7}]`, options{}, expectTable("c.age=_; n=7")},
		{"grouped model, JSON", grouped, `[{"v":1.234,"n":1}]`, options{}, expectTable("v=1.234; n=1")},
		{"grouped model, contradicted", grouped, "v;n\n1.234;1\n1.5;1\n", options{}, expectError("line 2", "decimal=")},
		{"clean model, commas", "v,n\n1.5,1\n", "v;n\n2,5;1\n", options{}, expectTable("v=2.5; n=1")},
		{"clean model, ambiguous comma", "v,n\n1.5,1\n", "v;n\n1,234;1\n", options{}, expectError("decimal=")},
		{"clean model, thousands points", "v,n\n1.5,1\n", "v;n\n1.234;1\n2,5;1\n", options{}, expectError("decimal=")},
		{"clean model, thousands points beside commas", "v,n\n1.5,1\n", "v;n\n1.234;1,5\n", options{}, expectError("decimal=")},
		{"clean model, with option", "v,n\n1.5,1\n", "v;n\n1.234;1\n", options{Decimal: ","}, expectTable("v=1234; n=1")},
		{"another unit", "v\n1 kg\n", "v\n2 lb\n", options{}, expectError("kg")},

		{"day-first model", dayFirst, "v,n\n01/02/2024,1\n2024-03-04,1\n", options{}, expectTable("v=2024-02-01 2024-03-04; n=1 1")},
		{"day-first model, contradicted", dayFirst, "v,n\n01/02/2024,1\n01/31/2024,1\n", options{}, expectError("line 3", "date_order")},
		{"ISO model, ambiguous date", "v\n2024-01-31\n", "v\n01/02/2024\n", options{}, expectError("date_order=")},
		{"a number for a date", "v\n2024-01-31\n", `[{"v":45322}]`, options{}, expectError("instance 1", "date")},

		{"lists follow the model", cleanFile, `{"instances":[[1,null,"red"]]}`, options{}, expectTable("x=1; y=_; kind='red'")},
		{"lists with columns", cleanFile, `[["red",2,1,0]]`, options{Columns: list("kind", "y", "x", "z")}, expectTable("x=1; y=2; kind='red'")},
		{"a short list", cleanFile, `[[1,2]]`, options{}, expectError("2 values", "takes 3")},
		{"a flat list", cleanFile, `{"instances":[1,2,3]}`, options{}, expectError("[[1, 2]]")},
		{"a key that one object lacks", "a,b\n1,2\n", `[{"a":1,"b":2},{"a":1}]`, options{}, expectError("instance 2", `"b"`)},
		{"keys in two cases", "a\n1\n", `[{"a":1},{"A":2}]`, options{}, expectTable("a=1 2")},
		{"nested extras", "a\n1\n", `[{"a":1,"z":{"k":[1,"]"]}}]`, options{}, expectTable("a=1")},
		{"a nested value", "a\n1\n", `[{"a":[1]}]`, options{}, expectError("instance 1", "list")},
		{"no rows", "a\n1\n", `{"instances":[]}`, options{}, expectTable("a=")},
	} {
		t.Run(c.name, func(t *testing.T) {
			actual, err := readAs(c.body, c.options, listFields(mustRead(t, c.trained, options{})))
			c.expected.check(t, actual, err)
		})
	}
}

func TestNumbersMatchNumericLabels(t *testing.T) {
	fields := listFields(mustRead(t, formatColumnCSV("007", "2.50", "4", "3.1", "3.10"), options{Categorical: list("v")}))
	actual, err := readAs(`[[7],[2.5],[4.0],["3.10"],[3.1],["NA"]]`, options{}, fields)
	expectTable("v='007' '2.50' '4' '3.10' '3.1' _").check(t, actual, err)
}

func TestSentinelsApplyAtPrediction(t *testing.T) {
	fields := listFields(mustRead(t, formatColumnCSV("1", "-99"), options{Missing: list("-99")}))
	actual, err := readAs(`[[-99.0],[2]]`, options{}, fields)
	expectTable("v=_ 2").check(t, actual, err)
}

func TestConvertToChangesColumnTypes(t *testing.T) {
	stored, _ := read("zip,n,dirty\n007,1,1\n12,0,x\n12,1,3\n", options{})
	actual, err := stored.ConvertTo([]table.Field{{Name: "N", Type: table.Boolean}, {Name: "zip", Type: table.Text}, {Name: "dirty", Type: table.Text}})
	expectTable("N=true false true; zip='007' '12' '12'; dirty='1' 'x' '3'").check(t, actual, err)
	_, err = stored.ConvertTo([]table.Field{{Name: "dirty", Type: table.Number}})
	requireUserError(t, err, "line 3", `"x"`)

	built := &table.Table{Rows: 1, Columns: []*table.Column{{Name: "v", Type: table.Number, Numbers: []float64{86400}}}}
	actual, err = built.ConvertTo([]table.Field{{Name: "v", Type: table.Time}})
	expectTable("v=1970-01-02").check(t, actual, err)
	built.Columns[0].Numbers[0] = math.Inf(1)
	_, err = built.ConvertTo([]table.Field{{Name: "v", Type: table.Number}})
	requireUserError(t, err, "row 1", "finite")
}

func TestPooledBuffersDoNotAliasLiveTables(t *testing.T) {
	fields := listFields(mustRead(t, cleanFile, options{}))
	first, err := readAs(`[{"x":1,"y":2,"kind":"red"}]`, options{}, fields)
	for range 10 {
		for _, body := range list(`[{"kind":"tan","y":8,"x":9}]`, `[[9,8,"tan"]]`, "y,kind,x\n8,tan,9\n") {
			later, err := readAs(body, options{}, fields)
			expectTable("x=9; y=8; kind='tan'").check(t, later, err)
			later.Release()
		}
	}
	expectTable("x=1; y=2; kind='red'").check(t, first, err)
}

func TestCurrencyTrainedAsDecimalKeepsItsScale(t *testing.T) {
	const body = "v\nRp120.000\n"
	fields := listFields(mustRead(t, body, options{Decimal: "."}))
	actual, err := readAs(body, options{}, fields)
	expectTable("v=120").check(t, actual, err)
}
