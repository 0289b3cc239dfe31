package tabular

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// A job's progress after the validation fit, and after the refit.
const validatedProgress, fittedProgress = 0.55, 0.95

// refitPrefix starts the phase names of the fit on all rows that follows a validation fit.
const refitPrefix = "refit:"

// The random streams of this package. Algorithms use small stream numbers.
const (
	splitStream = 1<<62 + iota
	selectionStream
	sampleStream
	importanceStream
	driftStream
	knownGroupsStream
	foldStream
	intervalStream
)

// Candidate is an algorithm with the user's params for it.
type Candidate struct {
	Algorithm learn.Algorithm
	Params    learn.Params
}

// Name returns the algorithm's name.
func (c Candidate) Name() string { return c.Algorithm.Describe().Name }

// Result is a trained model with its measurements.
type Result struct {
	Model     *Model
	Algorithm string
	// Fit describes the fit on all rows.
	Fit *learn.Result
	// Trace is nil unless the params request it.
	Trace *learn.Trace
	// Validation is nil if no rows were held out.
	Validation *Holdout
	// KnownGroups scores held-out rows of entities that have training rows. It is nil unless an entity column was detected.
	KnownGroups  *Holdout
	TrainMetrics *eval.Metrics
	// Skill, Importance and ActualVsPredicted are measured on the validation rows, if there are any.
	Skill             eval.SkillScore
	Importance        []Importance
	ActualVsPredicted []eval.ActualVsPredicted
	// Candidates holds the scores from algorithm selection, if it ran.
	Candidates []CandidateScore
	Warnings   []string
	// IsRefinement is true for a warm start in which the earlier rows outweigh the new ones.
	IsRefinement bool
}

// Holdout holds the out-of-sample predictions for validation rows.
type Holdout struct {
	// TableRows holds the index in the table of each row of Set.
	TableRows []int
	Set       eval.Set
	Metrics   *eval.Metrics
}

// training is one run of a plan.
type training struct {
	// Plan is a copy, in which Encoder is fitted and splitter is complete.
	Plan
	// data is the training set of all rows. Its X has no information from the targets of held-out rows.
	data learn.TrainingSet
	// finalX holds the inputs of the fit on all rows. It is data.X unless an encoding is supervised.
	finalX   *mat.Dense
	observer learn.Observer
	// These partition data.Rows. knownGroupRows are held out in addition, under Split.hasKnownGroups.
	trainRows, validationRows, knownGroupRows []int
}

// Train fits the best of the candidates. With validation it fits on the training rows, scores the
// validation rows, and refits on all rows.
func (p *Plan) Train(ctx context.Context, candidates []Candidate, observer learn.Observer) (*Result, error) {
	observer.ReportProgress("encoding", 0)
	t, err := p.newTraining(ctx, observer)
	if err != nil {
		return nil, err
	}
	if len(candidates) > 1 {
		return t.trainBest(ctx, candidates)
	}
	return t.train(ctx, candidates[0])
}

// newTraining splits the rows, and then encodes them.
func (p *Plan) newTraining(ctx context.Context, observer learn.Observer) (t *training, err error) {
	o := p.options
	t = &training{Plan: *p, observer: observer, trainRows: features.Sequence(p.Rows.Count)}
	t.data = learn.TrainingSet{
		Task: p.Task, T: p.Target.Matrix(p.outcomes), Rows: t.trainRows, Labels: p.outcomes.Classes, Weights: p.outcomes.Weights,
		FeatureIndexes: p.Encoder.InputGroups(), Loss: o.Loss, Seed: o.Seed, Textbook: o.Textbook, Limits: o.Limits,
	}
	duplicates, err := groupDuplicateRows(ctx, p.columns, p.Rows)
	if err != nil {
		return nil, err
	}
	t.splitRows(duplicates)
	if o.From != nil {
		t.data.X, err = p.Encoder.Bind(p.columns).EncodeMatrix(ctx, p.Rows)
		if err != nil {
			return nil, err
		}
		t.finalX = t.data.X
		return t, p.setInitialNetwork(&t.data)
	}
	data := features.TrainingData{
		Columns: p.columns, Rows: p.Rows, Targets: t.data.T, IsClassification: p.Task == learn.Classification,
		TrainRows: t.data.Rows, GetFold: t.newFoldAssignment(duplicates),
	}
	t.data.X, t.Encoder, err = p.Encoder.EncodeTraining(ctx, data)
	if err != nil {
		return nil, err
	}
	t.finalX = t.data.X
	if len(t.validationRows) > 0 && p.Encoder.IsSupervised() {
		data.TrainRows = t.trainRows
		t.data.X, _, err = p.Encoder.EncodeTraining(ctx, data)
	}
	return t, err
}

