package table

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/radialine/radialine/internal/fault"
)

// A columnParser converts a RawColumn to a Column. The scan methods parse the cells as one type and write
// Values in place; the resolve methods choose among ambiguous formats. Training infers those choices, and
// prediction takes them from the model's Field.
type columnParser struct {
	*RawColumn
	builder *Builder
	name    string
	options *Options
	// trained is the model's field at prediction, and nil in training.
	trained *Field
	// format is the trained field's format. In training it holds the Locale and Abbreviated being tried.
	format ParseFormat
	// missing lists the missing-value markers from the options and the model.
	missing []string
	// keepsCase is true if labels are case-sensitive.
	keepsCase bool
	warnings  []string
	rowErrors []RowError
	// texts caches listTexts for error messages, if there may be many.
	texts []string
}

// parseCounts summarizes an attempt to parse a column's cells as one type.
type parseCounts struct {
	parsed, failed int
	firstFailedRow int
	failedRows     []int // recorded only for BatchOptions.SkipInvalidRows
	markerCount    int
	failedTexts    []string // the first maxFailedTexts distinct texts that did not parse
	markers        []string // the distinct missing-value markers found
}

const (
	maxFailedTexts = 4
	maxMarkers     = 32
)

// scanTexts calls read on each text cell that is not listed in p.missing, and counts the results.
func (p *columnParser) scanTexts(read func(row int, text string) bool) (counts parseCounts) {
	for row, text := range p.Texts() {
		switch {
		case slices.Contains(p.missing, text):
		case slices.Contains(counts.failedTexts, text):
			p.addFailure(&counts, row)
		case read(row, text):
			counts.parsed++
		case IsMissingMarker(text):
			counts.markers = appendDistinct(counts.markers, text, maxMarkers)
			counts.markerCount++
		default:
			p.addFailure(&counts, row)
			counts.failedTexts = appendDistinct(counts.failedTexts, text, maxFailedTexts)
		}
		if len(counts.failedTexts) == maxFailedTexts && 2*counts.failed > len(p.Kinds) && !p.builder.Batch.SkipInvalidRows {
			break // The remaining cells cannot make the column this type.
		}
	}
	return counts
}

func (p *columnParser) addFailure(counts *parseCounts, row int) {
	if counts.failed == 0 || row < counts.firstFailedRow {
		counts.firstFailedRow = row
	}
	counts.failed++
	if p.builder.Batch.SkipInvalidRows {
		counts.failedRows = append(counts.failedRows, row)
	}
}

func appendDistinct(list []string, text string, limit int) []string {
	if len(list) == limit || slices.Contains(list, text) {
		return list
	}
	return append(list, strings.Clone(text))
}

func (p *columnParser) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// The type descriptions in error messages.
const (
	numberTypeName = "a finite number"
	timeTypeName   = "a date such as 2024-01-31"
)

// parseAsTrained converts the cells to the trained field's type.
func (p *columnParser) parseAsTrained(c *Column) error {
	c.Field = *p.trained
	if err := p.checkScalar(); err != nil {
		return err
	}
	p.clearSentinelCells()
	switch c.Type {
	case Number:
		s := p.scanNumbers()
		if err := p.rejectFailures(s.parseCounts, numberTypeName); err != nil {
			return err
		}
		c.Numbers = p.Values
		_, err := p.resolveNumberFormat(&s)
		return err
	case Time:
		s := p.scanTimes(p.getPreferredOrder())
		if err := p.rejectFailures(s.parseCounts, timeTypeName); err != nil {
			return err
		}
		_, err := p.resolveTimeFormat(&s)
		c.Numbers, c.Offsets = p.Values, s.offsets
		return err
	case Boolean:
		c.Numbers = p.Values
		counts, _ := p.scanBooleans()
		return p.rejectFailures(counts, "true or false")
	default:
		return p.encodeLabels(c, unlimitedLabels)
	}
}

// ignoreHint starts the last clause of a ParseError that suggests ignoring the column.
const ignoreHint = ", or pass ignore="

// getCellText returns a cell's text, truncated for a message.
func (p *columnParser) getCellText(row int) string { return fault.Truncate(p.getFullCellText(row)) }

