package adaptive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// variant is a way to train a layer. Different variants make different errors, so their blend is
// more accurate than the best of them.
type variant struct {
	kind lossKind
	// additiveWeight is the initial weight of the additive model: 1 suits noisy targets and sharp
	// one-dimensional effects, and 0 suits strong interactions.
	additiveWeight float32
	// sharpness is the initial sum of a unit's squared scales. Narrow units resolve finer interactions, and overfit sooner.
	sharpness float64
}

// listVariants returns a pair of variants for each lossKind that suits the task, the loss and the targets.
func listVariants(data *dataset) []variant {
	// A numeric target is mostly smooth, while class probabilities have sharp boundaries.
	kinds, sharpness := []lossKind{huberLoss}, [2]float64{0.25, 0.6}
	switch {
	case data.set.Task == learn.Classification:
		kinds, sharpness = []lossKind{logisticLoss}, [2]float64{1, 3}
	case data.set.Loss == learn.PoissonLoss:
		kinds = []lossKind{poissonLoss}
	case data.set.Loss.IsSquared() && data.hasNonNegativeTargets():
		kinds = append(kinds, poissonLoss)
	}
	var variants []variant
	for _, kind := range kinds {
		variants = append(variants, variant{kind: kind, additiveWeight: 1, sharpness: sharpness[0]}, variant{kind: kind, sharpness: sharpness[1]})
	}
	return variants
}

// additiveFits holds, for one lossKind, the objective and an additive model for each fold.
type additiveFits struct {
	objective *objective
	models    []*additiveModel
}

// fitAdditiveModels fits an additive model for each fold and each lossKind among variants.
func fitAdditiveModels(ctx context.Context, data *dataset, variants []variant, folds []fold) (map[lossKind]additiveFits, error) {
	fits := map[lossKind]additiveFits{}
	var kinds []lossKind
	for _, v := range variants {
		if slices.Contains(kinds, v.kind) {
			continue
		}
		o := newObjective(data, v.kind, data.set.Loss)
		if !math.IsInf(o.threshold, 1) {
			preliminary, err := fitAdditive(ctx, data, o, folds[0].training)
			if err != nil {
				return nil, err
			}
			o.setThreshold(data.set.Loss, preliminary.scores)
		}
		kinds = append(kinds, v.kind)
		fits[v.kind] = additiveFits{o, make([]*additiveModel, len(folds))}
	}
	// fitAdditive fails only when ctx ends, which For reports.
	return fits, parallel.For(ctx, len(kinds)*len(folds), func(i int) {
		fit, f := fits[kinds[i/len(folds)]], i%len(folds)
		fit.models[f], _ = fitAdditive(ctx, data, fit.objective, folds[f].training)
	})
}

// getOutputScaling returns the affine map from link(score) to output k. A class's output is its logit.
func (o *objective) getOutputScaling(output int) (origin, unit float64) {
	if o.kind == logisticLoss {
		return 0, 1
	}
	return o.origin[output], o.unit[output]
}

// addBranch adds weight times the mean of layers that were trained on one additive model. With no
// layers, it adds the additive model alone.
func (p *Parameters) addBranch(o *objective, additive *additiveModel, layers []trainedLayer, weight float64) {
	b := branch{MaxScores: o.maxScores}
	additiveWeight := 1.0
	for _, l := range layers {
		b.Layers = append(b.Layers, l.layer.exportParameters(1/float32(len(layers))))
		additiveWeight += float64(l.additiveWeight-1) / float64(len(layers))
	}
	for k, smoothers := range additive.smoothers {
		origin, unit := o.getOutputScaling(k)
		p.Bias[k] += weight * origin
		b.Scale = append(b.Scale, weight*unit)
		b.Bias = append(b.Bias, float32(additiveWeight*additive.bias[k]))
		tables := make([][]float32, len(smoothers))
		for f, s := range smoothers {
			for _, value := range s.table[:len(s.table)-1] {
				tables[f] = append(tables[f], float32(additiveWeight*value))
			}
		}
		b.Additive = append(b.Additive, tables)
	}
	p.Branches = append(p.Branches, b)
}

