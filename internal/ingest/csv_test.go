package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	cleanFile  = "x,y,kind\n1.5,2,red\n3,4,blue\n5,6.25,red\n"
	cleanTable = "x=1.5 3 5; y=2 4 6.25; kind='red' 'blue' 'red'"
)

func editCleanFile(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanFile) }

func TestDialectsParseToSameTable(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(cleanFile)
	for name, body := range map[string]string{
		"semicolons":                  editCleanFile(",", ";"),
		"tabs":                        editCleanFile(",", "\t"),
		"pipes":                       editCleanFile(",", "|"),
		"single spaces":               editCleanFile(",", " "),
		"aligned by spaces":           editCleanFile(",", "    ", "\n", " \n  "),
		"psql":                        editCleanFile(",", " | ", "kind\n", "kind\n----+---+----\n") + "(3 rows)\n",
		"mysql":                       "+---+---+---+\n| x | y | kind |\n+---+---+---+\n| 1.5 | 2 | red |\n| 3 | 4 | blue |\n| 5 | 6.25 | red |\n+---+---+---+\n",
		"two rows of units":           editCleanFile("kind\n", "kind\nwidth,mass,\ncm,kg,\n"),
		"subtotals":                   editCleanFile("blue\n", "blue\n4.5,6,first Total\n") + "5,6.25,second Total\n9.5,12.25,Grand Total\n",
		"totals first":                editCleanFile("kind\n", "kind\n9.5,12.25,Total\n"),
		"resaved with semicolons":     "x,y,kind;;\n1.5,2,red;;\n3,4,blue;;\n5,6.25,red;;\n",
		"resaved with commas":         "x;y;kind,,\n1,5;2;red;;,\n3;4;blue,,\n5;6,25;red,\n",
		"resaved, equal comma counts": "x;y;kind,,\n1,5;2,0;red;;\n3,0;4,0;blue;;\n5,0;6,25;red;;\n",
		"CRLF":                        editCleanFile("\n", "\r\n"),
		"CR":                          editCleanFile("\n", "\r"),
		"mixed line ends":             "x,y,kind\r\n1.5,2,red\r3,4,blue\n5,6.25,red",
		"sep line":                    "sep=:\r\n" + editCleanFile(",", ":"),
		"all quoted":                  `"` + strings.TrimSuffix(editCleanFile(",", `","`, "\n", "\"\n\""), `"`),
		"spaces":                      editCleanFile(",", " ,  ", "\n", " \n "),
		"spaces and quotes":           editCleanFile("red", ` "red" `),
		"empty rows":                  "\n" + editCleanFile("\n", "\n\n  \n"),
		"bare separators":             ",,\n" + editCleanFile("\n", "\n,,\n,\n"),
		"empty last column":           editCleanFile("\n", ",\n"),
		"surplus separators":          editCleanFile("red\n", "red,,\n"),
		"unnamed index":               ",x,y,kind\n0,1.5,2,red\n1,3,4,blue\n2,5,6.25,red\n",
		"index read back":             "Unnamed: 0,x,y,kind\n7,1.5,2,red\n1,3,4,blue\n2,5,6.25,red\n",
		"title":                       "Sales in 2024\n\n" + cleanFile,
		"padded title":                "Sales,,\n,,\n" + cleanFile,
		"title with commas":           "Sales, by region, 2024, final\n" + editCleanFile(",", ";"),
		"export details":              "Exported,2024-01-31\nBy,the shop\n\n" + cleanFile,
		"group names":                 "size,,class\n" + cleanFile,
		"comments":                    "# one, two, three\n# it's \"odd\n#\n" + cleanFile,
		"header as a comment":         "# " + cleanFile,
		"comment among rows":          editCleanFile("3,4", "# checked\n3,4"),
		"code fence":                  "```csv\n" + cleanFile + "```\n",
		"footnote":                    cleanFile + "\nSource: the shop\n",
		"padded footnote":             cleanFile + "Source: the shop,,\n",
		"units row":                   editCleanFile("kind\n", "kind\ncm,kg,\n"),
		"dashes for units":            editCleanFile("kind\n", "kind\n-,-,\n"),
		"many comments":               strings.Repeat("# "+strings.Repeat("so ", 40)+"\n", 900) + cleanFile,
		"totals row":                  cleanFile + "9.5,12.25,Total\n",
		"totals label first":          cleanFile + "Total,12.25,\n",
		"UTF-8 mark":                  "\ufeff" + cleanFile,
		"UTF-16":                      utf16,
		"gzip":                        compressGzip(cleanFile),
		"gzip of UTF-16":              compressGzip(utf16),
		"decimal commas":              editCleanFile(",", ";", ".", ","),
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := read(body, options{})
			expectTable(cleanTable).check(t, actual, err)
		})
	}
}

