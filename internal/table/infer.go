package table

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/radialine/radialine/internal/parallel"
)

// A typeInferrer infers the type of one training column.
type typeInferrer struct {
	columnParser
	inferred         Type
	numbers          numberScan
	times            timeScan
	markers          []string // the missing-value markers found in the column
	hasMixedBooleans bool     // the column has spellings besides true and false
	err              error
}

// fileEvidence is what a file's numeric columns show about how to read its other columns.
type fileEvidence struct {
	markers        []string // the missing-value markers in use
	maxMarkerCount int      // the largest number of them in one column
	// hasTypedNumbers is true if a format that distinguishes numbers from strings has a column of numbers.
	hasTypedNumbers bool
}

func (f *fileEvidence) addNumberColumn(in *typeInferrer) {
	for _, marker := range in.markers {
		f.markers = appendDistinct(f.markers, marker, maxMarkers)
	}
	f.maxMarkerCount = max(f.maxMarkerCount, in.numbers.markerCount)
	f.hasTypedNumbers = f.hasTypedNumbers || in.HasLiterals && !in.builder.IsSpreadsheet
}

// Build drops the rows that are not data, infers each column's type and returns the table.
func (b *Builder) Build(ctx context.Context, o *Options) (*Table, error) {
	if err := cmp.Or(b.checkRowErrors(), b.checkDuplicateNames()); err != nil {
		return nil, err
	}
	if err := parallel.For(ctx, len(b.Columns), func(j int) { b.Columns[j].parseStrings() }); err != nil {
		return nil, err
	}
	b.dropNonDataRows()
	return b.inferTypes(ctx, o)
}

// inferTypes infers every column's type. It takes two passes, because the missing-value markers and decimal
// separators of the numeric columns affect how the other columns are parsed.
func (b *Builder) inferTypes(ctx context.Context, o *Options) (*Table, error) {
	inferrers := b.newInferrers(o)
	if err := parallel.For(ctx, len(inferrers), func(j int) { inferrers[j].inferType() }); err != nil {
		return nil, err
	}
	var file fileEvidence
	for j := range inferrers {
		in := &inferrers[j]
		if in.inferred == Number && in.numbers.parsed > 0 {
			b.hasDecimalCommas = b.hasDecimalCommas || in.numbers.styleCounts[decimalComma] > 0
			b.hasDecimalPoints = b.hasDecimalPoints || in.numbers.styleCounts[decimalPoint] > 0
			file.addNumberColumn(in)
		}
	}
	columns, errs := make([]*Column, len(inferrers)), make([]error, len(inferrers))
	err := parallel.For(ctx, len(inferrers), func(j int) { columns[j], errs[j] = inferrers[j].buildColumn(&file) })
	err = errors.Join(err, errors.Join(errs...))
	if err != nil {
		return nil, err
	}
	t := &Table{Rows: b.Rows, positions: b.Positions}
	for j, c := range columns {
		if b.Names[j] != "" || b.shouldKeepUnnamed(j, c) {
			t.Columns = append(t.Columns, c)
			b.columnWarnings.addAll(c.Name, inferrers[j].warnings)
		}
	}
	t.Warnings = b.Warnings()
	return t, nil
}

func (b *Builder) newInferrers(o *Options) []typeInferrer {
	names := b.ResolveNames()
	inferrers := make([]typeInferrer, len(names))
	for j, name := range names {
		inferrers[j].columnParser = columnParser{RawColumn: &b.Columns[j], builder: b, name: name, options: o, missing: o.Missing}
		inferrers[j].keepsCase = o.KeepCase != nil && *o.KeepCase
	}
	if len(o.Categorical) > 0 {
		index := NewIndex(names)
		for _, name := range o.Categorical {
			if j := index.Find(name); j >= 0 {
				inferrers[j].inferred = Text
			}
		}
	}
	return inferrers
}

func (in *typeInferrer) inferType() {
	in.clearSentinelCells()
	in.err = in.checkScalar()
	if in.err != nil {
		in.inferred = Invalid
		return
	}
	in.numbers = in.scanNumbers()
	if in.numbers.failed == 0 && in.inferred == Text && in.numbers.parsed > 0 {
		in.markers = in.numbers.markers
	}
	if in.inferred == Text {
		return
	}
	in.tryAbbreviatedNumbers()
	if in.numbers.failed == 0 {
		in.inferred, in.markers = Number, in.numbers.markers
		return
	}
	in.times = in.scanTimes(in.getPreferredOrder())
	in.tryLocales()
	if in.times.failed == 0 {
		in.inferred, in.markers = Time, in.times.markers
		return
	}
	if all(in.numbers.failedTexts, func(text string) bool { _, ok := parseBoolean(text); return ok }) {
		booleans, spellings := in.scanBooleans()
		if booleans.failed == 0 && spellings.isBooleanColumn(in.hasOnlyStrings()) {
			in.inferred, in.markers, in.hasMixedBooleans = Boolean, booleans.markers, spellings&^falseTrueSpellings != 0
			return
		}
	}
	in.inferMixedType()
}

