package features

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/radialine/radialine/internal/table"
)

// maxWords bounds the words read from one cell, and so the time per row.
const maxWords = 512

// The parameters of 32-bit FNV-1a. Stored models depend on the hashes, so tokenization must not change.
const fnvOffset, fnvPrime = 2166136261, 16777619

func updateHash(hash, value uint32) uint32 { return (hash ^ value) * fnvPrime }

// tokenizer converts a text to the hashes of its terms: each word, each pair of adjacent words and, for a word
// with digits, its pattern with every digit as 0, which generalizes over prices and phone numbers.
type tokenizer struct {
	terms     []uint32
	wordCount int
	// word and pattern are the hashes of the current word so far, and previousWord that of the last complete one.
	word, pattern, previousWord uint32
	isInWord                    bool
}

// tokenize replaces terms and wordCount. A word is a run of letters, digits and marks, case-folded. A symbol, ! or ?
// and a character of a script that is written without spaces are words by themselves.
func (t *tokenizer) tokenize(text string) {
	*t = tokenizer{terms: t.terms[:0]}
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = table.FoldKey(text)
	}
	for _, r := range text {
		switch {
		case t.wordCount >= maxWords:
			return
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			t.addRune(r)
		case r >= 'A' && r <= 'Z':
			t.addRune(r + 'a' - 'A')
		case r == ' ':
			t.endWord()
		case r == '!' || r == '?' || unicode.IsSymbol(r) || isUnspacedScript(r):
			t.endWord()
			t.addRune(r)
			t.endWord()
		case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
			t.addRune(r)
		default:
			t.endWord()
		}
	}
	t.endWord()
}

func (t *tokenizer) addRune(r rune) {
	if !t.isInWord {
		t.word, t.pattern, t.isInWord = fnvOffset, fnvOffset, true
	}
	t.word = updateHash(t.word, uint32(r))
	if r >= '0' && r <= '9' {
		r = '0'
	}
	t.pattern = updateHash(t.pattern, uint32(r))
}

func (t *tokenizer) endWord() {
	if !t.isInWord {
		return
	}
	t.terms = append(t.terms, t.word)
	if t.pattern != t.word {
		t.terms = append(t.terms, t.pattern)
	}
	if t.wordCount > 0 {
		t.terms = append(t.terms, updateHash(updateHash(t.previousWord, ' '), t.word))
	}
	t.previousWord, t.isInWord = t.word, false
	t.wordCount++
}

// isUnspacedScript reports whether r belongs to a script that is written without spaces between words.
func isUnspacedScript(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