func TestQuotesAndEncodings(t *testing.T) {
	checkFiles(t, []fileCase{
		{"escapes", "a,b\n\"x, \"\"y\"\"\",1\n\"two\nlines\",2\n", options{}, expectTable("a='x, \"y\"' 'two\nlines'; b=1 2")},
		{"quotes as text", "a,b\n5'11\",1\n\"Big\" Joe,2\n", options{}, expectTable(`a='5'11"' '"Big" Joe'; b=1 2`)},
		{"open quote", "a,b\nx,1\n\"y,2\nz,3\n", options{}, expectError("line 3", "quote")},
		{"stray quote", "a,b\n\"x,1\n\"y\",2\n", options{}, expectError("line 2", "quote")},
		{"empty TSV fields", "a\tb\tc\n1\t\t3\n\t5\t\n", options{}, expectTable("a=1 _; b=_ 5; c=3 _")},
		{"spaces as separator", "a  b\n 1  2\n30 4\n", options{Separator: "space"}, expectTable("a=1 30; b=2 4")},
		{"not UTF-8", "a,b\nx,1\ncaf\xe9,2\n", options{}, expectError("line 3", "encoding=")},
		{"named encoding", "a,b\ncaf\xe9,2\n", options{Encoding: "windows-1252"}, expectTable("a='café'; b=2")},
		{"UTF-16 without a mark", "a\x00,\x00b\x00\n\x001\x00,\x002\x00", options{}, expectError("encoding=utf-16le")},
		{"unknown encoding", cleanFile, options{Encoding: "klingon"}, expectError("encoding")},
		{"NUL", "a,b\nx\x00y\x00,1\n", options{}, expectTable("a='xy'; b=1")},
		{"cut gzip", compressGzip(cleanFile)[:30], options{}, expectError("gzip")},
		{"old workbook", "\xd0\xcf\x11\xe0rest", options{}, expectError(".xlsx")},
		{"nothing", " \n", options{}, expectError("no table")},
	})
}

