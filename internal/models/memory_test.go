package models_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/models"
)

func TestFitMemoryScalesTrainingDownRepeatably(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	data := generatePlane(2500)
	unlimited := must(preparePlan(t, data, ""))
	train := func() *models.Model {
		plan := must(preparePlan(t, data, ""))
		if limit := unlimited.Memory / 4; plan.FitMemory(limit) > limit || plan.Memory > limit {
			t.Fatalf("the plan needs %d bytes, expected at most %d", plan.Memory, limit)
		}
		return trainPlan(t, plan)
	}
	model := train()
	assertWarning(t, model.Report().Warnings, "scaled down", "--max-memory")
	assertAtLeast(t, "r²", getScore(model), 0.99)
	if !bytes.Equal(saveModel(t, model), saveModel(t, train())) {
		t.Error("the same seed and limit produced different models")
	}
}

func TestFitMemoryLeavesOtherPlansUnchanged(t *testing.T) {
	t.Parallel()
	data := generatePlane(2500)
	for optionsJSON, limitRatio := range map[string]float64{"": 1, `"params": {"centers": 2400}`: 0.5} {
		plan := must(preparePlan(t, data, optionsJSON))
		before, warnings := plan.Memory, slices.Clone(plan.Warnings)
		limit := int64(limitRatio * float64(before))
		if fits := plan.FitMemory(limit) <= limit; fits != (limitRatio == 1) || plan.Memory != before || !slices.Equal(plan.Warnings, warnings) {
			t.Errorf("{%s}: fits=%t, memory went from %d to %d, warnings %q", optionsJSON, fits, before, plan.Memory, plan.Warnings)
		}
	}
}
