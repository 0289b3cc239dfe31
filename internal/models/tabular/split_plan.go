package tabular

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// SplitMethod is the way in which validation rows are chosen.
type SplitMethod string

// The split methods.
const (
	RandomSplit SplitMethod = "random" // stratified by the target
	GroupSplit  SplitMethod = "group"  // whole groups, at random
	TimeSplit   SplitMethod = "time"   // the latest rows
)

// Split describes how validation rows are chosen.
type Split struct {
	Method SplitMethod `json:"method"`
	// Column holds the groups or the times.
	Column string `json:"column,omitempty"`
	// Group is the option group, if a time split has it too.
	Group string `json:"group,omitempty"`
	// IsAutomatic means that Column was detected, and not named by an option.
	IsAutomatic bool `json:"automatic,omitempty"`
}

// chooseSplit sets Split and splitter from the options group and order_by or else, unless Options.IsSplitRandom,
// from a time feature or an entity column.
func (p *Plan) chooseSplit(ctx context.Context, roles columnRoles) error {
	p.Split = Split{Method: RandomSplit}
	if roles.group != nil || roles.orderBy != nil {
		return p.setRequestedSplit(ctx, roles.group, roles.orderBy)
	}
	if p.options.IsSplitRandom || p.options.Textbook || p.ValidationFraction == 0 {
		return nil
	}
	if column := p.findEventTime(); column != nil && ctx.Err() == nil && p.trySplit(splitter{times: readTimes(column, p.Rows)}) {
		p.Split = Split{Method: TimeSplit, Column: column.Name, IsAutomatic: true}
		p.addWarning("validation uses the latest rows by column %.80q, so it measures how well the model predicts later rows; "+
			"split=random turns that off", column.Name)
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if column := features.FindEntity(roles.inputs, p.columns, p.Encoder, p.Rows); column != nil {
		groups, _ := features.GroupRows(column, p.Rows)
		if p.trySplit(splitter{groups: groups, keepsGroupsWhole: true}) {
			p.Split = Split{Method: GroupSplit, Column: column.Name, IsAutomatic: true}
			p.addWarning("column %.80q identifies entities that recur, so metrics.validation scores new entities and "+
				"metrics.validation_known_groups known ones; split=random turns that off", column.Name)
		}
	}
	return nil
}

func (p *Plan) setRequestedSplit(ctx context.Context, group, orderBy *table.Column) error {
	s := splitter{classes: p.outcomes.Classes}
	if group != nil {
		s.groups, _ = features.GroupRows(group, p.Rows)
		s.keepsGroupsWhole = true
		p.Split = Split{Method: GroupSplit, Column: group.Name}
	}
	if orderBy != nil {
		if orderBy.Type == table.Text {
			return fault.New(fault.Unprocessable, "the option order_by needs a column of times or numbers, but %.80q holds text", orderBy.Name)
		}
		s.times = readTimes(orderBy, p.Rows)
		p.Split = Split{Method: TimeSplit, Column: orderBy.Name, Group: p.Split.Column}
	}
	p.splitter = s
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.ValidationFraction > 0 && len(p.drawSplit(s).validation) == 0 {
		return fault.New(fault.Unprocessable, "no rows can be held out by column %.80q: it has a single value, or each of its values is the only "+
			"one with some class; name another column in group or order_by, or send validation=0", p.Split.Column)
	}
	return nil
}

// trySplit adopts an automatic splitter if it holds out about the planned fraction, and leaves every class in training.
func (p *Plan) trySplit(s splitter) bool {
	s.classes = p.outcomes.Classes
	rows := p.drawSplit(s)
	ratio := float64(len(rows.validation)) / (p.ValidationFraction * float64(p.Rows.Count))
	if ratio < 0.5 || ratio > 2 {
		return false
	}
	if s.classes != nil && (countClasses(s.classes, rows.train) < countClasses(s.classes, features.Sequence(p.Rows.Count)) || countClasses(s.classes, rows.validation) < 2) {
		return false
	}
	p.splitter = s
	return true
}

func countClasses(classes, rows []int) int {
	isPresent := map[int]bool{}
	for _, row := range rows {
		isPresent[classes[row]] = true
	}
	return len(isPresent)
}

// drawSplit returns the partition that s gives under the plan's seed.
func (p *Plan) drawSplit(s splitter) partition {
	return s.split(features.Sequence(p.Rows.Count), p.ValidationFraction, rand.New(rand.NewPCG(p.options.Seed, splitStream)))
}

// findEventTime returns the time feature that dates the rows, or nil. Among several it is the latest on average, as an
// order's date is later than its customer's birth date. A time that is often missing records an optional event.
func (p *Plan) findEventTime() (latest *table.Column) {
	const maxMissingFraction = 0.05
	latestMean := math.Inf(-1)
	for _, column := range p.columns {
		if column.Type != table.Time {
			continue
		}
		times := slices.DeleteFunc(readTimes(column, p.Rows), func(time float64) bool { return math.IsInf(time, -1) })
		if mean := stat.Mean(times, nil); mean > latestMean && float64(len(times)) >= (1-maxMissingFraction)*float64(p.Rows.Count) {
			latest, latestMean = column, mean
		}
	}
	return latest
}

// readTimes copies a column's numbers, with −Inf for a missing cell, so that its row is trained on.
func readTimes(column *table.Column, rows features.Rows) []float64 {
	times := make([]float64, rows.Count)
	for i := range times {
		times[i] = column.Numbers[rows.Index(i)]
		if math.IsNaN(times[i]) {
			times[i] = math.Inf(-1)
		}
	}
	return times
}

// hasKnownGroups reports whether the model learns from recurring entities, and is also scored on known ones.
func (s Split) hasKnownGroups() bool { return s.Method == GroupSplit && s.IsAutomatic }
