package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Domain classifies the values of a Number column, as evidence for how to use it and how to parse later cells.
type Domain string

// The domains. Other numbers have the empty Domain.
const (
	// BinaryDomain has only 0 and 1, so booleans are accepted at prediction.
	BinaryDomain Domain = "binary"
	// LargeDomain reaches 1000 and has no fractions below it, so 4.500 probably means 4500.
	LargeDomain Domain = "large"
	// CodeDomain has recurring identifiers whose spelling is significant, such as 007, 3.10 or a 19-digit id.
	CodeDomain Domain = "code"
	// PaddedDomain has recurring two-digit numbers such as 07: months or hours as a feature, classes as a target.
	PaddedDomain Domain = "padded"
)

// minRowsPerCode is the mean number of rows per label at which numbers count as recurring. It trades missing a code
// in a small table against treating a zero-padded quantity as one.
const minRowsPerCode = 3

// IsCode reports whether a Number column holds codes, which are to be used through AsText.
func (c *Column) IsCode() bool { return c.Type == Number && c.ParseFormat().Domain == CodeDomain }

// inferDomain classifies a Number column. isDeclaredString is true if the source typed it as strings although it
// has typed numbers elsewhere.
func inferDomain(c *Column, isDeclaredString bool) Domain {
	presentCount, isBinary, hasSmallFraction, largest := 0, true, false, 0.0
	for _, value := range c.Numbers {
		if math.IsNaN(value) {
			continue
		}
		presentCount++
		isBinary = isBinary && (value == 0 || value == 1)
		magnitude := math.Abs(value)
		largest = max(largest, magnitude)
		if magnitude < 1000 && value != math.Trunc(value) {
			hasSmallFraction = true
			if c.Levels == nil {
				return ""
			}
		}
	}
	domain := inferCodeDomain(c, presentCount, isDeclaredString)
	switch {
	case domain != "":
		return domain
	case isBinary && presentCount > 0:
		return BinaryDomain
	case largest >= 1000 && !hasSmallFraction:
		return LargeDomain
	}
	return ""
}

// inferCodeDomain returns CodeDomain, PaddedDomain or "", from the spellings in c.Levels.
func inferCodeDomain(c *Column, presentCount int, isDeclaredString bool) Domain {
	if len(c.Levels) < 2 || len(c.Levels)*minRowsPerCode > presentCount {
		return ""
	}
	// Unix times in microseconds or nanoseconds are long too, but end in zeros.
	isLong := slices.ContainsFunc(c.Levels, func(level string) bool { return isLongInteger(level) && !strings.HasSuffix(level, "000") })
	if isLong && all(c.Levels, isSignedInteger) || isVersionList(c.Levels) {
		return CodeDomain
	}
	if !all(c.Levels, isDigits) {
		return ""
	}
	width := len(c.Levels[0])
	hasFixedWidth := all(c.Levels, func(level string) bool { return len(level) == width })
	isPadded := slices.ContainsFunc(c.Levels, func(level string) bool { return len(level) > 1 && level[0] == '0' })
	isCode := isPadded || isDeclaredString && hasFixedWidth && width > 1
	switch {
	case isCode && all(c.Levels, func(level string) bool { return len(level) <= 2 }):
		return PaddedDomain
	case isCode:
		return CodeDomain
	}
	return ""
}

func isSignedInteger(text string) bool { return isDigits(strings.TrimPrefix(text, "-")) }

// isLongInteger reports whether text is an integer that a float64 may round, such as a signed 64-bit hash.
func isLongInteger(text string) bool {
	return len(strings.TrimPrefix(text, "-")) > ExactDigits && isSignedInteger(text)
}

// isVersionList reports whether all labels have the form major or major.minor, and two, such as 3.1 and 3.10,
// are equal as numbers. A minor part with a leading zero, or of 50 or more, indicates decimals instead.
func isVersionList(labels []string) bool {
	const maxMinor = 49
	values, hasCollision := map[string]bool{}, false
	for _, label := range labels {
		if isDigits(label) {
			continue
		}
		major, minorText, _ := strings.Cut(label, ".")
		minor, _ := strconv.Atoi(minorText)
		if !isDigits(major) || strconv.Itoa(minor) != minorText || minor > maxMinor {
			return false
		}
		value := strings.TrimRight(label, "0")
		hasCollision = hasCollision || values[value]
		values[value] = true
	}
	return hasCollision
}
