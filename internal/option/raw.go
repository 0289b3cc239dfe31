// Package option converts options from a query, a form or a JSON body to Go values. Every value is
// first reduced to text, so that all three encodings share one parser for each type.
package option

import (
	"encoding/json"
	"encoding/json/jsontext"
	"net/url"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// Raw is one undecoded occurrence of an option in a request.
type Raw struct {
	Name string
	// Texts holds the values from a query or a form, where a name may be repeated.
	Texts []string
	// JSON holds the value from a JSON body. It is nil if Texts is set.
	JSON jsontext.Value
	// isBare is set for a query name without "=", which means true for a boolean.
	isBare bool
}

// ParseQuery returns the options of a query string or a URL-encoded form.
func ParseQuery(query string) ([]Raw, error) {
	if query == "" {
		return nil, nil
	}
	// net/url rejects an unescaped semicolon, as in separator=;.
	values, err := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B"))
	if err != nil {
		return nil, fault.New(fault.Invalid, "the options cannot be parsed: %.120v; write a percent sign as %%25", err)
	}
	options := FromValues(values)
	for segment := range strings.SplitSeq(query, "&") {
		// A segment with a value contains "=", and so matches no valid name.
		if i, found := slices.BinarySearchFunc(options, segment, func(raw Raw, name string) int { return strings.Compare(raw.Name, name) }); found {
			options[i].isBare = true
		}
	}
	return options, nil
}

// FromValues returns the options in values, sorted by name.
func FromValues(values url.Values) []Raw {
	options := make([]Raw, 0, len(values))
	for name, texts := range values {
		options = append(options, Raw{Name: name, Texts: texts})
	}
	slices.SortFunc(options, func(a, b Raw) int { return strings.Compare(a.Name, b.Name) })
	return options
}

// EstimateBytes returns an upper bound on the memory of the options after decoding.
func EstimateBytes(options []Raw) int64 {
	const expansion = 32 // The worst case is a list of one-digit numbers, each boxed in an interface.
	size := 0
	for _, raw := range options {
		size += len(raw.JSON)
		for _, text := range raw.Texts {
			size += len(text)
		}
	}
	return expansion * int64(size)
}

// decodeScalar returns the option's single value as text.
func (r Raw) decodeScalar() (string, error) {
	if r.JSON != nil {
		return r.decodeJSONScalar(r.JSON)
	}
	if slices.ContainsFunc(r.Texts, func(text string) bool { return text != r.Texts[0] }) {
		return "", newConflictError(r.Name)
	}
	return r.Texts[0], nil
}

// decodeJSONScalar returns the content of a JSON string, or the literal of a number or boolean.
func (r Raw) decodeJSONScalar(value jsontext.Value) (string, error) {
	switch value.Kind() {
	case '"':
		var buffer [64]byte
		text, err := jsontext.AppendUnquote(buffer[:0], value)
		if err == nil {
			return string(text), nil
		}
	case '0', 't', 'f':
		return string(value), nil
	}
	return "", fault.New(fault.Invalid, "%s takes text, a number or a boolean here, not %.80s", r.Name, []byte(value))
}

// DecodeList returns the items of a list option. Each value is a JSON list or a text. A text is one
// item unless splitCommas is set.
func (r Raw) DecodeList(splitCommas bool) ([]string, error) {
	if r.JSON.Kind() == '[' {
		return r.decodeJSONList(r.JSON)
	}
	texts := r.Texts
	if r.JSON != nil {
		text, err := r.decodeJSONScalar(r.JSON)
		if err != nil {
			return nil, err
		}
		texts = []string{text}
	}
	var items []string
	for _, text := range texts {
		switch value := jsontext.Value(text); {
		case value.Kind() == '[' && value.IsValid():
			list, err := r.decodeJSONList(value)
			if err != nil {
				return nil, err
			}
			items = append(items, list...)
		case text == "":
		case splitCommas:
			for item := range strings.SplitSeq(text, ",") {
				items = append(items, strings.TrimSpace(item))
			}
		default:
			items = append(items, text)
		}
	}
	return items, nil
}

func (r Raw) decodeJSONList(document []byte) ([]string, error) {
	var values []jsontext.Value
	if err := json.Unmarshal(document, &values); err != nil {
		return nil, fault.New(fault.Invalid, "%s is not a JSON list: %v", r.Name, err)
	}
	var items []string
	for _, value := range values {
		item, err := r.decodeJSONScalar(value)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// decodeEntries returns the map entries in one occurrence of a map option: either
// name.key=value, or a JSON object. The values are untyped.
func (r Raw) decodeEntries() (map[string]any, error) {
	if _, key, isDotted := strings.Cut(r.Name, "."); isDotted {
		value, err := r.decodeUntyped()
		return map[string]any{key: value}, err
	}
	document := []byte(r.JSON)
	if document == nil {
		text, err := r.decodeScalar()
		if err != nil || text == "" {
			return nil, err
		}
		document = []byte(text)
	}
	var entries map[string]any
	if json.Unmarshal(document, &entries) != nil {
		return nil, fault.New(fault.Invalid, "%s must be a JSON object of settings, not %.80q; or give each one as %[1]s.NAME=VALUE", r.Name, document)
	}
	return entries, nil
}

// decodeUntyped returns the decoded JSON, the text, or a list of the texts of a repeated name.
func (r Raw) decodeUntyped() (value any, err error) {
	switch {
	case r.JSON != nil:
		if json.Unmarshal(r.JSON, &value) != nil {
			return nil, fault.New(fault.Invalid, "%.80s cannot be %.80s", r.Name, []byte(r.JSON))
		}
		return value, nil
	case r.isBare && len(r.Texts) == 1:
		return true, nil
	case len(r.Texts) == 1:
		return r.Texts[0], nil
	}
	var list []any
	for _, text := range r.Texts {
		list = append(list, text)
	}
	return list, nil
}

func newConflictError(name string) error {
	return fault.New(fault.Invalid, "the option %.80q is given twice, with different values; give it once", name)
}
