package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A number such as 1.234 or 1,234 is ambiguous: its separator may mark decimals or thousands. Unless another cell
// of the column or the option decimal determines the style, two independent kinds of evidence must agree:
//
//   - the column's values, which suggest either decimals or thousands;
//   - the file's convention, which is the decimal separator of its other columns, or else the default.
//
// If they disagree, the ambiguous cells are rejected.

// asThousands returns the style of a column in which the ambiguous style s separates thousands.
func (s decimalStyle) asThousands() decimalStyle {
	if s == ambiguousPoint {
		return decimalComma
	}
	return decimalPoint
}

// asDecimal returns the style of a column in which the ambiguous style s separates decimals.
func (s decimalStyle) asDecimal() decimalStyle { return s - ambiguousPoint + decimalPoint }

// isGroupedCurrency reports whether the currency of an ambiguous number shows that its separator marks
// thousands: the currency is not written with decimal commas, or has no fractions in use.
func (p *columnParser) isGroupedCurrency(n parsedNumber) bool {
	if n.style < ambiguousPoint {
		return false
	}
	if n.style == ambiguousComma && slices.Contains([]string{"$", "£", "¥"}, n.unit) {
		return true
	}
	// A model that learned Rp120.000 as 120 needs its inputs on that scale.
	wasTrainedAsDecimal := p.format.Unit == n.unit && !p.format.Grouped && p.format.Domain == ""
	isRequestedAsDecimal := getSeparatorStyle(p.options.decimalByte()) == n.style.asDecimal()
	return slices.Contains([]string{"Rp", "Rp.", "IDR", "¥", "JPY", "₩", "KRW", "₫", "đ", "VND", "CLP"}, n.unit) && !wasTrainedAsDecimal && !isRequestedAsDecimal
}

// resolveDecimalStyle returns decimalPoint or decimalComma. It rejects the ambiguous cells if the evidence is
// insufficient or contradictory.
func (p *columnParser) resolveDecimalStyle(s *numberScan) (decimalStyle, error) {
	hasAmbiguous := s.styleCounts[ambiguousPoint]+s.styleCounts[ambiguousComma] > 0
	observed := noDecimal
	switch {
	case s.styleCounts[decimalPoint] > 0 && s.styleCounts[decimalComma] > 0 && p.trained == nil:
		return 0, p.newCellError(s.firstRows[decimalComma], "has a decimal comma, but %s has a decimal point; "+
			"write the whole column with one decimal separator%s", p.describeCell(s.firstRows[decimalPoint]), p.formatCategoricalHint())
	case s.styleCounts[decimalPoint] > 0 && s.styleCounts[decimalComma] > 0:
		return decimalPoint, p.rejectAmbiguousNumbers(s)
	case s.styleCounts[decimalComma] > 0:
		observed = decimalComma
	case s.styleCounts[decimalPoint] > 0 || !hasAmbiguous:
		observed = decimalPoint
	}
	requested := getSeparatorStyle(p.options.decimalByte())
	switch {
	case observed == noDecimal && requested != noDecimal, s.hasNoSeparators() && requested != noDecimal:
		return requested, nil
	case observed != noDecimal && (p.trained == nil || requested != noDecimal || !hasAmbiguous):
		return observed, nil
	}
	// At prediction, other rows may make an ambiguous cell an error, but must not change its value.
	inferred := p.inferStyle(s, observed == noDecimal)
	if inferred == noDecimal && observed == noDecimal || inferred != noDecimal && observed != noDecimal && inferred != observed {
		return decimalPoint, p.rejectAmbiguousNumbers(s)
	}
	return cmp.Or(inferred, observed), nil
}

func (s *numberScan) hasNoSeparators() bool { return s.styleCounts[noDecimal] == s.parsed }

func getSeparatorStyle(decimal byte) decimalStyle {
	switch decimal {
	case '.':
		return decimalPoint
	case ',':
		return decimalComma
	}
	return noDecimal
}

// inferStyle returns the style on which the column's values and the file's convention agree, or noDecimal. If
// usesOtherColumns is false, it ignores the separators of the request's other columns.
func (p *columnParser) inferStyle(s *numberScan, usesOtherColumns bool) decimalStyle {
	hasPoints, hasCommas := s.styleCounts[ambiguousPoint] > 0, s.styleCounts[ambiguousComma] > 0
	if p.format.Grouped && p.hasTrainedDialect() {
		return p.getTrainedStyle()
	}
	if hasPoints && hasCommas {
		return noDecimal
	}
	ambiguous := ambiguousComma
	if hasPoints {
		ambiguous = ambiguousPoint
	}
	suggested := ambiguous.asDecimal()
	if p.suggestsThousands(s) {
		suggested = ambiguous.asThousands()
	}
	if suggested != p.getConvention(ambiguous, usesOtherColumns) {
		return noDecimal
	}
	return suggested
}

