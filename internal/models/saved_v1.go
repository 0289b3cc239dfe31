package models

import (
	"encoding/json"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
)

// headerV1 is the header of format 1, whose JSON keys are these field names. It is frozen.
type headerV1 struct {
	Report *Report
	Merit  eval.SkillScore
	// The remaining fields are zero for a forecast.
	Encoder     *features.EncoderV1
	Target      *features.Target
	Guess       eval.Baseline
	Calibration *eval.Calibration
	Baseline    *drift.Baseline
}

func decodeHeaderV1(data []byte) (h header, err error) {
	var v1 headerV1
	if err := json.Unmarshal(data, &v1); err != nil {
		return h, err
	}
	h = header{Report: v1.Report, Skill: v1.Merit}
	if v1.Encoder != nil {
		h.Tabular = tabular.State{Target: v1.Target, Baseline: v1.Guess, Calibration: v1.Calibration, Drift: v1.Baseline}
		h.Tabular.Encoder, err = v1.Encoder.Convert()
	}
	return h, err
}
