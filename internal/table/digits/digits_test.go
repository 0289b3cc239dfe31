package digits_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/table/digits"
)

// checkShortNumbers compares both implementations with ParsePlainNumber, with text in each of four fields in turn.
func checkShortNumbers(t *testing.T, text string) {
	expectedValue, expectedKind, n := table.ParsePlainNumber([]byte(text), true)
	isShort := n > 0 && n == len(text) && len(strings.TrimPrefix(text, "-")) <= 8 && expectedKind&table.ShortestForm != table.ShortestForm
	for lane := range 4 {
		data, delimiters := []byte("12345678;"), []int32{8}
		for i := range 4 {
			field := "-1.5"
			if i == lane {
				field = text
			}
			data = append(append(data, field...), ';')
			delimiters = append(delimiters, int32(len(data)-1))
		}
		data = append(data, strings.Repeat("9", 16)...)
		for _, parse := range []func([]byte, []float64, []byte, []int32, int) int{digits.ParseShortNumbers, digits.ParsePortable} {
			kinds, values := make([]byte, 4), make([]float64, 4)
			count := parse(kinds, values, data, delimiters, 1)
			isCorrect := count == 4 && kinds[lane] == expectedKind && math.Float64bits(values[lane]) == math.Float64bits(expectedValue)
			if isShort && !isCorrect || !isShort && count != lane {
				t.Fatalf("%q in lane %d: count is %d, with kinds %v and values %v", text, lane, count, kinds, values)
			}
		}
	}
}

func TestShortNumbersMatchParsePlainNumber(t *testing.T) {
	const alphabet = "00011223456789..,-e/:\xb0"
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := []byte("-"[:random.IntN(2)])
		for range random.IntN(11) {
			text = append(text, alphabet[random.IntN(len(alphabet))])
		}
		checkShortNumbers(t, string(text))
	}
}

func FuzzShortNumbers(f *testing.F) {
	for _, seed := range []string{"-0", "-1.234567", "0,5", "99999999", "00.5", "1.", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.HasPrefix(text, `"`) {
			checkShortNumbers(t, text)
		}
	})
}
