package learn

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/kernel"
)

// InputTransform is an affine preconditioner of the inputs, u = Rotation·((x − Center)∘Scale), under which
// one learning rate suits every weight. Weights trained on u convert exactly to weights on x, so the
// transform is not stored in the network. A nil *InputTransform is the identity.
type InputTransform struct {
	Center, Scale []float64
	// Rotation is nil or any invertible matrix, and Inverse is its inverse.
	Rotation, Inverse *mat.Dense
}

// Rescale sets the start of dst to (x − Center)∘Scale, for the row at the start of x. dst may be x.
func (t *InputTransform) Rescale(dst, x []float64) {
	n := len(t.Center)
	dst, x, scale := dst[:n], x[:n], t.Scale[:n]
	for i, center := range t.Center {
		dst[i] = (x[i] - center) * scale[i]
	}
}

// transformRows sets dst to the transformed rows of x, and overwrites x.
func (t *InputTransform) transformRows(dst, x []float64) {
	n, scaled := len(t.Center), dst
	if t.Rotation != nil {
		scaled = x
	}
	for offset := 0; offset < len(x); offset += n {
		t.Rescale(scaled[offset:], x[offset:])
	}
	if rows := len(x) / n; t.Rotation != nil {
		blas64.Gemm(blas.NoTrans, blas.Trans, 1, kernel.Matrix(x, rows, n), t.Rotation.RawMatrix(), 0, kernel.Matrix(dst, rows, n))
	}
}

// TransformWeights returns units whose nets on u equal the nets of encoded on x.
func (t *InputTransform) TransformWeights(encoded *kernel.Units) *kernel.Units {
	transformed := encoded.Clone()
	if t == nil {
		return transformed
	}
	for j := range transformed.Count() {
		v := transformed.Weights(j)
		transformed.Bias()[j] += kernel.Dot(v, t.Center)
		for i := range v {
			v[i] /= t.Scale[i]
		}
		if t.Rotation != nil {
			var rotated mat.VecDense
			rotated.MulVec(t.Inverse.T(), mat.NewVecDense(len(v), v))
			copy(v, rotated.RawVector().Data)
		}
	}
	return transformed
}

// InverseTransformWeights inverts TransformWeights, writing into encoded.
func (t *InputTransform) InverseTransformWeights(encoded, transformed *kernel.Units) {
	encoded.Set(transformed)
	if t == nil {
		return
	}
	for j := range encoded.Count() {
		w := encoded.Weights(j)
		if t.Rotation != nil {
			clear(w)
			for i, v := range transformed.Weights(j) {
				kernel.Axpy(v, t.Rotation.RawRowView(i), w)
			}
		}
		for i := range w {
			w[i] *= t.Scale[i]
		}
		encoded.Bias()[j] -= kernel.Dot(w, t.Center)
	}
}

// Standardize returns the transform u = (x − mean) / √(variance + ridge). One-hot inputs use variance 1,
// because scaling by its small variance would let a rare category dominate.
func (set *TrainingSet) Standardize(m Moments, ridge float64) *InputTransform {
	f := &InputTransform{Center: m.Mean, Scale: make([]float64, len(m.Mean))}
	for i, variance := range m.Variance {
		if variance == 0 || set.isOneHot(i) {
			variance = 1
		}
		f.Scale[i] = 1 / math.Sqrt(variance+ridge)
	}
	return f
}

func (set *TrainingSet) isOneHot(input int) bool {
	f := set.FeatureIndexes
	return f != nil && (input > 0 && f[input-1] == f[input] || input+1 < len(f) && f[input+1] == f[input])
}

// IsNearIdentity reports whether the transform is too close to the identity to be worth applying.
func (t *InputTransform) IsNearIdentity() bool {
	squaredOffset := 0.0
	for i, scale := range t.Scale {
		if scale < 0.5 || scale > 2 {
			return false
		}
		squaredOffset += t.Center[i] * t.Center[i]
	}
	return t.Rotation == nil && squaredOffset < 1
}

// MeanSquaredNorm returns the mean of 1 + |u|² over rows with the moments m, for a transform without a rotation.
func (t *InputTransform) MeanSquaredNorm(m Moments) float64 {
	meanSquaredNorm := 1.0
	for i, variance := range m.Variance {
		if t == nil {
			meanSquaredNorm += variance + m.Mean[i]*m.Mean[i]
		} else {
			meanSquaredNorm += variance * t.Scale[i] * t.Scale[i]
		}
	}
	return meanSquaredNorm
}