func TestHeaders(t *testing.T) {
	noHeader, hasHeader := options{Header: new(false)}, options{Header: new(true)}
	checkFiles(t, []fileCase{
		{"none", "1,2,red\n3,4,blue\n", options{}, expectError("line 1", "header=false", "columns=")},
		{"none, with a marker", "?,2,red\n3,4,blue\n5,6,red\n", options{}, expectError("header=false")},
		{"none, all text", "y,n,left\nn,n,right\ny,y,left\n", options{}, expectError("header=false")},
		{"none, years as data", "2019,2020\n2018,2021\n2017,2019\n", options{}, expectError("header=false")},
		{"header=false", "1,2,red\n3,4,blue\n", noHeader, expectTable("c1=1 3; c2=2 4; c3='red' 'blue'")},
		{"columns, no header", "1,2\n3,4\n", options{Columns: list("a", "b")}, expectTable("a=1 3; b=2 4")},
		{"columns, undecidable", "p,q\nr,s\n", options{Columns: list("a", "b")}, expectError("header=true", "header=false")},
		{"short", "a,b\n1,2,3\n4,5,6\n", options{}, expectError("line 1", "2 names", "3 fields", "columns=")},
		{"short, replaced", "a,b\n1,2,3\n4,5,6\n", options{Columns: list("p", "q", "r")}, expectWarning("p=1 4; q=2 5; r=3 6", "line 1")},
		{"too few columns given", cleanFile, options{Columns: list("p", "q")}, expectError("columns has 2")},
		{"years", "land,2019,2020\nPeru,1.5,2\nChad,3,4\n", options{}, expectTable("land='Peru' 'Chad'; 2019=1.5 3; 2020=2 4")},
		{"pandas defaults", "0,1,2\n.5,1.5,2\n3.5,4,5\n", options{}, expectTable("0=0.5 3.5; 1=1.5 4; 2=2 5")},
		{"header=true", "7,3\n1,2\n", hasHeader, expectTable("7=1; 3=2")},
		{"duplicate names", "a,b,a\n1,2,3\n", options{}, expectError("line 1", "columns 1 and 3", `"a"`)},
		{"names that differ in case", "a,A\n1,2\n", options{}, expectTable("a=1; A=2")},
		{"a name left out", "a,,c\n1,2,3\n", options{}, expectWarning("a=1; c2=2; c=3", "no name")},
		{"a name left out, all text", "a,,c\np,q,r\ns,t,u\n", options{}, expectTable("a='p' 's'; c2='q' 't'; c='r' 'u'")},
		{"unnamed dates are no index", ",v\n2024-01-31,1\n", options{}, expectTable("c1=2024-01-31; v=1")},
		{"number sign as a name", "#,name\n1,p\n2,q\n", options{}, expectTable("#=1 2; name='p' 'q'")},
		{"number signs in data", "color,n\n#f00,1\n#0f0,2\n", options{}, expectTable("color='#f00' '#0f0'; n=1 2")},
		{"bracket in a name", "[id],n\n1,2\n", options{}, expectTable("[id]=1; n=2")},
		{"no rows", "a,b\n", options{}, expectTable("a=; b=")},
		{"one column", "v\n1\n\"\"\n3\n\n", options{}, expectTable("v=1 _ 3")},
		{"one column, decimal commas", "v\n1,5\n2,25\n3\n", options{}, expectTable("v=1.5 2.25 3")},
		{"one column with spaces", "net mass\n12 kg\n3 kg\n", options{}, expectTable("net mass=12 3")},
		{"one column of names", "home town\nNew York\nSan José\n", options{}, expectTable("home town='New York' 'San José'")},
		{"one column of words", "v\nred\nblue; dark\ngreen\n", options{}, expectTable("v='red' 'blue; dark' 'green'")},
	})
}

func TestRRowNamesErrorNamesCause(t *testing.T) {
	fields := listFields(mustRead(t, cleanFile, options{}))
	for _, written := range []string{
		"'x' 'y' 'kind'\n'1' 1.5 2 'red'\n'2' 3 4 'blue'\n'3' 5 6.25 'red'\n",
		"'x' 'y' 'kind'\n'Fiat 128' 1.5 2 'red'\n'Valiant' 3 4 'blue'\n'Volvo 142E' 5 6.25 'red'\n",
		"x y kind\n1 1.5 2 red\n2 3 4 blue\n3 5 6.25 red\n",
	} {
		for _, separator := range []string{" ", "\t", ",", ";"} {
			body := strings.NewReplacer("'", `"`, " ", separator).Replace(written)
			_, err := read(body, options{})
			requireUserError(t, err, "line 1", "write.table", "row.names=FALSE")
			_, err = readAs(body, options{}, fields)
			requireUserError(t, err, "line 1", "write.table", "row.names=FALSE")
		}
	}
}

