package drift

import (
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/features"
)

// Validate checks that a loaded baseline has a consistent histogram for each feature and output. A nil
// baseline is valid.
func (b *Baseline) Validate(encoder *features.Encoder, target *features.Target) error {
	if b == nil {
		return nil
	}
	outputCount, classCount := len(target.Fields), len(target.Labels)
	if classCount > 0 && len(b.Outputs) > 1 { // a numeric histogram for each class's probability
		outputCount, classCount = classCount, 0
	}
	if len(b.Inputs) != len(encoder.Features) || len(b.Outputs) != outputCount {
		return fmt.Errorf("the drift baseline has %d inputs and %d outputs, expected %d and %d", len(b.Inputs), len(b.Outputs), len(encoder.Features), outputCount)
	}
	for i, f := range encoder.Features {
		categoryCount := 0
		if f.Categories != nil {
			categoryCount = f.Categories.Count()
		}
		if !b.Inputs[i].isValid(categoryCount) {
			return fmt.Errorf("the drift histogram of feature %.80q is inconsistent", f.Field.Name)
		}
	}
	for i := range b.Outputs {
		if !b.Outputs[i].isValid(classCount) {
			return fmt.Errorf("the drift histogram of output %d is inconsistent", i)
		}
	}
	return nil
}

// isValid checks a histogram of categoryCount categories, or of a number if categoryCount is 0.
func (h *Histogram) isValid(categoryCount int) bool {
	areCountsValid := func(counts []int) bool {
		const maxCount = 1 << 40
		return len(counts) == len(h.Counts) && features.Sum(counts) > 0 && slices.Min(counts) >= 0 && slices.Max(counts) < maxCount
	}
	if !areCountsValid(h.Counts) || h.HeldOut != nil && !areCountsValid(h.HeldOut) {
		return false
	}
	if categoryCount == 0 {
		return h.Groups == nil && len(h.Edges) < maxEdges && len(h.Counts) == len(h.Edges)+2
	}
	return len(h.Groups) == categoryCount && int(slices.Max(h.Groups)) < len(h.Counts)
}
