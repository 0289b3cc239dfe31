package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/radialine/radialine/internal/table"
)

// A converter appends one plain-encoded Parquet value to a column.
type converter func(c *table.RawColumn, value []byte)

// newConverter returns the converter for a leaf of the schema, or nil if it has no type.
func newConverter(e *format.SchemaElement) converter {
	logical := getLogicalType(e)
	physical := e.Type.V
	switch {
	case !e.Type.Valid:
		return nil
	case physical == format.Boolean:
		return func(c *table.RawColumn, value []byte) { c.AddLiteral([]byte(strconv.FormatBool(value[0] != 0))) }
	case physical == format.Double:
		return func(c *table.RawColumn, value []byte) {
			c.AddNumber(math.Float64frombits(binary.LittleEndian.Uint64(value)))
		}
	case physical == format.Float:
		return func(c *table.RawColumn, value []byte) {
			addFloat32(c, math.Float32frombits(binary.LittleEndian.Uint32(value)))
		}
	case physical == format.Int96:
		return addInt96
	case physical == format.Int32 || physical == format.Int64:
		return newIntegerConverter(logical)
	}
	return newBytesConverter(logical)
}

// getLogicalType returns a column's annotation, translating those of older writers.
func getLogicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch e.ConvertedType.V {
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	}
	return nil
}

func decodeInt(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func newIntegerConverter(logical format.LogicalTypeValue) converter {
	var text []byte
	switch t := logical.(type) {
	case *format.DateType:
		return func(c *table.RawColumn, value []byte) { c.AddTime(time.Unix(86400*decodeInt(value), 0), false) }
	case *format.TimestampType:
		return func(c *table.RawColumn, value []byte) {
			c.AddTime(timestampToTime(t.Unit, decodeInt(value)), t.IsAdjustedToUTC)
		}
	case *format.TimeType:
		return func(c *table.RawColumn, value []byte) {
			text = timestampToTime(t.Unit, decodeInt(value)).UTC().AppendFormat(text[:0], "15:04:05.999999")
			c.AddVerbatim(text)
		}
	case *format.DecimalType:
		return func(c *table.RawColumn, value []byte) {
			addScaled(c, strconv.AppendInt(text[:0], decodeInt(value), 10), t.Scale)
		}
	case *format.IntType:
		if !t.IsSigned {
			return func(c *table.RawColumn, value []byte) {
				text = strconv.AppendUint(text[:0], uint64(decodeInt(value))&(1<<(8*len(value))-1), 10)
				c.AddLiteral(text)
			}
		}
	}
	return func(c *table.RawColumn, value []byte) {
		n := decodeInt(value)
		if n > -1e15 && n < 1e15 {
			c.AddNumber(float64(n))
		} else {
			c.AddLiteral(strconv.AppendInt(nil, n, 10))
		}
	}
}

func newBytesConverter(logical format.LogicalTypeValue) converter {
	const maxDecimalBytes = 32 // enough for 76 digits
	return func(c *table.RawColumn, value []byte) {
		decimal, isDecimal := logical.(*format.DecimalType)
		_, isHalf := logical.(*format.Float16Type)
		_, isUUID := logical.(*format.UUIDType)
		switch {
		case isDecimal && len(value) > 0 && len(value) <= maxDecimalBytes:
			n := new(big.Int).SetBytes(value)
			if value[0] >= 0x80 { // two's complement
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
			}
			addScaled(c, n.Append(nil, 10), decimal.Scale)
		case isHalf && len(value) == 2:
			c.AddNumber(table.DecodeFloat16(value))
		case isUUID && len(value) == 16:
			c.AddVerbatim(fmt.Appendf(nil, "%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:]))
		case !isDecimal && utf8.Valid(value):
			c.AddString(value)
		default:
			c.AddBlank(table.NestedCell)
		}
	}
}

func timestampToTime(unit format.TimeUnit, n int64) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n)
	case *format.MicroSeconds:
		return time.UnixMicro(n)
	}
	return time.Unix(0, n)
}

// addInt96 appends a legacy INT96 timestamp: nanoseconds of the day, then the Julian day number.
func addInt96(c *table.RawColumn, value []byte) {
	const julianDayOf1970 = 2440588
	c.AddTime(time.Unix(86400*(decodeInt(value[8:])-julianDayOf1970), decodeInt(value[:8])), false)
}

// addFloat32 appends the shortest decimal that rounds to value, so that float32(5.1) becomes 5.1.
func addFloat32(c *table.RawColumn, value float32) {
	text := strconv.AppendFloat(make([]byte, 0, 32), float64(value), 'g', -1, 32)
	short, _, n := table.ParsePlainNumber(text, false)
	if n == len(text) {
		c.AddNumber(short)
	} else {
		c.AddNumber(float64(value))
	}
}

// addScaled adds digits × 10^-scale.
func addScaled(c *table.RawColumn, digits []byte, scale int32) {
	if scale == 0 {
		c.AddLiteral(digits)
		return
	}
	value, _ := strconv.ParseFloat(string(strconv.AppendInt(append(digits, 'e'), -int64(scale), 10)), 64) // Overflow gives an infinity.
	c.AddNumber(value)
}
