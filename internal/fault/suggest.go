package fault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// maxComparedBytes bounds the quadratic cost of comparing user-supplied names.
const maxComparedBytes = 64

// Suggest returns `; did you mean "x"?` for the result of FindSimilar, or "" if there is none.
func Suggest(name string, known []string) string {
	i := FindSimilar(name, known)
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %.80q?", known[i])
}

// FindSimilar returns the index of the known name that name most probably misspells, or -1. Ignoring case
// and separators, it allows one edit for every four characters, and one in a name of three.
func FindSimilar(name string, known []string) int {
	name = normalizeName(name)
	bestIndex, maxEdits := -1, (len(name)+1)/4
	for i, candidate := range known {
		if edits := countEdits(name, normalizeName(candidate)); edits <= maxEdits {
			bestIndex = i
			maxEdits = edits - 1
		}
	}
	return bestIndex
}

// countEdits returns the Levenshtein distance, except that a transposition counts as one edit.
func countEdits(a, b string) int {
	distance := levenshtein.Distance(a, b, nil)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}

func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-./", r) {
			return -1
		}
		return r
	}, strings.ToLower(name[:min(len(name), maxComparedBytes)]))
}
