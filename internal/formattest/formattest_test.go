package formattest

import (
	"slices"
	"testing"
)

func TestListFieldsFollowsEachEncodingsNames(t *testing.T) {
	type Inner struct{ Count int32 }
	type record struct {
		Inner
		Values  []*float64 `json:"values,omitempty"`
		Skipped string     `json:"-"`
	}
	for encoding, expected := range map[Encoding][]string{
		JSON: {".Count int", ".values[] float"},
		Gob:  {".Inner.Count int", ".Values[] float", ".Skipped string"},
	} {
		if actual := ListFields[record](encoding); !slices.Equal(actual, expected) {
			t.Errorf("encoding %d: got %q, expected %q", encoding, actual, expected)
		}
	}
}
