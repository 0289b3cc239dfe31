package features

import (
	"fmt"
	"math"

	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// The periods of the calendar cycles, in seconds. Unix time 0 is the start of a year and of a Thursday.
const (
	dayPeriod  = 24 * 60 * 60
	weekPeriod = 7 * dayPeriod
	yearPeriod = 365.2425 * dayPeriod
	// mondayOffset is the time from the preceding Monday to Unix time 0.
	mondayOffset = 3 * dayPeriod
)

// calendarEncoding encodes a time as scaledEncoding does, followed by its phase in each enabled cycle. The
// phases use the field's fixed UTC offset, so an instant has one encoding however it is written. A missing
// time has zeros for them.
type calendarEncoding struct {
	Elapsed scaledEncoding `json:"elapsed"`
	// HasDay adds 4·phase − 2, sin(2π·phase) and cos(2π·phase). The first resolves narrow peaks, and the
	// others are continuous at midnight and suit a linear network.
	HasDay bool `json:"day,omitempty"`
	// HasWeek adds a one-hot code of the weekday.
	HasWeek bool `json:"week,omitempty"`
	// HasYear adds sin(2π·phase) and cos(2π·phase).
	HasYear bool `json:"year,omitempty"`
}

// calendarCoverage counts the distinct hours of the day, months of the year and dates in a column.
type calendarCoverage struct{ hourCount, monthCount, dayCount int }

func measureCalendarCoverage(column *table.Column) calendarCoverage {
	var hours [24]int
	var months [12]int
	days, offset := map[float64]bool{}, float64(column.ParseFormat().Offset)
	for _, seconds := range column.Numbers {
		if !math.IsNaN(seconds) {
			hours[int(24*computePhase(seconds+offset, dayPeriod))%24] = 1
			months[int(12*computePhase(seconds+offset, yearPeriod))%12] = 1
			days[math.Floor((seconds+offset)/dayPeriod)] = true
		}
	}
	return calendarCoverage{Sum(hours[:]), Sum(months[:]), len(days)}
}

// fitCalendar enables each cycle that the times cover and sample finely enough. It returns elapsed itself if there is none.
func fitCalendar(p *profile, elapsed *scaledEncoding) Encoding {
	// Fewer rows cannot support the extra inputs. Daylight saving alone gives a daily series two distinct hours.
	const minRows, minPhases = 50, 3
	if p.presentCount < minRows {
		return elapsed
	}
	span := p.high - p.low
	e := &calendarEncoding{
		Elapsed: *elapsed,
		HasDay:  span >= 1.5*dayPeriod && p.calendar.hourCount >= minPhases,
		HasWeek: span >= 1.5*weekPeriod && float64(p.calendar.dayCount) > span/weekPeriod+2,
		HasYear: span >= yearPeriod && p.calendar.monthCount >= minPhases,
	}
	if !e.HasDay && !e.HasWeek && !e.HasYear {
		return elapsed
	}
	return e
}

// computePhase returns the fractional part of seconds / period.
func computePhase(seconds, period float64) float64 {
	cycles := seconds / period
	return cycles - math.Floor(cycles)
}

func (*calendarEncoding) Kind() string { return "calendar" }

func (e *calendarEncoding) listInputs(f *Feature) []input {
	inputs := e.Elapsed.listInputs(f)
	addInputs := func(isOneHot bool, suffixes ...string) {
		for i, suffix := range suffixes {
			inputs = append(inputs, input{name: f.Field.Name + ":" + suffix, scale: 1, continuesGroup: isOneHot && i > 0})
		}
	}
	if e.HasDay {
		addInputs(false, "hour", "hour_sin", "hour_cos")
	}
	if e.HasWeek {
		addInputs(true, "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
	}
	if e.HasYear {
		addInputs(false, "season_sin", "season_cos")
	}
	return inputs
}

func (e *calendarEncoding) encode(dst []float64, stride int, f *Feature, block cellBlock) (hasAnomaly bool) {
	start, offset := 1, float64(f.Field.ParseFormat().Offset)
	if e.Elapsed.HasMissingIndicator {
		start++
	}
	for i, seconds := range block.numbers {
		inputs := dst[i*stride:][start:f.Width]
		clear(inputs)
		if !(math.Abs(seconds) <= math.MaxFloat64) {
			continue
		}
		seconds += offset
		if e.HasDay {
			phase := computePhase(seconds, dayPeriod)
			inputs[0] = 4*phase - 2
			inputs[1], inputs[2] = math.Sincos(2 * math.Pi * phase)
			inputs = inputs[3:]
		}
		if e.HasWeek {
			day := int(math.Floor((seconds + mondayOffset) / dayPeriod))
			inputs[(day%7+7)%7] = 1
			inputs = inputs[7:]
		}
		if e.HasYear {
			inputs[0], inputs[1] = math.Sincos(2 * math.Pi * computePhase(seconds, yearPeriod))
		}
	}
	return e.Elapsed.encode(dst, stride, f, block)
}

func (e *calendarEncoding) addONNX(g *onnx.Graph, f *Feature, seconds onnx.Value) (onnx.Value, error) {
	elapsed, err := e.Elapsed.addONNX(g, f, seconds)
	parts := []onnx.Value{elapsed}
	local := g.Op("Add", seconds, g.Scalar(float64(f.Field.ParseFormat().Offset)))
	addPhase := func(period float64) onnx.Value {
		cycles := g.Op("Div", local, g.Scalar(period))
		return g.Op("Sub", cycles, g.Op("Floor", cycles))
	}
	// cos(x) is sin(x + π/2), because ONNX Runtime has no double-precision Cos.
	addSinCos := func(phase onnx.Value) onnx.Value {
		return g.Op("Sin", g.Op("Add", g.Op("Mul", phase, g.Scalar(2*math.Pi)), g.Vector([]float64{0, math.Pi / 2})))
	}
	if e.HasDay {
		phase := addPhase(dayPeriod)
		parts = append(parts, g.Op("Sub", g.Op("Mul", phase, g.Scalar(4)), g.Scalar(2)), addSinCos(phase))
	}
	if e.HasWeek {
		day := g.Op("Floor", g.Op("Div", g.Op("Add", local, g.Scalar(mondayOffset)), g.Scalar(dayPeriod)))
		weekday := g.Op("Sub", day, g.Op("Mul", g.Op("Floor", g.Op("Div", day, g.Scalar(7))), g.Scalar(7)))
		parts = append(parts, g.Op("Where", g.Op("Equal", weekday, g.Vector([]float64{0, 1, 2, 3, 4, 5, 6})), g.Scalar(1), g.Scalar(0)))
	}
	if e.HasYear {
		parts = append(parts, addSinCos(addPhase(yearPeriod)))
	}
	return g.Concat(parts...), err
}

func (e *calendarEncoding) validate(f *Feature) error {
	if f.Field.Type != table.Time {
		return fmt.Errorf("type is %.80q, expected time", f.Field.Type)
	}
	return e.Elapsed.validate(f)
}
