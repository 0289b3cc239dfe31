package madaline

import (
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/models/learn"
)

// architecture is the structure of a MADALINE. In a config, training selects the value of an empty field,
// and an empty Rule means Rule I.
type architecture struct {
	Rule   string `json:"rule"`
	Hidden []int  `json:"hidden"`
	Logic  string `json:"logic"`
}

// quorum returns k: the vote of Rule I fires when at least k units do.
func (a architecture) quorum() int {
	switch a.Logic {
	case logicAnd:
		return a.Hidden[0]
	case logicMajority:
		return a.Hidden[0]/2 + 1
	default:
		return 1
	}
}

// countParts returns the number of separate blocks in the first layer: Rule I has a MADALINE for each output.
func (a architecture) countParts(outputs int) int {
	if a.Rule == ruleII {
		return 1
	}
	return outputs
}

// countUnits returns the total number of hidden units.
func (a architecture) countUnits(outputs int) (total int) {
	for _, count := range a.Hidden {
		total += count * a.countParts(outputs)
	}
	return total
}

type layerShape struct{ units, inputs int }

// listLayerShapes lists the trained layers: the parts of the first, then any above it.
func (a architecture) listLayerShapes(shape learn.DatasetShape) []layerShape {
	layers := slices.Repeat([]layerShape{{a.Hidden[0], shape.Inputs}}, a.countParts(shape.Outputs))
	if a.Rule == ruleII {
		for i, units := range append(slices.Clone(a.Hidden[1:]), shape.Outputs) {
			layers = append(layers, layerShape{units, a.Hidden[i]})
		}
	}
	return layers
}

// estimateCost estimates the work on one pattern, in multiplications.
func (a architecture) estimateCost(shape learn.DatasetShape) (total int) {
	const perUnit, perLayer, trialsPerPattern = 16, 128, 3
	for i, layer := range a.listLayerShapes(shape) {
		work := layer.units*(layer.inputs+perUnit) + perLayer
		if a.Rule == ruleII {
			work *= 2 + trialsPerPattern*max(0, i-1)
		}
		total += work
	}
	return total
}

// listTraceColumns names a pattern's trace values: its targets, the first layer's nets and
// outputs, those of any further hidden layers, then the predictions and t − y.
func (a architecture) listTraceColumns(outputs int) []string {
	first := a.Hidden[0] * a.countParts(outputs)
	columns := slices.Concat(learn.MakeNames("target", outputs), learn.MakeNames("net", first), learn.MakeNames("z", first))
	for i, units := range a.Hidden[1:] {
		layer := "layer" + strconv.Itoa(i+2)
		columns = slices.Concat(columns, learn.MakeNames(layer+"_net", units), learn.MakeNames(layer+"_z", units))
	}
	return slices.Concat(columns, learn.MakeNames("y_in", outputs), learn.MakeNames("y", outputs), learn.MakeNames("error", outputs))
}

func (a architecture) addToParams(params learn.Params) {
	if a.Rule == ruleII {
		params["rule"], params["hidden"] = ruleII, a.Hidden
		return
	}
	params["rule"], params["hidden"], params["logic"] = ruleI, a.Hidden[0], a.Logic
}
