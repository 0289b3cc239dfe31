package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

// formatColumnCSV writes a file of one quoted column named v.
func formatColumnCSV(cells ...string) string { return "v\n\"" + strings.Join(cells, "\"\n\"") + "\"\n" }

func TestNumbers(t *testing.T) {
	checkFiles(t, []fileCase{
		{"plain forms", formatColumnCSV("+1", ".5", "5.", "1E3", "-2e-2", "007"), options{}, expectTable("v=1 0.5 5 1000 -0.02 7")},
		{"decimal commas", formatColumnCSV("1,5", "1,234", "2"), options{}, expectWarning("v=1.5 1.234 2", "decimal commas")},
		{"thousands commas", formatColumnCSV("1,234", "1,234.5", "12,34,567"), options{}, expectWarning("v=1234 1234.5 1234567", "thousands")},
		{"thousands points", formatColumnCSV("1.234", "1.234,5", "-2.000"), options{}, expectTable("v=1234 1234.5 -2000")},
		{"other thousands marks", formatColumnCSV("1 234,5", "1\u00a0234", "1'234'567"), options{}, expectTable("v=1234.5 1234 1234567")},
		{"ambiguous", formatColumnCSV("7", "1,234", "5,678"), options{}, expectError("line 3", `"v"`, "1,234", "decimal=")},
		{"ambiguous, with option: point", formatColumnCSV("1,234"), options{Decimal: "."}, expectTable("v=1234")},
		{"ambiguous, with option: comma", formatColumnCSV("1,234", "2.500"), options{Decimal: ","}, expectTable("v=1.234 2500")},
		{"three decimals between semicolons", "a;v\n1;45.750\n2;12.125\n", options{}, expectError("decimal=. to read it as 45.75", "45750")},
		{"three decimals between semicolons, beside points", "a;v\n1.5;45.750\n2;12.125\n", options{}, expectTable("a=1.5 2; v=45.75 12.125")},
		{"three decimals that all end in 0", formatColumnCSV(slices.Repeat(list("120.000", "45.750"), 5)...), options{}, expectError("decimal=")},
		{"a currency without fractions", "a,v\n1.5,Rp120.000\n2,Rp500\n", options{}, expectTable("a=1.5 2; v=120000 500")},
		{"a currency abbreviation with a point", formatColumnCSV("Rp. 120.000,-", "Rp.500", "Rp. 1.250"), options{}, expectTable("v=120000 500 1250")},
		{"a dash for zero decimals", formatColumnCSV("CHF 12.-", "CHF 1'200.–", "CHF 0.50"), options{}, expectTable("v=12 1200 0.5")},
		{"money with three decimals", "a,v\n1.5,€1.200\n2,€3.459\n", options{}, expectError("decimal=")},
		{"money beside decimal commas", "a;v\n1,5;1.200 €\n2;3.459 €\n", options{}, expectTable("a=1.5 2; v=1200 3459")},
		{"magnitude suffixes", formatColumnCSV("2.40K", "950", "1.5M", "-3k", "2B"), options{}, expectWarning("v=2400 950 1500000 -3000 2000000000", "suffixes")},
		{"codes that end in K or B", formatColumnCSV("2B", "3B", "4K", "2B"), options{}, expectTable("v='2B' '3B' '4K' '2B'")},
		{"meters are not millions", formatColumnCSV("1.5m", "2.5m"), options{}, expectTable("v='1.5m' '2.5m'")},
		{"three decimals", formatColumnCSV("1.234", "5.678"), options{}, expectTable("v=1.234 5.678")},
		{"three decimals beside commas", "a;v\n1,5;1.234\n2;5.678\n", options{}, expectError("line 2", `"v"`, "decimal=")},
		{"three decimals among decimal commas", "a;v\n1,5;60,323\n2;0\n3;61,120\n", options{}, expectTable("a=1.5 2 3; v=60.323 0 61.12")},
		{"an exponent among decimal commas", "a;v\n1;2e-04\n2;0,5\n", options{}, expectTable("a=1 2; v=0.0002 0.5")},
		{"round thousands", "a,v\n1,\"1,500\"\n2,12\n", options{}, expectWarning("a=1 2; v=1500 12", "thousands")},
		{"round thousands beside decimal commas", "a;v\n1,5;1.500\n2;12\n", options{}, expectTable("a=1.5 2; v=1500 12")},
		{"round thousands or decimals", formatColumnCSV("1.200", "15.000", "300"), options{}, expectError("line 2", "decimal=")},
		{"round thousands or decimal commas", "a;v\n1;1,500\n2;12\n", options{}, expectError("line 2", "decimal=")},
		{"three decimals and a bare zero", formatColumnCSV("1.200", "0", "15.000"), options{}, expectTable("v=1.2 0 15")},
		{"accounting zeros", formatColumnCSV(" $ 1,234.50 ", " $ -   ", " $ (12.00)"), options{}, expectTable("v=1234.5 0 -12")},
		{"currency codes", formatColumnCSV("12.5 CAD", "1 CAD"), options{}, expectWarning("v=12.5 1", "CAD")},
		{"direction marks", formatColumnCSV("\u202a12.5\u202c"), options{}, expectTable("v=12.5")},
		{"a fraction among percentages", formatColumnCSV("12%", "0", "0.15"), options{}, expectError("line 4", "percent")},
		{"each column its own mark", "a;v\n1,5;1.5\n", options{}, expectTable("a=1.5; v=1.5")},
		{"both marks", formatColumnCSV("1.5", "2,5"), options{}, expectError("line 2", "line 3", "decimal")},
		{"money", formatColumnCSV("$12.50", "-$3", "($4.00)", "$1,234", "$56.7M"), options{}, expectWarning("v=12.5 -3 -4 1234 56700000", `"$"`)},
		{"euros", formatColumnCSV("1.234,50 €", "7 €"), options{}, expectTable("v=1234.5 7")},
		{"percent", formatColumnCSV("12%", "7.5 %"), options{}, expectWarning("v=12 7.5", `"%"`)},
		{"units", formatColumnCSV("12 kg", "3kg"), options{}, expectWarning("v=12 3", `"kg"`)},
		{"two units", formatColumnCSV("12 kg", "3 lb"), options{}, expectError("line 3", "unit")},
		{"other signs and digits", formatColumnCSV("−1", "2-", "１２"), options{}, expectTable("v=-1 -2 12")},
		{"serial dates", formatColumnCSV(slices.Repeat(list("45292"), 10)...), options{}, expectWarning("v="+strings.Repeat("45292 ", 9)+"45292", "serial dates")},
		{"years", formatColumnCSV("1999", "2000"), options{}, expectTable("v=1999 2000")},
		{"a non-numeric cell", formatColumnCSV("1", "2", "two", "4"), options{}, expectError("line 4", `"v"`, `"two"`, "missing=two", "categorical=v", "ignore=v")},
		{"an infinity", formatColumnCSV("1", "2", "-inf"), options{}, expectError("line 4", "-inf")},
		{"an overflow", formatColumnCSV("1", "2", "1e+999"), options{}, expectError("line 4")},
		{"a repeated header", "a,b\n1,2\n3,4\na,b\n5,6\n", options{}, expectError("line 4")},
		{"codes, some like numbers", formatColumnCSV("1.50", "A7", "12E3", "B2", "007", "C3", "D"), options{}, expectTable("v='1.50' 'A7' '12E3' 'B2' '007' 'C3' 'D'")},
		{"a few counts and a word", formatColumnCSV("0", "1", "3+", "2", "3+", "0", "3+", "1"), options{}, expectWarning("v='0' '1' '3+' '2' '3+' '0' '3+' '1'", "labels")},
		{"a final period", formatColumnCSV("Paid.", "paid", "Inc.", "due", "due."), options{}, expectWarning("v='Paid' 'Paid' 'Inc.' 'due' 'due'", "final period")},
		{"a final period, with keep_case", formatColumnCSV("due", "due."), options{KeepCase: new(true)}, expectTable("v='due' 'due.'")},
		{"categorical", formatColumnCSV("3.1", "3.10", "x"), options{Categorical: list("V", "absent")}, expectTable("v='3.1' '3.10' 'x'")},
	})
}

