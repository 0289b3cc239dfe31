package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

// A decimalStyle is the evidence that one number gives about its column's decimal separator.
type decimalStyle byte

const (
	noDecimal      decimalStyle = iota // 12, or a number whose format fixes the notation
	decimalPoint                       // 1.5 or 1,234,567
	decimalComma                       // 1,5 or 1.234.567
	ambiguousPoint                     // 1.234, which is 1234 among decimal commas
	ambiguousComma                     // 1,234, which is 1234 among decimal points
	styleCount
)

// A parsedNumber is a number parsed from formatted text. value treats an ambiguous separator as decimal.
type parsedNumber struct {
	value   float64
	style   decimalStyle
	grouped bool   // the text has unambiguous thousands separators
	unit    string // shares memory with the text
}

// hasThreeDecimals reports whether a number of kind k has the form 1.234, in a format that does not fix its notation.
func hasThreeDecimals(k CellKind) bool { return k&(decimalsMask|ExactFlag) == 3 }

// getDecimalStyle returns the style of a number parsed by ParsePlainNumber.
func getDecimalStyle(k CellKind, value float64) decimalStyle {
	if k&ExactFlag != 0 || k&decimalsMask == 0 {
		return noDecimal
	}
	m := decimalPoint + decimalStyle(k/commaFlag)
	size := math.Abs(value)
	if hasThreeDecimals(k) && size >= 1 && size < 1000 {
		return m + ambiguousPoint - decimalPoint
	}
	return m
}

// parseNumber parses a number with any of: a leading or trailing sign, or accounting parentheses; a currency
// symbol, with K, M or B; a percent sign or a unit; thousands separators; either decimal separator.
func parseNumber(text string) (n parsedNumber, ok bool) {
	if isAccountingZero(text) {
		return n, true
	}
	if !isASCII(text) && strings.ContainsFunc(text, unicode.IsDigit) {
		text = strings.Map(normalizeRune, width.Fold.String(text))
	}
	first, last := strings.IndexFunc(text, isDigit), strings.LastIndexFunc(text, isDigit)
	if first < 0 {
		return n, false
	}
	if first > 0 && (text[first-1] == '.' || text[first-1] == ',') && !isCurrencyOrPercent(text[:first]) { // The point of Rs.50 is not decimal.
		first--
	}
	last++
	if text[last:] == "." {
		last++
	}
	if rest := text[last:]; strings.HasPrefix(rest, ",-") || strings.HasPrefix(rest, ".-") { // Prices write 12,00 as 12,-.
		text = text[:last+1] + "00" + rest[2:]
		last += len(",00")
	}
	affixes, ok := parseAffixes(text[:first], text[last:])
	if !ok {
		return n, false
	}
	n, ok = parseDigits(text[first:last], affixes.exponent)
	if !ok {
		return n, false
	}
	n.unit = affixes.unit
	if affixes.negative {
		n.value = -n.value
	}
	return n, true
}

