// Package rbf implements radial basis function networks. In the two-stage network, stage 1 selects the
// centers (selectCenters in stage1_centers.go), and stage 2 builds the design matrix G and solves for the
// output weights (solveOutputWeights in stage2_weights.go); most other files tune the parameters that the
// user left unset. The default for tables is the network of package adaptive, which blended.go combines with
// a two-stage network.
package rbf

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
)

// Algorithm is the RBF network.
type Algorithm struct{}

// The values of params.center_method.
const (
	randomCenters = "random"
	kmeansCenters = "kmeans"
	allCenters    = "all"
	greedyCenters = "greedy"
)

// The values of params.penalty: Σw², or wᵀKw with K the basis function between the centers.
const (
	weightPenalty     = "weights"
	smoothnessPenalty = "smoothness"
)

// Describe lists the parameters.
func (Algorithm) Describe() learn.Description {
	zero, one := new(0.0), new(1.0)
	return learn.Description{
		Name:              "rbf",
		Summary:           "Radial basis function network: a weighted sum of functions of the distance to centers. The most accurate choice for most tables.",
		Tasks:             []learn.Task{learn.Classification, learn.Regression, learn.Forecast},
		SupportsWarmStart: true,
		Params: []learn.ParamSpec{
			{Name: "adaptive", Kind: learn.Boolean, Description: "Whether to learn feature maps, centers and widths by gradient descent. Chosen from the data unless another setting is given, which selects the two-stage network."},
			{Name: "basis", Kind: learn.Choice, Choices: listBasisNames(), Description: "The function of distance: gaussian by default, and thin_plate_spline for forecasts."},
			{Name: "centers", Kind: learn.Integer, Minimum: one, Description: "The number of centers, at most the number of distinct rows."},
			{Name: "center_method", Kind: learn.Choice, Choices: []string{randomCenters, kmeansCenters, allCenters, greedyCenters}, Description: "How the centers are placed; greedy adds rows that the network so far fits worst."},
			{Name: "spread", Kind: learn.Number, Minimum: zero, ExclusiveMinimum: true, Description: "The width σ of the basis, in encoded units."},
			{Name: "exponent", Kind: learn.Number, Minimum: zero, ExclusiveMinimum: true, Description: "The power β of the two generalized bases; under 1 for generalized_multiquadric."},
			{Name: "ridge", Kind: learn.Number, Minimum: zero, Description: "The penalty on the weights; 0 gives the pseudoinverse."},
			{Name: "penalty", Kind: learn.Choice, Choices: []string{weightPenalty, smoothnessPenalty}, Description: "What the ridge penalizes: the squared weights when ridge is given, and otherwise roughness, where the basis allows."},
			{Name: "linear_tail", Kind: learn.Boolean, Description: "Whether the inputs are columns of G too."},
			{Name: "relevance", Kind: learn.Boolean, Description: "Whether to learn how much each input counts in the distance. On unless spread is given."},
			{Name: "mixing", Kind: learn.Boolean, Description: "Whether relevance also learns combinations of inputs."},
			{Name: "compression", Kind: learn.Boolean, Description: "Whether relevance also compresses the tails of skewed inputs."},
			{Name: "trace", Kind: learn.Boolean, Default: false, Description: "Whether to keep the matrix G."},
			learn.ForgettingParam(),
		},
	}
}

// config holds the user's params. Training selects the value of a nil or empty field.
type config struct {
	Adaptive     *bool    `json:"adaptive"`
	Basis        string   `json:"basis"`
	Centers      *int     `json:"centers"`
	CenterMethod string   `json:"center_method"`
	Spread       *float64 `json:"spread"`
	Exponent     *float64 `json:"exponent"`
	Ridge        *float64 `json:"ridge"`
	Penalty      string   `json:"penalty"`
	Mixing       *bool    `json:"mixing"`
	Compression  *bool    `json:"compression"`
	LinearTail   *bool    `json:"linear_tail"`
	Relevance    *bool    `json:"relevance"`
	Trace        bool     `json:"trace"`
	Forgetting   *float64 `json:"forgetting"`

	// allowsAdaptiveNetwork is false if the task, the preset or a given parameter needs the two-stage network.
	allowsAdaptiveNetwork bool
	// prunesCenters trades a little accuracy for cheaper prediction; see pruneCenters.
	prunesCenters bool
}

