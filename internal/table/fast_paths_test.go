package table

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// FuzzISOTime compares parseISOTime with the general parser.
func FuzzISOTime(f *testing.F) {
	for _, seed := range []string{"2024-02-29", "2023-02-29", "0999-01-01", "99x9-01-01", "2024-01-31 08:30:59", "2024-01-31T24:00:01", "2024-01-31T08:3x:00",
		"2024-01-31T08:30:00.25+05:30", "2024-01-31 08:30:00Z", "2024-01-31 08:30:00+01 CET 2024"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		actual, ok := parseISOTime(text)
		if !ok {
			return
		}
		if expected, ok := parseAnyTime(text, dmy); !ok || actual != expected {
			t.Fatalf("%q was parsed as %+v, expected %+v (valid: %t)", text, actual, expected, ok)
		}
	})
}

// checkLabelCache compares the codes of texts, in random order, with those from the encoder's maps alone.
func checkLabelCache(t *testing.T, texts []string) {
	random, cells := rand.New(rand.NewPCG(1, 2)), &RawColumn{}
	for range minCachedRows + 8*len(texts) {
		cells.AddText([]byte(texts[random.IntN(len(texts))]))
	}
	parser := columnParser{RawColumn: cells, builder: &Builder{}, keepsCase: true}
	var actual Column
	if err := parser.encodeLabels(&actual, unlimitedLabels); err != nil {
		t.Fatal(err)
	}
	encoder, rest := newLabelEncoder(&parser), cells.Text
	expected := make([]int32, len(cells.Kinds))
	for row := range expected {
		expected[row], rest = encoder.encodeCell(row, rest)
	}
	if !slices.Equal(actual.Codes, expected) || !slices.Equal(actual.Levels, encoder.levels) {
		t.Fatalf("codes are %v of %q, expected %v of %q", actual.Codes, actual.Levels, expected, encoder.levels)
	}
}

func TestLabelCacheDistinguishesEveryByte(t *testing.T) {
	texts := []string{"", "1.5"}
	for _, length := range []int{1, 2, 7, 8, 9, 15, 16, 17, 40, 127, 128} {
		for i := range length {
			texts = append(texts, strings.Repeat("a", i)+"b"+strings.Repeat("a", length-i-1))
		}
	}
	checkLabelCache(t, texts)
}

func FuzzLabelCache(f *testing.F) {
	f.Add("a,ab,,1,same start A same end,same start B same end")
	f.Fuzz(func(t *testing.T, texts string) { checkLabelCache(t, strings.SplitN(texts, ",", 50)) })
}
