package api

import (
	"bufio"
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/encode"
	"github.com/radialine/radialine/internal/parallel"
)

// writeCSV writes the kept columns, the result columns and, with on_error=null, the column error.
func (p predictionResponse) writeCSV(w encode.Writer) {
	names := p.listResultNames()
	emptyResult := strings.Repeat(",", len(names)-1)
	if p.hasErrors {
		names = append(names, "error")
	}
	w.WriteCSVHeader(slices.Concat(p.listKeptNames(names), names))
	if !p.hasErrors && len(p.input.Kept) == 0 && p.Explanations == nil {
		writeInParallel(w, p.Rows, p.computeMaxResultBytes(len(names)), func(w encode.Writer, row int) {
			p.writeCSVResult(w, row)
			w.WriteRaw("\n")
		})
		return
	}
	cursor := rowCursor{rowErrors: p.input.RowErrors}
	for inputRow := range p.countInputRows() {
		for _, column := range p.input.Kept {
			writeOptionalCSVText(w, column.Cells[inputRow].Text)
			w.WriteRaw(",")
		}
		row, message := cursor.advance(inputRow)
		if row < 0 {
			w.WriteRaw(emptyResult)
		} else {
			p.writeCSVResult(w, row)
		}
		if p.hasErrors {
			w.WriteRaw(",")
			writeOptionalCSVText(w, message)
		}
		if w.WriteByte('\n') != nil {
			return
		}
	}
}

// computeMaxResultBytes bounds the length of a line of numbers and at most one label.
func (p predictionResponse) computeMaxResultBytes(columnCount int) int {
	const maxNumberBytes = len("-0.0000012345678901234567,")
	maxLabelBytes := 0
	for _, label := range p.Target.Labels {
		maxLabelBytes = max(maxLabelBytes, 2*len(label.Text)) // Quotes are doubled.
	}
	return columnCount*maxNumberBytes + maxLabelBytes
}

// writeInParallel writes rows in order, and stops after a write error. It formats a long response on several cores,
// in a constant amount of memory. maxRowBytes bounds the output of writeRow.
func writeInParallel(w encode.Writer, rowCount, maxRowBytes int, writeRow func(w encode.Writer, row int)) {
	const blockCount, blockBytes = 8, 48 << 10
	blockRows, start := max(1, blockBytes/maxRowBytes), 0
	var blocks [blockCount]bytes.Buffer
	for ; maxRowBytes <= blockBytes && rowCount-start >= blockCount*blockRows; start += blockCount * blockRows {
		_ = parallel.For(context.Background(), blockCount, func(i int) {
			blocks[i].Reset()
			blocks[i].Grow(blockBytes)
			blockWriter := encode.Writer{Writer: bufio.NewWriter(&blocks[i])}
			for row := range blockRows {
				writeRow(blockWriter, start+i*blockRows+row)
			}
			_ = blockWriter.Flush() // A bytes.Buffer cannot fail.
		})
		for i := range blocks {
			if _, err := w.Write(blocks[i].Bytes()); err != nil {
				return
			}
		}
	}
	for row := start; row < rowCount; row++ {
		writeRow(w, row)
		if _, err := w.Write(nil); err != nil { // It returns the sticky error.
			return
		}
	}
}

// writeOptionalCSVText writes empty text without quotes, so that databases import it as null.
func writeOptionalCSVText(w encode.Writer, text string) {
	if text != "" {
		w.WriteCSVText(text)
	}
}

func (p predictionResponse) writeCSVResult(w encode.Writer, row int) {
	if labels := p.Target.Labels; len(labels) > 0 {
		w.WriteCSVText(labels[p.Classes[row]].Text)
		w.AppendCSVFloats(encode.SliceRow(p.Probabilities, p.Rows, row)...)
	} else {
		w.WriteCSVFloats(encode.SliceRow(p.Values, p.Rows, row))
	}
	for _, values := range [...][]float64{p.Lower, p.Upper, p.Scores} {
		if values != nil {
			w.AppendCSVFloats(encode.SliceRow(values, p.Rows, row)...)
		}
	}
	if p.Explanations == nil {
		return
	}
	for _, explanation := range p.getExplanations(row) {
		w.AppendCSVFloats(explanation.Base)
		for _, contribution := range explanation.Contributions {
			name, _ := p.GetInput(contribution.Feature, row)
			w.WriteRaw(",")
			w.WriteCSVText(name)
			w.AppendCSVFloats(contribution.Value)
		}
	}
}

// listResultNames names the columns of writeCSVResult.
func (p predictionResponse) listResultNames() []string {
	names := []string{"prediction"}
	if targets := p.entry.Model.Report().Target; len(targets) > 1 {
		names = slices.Clone(targets)
	}
	for _, label := range p.Target.Labels {
		names = append(names, "probability_"+label.Text)
	}
	if p.Lower != nil {
		names = slices.Concat(names, p.repeatForTargets("lower"), p.repeatForTargets("upper"))
	}
	if p.Scores != nil {
		for output := range p.Target.Outputs() {
			names = append(names, "score_"+strconv.Itoa(output+1))
		}
	}
	if p.Explanations != nil {
		explanationNames := []string{"base"}
		for i := range p.ContributionCount {
			explanationNames = append(explanationNames, "feature_"+strconv.Itoa(i+1), "contribution_"+strconv.Itoa(i+1))
		}
		names = append(names, p.repeatForTargets(explanationNames...)...)
	}
	return names
}

// repeatForTargets returns names or, with several targets, NAME_TARGET for each target and then each name.
func (p predictionResponse) repeatForTargets(names ...string) (repeated []string) {
	if len(p.Target.Fields) == 1 {
		return names
	}
	for _, target := range p.Target.Fields {
		for _, name := range names {
			repeated = append(repeated, name+"_"+target.Name)
		}
	}
	return repeated
}
