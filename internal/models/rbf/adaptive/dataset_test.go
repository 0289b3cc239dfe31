package adaptive

import (
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/models/learn"
)

func TestFoldsKeepRelatedRowsTogether(t *testing.T) {
	const rowCount, groupSize = 240, 3
	grouped, duplicated := newMixedSet(rowCount, learn.Regression, 1), newMixedSet(rowCount, learn.Regression, 1)
	for row := range rowCount {
		grouped.Groups = append(grouped.Groups, int32(row/groupSize))
		duplicated.X.SetRow(row, duplicated.X.RawRowView(row/groupSize*groupSize))
	}
	for name, set := range map[string]*learn.TrainingSet{"groups": grouped, "duplicates": duplicated} {
		data, err := newDataset(t.Context(), set)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range data.splitIntoFolds(3, nil) {
			isHeldOut := map[int]bool{}
			for _, row := range f.holdout {
				isHeldOut[data.rows[row]/groupSize] = true
			}
			if len(f.holdout) != groupSize*len(isHeldOut) || len(f.holdout) == 0 || len(f.holdout)+len(f.training) != rowCount {
				t.Errorf("%s: %d holdout rows from %d groups, and %d training rows", name, len(f.holdout), len(isHeldOut), len(f.training))
			}
		}
	}
}

func TestFirstFoldHoldsOutTheLatestRows(t *testing.T) {
	set := newMixedSet(120, learn.Regression, 1)
	for row := range set.Rows {
		set.Times = append(set.Times, float64(row))
	}
	data, err := newDataset(t.Context(), set)
	if err != nil {
		t.Fatal(err)
	}
	var heldOut []int
	for _, row := range data.splitIntoFolds(1, nil)[0].holdout {
		heldOut = append(heldOut, data.rows[row])
	}
	slices.Sort(heldOut)
	if !slices.Equal(heldOut, set.Rows[100:]) {
		t.Errorf("held out %v, expected rows 100 to 119", heldOut)
	}
}

func TestKnotsResolveTheValuesBesideAFrequentOne(t *testing.T) {
	values := make([]float64, 10_000)
	for i := range 500 {
		values[i] = float64(i + 1)
	}
	knots := chooseKnots(values, 40)
	if len(knots) < 20 || len(knots) > 40 || knots[0] != 0 || knots[len(knots)-1] != 500 {
		t.Errorf("got knots %v, expected 20 to 40 from 0 to 500", knots)
	}
}
