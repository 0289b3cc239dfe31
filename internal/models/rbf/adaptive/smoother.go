package adaptive

import (
	"math"
)

// smoother fits the table of one feature, for one output, to the residuals of the other features.
// The table θ maximizes bᵀθ − θᵀHθ/2 under a normal prior whose variance τ maximizes the marginal
// likelihood (empirical Bayes):
//
//   - one-hot code: θ_j ~ N(0, τ);
//   - numeric input: θ_j = slope·knot_j + w_j, with a random walk w_{j+1} − w_j ~ N(0, τ·m_j).
//
// H is tridiagonal, since a row touches two adjacent entries, so every solve is linear in the table
// size. The multipliers m_j follow the EM update of a Student-t prior, which permits sharp steps.
type smoother struct {
	feature *feature
	// table has one entry of padding, as interpolate needs.
	table       []float64
	slope       float64
	logVariance float64
	multipliers []float64
	// degreesOfFreedom is the effective number of parameters of the last fit.
	degreesOfFreedom float64
}

// normalEquations holds H (diagonal, offDiagonal) and b (right), and the workspace of a solve.
type normalEquations struct {
	diagonal, offDiagonal, right []float64
	// pivots and factors are D and the subdiagonal of L in LDLᵀ = H + prior precision.
	pivots, factors []float64
	// knots is the feature's knots, standardized, and weightedKnots is H·knots.
	knots, weightedKnots  []float64
	solution, knotProduct []float64
}

func newNormalEquations(maxEntries int) *normalEquations {
	newVector := func() []float64 { return make([]float64, maxEntries+1) }
	return &normalEquations{newVector(), newVector(), newVector(), newVector(), newVector(), newVector(), newVector(), newVector(), newVector()}
}

func newSmoother(f *feature) smoother {
	s := smoother{feature: f, table: make([]float64, f.countEntries()+1), multipliers: make([]float64, len(f.Knots))}
	for j := range s.multipliers {
		s.multipliers[j] = 1 / float64(len(f.Knots))
	}
	s.logVariance = -4
	return s
}

// accumulate sets H and b from the rows' positions, curvatures and negative gradients.
func (e *normalEquations) accumulate(table []float64, positions, curvatures, residuals []float32, dispersion float64) {
	count := len(table)
	diagonal, offDiagonal, right := e.diagonal[:count], e.offDiagonal[:count], e.right[:count]
	clear(diagonal)
	clear(offDiagonal)
	clear(right)
	for i, position := range positions {
		j, curvature, residual := int(position), float64(curvatures[i]), float64(residuals[i])
		upper := float64(position - float32(j))
		if upper == 0 {
			diagonal[j] += curvature
			right[j] += residual
			continue
		}
		lower := 1 - upper
		diagonal[j] += curvature * lower * lower
		diagonal[j+1] += curvature * upper * upper
		offDiagonal[j] += curvature * lower * upper
		right[j] += residual * lower
		right[j+1] += residual * upper
	}
	for j := range count {
		diagonal[j] /= dispersion
		offDiagonal[j] /= dispersion
		right[j] /= dispersion
	}
	e.addProduct(right[:count-1], table)
}

// addProduct adds H·x to dst.
func (e *normalEquations) addProduct(dst, x []float64) {
	for j := range dst {
		dst[j] += e.diagonal[j] * x[j]
		if j > 0 {
			dst[j] += e.offDiagonal[j-1] * x[j-1]
			dst[j-1] += e.offDiagonal[j-1] * x[j]
		}
	}
}

// substitute sets dst = (LDLᵀ)⁻¹·right.
func (e *normalEquations) substitute(dst, right []float64) {
	dst[0] = right[0]
	for j := 1; j < len(dst); j++ {
		dst[j] = right[j] - e.factors[j-1]*dst[j-1]
	}
	dst[len(dst)-1] /= e.pivots[len(dst)-1]
	for j := len(dst) - 2; j >= 0; j-- {
		dst[j] = dst[j]/e.pivots[j] - e.factors[j]*dst[j+1]
	}
}

