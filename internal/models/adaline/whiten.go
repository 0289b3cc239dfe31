package adaline

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// nullEigenvalueRatio is the fraction of the largest eigenvalue below which an eigenvalue is rounding error.
const nullEigenvalueRatio = 1e-13

// spectrum holds the ascending eigenvalues of the error surface's Hessian, and its eigenvectors as columns.
type spectrum struct {
	eigenvalues  []float64
	eigenvectors mat.Dense
}

// computeSpectrum decomposes the inputs' covariance plus the penalty, under the transform standard.
// It returns nil if that fails.
func computeSpectrum(ctx context.Context, set *learn.TrainingSet, rows []int, standard *learn.InputTransform, l2 float64) (*spectrum, error) {
	c, err := computeCovariance(ctx, set, rows, standard, nil, l2)
	if err != nil {
		return nil, err
	}
	return decompose(mat.NewSymDense(c.Rows, c.Data)), nil
}

// computeCovariance returns the upper triangle of the mean of vvᵀ over rows, plus the penalty's curvature.
// v holds a row's transformed inputs, then its centered targets if targetMeans is not nil.
func computeCovariance(ctx context.Context, set *learn.TrainingSet, rows []int, standard *learn.InputTransform, targetMeans []float64, l2 float64) (blas64.General, error) {
	inputs := len(standard.Scale)
	c := kernel.NewMatrix(inputs+len(targetMeans), inputs+len(targetMeans))
	err := addOuterProducts(ctx, c, len(rows), func(v []float64, i int) {
		standard.Rescale(v, set.X.RawRowView(rows[i]))
		floats.SubTo(v[inputs:], set.T.RawRowView(rows[i])[:len(targetMeans)], targetMeans)
	})
	floats.Scale(1/float64(len(rows)), c.Data)
	for i, scale := range standard.Scale {
		kernel.Row(c, i)[i] += l2 * scale * scale
	}
	return c, err
}

// addOuterProducts adds vvᵀ to the upper triangle of dst for count vectors v. fill must be safe for concurrent use.
func addOuterProducts(ctx context.Context, dst blas64.General, count int, fill func(v []float64, index int)) error {
	buffers := sync.Pool{New: func() any { return new(kernel.NewMatrix(min(count, kernel.BlockDepth), dst.Cols)) }}
	return kernel.AddGram(ctx, dst, count, func(block *kernel.PackedMatrix, from, to int) error {
		buffer := buffers.Get().(*blas64.General)
		defer buffers.Put(buffer)
		for i := from; i < to; i++ {
			fill(kernel.Row(*buffer, i-from), i)
		}
		block.Pack(kernel.Slice(*buffer, 0, 0, to-from, dst.Cols))
		return nil
	})
}

func decompose(a *mat.SymDense) *spectrum {
	var eigen mat.EigenSym
	if !eigen.Factorize(a, true) {
		return nil
	}
	s := &spectrum{eigenvalues: eigen.Values(nil)}
	eigen.VectorsTo(&s.eigenvectors)
	return s
}

func (s *spectrum) isNull(index int) bool {
	return s.eigenvalues[index] <= nullEigenvalueRatio*s.eigenvalues[len(s.eigenvalues)-1]
}

// findMinEigenvalue returns the smallest eigenvalue outside the null space.
func (s *spectrum) findMinEigenvalue() float64 {
	for i, eigenvalue := range s.eigenvalues {
		if !s.isNull(i) {
			return eigenvalue
		}
	}
	return 1
}

// newWhitening returns the preconditioner under which the Hessian is the identity.
func (s *spectrum) newWhitening(standard *learn.InputTransform, l2 float64) preconditioner {
	n := len(s.eigenvalues)
	precond := preconditioner{isAutomatic: true, meanSquaredNorm: 1, minEigenvalue: 1, maxEigenvalue: 1, isMeasured: true}
	rotation, inverse := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for i, eigenvalue := range s.eigenvalues {
		deviation := 1.0
		if !s.isNull(i) {
			deviation = math.Sqrt(eigenvalue)
			precond.meanSquaredNorm++
		}
		for k := range n {
			rotation.Set(i, k, s.eigenvectors.At(k, i)/deviation)
			inverse.Set(k, i, s.eigenvectors.At(k, i)*deviation)
		}
	}
	if l2 > 0 {
		precond.penalty = diagonalizePenalty(rotation, inverse, standard.Scale, l2)
	}
	precond.transform = &learn.InputTransform{Center: standard.Center, Scale: standard.Scale, Rotation: rotation, Inverse: inverse}
	return precond
}

// diagonalizePenalty rotates a whitening transform, which preserves whiteness, so that l2·|w|² becomes a
// weighted sum of the squared transformed weights. It returns the coefficients of that sum.
func diagonalizePenalty(rotation, inverse *mat.Dense, scale []float64, l2 float64) []float64 {
	var toEncoded mat.Dense
	toEncoded.Apply(func(_, input int, v float64) float64 { return v * scale[input] }, rotation)
	var penalty mat.SymDense
	penalty.SymOuterK(l2, &toEncoded)
	eigen := decompose(&penalty)
	if eigen == nil {
		panic("adaline: eigendecomposition of the penalty matrix failed")
	}
	rotation.Mul(eigen.eigenvectors.T(), mat.DenseCopyOf(rotation))
	inverse.Mul(mat.DenseCopyOf(inverse), &eigen.eigenvectors)
	return eigen.eigenvalues
}