func setDefault[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

// decodeConfig decodes params, and applies the defaults that do not depend on the data.
func decodeConfig(shape learn.DatasetShape, params learn.Params) (config, error) {
	var s config
	if err := params.Decode(&s); err != nil {
		return s, err
	}
	if err := s.checkAdaptive(shape, params); err != nil {
		return s, err
	}
	forecast := shape.Task == learn.Forecast
	if forecast {
		s.Basis = cmp.Or(s.Basis, thinPlateSpline)
	}
	s.Basis = cmp.Or(s.Basis, gaussian)
	setDefault(&s.Exponent, 0.5)
	if shape.Textbook {
		setDefault(&s.Ridge, 0)
	}
	if s.Ridge == nil && s.basis().isPositiveDefinite() {
		s.Penalty = cmp.Or(s.Penalty, smoothnessPenalty)
	}
	if s.Penalty == "" || s.usesPseudoinverse() {
		s.Penalty = weightPenalty
	}
	// Splines need the linear tail to fit a plane, and a forecast needs it to extrapolate a trend. It is
	// barely regularized, so it would overfit a wide table.
	setDefault(&s.LinearTail, !s.usesPseudoinverse() && !shape.IsWide() && (forecast || !s.basis().usesSpread()))
	// A user's spread is a length in the encoded space, so it disables metric learning by default.
	setDefault(&s.Relevance, isTrue(s.Mixing) || isTrue(s.Compression) || !shape.Textbook && !forecast && s.Spread == nil)
	return s, s.check(shape)
}

// checkAdaptive sets allowsAdaptiveNetwork, and rejects a request that needs both kinds of network.
func (cfg *config) checkAdaptive(shape learn.DatasetShape, params learn.Params) error {
	var twoStageCause string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if name != "adaptive" && name != "forgetting" && name != "trace" && params[name] != nil || name == "trace" && cfg.Trace {
			twoStageCause = "params." + name
		}
	}
	switch {
	case shape.Task == learn.Forecast:
		twoStageCause = "a forecast"
	case shape.Textbook:
		twoStageCause = "preset=textbook"
	case cfg.Adaptive != nil && !*cfg.Adaptive:
		twoStageCause = "params.adaptive=false"
	}
	cfg.allowsAdaptiveNetwork = twoStageCause == ""
	switch {
	case !cfg.allowsAdaptiveNetwork && isTrue(cfg.Adaptive):
		return fault.New(fault.Unprocessable, "params.adaptive=true cannot be combined with %s, which needs the two-stage network", twoStageCause)
	case !cfg.allowsAdaptiveNetwork && !shape.Loss.IsSquared():
		return fault.New(fault.Unprocessable, "loss=%s cannot be combined with %s: the two-stage network minimizes the squared error", shape.Loss, twoStageCause)
	}
	return nil
}

// Fit trains the network that params and the data call for.
func (Algorithm) Fit(ctx context.Context, set *learn.TrainingSet, params learn.Params) (*learn.Result, error) {
	s, err := decodeConfig(set.Shape(), params)
	if err != nil {
		return nil, err
	}
	if set.WarmStart != nil {
		return updateNetwork(ctx, set, params, learn.ValueOr(s.Forgetting, 1))
	}
	set, err = set.NormalizeWeights()
	if err != nil {
		return nil, err
	}
	set = s.limitTrainingSet(set)
	if s.usesAdaptiveNetwork(set) {
		return fitBlended(ctx, set, s)
	}
	return fitTwoStage(ctx, set, s)
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

func (cfg config) basis() basis { return basis{Name: cfg.Basis, Exponent: *cfg.Exponent} }

func (cfg config) usesPseudoinverse() bool { return cfg.Ridge != nil && *cfg.Ridge == 0 }

func (cfg config) check(shape learn.DatasetShape) error {
	const minSpread, maxSpread, maxInputs = 1e-150, 1e150, 2000
	reject := func(format string, args ...any) error { return fault.New(fault.Unprocessable, format, args...) }
	limit := shape.Limits.MaxCenters
	switch {
	case cfg.Basis == generalizedMultiquadric && *cfg.Exponent >= 1:
		return reject("params.exponent must be between 0 and 1 for the basis %s, not %g", cfg.Basis, *cfg.Exponent)
	case cfg.Spread != nil && (*cfg.Spread < minSpread || *cfg.Spread > maxSpread):
		return reject("params.spread must be between %g and %g, not %g", minSpread, maxSpread, *cfg.Spread)
	case cfg.Penalty == smoothnessPenalty && !cfg.basis().isPositiveDefinite():
		return reject("params.penalty=smoothness needs a gaussian, exponential or inverse multiquadric basis; use weights with %s", cfg.Basis)
	case !*cfg.Relevance && (isTrue(cfg.Mixing) || isTrue(cfg.Compression)):
		return reject("params.mixing and params.compression are parts of relevance; leave out params.relevance=false")
	case isTrue(cfg.Mixing) && shape.Inputs > maxInputs:
		return reject("params.mixing takes at most %d inputs, and this table has %d; leave it out", maxInputs, shape.Inputs)
	case cfg.Centers != nil && *cfg.Centers > limit:
		return reject("params.centers is %d, over the limit of %d (--max-centers)", *cfg.Centers, limit)
	case cfg.CenterMethod == allCenters && shape.Rows > limit:
		return reject("params.center_method=all would make %d centers, over the limit of %d (--max-centers); use kmeans or random", shape.Rows, limit)
	}
	return nil
}

// Check rejects impossible parameters, and estimates the memory of a fit.
func (Algorithm) Check(shape learn.DatasetShape, params learn.Params) (int64, error) {
	s, err := decodeConfig(shape, params)
	if err != nil {
		return 0, err
	}
	shape.Limits = s.applyWorkspaceLimit(shape)
	if s.allowsAdaptiveNetwork {
		return s.estimateBlendedBytes(shape), nil
	}
	return s.estimateTwoStageBytes(shape), nil
}
