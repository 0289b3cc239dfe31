package rbf

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
)

// distanceMetric is the map z(x) under which Euclidean distances are measured. Its exported field
// names are part of the storage format. Each step is optional:
//
//	u_i = Knees[i] · asinh((x_i − Medians[i]) / Knees[i])   where Knees[i] > 0, and x_i elsewhere
//	v_i = Relevance[i] · u_i
//	z   = v · Mixing
type distanceMetric struct {
	Medians, Knees []float64
	Relevance      []float64
	// Mixing is square and row-major.
	Mixing []float64
	packed *kernel.PackedMatrix
}

// withMixing returns metric with a mixing matrix, ready for use.
func (metric distanceMetric) withMixing(mixing []float64) distanceMetric {
	metric.Mixing, metric.packed = mixing, nil
	if mixing != nil {
		metric.packed = new(kernel.PackedMatrix)
		metric.packed.Pack(kernel.Matrix(mixing, len(metric.Relevance), len(metric.Relevance)))
	}
	return metric
}

func compress(x, median, knee float64) float64 { return knee * math.Asinh((x-median)/knee) }

// project returns z for each row of x, in buffer unless z is x itself.
func (metric distanceMetric) project(x blas64.General, buffer *kernel.Buffer) blas64.General {
	if metric.Relevance == nil {
		return x
	}
	copies := 1
	if metric.Mixing != nil {
		copies = 2
	}
	work := buffer.Matrix(copies*x.Rows, x.Cols)
	v := kernel.Matrix(work.Data, x.Rows, x.Cols)
	for i := range x.Rows {
		in, out := kernel.Row(x, i), kernel.Row(v, i)
		for j, weight := range metric.Relevance {
			out[j] = in[j] * weight
		}
		for j, knee := range metric.Knees {
			if knee > 0 {
				out[j] = compress(in[j], metric.Medians[j], knee) * metric.Relevance[j]
			}
		}
	}
	if metric.Mixing == nil {
		return v
	}
	z := kernel.Matrix(work.Data[len(v.Data):], x.Rows, x.Cols)
	clear(z.Data)
	metric.packed.AddProduct(z, v)
	return z
}

// isValid reports whether the metric's dimensions are consistent with the input count.
func (metric distanceMetric) isValid(inputs int) bool {
	if metric.Relevance == nil {
		return metric.Knees == nil && metric.Mixing == nil
	}
	return len(metric.Relevance) == inputs && len(metric.Medians) == len(metric.Knees) &&
		(metric.Knees == nil || len(metric.Knees) == inputs) && (metric.Mixing == nil || len(metric.Mixing) == inputs*inputs)
}

func (metric distanceMetric) addToWeights(weights map[string]any) {
	if metric.Knees != nil {
		weights["compression"] = map[string]any{"medians": slices.Clone(metric.Medians), "knees": slices.Clone(metric.Knees)}
	}
	if metric.Relevance != nil {
		weights["relevance"] = slices.Clone(metric.Relevance)
	}
	if metric.Mixing != nil {
		weights["mixing"] = copyRows(kernel.Matrix(metric.Mixing, len(metric.Relevance), len(metric.Relevance)))
	}
}
