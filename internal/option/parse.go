package option

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// MaxExactInteger is the magnitude up to which float64 represents every integer.
const MaxExactInteger = 1 << 53

// FormatScalar converts an untyped value, from JSON or from a query, to the text that the parsers take.
func FormatScalar(value any) string { return fmt.Sprint(value) }

// ParseList converts an untyped value to a list. The value is a list, a text in JSON or with commas,
// or a single item. The result is nil for invalid JSON.
func ParseList(value any) (list []any) {
	switch value := value.(type) {
	case []any:
		return value
	case string:
		if strings.HasPrefix(strings.TrimSpace(value), "[") {
			_ = json.Unmarshal([]byte(value), &list) // Invalid JSON leaves list nil.
			return list
		}
		for item := range strings.SplitSeq(value, ",") {
			list = append(list, item)
		}
		return list
	default:
		return []any{value}
	}
}

// ParseBool parses true, false, 1, 0 and the other forms of strconv.ParseBool.
func ParseBool(text string) (value, ok bool) {
	value, err := strconv.ParseBool(strings.TrimSpace(text))
	return value, err == nil
}

// ParseFloat parses a finite number.
func ParseFloat(text string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// ParseInt parses an integer. It also accepts the float notations that JSON encoders produce, such
// as 3.0 and 1e+06, up to MaxExactInteger.
func ParseInt(text string) (value int64, ok bool) {
	if value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return value, true
	}
	number, ok := ParseFloat(text)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) <= MaxExactInteger
}

// Duration is a non-negative duration, written as 30s or 1m30s, or as a number of seconds.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler. Its error describes the expected format.
func (d *Duration) UnmarshalText(text []byte) error {
	value, err := time.ParseDuration(string(text))
	if err != nil {
		value, err = time.ParseDuration(string(text) + "s")
	}
	if err != nil || value < 0 {
		return errors.New("a duration such as 30s or 2m")
	}
	*d = Duration(value)
	return nil
}
