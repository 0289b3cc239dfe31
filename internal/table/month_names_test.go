package table

import "testing"

func TestAbbreviationMustStartWithTheSameLetter(t *testing.T) {
	for word, expected := range map[string]bool{"мрт": true, "мар": true, "арт": false, "мтр": false} {
		if actual := hasSubsequence("март", word); actual != expected {
			t.Errorf("%s: got %t, expected %t", word, actual, expected)
		}
	}
}
