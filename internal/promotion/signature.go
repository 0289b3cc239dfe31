package promotion

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// compareColumns finds the changes through which a request that suits the live version would fail
// or mean something else.
func (c *comparison) compareColumns() {
	liveColumns, liveFields, fields := c.live.Signature().ListInputColumns(), c.live.LabeledFields(), c.candidate.LabeledFields()
	liveNames := models.ListColumnNames(liveColumns)
	accepted := table.NewIndex(liveNames)
	liveIndex, index := table.NewIndex(table.FieldNames(liveFields, nil)), table.NewIndex(table.FieldNames(fields, nil))
	hasNewColumn := false
	for _, field := range fields {
		if i := liveIndex.Find(field.Name); i >= 0 {
			c.compareFields(liveFields[i], field)
		} else if i := accepted.Find(field.Name); i < 0 || liveColumns[i].Dropped {
			hasNewColumn = true
			c.add(Change{Kind: ColumnAdded, Candidate: field.Type, Blocked: true}, field.Name,
				"it needs the new column %.80q, which callers of the live version do not send", field.Name)
		}
	}
	for _, field := range liveFields {
		if index.Find(field.Name) < 0 {
			data := c.candidate.TrainingData()
			c.hasLostColumn = c.hasLostColumn || data == nil || !data.IsIgnored(field.Name)
			c.add(Change{Kind: ColumnRemoved, Live: field.Type}, field.Name, "it does not use the column %.80q", field.Name)
		}
	}
	names := models.ListColumnNames(c.candidate.Signature().ListInputColumns())
	if c.live.Report().Task != learn.Forecast && !hasNewColumn && !models.HaveSameNames(names, liveNames) {
		c.add(Change{Kind: ColumnOrderChanged, Live: liveNames, Candidate: names, Blocked: true}, "",
			"it reads a row without column names as %.200s, and the live version as %.200s", strings.Join(names, ", "), strings.Join(liveNames, ", "))
	}
}

// compareFields compares how the two versions parse one column.
func (c *comparison) compareFields(live, candidate table.Field) {
	name, before, after := candidate.Name, live.ParseFormat(), candidate.ParseFormat()
	if live.Type != candidate.Type {
		// Classes are compared by their labels, and a 0/1 column accepts booleans and numbers alike.
		isTarget := table.FindName(c.candidate.Report().Target, name) >= 0
		isBinary := before.Domain == table.BinaryDomain && candidate.Type == table.Boolean || after.Domain == table.BinaryDomain && live.Type == table.Boolean
		c.add(Change{Kind: ColumnTypeChanged, Live: live.Type, Candidate: candidate.Type, Blocked: !isTarget && !isBinary}, name,
			"it reads column %.80q as %s, and the live version reads it as %s", name, candidate.Type, live.Type)
		return
	}
	if before.Unit != after.Unit {
		// A symbol that was only added or dropped leaves the numbers as they are, except for a percent sign.
		blocked := before.Unit != "" && after.Unit != "" || before.Unit == "%" || after.Unit == "%"
		c.add(Change{Kind: UnitChanged, Live: before.Unit, Candidate: after.Unit, Blocked: blocked}, name,
			"column %.80q has the unit %.20q, and had %.20q for the live version", name, after.Unit, before.Unit)
	}
	if before.DateOrder != after.DateOrder {
		c.add(Change{Kind: DateOrderChanged, Live: before.DateOrder, Candidate: after.DateOrder, Blocked: before.DateOrder != ""}, name,
			"it reads the dates in column %.80q as %s, and the live version as %s", name, cmp.Or(after.DateOrder, "ymd"), cmp.Or(before.DateOrder, "ymd"))
	}
	if before.Decimal != after.Decimal {
		beforeMark, afterMark := cmp.Or(before.Decimal, "."), cmp.Or(after.Decimal, ".")
		c.add(Change{Kind: DecimalChanged, Live: beforeMark, Candidate: afterMark, Blocked: before.Grouped || after.Grouped}, name,
			"column %.80q has the decimal mark %q, and had %q for the live version", name, afterMark, beforeMark)
	}
	sentinels := table.ParseSentinels(after.Missing)
	for _, sentinel := range table.ParseSentinels(before.Missing) {
		if !slices.Contains(sentinels, sentinel) && table.FindName(c.candidate.Report().Target, name) < 0 {
			c.add(Change{Kind: SentinelsChanged, Live: before.Missing, Candidate: after.Missing, Blocked: true}, name,
				"it reads %g in column %.80q as a number, and the live version as a missing value; pass missing=%[1]g", sentinel, name)
		}
	}
}

// compareClasses reports whether both versions respond with the same labels in the same order.
func (c *comparison) compareClasses() bool {
	live, candidate := c.live.Report(), c.candidate.Report()
	if slices.EqualFunc(live.Classes, candidate.Classes, func(a, b json.RawMessage) bool { return string(a) == string(b) }) {
		return true
	}
	c.add(Change{Kind: ClassesChanged, Live: live.Classes, Candidate: candidate.Classes, Blocked: true}, candidate.Target[0],
		"its classes are %s, and the live version's are %s", formatClasses(candidate.Classes), formatClasses(live.Classes))
	return false
}

func formatClasses(classes []json.RawMessage) string {
	const maxRunes = 200
	list, _ := json.Marshal(classes) // The labels are valid JSON.
	if runes := []rune(string(list)); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "…"
	}
	return string(list)
}

// compareCategories lists the categories that only the candidate knows. They break no caller.
func (c *comparison) compareCategories(live, candidate models.Feature) {
	known := map[string]bool{}
	for _, category := range live.Categories {
		known[table.FoldKey(category)] = true
	}
	added := slices.DeleteFunc(slices.Clone(candidate.Categories), func(category string) bool { return known[table.FoldKey(category)] })
	if len(added) > 0 {
		c.add(Change{Kind: CategoriesAdded, Live: len(live.Categories), Candidate: len(candidate.Categories)}, candidate.Name,
			"column %.80q has %d new categories, such as %.80q", candidate.Name, len(added), added[0])
	}
}
