package tabular

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// selectionProgress is a job's progress after algorithm selection.
const selectionProgress = 0.5

// Selection compares the candidates on at most maxSelectionRows, of which it holds out innerFraction.
const maxSelectionRows, innerFraction = 12_000, 0.25

// CandidateScore is one algorithm's result under algorithm=auto.
type CandidateScore struct {
	Algorithm string `json:"algorithm"`
	// Loss is the squared error, of the probabilities or the values, divided by the baseline's.
	Loss *float64 `json:"loss"`
	// Error is the reason why the algorithm failed, if it did.
	Error string `json:"error,omitempty"`
}

// scoredCandidate is a candidate with its loss on each inner validation row, or the error that disqualified it.
type scoredCandidate struct {
	Candidate
	losses []float64
	err    error
}

// trainBest compares the candidates within the training rows, so that validation rows do not affect the
// selection, and trains the best as if it had been named. If that fails, it trains the next best.
func (t *training) trainBest(ctx context.Context, candidates []Candidate) (*Result, error) {
	scored := make([]*scoredCandidate, len(candidates))
	for i, c := range candidates {
		scored[i] = &scoredCandidate{Candidate: c}
	}
	scores, err := t.scoreCandidates(ctx, scored)
	if err != nil {
		return nil, err
	}
	t.observer = scaleProgress(t.observer, "", selectionProgress, 1)
	var firstErr error
	for _, c := range rankCandidates(scored) {
		if c.err != nil {
			firstErr = cmp.Or(firstErr, c.err)
			continue
		}
		result, err := t.train(ctx, c.Candidate)
		if err == nil {
			result.Candidates = scores
			result.Warnings = append(result.Warnings, describeFailures(scores)...)
		}
		if !isAlgorithmError(err) {
			return result, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, firstErr
}

// isAlgorithmError reports whether err is specific to one algorithm, such as divergence, and not a cancellation or a bug.
func isAlgorithmError(err error) bool { return fault.KindOf(err) != fault.Internal }

// scoreCandidates evaluates all candidates on the same inner splits, which are repeated until about
// targetScoredRows have been scored. It returns nil if the rows cannot be split.
func (t *training) scoreCandidates(ctx context.Context, candidates []*scoredCandidate) ([]CandidateScore, error) {
	// More rows and splits make the selection more reliable, and slower.
	const targetScoredRows, maxSplits = 400, 4
	if !t.canSplit() {
		return nil, nil
	}
	rows, random := t.trainRows, t.data.Rand(selectionStream)
	if len(rows) > maxSelectionRows {
		rows = table.Gather(rows, features.SampleIndexes(len(rows), maxSelectionRows, random))
		slices.Sort(rows)
	}
	splitCount := min(max(int(targetScoredRows/(innerFraction*float64(len(rows)))), 1), maxSplits)
	if t.splitter.times != nil {
		splitCount = 1 // a time split is deterministic
	}
	progressStep := selectionProgress / float64(splitCount*len(candidates))
	var baselineLosses []float64
	for split := range splitCount {
		inner := t.splitter.split(rows, innerFraction, random)
		trainRows, validationRows := inner.train, inner.validation
		if len(validationRows) == 0 {
			return nil, nil
		}
		set := eval.Set{Actual: t.outcomes.Take(validationRows), Baseline: eval.NewBaseline(t.Target, t.outcomes.Take(trainRows))}
		baselineLosses = append(baselineLosses, set.PredictBaseline().ComputeLosses()...)
		for i, c := range candidates {
			start := progressStep * float64(split*len(candidates)+i)
			observer := scaleProgress(learn.Observer{OnProgress: t.observer.OnProgress}, "auto:"+c.Name()+":", start, start+progressStep)
			if err := t.scoreCandidate(ctx, c, t.newSubset(trainRows, validationRows, observer)); err != nil {
				return nil, err
			}
		}
	}
	return t.reportScores(candidates, floats.Sum(baselineLosses)), nil
}

func (t *training) scoreCandidate(ctx context.Context, c *scoredCandidate, subset *learn.TrainingSet) error {
	if c.err != nil {
		return nil
	}
	v, err := t.validate(ctx, c.Candidate, subset)
	switch {
	case err == nil:
		for _, loss := range v.set.ComputeLosses() {
			c.losses = append(c.losses, min(loss, features.MaxMagnitude))
		}
	case isAlgorithmError(err):
		c.err, c.losses = err, nil
	default:
		return err
	}
	return nil
}

// reportScores returns each candidate's score, and adds it to the epoch history.
func (t *training) reportScores(candidates []*scoredCandidate, baselineLoss float64) []CandidateScore {
	scores := make([]CandidateScore, len(candidates))
	for i, c := range candidates {
		scores[i].Algorithm = c.Name()
		if c.err != nil {
			scores[i].Error = fault.Message(c.err)
			continue
		}
		scores[i].Loss = eval.FiniteOrNil(floats.Sum(c.losses) / baselineLoss)
		if scores[i].Loss != nil {
			t.observer.ReportEpoch(learn.Epoch{Phase: "auto:" + c.Name(), Loss: *scores[i].Loss})
		}
	}
	return scores
}

// rankCandidates sorts by mean loss. The default algorithm gains most from the rows that selection holds
// out, so another ranks above it only by more than one standard error of their paired difference.
func rankCandidates(candidates []*scoredCandidate) []*scoredCandidate {
	defaultCandidate := candidates[0]
	computeRankKey := func(c *scoredCandidate) float64 {
		if len(c.losses) < 2 {
			return 0
		}
		if defaultCandidate.err != nil {
			return stat.Mean(c.losses, nil)
		}
		mean, stdDev := stat.MeanStdDev(floats.SubTo(make([]float64, len(c.losses)), c.losses, defaultCandidate.losses), nil)
		return mean + stat.StdErr(stdDev, float64(len(c.losses)))
	}
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b *scoredCandidate) int { return cmp.Compare(computeRankKey(a), computeRankKey(b)) })
}

func describeFailures(scores []CandidateScore) []string {
	var warnings []string
	for _, score := range scores {
		if score.Error != "" {
			warnings = append(warnings, fmt.Sprintf("algorithm %s was skipped: %s", score.Algorithm, score.Error))
		}
	}
	return warnings
}
