package api

import (
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/encode"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/table"
)

// predictionResponse is the response of /predict. It is encoded without reflection, for latency. The prediction
// has no entries for the input rows in input.RowErrors.
type predictionResponse struct {
	entry *serving.Entry
	*tabular.Prediction
	input *table.Table
	// hasErrors is set by on_error=null.
	hasErrors bool
}

// rowCursor maps the input rows, in ascending order, to the rows of a prediction.
type rowCursor struct {
	rowErrors  []table.RowError
	errorCount int
}

// advance returns an input row's index in the prediction, or -1 and its error.
func (c *rowCursor) advance(inputRow int) (row int, message string) {
	if c.errorCount < len(c.rowErrors) && c.rowErrors[c.errorCount].Row == inputRow {
		c.errorCount++
		return -1, c.rowErrors[c.errorCount-1].Message
	}
	return inputRow - c.errorCount, ""
}

func (p predictionResponse) countInputRows() int { return p.Rows + len(p.input.RowErrors) }

// listWarnings starts with a summary of the row errors.
func (p predictionResponse) listWarnings() []string {
	rowErrors := p.input.RowErrors
	if len(rowErrors) == 0 {
		return p.Warnings
	}
	summary := fmt.Sprintf("no prediction for %d of %s; the first error is: %s", len(rowErrors), features.FormatCount(p.countInputRows(), "row"), rowErrors[0].Message)
	return slices.Concat([]string{summary}, p.Warnings)
}

// listKeptNames returns the kept columns' names. One that repeats an earlier or a reserved name gets the prefix
// input_, and then a number.
func (p predictionResponse) listKeptNames(reserved []string) []string {
	isUsed := map[string]bool{}
	for _, name := range reserved {
		isUsed[name] = true
	}
	names := make([]string, len(p.input.Kept))
	for j, column := range p.input.Kept {
		names[j] = column.Name
		if isUsed[names[j]] {
			names[j] = "input_" + column.Name
		}
		for isUsed[names[j]] {
			names[j] += fmt.Sprint("_", j+1)
		}
		isUsed[names[j]] = true
	}
	return names
}

func (p predictionResponse) writeJSON(w encode.Writer) {
	w.WriteRaw(`{"model":`)
	w.WriteJSONString(p.entry.Name)
	w.WriteRaw(`,"version":`)
	w.WriteInt(p.entry.Version)
	if labels := p.Target.Labels; len(labels) > 0 {
		p.writeJSONRows(w, `,"predictions":`, func(row int) { w.WriteBytes(labels[p.Classes[row]].JSON) })
		w.WriteRaw(`,"classes":`)
		w.WriteJSONList(len(labels), func(class int) { w.WriteBytes(labels[class].JSON) })
		p.writeJSONMatrix(w, `,"probabilities":`, p.Probabilities)
	} else {
		p.writeJSONValues(w, `,"predictions":`, p.Values)
	}
	if len(p.Target.Fields) > 1 {
		w.WriteRaw(`,"targets":`)
		w.WriteJSONStrings(p.entry.Model.Report().Target)
	}
	if p.Lower != nil {
		p.writeJSONValues(w, `,"lower":`, p.Lower)
		p.writeJSONValues(w, `,"upper":`, p.Upper)
	}
	if p.Explanations != nil {
		p.writeJSONRows(w, `,"explanations":`, func(row int) { p.writeJSONExplanations(w, row) })
	}
	if p.Scores != nil {
		p.writeJSONMatrix(w, `,"scores":`, p.Scores)
	}
	if len(p.input.Kept) > 0 {
		p.writeJSONKept(w)
	}
	if p.hasErrors {
		p.writeJSONErrors(w)
	}
	if warnings := p.listWarnings(); len(warnings) > 0 {
		w.WriteRaw(`,"warnings":`)
		w.WriteJSONStrings(warnings)
	}
	w.WriteRaw("}\n")
}