// splitRows draws the validation rows, and makes an algorithm's own tuning and algorithm selection follow the same
// kind of split. A detected entity is the exception: tuning on new entities would teach the model to ignore it.
func (t *training) splitRows(duplicates []int32) {
	randomSplitter := splitter{strata: computeStrata(t.outcomes), groups: duplicates}
	if t.Split.Method == RandomSplit {
		t.splitter = randomSplitter
	}
	if t.ValidationFraction > 0 {
		rows := t.drawSplit(t.splitter)
		t.trainRows, t.validationRows = rows.train, rows.validation
	}
	if t.Split.hasKnownGroups() {
		// Half as many rows as the validation set, so that the validation fit keeps most of the table.
		count := min(len(t.validationRows), len(t.trainRows)) / 2
		rows := t.splitter.splitKnownGroups(t.trainRows, count, t.data.Rand(knownGroupsStream))
		t.trainRows, t.knownGroupRows = rows.train, rows.validation
		t.splitter = randomSplitter
	}
	t.data.Times = t.splitter.times
	if t.splitter.keepsGroupsWhole {
		t.data.Groups = t.splitter.groups
	}
}

// newFoldAssignment returns the fold of each row for out-of-fold encoding. A group is in one fold, unless its column
// is a feature, whose encoding would then learn nothing.
func (t *training) newFoldAssignment(duplicates []int32) func(row int) int {
	folds := splitter{groups: t.data.Groups}
	isGroupColumn := func(c *table.Column) bool { return c.Name == cmp.Or(t.Split.Group, t.Split.Column) }
	if folds.groups == nil || slices.ContainsFunc(t.columns, isGroupColumn) {
		folds.groups = duplicates
	}
	seed := t.data.Rand(foldStream).Int()
	return func(row int) int { return int(hashCell(float64(folds.getGroup(row)), seed) >> 32 % features.FoldCount) }
}

func (t *training) newSubset(trainRows, validationRows []int, observer learn.Observer) *learn.TrainingSet {
	subset := t.data
	subset.Rows, subset.ValidationRows, subset.Observer = trainRows, validationRows, observer
	return &subset
}

func (t *training) newFinalSet(observer learn.Observer) *learn.TrainingSet {
	set := t.newSubset(t.data.Rows, nil, observer)
	set.X = t.finalX
	return set
}

// train fits and measures one candidate.
func (t *training) train(ctx context.Context, c Candidate) (*Result, error) {
	var fit *learn.Result
	var v *validation
	var err error
	switch {
	case len(t.validationRows) == 0:
		fit, err = c.Algorithm.Fit(ctx, t.newFinalSet(scaleProgress(t.observer, "", 0, fittedProgress)), c.Params)
	case c.Algorithm.Describe().RefitsFromScratch:
		fit, v, err = t.fitConcurrently(ctx, c)
	default:
		fit, v, err = t.fitSequentially(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	return t.buildResult(ctx, c, fit, v)
}

func (t *training) newValidationSubset() *learn.TrainingSet {
	return t.newSubset(t.trainRows, t.validationRows, scaleProgress(t.observer, "", 0, validatedProgress))
}

// fitSequentially runs the validation fit and then the refit, which may reuse its tuning.
func (t *training) fitSequentially(ctx context.Context, c Candidate) (*learn.Result, *validation, error) {
	subset := t.newValidationSubset()
	subset.WillRefit = true
	v, err := t.validate(ctx, c, subset)
	if err != nil {
		return nil, nil, err
	}
	allRows := t.newFinalSet(scaleProgress(t.observer, refitPrefix, validatedProgress, fittedProgress))
	if v.fit.Refit != nil {
		fit, err := v.fit.Refit(ctx, allRows)
		return fit, v, err
	}
	fit, err := c.Algorithm.Fit(ctx, allRows, c.Params)
	return fit, v, err
}

// fitConcurrently has the result and the history of fitSequentially. An online rule uses only one core, so
// this takes about half as long.
func (t *training) fitConcurrently(ctx context.Context, c Candidate) (fit *learn.Result, v *validation, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	refitObserver := &bufferedObserver{next: scaleProgress(t.observer, refitPrefix, validatedProgress, fittedProgress)}
	var validationErr, refitErr error
	err = parallel.For(ctx, 2, func(i int) {
		if i == 1 {
			fit, refitErr = c.Algorithm.Fit(ctx, t.newFinalSet(refitObserver.toObserver()), c.Params)
			return
		}
		v, validationErr = t.validate(ctx, c, t.newValidationSubset())
		if validationErr != nil {
			cancel()
			return
		}
		refitObserver.flush()
	})
	return fit, v, cmp.Or(validationErr, refitErr, err)
}
