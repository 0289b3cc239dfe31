package table

import (
	"encoding/json/jsontext"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/radialine/radialine/internal/fault"
)

const (
	unlimitedLabels = math.MaxInt32
	// maxAuxiliaryLabels limits the labels that a non-text column stores for AsText.
	maxAuxiliaryLabels = 1000
	// Memory is reserved once per labelsPerReservation new labels, at bytesPerLabel each.
	labelsPerReservation = 1 << 14
	bytesPerLabel        = 128
)

// A labelEncoder assigns a code to each distinct label.
type labelEncoder struct {
	*columnParser
	levels []string
	// byText and byNumber cache the code of each raw cell. byNormalized is keyed by NormalizeName.
	byText, byNormalized map[string]int32
	byNumber             map[numberKey]int32
}

type numberKey struct {
	kind CellKind
	bits uint64
}

func newLabelEncoder(p *columnParser) labelEncoder {
	return labelEncoder{columnParser: p, byText: map[string]int32{}, byNormalized: map[string]int32{}, byNumber: map[numberKey]int32{}}
}

// encodeLabels sets c.Codes and c.Levels. It sets neither if there are more than limit labels.
func (p *columnParser) encodeLabels(c *Column, limit int) error {
	l := newLabelEncoder(p)
	codes, rest, checked := make([]int32, len(p.Kinds)), p.Text, 0
	var cache *labelCache
	if len(codes) >= minCachedRows {
		cache = new(labelCache)
	}
	for row := 0; row < len(codes); {
		count := 0
		if cache != nil {
			count, rest = cache.encodeTexts(&l, codes[row:], p.Kinds[row:], rest)
		}
		if count == 0 {
			codes[row], rest = l.encodeCell(row, rest)
			count = 1
		}
		row += count
		if len(l.levels) > limit {
			return nil
		}
		if len(l.levels) > checked+labelsPerReservation {
			if err := p.builder.Memory.Add(labelsPerReservation * bytesPerLabel); err != nil {
				return err
			}
			checked += labelsPerReservation
		}
	}
	c.Codes, c.Levels = codes, l.levels
	p.foldCase(c)
	return nil
}

// encodeCell returns the code of a row, and rest without that row's text.
func (l *labelEncoder) encodeCell(row int, rest []byte) (int32, []byte) {
	switch k := l.Kinds[row]; {
	case k == TextCell:
		text, rest := CutText(rest)
		return l.encodeText(text), rest
	case k < EmptyCell || k >= localTimeCell:
		return l.encodeNumber(k, l.Values[row]), rest
	}
	return -1, rest
}

func (l *labelEncoder) encodeText(text string) int32 {
	code, seen := l.byText[text]
	if !seen {
		code = l.encodeLabel(text)
		l.byText[text] = code
	}
	return code
}

func (l *labelEncoder) encodeNumber(k CellKind, value float64) int32 {
	number := numberKey{k, math.Float64bits(value)}
	code, seen := l.byNumber[number]
	if !seen {
		code = l.encodeLabel(formatCell(k, value))
		l.byNumber[number] = code
	}
	return code
}

func (l *labelEncoder) encodeLabel(text string) int32 {
	if slices.Contains(l.missing, text) {
		return -1
	}
	if l.format.Numeric {
		if IsMissingMarker(text) {
			return -1
		}
		text = l.format.resolveLabel(text)
	}
	key := NormalizeName(text)
	if l.trained == nil {
		key = trimZeroFraction(key)
	}
	code, seen := l.byNormalized[key]
	if !seen {
		code = int32(len(l.levels))
		l.byNormalized[key] = code
		l.levels = append(l.levels, strings.Clone(strings.ReplaceAll(text, "\x00", "")))
	}
	return code
}

// resolveLabel returns the training label that is numerically equal to text.
func (f *ParseFormat) resolveLabel(text string) string {
	if label, ok := f.Numerals[text]; ok {
		return label
	}
	number, ok := canonicalizeNumber(text)
	if !ok {
		return text
	}
	if label, ok := f.Numerals[number]; ok {
		return label
	}
	return number
}

// canonicalizeNumber returns the shortest spelling of a number. Integers keep all their digits.
func canonicalizeNumber(text string) (string, bool) {
	if isDigits(text) {
		return strings.TrimLeft(text[:len(text)-1], "0") + text[len(text)-1:], true
	}
	n, ok := parseNumber(text)
	if !ok || math.Abs(n.value) >= 1<<53 {
		return text, ok
	}
	return formatNumber(ShortestForm, n.value+0), true
}

