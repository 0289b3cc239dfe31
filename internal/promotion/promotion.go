// Package promotion implements the promotion rule: whether a candidate version may replace the live
// one without review. It compares their signatures, their training data and their quality.
package promotion

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
)

// Kind names what a Change is about.
type Kind string

// The kinds of change.
const (
	TaskChanged        Kind = "task"
	TargetChanged      Kind = "target"
	ClassesChanged     Kind = "classes"
	ColumnAdded        Kind = "column_added"
	ColumnRemoved      Kind = "column_removed"
	ColumnTypeChanged  Kind = "column_type"
	ColumnOrderChanged Kind = "column_order"
	UnitChanged        Kind = "unit"
	DateOrderChanged   Kind = "date_order"
	DecimalChanged     Kind = "decimal"
	SentinelsChanged   Kind = "missing"
	CategoriesAdded    Kind = "categories"
	FrequencyChanged   Kind = "frequency"
	LastTimeChanged    Kind = "last_time"
	SeriesRemoved      Kind = "series"
	RowCountChanged    Kind = "rows"
	TargetShifted      Kind = "target_distribution"
	FeatureShifted     Kind = "feature_distribution"
	// ScoreChanged compares the two versions' validation scores.
	ScoreChanged Kind = "score"
	// LiveScoreChanged compares the live version's validation score with its score on the
	// candidate's validation rows. It blocks if the relation of features to target has changed.
	LiveScoreChanged Kind = "live_score"
)

// Change is one difference between the live version and the candidate. Live, Candidate and Reason
// may quote training data.
type Change struct {
	Kind Kind `json:"kind"`
	// Column is nil for a change that is not about one column.
	Column    *string `json:"column"`
	Live      any     `json:"live"`
	Candidate any     `json:"candidate"`
	// Blocked reports whether the change prevents promotion.
	Blocked bool   `json:"blocked"`
	Reason  string `json:"reason"`
}

// Policy holds the options promote and min_score. Promote is "true", "false", or else automatic.
type Policy struct {
	Promote  string
	MinScore *float64
	// IsConfirmedChange states that independent batches of labels have confirmed a change of concept, on which a new
	// fit outperform the live version. Differences in data and score are then expected, and only the signature can block.
	IsConfirmedChange bool
}

// Decision is the result of the promotion rule.
type Decision struct {
	// Changes is nil if there is no live version.
	Changes []Change
	// RejectionReason is "" if the candidate should go live.
	RejectionReason string
}

// Decide applies the promotion rule. live is nil if no version is live. A candidate that was loaded
// rather than trained has no rows to measure on, so only its stored statistics are compared.
func Decide(ctx context.Context, live, candidate *models.Model, policy Policy) (Decision, error) {
	var d Decision
	if live != nil {
		c := &comparison{live: live, candidate: candidate, changes: []Change{}}
		if err := c.run(ctx); err != nil {
			return d, err
		}
		d.Changes = c.changes
	}
	for i, change := range d.Changes {
		if policy.IsConfirmedChange && slices.Contains([]Kind{RowCountChanged, TargetShifted, FeatureShifted, ScoreChanged, LiveScoreChanged}, change.Kind) {
			d.Changes[i].Blocked = false
		}
	}
	switch policy.Promote {
	case "true":
		for i := range d.Changes {
			d.Changes[i].Blocked = false
		}
	case "false":
		d.RejectionReason = "promote=false was given"
	default:
		d.RejectionReason = joinReasons(checkMinScore(candidate, policy.MinScore), d.Changes)
	}
	return d, nil
}

// checkMinScore returns the reason why the candidate fails min_score, or "". For a loss, min_score is a maximum.
func checkMinScore(candidate *models.Model, minScore *float64) string {
	if minScore == nil {
		return ""
	}
	report := candidate.Report()
	name, score := getScoreName(candidate), candidate.Signature().Score
	if metrics := cmp.Or(report.Metrics.Validation, report.Metrics.Train); report.Metric != "" && metrics != nil {
		name, score = string(report.Metric), metrics.GetValue(report.Metric)
	}
	relation, passes := "under", score != nil && *score >= *minScore
	if report.Metric.IsLoss() {
		relation, passes = "above", score != nil && *score <= *minScore
	}
	if passes {
		return ""
	}
	return fmt.Sprintf("its %s, %s, is %s min_score, %g", name, formatScore(score), relation, *minScore)
}

// joinReasons lists the first few reasons for which the candidate is blocked.
func joinReasons(minScoreReason string, changes []Change) string {
	const maxReasons = 3
	var reasons []string
	if minScoreReason != "" {
		reasons = append(reasons, minScoreReason)
	}
	for _, change := range changes {
		if change.Blocked {
			reasons = append(reasons, change.Reason)
		}
	}
	if len(reasons) > maxReasons {
		reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more in changes", len(reasons)-maxReasons))
	}
	return strings.Join(reasons, "; ")
}

// comparison collects the changes between two versions.
type comparison struct {
	live, candidate *models.Model
	changes         []Change
	// hasLostColumn is set if the candidate does not use a feature of the live version, although the
	// request did not exclude it.
	hasLostColumn bool
}

func (c *comparison) run(ctx context.Context) error {
	live, candidate := c.live.Report(), c.candidate.Report()
	switch {
	case live.Task != candidate.Task:
		c.add(Change{Kind: TaskChanged, Live: live.Task, Candidate: candidate.Task, Blocked: true}, "",
			"its task is %s, and the live version's is %s", candidate.Task, live.Task)
		return nil
	case !models.HaveSameNames(live.Target, candidate.Target):
		c.add(Change{Kind: TargetChanged, Live: live.Target, Candidate: candidate.Target, Blocked: true}, "",
			"its target is %.80q, and the live version's is %.80q", candidate.Target, live.Target)
		return nil
	}
	c.compareColumns()
	c.compareRowCounts()
	if live.Task == learn.Forecast {
		return c.compareForecasts()
	}
	return c.compareTabular(ctx)
}

// add records a change, about a column unless that is "", with its formatted reason.
func (c *comparison) add(change Change, column, format string, args ...any) {
	// A wide table can change in thousands of columns, and every job listing holds the changes.
	const maxChangesPerKind = 20
	count := 0
	for _, earlier := range c.changes {
		if earlier.Kind == change.Kind && earlier.Blocked == change.Blocked {
			count++
		}
	}
	if count == maxChangesPerKind {
		return
	}
	if column != "" {
		change.Column = &column
	}
	change.Reason = fmt.Sprintf(format, args...)
	c.changes = append(c.changes, change)
}

func getScoreName(m *models.Model) string {
	if m.Report().Task == learn.Classification {
		return "accuracy"
	}
	return "r2"
}

func formatScore(score *float64) string {
	if score == nil {
		return "undefined"
	}
	return fmt.Sprintf("%.4g", *score)
}
