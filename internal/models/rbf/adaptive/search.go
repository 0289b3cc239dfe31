package adaptive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

const (
	// maxSearchLayers bounds variants × folds.
	maxSearchLayers = 12
	// searchFraction is the length of the search's schedule, as a fraction of the full one.
	searchFraction = 0.45
	// minSteps is the first step at which the holdout loss is measured.
	minSteps = 20
)

// Search holds a layer for each variant and fold, stopped early on the folds' holdout rows.
type Search struct {
	data     *dataset
	folds    []fold
	variants []variant
	fits     map[lossKind]additiveFits
	runs     []*searchRun
	// holdout joins the holdout rows of all folds.
	holdout []int32
}

// searchRun is the training of one variant on every fold, in lockstep.
type searchRun struct {
	schedule  schedule
	objective *objective
	trainers  []*layerTrainer
	// These describe the step at which the mean of the variant's pair has its lowest loss. bestScores follows Search.holdout.
	bestStep   int
	bestLoss   float64
	bestLayers []trainedLayer
	bestScores []float32
}

// NewSearch trains the variants on folds of set. It holds out preferredRows first, so that a Blend can
// compare it with another model's scores for them. It reports a history entry for each round of steps.
func NewSearch(ctx context.Context, set *learn.TrainingSet, preferredRows []int) (*Search, error) {
	data, err := newDataset(ctx, set)
	if err != nil {
		return nil, err
	}
	s := &Search{data: data, variants: listVariants(data)}
	s.folds = data.splitIntoFolds(maxSearchLayers/len(s.variants), preferredRows)
	for _, f := range s.folds {
		s.holdout = append(s.holdout, f.holdout...)
	}
	s.fits, err = fitAdditiveModels(ctx, data, s.variants, s.folds)
	if err != nil {
		return nil, err
	}
	plan := newSchedule(len(data.rows))
	plan.stepCount = max(int(searchFraction*float64(plan.stepCount)), minSteps)
	for _, v := range s.variants {
		run := &searchRun{schedule: plan, objective: s.fits[v.kind].objective, bestLoss: math.Inf(1), trainers: make([]*layerTrainer, len(s.folds))}
		// The additive scores stand if there is no feature to train a layer on.
		for f, additive := range s.fits[v.kind].models {
			for _, row := range s.folds[f].holdout {
				run.bestScores = append(run.bestScores, additive.scores.Row(int(row))...)
			}
		}
		s.runs = append(s.runs, run)
	}
	if len(data.features) == 0 {
		return s, nil
	}
	err = parallel.For(ctx, len(s.runs)*len(s.folds), func(i int) {
		v, f := i/len(s.folds), i%len(s.folds)
		fit := s.fits[s.variants[v].kind]
		s.runs[v].trainers[f] = newLayerTrainer(data, fit.objective, fit.models[f], s.folds[f].training, plan, s.variants[v], set.Rand(firstLayerStream+uint64(i)))
	})
	if err != nil {
		return nil, err
	}
	return s, s.trainUntilStopped(ctx, plan.stepCount)
}

// trainUntilStopped trains in rounds of growing length. The two variants of a lossKind stop together, once
// they have trained for twice the steps of their best round, plus a margin.
func (s *Search) trainUntilStopped(ctx context.Context, stepCount int) error {
	const marginSteps, minRounds = 150, 16
	pairs, foldCount := slices.Collect(slices.Chunk(s.runs, 2)), len(s.folds)
	for step := 0; step < stepCount && len(pairs) > 0; {
		step = min(step+max(minSteps, min(step/4, stepCount/minRounds)), stepCount)
		active := slices.Concat(pairs...)
		losses, scores := make([]float64, len(active)*foldCount), make([][]float32, len(active)*foldCount)
		err := parallel.For(ctx, len(losses), func(i int) {
			trainer := active[i/foldCount].trainers[i%foldCount]
			losses[i] = trainer.train(ctx, step)
			scores[i] = trainer.computeScores(s.folds[i%foldCount].holdout)
		})
		if err != nil {
			return err
		}
		var holdoutLosses []float64
		for _, pair := range pairs {
			first, second := slices.Concat(scores[:foldCount]...), slices.Concat(scores[foldCount:2*foldCount]...)
			holdoutLosses = append(holdoutLosses, s.recordRound(pair, step, first, second))
			scores = scores[2*foldCount:]
		}
		s.data.set.Observer.ReportEpoch(learn.Epoch{Phase: "search", Loss: stat.Mean(losses, nil), ValidationLoss: new(stat.Mean(holdoutLosses, nil))})
		s.data.set.Observer.ReportProgress("search", float64(step)/float64(stepCount))
		pairs = slices.DeleteFunc(pairs, func(pair []*searchRun) bool { return step > 2*pair[0].bestStep+marginSteps })
	}
	for _, run := range s.runs {
		run.trainers = nil
	}
	return nil
}

