package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func skipWeekend(t time.Time) time.Time {
	if t.Weekday() == time.Saturday || t.Weekday() == time.Sunday {
		return time.Time{}
	}
	return t
}

func formatNumbers(n int, format string, at func(i float64) float64) (times []string) {
	for i := range n {
		times = append(times, fmt.Sprintf(format, at(float64(i))))
	}
	return times
}

func TestForecastTimestampsContinueInputFormat(t *testing.T) {
	newYork := must(time.LoadLocation("America/New_York"))
	after := func(start time.Time, step time.Duration) func(int) time.Time {
		return func(i int) time.Time { return start.Add(time.Duration(i) * step) }
	}
	for _, c := range []struct {
		name            string
		times           []string
		frequency, next string
		warning         string
	}{
		{"milliseconds", formatTimes(40, "2006-01-02T15:04:05.000", after(makeDate(2024, 1, 1), 250*time.Millisecond)), "0.25 seconds", "2024-01-01T00:00:10 2024-01-01T00:00:10.25", ""},
		{"quarter hours", formatTimes(40, time.DateTime, after(makeDate(2024, 1, 1), 15*time.Minute)), "15 minutes", "2024-01-01T10:00:00 2024-01-01T10:15:00", ""},
		{"minutes with jitter", formatTimes(40, time.DateTime, func(i int) time.Time {
			return makeDate(2024, 1, 1).Add(time.Duration(60*i+i%3) * time.Second)
		}), "1 minute", "2024-01-01T00:40:00 2024-01-01T00:41:00", ""},
		{"days", formatTimes(59, time.DateOnly, after(makeDate(2024, 1, 1), 24*time.Hour)), "1 day", "2024-02-29 2024-03-01", ""},
		{"weeks", formatTimes(20, time.DateOnly, after(makeDate(2024, 1, 1), 7*24*time.Hour)), "1 week", "2024-05-20 2024-05-27", ""},
		{"four weeks", formatTimes(20, time.DateOnly, after(makeDate(2023, 1, 2), 28*24*time.Hour)), "4 weeks", "2024-07-15 2024-08-12", ""},
		{"business days", formatTimes(40, time.DateOnly, func(i int) time.Time { return skipWeekend(makeDate(2024, 1, 1+i)) }), "1 day (business)", "2024-02-12 2024-02-13", ""},
		{"business days with a holiday", slices.Delete(formatTimes(39, time.DateOnly, func(i int) time.Time {
			return skipWeekend(makeDate(2024, 1, 1+i))
		}), 10, 11), "1 day (business)", "2024-02-09 2024-02-12", "no value at 1 of"},
		{"business hours", formatTimes(15*8, time.DateTime, func(i int) time.Time {
			return skipWeekend(makeDate(2024, 1, 5+i/8).Add(time.Duration(9+i%8) * time.Hour))
		}), "1 hour (business)", "2024-01-22T09:00:00 2024-01-22T10:00:00", ""},
		{"months", formatTimes(23, "2006-01", func(i int) time.Time { return makeDate(2022, 1+i, 1) }), "1 month", "2023-12 2024-01", ""},
		{"month ends", formatTimes(25, time.DateOnly, func(i int) time.Time { return makeDate(2022, 2+i, 0) }), "1 month", "2024-02-29 2024-03-31", ""},
		{"the 15th", formatTimes(24, time.DateOnly, func(i int) time.Time { return makeDate(2022, 1+i, 15) }), "1 month", "2024-01-15 2024-02-15", ""},
		{"last business days", formatTimes(25, time.DateOnly, func(i int) time.Time {
			last := makeDate(2022, 2+i, 0)
			for skipWeekend(last).IsZero() {
				last = last.AddDate(0, 0, -1)
			}
			return last
		}), "1 month", "2024-02-29 2024-03-29", ""},
		{"quarter ends", formatTimes(18, time.DateOnly, func(i int) time.Time { return makeDate(2020, 4+3*i, 0) }), "1 quarter", "2024-09-30 2024-12-31", ""},
		{"years as dates", formatTimes(20, time.DateOnly, func(i int) time.Time { return makeDate(1950+i, 1, 1) }), "1 year", "1970-01-01 1971-01-01", ""},
		{"year numbers", formatNumbers(20, "%.0f", func(i float64) float64 { return 1990 + i }), "1", "2010 2011", ""},
		{"tenths", formatNumbers(20, "%.1f", func(i float64) float64 { return i / 10 }), "0.1", "2 2.1", ""},
		{"months as numbers", formatTimes(23, "200601", func(i int) time.Time { return makeDate(2022, 1+i, 1) }), "1 month", "202312 202401", ""},
		{"days as numbers", formatTimes(59, "20060102", after(makeDate(2024, 1, 1), 24*time.Hour)), "1 day", "2.0240229e+07 2.0240301e+07", ""},
		{"hours as numbers", formatTimes(47, "2006010215", after(makeDate(2024, 1, 1), time.Hour)), "1 hour", "2.024010223e+09 2.0240103e+09", ""},
		{"year dot month", formatTimes(23, "2006.01", func(i int) time.Time { return makeDate(2022, 1+i, 1) }), "1 month", "2023.12 2024.01", ""},
		{"month dot year", formatTimes(23, "01.2006", func(i int) time.Time { return makeDate(2022, 1+i, 1) }), "1 month", "12.2023 1.2024", ""},
		{"year dot quarter", formatNumbers(19, "%.1f", func(i float64) float64 { return 2000.1 + math.Floor(i/4) + math.Mod(i, 4)/10 }), "1 quarter", "2004.4 2005.1", ""},
		{"quarters as numbers", formatNumbers(19, "%.0f", func(i float64) float64 { return 20001 + 10*math.Floor(i/4) + math.Mod(i, 4) }), "1 quarter", "20044 20051", ""},
		{"weeks as numbers", formatNumbers(104, "%.0f", func(i float64) float64 { return 201901 + 100*math.Floor(i/52) + math.Mod(i, 52) }), "1 week", "202053 202101", ""},
		{"Unix months", formatNumbers(24, "%.0f", func(i float64) float64 { return float64(makeDate(2022, 1+int(i), 1).Unix()) }), "1 month", "1.7040672e+09 1.7067456e+09", ""},
		{"Unix milliseconds", formatNumbers(24, "%.0f", func(i float64) float64 { return float64(makeDate(2022, 1+int(i), 1).UnixMilli()) }), "1 month", "1.7040672e+12 1.7067456e+12", ""},
		{"a large counter", formatNumbers(20, "%.0f", func(i float64) float64 { return 1e9 + i }), "1", "1.00000002e+09 1.000000021e+09", ""},
		{"the 1st and the 15th", formatTimes(25, time.DateOnly, func(i int) time.Time { return makeDate(2023, 1+i/2, 1+14*(i%2)) }), "0.5 months", "2024-01-15 2024-02-01", ""},
		{"the 15th and the last", formatTimes(26, time.DateOnly, func(i int) time.Time { return makeDate(2023, 1+(i+1)/2, 15*(1-i%2)) }), "0.5 months", "2024-02-15 2024-02-29", ""},
		{"two weeks", formatTimes(20, time.DateOnly, after(makeDate(2024, 1, 1), 14*24*time.Hour)), "2 weeks", "2024-10-07 2024-10-21", ""},
		{"hours with offsets as clocks go back", formatTimes(60, time.RFC3339, after(time.Date(2024, 11, 2, 0, 0, 0, 0, newYork), time.Hour)),
			"1 hour", "2024-11-04T11:00:00-05:00 2024-11-04T12:00:00-05:00", ""},
		{"local hours as clocks go back", formatTimes(60, time.DateTime, after(time.Date(2024, 11, 2, 0, 0, 0, 0, newYork), time.Hour)),
			"1 hour", "2024-11-04T11:00:00 2024-11-04T12:00:00", "daylight saving"},
		{"local hours as clocks go forward", formatTimes(60, time.DateTime, after(time.Date(2024, 3, 9, 0, 0, 0, 0, newYork), time.Hour)),
			"1 hour", "2024-03-11T13:00:00 2024-03-11T14:00:00", "no value at 1 of"},
		{"business midnights across a change", formatTimes(40, time.RFC3339, func(i int) time.Time {
			return skipWeekend(time.Date(2024, 10, 14+i, 0, 0, 0, 0, newYork))
		}), "1 day (business)", "2024-11-25T00:00:00-05:00 2024-11-26T00:00:00-05:00", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			data := parseCSV(t, formatTimedCSV(c.times))
			plan := must(preparePlan(data, Options{Time: []string{"t"}}, newLinearLearners()))
			next := forecastFirstSeries(t, trainLinearForecaster(t, data, Options{Time: []string{"t"}}), nil, 2).Times
			if actual := fmt.Sprint(next[0], " ", next[1]); plan.Frequency != c.frequency || actual != c.next {
				t.Errorf("got %q and %s, expected %q and %s", plan.Frequency, actual, c.frequency, c.next)
			}
			if warnings := strings.Join(plan.Warnings, "; "); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("warned %q, expected %q", warnings, c.warning)
			}
		})
	}
}

