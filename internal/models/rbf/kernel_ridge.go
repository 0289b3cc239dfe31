package rbf

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
)

// kernelRidge is kernel ridge regression: a center on every input of a sample, under the smoothness penalty.
// G is the square matrix K, and the weights solve the far smaller and better conditioned system
//
//	(K + λ/counts)·w + b = t,  Σw = 0.
//
// With P = A⁻¹ − uuᵀ/Σu, where A = K + λ/counts and u = A⁻¹·1, that gives w = P·t, and the error on
// input i when it is left out is w_i / P_ii. Memory is reused between solutions.
type kernelRidge struct {
	sample
	// z holds the inputs mapped by the metric.
	z      blas64.General
	points kernel.PackedMatrix
	// factor is the Cholesky factor U of A, and inverse is U⁻ᵀ.
	factor, inverse blas64.General
	weights         blas64.General
	bias, u         []float64
}

func newKernelRidge(s sample, metric distanceMetric) *kernelRidge {
	e := &kernelRidge{sample: s, factor: kernel.NewPaddedMatrix(s.size(), s.size())}
	e.setPoints(metric.project(s.x, new(kernel.Buffer)))
	return e
}

func (kr *kernelRidge) setPoints(z blas64.General) {
	kr.z = z
	kr.points.PackTransposed(z)
}

// solve computes the weights and bias, in standardized target units.
func (kr *kernelRidge) solve(ctx context.Context, b basis, ridge float64) error {
	if err := kr.points.RadialUpper(ctx, kr.factor, kr.z, b.apply); err != nil {
		return err
	}
	return kr.solveActivations(ctx, ridge)
}

// solveActivations is solve when factor already holds K.
func (kr *kernelRidge) solveActivations(ctx context.Context, ridge float64) error {
	n, outputs := kr.size(), kr.t.Cols
	solutions := kernel.NewMatrix(n, outputs+1)
	for i, count := range kr.counts {
		kernel.Row(kr.factor, i)[i] += ridge / count
		copy(kernel.Row(solutions, i), kernel.Row(kr.t, i))
		kernel.Row(solutions, i)[outputs] = 1
	}
	if err := kernel.Cholesky(ctx, kr.factor); err != nil {
		return err
	}
	kernel.SolveCholesky(kr.factor, solutions)
	sums := make([]float64, outputs+1)
	for i := range n {
		floats.Add(sums, kernel.Row(solutions, i))
	}
	kr.weights, kr.u, kr.bias = kernel.Slice(solutions, 0, 0, n, outputs), make([]float64, n), sums[:outputs]
	floats.Scale(1/sums[outputs], kr.bias)
	for i := range n {
		kr.u[i] = kernel.Row(solutions, i)[outputs]
		kernel.Axpy(-kr.u[i], kr.bias, kernel.Row(kr.weights, i))
	}
	return nil
}

// computeLeaveOneOut returns the scaled scores of each input when it is left out, and the diagonal of P.
func (kr *kernelRidge) computeLeaveOneOut(ctx context.Context) (scores, diagonal []float64, err error) {
	n := kr.size()
	if kr.inverse.Data == nil {
		kr.inverse = kernel.NewMatrix(n, n)
	}
	if err := kernel.InvertFactor(ctx, kr.inverse, kr.factor); err != nil {
		return nil, nil, err
	}
	diagonal = floats.MulTo(make([]float64, n), kr.u, kr.u)
	floats.Scale(-1/floats.Sum(kr.u), diagonal)
	for i := range n {
		for j, v := range kernel.Row(kr.inverse, i)[:i+1] {
			diagonal[j] += v * v
		}
	}
	scores = make([]float64, len(kr.t.Data))
	for i := range n {
		floats.AddScaledTo(scores[i*kr.t.Cols:][:kr.t.Cols], kernel.Row(kr.t, i), -1/diagonal[i], kernel.Row(kr.weights, i))
	}
	return scores, diagonal, nil
}

// computeProjector sets the upper triangle of p to P. Call it after computeLeaveOneOut.
func (kr *kernelRidge) computeProjector(p blas64.General) {
	n, total := kr.size(), floats.Sum(kr.u)
	for i := range n {
		floats.ScaleTo(kernel.Row(p, i)[i:], -kr.u[i]/total, kr.u[i:])
	}
	const step = 96 // rows per rank update: smaller blocks skip more zeros, larger ones run faster
	for from := 0; from < n; from += step {
		to := min(from+step, n) // these rows of the inverse are zero from column to on
		blas64.Syrk(blas.Trans, 1, kernel.Slice(kr.inverse, from, 0, to-from, to), 1, asUpperSymmetric(kernel.Slice(p, 0, 0, to, to)))
	}
}

func asUpperSymmetric(a blas64.General) blas64.Symmetric {
	return blas64.Symmetric{N: a.Rows, Stride: a.Stride, Data: a.Data, Uplo: blas.Upper}
}

// evaluate scores b and ridge by leave-one-out.
func (kr *kernelRidge) evaluate(ctx context.Context, b basis, ridge float64) (trial, error) {
	if err := kr.solve(ctx, b, ridge); err != nil {
		return trial{}, err
	}
	scores, _, err := kr.computeLeaveOneOut(ctx)
	if err != nil {
		return trial{}, err
	}
	return trial{loss: kr.computeLoss(scores), scores: scores, weights: kr.outputWeights()}, nil
}

// outputWeights returns a row for each center and one for the bias, in the targets' units.
func (kr *kernelRidge) outputWeights() blas64.General {
	w := kernel.NewMatrix(kr.size()+1, kr.t.Cols)
	for i := range kr.size() {
		floats.MulTo(kernel.Row(w, i), kernel.Row(kr.weights, i), kr.unit)
	}
	copy(kernel.Row(w, kr.size()), kr.bias)
	kr.unscale(kernel.Row(w, kr.size()))
	return w
}
