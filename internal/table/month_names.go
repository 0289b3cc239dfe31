package table

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/goodsign/monday"
)

// A vocabulary is the lowercase date words of one locale.
type vocabulary struct {
	months map[string]time.Month // full, abbreviated and genitive names
	// ignored holds the weekday names, and the particles in dates such as "1er mars" and "1 de mayo de 2024".
	ignored map[string]bool
}

var loadVocabularies = sync.OnceValue(func() map[string]vocabulary {
	vocabularies := map[string]vocabulary{}
	for _, locale := range append(monday.ListLocales(), monday.LocaleIdID) { // ListLocales omits Indonesian.
		v := vocabulary{map[string]time.Month{}, map[string]bool{"de": true, "del": true, "er": true, "г": true, "года": true}}
		for month := time.January; month <= time.December; month++ {
			date := time.Date(2024, month, int(month), 0, 0, 0, 0, time.UTC)
			for _, layout := range []string{"January", "Jan", "2 January 2006"} {
				for word := range splitWords(monday.Format(date, layout, locale)) {
					v.months[word] = month
				}
			}
		}
		for word := range splitWords(strings.Join(slices.Concat(monday.GetLongDays(locale), monday.GetShortDays(locale)), " ")) {
			v.ignored[word] = true
		}
		vocabularies[string(locale)] = v
	}
	return vocabularies
})

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

func splitWords(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(FoldKey(text), func(r rune) bool { return !isWordRune(r) })
}

// findMonth returns the month that word names, or the only month that it abbreviates, or 0. An abbreviation is a
// prefix of a name, or else a subsequence with the same first letter, such as Mrz for März.
func (v vocabulary) findMonth(word string) time.Month {
	const minLetters = 3
	if month, ok := v.months[word]; ok || v.ignored[word] || utf8.RuneCountInString(word) < minLetters {
		return month
	}
	for _, abbreviates := range []func(name, word string) bool{strings.HasPrefix, hasSubsequence} {
		matches := map[time.Month]bool{}
		for name, month := range v.months {
			if abbreviates(name, word) {
				matches[month] = true
			}
		}
		if len(matches) == 1 {
			return slices.Collect(maps.Keys(matches))[0]
		}
	}
	return 0
}

// hasSubsequence reports whether name starts with word's first letter and has its other letters in order.
func hasSubsequence(name, word string) bool {
	if first, _ := utf8.DecodeRuneInString(word); !strings.HasPrefix(name, string(first)) {
		return false
	}
	for _, letter := range word {
		_, rest, found := strings.Cut(name, string(letter))
		if !found {
			return false
		}
		name = rest
	}
	return true
}

// A dateTranslator rewrites dates from one locale to English. A nil translator returns them unchanged.
type dateTranslator struct {
	vocabulary
	cache map[string]string
}

// newDateTranslator returns nil if locale is empty or unknown.
func newDateTranslator(locale string) *dateTranslator {
	if locale == "" {
		return nil
	}
	v, ok := loadVocabularies()[locale]
	if !ok {
		return nil
	}
	return &dateTranslator{v, map[string]string{}}
}

func (t *dateTranslator) translate(text string) string {
	if t == nil || len(text) > maxTimeBytes {
		return text
	}
	var english strings.Builder
	for text != "" {
		length := len(text) - len(strings.TrimLeftFunc(text, isWordRune))
		if length > 0 {
			english.WriteString(t.translateWord(text[:length]))
		} else {
			_, length = utf8.DecodeRuneInString(text)
			english.WriteString(text[:length])
		}
		text = text[length:]
	}
	return english.String()
}

func (t *dateTranslator) translateWord(word string) string {
	const maxCachedWords = 1000
	english, ok := t.cache[word]
	if ok {
		return english
	}
	key := FoldKey(word)
	month := t.findMonth(key)
	switch {
	case month != 0:
		english = month.String()
	case !t.ignored[key]:
		english = word
	}
	if len(t.cache) < maxCachedWords {
		t.cache[word] = english
	}
	return english
}

// listLocales returns the locales in which text is a date. It prefers those that list the month name exactly.
func listLocales(text string) []string {
	if len(text) > maxTimeBytes || !strings.ContainsFunc(text, isDigit) || !strings.ContainsFunc(text, unicode.IsLetter) {
		return nil
	}
	var exact, abbreviated []string
	words := slices.Collect(splitWords(text))
	for _, locale := range slices.Sorted(maps.Keys(loadVocabularies())) {
		translator := newDateTranslator(locale)
		if _, ok := parseTime(translator.translate(text), 0); !ok {
			continue
		}
		abbreviated = append(abbreviated, locale)
		if slices.ContainsFunc(words, func(word string) bool { return translator.months[word] != 0 }) {
			exact = append(exact, locale)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return abbreviated
}
