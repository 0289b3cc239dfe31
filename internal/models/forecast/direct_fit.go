package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// minDirectWindows is the smallest training set on which a direct network competes with the local ensembles.
	minDirectWindows = 500
	// maxDirectWindows, maxDirectCenters and maxDirectSteps bound a direct network's training time and memory.
	maxDirectWindows, maxDirectCenters, maxDirectSteps = 20_000, 200, 96
)

// directData is the training set of a directNetwork.
type directData struct {
	windows []directWindow
	// targets has a row of encoded future values per window, with NaN where there is none.
	targets [][]float64
	weights []float64
}

// fitDirectNetwork fits a network to at most maxWindows windows of p, for absolute error or, if squared is set,
// for squared error. It returns nil if p has too few.
func fitDirectNetwork(ctx context.Context, p timeseries.Panel, periods []float64, steps, maxWindows int, squared bool) (*directNetwork, error) {
	// The deviation of the linear inputs sets their penalty relative to the units'. That of the radial inputs
	// gives two random windows a unit activation of about exp(−1.5).
	linearDeviation, radialDeviation := 0.2, math.Sqrt(1.5/(2*radialInputCount))
	n := &directNetwork{Periods: periods, Steps: min(steps, maxDirectSteps)}
	data, err := n.collectWindows(ctx, p, maxWindows)
	if err != nil || len(data.windows) < minDirectWindows {
		return nil, err
	}
	if squared {
		data.weighByScale()
	}
	inputs, points := make([][]float64, len(data.windows)), make([][]float64, len(data.windows))
	for i, w := range data.windows {
		inputs[i], points[i] = w.inputs, compressInputs(w.inputs)
	}
	n.Linear, n.Radial = fitStandardizer(inputs, linearDeviation), fitStandardizer(points, radialDeviation)
	for _, point := range timeseries.SampleEvenly(points, min(maxDirectCenters, len(points)/10)) {
		n.Radial.apply(point, point)
		n.Centers = append(n.Centers, point...)
	}
	n.Weights, err = data.solve(ctx, n.computeFeatures(data.windows), squared)
	return n, err
}

// collectWindows samples windows evenly. Their weights favor recent windows, and keep long series from
// outweighing short ones.
func (n *directNetwork) collectWindows(ctx context.Context, p timeseries.Panel, maxWindows int) (directData, error) {
	minLength := max(minDirectHistory, 2*seasonality{periods: n.Periods}.mainPeriod())
	// The cost of a window grows with the season, so long seasons get fewer.
	maxWindows = min(maxWindows, 200*maxWindows/minLength)
	origins := findOrigins(p, maxWindows, func(series int) (from, to int) { return minLength, len(p[series].Values) })
	windows, valid := make([]directWindow, len(origins)), make([]bool, len(origins))
	err := parallel.ForBlocks(ctx, len(origins), 256, func(from, to int) {
		for i := from; i < to; i++ {
			windows[i], valid[i] = n.makeWindow(origins[i].past)
		}
	})
	var data directData
	for i, o := range origins {
		if !valid[i] {
			continue
		}
		targets := slices.Repeat([]float64{math.NaN()}, n.Steps)
		for step, value := range o.future[:min(len(o.future), n.Steps)] {
			targets[step] = windows[i].encode(step, value)
		}
		age := float64(len(o.future)) / float64(n.Steps)
		weight := math.Pow(1+age, -0.3) / math.Sqrt(float64(len(o.past)+len(o.future)-minLength))
		data.windows = append(data.windows, windows[i])
		data.targets = append(data.targets, targets)
		data.weights = append(data.weights, weight)
	}
	if len(data.weights) > 0 {
		floats.Scale(1/mean(data.weights), data.weights)
	}
	return data, err
}

// weighByScale makes a squared loss closer to that in the series' own units. A window with almost no demand
// has a tiny scale, so its scaled errors would otherwise dominate.
func (d directData) weighByScale() {
	const maxRatio = 2 // keeps the largest series from dominating instead
	scales := make([]float64, len(d.windows))
	for i, w := range d.windows {
		scales[i] = w.scale
	}
	median := computeMedian(scales)
	for i, scale := range scales {
		d.weights[i] *= math.Pow(min(scale/median, maxRatio), 2)
	}
}