func TestTimes(t *testing.T) {
	checkFiles(t, []fileCase{
		{"year first", formatColumnCSV("2024-01-31", "2014-7-1", "2024/02/29"), options{}, expectTable("v=2024-01-31 2014-07-01 2024-02-29")},
		{"months", formatColumnCSV("1958-03", "Apr 1958", "05/1958", "1959Q2"), options{}, expectTable("v=1958-03 1958-04 1958-05 1959-04")},
		{"day first", formatColumnCSV("01.02.2024", "31.01.2024"), options{}, expectWarning("v=2024-02-01 2024-01-31", "dmy")},
		{"recurring dates", formatColumnCSV("1/2/2024", "1/2/2024", "31/1/2024", "1/2/2024"), options{}, expectTable("v=2024-02-01 2024-02-01 2024-01-31 2024-02-01")},
		{"month first", formatColumnCSV("1/2/2024", "1/31/24"), options{}, expectWarning("v=2024-01-02 2024-01-31", "mdy")},
		{"month names", formatColumnCSV("31 Jan 2024", "March 1st, 2024", "05-SEP-99"), options{}, expectTable("v=2024-01-31 2024-03-01 1999-09-05")},
		{"ambiguous", formatColumnCSV("1/1/2024", "1/2/2024"), options{}, expectError("line 3", `"v"`, "date_order=dmy to read it as 2024-02-01", "date_order=mdy to read it as 2024-01-02")},
		{"ambiguous, with option", formatColumnCSV("1/2/2024"), options{DateOrder: "dmy"}, expectTable("v=2024-02-01")},
		{"incorrect option", formatColumnCSV("1/2/2024", "1/31/2024"), options{DateOrder: "dmy"}, expectError("line 3", "date_order")},
		{"short years", formatColumnCSV("24-01-31", "24-02-01"), options{}, expectError("date_order=")},
		{"short years, with option", formatColumnCSV("24-01-31"), options{DateOrder: "ymd"}, expectTable("v=2024-01-31")},
		{"two orders", formatColumnCSV("31/01/2024", "01/31/2024"), options{}, expectError("line 2", "line 3")},
		{"no such day", formatColumnCSV("2023-02-27", "2023-02-28", "2023-02-29"), options{}, expectError("line 4")},
		{"times of day", formatColumnCSV("2024-01-31 08:30", "1/31/2024 1:02:03.5 PM", "2024-02-01"), options{},
			expectTable("v=2024-01-31T08:30:00 2024-01-31T13:02:03.5 2024-02-01T00:00:00")},
		{"offsets", formatColumnCSV("2024-03-31T00:30:00Z", "2024-03-31 03:30+0200"), options{}, expectTable("v=2024-03-31T02:30:00+02:00 2024-03-31T03:30:00+02:00")},
		{"a spreadsheet's months", formatColumnCSV("Dec-49", "Jan-69", "Feb-24"), options{}, expectWarning("v=1949-12 1969-01 2024-02", "1940 to 2039")},
		{"days without a year", formatColumnCSV("24-Jan", "Jan 24"), options{}, expectTable("v='24-Jan' 'Jan 24'")},
		{"statistical months", formatColumnCSV("2024M01", "2024M12"), options{}, expectTable("v=2024-01 2024-12")},
		{"weeks", formatColumnCSV("2020-W53", "2021W01", "2025-W01"), options{}, expectTable("v=2020-12-28 2021-01-04 2024-12-30")},
		{"no such week", formatColumnCSV("2021-W51", "2021-W52", "2021-W53"), options{}, expectError("line 4")},
		{"other programs' times of day", formatColumnCSV("31JAN2024:08:30:00", "Thu Feb  1 08:30:00 2024", "2024-02-02 1:00 p.m.", "20240203T083000"), options{},
			expectTable("v=2024-01-31T08:30:00 2024-02-01T08:30:00 2024-02-02T13:00:00 2024-02-03T08:30:00")},
		{"named offsets", formatColumnCSV("2024-01-01 09:00:00 +0000 UTC", "Tue Jan 02 2024 10:00:00 GMT+0100 (Central European Standard Time)"), options{},
			expectTable("v=2024-01-01T10:00:00+01:00 2024-01-02T10:00:00+01:00")},
		{"MySQL's zero date", formatColumnCSV("2024-01-31", "0000-00-00", "0000-00-00 00:00:00"), options{}, expectTable("v=2024-01-31 _ _")},
		{"Indonesian months", formatColumnCSV("Januari 2022", "Maret 2022", "Mei 2022", "Agt 2022"), options{}, expectTable("v=2022-01 2022-03 2022-05 2022-08")},
		{"German months", formatColumnCSV("Mrz 2022", "Mai 2022", "Dez. 2022", "Jan 2023"), options{}, expectTable("v=2022-03 2022-05 2022-12 2023-01")},
		{"Spanish dates", formatColumnCSV("lunes, 1 de enero de 2024", "2 de ENERO de 2024 08:30"), options{}, expectTable("v=2024-01-01T00:00:00 2024-01-02T08:30:00")},
		{"French dates", formatColumnCSV("1er février 2024", "2 août 2024"), options{}, expectTable("v=2024-02-01 2024-08-02")},
		{"Russian dates", formatColumnCSV("1 января 2024 г.", "2 мая 2024 г."), options{}, expectTable("v=2024-01-01 2024-05-02")},
		{"a month of two locales", formatColumnCSV("1 listopad 2024"), options{}, expectTable("v='1 listopad 2024'")},
		{"labels that resemble months", formatColumnCSV("Pro 2020", "Pro 2021", "Set 2021"), options{}, expectTable("v='Pro 2020' 'Pro 2021' 'Set 2021'")},
		{"versions", formatColumnCSV("1.2.10", "1.3.11"), options{}, expectTable("v='1.2.10' '1.3.11'")},
	})
	actual := mustRead(t, formatColumnCSV("2024-03-31T01:30+01:00", "2024-03-31T03:30+02:00"), options{}).Columns[0]
	if !slices.Equal(actual.Offsets, []int32{3600, 7200}) || actual.Numbers[1]-actual.Numbers[0] != 3600 {
		t.Errorf("got offsets %v and times %v", actual.Offsets, actual.Numbers)
	}
}

