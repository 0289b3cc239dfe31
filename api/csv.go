package api

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/munnerz/goautoneg"

	"github.com/radialine/radialine/internal/encode"
	"github.com/radialine/radialine/internal/serving"
)

// maxWarningsHeaderBytes keeps a response's headers within the 4 KiB that proxies commonly allow.
const maxWarningsHeaderBytes = 3000

// prefersCSV reports whether the Accept header ranks text/csv above JSON. Ties go to the first listed.
func (r *request) prefersCSV() bool {
	accept := strings.ToLower(r.Header.Get("Accept"))
	if !strings.Contains(accept, "csv") { // This avoids the parser's allocations for most predictions.
		return false
	}
	for _, mediaRange := range goautoneg.ParseAccept(accept) { // in order of preference
		if mediaRange.Q > 0 && (mediaRange.SubType == "csv" || mediaRange.SubType == "json") {
			return mediaRange.SubType == "csv"
		}
	}
	return false
}

// setCSVHeaders puts the metadata of a CSV response in its headers.
func (w *responseWriter) setCSVHeaders(entry *serving.Entry, warnings []string) {
	w.Header().Set("Radialine-Model", entry.Name)
	w.Header().Set("Radialine-Version", strconv.Itoa(entry.Version))
	w.setWarningsHeader(warnings)
}

// setWarningsHeader sends as many warnings as fit, as a JSON list in printable ASCII.
func (w *responseWriter) setWarningsHeader(warnings []string) {
	if len(warnings) == 0 {
		return
	}
	var items []string
	size := 0
	for i, warning := range warnings {
		item := quoteAsASCII(warning)
		size += len(item) + 1
		if size > maxWarningsHeaderBytes {
			items = append(items, fmt.Sprintf(`"%d more warnings; request JSON to see them"`, len(warnings)-i))
			break
		}
		items = append(items, item)
	}
	w.Header().Set("Radialine-Warnings", "["+strings.Join(items, ",")+"]")
}

// quoteAsASCII returns a JSON string in which every non-ASCII character is escaped.
func quoteAsASCII(text string) string {
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(string(encode.AppendJSONString(nil, text)))) {
		if unit < unicode.MaxASCII {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return string(ascii)
}
