package rbf

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/rbf/adaptive"
	"github.com/radialine/radialine/internal/onnx"
)

// minAdaptiveRows is the number of distinct inputs from which holdout rows can guide gradient descent.
// Below it the two-stage network, tuned by leave-one-out, is more accurate. Leave-one-out cannot detect drift,
// so minDatedAdaptiveRows applies to rows with times.
const minAdaptiveRows, minDatedAdaptiveRows = 300, 48

// maxPrecisionCenters bounds the two-stage network that is tried only because a large table turns out to be
// nearly noiseless. Every job reserves its memory, and few need it.
const maxPrecisionCenters = 1536

// usesAdaptiveNetwork reports whether to train an adaptive network. The two-stage network knows only the
// squared loss, and its leave-one-out tuning rewards memorizing a group.
func (cfg config) usesAdaptiveNetwork(set *learn.TrainingSet) bool {
	if !cfg.allowsAdaptiveNetwork {
		return false
	}
	minRows := minAdaptiveRows
	if set.Times != nil {
		minRows = minDatedAdaptiveRows
	}
	return isTrue(cfg.Adaptive) || !set.Loss.IsSquared() || set.Groups != nil ||
		len(newDataset(set).findDistinctRows(slices.Values(set.Rows), minRows)) == minRows
}

// isTwoStagePromising reports whether a two-stage network is likely to justify its training time in a blend.
// It is cheap on few rows; its cost does not grow with the outputs; and it reads every column, where a
// layer of the adaptive network reads only the most important.
func isTwoStagePromising(shape learn.DatasetShape, columnCount int) bool {
	const maxCheapRows = 3000
	return shape.Rows <= maxCheapRows || shape.Outputs > 1 || columnCount > adaptive.MaxMappedFeatures
}

func countColumns(set *learn.TrainingSet) int {
	if set.FeatureIndexes == nil {
		return set.Shape().Inputs
	}
	return len(slices.Compact(slices.Clone(set.FeatureIndexes)))
}

// blendedFit is the state of the default training: an adaptive network, a two-stage network, or their sum.
type blendedFit struct {
	config config
	// twoStage is nil if that network was not trained, or has no weight.
	twoStage   *learn.Result
	blend      *adaptive.Blend
	epochCount int
}

// fitBlended searches the adaptive network, and blends it with a two-stage network where that may help.
func fitBlended(ctx context.Context, set *learn.TrainingSet, cfg config) (*learn.Result, error) {
	cfg.prunesCenters = true
	f := &blendedFit{config: cfg}
	canBlend := cfg.Adaptive == nil && set.Loss.IsSquared() && set.Groups == nil
	var preferredRows []int
	var err error
	if canBlend && isTwoStagePromising(set.Shape(), countColumns(set)) {
		f.twoStage, err = fitComparableTwoStage(ctx, f.observe(set, 0, 0.2), cfg)
		if err != nil {
			return nil, err
		}
		preferredRows = cmp.Or(f.twoStage.OutOfSample, new(learn.RowScores)).Rows
	}
	search, err := adaptive.NewSearch(ctx, f.observe(set, 0.2, 0.5), preferredRows)
	if err == nil && canBlend && f.twoStage == nil && search.IsNearlyExact() {
		limited := f.observe(set, 0.5, 0.6)
		limited.Limits.MaxCenters = min(set.Limits.MaxCenters, maxPrecisionCenters)
		f.twoStage, err = fitComparableTwoStage(ctx, limited, cfg)
	}
	if err != nil {
		return nil, err
	}
	f.blend = search.NewBlend(cmp.Or(f.twoStage, new(learn.Result)).OutOfSample, f.computeMinGain())
	switch {
	case f.blend == nil:
		f.twoStage.Epochs = f.epochCount
		return f.twoStage, nil
	case f.blend.ExternalScale == 0:
		f.twoStage = nil
	}
	var trained *adaptive.Network
	if set.WillRefit {
		trained, err = f.blend.SearchNetwork()
	} else {
		trained, err = f.blend.Train(ctx, f.observe(set, 0.6, 1))
	}
	if err != nil {
		return nil, err
	}
	result := f.buildResult(trained)
	result.Refit = f.refit
	return result, nil
}

// fitComparableTwoStage is fitTwoStage with out-of-sample scores that can be compared with a search's. For rows with
// times they are those of the latest rows, from a fit on the earlier ones.
func fitComparableTwoStage(ctx context.Context, set *learn.TrainingSet, cfg config) (*learn.Result, error) {
	if set.Times == nil {
		return fitTwoStage(ctx, set, cfg)
	}
	rows := slices.SortedStableFunc(slices.Values(set.Rows), func(a, b int) int { return cmp.Compare(set.Times[b], set.Times[a]) })
	latest, earlierSet := rows[:adaptive.CountHoldoutRows(len(rows))], *set
	earlierSet.Rows, earlierSet.Observer = slices.Sorted(slices.Values(rows[len(latest):])), learn.Observer{}
	// This fit comes first, so that its equations are released before the other allocates its own.
	earlier, err := fitTwoStage(ctx, &earlierSet, cfg)
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(latest)*set.Shape().Outputs)
	earlier.Network.Scores(scores, newDataset(set).gatherInputs(latest).Data)
	result, err := fitTwoStage(ctx, set, cfg)
	if err == nil {
		result.OutOfSample = &learn.RowScores{Rows: latest, Scores: scores}
	}
	return result, err
}