func TestMissingValuesAndLabels(t *testing.T) {
	checkFiles(t, []fileCase{
		{"markers", formatColumnCSV("1", "", "NA", "N/A", "#N/A", "NaN", "null", "?", "-", "2"), options{}, expectWarning("v=1 _ _ _ _ _ _ _ _ 2", "missing")},
		{"failed formulas", formatColumnCSV("1", "#DIV/0!", "#NV", "#WERT!", "#NAME?", "Err:502"), options{}, expectWarning("v=1 _ _ _ _ _", "missing")},
		{"sentinels", formatColumnCSV("1", "-9.99", "-9.990", "gone"), options{Missing: list("-9.99", "gone")}, expectTable("v=1 _ _ _")},
		{"Namibia", "land,n\nNA,1\nZA,2\n?,3\n", options{}, expectTable("land='NA' 'ZA' '?'; n=1 2 3")},
		{"as among numbers", "land,n\nNA,1\nZA,NA\n?,3\n", options{}, expectWarning("land=_ 'ZA' '?'; n=1 _ 3", `"land"`)},
		{"NA as a frequent label", "land,n\nEU,NA\n" + strings.Repeat("NA,1\n", 5), options{}, expectWarning("land='EU' 'NA' 'NA' 'NA' 'NA' 'NA'; n=_ 1 1 1 1 1", "missing=NA")},
		{"two boolean spellings stay labels", formatColumnCSV("yes", "no"), options{}, expectTable("v='yes' 'no'")},
		{"mixed boolean spellings", formatColumnCSV("t", "false", "1", "Yes"), options{}, expectWarning("v=true false true true", "one boolean value")},
		{"one-letter codes", formatColumnCSV("t", "f", "n", "y"), options{}, expectTable("v='t' 'f' 'n' 'y'")},
		{"an integer with a zero fraction", formatColumnCSV("1", "1.0", "a", "b", "c", "d"), options{}, expectTable("v='1' '1' 'a' 'b' 'c' 'd'")},
		{"booleans", formatColumnCSV("TRUE", "false", "NA"), options{}, expectTable("v=true false _")},
		{"spaces and forms", formatColumnCSV("café au lait", " cafe\u0301  au\u00a0lait "), options{}, expectTable("v='café au lait' 'café au lait'")},
		{"case", formatColumnCSV("Red", "RED", "blue"), options{}, expectWarning("v='Red' 'Red' 'blue'", "keep_case=true")},
		{"case, with option: to keep", formatColumnCSV("a", "A", " a"), options{KeepCase: new(true)}, expectTable("v='a' 'A' 'a'")},
	})
}