// setSlopes makes a regression extrapolate with weight times the slopes of an additive model that has
// the identity link.
func (p *Parameters) setSlopes(o *objective, additive *additiveModel, weight float64) {
	for k, smoothers := range additive.smoothers {
		for f, s := range smoothers {
			if s.slope == 0 {
				continue
			}
			if p.Features[f].Slopes == nil {
				p.Features[f].Slopes = make([]float64, len(p.Bias))
			}
			p.Features[f].Slopes[k] = weight * o.unit[k] * s.slope
		}
	}
}

// Train trains the final network on set, which may have more rows than the one searched, or another
// encoding. It reports a history entry for each round of steps.
func (b *Blend) Train(ctx context.Context, set *learn.TrainingSet) (*Network, error) {
	data, err := newDataset(ctx, set)
	if err != nil {
		return nil, err
	}
	rows := data.listRows()
	fits, err := fitAdditiveModels(ctx, data, b.search.variants, []fold{{training: rows}})
	if err != nil {
		return nil, err
	}
	var runs []*finalRun
	for v, variant := range b.search.variants {
		for range b.layerCounts[v] * min(len(data.features), 1) {
			run := &finalRun{variantIndex: v, variant: variant}
			run.schedule, run.lastStep = b.search.runs[v].planFinalTraining(newSchedule(len(rows)))
			runs = append(runs, run)
		}
	}
	err = parallel.For(ctx, len(runs), func(i int) {
		run, fit := runs[i], fits[runs[i].kind]
		run.trainer = newLayerTrainer(data, fit.objective, fit.models[0], rows, run.schedule, run.variant, set.Rand(firstLayerStream+maxSearchLayers+uint64(i)))
	})
	if err := cmp.Or(err, trainInRounds(ctx, runs, set.Observer)); err != nil {
		return nil, err
	}
	return b.assembleNetwork(data, fits, func(variantIndex, _ int) (layers []trainedLayer) {
		for _, run := range runs {
			if run.variantIndex == variantIndex {
				layers = append(layers, run.trainer.takeSnapshot())
			}
		}
		return layers
	})
}

// finalRun is the training of one layer of the final network.
type finalRun struct {
	variant
	variantIndex int
	schedule     schedule
	lastStep     int
	trainer      *layerTrainer
}

func trainInRounds(ctx context.Context, runs []*finalRun, observer learn.Observer) error {
	const roundCount = 16
	losses := make([]float64, len(runs))
	for round := 1; round <= roundCount && len(runs) > 0; round++ {
		err := parallel.For(ctx, len(runs), func(i int) { losses[i] = runs[i].trainer.train(ctx, runs[i].lastStep*round/roundCount) })
		if err != nil {
			return err
		}
		observer.ReportEpoch(learn.Epoch{Phase: "train", Loss: stat.Mean(losses, nil)})
		observer.ReportProgress("training", float64(round)/roundCount)
	}
	return nil
}

// SearchNetwork returns the blend of the layers that the search trained. It costs no further training,
// and is slightly less accurate than the result of Train.
func (b *Blend) SearchNetwork() (*Network, error) {
	return b.assembleNetwork(b.search.data, b.search.fits, func(variantIndex, foldIndex int) []trainedLayer {
		layers := b.search.runs[variantIndex].bestLayers
		if layers == nil {
			return nil
		}
		return layers[foldIndex:][:1]
	})
}

// assembleNetwork returns a network with a branch for each weighted variant and additive model.
func (b *Blend) assembleNetwork(data *dataset, fits map[lossKind]additiveFits, getLayers func(variantIndex, foldIndex int) []trainedLayer) (*Network, error) {
	p, totalWeight := Parameters{Inputs: data.set.Shape().Inputs, Features: slices.Clone(data.features), Bias: slices.Clone(b.bias)}, 0.0
	for v, weight := range b.weights {
		if weight == 0 {
			continue
		}
		fit := fits[b.search.variants[v].kind]
		for f, additive := range fit.models {
			p.addBranch(fit.objective, additive, getLayers(v, f), weight/float64(len(fit.models)))
		}
		totalWeight += weight
	}
	if fit, ok := fits[huberLoss]; ok {
		p.setSlopes(fit.objective, fit.models[0], totalWeight)
	}
	n, err := NewNetwork(p)
	if err != nil {
		return nil, fault.New(fault.Unprocessable, "training gave an invalid network (%v); try scale=true, or params.adaptive=false", err)
	}
	return n, nil
}
