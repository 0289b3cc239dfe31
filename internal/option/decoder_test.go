package option_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/option"
)

type columnNames []string

type testOptions struct {
	Count   int32          `json:"count,omitzero"`
	Enabled *bool          `json:"enabled,omitzero"`
	Items   []string       `json:"items,omitzero"`
	Columns columnNames    `json:"columns,omitzero"`
	Params  map[string]any `json:"params,omitzero"`
}

func TestDecodeQuery(t *testing.T) {
	decoder := option.NewDecoder[testOptions](func(unknown option.Raw, names []string) error { return option.NewUnknownError(unknown.Name, names) })
	for query, expected := range map[string]string{
		"count=3.0":                  `{"count":3}`,
		"count=1e3":                  `{"count":1000}`,
		"count=3&count=3":            `{"count":3}`,
		"count&enabled=":             `{}`,
		"enabled":                    `{"enabled":true}`,
		"items=a, b&columns=a, b":    `{"items":["a","b"],"columns":["a, b"]}`,
		"params.trace&params.ridge=": `{"params":{"trace":true}}`,
		"count=3000000000":           "count must be a whole number",
		"count=3&count=4":            "given twice",
		"conut=3":                    `did you mean "count"`,
		"params.count=3":             "goes beside params",
	} {
		rawOptions, err := option.ParseQuery(query)
		if err != nil {
			t.Fatal(err)
		}
		options, err := decoder.Decode(rawOptions)
		actual, _ := json.Marshal(options)
		if err != nil {
			actual = []byte(err.Error())
		}
		if !strings.Contains(string(actual), expected) {
			t.Errorf("%s: got %s, expected %s", query, actual, expected)
		}
	}
}
