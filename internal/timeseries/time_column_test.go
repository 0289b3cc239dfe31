package timeseries

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/radialine/radialine/internal/fault"
)

func TestTimeColumnsAreCombinedAndDetected(t *testing.T) {
	month := func(i int) time.Month { return time.Month(i%12 + 1) }
	for _, c := range []struct {
		header, next string
		given        []string
		formatTime   func(i int) string
	}{
		{"Date,Time", "2024-01-02T12:00:00", []string{"Date", "Time"}, func(i int) string { return fmt.Sprintf("%s,%02d:00:00", formatDay(i/24), i%24) }},
		{"Date,Clock", "2024-01-02T12:00:00", []string{"Clock", "Date"}, func(i int) string {
			return formatDay(i/24) + "," + time.Unix(int64(i)*3600, 0).UTC().Format("3:04 PM")
		}},
		{"Date,Hour", "2024-01-02T13:00:00", []string{"Date", "Hour"}, func(i int) string { return fmt.Sprintf("%s,%d", formatDay(i/24), i%24+1) }},
		{"Year,Month", "2023-01", []string{"Year", "Month"}, func(i int) string { return fmt.Sprintf("%d,%d", 2020+i/12, month(i)) }},
		{"Bulan,Tahun", "2023-01", []string{"Bulan", "Tahun"}, func(i int) string { return fmt.Sprintf("%d,%d", month(i), 2020+i/12) }},
		{"Year,Name", "2023-01", []string{"Year", "Name"}, func(i int) string { return fmt.Sprintf("%d,%s", 2020+i/12, month(i)) }},
		{"Year,Quarter", "2029-01", []string{"Year", "Quarter"}, func(i int) string { return fmt.Sprintf("%d,Q%d", 2020+i/4, i%4+1) }},
		{"Year,Week", "2024-09-09", []string{"Year", "Week"}, func(i int) string { return fmt.Sprintf("2024,%d", i+1) }},
		{"Year,Month,Day", "2024-02-06", []string{"Year", "Month", "Day"}, func(i int) string { return strings.ReplaceAll(formatDay(i), "-0", "-") }},
		{"Year", "2026", []string{"Year"}, func(i int) string { return fmt.Sprint(1990 + i) }},
		{"Period", "202301", []string{"Period"}, func(i int) string { return fmt.Sprintf("%d%02d", 2020+i/12, month(i)) }},
	} {
		// The rows are newest first, beside a counter that ascends.
		csv := formatCSV("No,"+c.header+",y", 36, func(i int) string {
			cells := c.formatTime(35 - i)
			if c.header == "Year,Month,Day" {
				cells = strings.ReplaceAll(cells, "-", ",")
			}
			return fmt.Sprintf("%d,%s,%d", i+1, cells, 135-i)
		})
		for _, names := range [][]string{c.given, nil} {
			d := requireDataset(t, csv, Options{Time: names})
			if next, values := formatNextTime(d, d.Panel[0]), d.Panel[0].Values; next != c.next || len(values) != 36 || !slices.IsSorted(values) {
				t.Errorf("%s with time=%v: next time is %s, expected %s; values are %v", c.header, names, next, c.next, values)
			}
		}
	}
}

func TestAmbiguousOrInvalidTimesAreRejected(t *testing.T) {
	for _, c := range []struct {
		header, phrase string
		options        Options
		formatTime     func(i int) string
	}{
		{"No,Date", "date_order", Options{}, func(i int) string { return fmt.Sprintf("%d,01/%02d/%d", i+1, 12-i%12, 2024-i/12) }},
		{"Ordered,Shipped", "time=", Options{}, func(i int) string { return formatDay(90-i) + "," + formatDay(92-i) }},
		{"t", "202353", Options{Time: []string{"t"}}, func(i int) string { return fmt.Sprint(202301 + i/53*100 + i%53) }},
		{"Year,Month", "line 14", Options{Time: []string{"Year", "Month"}}, func(i int) string { return fmt.Sprintf("2024,%d", i+1) }},
		{"a,b", "do not form a time", Options{Time: []string{"a", "b"}}, func(i int) string { return formatDay(i) + "," + formatDay(i) }},
		{"t", "frequency=day needs", Options{Time: []string{"t"}, Frequency: "day"}, func(i int) string { return fmt.Sprint(i) }},
	} {
		_, err := readCSV(t, formatCSV(c.header+",y", 60, func(i int) string { return fmt.Sprintf("%s,%d", c.formatTime(i), i%7) }), c.options)
		if fault.KindOf(err) != fault.Unprocessable || !strings.Contains(err.Error(), c.phrase) {
			t.Errorf("%s: got %v, expected an Unprocessable error containing %q", c.header, err, c.phrase)
		}
	}
}

func TestUnixNanosecondsKeepEveryDigit(t *testing.T) {
	for _, c := range []struct{ start, step int64 }{{1704067200_000000000, 3600e9}, {1704067200_123456789, 60e9}, {1704067200_123456789, 1e6 + 1}} {
		d := requireDataset(t, formatCSV("t,y", 30, func(i int) string { return fmt.Sprintf("%d,%d", c.start+int64(i)*c.step, i) }), Options{Time: []string{"t"}})
		if next, expected := formatNextTime(d, d.Panel[0]), fmt.Sprint(c.start+30*c.step); next != expected {
			t.Errorf("step %d: next time is %s, expected %s", c.step, next, expected)
		}
	}
}

func TestHourlyRowsFollowTheClockThatTheDataFollows(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, start := range []time.Time{time.Date(2022, 10, 20, 0, 0, 0, 0, berlin), time.Date(2023, 3, 16, 0, 0, 0, 0, berlin)} {
		for _, zone := range []*time.Location{berlin, time.UTC} {
			d := requireDataset(t, formatCSV("t,y", 14*24, func(i int) string {
				timestamp := start.Add(time.Duration(i) * time.Hour)
				return fmt.Sprintf("%s,%t", timestamp.Format(time.RFC3339), timestamp.In(zone).Hour() == 8)
			}), Options{})
			values := d.Panel[0].Values
			for i, value := range values {
				if value == 1 && i%24 != slices.Index(values, 1) {
					t.Errorf("from %v with a peak at 08:00 in %v: a peak is at step %d", start, zone, i)
				}
			}
			if next, expected := formatNextTime(d, d.Panel[0]), start.Add(14*24*time.Hour).Format(time.RFC3339); next != expected {
				t.Errorf("next time is %s, expected %s", next, expected)
			}
		}
	}
}
