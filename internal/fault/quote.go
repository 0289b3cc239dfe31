package fault

import (
	"fmt"
	"strings"
)

// QuoteTruncated quotes up to 8 user-supplied texts for a message, and counts the rest.
func QuoteTruncated(texts []string) string {
	const maxQuoted = 8
	var quoted []string
	for _, text := range texts[:min(len(texts), maxQuoted)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", text))
	}
	if len(texts) > maxQuoted {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(texts)-maxQuoted)
	}
	return strings.Join(quoted, ", ")
}

// Truncate limits user-supplied text to 80 runes for use in a message, and marks a cut with an ellipsis.
func Truncate(text string) string {
	const maxRunes = 80
	runeCount := 0
	for i := range text {
		if runeCount == maxRunes {
			return text[:i] + "…"
		}
		runeCount++
	}
	return text
}