// recordRound updates the best step of a pair of runs from their holdout scores, and returns the calibrated loss of
// the mean scores. Averaging and calibration both remove errors of overfitting, so that loss is lowest much later than
// a single layer's, and is the better guide for the final network.
func (s *Search) recordRound(pair []*searchRun, step int, scores ...[]float32) float64 {
	meanScores := make([]float32, len(scores[0]))
	for i := range meanScores {
		meanScores[i] = (scores[0][i] + scores[1][i]) / 2
	}
	loss := s.computeCalibratedLoss(pair[0].objective, meanScores)
	for i, run := range pair {
		if loss < run.bestLoss {
			run.bestStep, run.bestLoss = step, loss
			run.bestScores, run.bestLayers = scores[i], nil
			for _, trainer := range run.trainers {
				run.bestLayers = append(run.bestLayers, trainer.takeSnapshot())
			}
		}
	}
	return loss
}

// computeCalibratedLoss returns the lowest holdout loss of logits under a few factors, or a regression's holdout loss.
func (s *Search) computeCalibratedLoss(o *objective, scores []float32) float64 {
	// A lower minFactor trains longer, for little further gain.
	const factorStep, minFactor = 0.9, 0.65
	loss := s.computeHoldoutLoss(o, scores, 1)
	for factor := float32(factorStep); o.kind == logisticLoss && factor > minFactor; factor *= factorStep {
		loss = min(loss, s.computeHoldoutLoss(o, scores, factor))
	}
	return loss
}

// computeHoldoutLoss returns the weighted mean loss of factor·scores, which it caps as a branch's link does.
func (s *Search) computeHoldoutLoss(o *objective, scores []float32, factor float32) float64 {
	losses := make([]float64, len(s.holdout))
	gradient, rowScores := make([]float32, o.targets.Cols), make([]float32, o.targets.Cols)
	for i, row := range s.holdout {
		for k, score := range scores[i*len(gradient):][:len(gradient)] {
			rowScores[k] = factor * score
		}
		for k, maxScore := range o.maxScores {
			rowScores[k] = min(rowScores[k], maxScore)
		}
		losses[i] = float64(s.data.weights[row]) * o.differentiate(gradient, rowScores, o.targets.Row(int(row)))
	}
	return o.sumHoldoutLosses(losses) / float64(len(losses))
}

// planFinalTraining returns the schedule and the last step of a final layer, which has more rows than the
// search's and so trains longer. A variant that was still improving late gets up to the full schedule.
func (r *searchRun) planFinalTraining(full schedule) (s schedule, lastStep int) {
	const lateFraction, extension = 0.6, 1.6
	progress := float64(r.bestStep) / float64(r.schedule.stepCount)
	if progress >= lateFraction {
		full.stepCount = int(progress * float64(full.stepCount))
		return full, full.stepCount
	}
	factor := extension * float64(r.schedule.batchSize) / float64(full.batchSize)
	lastStep = max(int(factor*float64(r.bestStep)), minSteps)
	full.stepCount = max(int(factor*float64(r.schedule.stepCount)), lastStep)
	return full, lastStep
}

// IsNearlyExact reports whether a regression's holdout error is under 1% of the targets' variance.
// Gradient descent converges slowly from there, and a closed-form solution may be far more precise.
func (s *Search) IsNearlyExact() bool {
	run := s.runs[0]
	return run.objective.kind == huberLoss && run.bestLoss < 0.01
}