// computeMinGain returns the fraction by which the two-stage network must reduce the holdout loss to be kept. Each
// doubling of the time per prediction must gain gainPerDoubling. At centers × inputs = layerCost, that network is as
// slow as the adaptive one.
func (f *blendedFit) computeMinGain() float64 {
	const gainPerDoubling, layerCost = 0.06, 12_000
	if f.twoStage == nil {
		return 0
	}
	centers := f.twoStage.Network.(*network).centers
	return gainPerDoubling * math.Log2(1+float64(centers.Rows*centers.Cols)/layerCost)
}

// refit trains both networks on more rows, with the weights and the training lengths of the search.
func (f *blendedFit) refit(ctx context.Context, set *learn.TrainingSet) (*learn.Result, error) {
	set, err := set.NormalizeWeights()
	if err != nil {
		return nil, err
	}
	if f.twoStage != nil && f.twoStage.Refit != nil {
		f.twoStage, err = f.twoStage.Refit(ctx, f.observe(set, 0, 0.2))
	} else if f.twoStage != nil {
		f.twoStage, err = fitTwoStage(ctx, f.observe(set, 0, 0.2), f.config)
	}
	if err != nil {
		return nil, err
	}
	trained, err := f.blend.Train(ctx, f.observe(set, 0.2, 1))
	if err != nil {
		return nil, err
	}
	return f.buildResult(trained), nil
}

// observe returns set with an observer that counts history entries, and maps progress to [from, to].
func (f *blendedFit) observe(set *learn.TrainingSet, from, to float64) *learn.TrainingSet {
	observed := *set
	observed.Observer = learn.Observer{
		OnEpoch: func(epoch learn.Epoch) {
			f.epochCount++
			set.Observer.ReportEpoch(epoch)
		},
		OnProgress: func(phase string, fraction float64) { set.Observer.ReportProgress(phase, from+fraction*(to-from)) },
	}
	return &observed
}

func (f *blendedFit) buildResult(trained *adaptive.Network) *learn.Result {
	n := &blendedNetwork{adaptive: trained}
	if f.twoStage != nil {
		n.twoStage = f.twoStage.Network.(*network).scaleOutputs(f.blend.ExternalScale)
	}
	return &learn.Result{
		Network: n, Params: learn.Params{"adaptive": true, "trace": false}, Epochs: f.epochCount,
		StopReason: learn.Converged, OutOfSample: f.blend.OutOfSample, HasLogits: f.blend.HasLogits(),
	}
}

// scaleOutputs returns a network whose outputs are factor times those of n.
func (n *network) scaleOutputs(factor float64) *network {
	weights := kernel.NewMatrix(n.w.Cols, n.w.Rows)
	kernel.Transpose(weights, n.w)
	floats.Scale(factor, weights.Data)
	return newNetwork(n.hiddenLayer, weights)
}

// blendedNetwork is an adaptive network, plus a two-stage network unless that is nil.
type blendedNetwork struct {
	adaptive *adaptive.Network
	twoStage *network
}

func (n *blendedNetwork) Dims() (inputs, outputs int) { return n.adaptive.Inputs, len(n.adaptive.Bias) }

func (n *blendedNetwork) Scores(dst, x []float64) {
	if n.twoStage != nil {
		n.twoStage.Scores(dst, x)
	} else {
		clear(dst)
	}
	n.adaptive.AddScores(dst, x)
}

func (n *blendedNetwork) Weights() map[string]any {
	weights := map[string]any{}
	if n.twoStage != nil {
		weights = n.twoStage.Weights()
	}
	weights["adaptive"] = n.adaptive.Parameters
	return weights
}

func (n *blendedNetwork) ONNX(g *onnx.Graph, x onnx.Value) onnx.Value {
	scores := n.adaptive.AddToGraph(g, x)
	if n.twoStage == nil {
		return scores
	}
	return g.Op("Add", scores, n.twoStage.ONNX(g, x))
}

func (n *blendedNetwork) Save(w io.Writer) error {
	var saved savedNetwork
	if n.twoStage != nil {
		saved = n.twoStage.toSaved()
	}
	saved.Adaptive = &n.adaptive.Parameters
	return gob.NewEncoder(w).Encode(saved)
}
