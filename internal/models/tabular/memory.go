package tabular

import "github.com/radialine/radialine/internal/models/learn"

// SetWorkspaceBytes sets learn.Limits.WorkspaceBytes for EstimateMemory and Train.
func (p *Plan) SetWorkspaceBytes(bytes int64) { p.options.Limits.WorkspaceBytes = bytes }

// EstimateMemory returns the bytes that training with c needs in addition to the table. It fails if
// c's params are invalid for the data or exceed a limit. isCompared is true if c is one of several candidates.
func (p *Plan) EstimateMemory(c Candidate, isCompared bool) (int64, error) {
	leastRows := (1 - p.ValidationFraction) * float64(p.Rows.Count)
	if p.Split.hasKnownGroups() {
		leastRows *= 1 - p.ValidationFraction
	}
	if isCompared {
		leastRows = (1 - innerFraction) * min(leastRows, maxSelectionRows)
	}
	fitBytes, err := c.Algorithm.Check(learn.DatasetShape{
		Task: p.Task, Rows: p.Rows.Count, Inputs: p.Encoder.Inputs, Outputs: p.Target.Outputs(),
		HeldOutRows: p.Rows.Count - max(int(leastRows), 1), Columns: len(p.columns),
		Loss: p.options.Loss, IsWeighted: p.outcomes.Weights != nil, Textbook: p.options.Textbook, Limits: p.options.Limits,
	}, c.Params)
	if c.Algorithm.Describe().RefitsFromScratch && p.ValidationFraction > 0 {
		fitBytes *= 2 // see fitConcurrently
	}
	if p.Encoder.IsSupervised() {
		fitBytes += p.Encoder.EstimateFitBytes(p.columns, p.Rows.Count) + 8*int64(p.Rows.Count)*int64(p.Encoder.Inputs) // see training.finalX
	}
	if from := p.options.From; from != nil {
		// A stored weight takes at least 4 bytes, and an update holds two copies of the network, in each of two fits.
		shape := learn.DatasetShape{Rows: p.Rows.Count, Inputs: p.Encoder.Inputs, Outputs: p.Target.Outputs()}
		fitBytes += learn.EstimateUpdateBytes(shape, from.savedBytes/4) + 4*from.Bytes()
	}
	// The encoded inputs and targets, the row lists, and the scores and probabilities of the evaluated rows.
	const fixedBytes, rowListCount, scoreCopies = 2 << 20, 8, 4
	rows, outputs := int64(p.Rows.Count), int64(p.Target.Outputs())
	scoredRows := int64(p.ValidationFraction*float64(rows)) + min(rows, trainSampleRows)
	return fixedBytes + fitBytes + 8*(rows*(int64(p.Encoder.Inputs)+outputs+rowListCount)+scoreCopies*scoredRows*(outputs+1)), err
}
