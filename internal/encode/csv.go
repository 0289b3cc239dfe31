package encode

import (
	"strconv"
	"strings"
)

// WriteCSVHeader writes a line of column names.
func (w Writer) WriteCSVHeader(names []string) {
	for i, name := range names {
		if i > 0 {
			w.WriteRaw(",")
		}
		w.WriteCSVText(name)
	}
	w.WriteRaw("\n")
}

// WriteCSVText writes a text cell. Text that a spreadsheet would evaluate as a formula gets a
// leading apostrophe.
func (w Writer) WriteCSVText(text string) {
	if isFormula(text) {
		text = "'" + text
	}
	if !needsQuotes(text) {
		w.WriteRaw(text)
		return
	}
	w.WriteRaw(`"`)
	w.WriteRaw(strings.ReplaceAll(text, `"`, `""`))
	w.WriteRaw(`"`)
}

// needsQuotes includes semicolons and tabs, because spreadsheets in many locales split on them. On short text, its
// loop is several times as fast as strings.ContainsAny.
func needsQuotes(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case ',', ';', '\t', '"', '\r', '\n':
			return true
		}
	}
	return text == ""
}

// isFormula excludes signed numbers and single signs, which are common labels and are not evaluated.
func isFormula(text string) bool {
	text = strings.TrimSpace(text)
	if len(text) < 2 || strings.IndexByte("=+-@", text[0]) < 0 {
		return false
	}
	if strings.ContainsAny(text[:1], "+-") && strings.Trim(text[1:], "0123456789.,") == "" {
		return false // a number with a decimal comma or digit groups
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil || strings.ContainsAny(text, "nNxX") // Go parses -inf and -0x1p0; spreadsheets do not.
}

// WriteCSVFloats writes values separated by commas.
func (w Writer) WriteCSVFloats(values []float64) {
	w.WriteFloat(values[0])
	w.AppendCSVFloats(values[1:]...)
}

// AppendCSVFloats continues a line: it writes each value after a comma.
func (w Writer) AppendCSVFloats(values ...float64) {
	for _, value := range values {
		w.WriteRaw(",")
		w.WriteFloat(value)
	}
}
