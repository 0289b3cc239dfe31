package digits_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table/digits"
)

func TestParseShortDecimalMatchesStrconv(t *testing.T) {
	const alphabet = "0001234567899....--,,eE }/:\xff"
	pattern := regexp.MustCompile(`^(-?(0|[1-9]\d*)\.(\d+))[^\deE./-]`)
	random, acceptedCount := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		var window [16]byte
		for i := range window {
			window[i] = alphabet[random.IntN(len(alphabet))]
		}
		value, decimals, length := digits.ParseShortDecimal(&window)
		match := pattern.FindStringSubmatch(string(window[:]))
		if match == nil || len(strings.TrimPrefix(match[1], "-")) > len("1234.5678") {
			if length != 0 {
				t.Fatalf("%q produced length %d, expected 0", window, length)
			}
			continue
		}
		acceptedCount++
		expected, _ := strconv.ParseFloat(match[1], 64)
		if math.Float64bits(value) != math.Float64bits(expected) || decimals != len(match[3]) || length != len(match[1]) {
			t.Fatalf("%q produced value %v, %d decimals and length %d", window, value, decimals, length)
		}
	}
	if acceptedCount < 1000 {
		t.Errorf("only %d windows start with a short decimal", acceptedCount)
	}
}
