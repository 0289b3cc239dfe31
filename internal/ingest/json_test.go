package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestJSONForms(t *testing.T) {
	const expected = "a=1 2.5; b='é\"' _"
	named := options{Columns: list("a", "b")}
	checkFiles(t, []fileCase{
		{"envelope", `{"instances":[{"a":1,"b":"\u00e9\""},{"b":null,"a":25e-1}],"model":"m"}`, options{}, expectTable(expected)},
		{"bare list", "\ufeff [\n{ \"a\" : 1 , \"b\" : \"é\\\"\" } ,\n{\"a\":\"2.5\"} ]", options{}, expectTable(expected)},
		{"lists", `[[1,"é\""],[2.5,NaN]]`, named, expectTable(expected)},
		{"lists with a header", `[["a","b"],[1,"é\""],[2.5,null]]`, options{Header: new(true)}, expectTable(expected)},
		{"lines", "{\"a\":1,\"b\":\"é\\\"\"}\r\n\r\n{\"a\":2.5}\r\n", options{}, expectTable(expected)},
		{"lines of lists", "[1,\"é\\\"\"]\n[2.5,null]", named, expectTable(expected)},
		{"gzip", compressGzip(`[[1,"é\""],[2.5,null]]`), named, expectTable(expected)},
		{"a key that comes late", `[{"a":1},{"a":2,"b":3}]`, options{}, expectTable("a=1 2; b=_ 3")},
		{"nested objects", `[{"c":{"age":1,"in":{"k":"a"}},"y":2},{"y":3,"c":null},{"c":{"age":4},"y":5}]`, options{}, expectTable("c.age=1 _ 4; c.in.k='a' _ _; y=2 3 5")},
		{"nested objects in lines", "{\"c\":null}\n{\"c\":{\"a\":1}}\n{\"c\":{\"a\":2}}", options{}, expectTable("c.a=_ 1 2")},
		{"an object in the first line", "{\"c\":{\"a\":1}}\n{\"c\":{\"a\":2}}", options{}, expectTable("c.a=1 2")},
		{"a dotted key twice", `[{"c":{"a":1},"c.a":2}]`, options{}, expectError("twice")},
		{"lists without names", `[[1,2]]`, options{}, expectError("columns")},
		{"ragged lists", `[[1,2],[3]]`, named, expectError("instance 2", "1 values")},
		{"mixed shapes", `[{"a":1},[2]]`, options{}, expectError("instance 2")},
		{"a key twice", `[{"a":1},{"a":1,"a":2}]`, options{}, expectError("instance 2", "twice")},
		{"a non-numeric cell in lines", "{\"a\":1}\n{\"a\":2}\n\n{\"a\":\"x\"}", options{}, expectError("line 4", `"a"`)},
		{"an infinity", `[{"a":1},{"a":Infinity}]`, options{}, expectError("instance 2")},
		{"instances not a list", `{"instances":{"a":1}}`, options{}, expectError("list")},
		{"a comment above", "// saved\n{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":4}", options{}, expectError("line 1", "comment")},
		{"not UTF-8", "[{\"a\":\"caf\xe9\"}]", options{}, expectError("UTF-8")},
	})
}

func TestMalformedJSONIsRejected(t *testing.T) {
	for _, body := range []string{`{`, `{"a"}`, `{a:1}`, `{"a":1,}`, `[{"a":1},]`, `[[1,]]`, `[[01]]`, `[[1.]]`, `[[1 2]]`, `[[tru]]`,
		`[["\x"]]`, `[["a]]`, `[[1]`, `[[1]] x`, `{"instances":[]}{}`, `{"a":[1,}`, `[{"a":1}{"a":2}]`} {
		_, err := open(body, table.DefaultLimits())
		requireUserError(t, err, "not valid JSON", "line 1")
	}
}