// hasTrainedDialect reports whether the request has the training file's field separator, where both are CSV.
func (p *columnParser) hasTrainedDialect() bool {
	return p.format.Separator == "" || p.builder.Separator == 0 || p.format.Separator == string(p.builder.Separator)
}

func (p *columnParser) getTrainedStyle() decimalStyle {
	if p.format.Decimal == "," {
		return decimalComma
	}
	return decimalPoint
}

// getConvention returns the decimal separator that the file as a whole uses, or noDecimal if that is unknown.
func (p *columnParser) getConvention(ambiguous decimalStyle, usesOtherColumns bool) decimalStyle {
	b := p.builder
	switch {
	case usesOtherColumns && b.hasDecimalCommas && b.hasDecimalPoints:
		return noDecimal
	case usesOtherColumns && b.hasDecimalCommas:
		return decimalComma
	case p.trained == nil && b.Separator == ';' && !b.hasDecimalPoints:
		return noDecimal // Locales with decimal commas separate fields with semicolons, but so do some others.
	case ambiguous == ambiguousPoint && (b.Separator == ',' || b.Separator == 0):
		return decimalPoint // Programs write these formats with points, whatever the training file had.
	case p.format.Decimal == "," && p.hasTrainedDialect():
		return decimalComma
	case p.format.Decimal == "," && p.format.Grouped:
		return noDecimal
	}
	return decimalPoint
}

// suggestsThousands reports whether the column's values make thousands more probable than three decimals.
//
// At prediction the training values decide. In training, amounts of money seldom have three decimals. And a
// formatter that writes 300.000 as 300 drops trailing zeros, so it writes neither 1.200 nor only three-decimal
// values, while one that groups thousands does not write 1200. Zero is ignored: many formats special-case it.
func (p *columnParser) suggestsThousands(s *numberScan) bool {
	const minCells = 10 // Fewer cells may all have three decimals, or all end in 0, by chance.
	if p.trained != nil {
		return p.format.Domain == LargeDomain
	}
	isAmbiguous, endsInZeroCount := make([]bool, len(p.Kinds)), 0
	ambiguousRows := p.listAmbiguousRows(s)
	for _, row := range ambiguousRows {
		isAmbiguous[row] = true
		if math.Mod(math.Round(p.Values[row]*1000), 10) == 0 {
			endsInZeroCount++
		}
	}
	hasSmallIntegers := false
	for row, value := range p.Values {
		if !isAmbiguous[row] && math.Abs(value) >= 1000 {
			return false
		}
		hasSmallIntegers = hasSmallIntegers || !isAmbiguous[row] && math.Abs(value) > 0
	}
	isMoney := s.unit != "%" && s.unit != "‰" && isCurrencyOrPercent(s.unit)
	// A third decimal that is always 0 may be fixed-precision output, if the file has decimals elsewhere.
	isRound := endsInZeroCount == len(ambiguousRows) && endsInZeroCount >= minCells && !p.builder.hasDecimalPoints && !p.builder.hasDecimalCommas
	return isMoney || isRound || hasSmallIntegers && (endsInZeroCount > 0 || len(ambiguousRows) >= minCells)
}

// listAmbiguousRows returns the rows of the ambiguous numbers, in ascending order.
func (p *columnParser) listAmbiguousRows(s *numberScan) (rows []int) {
	for row, k := range p.Kinds {
		if k < EmptyCell && getDecimalStyle(k, p.Values[row]) >= ambiguousPoint {
			rows = append(rows, row)
		}
	}
	for _, cell := range s.ambiguous {
		rows = append(rows, cell.row)
	}
	slices.Sort(rows)
	return rows
}

func (p *columnParser) rejectAmbiguousNumbers(s *numberScan) error {
	for _, row := range p.listAmbiguousRows(s) {
		asDecimal, asThousands := "decimal=.", "decimal=,"
		if strings.Contains(p.getCellText(row), ",") {
			asDecimal, asThousands = asThousands, asDecimal
		}
		value := p.Values[row]
		cause := p.newCellError(row, "is ambiguous; pass %s to read it as %g or %s to read it as %.0f", asDecimal, value, asThousands, value*1000)
		if err := p.reject(row, cause); err != nil {
			return err
		}
	}
	return nil
}
