package xlsx

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/header"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// maxSheetColumns is the number of columns from A to XFD.
const maxSheetColumns = 16384

// A sheetReader reads one sheet into a table.Builder.
type sheetReader struct {
	*workbook
	name string
	// leftOffset is the number of empty columns to the left of the table.
	leftOffset int
	// uncomputed counts formulas that were saved without a result.
	uncomputed table.SkippedRows
	merges     map[int][]mergedRange // by column
	raw        []byte
	textBytes  int64
}

// A sheetRow holds a row's cells that are not empty, in order.
type sheetRow struct {
	position int
	cells    []sheetCell
	text     []byte
}

type sheetCell struct {
	column, start, end int // start and end are offsets in the row's text
	isString           bool
	isNumber           bool
}

func (r *sheetReader) read(t *tagReader, o *table.Options, fields []table.Field) error {
	r.Positions.Unit, r.IsSpreadsheet = "row", true
	sample, err := r.readSample(t)
	if err != nil {
		return err
	}
	if len(sample) == 0 {
		return fault.New(fault.Unprocessable, "sheet %q is empty; the option sheet chooses another", r.name)
	}
	l, err := header.Find(r.Builder, r.toRecords(sample), o, fields)
	if err != nil {
		return err
	}
	if len(l.Names) > r.Limits.Columns {
		return r.Limits.ColumnsError(l.Location)
	}
	r.SetNames(l.Names, l.Location)
	r.ResetColumns()
	for i := l.FirstDataRecord; i < len(sample) && err == nil; i++ {
		err = r.addRow(&sample[i])
	}
	for row, hasRow := (sheetRow{position: sample[len(sample)-1].position}), true; hasRow && err == nil; {
		hasRow, err = r.nextRow(t, &row)
		if hasRow && err == nil {
			err = r.addRow(&row)
		}
	}
	if err != nil {
		return err
	}
	r.warnGaps()
	return r.fillMerges()
}

func (r *sheetReader) warnGaps() {
	if r.uncomputed.Count > 0 {
		r.Warn("%d formulas, from row %d on, have no saved result and were read as missing; open and save the workbook to compute them",
			r.uncomputed.Count, r.uncomputed.First)
	}
	first := r.Positions.Lookup(0)
	gaps := r.Positions.Lookup(r.Rows-1) - first + 1 - r.Rows
	if r.Rows > 0 && gaps > 0 {
		index := slices.IndexFunc(r.Positions.Offsets, func(j table.PositionEntry) bool { return j.Row > 0 })
		r.WarnSkipped(table.SkippedRows{Count: gaps, First: r.Positions.Lookup(r.Positions.Offsets[index].Row-1) + 1}, "empty")
	}
}

// readSample reads the rows for header detection.
func (r *sheetReader) readSample(t *tagReader) (sample []sheetRow, err error) {
	const maxSampleBytes = 4 << 20
	position, width, size := 0, 0, 0
	for len(sample) < header.SampleRecords && (len(sample)*width < header.SampleFields || len(sample) < 8) && size < maxSampleBytes {
		row := sheetRow{position: position}
		if hasRow, err := r.nextRow(t, &row); !hasRow || err != nil {
			return sample, err
		}
		sample = append(sample, row)
		position = row.position
		width, size = max(width, row.cells[len(row.cells)-1].column), size+len(row.text)
	}
	return sample, nil
}

func (r *sheetReader) toRecords(sample []sheetRow) []header.Record {
	width := 0
	r.leftOffset = maxSheetColumns
	for _, row := range sample {
		r.leftOffset, width = min(r.leftOffset, row.cells[0].column), max(width, row.cells[len(row.cells)-1].column+1)
	}
	records := make([]header.Record, len(sample))
	for i, row := range sample {
		records[i] = header.Record{Fields: make([]string, width-r.leftOffset), Position: row.position, AfterBlank: i > 0 && row.position > sample[i-1].position+1}
		for _, c := range row.cells {
			records[i].Fields[c.column-r.leftOffset] = string(table.TrimPadding(row.text[c.start:c.end]))
		}
	}
	return records
}

// nextRow reads the next non-blank row into row. On entry, row.position is that of the previous row.
func (r *sheetReader) nextRow(t *tagReader, row *sheetRow) (hasRow bool, err error) {
	row.cells, row.text = row.cells[:0], row.text[:0]
	for column := -1; t.next(); {
		switch {
		case t.isStartOf("c"):
			column, err = r.readCell(t, row, column)
			if err != nil {
				return false, err
			}
		case t.isStartOf("row") && len(row.cells) == 0:
			row.position, column = max(row.position+1, parseCount(t.attribute("r"))), -1
		case t.name == "row" && len(row.cells) > 0:
			return true, nil
		case t.isStartOf("mergeCell"):
			if err := r.addMerge(t.attribute("ref")); err != nil {
				return false, err
			}
		}
	}
	if len(row.cells) > 0 {
		return false, newCorruptError()
	}
	return false, nil
}