// tryAbbreviatedNumbers enables suffixes such as K if the column then looks continuous. A few values such as 2B
// and 3B are more probably codes.
func (in *typeInferrer) tryAbbreviatedNumbers() {
	if !slices.ContainsFunc(in.numbers.failedTexts, func(text string) bool { _, ok := parseAbbreviatedNumber(text); return ok }) {
		return
	}
	original := slices.Clone(in.Values)
	in.format.Abbreviated = true
	scan := in.scanNumbers()
	_, hasManyValues := in.classifyValues()
	hasDecimals := scan.styleCounts[decimalPoint]+scan.styleCounts[decimalComma] > 0
	if scan.failed < scan.parsed/10+1 && (hasManyValues || hasDecimals) {
		in.numbers = scan
		return
	}
	in.format.Abbreviated = false
	copy(in.Values, original)
}

// tryLocales selects the locale in which the most cells are dates, if nearly all are. Labels such as "Pro 2020" are
// months in some locale, so dates without a day must cover several months.
func (in *typeInferrer) tryLocales() {
	const minMonths = 3
	if len(in.times.failedTexts) == 0 {
		return
	}
	locales := listLocales(in.times.failedTexts[0])
	if len(locales) == 0 {
		return
	}
	original, minFailed, bestLocale := slices.Clone(in.Values), in.times.failed, ""
	var bestMonths uint
	for _, locale := range locales {
		in.format.Locale = locale
		scan := in.scanTimes(in.getPreferredOrder())
		months := collectMonths(in.Values)
		copy(in.Values, original)
		switch {
		case scan.failed > scan.parsed/20 || scan.form == MonthForm && bits.OnesCount(months) < minMonths:
		case scan.failed < minFailed:
			minFailed, bestLocale, bestMonths = scan.failed, locale, months
		case scan.failed == minFailed && months != bestMonths:
			bestLocale = "" // The locales disagree: listopad is October in Croatian and November in Polish.
		}
	}
	in.format.Locale = bestLocale
	in.times = in.scanTimes(in.getPreferredOrder())
}

// collectMonths returns the bit set of the months of the year among times in Unix seconds.
func collectMonths(times []float64) (months uint) {
	for _, seconds := range times {
		if !math.IsNaN(seconds) {
			months |= 1 << secondsToTime(seconds).Month()
		}
	}
	return months
}

// inferMixedType distinguishes a value column with a few invalid cells from a text column in which some labels
// parse as values.
func (in *typeInferrer) inferMixedType() {
	best, description := in.numbers.parseCounts, numberTypeName
	if in.times.parsed > in.numbers.parsed {
		best, description = in.times.parseCounts, timeTypeName
	}
	isContinuous, hasManyValues := in.classifyValues()
	fraction := float64(best.failed) / float64(best.parsed+best.failed)
	hasFewTexts := len(best.failedTexts) < maxFailedTexts
	isInvalid := fraction <= 0.05 || fraction <= 0.5 && (best.failed <= 2 || isContinuous && (hasFewTexts || fraction <= 0.1)) || hasManyValues && hasFewTexts
	if isInvalid {
		in.inferred, in.err = Invalid, in.rejectFailures(best, description)
		return
	}
	in.inferred = Text
	if fraction <= 0.5 {
		in.warn("read as labels, since %d of %d cells are not %s, such as %s", best.failed, best.parsed+best.failed, description, in.describeCell(best.firstFailedRow))
	}
}

// classifyValues describes the parsed values: isContinuous if they are times, fractional or of high
// cardinality, and hasManyValues if more than maxCodes are distinct.
func (in *typeInferrer) classifyValues() (isContinuous, hasManyValues bool) {
	const maxCodes = 10
	var distinct []float64
	for _, v := range in.Values {
		if math.IsNaN(v) || slices.Contains(distinct, v) {
			continue
		}
		distinct = append(distinct, v)
		if len(distinct) > maxCodes {
			return true, true
		}
		isContinuous = isContinuous || v != math.Trunc(v)
	}
	return isContinuous || in.times.parsed > 0, false
}

func (c *RawColumn) hasOnlyStrings() bool { return c.HasStrings && !c.HasLiterals }