func TestAsTextPreservesSpelling(t *testing.T) {
	for _, c := range []struct {
		body, expected string
		labels         table.Type
	}{
		{formatColumnCSV("007", "12", "NA"), "v='007' '12' _", ""},
		{formatColumnCSV("1.0", "2.0"), "v='1.0' '2.0'", table.Number},
		{formatColumnCSV("-1", "+1"), "v='-1' '1'", table.Number},
		{formatColumnCSV("9007199254740993", "9007199254740992"), "v='9007199254740993' '9007199254740992'", table.Number},
		{formatColumnCSV("True", "False"), "v='true' 'false'", table.Boolean},
		{formatColumnCSV("1", "2", "x"), "v='1' '2' 'x'", ""},
		{`[{"v":"1"},{"v":"2"}]`, "v='1' '2'", ""},
		{`[{"v":1},{"v":2.5}]`, "v='1' '2.5'", table.Number},
	} {
		actual, _ := read(c.body, options{})
		text := actual.Columns[0].AsText()
		formatted := formatTable(&table.Table{Rows: actual.Rows, Columns: []*table.Column{text}})
		if formatted != c.expected || text.Labels != c.labels {
			t.Errorf("%q returned %s as %q, expected %s as %q", c.body, formatted, text.Labels, c.expected, c.labels)
		}
	}
}