// isAccountingZero reports whether text is a dash with a currency symbol, the accounting format of 0.
func isAccountingZero(text string) bool {
	if text == "" || text[0] != '-' && text[len(text)-1] != '-' {
		return false
	}
	rest := strings.TrimFunc(strings.Replace(text, "-", "", 1), isPadding)
	return rest != "%" && isCurrencyOrPercent(rest)
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isDigits(text string) bool { return countLeadingDigits(text) == len(text) && text != "" }

func countLeadingDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func normalizeRune(r rune) rune {
	switch {
	case r == '−' || r == '–':
		return '-'
	case r == '’':
		return '\''
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

// affixes is the parsed prefix and suffix of a number.
type affixes struct {
	negative bool
	unit     string
	exponent string // an exponent to append, such as e6
}

func parseAffixes(before, after string) (a affixes, ok bool) {
	if before == "" && after == "" {
		return a, true
	}
	before, after, a.negative = cutSign(before, after)
	before, spaced := strings.TrimSpace(before), strings.HasPrefix(after, " ")
	after = strings.TrimSpace(after)
	if before == "" {
		a.unit = after
		return a, after == "" || isCurrencyOrPercent(after) || isUnitOfMeasure(after, spaced)
	}
	a.unit, a.exponent = before, getSuffixExponent(after)
	return a, isCurrencyOrPercent(before) && (after == "" || a.exponent != "")
}

// cutSign removes one sign: -$5, $-5, 5-, ($5) or $(5).
func cutSign(before, after string) (_, _ string, negative bool) {
	opening := strings.IndexByte(before, '(')
	if opening >= 0 && strings.HasSuffix(after, ")") {
		return before[:opening] + before[opening+1:], after[:len(after)-1], true
	}
	i := strings.IndexAny(before, "+-")
	if i >= 0 {
		return before[:i] + before[i+1:], after, before[i] == '-'
	}
	if after == "-" {
		return before, "", true
	}
	return before, after, false
}

// isCurrencyOrPercent reports whether text is a percent sign or a currency, such as $, R$ or CHF.
func isCurrencyOrPercent(text string) bool {
	sign, size := utf8.DecodeLastRuneInString(text)
	if unicode.Is(unicode.Sc, sign) {
		return len(text)-size <= 2 && !strings.ContainsFunc(text[:len(text)-size], func(r rune) bool { return !unicode.IsUpper(r) })
	}
	if len(text) == 3 && text == strings.ToUpper(text) {
		if _, err := currency.ParseISO(text); err == nil {
			return true
		}
	}
	return slices.Contains([]string{"%", "‰", "kr", "kr.", "zł", "Kč", "Ft", "lei", "Rs", "Rs.", "Rp", "Rp.", "đ", "TL", "руб."}, text)
}

// isUnitOfMeasure reports whether text is a common unit. A one-letter unit needs a space, because 3A is a
// code.
func isUnitOfMeasure(text string, spaced bool) bool {
	const units = " mg g kg t lb lbs oz µm nm mm cm m km in ft mi m² m2 m³ m3 ml mL l L ms s sec min h hr hrs " +
		"days weeks months years ° °C °F ℃ K W kW kWh V A Hz kHz MHz GHz Pa hPa kPa bar psi mph km/h m/s kB KB MB GB TB ppm pcs "
	return len(text) <= 6 && (spaced || len(text) > 1) && !strings.Contains(text, " ") && strings.Contains(units, " "+text+" ")
}

func getSuffixExponent(suffix string) string {
	switch suffix {
	case "k", "K":
		return "e3"
	case "m", "M":
		return "e6"
	case "B", "bn":
		return "e9"
	}
	return ""
}

// parseDigits parses an unsigned number under both decimal separators.
func parseDigits(text, scale string) (n parsedNumber, ok bool) {
	i := strings.IndexAny(text, "eE")
	if i >= 0 {
		text, scale = text[:i], text[i:]+scale
	}
	byPoint, pointGrouped, pointOK := parseGrouped(text, scale, '.')
	byComma, commaGrouped, commaOK := parseGrouped(text, scale, ',')
	switch {
	case pointOK && commaOK && pointGrouped == commaGrouped:
		return parsedNumber{value: byPoint}, true
	case pointOK && commaOK && commaGrouped:
		return parsedNumber{value: byPoint, style: ambiguousPoint}, true
	case pointOK && commaOK:
		return parsedNumber{value: byComma, style: ambiguousComma}, true
	case pointOK:
		return parsedNumber{value: byPoint, style: decimalPoint, grouped: pointGrouped && strings.Contains(text, ",")}, true
	}
	return parsedNumber{value: byComma, style: decimalComma, grouped: commaGrouped && strings.Contains(text, ".")}, commaOK
}

func parseGrouped(text, scale string, decimal byte) (value float64, grouped, ok bool) {
	integerPart, fraction := text, ""
	if i := strings.IndexByte(text, decimal); i >= 0 {
		integerPart, fraction = text[:i], text[i+1:]
	}
	grouped = countLeadingDigits(integerPart) < len(integerPart)
	if countLeadingDigits(fraction) < len(fraction) || grouped && (scale != "" || !isGrouped(integerPart)) {
		return 0, false, false
	}
	plain := make([]byte, 0, 48)
	for i := range len(integerPart) {
		if integerPart[i]-'0' <= 9 {
			plain = append(plain, integerPart[i])
		}
	}
	plain = append(append(append(plain, '.'), fraction...), scale...)
	value, err := strconv.ParseFloat(UnsafeString(plain), 64)
	return value, grouped, err == nil
}

// isGrouped reports whether digits are in groups of three, or in Indian grouping (12,34,567).
func isGrouped(integerPart string) bool {
	n := countLeadingDigits(integerPart)
	if n == 0 || n > 3 || integerPart[0] == '0' || !strings.Contains(".,' ", integerPart[n:n+1]) {
		return false
	}
	separator := integerPart[n]
	for rest := integerPart[n:]; rest != ""; rest = rest[1+n:] {
		n = countLeadingDigits(rest[1:])
		if rest[0] != separator || n != 3 && (n != 2 || separator != ',') {
			return false
		}
	}
	return n == 3
}

// IsNumber reports whether text is a number in any supported notation.
func IsNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

// parseAbbreviatedNumber parses a number with a magnitude suffix and no currency, such as 2.40K. It rejects m,
// which is also meters, and a comma that may separate thousands.
func parseAbbreviatedNumber(text string) (parsedNumber, bool) {
	end := strings.LastIndexFunc(text, isDigit) + 1
	exponent := getSuffixExponent(text[end:])
	mantissa, ok := parseNumber(text[:end])
	if !ok || exponent == "" || text[end:] == "m" || mantissa.style == ambiguousComma {
		return parsedNumber{}, false
	}
	return parseNumber(text[:end] + exponent)
}

// LooksLikeQuantities reports whether labels are many numbers, mostly with a decimal or thousands separator, beside
// one of a few unrecognized affixes, such as 12.50 CR. A prefix must end in a space, because E11.9 is a code.
func LooksLikeQuantities(labels []string) bool {
	const minLabels, maxAffixes = 20, 4
	if len(labels) < minLabels {
		return false
	}
	affixes, separatorCount := map[[2]string]bool{}, 0
	for _, label := range labels {
		first, end := strings.IndexFunc(label, isDigit), strings.LastIndexFunc(label, isDigit)+1
		if first < 0 || !IsNumber(label[first:end]) {
			return false
		}
		prefix := strings.TrimSuffix(label[:first], "-")
		affixes[[2]string{prefix, label[end:]}] = true
		if len(affixes) > maxAffixes || prefix != "" && !strings.HasSuffix(prefix, " ") {
			return false
		}
		if strings.ContainsAny(label[first:end], ".,") {
			separatorCount++
		}
	}
	return 2*separatorCount > len(labels) && !all(labels, IsNumber)
}
