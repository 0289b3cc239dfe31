package ingest_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// writeWorkbook writes rows to a sheet. edit, if not nil, may change the workbook before it is saved.
func writeWorkbook(t testing.TB, rows [][]any, edit func(*excelize.File) error) string {
	t.Helper()
	workbook := excelize.NewFile()
	for i, row := range rows {
		requireNoError(t, workbook.SetSheetRow("Sheet1", fmt.Sprintf("A%d", i+1), &row))
	}
	if edit != nil {
		requireNoError(t, edit(workbook))
	}
	file, err := workbook.WriteToBuffer()
	requireNoError(t, err)
	return file.String()
}

// wrapSheetXML returns a minimal workbook whose only sheet contains rows.
func wrapSheetXML(rows string) string {
	return writeZip(map[string]string{
		"_rels/.rels":                `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="s" Type="x/worksheet" Target="/xl/s.xml"/></Relationships>`,
		"xl/workbook.xml":            `<workbook><sheets><sheet name="S" r:id="s"/></sheets></workbook>`,
		"xl/s.xml":                   `<worksheet><sheetData>` + rows + `</sheetData></worksheet>`,
	})
}

func writeZip(parts map[string]string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, _ := archive.Create(name)
		_, _ = part.Write([]byte(content))
	}
	_ = archive.Close()
	return file.String()
}

func TestWorkbooks(t *testing.T) {
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	rows := [][]any{{"Report"}, {}, {nil, "n", "when", "ok", "kind"}, {nil, 5.1, day, true, "a<&>b"}, {}, {nil, nil, day.Add(90 * time.Minute), false, "007"}}
	twoSheets := writeWorkbook(t, [][]any{{"a"}, {1}}, func(workbook *excelize.File) error {
		_, _ = workbook.NewSheet("Other")
		return workbook.SetSheetCol("Other", "A1", &[]any{"b", 2})
	})
	withTitleSheet := writeWorkbook(t, [][]any{{"Read me"}, {"Saved by the shop"}}, func(workbook *excelize.File) error {
		_, _ = workbook.NewSheet("Other")
		return workbook.SetSheetCol("Other", "A1", &[]any{"b", 2})
	})
	percent := writeWorkbook(t, [][]any{{"p"}, {0.07}, {0.01234}}, func(workbook *excelize.File) error {
		style, _ := workbook.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0%" a day"`)})
		return workbook.SetCellStyle("Sheet1", "A2", "A3", style)
	})
	merged := writeWorkbook(t, [][]any{{"shop", "n"}, {"north", 1}, {nil, 2}, {nil, 3}, {nil, 4}, {"south", 5}, {nil, 6}}, func(workbook *excelize.File) error {
		return errors.Join(workbook.MergeCell("Sheet1", "A6", "A7"), workbook.MergeCell("Sheet1", "A2", "A4"))
	})
	styled := func(format string, values ...any) string {
		return writeWorkbook(t, [][]any{{"v"}}, func(workbook *excelize.File) error {
			style, err := workbook.NewStyle(&excelize.Style{CustomNumFmt: &format})
			return errors.Join(err, workbook.SetSheetCol("Sheet1", "A2", &values), workbook.SetCellStyle("Sheet1", "A2", "A9", style))
		})
	}
	const headerXML = `<row><c t="str"><v>a</v></c></row>`
	backslashes := writeZip(map[string]string{
		`_rels\.rels`: `<Relationship Type="officeDocument" Target="xl/workbook.xml"/>`, `xl\workbook.xml`: `<sheet name="S" id="s"/>`,
		`xl\_rels\workbook.xml.rels`: `<Relationship Id="s" Target="s.xml"/>`, `xl\s.xml`: headerXML + `<row><c><v>1</v></c></row>`,
	})
	checkFiles(t, []fileCase{
		{"dates before 1900", styled("yyyy-mm-dd", -7303, 1, 61), options{}, expectTable("v=1880-01-01 1900-01-01 1900-03-01")},
		{"elapsed minutes", styled("[mm]:ss", 0.03125, 1.5), options{}, expectTable("v=0.03125 1.5")},
		{"minutes and seconds", styled("mm:ss.0", 0.00078125), options{}, expectTable("v=0.00078125")},
		{"a time of day", styled("hh:mm", 0.25), options{}, expectTable("v='06:00:00'")},
		{"extensions in a cell", wrapSheetXML(headerXML + `<row><c><v>1.5</v><extLst><t:v>99</t:v></extLst></c></row>`), options{}, expectTable("a=1.5")},
		{"spaces in a value", wrapSheetXML(headerXML + `<row><c><v> 1.234 </v></c></row>`), options{Decimal: ","}, expectTable("a=1.234")},
		{"backslashes in part names", backslashes, options{}, expectTable("a=1")},
		{"ods", writeZip(map[string]string{"mimetype": "", "content.xml": ""}), options{}, expectError("save it as .xlsx")},
		{"xlsb", writeZip(map[string]string{"_rels/.rels": `<Relationship Type="officeDocument" Target="xl/workbook.bin"/>`}), options{}, expectError("save it as .xlsx")},
		{"merged cells", merged, options{}, expectTable("shop='north' 'north' 'north' _ 'south' 'south'; n=1 2 3 4 5 6")},
		{"a comment in the XML", wrapSheetXML(`<row><c t="str"><v>a</v></c></row><!-- <row><c><v>9</v></c></row> --><row><c><v>1</v></c></row>`), options{}, expectTable("a=1")},
		{"an endless tag", wrapSheetXML("<row" + strings.Repeat(` a=""`, 300_000) + "/>"), options{}, expectError("more than a spreadsheet can hold")},
		{"types and empty rows", writeWorkbook(t, rows, nil), options{Categorical: list("kind")},
			expectWarning("n=5.1 _; when=2024-01-31T00:00:00 2024-01-31T01:30:00; ok=true false; kind='a<&>b' '007'", "row 5")},
		{"first sheet", twoSheets, options{}, expectWarning("a=1", "Other")},
		{"a title sheet", withTitleSheet, options{}, expectWarning("b=2", `"Other" was read`)},
		{"sheet by name", twoSheets, options{Sheet: "other"}, expectTable("b=2")},
		{"sheet by position", twoSheets, options{Sheet: "2"}, expectTable("b=2")},
		{"no such sheet", twoSheets, options{Sheet: "Third"}, expectError("sheet", "Other")},
		{"percent as shown", percent, options{}, expectTable("p=7 1.234")},
		{"a non-numeric cell", writeWorkbook(t, [][]any{{"a"}, {1}, {"x"}, {3}}, nil), options{}, expectError("row 3", `"a"`)},
		{"other writers", wrapSheetXML(`<x:row><x:c t='inlineStr'><x:is><x:r><x:t>a></x:t></x:r><x:r><x:t><![CDATA[<b>]]></x:t></x:r>` +
			`<x:rPh><x:t>no</x:t></x:rPh></x:is></x:c></x:row><row><c><v>1</v></c></row><row><c t="e"><v>#N/A</v></c></row><row><c><f>1+1</f></c></row>`),
			options{}, expectWarning("a><b>=1 _", "formulas")},
		{"truncated", twoSheets[:len(twoSheets)/2], options{}, expectError("corrupt")},
		{"another zip", writeZip(map[string]string{"a.csv": cleanFile}), options{}, expectError("not an xlsx")},
	})
}
