package features

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

// storedEncodings has a field for each encoding.
type storedEncodings struct {
	Scaled   scaledEncoding
	Calendar calendarEncoding
	Bipolar  bipolarEncoding
	OneHot   oneHotEncoding
	Target   targetEncoding
	Text     textEncoding
}

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[StoredFeature](t, formattest.JSON, "format-*/feature")
	formattest.RequireFields[storedEncodings](t, formattest.JSON, "format-*/encodings")
}

// Stored text encodings hold term hashes. 0xe40c292c is the published FNV-1a hash of "a".
func TestTermHashesAreUnchanged(t *testing.T) {
	var tokens tokenizer
	tokens.tokenize("A, b12 €5 日本")
	// There are 6 words, 5 pairs, and a digit pattern for each of b12 and 5.
	if tokens.terms[0] != 0xe40c292c || tokens.wordCount != 6 || len(tokens.terms) != 13 {
		t.Errorf("got %d words and the terms %x", tokens.wordCount, tokens.terms)
	}
}
