package table

import (
	"math/bits"
	"strings"
)

// booleanSpellings lists the accepted texts. Even indexes are false and odd ones true.
var booleanSpellings = [...]string{"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y", "off", "on"}

// A spellingSet has bit i set for booleanSpellings[i].
type spellingSet uint16

const (
	falseTrueSpellings spellingSet = 3 << 0
	letterFTSpellings  spellingSet = 3 << 6
	letterNYSpellings  spellingSet = 3 << 8
)

// parseBoolean returns the index of text in booleanSpellings, ignoring case. The value is index & 1.
func parseBoolean(text string) (index int, ok bool) {
	for i, spelling := range booleanSpellings {
		if len(text) == len(spelling) && strings.EqualFold(text, spelling) {
			return i, true
		}
	}
	return 0, false
}

// IsBoolean reports whether text is true or false, in any letter case.
func IsBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// scanBooleans parses the cells as booleans in any spelling, and returns the spellings found.
func (p *columnParser) scanBooleans() (counts parseCounts, found spellingSet) {
	counts = p.scanTexts(func(row int, text string) bool {
		index, ok := parseBoolean(text)
		if ok {
			p.Values[row] = float64(index & 1)
			found |= 1 << index
		}
		return ok
	})
	for row, k := range p.Kinds {
		value := p.Values[row]
		switch {
		case k < EmptyCell && (value == 0 || value == 1):
			found |= 4 << int(value)
		case k < EmptyCell || k >= localTimeCell:
			p.addFailure(&counts, row)
		}
	}
	return counts, found
}

// isBooleanColumn reports whether a training column with these spellings is Boolean. Two labels such as yes
// and no stay text, so that a model returns them as they were written. More than two spellings are merged,
// unless they could be one-letter category codes.
func (s spellingSet) isBooleanColumn(isQuoted bool) bool {
	if s&^falseTrueSpellings == 0 {
		return !isQuoted
	}
	hasLetterCodes := s&letterFTSpellings != 0 && s&letterNYSpellings != 0
	return bits.OnesCount16(uint16(s)) > 2 && !hasLetterCodes
}
