package features

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPartitionAtAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 1; length <= 300; length++ {
		values, index, distinctCount := make([]float64, length), random.IntN(length), 1+random.IntN(length)
		for i := range values {
			values[i] = float64(random.IntN(distinctCount))
		}
		expected := slices.Sorted(slices.Values(values))
		selected := partitionAt(values, index)
		slices.Sort(values[:index])
		slices.Sort(values[index+1:])
		if selected != expected[index] || !slices.Equal(values, expected) {
			t.Fatalf("index %d returned %v and, with each side sorted, %v", index, selected, values)
		}
	}
}