// newTextField returns the Field of a text column, and lowercases levels if all are booleans. quoted is true
// if the source format typed the cells as strings.
func newTextField(name string, levels []string, format ParseFormat, quoted bool) Field {
	f := Field{Name: name, Type: Text}
	format.Numerals, format.Numeric = indexNumericLabels(levels)
	switch {
	case quoted || len(levels) == 0:
	case format.Numeric && !isVersionList(levels) && all(levels, func(level string) bool { return jsontext.Value(level).IsValid() }):
		f.Labels = Number
	case !format.KeepCase && all(levels, IsBoolean):
		f.Labels = Boolean
		for i := range levels {
			levels[i] = FoldKey(levels[i])
		}
	}
	f.setParseFormat(format)
	return f
}

func indexNumericLabels(levels []string) (numerals map[string]string, numeric bool) {
	first := map[string]string{}
	for _, level := range levels {
		number, ok := canonicalizeNumber(level)
		if !ok {
			return nil, false
		}
		other, shared := first[number]
		if !shared {
			first[number] = level
		}
		if numerals == nil && (shared || number != level) {
			numerals = map[string]string{}
		}
		if shared { // 3.1 and 3.10 are distinct labels, so each maps to itself.
			numerals[other], numerals[level] = other, level
		} else if number != level {
			numerals[number] = level
		}
	}
	return numerals, len(levels) > 0
}

func all[T any](values []T, test func(T) bool) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !test(v) })
}

// trimZeroFraction returns the integer for a text such as 1.0, and any other text unchanged. 1.000 is unchanged,
// because it may be one thousand.
func trimZeroFraction(text string) string {
	integerPart, fraction, _ := strings.Cut(text, ".")
	if (fraction == "0" || fraction == "00") && isDigits(strings.TrimPrefix(integerPart, "-")) {
		return integerPart
	}
	return text
}

// FoldKey returns the same string for all spellings of one of the field's labels.
func (f *Field) FoldKey(label string) string {
	if f.ParseFormat().KeepCase {
		return NormalizeName(label)
	}
	return FoldKey(label)
}

// foldCase merges the labels of c that differ only in letter case, unless case is significant in the column.
func (p *columnParser) foldCase(c *Column) {
	if len(c.Levels) < 2 || p.keepsCase {
		return
	}
	// first maps each level to the earliest level with the same FoldKey.
	first, byKey := make([]int32, len(c.Levels)), make(map[string]int32, len(c.Levels))
	var variants []int32
	for code, level := range c.Levels {
		key := FoldKey(level)
		if earlier, seen := byKey[key]; seen {
			first[code] = earlier
			variants = append(variants, int32(code))
		} else {
			first[code], byKey[key] = int32(code), int32(code)
		}
	}
	if len(variants) == 0 {
		return
	}
	if p.trained == nil {
		firstLabel, variantLabel := fault.Truncate(c.Levels[first[variants[0]]]), fault.Truncate(c.Levels[variants[0]])
		p.keepsCase = p.options.KeepCase == nil && isCaseSignificant(c, variants, first)
		if p.keepsCase {
			p.warn("letter case distinguishes labels, such as %q and %q; keep_case=false makes them one category", firstLabel, variantLabel)
			return
		}
		p.warn("labels that differ only in letter case are one category, such as %q and %q; keep_case=true keeps them apart", firstLabel, variantLabel)
	}
	c.mergeLevels(first)
}

// isCaseSignificant distinguishes case-sensitive codes (hid, hId, had, hAd) from inconsistent capitalization.
// Several labels must have variants of similar frequency, and no variant may be all uppercase or differ only
// in a word's first letter.
func isCaseSignificant(c *Column, variants, first []int32) bool {
	const minRows, maxImbalance = 5, 3
	counts := make([]int, len(c.Levels))
	for _, code := range c.Codes {
		if code >= 0 {
			counts[code]++
		}
	}
	titleCase := cases.Title(language.Und, cases.NoLower)
	isSignificant := func(code int32) bool {
		firstLabel, variantLabel := NormalizeName(c.Levels[first[code]]), NormalizeName(c.Levels[code])
		minCount, maxCount := min(counts[first[code]], counts[code]), max(counts[first[code]], counts[code])
		return minCount >= minRows && maxCount <= maxImbalance*minCount &&
			firstLabel != strings.ToUpper(firstLabel) && variantLabel != strings.ToUpper(variantLabel) && titleCase.String(firstLabel) != titleCase.String(variantLabel)
	}
	isOtherLabel := func(code int32) bool { return first[code] != first[variants[0]] }
	return all(variants, isSignificant) && slices.ContainsFunc(variants, isOtherLabel)
}

// mergeLevels replaces each level i by level first[i], where first[i] <= i.
func (c *Column) mergeLevels(first []int32) {
	renumbered, retained := make([]int32, len(first)), c.Levels[:0]
	for code, level := range c.Levels {
		if int(first[code]) == code {
			renumbered[code] = int32(len(retained))
			retained = append(retained, level)
		} else {
			renumbered[code] = renumbered[first[code]]
		}
	}
	for row, code := range c.Codes {
		if code >= 0 {
			c.Codes[row] = renumbered[code]
		}
	}
	c.Levels = retained
}
