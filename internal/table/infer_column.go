package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/radialine/radialine/internal/fault"
)

// buildColumn returns the Column and frees the raw cells.
func (in *typeInferrer) buildColumn(file *fileEvidence) (*Column, error) {
	defer func() { *in.RawColumn = RawColumn{} }()
	c := &Column{Name: in.name, Type: in.inferred}
	if in.inferred != Text && in.inferred != Invalid {
		in.err = in.fillValues(c, file)
		if in.err == nil || fault.KindOf(in.err) != fault.Unprocessable {
			return c, in.err
		}
	}
	in.missing = slices.Concat(in.options.Missing, in.selectTextMarkers(file))
	for _, marker := range in.markers {
		in.missing = appendDistinct(in.missing, marker, math.MaxInt)
	}
	if err := in.encodeLabels(c, unlimitedLabels); err != nil {
		return nil, err
	}
	in.mergeFinalPeriods(c)
	if LooksLikeQuantities(c.Levels) {
		in.warn("read as labels, such as %q; if they are quantities, write them as plain numbers", fault.Truncate(c.Levels[0]))
	}
	c.Field = newTextField(in.name, c.Levels, ParseFormat{Missing: in.missing, KeepCase: in.keepsCase}, in.hasOnlyStrings())
	if in.err != nil {
		c.Type, c.ParseError, in.warnings = Invalid, fault.Message(in.err), nil
	}
	return c, nil
}

// mergeFinalPeriods merges each label such as "Paid." into the same label without the period, if c has that too.
func (in *typeInferrer) mergeFinalPeriods(c *Column) {
	const maxCategories = 1000 // More labels are free text or ids.
	if in.keepsCase || len(c.Levels) > maxCategories || all(c.Levels, func(level string) bool { return trimFinalPeriod(level) == level }) {
		return
	}
	first, byKey, example := make([]int32, len(c.Levels)), make(map[string]int32, len(c.Levels)), ""
	for code, level := range c.Levels {
		key := trimFinalPeriod(FoldKey(level))
		earlier, isSeen := byKey[key]
		if !isSeen {
			first[code], byKey[key] = int32(code), int32(code)
			continue
		}
		first[code] = earlier
		c.Levels[earlier] = trimFinalPeriod(c.Levels[earlier])
		example = cmp.Or(example, c.Levels[earlier])
	}
	if example != "" {
		in.warn(`labels that differ only in a final period are one category, such as %q; keep_case=true keeps them apart`, fault.Truncate(example))
		c.mergeLevels(first)
	}
}

// selectTextMarkers returns the markers of the file's numeric columns that also denote missing values in this text
// column. None, and NA among uppercase codes, are labels if they are far more frequent here than in any numeric column.
func (in *typeInferrer) selectTextMarkers(file *fileEvidence) (selected []string) {
	const minLabelCount, minLabelPercent, minCountRatio = 5, 10, 4
	if len(file.markers) == 0 {
		return nil
	}
	counts, hasLowercase := make([]int, len(file.markers)), false
	for _, text := range in.Texts() {
		if i := slices.Index(file.markers, text); i >= 0 {
			counts[i]++
		} else if !hasLowercase {
			hasLowercase = strings.ContainsFunc(text, unicode.IsLower)
		}
	}
	var found []string
	for i, marker := range file.markers {
		isFrequent := counts[i] >= max(minLabelCount, minCountRatio*file.maxMarkerCount) && 100*counts[i] >= minLabelPercent*len(in.Kinds)
		if (marker == "NA" && !hasLowercase || marker == "None") && isFrequent && in.numbers.failed > 0 {
			in.warn("%q read as a label, since it is far more frequent than among the file's numbers; missing=%[1]s makes it missing", marker)
			continue
		}
		selected = append(selected, marker)
		if counts[i] > 0 {
			found = append(found, marker)
		}
	}
	if len(found) > 0 {
		in.warn("%s read as missing, as among the file's numbers", fault.QuoteTruncated(found))
	}
	return selected
}

