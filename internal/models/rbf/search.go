package rbf

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// hyperparameters is a point of the search space.
type hyperparameters struct{ spread, ridge float64 }

// trial is the leave-one-out evaluation of hyperparameters on a sample.
type trial struct {
	hyperparameters
	loss float64
	// scores holds the scaled outputs for the sample, each with its input left out.
	scores []float64
	// weights are the network's output weights, where the trial made a single network.
	weights blas64.General
}

// patternSearch minimizes the leave-one-out loss over log spread and log ridge.
type patternSearch struct {
	basis                   basis
	fixedSpread, fixedRidge bool
	// evaluate returns kernel.ErrNotPositiveDefinite where the ridge is too small to solve with.
	evaluate func(ctx context.Context, b basis, ridge float64) (trial, error)
	observer learn.Observer
	// budget is the number of trials left.
	budget  int
	best    trial
	visited []hyperparameters
}

// errNoTrial reports that the Cholesky factorization failed at every point.
var errNoTrial = errors.New("rbf: no trial succeeded")

// minRelativeGain is the relative loss reduction below which a move counts as a failure.
const minRelativeGain = 0.002

// visit evaluates p, and reports whether it improves the best loss by at least minRelativeGain.
func (s *patternSearch) visit(ctx context.Context, p hyperparameters) (bool, error) {
	for _, earlier := range s.visited {
		if math.Abs(p.spread-earlier.spread) <= 1e-6*p.spread && math.Abs(p.ridge-earlier.ridge) <= 1e-6*p.ridge {
			return false, nil
		}
	}
	if s.budget <= 0 && s.hasResult() {
		return false, nil
	}
	s.budget--
	s.visited = append(s.visited, p)
	b := s.basis
	b.Spread = p.spread
	t, err := s.evaluate(ctx, b, p.ridge)
	if errors.Is(err, kernel.ErrNotPositiveDefinite) || err == nil && math.IsInf(t.loss, 1) {
		return false, ctx.Err()
	}
	if err != nil {
		return false, err
	}
	s.observer.ReportEpoch(learn.Epoch{Phase: "tuning", Loss: t.loss})
	improved := !s.hasResult() || t.loss < s.best.loss*(1-minRelativeGain)
	if improved || t.loss < s.best.loss {
		s.best = t
		s.best.hyperparameters = p
	}
	return improved, nil
}

func (s *patternSearch) hasResult() bool { return s.best.scores != nil }

// run starts from the best of starts, and moves by each step in turn while the loss improves.
// A step of 1 is a factor of 1.7 in the spread, and of 4.5 in the ridge.
func (s *patternSearch) run(ctx context.Context, starts []hyperparameters, epochCount ...float64) (trial, error) {
	for _, p := range starts {
		if _, err := s.visit(ctx, p); err != nil {
			return trial{}, err
		}
	}
	for p := starts[0]; !s.hasResult(); {
		p.ridge *= 100
		if s.fixedRidge || !(p.ridge > 0 && p.ridge < math.MaxFloat64) {
			return trial{}, errNoTrial
		}
		if _, err := s.visit(ctx, p); err != nil {
			return trial{}, err
		}
	}
	for _, step := range epochCount {
		if err := s.descend(ctx, s.listMoves(step)); err != nil {
			return trial{}, err
		}
	}
	return s.best, nil
}

// listMoves returns the factors by which the hyperparameters may change, the most promising first. A wider
// basis is smoother, so it is paired with a smaller ridge.
func (s *patternSearch) listMoves(step float64) []hyperparameters {
	var moves []hyperparameters
	for _, sign := range []float64{-step, step} {
		if !s.fixedSpread && s.fixedRidge {
			moves = append(moves, hyperparameters{math.Exp(0.55 * sign), 1})
		} else if !s.fixedSpread {
			moves = append(moves, hyperparameters{math.Exp(0.55 * sign), math.Exp(-1.2 * sign)})
		}
		if !s.fixedRidge {
			moves = append(moves, hyperparameters{1, math.Exp(-1.5 * sign)})
		}
	}
	return moves
}

// descend repeats each move while it improves the loss, until no move does.
func (s *patternSearch) descend(ctx context.Context, moves []hyperparameters) error {
	for i, failures := 0, 0; failures < len(moves); {
		move := moves[i%len(moves)]
		improved, err := s.visit(ctx, hyperparameters{s.best.spread * move.spread, s.best.ridge * move.ridge})
		if err != nil {
			return err
		}
		if improved {
			failures = 0
		} else {
			i, failures = i+1, failures+1
		}
	}
	return nil
}
