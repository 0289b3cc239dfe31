package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/timeseries"
)

// A member is one network with its smoother. A forecast is a weighted mean of members.
type member struct {
	Filter smoother
	// Lags lists the lag of each network input, ascending.
	Lags []int
	// Limit clamps the network's inputs and outputs slightly beyond their training range. A thin-plate spline
	// is superlinear far from its centers, so recursive forecasts could diverge.
	Limit  float64
	Weight float64
	// Saved holds the serialized network, and Params its params as JSON.
	Saved, Params []byte
	network       learn.Network
}

func (m *member) maxLag() int { return m.Lags[len(m.Lags)-1] }

// A window identifies one training target: a series and an index in it.
type window struct{ series, index int }

// findWindows lists at most limit evenly spaced windows that have an observed target and depth earlier values.
func findWindows(p timeseries.Panel, depth, limit int) []window {
	windows := make([]window, 0, p.TotalSteps())
	for i, s := range p {
		for index := depth; index < len(s.Values); index++ {
			if timeseries.IsObserved(s.Values[index]) {
				windows = append(windows, window{i, index})
			}
		}
	}
	return timeseries.SampleEvenly(windows, limit)
}

// buildTrainingSet returns the regression of each window's residual on its lagged residuals, and sets Limit.
func (m *member) buildTrainingSet(states []state, windows []window, template learn.TrainingSet) *learn.TrainingSet {
	set := template
	set.X, set.T = mat.NewDense(len(windows), len(m.Lags), nil), mat.NewDense(len(windows), 1, nil)
	centers := make([]float64, len(states))
	for i := 0; i < len(states) && m.Filter.Baseline != noBaseline; i++ {
		centers[i] = mean(states[i].Residuals)
	}
	var largest float64
	for row, w := range windows {
		s, inputs := &states[w.series], set.X.RawRowView(row)
		for j, lag := range m.Lags {
			inputs[j] = (s.Residuals[w.index-lag] - centers[w.series]) / s.Scale
			largest = max(largest, math.Abs(inputs[j]))
		}
		target := (s.Residuals[w.index] - centers[w.series]) / s.Scale
		set.T.Set(row, 0, target)
		set.Rows = append(set.Rows, row)
		largest = max(largest, math.Abs(target))
	}
	// A larger margin extrapolates further, and lets a recursive forecast diverge further.
	const limitMargin = 1.25
	m.Limit = limitMargin * largest
	if m.Filter.Baseline == noBaseline {
		m.Limit = math.Inf(1)
	}
	return &set
}

// forecast returns the next steps values after each state, recursively: each output is the next step's input.
func (m *member) forecast(ctx context.Context, states []state, steps int) ([][]float64, error) {
	const batchCells = 1 << 18
	paths := make([][]float64, 0, len(states))
	for batch := range slices.Chunk(states, max(1, batchCells/(m.maxLag()+steps))) {
		residuals, err := m.forecastResiduals(ctx, batch, steps)
		if err != nil {
			return nil, err
		}
		for i, path := range residuals {
			m.Filter.extrapolate(batch[i], path)
		}
		paths = append(paths, residuals...)
	}
	return paths, nil
}

func (m *member) forecastResiduals(ctx context.Context, states []state, steps int) ([][]float64, error) {
	depth, width := m.maxLag(), len(m.Lags)
	buffers := make([][]float64, len(states))
	for i, s := range states {
		// Residuals before the start of a series are zero.
		buffers[i] = make([]float64, depth, depth+steps)
		for age := 1; age <= min(depth, len(s.Residuals)); age++ {
			buffers[i][depth-age] = m.clamp((s.Residuals[len(s.Residuals)-age] - s.Center*s.Persistence) / s.Scale)
		}
	}
	inputs, outputs := make([]float64, len(states)*width), make([]float64, len(states))
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, buffer := range buffers {
			for j, lag := range m.Lags {
				inputs[i*width+j] = buffer[depth+step-lag]
			}
		}
		m.network.Scores(outputs, inputs)
		for i, output := range outputs {
			buffers[i] = append(buffers[i], m.clamp(output))
		}
	}
	for i := range buffers {
		buffers[i] = buffers[i][depth:]
	}
	return buffers, nil
}

func (m *member) clamp(v float64) float64 { return min(max(v, -m.Limit), m.Limit) }

// averagePaths returns the weighted mean of several members' paths, indexed [origin][step].
func averagePaths(paths [][][]float64, weights []float64) [][]float64 {
	sum := make([][]float64, len(paths[0]))
	for origin, first := range paths[0] {
		sum[origin] = slices.Clone(first)
		for i := 1; i < len(paths); i++ {
			for step, v := range paths[i][origin] {
				// Adding differences keeps a value on which all members agree exact.
				sum[origin][step] += weights[i] * (v - first[step])
			}
		}
	}
	return sum
}