// writeJSONRows writes prefix and a list with an item for each input row, which is null for a row with an error.
func (p predictionResponse) writeJSONRows(w encode.Writer, prefix string, writeItem func(row int)) {
	w.WriteRaw(prefix)
	cursor := rowCursor{rowErrors: p.input.RowErrors}
	w.WriteJSONList(p.countInputRows(), func(inputRow int) {
		row, _ := cursor.advance(inputRow)
		if row < 0 {
			w.WriteRaw("null")
		} else {
			writeItem(row)
		}
	})
}

func (p predictionResponse) writeJSONMatrix(w encode.Writer, prefix string, values []float64) {
	p.writeJSONRows(w, prefix, func(row int) { w.WriteJSONFloats(encode.SliceRow(values, p.Rows, row)) })
}

// writeJSONValues writes a number for each row or, with several targets, a list.
func (p predictionResponse) writeJSONValues(w encode.Writer, prefix string, values []float64) {
	if len(p.Target.Fields) > 1 {
		p.writeJSONMatrix(w, prefix, values)
	} else {
		p.writeJSONRows(w, prefix, func(row int) { w.WriteFloat(values[row]) })
	}
}

// writeJSONExplanations writes a row's explanation or, with several targets, a list of them.
func (p predictionResponse) writeJSONExplanations(w encode.Writer, row int) {
	explanations := p.getExplanations(row)
	if len(explanations) > 1 {
		w.WriteJSONList(len(explanations), func(k int) { p.writeJSONExplanation(w, row, explanations[k]) })
	} else {
		p.writeJSONExplanation(w, row, explanations[0])
	}
}

func (p predictionResponse) getExplanations(row int) []tabular.Explanation {
	count := len(p.Explanations) / p.Rows
	return p.Explanations[row*count:][:count]
}

func (p predictionResponse) writeJSONExplanation(w encode.Writer, row int, explanation tabular.Explanation) {
	w.WriteRaw(`{"base":`)
	w.WriteFloat(explanation.Base)
	if labels := p.Target.Labels; len(labels) > 0 {
		w.WriteRaw(`,"class":`)
		w.WriteBytes(labels[explanation.Class].JSON)
	}
	w.WriteRaw(`,"contributions":`)
	w.WriteJSONList(len(explanation.Contributions), func(i int) {
		name, cell := p.GetInput(explanation.Contributions[i].Feature, row)
		w.WriteRaw(`{"feature":`)
		w.WriteJSONString(name)
		w.WriteRaw(`,"value":`)
		writeJSONCell(w, cell)
		w.WriteRaw(`,"contribution":`)
		w.WriteFloat(explanation.Contributions[i].Value)
		w.WriteRaw("}")
	})
	w.WriteRaw("}")
}

func (p predictionResponse) writeJSONKept(w encode.Writer) {
	prefix := `,"kept":{`
	for j, name := range p.listKeptNames(nil) {
		w.WriteRaw(prefix)
		w.WriteJSONString(name)
		w.WriteRaw(":")
		cells := p.input.Kept[j].Cells
		w.WriteJSONList(len(cells), func(row int) { writeJSONCell(w, cells[row]) })
		prefix = ","
	}
	w.WriteRaw("}")
}

func writeJSONCell(w encode.Writer, cell table.KeptCell) {
	switch cell.Type {
	case table.JSONString:
		w.WriteJSONString(cell.Text)
	case table.JSONLiteral:
		w.WriteRaw(cell.Text)
	default:
		w.WriteRaw("null")
	}
}

func (p predictionResponse) writeJSONErrors(w encode.Writer) {
	w.WriteRaw(`,"errors":`)
	w.WriteJSONList(len(p.input.RowErrors), func(i int) {
		w.WriteRaw(`{"row":`)
		w.WriteInt(p.input.RowErrors[i].Row)
		w.WriteRaw(`,"message":`)
		w.WriteJSONString(p.input.RowErrors[i].Message)
		w.WriteRaw("}")
	})
}