// readCell adds the cell that the reader has just opened, and returns its column.
func (r *sheetReader) readCell(t *tagReader, row *sheetRow, previous int) (int, error) {
	column, cellType, style := r.parseCellAttributes(t, previous)
	if column <= previous || column >= maxSheetColumns {
		return 0, newCorruptError()
	}
	c, hasFormula := sheetCell{column: column, start: len(row.text)}, false
	for r.raw = r.raw[:0]; t.next() && !t.isEndOf("c"); {
		switch {
		case t.isEndOf("v"):
			r.raw = append(r.raw[:0], t.precedingText...)
		case t.isStartOf("extLst"):
			t.skipElement("extLst")
		case t.isStartOf("is"):
			row.text = t.readString(row.text[:c.start], "is")
		case t.isStartOf("f"):
			hasFormula = true
		}
	}
	if err := r.appendValue(row, &c, cellType, style); err != nil {
		return 0, err
	}
	c.end = len(row.text)
	if int64(c.end) > r.Limits.Line {
		return 0, r.Limits.LineError("row " + strconv.Itoa(row.position))
	}
	if len(table.TrimPadding(row.text[c.start:])) > 0 {
		row.cells = append(row.cells, c)
	} else if hasFormula && cellType != "str" {
		r.uncomputed.Add(row.position)
	}
	return column, nil
}

func (r *sheetReader) parseCellAttributes(t *tagReader, previous int) (column int, cellType string, style numberStyle) {
	cellTypes := [...]string{"n", "s", "b", "str", "inlineStr"}
	column, cellType = previous+1, "n"
	styleIndex := 0
	for name, value := range t.allAttributes {
		switch {
		case value == "":
		case name == "r":
			column, _ = parseReference(value)
		case name == "s":
			styleIndex = parseCount(value)
		case name == "t":
			cellType = "other" // value itself is invalid after the next tag.
			if i := slices.Index(cellTypes[:], value); i >= 0 {
				cellType = cellTypes[i]
			}
		}
	}
	if styleIndex >= 0 && styleIndex < len(r.styles) {
		style = r.styles[styleIndex]
	}
	return column, cellType, style
}

// parseReference returns the column from 0 and the row from 1: 27 and 7 for AB7.
func parseReference(reference string) (column, position int) {
	i := 0
	for ; i < min(len(reference), 4) && reference[i]|0x20-'a' < 26; i++ {
		column = 26*column + int(reference[i]|0x20-'a') + 1
	}
	return column - 1, parseCount(reference[i:])
}

// appendValue writes the raw value into the row's text, as the sheet shows it but at full precision.
func (r *sheetReader) appendValue(row *sheetRow, c *sheetCell, cellType string, style numberStyle) error {
	raw := r.raw
	if cellType != "str" {
		raw = bytes.TrimSpace(raw)
	}
	switch {
	case len(raw) == 0:
		c.isString = true
	case cellType == "s":
		i := parseCount(table.UnsafeString(raw))
		if i < 0 || i+1 >= len(r.stringEnds) {
			return newCorruptError()
		}
		row.text = append(row.text, r.stringText[r.stringEnds[i]:r.stringEnds[i+1]]...)
		c.isString = true
	case cellType == "b":
		row.text = strconv.AppendBool(row.text, string(raw) == "1" || string(raw) == "true")
	case cellType != "n":
		row.text = append(row.text, unescapeControls(raw)...)
		c.isString = cellType == "str"
	case style == plainStyle:
		row.text = append(row.text, raw...)
		c.isNumber = true
	default:
		row.text = r.appendStyled(row.text, raw, style)
	}
	return nil
}

func (r *sheetReader) addRow(row *sheetRow) error {
	const rowsPerReservation = 64
	if err := r.EnsureCapacity(r.Rows+1, 0); err != nil {
		return err
	}
	for _, c := range row.cells {
		j, text := c.column-r.leftOffset, row.text[c.start:c.end]
		if j < 0 || j >= len(r.Columns) {
			cause := fault.New(fault.Unprocessable, "row %d, column %d: %q lies outside the table's %d columns; give its column a name or clear the cell",
				row.position, c.column+1, fault.Truncate(string(text)), len(r.Columns))
			if !r.Batch.SkipInvalidRows {
				return cause
			}
			if err := r.RejectRow(r.Rows, cause); err != nil {
				return err
			}
			continue
		}
		addSheetCell(&r.Columns[j], c, text)
	}
	r.Positions.Add(r.Rows, row.position)
	r.Rows++
	for j := range r.Columns {
		if len(r.Columns[j].Kinds) < r.Rows {
			r.Columns[j].AddBlank(table.EmptyCell)
		}
	}
	// Shared strings can expand a small file to unbounded text.
	r.textBytes += int64(len(row.text))
	if r.textBytes > r.Limits.Decompressed {
		return r.Limits.DecompressedError()
	}
	if r.Rows%rowsPerReservation == 0 || len(row.text) > stream.WindowBytes {
		return r.UpdateReservation()
	}
	return nil
}

func addSheetCell(c *table.RawColumn, cell sheetCell, text []byte) {
	if cell.isString {
		c.AddString(text)
	} else if value, _, n := table.ParsePlainNumber(text, false); cell.isNumber && n == len(text) {
		c.AddNumber(value) // Discard the spelling: a sheet stores 5.1 as 5.0999999999999996.
	} else {
		c.AddLiteral(text)
	}
}
