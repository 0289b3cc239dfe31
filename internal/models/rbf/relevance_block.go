package rbf

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
)

// metricBlock evaluates one block. Its objective is the mean of two negative log likelihoods: that of
// the targets as a Gaussian process, which is stable on few rows, and that of the leave-one-out
// errors, which is robust where that model is misspecified, as in classification:
//
//	n/4·ln(tᵀPt) + ¼·ln(det A · Σu) + n/4·ln Σ residual²
type metricBlock struct {
	*kernelRidge
	// base holds the inputs under the initial metric, relative to the first row. Far from the origin, the terms of
	// the gradient would otherwise cancel catastrophically.
	base blas64.General
	// k, p and byA hold K, P and the objective's derivative by each element of A.
	k, p, byA blas64.General
	buffer    kernel.Buffer

	objective, loss float64
	// The derivatives by log λ, by the log of each input's scale, and by each element of Mixing.
	byRidge           float64
	byScale, byMixing []float64
}

func newMetricBlock(kr *kernelRidge) *metricBlock {
	n := kr.size()
	base := kernel.NewMatrix(n, kr.z.Cols)
	for i := range n {
		floats.SubTo(kernel.Row(base, i), kernel.Row(kr.z, i), kernel.Row(kr.z, 0))
	}
	return &metricBlock{kernelRidge: kr, base: base, k: kernel.NewPaddedMatrix(n, n), p: kernel.NewMatrix(n, n), byA: kernel.NewMatrix(n, n)}
}

func (b *metricBlock) evaluate(ctx context.Context, step distanceMetric, ridge float64) error {
	b.setPoints(step.project(b.base, &b.buffer))
	if err := b.points.RadialUpper(ctx, b.k, b.z, basis{Name: gaussian, Spread: 1}.apply); err != nil {
		return err
	}
	copy(b.factor.Data, b.k.Data)
	if err := b.solveActivations(ctx, ridge); err != nil {
		return err
	}
	scores, diagonal, err := b.computeLeaveOneOut(ctx)
	if err != nil {
		return err
	}
	b.loss = b.computeLoss(scores)
	b.differentiate(scores, diagonal)
	b.byRidge = 0
	for i, count := range b.counts {
		b.byRidge += kernel.Row(b.byA, i)[i] * ridge / count
	}
	b.backpropagateToMetric(step)
	return nil
}

// differentiate sets the objective and the upper triangle of byA, using dP = −P·dA·P:
//
//	byA = P/4 − n/(4·tᵀPt)·wwᵀ − ½(vwᵀ + wvᵀ) + P·diag(c)·P
//
// where g is the derivative by each residual, v = P·(g/P_ii) and c_i = g_i·w_i / P_ii².
func (b *metricBlock) differentiate(scores, diagonal []float64) {
	const epsilon = 1e-12 // keeps the logarithms finite when the targets are fitted exactly
	n, outputs, quarter := b.size(), b.t.Cols, float64(b.size())/4
	quadraticForm, squaredErrors := epsilon, epsilon+b.loss*float64(len(scores))
	b.objective = math.Log(floats.Sum(b.u)) / 4
	scaledGradient, rootC := kernel.NewMatrix(n, outputs), make([]float64, n)
	for i := range n {
		w, g := kernel.Row(b.weights, i), kernel.Row(scaledGradient, i)
		for k, target := range kernel.Row(b.t, i) {
			if score := scores[i*outputs+k]; !b.clipsScores || math.Abs(score) < 1 {
				g[k] = 2 * quarter * (target - score) / squaredErrors / diagonal[i]
			}
		}
		rootC[i] = math.Sqrt(max(0, kernel.Dot(g, w)/diagonal[i]))
		quadraticForm += kernel.Dot(w, kernel.Row(b.t, i))
		b.objective += math.Log(kernel.Row(b.factor, i)[i]) / 2
	}
	b.objective += quarter * (math.Log(quadraticForm) + math.Log(squaredErrors))

	b.computeProjector(b.p)
	symmetrize(b.p)
	// With y = v + n/(4·tᵀPt)·w, the two terms in w are −½(ywᵀ + wyᵀ) = −½·[y w]·[w y]ᵀ.
	yw, wy := kernel.NewMatrix(n, 2*outputs), kernel.NewMatrix(n, 2*outputs)
	blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, b.p, scaledGradient, 0, kernel.Slice(yw, 0, 0, n, outputs))
	for i := range n {
		y, w := kernel.Row(yw, i)[:outputs], kernel.Row(b.weights, i)
		kernel.Axpy(quarter/quadraticForm, w, y)
		copy(kernel.Row(yw, i)[outputs:], w)
		copy(kernel.Row(wy, i), w)
		copy(kernel.Row(wy, i)[outputs:], y)
		floats.ScaleTo(kernel.Row(b.byA, i), 0.25, kernel.Row(b.p, i))
		floats.Scale(rootC[i], kernel.Row(b.p, i))
	}
	blas64.Gemm(blas.NoTrans, blas.Trans, -0.5, yw, wy, 1, b.byA)
	blas64.Syrk(blas.Trans, 1, b.p, 1, asUpperSymmetric(b.byA))
}

// backpropagateToMetric backpropagates byA through K_ij = exp(−|z_i − z_j|²/2) and z = v·Mixing. With H = byA∘K,
// the derivative by z_i is −2·Σ_j H_ij·(z_i − z_j).
func (b *metricBlock) backpropagateToMetric(step distanceMetric) {
	n, inputs, h := b.size(), b.z.Cols, b.byA
	for i := range n {
		floats.Mul(kernel.Row(h, i)[i:], kernel.Row(b.k, i)[i:])
	}
	symmetrize(h)
	for i := range n {
		kernel.Row(h, i)[i] -= floats.Sum(kernel.Row(h, i))
	}
	byZ := kernel.NewMatrix(n, inputs)
	blas64.Gemm(blas.NoTrans, blas.NoTrans, 2, h, b.z, 0, byZ)
	b.byScale = make([]float64, inputs)
	if step.Mixing == nil {
		floats.Mul(byZ.Data, b.z.Data)
		for i := range n {
			floats.Add(b.byScale, kernel.Row(byZ, i))
		}
		return
	}
	byMixing := kernel.NewMatrix(inputs, inputs)
	blas64.Gemm(blas.Trans, blas.NoTrans, 1, b.base, byZ, 0, byMixing)
	for i, scale := range step.Relevance {
		floats.Scale(scale, kernel.Row(byMixing, i))
		b.byScale[i] = kernel.Dot(kernel.Row(byMixing, i), step.Mixing[i*inputs:])
	}
	b.byMixing = byMixing.Data
}

// symmetrize copies the upper triangle of a to the lower.
func symmetrize(a blas64.General) {
	const step = 16
	for from := 0; from < a.Rows; from += step {
		for j := from + 1; j < a.Rows; j++ {
			row := kernel.Row(a, j)
			for i := from; i < min(from+step, j); i++ {
				row[i] = a.Data[i*a.Stride+j]
			}
		}
	}
}
