package learn

import "maps"

// Forecasting is an Algorithm that proposes candidate params for a forecast's backtest. A backtest fits
// hundreds of networks, so each candidate must be cheap. Other algorithms run with the user's params only.
type Forecasting interface {
	// ListTrials returns one or more candidates in order of increasing model capacity. A backtest evaluates the
	// first two, and continues while the error improves. Each contains userParams unchanged.
	ListTrials(shape DatasetShape, userParams Params) []Params
}

// WithDefaults returns p with the entries of defaults that it lacks.
func (p Params) WithDefaults(defaults Params) Params {
	merged := make(Params, len(p)+len(defaults))
	maps.Copy(merged, defaults)
	maps.Copy(merged, p)
	return merged
}
