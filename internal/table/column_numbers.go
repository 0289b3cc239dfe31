package table

import (
	"bytes"
	"cmp"
	"math"
	"strings"
)

// numberScan is the result of parsing a column's cells as numbers.
type numberScan struct {
	parseCounts
	styleCounts [styleCount]int
	firstRows   [styleCount]int
	ambiguous   []ambiguousCell // text cells only; a numeric cell's kind encodes its style
	grouped     bool
	// needsSpelling is true if a cell cannot be reconstructed from its value, such as 007 or a 20-digit id.
	needsSpelling bool
	// unit is the first unit found, at unitRow. otherUnitRows lists the cells whose unit differs from the
	// trained unit, or else from unit.
	unit          string
	unitRow       int
	otherUnitRows []int
}

type ambiguousCell struct {
	row   int
	style decimalStyle
}

func (s *numberScan) addStyle(style decimalStyle, row int) {
	if s.styleCounts[style] == 0 || row < s.firstRows[style] {
		s.firstRows[style] = row
	}
	s.styleCounts[style]++
}

func (p *columnParser) scanNumbers() (s numberScan) {
	if len(p.Text) > 0 {
		s.parseCounts = p.scanTexts(func(row int, text string) bool { return p.scanNumber(&s, row, text) })
	}
	for firstRow, k := range p.iterateKinds() {
		if k < EmptyCell && !hasThreeDecimals(k) { // These cells' style depends on the kind alone.
			style, count := getDecimalStyle(k, 0), p.countKind(k)
			s.addStyle(style, firstRow)
			s.styleCounts[style] += count - 1
			s.parsed += count
		} else if k < EmptyCell || k >= localTimeCell {
			p.scanKind(&s, k, firstRow)
		}
	}
	return s
}

// scanKind adds to s each cell of kind k, which is a typed time or a number whose style depends on its value.
func (p *columnParser) scanKind(s *numberScan, k CellKind, row int) {
	for {
		if k < EmptyCell {
			s.addStyle(getDecimalStyle(k, p.Values[row]), row)
			s.parsed++
		} else {
			p.addFailure(&s.parseCounts, row)
		}
		distance := bytes.IndexByte(p.Kinds[row+1:], k)
		if distance < 0 {
			return
		}
		row += distance + 1
	}
}

func (p *columnParser) scanNumber(s *numberScan, row int, text string) bool {
	n, ok := p.parseNumberCell(text)
	if !ok {
		return false
	}
	p.Values[row] = n.value
	if p.isGroupedCurrency(n) {
		p.Values[row], n.style, n.grouped = math.Round(n.value*1000), n.style.asThousands(), true
	}
	s.addStyle(n.style, row)
	if n.style >= ambiguousPoint {
		s.ambiguous = append(s.ambiguous, ambiguousCell{row, n.style})
	}
	s.grouped = s.grouped || n.grouped
	s.needsSpelling = s.needsSpelling || isDigits(text) || isLongInteger(text)
	if s.unit == "" && n.unit != "" {
		s.unit, s.unitRow = strings.Clone(n.unit), row
	}
	if n.unit != "" && n.unit != cmp.Or(p.format.Unit, s.unit) {
		s.otherUnitRows = append(s.otherUnitRows, row)
	}
	return true
}

// parseNumberCell is parseNumber, extended by the notations that the column's format enables.
func (p *columnParser) parseNumberCell(text string) (parsedNumber, bool) {
	n, ok := parseNumber(text)
	switch {
	case !ok && p.format.Abbreviated:
		return parseAbbreviatedNumber(text)
	case !ok && p.format.Domain == BinaryDomain:
		index, isBoolean := parseBoolean(text)
		return parsedNumber{value: float64(index & 1)}, isBoolean
	}
	return n, ok
}