func TestSkippedRowsProduceWarnings(t *testing.T) {
	checkFiles(t, []fileCase{
		{"title", "Sales in 2024\n\n" + cleanFile, options{}, expectWarning(cleanTable, "line 1")},
		{"units", editCleanFile("kind\n", "kind\ncm,kg,\n"), options{}, expectWarning(cleanTable, "line 2")},
		{"totals", cleanFile + "9.5,12.25,Total\n", options{}, expectWarning(cleanTable, "line 5")},
		{"blank lines", editCleanFile("blue\n", "blue\n\n\n") + "\n\n", options{}, expectWarning(cleanTable, "line 4 and 1 more")},
		{"every line quoted", "\"a;b\"\n\"1,5;2\"\n\"3;4\"\n", options{}, expectError("line 1", "quotes", "separator=tab")},
		{"every line quoted, as one column", "\"a;b\"\n\"p;q\"\n", options{Separator: "tab"}, expectTable("a;b='p;q'")},
		{"every row quoted", "a,b\n\"p,\"\"q, r\"\"\"\n\"s,\"\"t, u\"\"\"\n", options{}, expectError("line 2", "separator")},
		{"a name with a comma", "Price, EUR;\n1,5;\n2,25;\n", options{}, expectTable("Price, EUR=1.5 2.25")},
		{"several footnotes", "name,a,b,c\np,1,2,3\nq,4,5,6\nr,7,8,9\nNotes,,,\n,see,below,\n", options{}, expectWarning("name='p' 'q' 'r'; a=1 4 7; b=2 5 8; c=3 6 9", "line 5")},
		{"footnote", cleanFile + "\nSource: the shop\n", options{}, expectWarning(cleanTable, "line 6")},
	})
}

func TestRaggedRows(t *testing.T) {
	checkFiles(t, []fileCase{
		{"short", editCleanFile("3,4,blue", "3,4"), options{}, expectError("line 3", "2 fields", "column 3")},
		{"long", editCleanFile("3,4,blue", "3,4,5,blue"), options{}, expectError("line 3", "4 fields", "column 4")},
		{"a word among rows", editCleanFile("3,4,blue", "oops"), options{}, expectError("line 3")},
		{"truncated", cleanFile + "7", options{}, expectError("line 5")},
		{"total as a category", "cover,n\npart,1\npart,2\ntotal,3\npart,5\ntotal,4\n", options{},
			expectTable("cover='part' 'part' 'total' 'part' 'total'; n=1 2 3 5 4")},
		{"lines after a subtotal", "k,a,b,c\np,1,2,3\nq,3,4,5\nTotal,4,6,8\nr,5,x,1\ns,6,7,2\n", options{}, expectError("line 5", `"x"`)},
		{"a title like a total", "film,n\nUp,1\nBig,2\nJaws,5\nTotal Recall,4\n", options{},
			expectTable("film='Up' 'Big' 'Jaws' 'Total Recall'; n=1 2 5 4")},
	})
}

// Line numbers must be correct across chunk boundaries, including line endings inside quotes.
func TestLineNumbersAcrossChunks(t *testing.T) {
	const rows = 90_000
	var file strings.Builder
	file.WriteString("n,text\r\n")
	for i := range rows {
		fmt.Fprintf(&file, "%d,\"say \"\"%d\"\",\r\nthen stop\"\r\n\r\n", i, i%7)
	}
	actual := mustRead(t, file.String(), options{})
	if actual.Rows != rows || len(actual.Columns[1].Levels) != 7 || actual.DescribeRow(rows-1) != fmt.Sprintf("line %d", 3*rows-1) {
		t.Fatalf("got %d rows, %d labels, the last at %s", actual.Rows, len(actual.Columns[1].Levels), actual.DescribeRow(actual.Rows-1))
	}
	for i, n := range actual.Columns[0].Numbers {
		if n != float64(i) || actual.Columns[1].Codes[i] != int32(i%7) {
			t.Fatalf("row %d is %v, %d", i, n, actual.Columns[1].Codes[i])
		}
	}
	for ending, word := range map[string]string{"1,2,3\n": "3 fields", "1,caf\xe9\n": "encoding="} {
		_, err := read(file.String()+ending, options{})
		requireUserError(t, err, fmt.Sprintf("line %d ", 3*rows+2), word)
	}
}
