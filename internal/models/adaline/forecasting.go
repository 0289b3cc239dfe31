package adaline

import "github.com/radialine/radialine/internal/models/learn"

// ListTrials proposes least squares with decreasing values of l2. If the user set a parameter of the delta rule,
// it proposes only the user's params.
func (Algorithm) ListTrials(shape learn.DatasetShape, userParams learn.Params) []learn.Params {
	for name, value := range userParams {
		if name != "l2" && (name != "rule" || value != ruleLeastSquares) {
			return []learn.Params{userParams}
		}
	}
	leastSquares := userParams.WithDefaults(learn.Params{"rule": ruleLeastSquares})
	if _, fixed := userParams["l2"]; fixed {
		return []learn.Params{leastSquares}
	}
	rows := float64(shape.Rows)
	return []learn.Params{
		leastSquares.WithDefaults(learn.Params{"l2": 5 / rows}),
		leastSquares.WithDefaults(learn.Params{"l2": 0.1 / rows}),
		leastSquares.WithDefaults(learn.Params{"l2": 0.0}),
	}
}
