package rbf

import "github.com/radialine/radialine/internal/models/learn"

// ListTrials proposes a network that is nearly its linear tail alone, then increasing numbers of centers, with
// the ridge selected by leave-one-out.
func (Algorithm) ListTrials(shape learn.DatasetShape, userParams learn.Params) []learn.Params {
	if _, fixed := userParams["centers"]; fixed || userParams["center_method"] == allCenters {
		return []learn.Params{userParams}
	}
	var trials []learn.Params
	if userParams["linear_tail"] != false {
		trials = append(trials, userParams.WithDefaults(learn.Params{"centers": 1, "ridge": 100 * float64(shape.Rows)}))
	}
	for _, size := range []struct{ centers, minRowsPerCenter int }{{20, 6}, {60, 3}, {150, 2}} {
		centers := max(1, min(size.centers, shape.Rows/size.minRowsPerCenter, shape.Limits.MaxCenters))
		trials = append(trials, userParams.WithDefaults(learn.Params{"centers": centers}))
	}
	return trials
}
