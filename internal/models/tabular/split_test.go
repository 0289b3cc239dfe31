package tabular

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

func TestSplitIsStratifiedPartitionThatKeepsDuplicatesTogether(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows, classes, fraction := 60+random.IntN(200), 2+random.IntN(8), 0.1+0.85*random.Float64()
		hashes, s := make([]uint64, rows), splitter{strata: make([]int, rows)}
		for row := range rows {
			hashes[row] = uint64(random.IntN(3 * rows))
			s.strata[row] = int(hashes[row]*hashes[row]%97) % classes
		}
		s.groups = groupByHash(hashes)
		split := s.split(features.Sequence(rows), fraction, random)
		trainRows, validationRows := split.train, split.validation
		if !slices.IsSorted(trainRows) || !slices.IsSorted(validationRows) || !slices.Equal(slices.Sorted(slices.Values(slices.Concat(trainRows, validationRows))), features.Sequence(rows)) {
			t.Fatalf("seed %d: %v and %v are not a partition", seed, trainRows, validationRows)
		}
		if math.Abs(float64(len(validationRows))-fraction*float64(rows)) > float64(2*classes) {
			t.Errorf("seed %d: fraction %.2f selected %d of %d rows", seed, fraction, len(validationRows), rows)
		}
		for _, row := range validationRows {
			if slices.Contains(table.Gather(hashes, trainRows), hashes[row]) || !slices.Contains(table.Gather(s.strata, trainRows), s.strata[row]) {
				t.Fatalf("seed %d: row %d has a duplicate in training, or its class has no training row", seed, row)
			}
		}
	}
}

func TestManyTinyClassesStillGiveValidationRows(t *testing.T) {
	s := splitter{strata: slices.Repeat(features.Sequence(50), 2)}
	if validationRows := s.split(features.Sequence(100), 0.2, rand.New(rand.NewPCG(1, 1))).validation; len(validationRows) != 20 {
		t.Errorf("got %d validation rows, expected 20", len(validationRows))
	}
}

func TestRowsThatDifferHashDifferently(t *testing.T) {
	seen := map[uint64]bool{}
	for pattern := range 1 << 14 {
		for _, inactiveValue := range []float64{0, -1} {
			row := slices.Repeat([]float64{inactiveValue}, 15)
			for bit := range 14 {
				if pattern>>bit&1 == 1 {
					row[bit] = 1
				}
			}
			var hash uint64
			for column, value := range row {
				hash += hashCell(value, column)
			}
			seen[hash] = true
		}
	}
	if len(seen) != 1<<15 {
		t.Errorf("%d rows returned %d hashes", 1<<15, len(seen))
	}
}
