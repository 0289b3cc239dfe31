package forecast

import (
	"encoding/json"
	"maps"
	"strconv"

	"github.com/radialine/radialine/internal/timeseries"
)

// Summary is the public description of a forecaster.
type Summary struct {
	// Time and Series name the columns, where there are any.
	Time      string `json:"time,omitempty"`
	Series    string `json:"series,omitempty"`
	Frequency string `json:"frequency"`
	// Covariates names the columns whose future values a request must supply.
	Covariates []string `json:"covariates,omitempty"`
	// Gaps and Aggregate are the values of those options, as given or inferred.
	Gaps      string `json:"gaps,omitempty"`
	Aggregate string `json:"aggregate,omitempty"`
	// Horizon is the tuned horizon, and MinHistory the minimum number of history steps in a request.
	Horizon     int `json:"horizon"`
	MinHistory  int `json:"min_history"`
	SeriesCount int `json:"series_count"`
	// History holds the latest values of the first few series.
	History []SeriesTail `json:"history"`
}

// SeriesTail is the end of one series. A gap is null.
type SeriesTail struct {
	Series string     `json:"series,omitempty"`
	Times  []any      `json:"times"`
	Values []*float64 `json:"values"`
}

// Summary describes the forecaster and the tails of its series.
func (f *Forecaster) Summary() *Summary {
	const maxSeries, maxValues = 20, 2000
	s := &Summary{Frequency: f.Calendar.String(), Horizon: f.Horizon, MinHistory: max(f.maxLag(), f.Groups[0].minHistory()), SeriesCount: len(f.Series)}
	if f.Layout.Time != nil {
		s.Time = f.Layout.Time.Name
	}
	if f.Layout.Key != nil {
		s.Series = f.Layout.DescribeKey()
	}
	for _, covariate := range f.Layout.Covariates {
		s.Covariates = append(s.Covariates, covariate.Field.Name)
	}
	s.Gaps, s.Aggregate = timeseries.InterpolateGaps, f.Layout.Aggregate
	if f.Layout.ZeroAbsent {
		s.Gaps = timeseries.ZeroGaps
	}
	listedSeries := f.Series[:min(len(f.Series), maxSeries)]
	for _, stored := range listedSeries {
		recent := SeriesTail{Series: stored.Recent.Key}
		values := takeLast(stored.Recent.Values, min(minStoredValues, maxValues/len(listedSeries)))
		recent.Times, recent.Values = f.formatTimes(stored.Recent, 1-len(values), len(values)), make([]*float64, len(values))
		for i, value := range values {
			if timeseries.IsObserved(value) {
				recent.Values[i] = &value
			}
		}
		s.History = append(s.History, recent)
	}
	return s
}

// Weights returns the first group's members under "members", and the leading member's entries at the top
// level, for JSON. "groups" lists the other groups, each with its series.
func (f *Forecaster) Weights() map[string]any {
	type groupWeights struct {
		Series       []string         `json:"series"`
		Members      []map[string]any `json:"members"`
		DirectWeight float64          `json:"direct_share"`
	}
	groups := make([]groupWeights, len(f.Groups))
	for _, stored := range f.Series {
		groups[stored.Group].Series = append(groups[stored.Group].Series, stored.Recent.Key)
	}
	for i, g := range f.Groups {
		groups[i].DirectWeight = g.DirectWeight
		for j, m := range g.Members {
			groups[i].Members = append(groups[i].Members, m.describeWeights())
			if keys := groups[i].Series; len(keys) == 1 {
				groups[i].Members[j]["state"] = f.findSeries(keys[0]).States[j].describe()
			}
		}
	}
	weights := maps.Clone(groups[0].Members[0])
	weights["members"] = groups[0].Members
	if len(groups) > 1 {
		weights["groups"] = groups[1:]
	}
	if len(f.Direct) > 0 {
		weights["direct_share"] = groups[0].DirectWeight
	}
	if f.Effects != nil {
		weights["effects"] = f.Effects.describe()
	}
	return weights
}

func (m *member) describeWeights() map[string]any {
	names := make([]string, len(m.Lags))
	for i, lag := range m.Lags {
		names[i] = "lag_" + strconv.Itoa(lag)
	}
	weights, f := maps.Clone(m.network.Weights()), m.Filter
	weights["input_names"], weights["share"], weights["params"] = names, m.Weight, json.RawMessage(m.Params)
	weights["filter"] = map[string]any{
		"baseline": f.Baseline, "log": f.LogAbove > 0, "seasons": append([]float64{}, f.Periods...),
		"alpha": f.Alpha, "beta": f.Beta, "gamma": f.Gamma, "phi": f.Phi,
	}
	return weights
}

// describe returns the terms of the next forecast, with the newest residual first.
func (s state) describe() map[string]any {
	effects := make([]float64, len(s.Cycles))
	for i, c := range s.Cycles {
		effects[i] = c.Effects[c.binIndex(0)]
	}
	residuals := make([]float64, len(s.Residuals))
	for i, r := range s.Residuals {
		residuals[len(residuals)-1-i] = r
	}
	return map[string]any{
		"level": s.Level, "trend": s.Trend * s.Persistence, "seasonal": effects,
		"center": s.Center * s.Persistence, "scale": s.Scale, "residuals": residuals,
	}
}

// Bytes estimates the memory that the forecaster holds, with its Summary.
func (f *Forecaster) Bytes() int64 {
	const perGroup, perSeries, perState, perShown = 8192, 256, 192, 64
	size := perShown * minStoredValues * min(len(f.Series), 5)
	for _, g := range f.Groups {
		size += perGroup + 8*len(g.Band.Typical)
		for _, m := range g.Members {
			size += 3 * len(m.Saved)
		}
	}
	for _, network := range f.Direct {
		size += 8 * (len(network.Centers) + len(network.Weights))
	}
	if f.Effects != nil {
		size += 2*perGroup + 64*len(f.Effects.Weights)
	}
	for _, stored := range f.Series {
		size += perSeries + 2*len(stored.Recent.Key) + 8*(len(stored.Recent.Values)+len(stored.Adjusted)+len(stored.Effects.Weights))
		for _, values := range stored.Recent.Covariates {
			size += 8 * len(values)
		}
		for _, s := range stored.States {
			size += perState + 8*len(s.Residuals)
			for _, c := range s.Cycles {
				size += 8 * len(c.Effects)
			}
		}
	}
	return int64(size)
}