func TestForecastIsIndependentOfRowOrder(t *testing.T) {
	for _, times := range [][]string{
		formatTimes(60, time.DateOnly, func(i int) time.Time { return makeDate(2020, 1+i, 1) }),
		formatNumbers(60, "%.0f", func(i float64) float64 { return 1950 + i }),
	} {
		lines := strings.Split(strings.TrimSpace(formatTimedCSV(times)), "\n")
		forecast := func(o Options) string {
			return fmt.Sprint(forecastFirstSeries(t, trainLinearForecaster(t, parseCSV(t, strings.Join(lines, "\n")), o), nil, 6))
		}
		expected := forecast(Options{Time: []string{"t"}})
		rows := lines[1:]
		slices.Reverse(rows)
		newestFirst := forecast(Options{})
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		if shuffled := forecast(Options{Time: []string{"t"}}); newestFirst != expected || shuffled != expected {
			t.Errorf("sorted: %s\nnewest first, time left out: %s\nshuffled: %s", expected, newestFirst, shuffled)
		}
	}
}

func TestPrepareRejectsInvalidSeries(t *testing.T) {
	days := formatTimes(30, time.DateTime, func(i int) time.Time { return makeDate(2024, 1, 1+i) })
	hours := formatTimes(30, time.DateTime, func(i int) time.Time { return makeDate(2024, 1, 1).Add(time.Duration(i) * time.Hour) })
	for _, c := range []struct {
		csv     string
		options Options
		phrases []string
	}{
		{formatTimedCSV(append(days, days[4])), Options{}, []string{"line 32 repeats the time of line 6", "series="}},
		{formatTimedCSV(append(hours, "2024-01-01 05:20:00")), Options{}, []string{"not evenly spaced", "line 32"}},
		{formatTimedCSV(append(days, "2031-01-01 00:00:00")), Options{}, []string{"--max-gap-fill", "line 31 and line 32"}},
		{formatTimedCSV(append(days, "")), Options{}, []string{"line 32", `column "t"`}},
		{formatTimedCSV(days[:5]), Options{}, []string{"too little history", "at least 8"}},
		{formatTimedCSV(days), Options{Lags: 28}, []string{"too little history", "lags=28"}},
		{formatTimedCSV(days), Options{Season: 365}, []string{"too little history", "season=365"}},
		{formatTimedCSV(days), Options{Lags: 10_001}, []string{"--max-lags"}},
		{formatTimedCSV(days), Options{Horizon: 10_001}, []string{"--max-horizon"}},
		{formatTimedCSV(days), Options{Time: []string{"tt"}}, []string{`names column "tt"`}},
		{formatTimedCSV(days), Options{Time: []string{"y"}}, []string{"both time and target"}},
		{formatTimedCSV(days), Options{Series: []string{"y"}}, []string{"both series and target"}},
		{"t,y\n" + strings.Repeat("a,1\nb,2\n", 9), Options{Time: []string{"t"}}, []string{"holds text"}},
		{"y\n" + strings.Repeat("a\nb\n", 9), Options{}, []string{"must hold numbers"}},
		{"y\n" + strings.Repeat("14.62\n", 20), Options{}, []string{"constant"}},
		{"y\n" + strings.Repeat("1\n1e200\n", 9), Options{}, []string{"line 3", "too large"}},
	} {
		_, err := preparePlan(parseCSV(t, c.csv), c.options, newLinearLearners())
		requireUnprocessable(t, err, c.phrases...)
	}
}
