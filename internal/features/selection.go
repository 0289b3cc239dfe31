package features

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// SelectionOptions configures SelectColumns.
type SelectionOptions struct {
	// Target is the target of the outcomes.
	Target *Target
	// TextColumns lists the columns to encode as free text, whatever they hold.
	TextColumns []*table.Column
	// Live is nil if there is no live version.
	Live *LiveColumns
	// Scale standardizes numbers.
	Scale bool
	// KeepAll disables the exclusion rules.
	KeepAll bool
	// Textbook disables missing indicators for numbers, and the automatic calendar, target and text encodings.
	Textbook bool
}

// LiveColumns describes the columns of the live version, whose callers a retrain must not break.
type LiveColumns struct {
	// Sent holds the columns that its callers send, and Excluded those that it left out automatically.
	Sent, Excluded table.Index
}

// ExcludedColumn is a column that a model does not use.
type ExcludedColumn struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Selection is the result of SelectColumns.
type Selection struct {
	Encoder *Encoder
	// Columns holds the columns that the encoder reads.
	Columns  []*table.Column
	Excluded []ExcludedColumn
	Warnings []string
}

// columnAssessment is a column's profile with the results of the exclusion and leak checks.
type columnAssessment struct {
	profile
	// exclusionReason is empty for a column that is selected.
	exclusionReason string
	isOnlyCounter   bool
	leaksTarget     bool
}

// SelectColumns excludes uninformative columns, and fits an encoder for the others on the given rows. The
// outcomes only serve to warn of target leakage and to exempt informative columns from exclusion. A supervised
// encoding is fitted later, by EncodeTraining.
func SelectColumns(ctx context.Context, columns []*table.Column, rows Rows, outcomes Outcomes, options SelectionOptions) (*Selection, error) {
	assessments := make([]columnAssessment, len(columns))
	association := newTargetAssociation(outcomes)
	buffers := sync.Pool{New: func() any { return new(table.Column) }}
	err := parallel.For(ctx, len(columns), func(i int) {
		buffer := buffers.Get().(*table.Column)
		defer buffers.Put(buffer)
		assessments[i] = assessColumn(rows.selectCellsInto(buffer, columns[i]), association, options.KeepAll)
		assessments[i].detectText(ctx, columns[i], rows, outcomes, options)
	})
	if err != nil {
		return nil, err
	}
	keepCountersIfNoFeatures(assessments)
	if options.Live != nil && !options.KeepAll {
		keepLiveExclusions(assessments, columns, options)
	}

	selection := &Selection{}
	var profiles []profile
	for i, a := range assessments {
		if a.exclusionReason != "" {
			selection.Excluded = append(selection.Excluded, ExcludedColumn{Name: a.field.Name, Reason: a.exclusionReason})
			continue
		}
		if err := a.checkMagnitude(); err != nil {
			return nil, err
		}
		profiles = append(profiles, a.profile)
		selection.Columns = append(selection.Columns, columns[i])
	}
	if len(profiles) == 0 {
		return nil, newNoUsableColumnError(selection.Excluded)
	}
	selection.Encoder = fitEncoder(profiles, rows.Count, options)
	selection.Warnings = collectWarnings(assessments, selection.Encoder)
	return selection, nil
}

func assessColumn(column *table.Column, association *targetAssociation, keepAll bool) columnAssessment {
	a := columnAssessment{profile: newProfile(column)}
	if !keepAll {
		a.exclusionReason, a.isOnlyCounter = findExclusionReason(column, &a.profile, association)
	}
	a.leaksTarget = a.exclusionReason == "" && association.leaksTarget(column)
	return a
}

// detectText selects the text encoding if the options request it, or if the column is mostly unique free text that
// predicts the target. Under KeepAll it need not predict the target.
func (a *columnAssessment) detectText(ctx context.Context, column *table.Column, rows Rows, outcomes Outcomes, options SelectionOptions) {
	switch {
	case slices.Contains(options.TextColumns, column):
		a.isFreeText = true
	case options.Textbook || column.Type != table.Text || !a.isMostlyUnique() || !isFreeText(column):
	case options.KeepAll:
		a.isFreeText = true
	case !isTextInformative(ctx, rows.selectCells(column), outcomes, options.Target):
	default:
		a.isFreeText = true
	}
	if a.isFreeText {
		a.exclusionReason, a.leaksTarget = "", false
	}
}

// keepLiveExclusions excludes the columns that the live version excluded and that its callers need not send. Format 1
// does not list its exclusions, but they included all free text.
func keepLiveExclusions(assessments []columnAssessment, columns []*table.Column, options SelectionOptions) {
	for i, column := range columns {
		a := &assessments[i]
		wasExcluded := a.isFreeText || options.Live.Excluded.Find(column.Name) >= 0
		if a.exclusionReason == "" && wasExcluded && options.Live.Sent.Find(column.Name) < 0 && !slices.Contains(options.TextColumns, column) {
			a.exclusionReason = "it looks useful now, but the live version does not read it, so callers may not send it"
		}
	}
}

// keepCountersIfNoFeatures selects the counter columns if all columns are excluded, as in a table of x = 1, 2, 3, … and y.
func keepCountersIfNoFeatures(assessments []columnAssessment) {
	for i := range assessments {
		if assessments[i].exclusionReason == "" {
			return
		}
	}
	for i := range assessments {
		if assessments[i].isOnlyCounter {
			assessments[i].exclusionReason = ""
		}
	}
}

func newNoUsableColumnError(excluded []ExcludedColumn) error {
	if len(excluded) == 0 {
		return fault.New(fault.Unprocessable, "there is no usable column: the table has nothing to learn from but the target")
	}
	return fault.New(fault.Unprocessable, "there is no usable column: all %d were left out, such as %.80q, because %s; "+
		"name columns in the option features to use them anyway", len(excluded), excluded[0].Name, excluded[0].Reason)
}

func collectWarnings(assessments []columnAssessment, encoder *Encoder) []string {
	var leaks, excluded, pooled, imputed []string
	features := encoder.Features
	for _, a := range assessments {
		name := a.field.Name
		if a.exclusionReason != "" {
			excluded = append(excluded, fmt.Sprintf("column %.80q was left out: %s; name it in the option features to use it", name, a.exclusionReason))
			continue
		}
		if a.leaksTarget && len(encoder.Features) > 1 {
			leaks = append(leaks, fmt.Sprintf("column %.80q leaks the target: it alone predicts it almost perfectly; "+
				"if it will not be known at prediction, name it in the option ignore", name))
		}
		if c := features[0].Categories; c != nil && c.hasRare() {
			pooled = append(pooled, fmt.Sprintf("column %.80q has %d categories; the %d rarest were pooled into one", name, a.distinctCount, a.distinctCount-len(c.Levels)))
		}
		if a.missingCount > 0 {
			imputed = append(imputed, fmt.Sprintf("%.80q (%s)", name, FormatCount(a.missingCount, "row")))
		}
		features = features[1:]
	}
	warnings := slices.Concat(TruncateWarnings(leaks, strings.Clone), TruncateWarnings(excluded, strings.Clone), TruncateWarnings(pooled, strings.Clone))
	if len(imputed) > 0 {
		warnings = append(warnings, "missing values were imputed for "+strings.Join(TruncateWarnings(imputed, strings.Clone), ", "))
	}
	return warnings
}
