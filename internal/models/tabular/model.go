// Package tabular implements classification and regression on the rows of a table: planning, validation
// splits, fitting, calibration and prediction. It is independent of the algorithm.
package tabular

import (
	"errors"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/interval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// State is the stored part of a Model, other than its network.
type State struct {
	Encoder  *features.Encoder `json:"encoder"`
	Target   *features.Target  `json:"target"`
	Baseline eval.Baseline     `json:"baseline"`
	// Calibration is nil for a regression.
	Calibration *eval.Calibration `json:"calibration,omitempty"`
	// Drift is nil if the model was trained on fewer than drift.MinTrainingRows.
	Drift *drift.Baseline `json:"drift,omitempty"`
	// Intervals has a model for each target of a regression. It is nil without out-of-sample rows.
	Intervals []*interval.Model `json:"intervals,omitempty"`
	// EffectiveRows is the total weight of the rows of all warm starts and of the first fit. It is 0 without a warm start.
	EffectiveRows float64 `json:"effective_rows,omitempty"`
}

// Model is an encoder followed by a network. It is immutable and safe for concurrent use, and callers
// must not modify what its methods return.
type Model struct {
	*predictor
	encoder       *features.Encoder
	fields        []table.Field
	target        *features.Target
	baseline      eval.Baseline
	driftBaseline *drift.Baseline
	intervals     []*interval.Model
	effectiveRows float64
}

// NewModel assembles a model. It fails if the state is inconsistent with itself or with the network.
func NewModel(s State, network learn.Network) (*Model, error) {
	if err := s.validate(network); err != nil {
		return nil, err
	}
	p, err := newPredictor(network, s.Target)
	if err != nil {
		return nil, err
	}
	p.calibration = s.Calibration
	return &Model{
		predictor: p, encoder: s.Encoder, fields: s.Encoder.Fields(), target: s.Target, baseline: s.Baseline,
		driftBaseline: s.Drift, intervals: s.Intervals, effectiveRows: s.EffectiveRows,
	}, nil
}

// validate checks every dimension that prediction, evaluation, drift and export index by.
func (s State) validate(network learn.Network) error {
	if s.Encoder == nil || s.Target == nil {
		return errors.New("the encoder or the target is missing")
	}
	if s.EffectiveRows < 0 || s.EffectiveRows > maxEffectiveRows {
		return fmt.Errorf("effective_rows is %g, expected 0 to %g", s.EffectiveRows, maxEffectiveRows)
	}
	if err := s.Target.Validate(); err != nil {
		return err
	}
	if inputs, outputs := network.Dims(); inputs != s.Encoder.Inputs || outputs != s.Target.Outputs() {
		return fmt.Errorf("the network has %d inputs and %d outputs, expected %d and %d", inputs, outputs, s.Encoder.Inputs, s.Target.Outputs())
	}
	return errors.Join(s.Baseline.Validate(s.Target), s.Calibration.Validate(len(s.Target.Labels)), s.Drift.Validate(s.Encoder, s.Target), s.validateIntervals())
}

// State returns the state from which NewModel restores the model.
func (m *Model) State() State {
	return State{
		Encoder: m.encoder, Target: m.target, Baseline: m.baseline, Calibration: m.calibration,
		Drift: m.driftBaseline, Intervals: m.intervals, EffectiveRows: m.effectiveRows,
	}
}

// Fields returns the columns that Predict reads, in order.
func (m *Model) Fields() []table.Field { return m.fields }

// LabeledFields returns the columns that Evaluate reads: the features, then the targets.
func (m *Model) LabeledFields() []table.Field { return slices.Concat(m.fields, m.target.Fields) }

// Labels returns the classes in order, or nil for a regression.
func (m *Model) Labels() []features.Label { return m.target.Labels }

// Encoder returns the mapping from columns to the network's inputs.
func (m *Model) Encoder() *features.Encoder { return m.encoder }

// Network returns the mapping from inputs to scores.
func (m *Model) Network() learn.Network { return m.network }

// Bytes estimates the memory that the model holds. A network may keep a second, packed copy of its parameters.
func (m *Model) Bytes() int64 {
	const fixed, perClass, perConfusionCell = 4096, 128, 16
	size := fixed + m.classCount*(perClass+perConfusionCell*min(m.classCount, eval.MaxConfusionClasses))
	for _, model := range m.intervals {
		size += int(model.Bytes())
	}
	return int64(size) + m.encoder.Bytes() + 2*m.savedBytes + m.driftBaseline.Bytes()
}
