package tabular

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

func TestGroupAndTimeSplitsKeepTheirInvariants(t *testing.T) {
	const rowCount, fraction = 400, 0.25
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		hashes, times, classes := make([]uint64, rowCount), make([]float64, rowCount), make([]int, rowCount)
		for row := range rowCount {
			hashes[row], times[row] = uint64(random.IntN(60)), float64(random.IntN(40))
		}
		classes[0] = 1
		groups, rows := groupByHash(hashes), features.Sequence(rowCount)
		for name, s := range map[string]splitter{
			"group": {groups: groups, keepsGroupsWhole: true, classes: classes},
			"time":  {times: times},
			"both":  {groups: groups, keepsGroupsWhole: true, times: times},
		} {
			p := s.split(rows, fraction, random)
			isTrainedOn := func(row int) bool { return slices.Contains(table.Gather(groups, p.train), groups[row]) }
			switch {
			case len(p.train)+len(p.validation) != rowCount || math.Abs(float64(len(p.validation))/rowCount-fraction) > 0.15:
				t.Errorf("%s, seed %d: %d training and %d validation rows", name, seed, len(p.train), len(p.validation))
			case s.keepsGroupsWhole && slices.ContainsFunc(p.validation, isTrainedOn):
				t.Errorf("%s, seed %d: a group is on both sides", name, seed)
			case name == "group" && p.train[0] != 0:
				t.Errorf("seed %d: the only row of class 1 is held out", seed)
			case name == "time" && slices.Max(table.Gather(times, p.train)) >= slices.Min(table.Gather(times, p.validation)):
				t.Errorf("seed %d: a training row is not earlier than a validation row", seed)
			}
		}
	}
}