// fit updates the table from the equations. It searches log τ within searchRadius of its last value.
func (s *smoother) fit(e *normalEquations, searchRadius int) {
	const minLogVariance, maxLogVariance = -16, 4
	knots := s.feature.Knots
	for j, knot := range knots {
		e.knots[j] = (knot - knots[len(knots)/2]) / (knots[len(knots)-1] - knots[0])
	}
	clear(e.weightedKnots)
	e.addProduct(e.weightedKnots[:len(knots)], e.knots)
	previous, bestEvidence := s.logVariance, math.Inf(-1)
	for step := -searchRadius; step <= searchRadius; step++ {
		logVariance := max(minLogVariance, min(previous+float64(step), maxLogVariance))
		evidence := s.solve(e, math.Exp(logVariance))
		if evidence > bestEvidence {
			bestEvidence, s.logVariance = evidence, logVariance
		}
	}
	s.solve(e, math.Exp(s.logVariance))
	s.updatePosterior(e)
	copy(s.table, e.solution[:len(s.table)-1])
	for j := range knots {
		s.table[j] += s.slope * e.knots[j]
	}
	if knots != nil {
		s.slope /= knots[len(knots)-1] - knots[0]
	}
}

// solve sets e.solution to w and s.slope for the prior variance τ, and returns twice the log
// marginal likelihood, up to a constant.
func (s *smoother) solve(e *normalEquations, variance float64) float64 {
	count := len(s.table) - 1
	solution, right := e.solution[:count], e.right[:count]
	evidence := -s.factorize(e, variance)
	e.substitute(solution, right)
	evidence += dot(solution, right)
	if s.feature.Levels > 0 {
		return evidence
	}
	// The slope's own prior variance has a closed-form optimum (Tipping and Faul, 2003).
	product, weighted := e.knotProduct[:count], e.weightedKnots[:count]
	e.substitute(product, weighted)
	total := dot(weighted, e.knots)
	precision := total - dot(weighted, product)
	quality := dot(right, e.knots) - dot(weighted, solution)
	s.slope = 0
	if precision > 1e-9*total && quality*quality > precision {
		ratio := quality * quality / precision
		s.slope = quality / precision * (1 - 1/ratio)
		evidence += ratio - 1 - math.Log(ratio)
	}
	for j := range solution {
		solution[j] -= s.slope * product[j]
	}
	return evidence
}

// factorize computes LDLᵀ = H + prior precision, and returns log(det(LDLᵀ)·det(prior covariance)).
func (s *smoother) factorize(e *normalEquations, variance float64) (logDeterminant float64) {
	count := len(s.table) - 1
	// carried is what eliminating the earlier entries leaves on the next diagonal element.
	carried, product := 0.0, 1.0
	for j := range count {
		precision := 1 / variance
		remainder, coupling := e.diagonal[j]+carried, 0.0
		switch {
		case s.feature.Levels > 0:
		case j == count-1:
			precision = 1e-9
		default:
			precision /= s.multipliers[j]
			coupling = e.offDiagonal[j] - precision
		}
		e.pivots[j] = remainder + precision
		e.factors[j] = coupling / e.pivots[j]
		if s.feature.Levels == 0 {
			// precision − coupling²/pivot, without the cancellation at a large precision
			carried = (precision*(remainder+2*e.offDiagonal[j]) - e.offDiagonal[j]*e.offDiagonal[j]) / e.pivots[j]
		}
		product *= e.pivots[j] / precision
		if product > 1e100 {
			logDeterminant += math.Log(product)
			product = 1
		}
	}
	return logDeterminant + math.Log(product)
}

// updatePosterior sets degreesOfFreedom and the multipliers from the posterior covariance Σ, whose
// tridiagonal part follows from the factors by a backward recurrence.
func (s *smoother) updatePosterior(e *normalEquations) {
	// The Student's t prior on a step: fewer degrees of freedom allow sharper jumps, and fit more noise.
	const tailDegrees = 3.0
	count, variance := len(s.table)-1, math.Exp(s.logVariance)
	next := 1 / e.pivots[count-1]
	s.degreesOfFreedom = e.diagonal[count-1] * next
	for j := count - 2; j >= 0; j-- {
		covariance := -e.factors[j] * next
		posteriorVariance := 1/e.pivots[j] - e.factors[j]*covariance
		s.degreesOfFreedom += e.diagonal[j]*posteriorVariance + 2*e.offDiagonal[j]*covariance
		if s.feature.Levels == 0 {
			step := e.solution[j+1] - e.solution[j]
			expectedSquare := step*step + max(posteriorVariance+next-2*covariance, 0)
			s.multipliers[j] = (tailDegrees/float64(count) + expectedSquare/variance) / (tailDegrees + 1)
		}
		next = posteriorVariance
	}
}

func dot(a, b []float64) (sum float64) {
	for i, value := range a {
		sum += value * b[i]
	}
	return sum
}