func (in *typeInferrer) fillValues(c *Column, file *fileEvidence) (err error) {
	var format ParseFormat
	in.missing = slices.Concat(in.options.Missing, in.markers)
	isDeclaredString := in.hasOnlyStrings() && file.hasTypedNumbers
	k, isUniform := in.findUniformKind()
	err = in.saveSpellings(c, isDeclaredString)
	if err != nil {
		return err
	}
	in.missing = in.options.Missing
	switch in.inferred {
	case Number:
		format, err = in.resolveNumberFormat(&in.numbers)
	case Time:
		format, err = in.resolveTimeFormat(&in.times)
	}
	if err != nil {
		return err
	}
	in.warnParseFormat(format)
	format.Missing = in.options.Missing
	c.Numbers, c.Offsets = clipCapacity(in.Values), in.times.offsets
	if in.inferred == Number {
		format.Domain = inferDomain(c, isDeclaredString)
		in.warnSuspectNumbers(c.Numbers, format.Domain)
	}
	c.setParseFormat(format)
	if in.hasOnlyStrings() {
		c.Labels = Text
	}
	if isUniform && !format.Grouped && k&decimalsMask != ShortestForm {
		c.Decimals = int(k & decimalsMask)
	}
	return nil
}

// saveSpellings stores the labels of a column whose text cannot be reconstructed from its values, or may be codes.
func (in *typeInferrer) saveSpellings(c *Column, isDeclaredString bool) error {
	const maxVersions = 100
	defer func() { in.warnings = nil }()
	isNumber := in.inferred == Number
	switch {
	case isNumber && in.numbers.needsSpelling:
		return in.encodeLabels(c, unlimitedLabels)
	case in.inferred == Time || isNumber && (in.numbers.unit != "" || isDeclaredString || in.format.Abbreviated):
		return in.encodeLabels(c, maxAuxiliaryLabels)
	case isNumber && in.countKind(1) > 0 && in.countKind(2) > 0: // 3.1 and 3.10 have one and two decimals.
		err := in.encodeLabels(c, maxVersions)
		if !isVersionList(c.Levels) {
			c.Codes, c.Levels = nil, nil
		}
		return err
	}
	return nil
}

// findUniformKind returns the kind that all numeric cells have, if there is only one.
func (c *RawColumn) findUniformKind() (shared CellKind, uniform bool) {
	for _, k := range c.iterateKinds() {
		if k >= EmptyCell {
			continue
		}
		if uniform {
			return 0, false
		}
		shared, uniform = k, true
	}
	return shared, uniform
}

// clipCapacity copies values if more than an eighth of their length is unused capacity.
func clipCapacity(values []float64) []float64 {
	if cap(values)-len(values) > len(values)/8 {
		return slices.Clone(values)
	}
	return values
}

func (in *typeInferrer) warnParseFormat(f ParseFormat) {
	switch {
	case f.Decimal == "," && f.Grouped:
		in.warn("read with decimal commas, and points as thousands separators (option decimal)")
	case f.Decimal == ",":
		in.warn("read with decimal commas (option decimal)")
	case f.Grouped:
		in.warn("commas read as thousands separators (option decimal)")
	}
	if in.hasMixedBooleans {
		in.warn("spellings such as t, yes and 1 read as one boolean value; the option categorical keeps them apart")
	}
	if f.Abbreviated {
		in.warn("the suffixes K, M and B read as thousands, millions and billions")
	}
	if f.Unit != "" {
		in.warn("read as numbers, without the unit %q", f.Unit)
	}
	if f.DateOrder != "" && in.options.DateOrder == "" {
		in.warn("dates read in the order %s (option date_order)", f.DateOrder)
	}
	if len(in.markers) > 0 {
		in.warn("%s read as missing", fault.QuoteTruncated(in.markers))
	}
}

// warnSuspectNumbers warns of numbers that may stand for dates or for missing values.
func (in *typeInferrer) warnSuspectNumbers(values []float64, domain Domain) {
	if domain == LargeDomain && looksLikeDateSerials(values) {
		in.warn("read as numbers; if they are a spreadsheet's serial dates, format them as dates")
	}
	if domain != "" && domain != LargeDomain {
		return
	}
	if sentinel, count := FindSentinel(values); count > 0 {
		in.warn("%s recurs apart from all other values; if it means no value, pass missing=%[1]s", formatNumber(ShortestForm, sentinel))
	}
}

// looksLikeDateSerials reports whether values are all integers that a spreadsheet would show as 2000 to 2039.
func looksLikeDateSerials(values []float64) bool {
	const minRows, firstSerial, lastSerial = 10, 36526, 51135
	return len(values) >= minRows && all(values, func(v float64) bool {
		return math.IsNaN(v) || v >= firstSerial && v <= lastSerial && v == math.Trunc(v)
	})
}
