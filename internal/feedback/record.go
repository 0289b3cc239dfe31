package feedback

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/logformat"
	"github.com/radialine/radialine/internal/table"
)

// The stored parts of a record and a label. Numbers are little-endian float64, and texts have a length prefix.
//
//	inputs   for each of the schema's fields: a text ("" if missing), a number, or a time and its UTC offset
//	outputs  the class index and each class's probability, or each target's value
//	label    for each target, its name and its value, both as texts

// schema describes a version's records. It is stored with them, because the version can be deleted earlier.
type schema struct {
	Fields     []table.Field    `json:"fields"`
	Target     *features.Target `json:"target"`
	Baseline   eval.Baseline    `json:"baseline"`
	Validation *eval.Metrics    `json:"validation"`
}

// getTabular is for an entry that has predicted rows, or that loadCurrentVersion or haveSameTarget has checked.
func getTabular(entry *serving.Entry) *tabular.Model {
	model, _ := entry.Model.Tabular()
	return model
}

func newSchema(entry *serving.Entry) *schema {
	state := getTabular(entry).State()
	return &schema{Fields: entry.Model.Fields(), Target: state.Target, Baseline: state.Baseline, Validation: entry.Model.Report().Metrics.Validation}
}

func encodeSchemas(entry *serving.Entry) store.LogSchemas {
	document, _ := json.Marshal(newSchema(entry)) // The saved model holds the same values as JSON.
	return store.LogSchemas{int64(entry.Version): document}
}

func appendNumber(data []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(data, math.Float64bits(value))
}

func readNumber(d *logformat.Decoder) float64 { return math.Float64frombits(d.ReadUint64()) }

func appendInputs(data []byte, rows *table.Table, row int) []byte {
	for _, c := range rows.Columns {
		switch {
		case c.Type == table.Text && c.IsMissing(row):
			data = logformat.AppendBytes(data, "")
		case c.Type == table.Text:
			data = logformat.AppendBytes(data, c.Levels[c.Codes[row]])
		case c.Type == table.Time && c.Offsets != nil:
			data = appendNumber(appendNumber(data, c.Numbers[row]), float64(c.Offsets[row]))
		case c.Type == table.Time:
			data = appendNumber(appendNumber(data, c.Numbers[row]), math.NaN())
		default:
			data = appendNumber(data, c.Numbers[row])
		}
	}
	return data
}

// appendOutputs appends nothing if prediction is nil.
func appendOutputs(data []byte, prediction *tabular.Prediction, row int) []byte {
	if prediction == nil {
		return data
	}
	values := prediction.Values
	if prediction.Classes != nil {
		data, values = appendNumber(data, float64(prediction.Classes[row])), prediction.Probabilities
	}
	width := len(values) / prediction.Rows
	for _, value := range values[row*width:][:width] {
		data = appendNumber(data, value)
	}
	return data
}

// addOutputs appends a record's outputs to predictions.
func (s *schema) addOutputs(predictions *eval.Predictions, outputs []byte) error {
	d, values := logformat.Decoder{Data: outputs}, &predictions.Values
	if s.Target.Labels != nil {
		predictions.Classes = append(predictions.Classes, int(readNumber(&d)))
		values = &predictions.Probabilities
	}
	for range s.Baseline.Means {
		*values = append(*values, readNumber(&d))
	}
	return d.Err
}

// encodeLabel returns nil if a target is missing in the row.
func encodeLabel(targets []*table.Column, row int) (label []byte) {
	for _, c := range targets {
		if c.IsMissing(row) {
			return nil
		}
		label = logformat.AppendBytes(label, c.Name)
		if c.Type == table.Text {
			label = logformat.AppendBytes(label, c.Levels[c.Codes[row]])
		} else {
			label = logformat.AppendBytes(label, strconv.FormatFloat(c.Numbers[row], 'f', -1, 64))
		}
	}
	return label
}

// cell is one decoded value. text is for a Text field, and offset for a Time field.
type cell struct {
	text           []byte
	number, offset float64
}

// tableBuilder builds a table from stored records.
type tableBuilder struct {
	table table.Table
	// codes maps each column's texts, and their FoldKeys, to their codes.
	codes []map[string]int32
	row   []cell
}