func TestInvalidColumnDoesNotAffectOthers(t *testing.T) {
	actual, _ := read("a,b\n1,2\nx,3\n4,5\n", options{})
	summary := actual.Summarize()
	if actual.Rows != 3 || summary[0].Type != table.Invalid || !strings.Contains(summary[0].Problem, "line 3") {
		t.Errorf("got %d rows and %+v", actual.Rows, summary[0])
	}
	b := summary[1]
	if b.Type != table.Number || *b.Summary.Min != 2 || *b.Summary.Max != 5 {
		t.Errorf("got %+v", b)
	}
}

func TestNumberDomains(t *testing.T) {
	repeatCSV := func(cells ...string) string { return formatColumnCSV(slices.Repeat(cells, 3)...) }
	repeatJSON := func(format string) string {
		return strings.Repeat(fmt.Sprintf(format+format, "101", "205"), 3)
	}
	for _, c := range []struct {
		name, body string
		domain     table.Domain
		labels     string
	}{
		{"leading zeros", repeatCSV("007", "120"), table.CodeDomain, "007 120"},
		{"two digits", repeatCSV("07", "12"), table.PaddedDomain, "07 12"},
		{"distinct padded quantities", formatColumnCSV("0007", "0120", "0033"), "", "0007 0120 0033"},
		{"long ids", repeatCSV("9007199254740992", "9007199254740993"), table.CodeDomain, "9007199254740992 9007199254740993"},
		{"versions", repeatCSV("3.1", "3.10", "3.2"), table.CodeDomain, "3.1 3.10 3.2"},
		{"prices in two spellings", repeatCSV("2.5", "2.50", "3.2"), "", "2.5 3.2"},
		{"versions without a minor part", repeatCSV("3.1", "3.10", "4"), table.CodeDomain, "3.1 3.10 4"},
		{"signed hashes", repeatCSV("-9007199254740992", "-9007199254740993", "17"), table.CodeDomain, "-9007199254740992 -9007199254740993 17"},
		{"strings beside numbers", repeatJSON(`{"v":"%s","n":1}`), table.CodeDomain, "101 205"},
		{"only strings", repeatJSON(`{"v":"%s","n":"1"}`), "", "101 205"},
		{"zeros and ones", repeatCSV("0", "1"), table.BinaryDomain, "0 1"},
		{"thousands", repeatCSV("858", "7673"), table.LargeDomain, "858 7673"},
	} {
		column := mustRead(t, c.body, options{}).Columns[0]
		if labels := strings.Join(column.AsText().Levels, " "); column.ParseFormat().Domain != c.domain || labels != c.labels {
			t.Errorf("%s: got domain %q and labels %s, expected %q and %s", c.name, column.ParseFormat().Domain, labels, c.domain, c.labels)
		}
	}
}

func TestParseErrorsGiveNoHarmfulHint(t *testing.T) {
	for cell, expectsMissingHint := range map[string]bool{"unknown": true, "true": false, "1,2,3": false} {
		actual, _ := read(formatColumnCSV("5", "6", "7", cell), options{})
		column := actual.Columns[0]
		requireUserError(t, column.Err(), "ignore=v")
		message := column.TargetErr().Error()
		if strings.Contains(message, "ignore") || strings.Contains(message, "missing=") != expectsMissingHint {
			t.Errorf("cell %q: got %q", cell, message)
		}
	}
}
