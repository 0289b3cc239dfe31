package json

import (
	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/table/digits"
)

// readNumberRun is the fast path for consecutive cells that are plain numbers, which it reads into the columns from
// index first on. With hasKeys, each number follows its column's cached key. It returns the number of cells, and
// leaves Pos after the last one. Other cells and syntax errors are left to the general path.
func (r *Reader) readNumberRun(first int, hasKeys bool) (count int, err error) {
	data, builder := r.Data, r.builder
	lastLength := 0
	for j, start := first, r.Pos; ; j++ {
		start = skipSpace(data, start)
		if hasKeys {
			keyLength := r.keys.match(j, data[start:])
			if keyLength == 0 {
				return j - first, nil
			}
			start = skipSpace(data, start+keyLength)
		}
		var value float64
		var decimals, length int
		// The previous number predicts whether this one is short.
		if lastLength <= digits.MaxShortDecimalBytes && len(data)-start >= 16 {
			value, decimals, length = digits.ParseShortDecimal((*[16]byte)(data[start:]))
		}
		kind := table.CellKind(decimals)
		if length == 0 {
			value, kind, length = table.ParsePlainNumber(data[start:], false)
		}
		lastLength = length
		end := start + length
		if length == 0 || end == len(data) || !isValueEnd(data[end]) {
			return j - first, nil
		}
		if j == len(builder.Columns) {
			if err := r.addColumn(r.getColumnName(j, hasKeys)); err != nil {
				return j - first, err
			}
		}
		column := &builder.Columns[j]
		if len(column.Kinds) > builder.Rows { // a duplicate key
			return j - first, nil
		}
		column.Add(kind|table.ExactFlag, value)
		column.HasLiterals = true
		r.Pos = end
		if data[end] != ',' {
			return j + 1 - first, nil
		}
		start = end + 1
	}
}

func (r *Reader) getColumnName(j int, hasKeys bool) string {
	if hasKeys {
		return r.keys.names[j]
	}
	return ""
}

// skipSpace skips the single space that most encoders write after a comma or a colon.
func skipSpace(data []byte, position int) int {
	if position < len(data) && data[position] == ' ' {
		return position + 1
	}
	return position
}

// isValueEnd reports whether b ends a number.
func isValueEnd(b byte) bool { return b <= ',' || b == ']' || b == '}' }
