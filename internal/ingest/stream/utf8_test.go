package stream_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/radialine/radialine/internal/ingest/stream"
)

// FuzzUTF8 compares ValidateUTF8 with encoding.UTF8Validator, for reads of readSize bytes.
func FuzzUTF8(f *testing.F) {
	for _, text := range []string{"a\né€𝄞\ufffd", "a\n\xe2\x82", "é\n\xe2\x82\n", "\xf0\x9f\x98\xf0\x9f\x98\x80", "ab\xed\xa0\x80c", "\x80"} {
		for readSize := range byte(7) {
			f.Add([]byte(text), readSize)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, readSize byte) {
		var parts []io.Reader
		for source := bytes.NewBuffer(text); source.Len() > 0; {
			parts = append(parts, bytes.NewReader(source.Next(int(readSize)+1)))
		}
		actual, err := io.ReadAll(stream.ValidateUTF8(io.MultiReader(parts...)))
		expected, expectedErr := io.ReadAll(transform.NewReader(bytes.NewReader(text), encoding.UTF8Validator))
		// The start of the invalid sequence may have been returned before a later read showed it to be invalid.
		excess, hasPrefix := bytes.CutPrefix(actual, expected)
		if !errors.Is(err, expectedErr) || !hasPrefix || utf8.FullRune(excess) {
			t.Fatalf("read %q with error %v, expected %q with error %v", actual, err, expected, expectedErr)
		}
	})
}