func newTableBuilder(fields []table.Field) *tableBuilder {
	b := &tableBuilder{codes: make([]map[string]int32, len(fields)), row: make([]cell, len(fields))}
	for j, field := range fields {
		b.table.Columns = append(b.table.Columns, &table.Column{Field: field})
		b.codes[j] = map[string]int32{}
	}
	return b
}

// fieldMapping relates the fields of a schema to a builder's columns.
type fieldMapping struct {
	fields []table.Field
	// columns holds the index of the column with each field's name and type, or -1. sharedCount counts the former.
	columns     []int
	sharedCount int
}

func (b *tableBuilder) mapFields(fields []table.Field) fieldMapping {
	mapping, index := fieldMapping{fields: fields}, table.NewIndex(b.table.Names())
	for _, field := range fields {
		j := index.Find(field.Name)
		if j >= 0 && b.table.Columns[j].Type == field.Type {
			mapping.sharedCount++
		} else {
			j = -1
		}
		mapping.columns = append(mapping.columns, j)
	}
	return mapping
}

// addInputs adds a row. The columns that mapping lacks get a missing value.
func (b *tableBuilder) addInputs(mapping fieldMapping, inputs []byte) error {
	for j := range b.row {
		b.row[j] = cell{number: math.NaN(), offset: math.NaN()}
	}
	d := logformat.Decoder{Data: inputs}
	for i, field := range mapping.fields {
		var value cell
		if field.Type == table.Text {
			value.text = d.ReadBytes()
		} else {
			value.number = readNumber(&d)
		}
		if field.Type == table.Time {
			value.offset = readNumber(&d)
		}
		if j := mapping.columns[i]; j >= 0 {
			b.row[j] = value
		}
	}
	b.addRow()
	return d.Err
}

// addLabel adds a row to a builder of target fields. It adds none, and returns false, if the label is for other targets.
func (b *tableBuilder) addLabel(label []byte) bool {
	d := logformat.Decoder{Data: label}
	for j, c := range b.table.Columns {
		name, value := d.ReadBytes(), cell{text: d.ReadBytes(), offset: math.NaN()}
		if c.Type != table.Text {
			var err error
			value.number, err = strconv.ParseFloat(string(value.text), 64)
			if err != nil || !eval.IsFinite(value.number) {
				return false
			}
		}
		if d.Err != nil || !strings.EqualFold(string(name), c.Name) {
			return false
		}
		b.row[j] = value
	}
	b.addRow()
	return true
}

func (b *tableBuilder) addRow() {
	for j, c := range b.table.Columns {
		value := b.row[j]
		if c.Type == table.Text {
			c.Codes = append(c.Codes, b.encodeText(j, value.text))
			continue
		}
		c.Numbers = append(c.Numbers, value.number)
		if c.Type == table.Time && !math.IsNaN(value.offset) {
			fillOffsets(c, b.table.Rows)
			c.Offsets = append(c.Offsets, int32(value.offset))
		}
	}
	b.table.Rows++
}

// fillOffsets extends a column's offsets to rowCount rows. A time that had none gets that of its field.
func fillOffsets(c *table.Column, rowCount int) {
	for row := len(c.Offsets); row < rowCount; row++ {
		_, offset := c.Time(c.Numbers[row]).Zone()
		c.Offsets = append(c.Offsets, int32(offset))
	}
}

func (b *tableBuilder) encodeText(j int, text []byte) int32 {
	if len(text) == 0 {
		return -1
	}
	if code, ok := b.codes[j][string(text)]; ok {
		return code
	}
	c, level := b.table.Columns[j], string(text)
	code, ok := b.codes[j][c.FoldKey(level)]
	if !ok {
		code = int32(len(c.Levels))
		c.Levels = append(c.Levels, level)
	}
	b.codes[j][level], b.codes[j][c.FoldKey(level)] = code, code
	if c.Type == table.Text && !isLiteralOf(c.Labels, text) {
		c.Labels = ""
	}
	return code
}

// isLiteralOf reports whether a field whose labels are JSON literals of this type can write text as one.
func isLiteralOf(labelType table.Type, text []byte) bool {
	if labelType == table.Boolean {
		return string(text) == "true" || string(text) == "false"
	}
	return labelType == table.Number && (text[0] == '-' || text[0] >= '0' && text[0] <= '9') && json.Valid(text)
}

func (b *tableBuilder) build() *table.Table {
	for _, c := range b.table.Columns {
		if c.Offsets != nil {
			fillOffsets(c, b.table.Rows)
		}
	}
	return &b.table
}
