package forecast

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/models/learn"
)

// Save serializes the forecaster. The enclosing model format holds the version.
func (f *Forecaster) Save(w io.Writer) error { return gob.NewEncoder(w).Encode(&f.stored) }

// Load reads what Save wrote, using the algorithm that trained it.
func Load(r io.Reader, algorithm learn.Algorithm) (*Forecaster, error) {
	f := new(Forecaster)
	if err := gob.NewDecoder(r).Decode(&f.stored); err != nil {
		return nil, fmt.Errorf("decode forecaster: %w", err)
	}
	if err := f.validate(); err != nil {
		return nil, fmt.Errorf("load forecaster: %w", err)
	}
	for _, g := range f.Groups {
		if err := g.load(algorithm); err != nil {
			return nil, err
		}
	}
	f.indexSeries()
	return f, nil
}

func (g *group) load(algorithm learn.Algorithm) (err error) {
	for _, m := range g.Members {
		m.network, err = algorithm.Load(bytes.NewReader(m.Saved))
		if err != nil {
			return fmt.Errorf("load forecaster network: %w", err)
		}
		if inputs, outputs := m.network.Dims(); inputs != len(m.Lags) || outputs != 1 {
			return fmt.Errorf("load forecaster: a network has %d inputs and %d outputs, expected %d and 1", inputs, outputs, len(m.Lags))
		}
	}
	return nil
}

// serializeNetwork sets Saved and Params.
func (m *member) serializeNetwork(params learn.Params) (err error) {
	var saved bytes.Buffer
	if err := m.network.Save(&saved); err != nil {
		return err
	}
	m.Saved = saved.Bytes()
	m.Params, err = json.Marshal(params)
	return err
}

// maxStoredLength bounds a stored lag or period, and so the memory that a forecast allocates for one.
const maxStoredLength = 1 << 20

// validate checks every dimension and index of a decoded forecaster, which may come from an untrusted file.
// Other numbers can only make a forecast non-finite, which Forecast rejects.
func (s *stored) validate() error {
	if err := cmp.Or(s.Layout.Validate(), s.Calendar.Validate()); err != nil {
		return err
	}
	if s.Horizon < 1 || s.Horizon > math.MaxInt32 || s.GapFill < 1 || len(s.Groups) == 0 || len(s.Series) == 0 {
		return fmt.Errorf("horizon is %d and the gap limit %d, with %d groups and %d series", s.Horizon, s.GapFill, len(s.Groups), len(s.Series))
	}
	if s.RawPeriod < 0 || s.RawPeriod > maxStoredLength || s.Effects == nil && len(s.Layout.Covariates) > 0 || s.Effects != nil && !s.Effects.isValid(len(s.Layout.Covariates)) {
		return errors.New("the effects do not match the covariates")
	}
	for i, network := range s.Direct {
		if !network.isValid() {
			return fmt.Errorf("direct network %d has inconsistent dimensions", i)
		}
	}
	for i, g := range s.Groups {
		if !g.isValid(len(s.Direct)) {
			return fmt.Errorf("group %d has an invalid member, period or interval model", i)
		}
	}
	for i := range s.Series {
		if !s.isValidSeries(&s.Series[i]) {
			return fmt.Errorf("series %d does not match its group or the schema", i)
		}
	}
	return nil
}

func isValidPeriod(period float64) bool { return period >= 2 && period <= maxStoredLength }

func areValidPeriods(periods []float64) bool {
	return len(periods) <= maxPeriodCount && !slices.ContainsFunc(periods, func(period float64) bool { return !isValidPeriod(period) })
}

func (g *group) isValid(directCount int) bool {
	return areValidPeriods(g.Periods) && g.Remembered >= 1 && len(g.Band.Typical) > 0 && len(g.Band.Ratios) > 0 &&
		(g.DirectWeight == 0 || g.Direct >= 0 && g.Direct < directCount) &&
		len(g.Members) > 0 && len(g.Members) <= maxMembers && !slices.ContainsFunc(g.Members, func(m *member) bool { return !m.isValid() })
}

func (m *member) isValid() bool {
	return m.Filter.isValid() && isFinite(m.Weight) && json.Valid(m.Params) &&
		len(m.Lags) > 0 && slices.IsSorted(m.Lags) && m.Lags[0] >= 1 && m.maxLag() <= maxStoredLength
}

func (sm *smoother) isValid() bool {
	// initializeState derives window lengths from the reciprocals of Alpha and Beta.
	const minRate = 1e-6
	valid := areValidPeriods(sm.Periods) && areAllFinite(sm.Alpha, sm.Beta, sm.Gamma, sm.Phi, sm.LogAbove) && (sm.Gamma <= 0 || len(sm.Periods) > 0)
	switch sm.Baseline {
	case noBaseline, meanLevel:
		return valid
	case lastValue, smoothedLevel:
		return valid && sm.Alpha >= minRate && sm.Alpha <= 1
	case dampedTrend:
		return valid && sm.Alpha >= minRate && sm.Beta >= minRate
	}
	return false
}

func (s *stored) isValidSeries(series *storedSeries) bool {
	const maxTimestamp = 1e300
	recent := series.Recent
	if series.Group < 0 || series.Group >= len(s.Groups) || len(recent.Values) == 0 || len(recent.Covariates) != len(s.Layout.Covariates) {
		return false
	}
	valid := areAllFinite(recent.Values[0], recent.Values[len(recent.Values)-1]) && math.Abs(float64(recent.Last)) < maxTimestamp &&
		!slices.ContainsFunc(recent.Values, func(v float64) bool { return math.IsInf(v, 0) }) &&
		!slices.ContainsFunc(recent.Covariates, func(values []float64) bool { return len(values) < len(recent.Values) }) &&
		(s.Effects == nil || len(series.Effects.Weights) <= len(s.Effects.Weights) && series.Effects.Scale > 0 && len(series.Adjusted) == len(recent.Values))
	return valid && slices.EqualFunc(series.States, s.Groups[series.Group].Members, func(s state, m *member) bool {
		return s.Seen >= 1 && slices.EqualFunc(s.Cycles, m.Filter.Periods, func(c seasonalComponent, _ float64) bool {
			return isValidPeriod(c.Period) && len(c.Effects) > 0 && len(c.Effects) <= maxBins
		})
	})
}
