package table

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// FindName returns the index of name in names, or -1. It prefers an exact match, then a unique match that
// differs in whitespace or Unicode form, then a unique match that differs in letter case.
func FindName(names []string, name string) int {
	i := slices.Index(names, name)
	if i >= 0 {
		return i
	}
	return NewIndex(names).Find(name)
}

// Index performs FindName lookups in constant time.
type Index struct{ exact, normalized, folded map[string]int }

// NewIndex returns an Index of names.
func NewIndex(names []string) Index {
	index := Index{map[string]int{}, map[string]int{}, map[string]int{}}
	for i, name := range slices.Backward(names) {
		index.exact[name] = i
		addUniqueKey(index.normalized, NormalizeName(name), i)
		addUniqueKey(index.folded, FoldKey(name), i)
	}
	return index
}

func addUniqueKey(positions map[string]int, key string, i int) {
	if _, shared := positions[key]; shared {
		i = -1
	}
	positions[key] = i
}

// Find returns the index of name by the rule of FindName, or -1.
func (x Index) Find(name string) int {
	if i, ok := x.exact[name]; ok {
		return i
	}
	if i, ok := x.normalized[NormalizeName(name)]; ok {
		return i
	}
	if i, ok := x.folded[FoldKey(name)]; ok {
		return i
	}
	return -1
}

// FoldKey returns the same string for labels that differ only in spaces, Unicode form or letter case.
func FoldKey(label string) string {
	if isNormalizedASCII(label) {
		return strings.ToLower(label)
	}
	return norm.NFC.String(cases.Fold().String(NormalizeName(label)))
}

// trimFinalPeriod removes a period that ends label after a letter.
func trimFinalPeriod(label string) string {
	trimmed, hasPeriod := strings.CutSuffix(label, ".")
	if last, _ := utf8.DecodeLastRuneInString(trimmed); hasPeriod && unicode.IsLetter(last) {
		return trimmed
	}
	return label
}

// CleanName removes a name's padding, and NUL bytes, which Postgres rejects.
func CleanName(name string) string {
	return strings.TrimFunc(strings.ReplaceAll(name, "\x00", ""), isPadding)
}

// NormalizeName normalizes whitespace, invisible characters, full-width letters and Unicode form. It uses NFC
// because NFKC would equate x² with x2.
func NormalizeName(text string) string {
	if isNormalizedASCII(text) {
		return text
	}
	visible := strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, width.Fold.String(text))
	return norm.NFC.String(strings.Join(strings.Fields(visible), " "))
}

// isInvisible reports whether r is NUL, a zero-width space, a byte-order mark or a bidirectional control.
func isInvisible(r rune) bool {
	return r == 0 || r == '\u200b' || r == '\ufeff' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

func isPadding(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) }

func isNormalizedASCII(text string) bool {
	previous := byte(' ')
	for i := range len(text) {
		b := text[i]
		if b < ' ' || b > '~' || b == ' ' && previous == ' ' {
			return false
		}
		previous = b
	}
	return previous != ' ' || text == ""
}

// A LabelIndex finds a trained label from any spelling of its value.
type LabelIndex struct {
	field Field
	// byText maps each label, and its FoldKey, to its index. byValue maps a canonical number to the index of
	// the only label with that value, or to -1.
	byText, byValue map[string]int
	// byBoolean holds the indexes of false and true if the labels are such a pair, and is nil otherwise.
	byBoolean []int
}

// NewLabelIndex indexes the distinct labels of a Text field.
func NewLabelIndex(field Field, labels []string) *LabelIndex {
	x := &LabelIndex{field: field, byText: make(map[string]int, len(labels)), byValue: map[string]int{}}
	for i, label := range labels {
		x.byText[label], x.byText[field.FoldKey(label)] = i, i
		if value, ok := canonicalizeBareNumber(label); ok {
			addUniqueKey(x.byValue, value, i)
		}
	}
	if len(labels) == 2 {
		first, isFirstBoolean := parseBooleanLabel(labels[0])
		second, isSecondBoolean := parseBooleanLabel(labels[1])
		if isFirstBoolean && isSecondBoolean && first != second {
			x.byBoolean = []int{first, second}
		}
	}
	return x
}

// Find returns the index of the label that text denotes, or -1. It tries the exact text, then the field's FoldKey
// with and without a final period, then the numeric value (1.0 matches 1) and, for a boolean pair, the truth value
// (true matches t, yes or 1).
func (x *LabelIndex) Find(text string) int {
	if i, ok := x.byText[text]; ok {
		return i
	}
	if i, ok := x.byText[x.field.FoldKey(text)]; ok {
		return i
	}
	if i, ok := x.byText[trimFinalPeriod(x.field.FoldKey(text))]; ok && !x.field.ParseFormat().KeepCase {
		return i
	}
	if value, ok := parseBooleanLabel(text); ok && x.byBoolean != nil {
		return x.byBoolean[value]
	}
	if len(x.byValue) == 0 {
		return -1
	}
	value, _ := canonicalizeBareNumber(text)
	if i, ok := x.byValue[value]; ok {
		return i
	}
	return -1
}

// ListBooleanSpellings returns the lowercase texts that Find accepts for a boolean pair, or nil for other labels.
func (x *LabelIndex) ListBooleanSpellings() []string {
	if x.byBoolean == nil {
		return nil
	}
	return slices.Clone(booleanSpellings[:])
}

// parseBooleanLabel returns 0 for a spelling of false and 1 for a spelling of true.
func parseBooleanLabel(text string) (value int, ok bool) {
	index, ok := parseBoolean(trimZeroFraction(text))
	return index & 1, ok
}

// canonicalizeBareNumber is canonicalizeNumber for an unambiguous number without a unit. It returns "" for other text.
func canonicalizeBareNumber(text string) (string, bool) {
	n, ok := parseNumber(text)
	if !ok || n.unit != "" || n.style == ambiguousComma {
		return "", false
	}
	return canonicalizeNumber(text)
}