// solve returns the ridge-penalized weights for all steps, by majorization-minimization with one shared normal
// matrix per round: each iteration regresses on fitted + residual, where a missing target has no residual. For
// absolute error the residual is clamped as in Huber's loss, and each round divides a row's weight by its mean
// absolute error, as in iteratively reweighted least squares.
func (d directData) solve(ctx context.Context, features *mat.Dense, squared bool) ([]float64, error) {
	const rounds, iterations, initialLimit = 3, 6, 3
	rows, featureCount := features.Dims()
	targets, stepScales := d.scaleTargets()
	fitted, working := mat.NewDense(rows, len(stepScales), nil), mat.NewDense(rows, len(stepScales), nil)
	weights := mat.NewDense(featureCount, len(stepScales), nil)
	rowWeights, limits := make([]float64, rows), make([]float64, rows)
	for round := range rounds {
		for i := range rows {
			rowWeights[i], limits[i] = d.weighRow(i, targets[i], fitted.RawRowView(i), squared)
		}
		factor, err := factorNormalMatrix(ctx, features, rowWeights)
		if err != nil {
			return nil, err
		}
		for iteration := range iterations {
			for i := range rows {
				limit := limits[i]
				if round+iteration == 0 {
					limit = max(limit, initialLimit) // The first step is close to least squares, which speeds up convergence.
				}
				computeWorkingTargets(working.RawRowView(i), targets[i], fitted.RawRowView(i), rowWeights[i], limit)
			}
			weights.Mul(features.T(), working)
			kernel.SolveCholesky(factor, weights.RawMatrix())
			fitted.Mul(features, weights)
		}
	}
	for j := range featureCount {
		floats.Mul(weights.RawRowView(j), stepScales)
	}
	return weights.RawMatrix().Data, ctx.Err()
}

// scaleTargets divides each step's targets by their mean magnitude, in place, and returns those divisors.
func (d directData) scaleTargets() (targets [][]float64, scales []float64) {
	const maxTarget = 100 // bounds a window whose past was almost constant
	scales, counts := make([]float64, len(d.targets[0])), make([]float64, len(d.targets[0]))
	for _, row := range d.targets {
		for step, target := range row {
			if timeseries.IsObserved(target) {
				row[step] = clamp(target, -maxTarget, maxTarget)
				scales[step] += math.Abs(row[step])
				counts[step]++
			}
		}
	}
	for step := range scales {
		scales[step] = max(scales[step]/max(counts[step], 1), 1e-9)
	}
	for _, row := range d.targets {
		floats.Div(row, scales)
	}
	return d.targets, scales
}

// weighRow returns a row's weight in the normal equations, and the limit of its residuals.
func (d directData) weighRow(row int, targets, fitted []float64, squared bool) (weight, limit float64) {
	// minError bounds the weight of a well-fitted row. A lower limitRatio is closer to absolute error, but converges slower.
	const minError, limitRatio = 0.25, 0.8
	var sum, count float64
	for step, target := range targets {
		if timeseries.IsObserved(target) {
			sum, count = sum+math.Abs(target-fitted[step]), count+1
		}
	}
	weight = d.weights[row] * math.Sqrt(count/float64(len(targets)))
	if squared {
		return weight, math.Inf(1)
	}
	meanError := max(sum/max(count, 1), minError)
	return weight / meanError, limitRatio * meanError
}

// computeWorkingTargets sets dst to weight · (fitted + clamped residual).
func computeWorkingTargets(dst, targets, fitted []float64, weight, limit float64) {
	for step, target := range targets {
		dst[step] = weight * fitted[step]
		if timeseries.IsObserved(target) {
			dst[step] += weight * clamp(target-fitted[step], -limit, limit)
		}
	}
}

// factorNormalMatrix returns the Cholesky factor of FᵀWF + λI, with no penalty on the bias.
func factorNormalMatrix(ctx context.Context, features *mat.Dense, rowWeights []float64) (blas64.General, error) {
	// The rows have a mean weight near 1, so the penalty matters for small panels only.
	const ridge = 20
	normal, err := computeGram(ctx, features.RawMatrix(), rowWeights)
	if err != nil {
		return normal, err
	}
	for j := 1; j < normal.Cols; j++ {
		normal.Data[j*normal.Stride+j] += ridge
	}
	return normal, kernel.Cholesky(ctx, normal)
}

// computeGram returns the upper triangle of Xᵀ·diag(rowWeights)·X.
func computeGram(ctx context.Context, x blas64.General, rowWeights []float64) (blas64.General, error) {
	gram := kernel.NewMatrix(x.Cols, x.Cols)
	return gram, kernel.AddGram(ctx, gram, x.Rows, func(block *kernel.PackedMatrix, from, to int) error {
		block.Reshape(to-from, x.Cols)
		for i := from; i < to; i++ {
			root := math.Sqrt(rowWeights[i])
			for j, v := range kernel.Row(x, i) {
				block.Set(i-from, j, root*v)
			}
		}
		return nil
	})
}
