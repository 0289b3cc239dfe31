package rbf

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/onnx"
)

func (n *network) ONNX(g *onnx.Graph, x onnx.Value) onnx.Value {
	points := flattenTransposed(n.metric.project(n.centers, new(kernel.Buffer)))
	columns := n.basis.addToGraph(g, g.SquaredDistances(n.metric.addToGraph(g, x), points, n.centers.Rows))
	if n.tail {
		columns = g.Concat(columns, x)
	}
	outputs, last := n.w.Rows, n.w.Cols-1
	weights, bias := kernel.Slice(n.w, 0, 0, outputs, last), kernel.Slice(n.w, 0, last, outputs, 1)
	return g.Dense(columns, slices.Concat(copyRows(weights)...), flattenTransposed(bias))
}

func flattenTransposed(a blas64.General) []float64 {
	t := kernel.NewMatrix(a.Cols, a.Rows)
	kernel.Transpose(t, a)
	return t.Data
}

// addToGraph adds the ONNX equivalent of project to g.
func (metric distanceMetric) addToGraph(g *onnx.Graph, x onnx.Value) onnx.Value {
	if metric.Knees != nil {
		x = metric.addCompressionToGraph(g, x)
	}
	if metric.Relevance != nil {
		x = g.Op("Mul", x, g.Vector(metric.Relevance))
	}
	if inputs := len(metric.Relevance); metric.Mixing != nil {
		x = g.Dense(x, flattenTransposed(kernel.Matrix(metric.Mixing, inputs, inputs)), make([]float64, inputs))
	}
	return x
}

func (metric distanceMetric) addCompressionToGraph(g *onnx.Graph, x onnx.Value) onnx.Value {
	hasKnee, divisors := make([]bool, len(metric.Knees)), make([]float64, len(metric.Knees))
	for i, knee := range metric.Knees {
		hasKnee[i], divisors[i] = knee > 0, cmp.Or(knee, 1)
	}
	knees := g.Vector(divisors)
	compressed := g.Op("Mul", knees, g.Asinh(g.Op("Div", g.Op("Sub", x, g.Vector(metric.Medians)), knees)))
	return g.Op("Where", g.Constant(hasKnee, len(hasKnee)), compressed, x)
}

// addToGraph adds the ONNX equivalent of apply to g.
func (b basis) addToGraph(g *onnx.Graph, squares onnx.Value) onnx.Value {
	const minNormal = 0x1p-1022 // replaces 0 under the logarithm, so that 0·ln 0 is 0
	addSpread := func() onnx.Value { return g.Op("Add", squares, g.Scalar(b.Spread*b.Spread)) }
	switch b.Name {
	case gaussian:
		return g.Op("Exp", g.Op("Mul", squares, g.Scalar(-0.5/(b.Spread*b.Spread))))
	case exponential:
		return g.Op("Exp", g.Op("Mul", g.Op("Sqrt", squares), g.Scalar(-1/b.Spread)))
	case multiquadric:
		return g.Op("Sqrt", addSpread())
	case generalizedMultiquadric:
		return g.Op("Pow", addSpread(), g.Scalar(b.Exponent))
	case inverseMultiquadric:
		return g.Op("Reciprocal", g.Op("Sqrt", addSpread()))
	case generalizedInverseMultiquadric:
		return g.Op("Pow", addSpread(), g.Scalar(-b.Exponent))
	case thinPlateSpline:
		logarithms := g.Op("Log", g.Op("Max", squares, g.Scalar(minNormal)))
		return g.Op("Mul", squares, g.Op("Mul", logarithms, g.Scalar(0.5)))
	case cubic:
		return g.Op("Mul", squares, g.Op("Sqrt", squares))
	case linear:
		return g.Op("Sqrt", squares)
	}
	panic("rbf: no ONNX form for the basis " + b.Name)
}
