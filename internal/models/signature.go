package models

import (
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
)

// Signature is what a model's callers rely on. It is stored beside each version, so that a job can
// inherit from the live version without loading it.
type Signature struct {
	Task    learn.Task `json:"task"`
	Targets []string   `json:"targets"`
	// Features holds only names and types.
	Features     []Feature     `json:"features"`
	InputColumns []InputColumn `json:"input_columns,omitempty"`
	// Excluded names the columns that were left out automatically.
	Excluded []string `json:"left_out,omitempty"`
	eval.SkillScore
}

// Signature returns what the model's callers rely on.
func (m *Model) Signature() Signature {
	s := Signature{Task: m.report.Task, Targets: m.report.Target, InputColumns: m.report.InputColumns, SkillScore: m.skill}
	for _, feature := range m.report.Features {
		s.Features = append(s.Features, Feature{Name: feature.Name, Type: feature.Type})
	}
	for _, column := range m.report.Excluded {
		s.Excluded = append(s.Excluded, column.Name)
	}
	return s
}

// ListInputColumns returns the columns of a row without names, in order.
func (s Signature) ListInputColumns() []InputColumn {
	if s.InputColumns != nil {
		return s.InputColumns
	}
	columns := make([]InputColumn, len(s.Features))
	for i, feature := range s.Features {
		columns[i].Name = feature.Name
	}
	return columns
}
