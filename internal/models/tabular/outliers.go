package tabular

import (
	"slices"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// excludeOutliers removes the rows whose regression target is probably mistyped, as if it were missing, and reads
// the outcomes of the rest. With an explicit loss or the textbook preset it only warns.
func (p *Plan) excludeOutliers(t *table.Table, targets, inputs []*table.Column) {
	if p.Task != learn.Regression {
		return
	}
	for _, target := range targets {
		outliers := features.FindTargetOutliers(target, inputs, p.Rows)
		if len(outliers) == 0 {
			continue
		}
		description := features.DescribeOutliers(t, target, p.Rows.Subset(outliers))
		if p.options.Loss != "" || p.options.Textbook {
			p.addWarning("%s; if that is a typo or stands for a missing value, correct it or name it in the option missing", description)
			continue
		}
		p.addWarning("%s; such rows were left out as mistyped, and loss=squared keeps them", description)
		p.Rows = p.Rows.Subset(slices.DeleteFunc(features.Sequence(p.Rows.Count), func(row int) bool {
			_, isOutlier := slices.BinarySearch(outliers, row)
			return isOutlier
		}))
		p.outcomes = p.Target.ReadOutcomes(targets, p.Rows)
	}
}
