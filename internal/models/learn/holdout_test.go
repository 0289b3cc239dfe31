package learn_test

import (
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/models/learn"
)

func TestSplitHoldoutFollowsTimesAndGroups(t *testing.T) {
	var set learn.TrainingSet
	var times []float64
	for row := range 100 {
		set.Rows = append(set.Rows, row)
		set.Groups = append(set.Groups, int32(row%10))
		times = append(times, float64(-row))
	}
	trainRows, holdoutRows := set.SplitHoldout(100, set.Rand(0))
	isInTrainingGroup := func(row int) bool { return slices.Contains(trainRows, row%10) }
	if len(trainRows) != 80 || len(holdoutRows) != 20 || slices.ContainsFunc(holdoutRows, isInTrainingGroup) {
		t.Errorf("the holdout is %v, expected two whole groups", holdoutRows)
	}
	set.Times = times
	if _, holdoutRows := set.SplitHoldout(3, set.Rand(0)); !slices.Equal(holdoutRows, []int{0, 1, 2}) {
		t.Errorf("the holdout is %v, expected the latest rows 0, 1 and 2", holdoutRows)
	}
}
