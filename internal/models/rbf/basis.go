package rbf

import (
	"sync"

	"github.com/radialine/radialine/internal/kernel"
)

// The basis functions, by their public names.
const (
	gaussian                       = "gaussian"
	exponential                    = "exponential"
	multiquadric                   = "multiquadric"
	generalizedMultiquadric        = "generalized_multiquadric"
	inverseMultiquadric            = "inverse_multiquadric"
	generalizedInverseMultiquadric = "generalized_inverse_multiquadric"
	thinPlateSpline                = "thin_plate_spline"
	cubic                          = "cubic"
	linear                         = "linear"
)

func listBasisNames() []string {
	return []string{
		gaussian, multiquadric, generalizedMultiquadric, inverseMultiquadric,
		generalizedInverseMultiquadric, thinPlateSpline, cubic, linear, exponential,
	}
}

// basis is the function φ of the distance r to a center, with σ = Spread and β = Exponent.
type basis struct {
	Name             string
	Spread, Exponent float64
}

func (b basis) usesSpread() bool {
	return b.Name != thinPlateSpline && b.Name != cubic && b.Name != linear
}

func (b basis) usesExponent() bool {
	return b.Name == generalizedMultiquadric || b.Name == generalizedInverseMultiquadric
}

// isPositiveDefinite reports whether φ between any distinct points makes a positive definite matrix.
func (b basis) isPositiveDefinite() bool {
	return b.Name == gaussian || b.Name == exponential || b.Name == inverseMultiquadric || b.Name == generalizedInverseMultiquadric
}

// apply replaces each r² by φ(r).
func (b basis) apply(squares []float64) {
	switch b.Name {
	case gaussian: // exp(−r² / 2σ²)
		kernel.Exp(squares, -0.5/(b.Spread*b.Spread))
	case exponential: // exp(−r / σ)
		kernel.Sqrt(squares)
		kernel.Exp(squares, -1/b.Spread)
	case multiquadric: // (r² + σ²)^½
		b.addSpread(squares)
		kernel.Sqrt(squares)
	case generalizedMultiquadric: // (r² + σ²)^β
		b.power(squares, b.Exponent)
	case inverseMultiquadric: // (r² + σ²)^−½
		b.power(squares, -0.5)
	case generalizedInverseMultiquadric: // (r² + σ²)^−β
		b.power(squares, -b.Exponent)
	case thinPlateSpline: // r² ln r = ½ r² ln r²
		multiplyBy(squares, 0.5, kernel.Log)
	case cubic: // r³ = r² · r
		multiplyBy(squares, 1, kernel.Sqrt)
	case linear: // r
		kernel.Sqrt(squares)
	}
}

func (b basis) addSpread(squares []float64) {
	for i := range squares {
		squares[i] += b.Spread * b.Spread
	}
}

func (b basis) power(squares []float64, exponent float64) {
	b.addSpread(squares)
	kernel.Log(squares)
	kernel.Exp(squares, exponent)
}

var factorPool = sync.Pool{New: func() any { return new([256]float64) }}

// multiplyBy computes x[i] = scale · x[i] · f(x[i]), where f works in place.
func multiplyBy(x []float64, scale float64, f func([]float64)) {
	buffer := factorPool.Get().(*[256]float64)
	defer factorPool.Put(buffer)
	for len(x) > 0 {
		part := buffer[:copy(buffer[:], x)]
		f(part)
		for i, v := range part {
			x[i] *= scale * v
		}
		x = x[len(part):]
	}
}
