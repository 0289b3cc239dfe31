package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel"
)

// A directNetwork is a global RBF network: one model for many series, with an output for each step of the
// horizon, so that no forecast is fed back. For the inputs x of a directWindow:
//
//	outputs = Weights · [1, standardized x, exp(−|r(x) − center|²) for each center]
//
// r(x) is the first radialInputCount inputs, compressed and standardized.
type directNetwork struct {
	Periods []float64
	// Steps is the number of outputs.
	Steps int
	// Linear standardizes the inputs for the linear tail, and Radial for the Gaussian units.
	Linear, Radial standardizer
	// Centers has a row of radialInputCount values per unit. Weights has a row of Steps values per feature.
	Centers, Weights []float64
}

// A standardizer maps a vector x to (x − Mean) ∘ Factor.
type standardizer struct{ Mean, Factor []float64 }

// fitStandardizer returns the map that gives each column of rows zero mean and this standard deviation.
func fitStandardizer(rows [][]float64, deviation float64) standardizer {
	s := standardizer{make([]float64, len(rows[0])), make([]float64, len(rows[0]))}
	column := make([]float64, len(rows))
	for j := range s.Mean {
		for i, row := range rows {
			column[i] = row[j]
		}
		center, spread := stat.PopMeanStdDev(column, nil)
		s.Mean[j] = center
		if spread > 1e-9*math.Abs(center) && spread > 0 {
			s.Factor[j] = deviation / spread
		}
	}
	return s
}

func (s standardizer) apply(dst, x []float64) {
	for j := range s.Mean {
		dst[j] = (x[j] - s.Mean[j]) * s.Factor[j]
	}
}

func (s standardizer) hasLength(n int) bool { return len(s.Mean) == n && len(s.Factor) == n }

// compressInputs returns the inputs of the Gaussian units. asinh bounds the influence of a large move on distances.
func compressInputs(inputs []float64) []float64 {
	const knee = 2
	compressed := slices.Clone(inputs[:radialInputCount])
	for j := statisticCount; j < radialInputCount; j++ {
		compressed[j] = math.Asinh(compressed[j] / knee)
	}
	return compressed
}

func (n *directNetwork) countFeatures() int {
	return 1 + n.countInputs() + len(n.Centers)/radialInputCount
}

// computeFeatures returns a row of features for each window.
func (n *directNetwork) computeFeatures(windows []directWindow) *mat.Dense {
	var centers kernel.PackedMatrix
	centers.PackTransposed(kernel.Matrix(n.Centers, len(n.Centers)/radialInputCount, radialInputCount))
	features := mat.NewDense(len(windows), n.countFeatures(), nil)
	point, distances := kernel.NewMatrix(1, radialInputCount), kernel.NewPaddedMatrix(1, centers.Cols)
	for i, w := range windows {
		row := features.RawRowView(i)
		row[0] = 1
		n.Linear.apply(row[1:], w.inputs)
		n.Radial.apply(point.Data, compressInputs(w.inputs))
		centers.SquaredDistances(distances, point)
		units := row[1+len(w.inputs):]
		copy(units, distances.Data)
		kernel.Exp(units, -1)
	}
	return features
}

// forecast returns the next Steps values after each past, or nil for one that makeWindow rejects.
func (n *directNetwork) forecast(pasts [][]float64) [][]float64 {
	var windows []directWindow
	var indexes []int
	for i, past := range pasts {
		if w, ok := n.makeWindow(past); ok {
			windows = append(windows, w)
			indexes = append(indexes, i)
		}
	}
	paths := make([][]float64, len(pasts))
	if len(windows) == 0 {
		return paths
	}
	features := n.computeFeatures(windows)
	for row, w := range windows {
		path := make([]float64, n.Steps)
		for j, feature := range features.RawRowView(row) {
			kernel.Axpy(feature, n.Weights[j*n.Steps:(j+1)*n.Steps], path)
		}
		for step, output := range path {
			path[step] = w.decode(step, output)
		}
		paths[indexes[row]] = path
	}
	return paths
}

// blendDirect moves path toward a direct network's forecast by weight, in place. Beyond the network's last step
// it keeps the mean correction of the last period steps.
func blendDirect(path, direct []float64, weight float64, period int) {
	if direct == nil {
		return
	}
	corrections := make([]float64, min(len(path), len(direct)))
	for step := range corrections {
		corrections[step] = weight * (direct[step] - path[step])
	}
	floats.Add(path[:len(corrections)], corrections)
	floats.AddConst(mean(takeLast(corrections, period)), path[len(corrections):])
}

func (n *directNetwork) isValid() bool {
	return areValidPeriods(n.Periods) && n.Steps >= 1 && n.Steps <= maxDirectSteps &&
		n.Linear.hasLength(n.countInputs()) && n.Radial.hasLength(radialInputCount) &&
		len(n.Centers) > 0 && len(n.Centers)%radialInputCount == 0 && len(n.Centers) <= maxDirectCenters*radialInputCount &&
		len(n.Weights) == n.countFeatures()*n.Steps
}
