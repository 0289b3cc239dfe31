package table

import (
	"fmt"

	"github.com/radialine/radialine/internal/fault"
)

const maxColumnWarnings = 30

// warningGroups groups columns by warning text, so that each text is reported once.
type warningGroups struct {
	texts   []string
	columns [][]string
	dropped int
}

func (g *warningGroups) addAll(column string, texts []string) {
	for _, text := range texts {
		g.add(column, text)
	}
}

func (g *warningGroups) add(column, text string) {
	for i, known := range g.texts {
		if known == text {
			g.columns[i] = append(g.columns[i], column)
			return
		}
	}
	if len(g.texts) == maxColumnWarnings {
		g.dropped++
		return
	}
	g.texts = append(g.texts, text)
	g.columns = append(g.columns, []string{column})
}

func (g *warningGroups) format() (warnings []string) {
	for i, text := range g.texts {
		noun := "column"
		if len(g.columns[i]) > 1 {
			noun = "columns"
		}
		warnings = append(warnings, fmt.Sprintf("%s %s: %s", noun, fault.QuoteTruncated(g.columns[i]), text))
	}
	if g.dropped > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more notes on how columns were read are not shown", g.dropped))
	}
	return warnings
}

// SkippedRows is the number of rows skipped for one reason, and the position of the first.
type SkippedRows struct{ Count, First int }

// Add counts a skipped row.
func (s *SkippedRows) Add(position int) { s.Merge(SkippedRows{1, position}, 0) }

// Merge adds later rows, whose positions are relative to base.
func (s *SkippedRows) Merge(later SkippedRows, base int) {
	if s.Count == 0 {
		s.First = base + later.First
	}
	s.Count += later.Count
}

// WarnSkipped adds a warning for s, unless it is empty. what describes one such row.
func (b *Builder) WarnSkipped(s SkippedRows, description string) {
	switch {
	case s.Count == 1:
		b.Warn("%s %d was left out: it is %s", b.Positions.Unit, s.First, description)
	case s.Count > 1:
		b.Warn("%s %d and %d more were left out: each is %s", b.Positions.Unit, s.First, s.Count-1, description)
	}
}

// Warn adds a warning.
func (b *Builder) Warn(format string, args ...any) {
	b.warnings = append(b.warnings, fmt.Sprintf(format, args...))
}

// Warnings returns the warnings about rows, followed by those about columns.
func (b *Builder) Warnings() []string { return append(b.warnings, b.columnWarnings.format()...) }
