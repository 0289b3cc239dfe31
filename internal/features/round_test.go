package features_test

import (
	"math"
	"testing"

	"github.com/radialine/radialine/internal/features"
)

func TestRoundWidensRangeToRoundNumbers(t *testing.T) {
	for exact, expected := range map[features.Range]features.Range{
		{Min: 31_417, Mean: 88_123, Max: 987_654}: {Min: 0, Mean: 90_000, Max: 1_000_000},
		{Min: 0.31, Mean: 0.456, Max: 0.68}:       {Min: 0.3, Mean: 0.46, Max: 0.7},
		{Min: -27.5, Mean: -3.3, Max: -0.4}:       {Min: -30, Mean: -3, Max: 0},
		{Min: 4321, Mean: 4321, Max: 4321}:        {Min: 4000, Mean: 4300, Max: 5000},
		{Max: math.MaxFloat64}:                    {Max: math.MaxFloat64},
		{}:                                        {},
	} {
		if actual := exact.Round(); actual != expected {
			t.Errorf("%v rounds to %v, expected %v", exact, actual, expected)
		}
	}
}
