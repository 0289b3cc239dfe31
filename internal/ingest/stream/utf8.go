package stream

import (
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// ValidateUTF8 returns a reader that fails with encoding.ErrInvalidUTF8 at the first invalid sequence of r. Unlike
// DecodeText, which copies the text three times, it validates in the caller's buffer.
func ValidateUTF8(r io.Reader) io.Reader { return &utf8Reader{source: r} }

type utf8Reader struct {
	source io.Reader
	// partial is the incomplete sequence that ended the previous read.
	partial []byte
}

func (r *utf8Reader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	start := 0
	for ; len(r.partial) > 0 && start < n; start++ {
		r.partial = append(r.partial, p[start])
		if utf8.Valid(r.partial) {
			r.partial = r.partial[:0]
		} else if utf8.FullRune(r.partial) {
			return 0, encoding.ErrInvalidUTF8
		}
	}
	end := n
	for i := max(start, n-utf8.UTFMax+1); i < n; i++ {
		if !utf8.FullRune(p[i:n]) {
			end = i
			break
		}
	}
	if !utf8.Valid(p[start:end]) {
		return start + measureValidPrefix(p[start:end]), encoding.ErrInvalidUTF8
	}
	r.partial = append(r.partial, p[end:n]...)
	if err == io.EOF && len(r.partial) > 0 {
		return n, encoding.ErrInvalidUTF8
	}
	return n, err
}

// measureValidPrefix returns the offset of the first invalid sequence in text.
func measureValidPrefix(text []byte) (length int) {
	for {
		r, size := utf8.DecodeRune(text[length:])
		if r == utf8.RuneError && size <= 1 {
			return length
		}
		length += size
	}
}
