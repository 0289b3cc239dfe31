package timeseries

import (
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/table"
)

// keySeparator joins the labels of several key columns. Within a label it is percent-encoded, as is "%".
const keySeparator = "/"

// SplitKey returns the label of each key column in a series' Key.
func (s Schema) SplitKey(key string) []string {
	if len(s.ExtraKeys) == 0 {
		return []string{key}
	}
	labels := strings.SplitN(key, keySeparator, 1+len(s.ExtraKeys))
	for i, label := range labels {
		labels[i] = strings.ReplaceAll(strings.ReplaceAll(label, "%2F", keySeparator), "%25", "%")
	}
	return labels
}

// FoldKey returns the same string for all spellings of a series' Key.
func (s Schema) FoldKey(key string) string {
	labels := s.SplitKey(key)
	for i, field := range s.KeyFields() {
		if i < len(labels) {
			labels[i] = field.FoldKey(labels[i])
		}
	}
	return strings.Join(labels, "\x00")
}

// DescribeKey returns the names of the key columns, as the option series takes them.
func (s Schema) DescribeKey() string {
	var names []string
	for _, field := range s.KeyFields() {
		names = append(names, field.Name)
	}
	return strings.Join(names, ",")
}

// combineKeys returns a text column with a level for each distinct combination of labels, or nil for no keys.
// A row with an empty key cell is missing.
func combineKeys(keys []*table.Column, name string) *table.Column {
	switch len(keys) {
	case 0:
		return nil
	case 1:
		return keys[0]
	}
	combined := &table.Column{Name: name, Type: table.Text, Codes: make([]int32, len(keys[0].Codes))}
	escaper := strings.NewReplacer("%", "%25", keySeparator, "%2F")
	codes, labels := map[string]int32{}, make([]string, len(keys))
	for row := range combined.Codes {
		if slices.ContainsFunc(keys, func(c *table.Column) bool { return c.IsMissing(row) }) {
			combined.Codes[row] = -1
			continue
		}
		for i, c := range keys {
			labels[i] = escaper.Replace(c.Levels[c.Codes[row]])
		}
		key := strings.Join(labels, keySeparator)
		if _, seen := codes[key]; !seen {
			codes[key] = int32(len(combined.Levels))
			combined.Levels = append(combined.Levels, key)
		}
		combined.Codes[row] = codes[key]
	}
	return combined
}