// resolveNumberFormat validates the units, chooses the decimal separator and corrects the ambiguous values.
func (p *columnParser) resolveNumberFormat(s *numberScan) (f ParseFormat, err error) {
	if err := p.checkUnits(s); err != nil {
		return f, err
	}
	decimal, err := p.resolveDecimalStyle(s)
	if err != nil {
		return f, err
	}
	thousands := ambiguousComma
	if decimal == decimalComma {
		f.Decimal, thousands = ",", ambiguousPoint
	}
	if s.styleCounts[thousands] > 0 {
		p.multiplyThousands(s, thousands)
	}
	f.Grouped = s.grouped || s.styleCounts[thousands] > 0
	separator := p.builder.Separator
	if (f.Grouped || f.Decimal != "") && separator != 0 && separator != NoSeparator {
		f.Separator = string(p.builder.Separator)
	}
	if len(p.Text) > 0 || s.styleCounts[thousands] > 0 {
		p.clearSentinelValues(func(int) bool { return true })
	}
	f.Unit, f.Abbreviated = s.unit, p.format.Abbreviated
	return f, nil
}

func (p *columnParser) multiplyThousands(s *numberScan, thousands decimalStyle) {
	for row, k := range p.Kinds {
		if k < EmptyCell && getDecimalStyle(k, p.Values[row]) == thousands {
			p.Values[row] = math.Round(p.Values[row] * 1000)
		}
	}
	for _, cell := range s.ambiguous {
		if cell.style == thousands {
			p.Values[cell.row] = math.Round(p.Values[cell.row] * 1000)
		}
	}
}

func (p *columnParser) checkUnits(s *numberScan) error {
	for _, row := range s.otherUnitRows {
		var cause error
		if p.format.Unit != "" {
			cause = p.newCellError(row, "is not in %q, the unit that the model was trained on; convert it", p.format.Unit)
		} else {
			cause = p.newCellError(row, "has another unit than %s; write the whole column in one unit%s", p.describeCell(s.unitRow), p.formatCategoricalHint())
		}
		if err := p.reject(row, cause); err != nil {
			return err
		}
	}
	switch {
	case p.trained == nil:
		return p.checkPercentages(s)
	case p.format.Unit == "%":
		p.warnPossibleFraction()
	case p.format.Unit == "" && s.unit == "%":
		value := p.Values[s.unitRow]
		p.warn("%s was read as %g, not as the fraction %g; the model was trained on bare numbers", p.describeCell(s.unitRow), value, value/100)
	case p.format.Unit == "" && s.unit != "":
		p.warn("the unit %q was dropped; the model was trained on bare numbers", s.unit)
	}
	return nil
}

// warnPossibleFraction warns if a column that was trained on percentages has bare numbers, all within [-1, 1].
func (p *columnParser) warnPossibleFraction() {
	largestRow := -1
	for row, k := range p.Kinds {
		if k < EmptyCell && p.Values[row] != 0 && (largestRow < 0 || math.Abs(p.Values[row]) > math.Abs(p.Values[largestRow])) {
			largestRow = row
		}
	}
	if largestRow >= 0 && math.Abs(p.Values[largestRow]) <= 1 {
		value := p.Values[largestRow]
		p.warn("%s was read as %g%%, because the model was trained on percentages; if it is a fraction, send %.15[3]g%% or %.15[3]g",
			p.describeCell(largestRow), value, 100*value)
	}
}

// checkPercentages rejects a bare number among percentages: next to 12%, 0.15 could be 15% or 0.15%.
func (p *columnParser) checkPercentages(s *numberScan) error {
	for row := 0; row < len(p.Kinds) && s.unit == "%"; row++ {
		if p.Kinds[row] < EmptyCell && p.Values[row] != 0 {
			return p.newCellError(row, "has no percent sign, unlike %s, so it may be a fraction or a percentage; write the whole column one way%s",
				p.describeCell(s.unitRow), p.formatCategoricalHint())
		}
	}
	return nil
}

// ParseSentinels returns the values of the missing-value markers that are numbers.
func ParseSentinels(missing []string) (sentinels []float64) {
	for _, text := range missing {
		if n, ok := parseNumber(text); ok {
			sentinels = append(sentinels, n.value)
		}
	}
	return sentinels
}