func TestEnvelope(t *testing.T) {
	source, err := open(`{"model": "m", "params": {"k": [1, 2]}, "instances": null}`, table.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	actual := fmt.Sprintf("%s", source.Envelope())
	if actual != `[{model "m"} {params {"k": [1, 2]}}]` || source.HasTable() {
		t.Errorf("got members %s, a table: %v", actual, source.HasTable())
	}
}

func TestUseAsRowReadsSingleObject(t *testing.T) {
	source, err := open(`{"a": 1, "model": "T"}`, table.DefaultLimits())
	if err != nil || source.UseAsRow() != nil {
		t.Fatal(err)
	}
	actual, err := source.Read(t.Context(), options{})
	expectTable("a=1; model='T'").check(t, actual, err)
}

// Each padding length moves the window boundary to a different byte of a row.
func TestRowsSpanWindowBoundaries(t *testing.T) {
	const row, rows = `{"n":-12.5e+1,"s":"a\"é","z":[null,{}],"b":true}`, 1500
	for padding := range len(row) + 1 {
		body := "[" + strings.Repeat(" ", padding) + strings.Repeat(row+",", rows-1) + row + "]"
		actual, err := readAs(body, options{}, []table.Field{{Name: "n", Type: table.Number}, {Name: "s", Type: table.Text}, {Name: "b", Type: table.Boolean}})
		all := func(cell string) string { return strings.Repeat(cell+" ", rows-1) + cell }
		expectTable("n="+all("-125")+"; s="+all(`'a"é'`)+"; b="+all("true")).check(t, actual, err)
	}
}

// A line break before each cell keeps the reader out of its fast path for numbers.
func TestWhitespaceDoesNotAffectNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	cells := []string{"0", "-0.0", "7", "-12.5", "0.000001", "1234567.8", "-12345.6789", "0.30000000000000004", "1.5e3", "2E-2", "null", `"4.5"`}
	fields, _ := newNumericFields(5)
	for range 300 {
		hasKeys := random.IntN(2) == 0
		var rows []string
		for range 3 {
			var members []string
			for _, field := range fields {
				member := "_" + cells[random.IntN(len(cells))]
				if hasKeys {
					member = fmt.Sprintf("_%q:%s", field.Name, member)
				}
				members = append(members, member)
			}
			rows = append(rows, fmt.Sprintf(map[bool]string{false: "[%s]", true: "{%s}"}[hasKeys], strings.Join(members, ",")))
		}
		formatColumns := func(whitespace string) (text string) {
			parsed, err := readAs("["+strings.ReplaceAll(strings.Join(rows, ","), "_", whitespace)+"]", options{}, fields)
			requireNoError(t, err)
			defer parsed.Release()
			for _, column := range parsed.Columns {
				text += fmt.Sprint(column.Numbers)
			}
			return text
		}
		expected := formatColumns("\n")
		for _, whitespace := range []string{"", " "} {
			if actual := formatColumns(whitespace); actual != expected {
				t.Fatalf("rows %s with whitespace %q returned %s, expected %s", rows, whitespace, actual, expected)
			}
		}
	}
}

// The result must not depend on the keys that earlier requests left in the pooled key cache.
func TestKeyCacheDoesNotAffectResults(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	order := random.Perm(60)
	for range 2000 {
		i, j := random.IntN(len(order)), random.IntN(len(order))
		order[i], order[j] = order[j], order[i]
		used := order[:1+random.IntN(len(order))]
		var members []string
		var fields []table.Field
		for _, k := range used {
			members = append(members, fmt.Sprintf(`"x%d":%s%d`, k, strings.Repeat(" ", random.IntN(2)), k))
			fields = append(fields, table.Field{Name: fmt.Sprint("x", k), Type: table.Number})
		}
		first := strings.Join(members, ",")
		random.Shuffle(len(members), reflect.Swapper(members))
		if random.IntN(5) == 0 {
			_, err := readAs(fmt.Sprintf("[{%s,%s}]", first, members[0]), table.Options{}, fields)
			if err == nil || !strings.Contains(err.Error(), "twice") {
				t.Fatalf("a repeated name returned %v", err)
			}
		}
		actual, err := readAs(fmt.Sprintf("[{%s},{%s}]", first, strings.Join(members, ",")), table.Options{}, fields)
		if err != nil {
			t.Fatal(err)
		}
		for c, k := range used {
			expected := []float64{float64(k), float64(k)}
			if !slices.Equal(actual.Columns[c].Numbers, expected) {
				t.Fatalf("column x%d holds %v", k, actual.Columns[c].Numbers)
			}
		}
		actual.Release()
	}
}

func TestColumnOrientedJSONErrorNamesOrient(t *testing.T) {
	for _, fields := range [][]table.Field{nil, {{Name: "a", Type: table.Number}}} {
		source, err := open(`{"a":{"0":1,"1":2},"y":{"0":3,"1":4}}`, table.DefaultLimits())
		requireNoError(t, err)
		requireNoError(t, source.UseAsRow())
		if fields == nil {
			_, err = source.Read(t.Context(), options{})
		} else {
			_, err = source.ReadAs(t.Context(), options{}, fields)
		}
		requireUserError(t, err, `orient="records"`)
	}
}

func TestObjectsUsedAsMapsAddBoundedColumns(t *testing.T) {
	var body strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&body, `{"a":%d,"tags":{"k%[1]d":1}}`+"\n", i)
	}
	actual := mustRead(t, body.String(), options{})
	if len(actual.Columns) > 300 || !strings.Contains(strings.Join(actual.Warnings, "\n"), "nested keys were left out") {
		t.Errorf("got %d columns and the warnings %q", len(actual.Columns), actual.Warnings)
	}
}