func (p *columnParser) getFullCellText(row int) string {
	if p.Kinds[row] != TextCell || !p.builder.Batch.SkipInvalidRows {
		return p.CellText(row)
	}
	if p.texts == nil {
		p.texts = p.listTexts()
	}
	return p.texts[row]
}

// newCellError returns an error that starts with the cell's position, column and text.
func (p *columnParser) newCellError(row int, format string, args ...any) error {
	return fault.New(fault.Unprocessable, "%s, column %q: %q %s",
		p.builder.Positions.Describe(row), fault.Truncate(p.name), p.getCellText(row), fmt.Sprintf(format, args...))
}

// describeCell formats a cell's text and position for a message.
func (p *columnParser) describeCell(row int) string {
	return fmt.Sprintf("%q at %s", p.getCellText(row), p.builder.Positions.Describe(row))
}

func (p *columnParser) formatCategoricalHint() string {
	if p.trained != nil {
		return ""
	}
	return ", or pass categorical=" + formatOptionValue(p.name) + " to read it as labels"
}

// formatOptionValue returns a name or cell as the value of a list option in a hint. A truncated text would match
// nothing, and one with a comma would be split, so these become a placeholder and a JSON list.
func formatOptionValue(text string) string {
	switch {
	case fault.Truncate(text) != text:
		return "<the full text>"
	case strings.Contains(text, ","):
		quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
		return "[" + string(quoted) + "]"
	}
	return text
}

// reject returns cause, the error of one cell. With BatchOptions.SkipInvalidRows it records cause as the row's
// error instead, and fails only if memory is exhausted.
func (p *columnParser) reject(row int, cause error) error {
	if !p.builder.Batch.SkipInvalidRows {
		return cause
	}
	p.rowErrors = append(p.rowErrors, RowError{row, fault.Message(cause)})
	return p.builder.Memory.Add(bytesPerRowError)
}

// rejectFailures rejects the cells that failed to parse. typeName describes the expected type.
func (p *columnParser) rejectFailures(counts parseCounts, typeName string) error {
	if counts.failed > 0 && !p.builder.Batch.SkipInvalidRows {
		return p.newParseError(counts.firstFailedRow, counts.parsed, typeName)
	}
	for _, row := range counts.failedRows {
		if err := p.reject(row, p.newParseError(row, counts.parsed, typeName)); err != nil {
			return err
		}
	}
	return nil
}

// newParseError returns the error for a cell that is not of the type of parsedCount other cells.
func (p *columnParser) newParseError(row, parsedCount int, typeName string) error {
	hint := "correct it"
	// Declaring a malformed number, date or boolean as missing would discard data.
	text := p.getFullCellText(row)
	if _, isBoolean := parseBoolean(text); !isBoolean && !strings.ContainsFunc(text, unicode.IsDigit) {
		hint += ", or pass missing=" + formatOptionValue(text) + " if it means no value"
	}
	if p.trained != nil {
		return p.newCellError(row, "is not %s, which the model requires; %s", typeName, hint)
	}
	return p.newCellError(row, "is not %s, as %d other cells are; %s%s%s%s", typeName, parsedCount, hint, p.formatCategoricalHint(), ignoreHint, formatOptionValue(p.name))
}

// checkScalar rejects each NestedCell and, at prediction, each AbsentCell: a single-row request without the
// key is rejected, and a row's result must not depend on its batch.
func (p *columnParser) checkScalar() error {
	if bytes.IndexByte(p.Kinds, NestedCell) < 0 && (p.trained == nil || bytes.IndexByte(p.Kinds, AbsentCell) < 0) {
		return nil
	}
	name, hint := fault.Truncate(p.name), "give one number, text or boolean in each cell"
	if p.trained == nil {
		hint += ignoreHint + formatOptionValue(p.name)
	}
	for row, k := range p.Kinds {
		var err error
		switch {
		case k == NestedCell:
			err = p.reject(row, fault.New(fault.Unprocessable, "%s, column %q: the cell holds a list, an object or binary data; %s", p.builder.Positions.Describe(row), name, hint))
		case k == AbsentCell && p.trained != nil:
			err = p.reject(row, fault.New(fault.Unprocessable, "%s: column %q is absent, and the model needs it; send null to have it imputed", p.builder.Positions.Describe(row), name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
