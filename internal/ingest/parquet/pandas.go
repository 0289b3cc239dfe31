package parquet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/radialine/radialine/internal/table"
)

// pandasIndex is the column name that pandas gives an unnamed index.
const pandasIndex = "__index_level_0__"

// A rangeIndex is a pandas RangeIndex, which is stored in the metadata and has no column.
type rangeIndex struct {
	Name  string  `json:"name"`
	Start float64 `json:"start"`
	Stop  float64 `json:"stop"`
	Step  float64 `json:"step"`
}

// readKeyValueMetadata reads what the Parquet schema cannot express: time zones, periods and range indexes. This
// metadata is optional, so it is ignored if it is malformed.
func (f *parquetFile) readKeyValueMetadata() error {
	const decodedPerByte = 32
	f.pandasTypes, f.zones = map[string]string{}, map[string]string{}
	for _, entry := range f.metadata.KeyValueMetadata {
		if entry.Key != "pandas" && entry.Key != "ARROW:schema" {
			continue
		}
		if err := f.Memory.Add(decodedPerByte * int64(len(entry.Value))); err != nil {
			return err
		}
		if entry.Key == "pandas" {
			f.readPandasMetadata(entry.Value)
		} else {
			maps.Copy(f.zones, readArrowZones(entry.Value))
		}
	}
	return nil
}

func (f *parquetFile) readPandasMetadata(text string) {
	var frame struct {
		Indexes []rangeIndex `json:"index_columns"` // Other indexes are strings, which are left as zero values.
		Columns []struct {
			Name     string `json:"field_name"`
			Type     string `json:"numpy_type"`
			Metadata struct {
				Zone string `json:"timezone"`
			} `json:"metadata"`
		} `json:"columns"`
	}
	_ = json.Unmarshal([]byte(text), &frame) // It skips the values that have another type.
	f.rangeIndexes = frame.Indexes
	for _, column := range frame.Columns {
		f.pandasTypes[column.Name] = column.Type
		f.zones[column.Name] = cmp.Or(f.zones[column.Name], column.Metadata.Zone)
	}
}

// listRangeFields returns a field for each named range index. It discards an index whose length is not the file's
// row count, as happens when another tool filters the rows and copies the metadata.
func (f *parquetFile) listRangeFields(stored []parquetField) (fields []parquetField) {
	f.rangeIndexes = slices.DeleteFunc(f.rangeIndexes[:min(len(f.rangeIndexes), 1)], func(index rangeIndex) bool {
		isStored := slices.ContainsFunc(stored, func(field parquetField) bool { return field.Name == index.Name })
		return index.Name == "" || isStored || math.Ceil((index.Stop-index.Start)/index.Step) != float64(f.metadata.NumRows)
	})
	for i, index := range f.rangeIndexes {
		fields = append(fields, parquetField{SchemaElement: &format.SchemaElement{Name: index.Name}, index: &f.rangeIndexes[i]})
	}
	return fields
}

// newPeriodConverter returns a converter from pandas period ordinals to the periods' start. frequency is an alias
// such as 15min or W-SUN; its multiple does not affect the ordinals. It returns nil for an unknown frequency.
func newPeriodConverter(frequency string) converter {
	unit, anchor, _ := strings.Cut(strings.TrimLeft(frequency, "0123456789"), "-")
	// Years, quarters and months are converted to the text of a CSV export, which keeps their precision.
	var formatOrdinal func(n int) string
	epoch := time.Unix(0, 0).UTC()
	lastMonth := slices.Index(strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"), anchor) + 1
	formatMonth := func(n int) string { return epoch.AddDate(0, n, 0).Format("2006-01") }
	isYear := unit == "Y" || unit == "A"
	switch {
	case unit == "M":
		formatOrdinal = formatMonth
	case unit == "Q" && lastMonth == 12:
		formatOrdinal = func(n int) string { return fmt.Sprintf("%dQ%d", epoch.Year()+n>>2, n&3+1) }
	case unit == "Q" && lastMonth > 0:
		formatOrdinal = func(n int) string { return formatMonth(3*n + lastMonth - 12) }
	case isYear && lastMonth == 12:
		formatOrdinal = func(n int) string { return strconv.Itoa(epoch.Year() + n) }
	case isYear && lastMonth > 0:
		formatOrdinal = func(n int) string { return formatMonth(12*n + lastMonth - 12) }
	}
	if formatOrdinal != nil {
		return func(c *table.RawColumn, value []byte) { c.AddLiteral([]byte(formatOrdinal(int(decodeInt(value))))) }
	}
	toTime := newPeriodStartFunc(unit, anchor)
	if toTime == nil {
		return nil
	}
	return func(c *table.RawColumn, value []byte) { c.AddTime(toTime(decodeInt(value)), false) }
}

// newPeriodStartFunc returns the start time of an ordinal, for weeks and shorter units. Otherwise it returns nil.
func newPeriodStartFunc(unit, anchor string) func(n int64) time.Time {
	const day = 86400
	switch unit {
	case "W": // Week 0 of W-SUN starts on Monday 1969-12-22, and each later anchor adds a day.
		anchorOffset := int64(slices.Index(strings.Fields("SUN MON TUE WED THU FRI SAT"), anchor))
		return func(n int64) time.Time { return time.Unix((7*n-10+max(anchorOffset, 0))*day, 0) }
	case "B": // Business day 0 is Thursday 1970-01-01.
		return func(n int64) time.Time {
			weeks := int64(math.Floor(float64(n+3) / 5))
			return time.Unix((n+2*weeks)*day, 0)
		}
	case "D":
		return func(n int64) time.Time { return time.Unix(n*day, 0) }
	case "h", "H":
		return func(n int64) time.Time { return time.Unix(n*3600, 0) }
	case "min", "T":
		return func(n int64) time.Time { return time.Unix(n*60, 0) }
	case "s", "S":
		return func(n int64) time.Time { return time.Unix(n, 0) }
	case "ms", "L":
		return time.UnixMilli
	case "us", "U":
		return time.UnixMicro
	case "ns", "N":
		return func(n int64) time.Time { return time.Unix(0, n) }
	}
	return nil
}
