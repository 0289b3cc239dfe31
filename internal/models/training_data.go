package models

import (
	"math/rand/v2"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// TrainingData gives the promotion rule access to the table that a model was just trained on.
type TrainingData struct {
	// IsWarmStart is true if the table holds only the rows that were added to an earlier model.
	IsWarmStart bool

	table   *table.Table
	options Options
	// rows and holdout are set for a tabular model. holdout is nil without validation.
	rows    features.Rows
	holdout *tabular.Holdout
	// sample caches the result of SampleRows.
	sample *table.Table
}

// TrainingData returns nil for a model that was loaded. Otherwise the model keeps its table in memory.
func (m *Model) TrainingData() *TrainingData { return m.trainingData }

// IsIgnored reports whether the options ignore or features exclude a column.
func (d *TrainingData) IsIgnored(column string) bool {
	finder := features.NewColumnFinder(d.table)
	ignored, _ := finder.Find("ignore", d.options.Ignore) // Planning has validated the names.
	for _, i := range ignored {
		if table.FindName([]string{d.table.Columns[i].Name}, column) == 0 {
			return true
		}
	}
	return len(d.options.Features) > 0
}

// SampleRows returns a random sample of the rows that have a target. Calls share it, and must not be concurrent.
func (d *TrainingData) SampleRows() *table.Table {
	if d.sample == nil {
		d.sample = d.table.TakeRows(d.rows.Subset(d.sampleIndexes(d.rows.Count)).Indexes)
	}
	return d.sample
}

// SampleValidationRows returns a random sample of the validation rows, with their out-of-sample
// predictions. Without validation, it returns SampleRows and nil.
func (d *TrainingData) SampleValidationRows() (*table.Table, *eval.Set) {
	if d.holdout == nil {
		return d.SampleRows(), nil
	}
	indexes := d.sampleIndexes(len(d.holdout.TableRows))
	return d.table.TakeRows(table.Gather(d.holdout.TableRows, indexes)), new(d.holdout.Set.Take(indexes))
}

// sampleIndexes returns a seeded sample of [0, n), of a size that bounds the copy of a wide table.
func (d *TrainingData) sampleIndexes(n int) []int {
	const maxCells, minRows, maxRows = 1 << 19, 256, 8192
	size := min(max(maxCells/len(d.table.Columns), minRows), maxRows)
	return features.SampleIndexes(n, size, rand.New(rand.NewPCG(uint64(d.options.Seed), 0)))
}
