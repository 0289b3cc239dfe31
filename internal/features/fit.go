package features

import (
	"cmp"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// The limits of a one-hot code. A column with up to minLevels categories keeps them all. Any other keeps
// those that occur minCommonCount times, up to maxOneHotLevels, or fewer if the table's one-hot inputs
// would exceed maxOneHotCells.
const (
	minLevels       = 32
	minCommonCount  = 3
	maxOneHotLevels = 256
	maxOneHotCells  = 1 << 24
)

// A one-hot code lets a network learn a category's interactions with other inputs, but is wide, and noisy for
// infrequent categories. So past maxSparseLevels it needs minRowsPerLevel on average, or target encoding replaces it.
const maxSparseLevels, minRowsPerLevel = 64, 20

// maxRareCategories bounds Categories.Rare, which only serves to tell rare categories from unseen ones.
const maxRareCategories = 20_000

// encoderBuilder holds the state that the features of one encoder share.
type encoderBuilder struct {
	options   SelectionOptions
	maxLevels int
	// missingPatterns holds the missingHash of each column so far. Columns with the same missing cells
	// share one indicator, since duplicate indicators would dominate distances.
	missingPatterns map[uint64]bool
}

// fitEncoder builds the encoder for the profiled columns. It leaves the supervised encodings unfitted.
func fitEncoder(profiles []profile, rowCount int, options SelectionOptions) *Encoder {
	highCardinalityCount := 0
	for i := range profiles {
		if profiles[i].distinctCount > minLevels {
			highCardinalityCount++
		}
	}
	b := encoderBuilder{options: options, missingPatterns: map[uint64]bool{}}
	b.maxLevels = min(max(maxOneHotCells/(rowCount*max(highCardinalityCount, 1)), minLevels), maxOneHotLevels)
	features := make([]Feature, len(profiles))
	for i := range profiles {
		features[i] = b.newFeature(&profiles[i])
	}
	return newEncoder(features)
}

// newFeature selects and fits a column's encoding.
func (b *encoderBuilder) newFeature(p *profile) Feature {
	f := Feature{Field: p.field}
	switch {
	case p.field.Type == table.Boolean:
		f.Range, f.Encoding = Range{Mean: p.mean, Max: 1}, fitBoolean(p)
	case p.field.Type != table.Text:
		hasIndicator := !b.options.Textbook && p.isOftenMissing() && !b.missingPatterns[p.missingHash]
		b.missingPatterns[p.missingHash] = true
		scaled := fitScaled(p, b.options.Scale, hasIndicator)
		f.Range, f.Encoding = Range{p.low, p.mean, p.high}, scaled
		if p.field.Type == table.Time && !b.options.Textbook {
			f.Encoding = fitCalendar(p, scaled)
		}
	case p.isFreeText:
		f.Encoding = &textEncoding{Outputs: b.options.Target.listOutputNames()}
	case p.distinctCount == 2:
		f.Categories, f.Encoding = fitBipolar(p)
	case b.needsTargetEncoding(p):
		f.Categories, f.Encoding = newTargetEncoding(p, b.options.Target)
	default:
		f.Categories, f.Encoding = fitOneHot(p, b.maxLevels)
	}
	return f
}

func (b *encoderBuilder) needsTargetEncoding(p *profile) bool {
	maxLevels := min(b.maxLevels, max(maxSparseLevels, p.presentCount/minRowsPerLevel))
	return p.distinctCount > maxLevels && !b.options.Textbook && b.options.Target.Outputs() <= maxTargetOutputs
}

// selectCategories makes levels of the most frequent categories: at least minLevels, and up to maxLevels
// of those that occur minCount times. It also returns each level's count.
func (p *profile) selectCategories(maxLevels, minCount int) (categories *Categories, counts []int) {
	codes := p.listSortedCodes()
	slices.SortStableFunc(codes, func(a, b int) int { return cmp.Compare(p.counts[b], p.counts[a]) })
	n := min(maxLevels, len(codes))
	for n > minLevels && p.counts[codes[n-1]] < minCount {
		n--
	}
	sortLabels(codes[:n], p.levels)
	categories = &Categories{Levels: table.Gather(p.levels, codes[:n]), RareTruncated: len(codes)-n > maxRareCategories}
	if !categories.RareTruncated {
		categories.Rare = table.Gather(p.levels, codes[n:])
	}
	return categories, table.Gather(p.counts, codes[:n])
}

// listSortedCodes returns the codes of the categories that occur, in label order.
func (p *profile) listSortedCodes() []int {
	codes := make([]int, 0, p.distinctCount)
	for code, count := range p.counts {
		if count > 0 {
			codes = append(codes, code)
		}
	}
	sortLabels(codes, p.levels)
	return codes
}
