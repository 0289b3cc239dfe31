package features

import (
	"encoding/json"
	"errors"
	"fmt"
)

// StoredFeature is the JSON form of a Feature. An Encoder is stored as a list of them.
type StoredFeature struct {
	Feature
	// Kind selects the type of Params.
	Kind   string          `json:"encoding"`
	Params json.RawMessage `json:"params"`
}

// newEncoding returns the zero encoding of a kind.
func newEncoding(kind string) (Encoding, error) {
	for _, e := range []Encoding{new(scaledEncoding), new(bipolarEncoding), new(oneHotEncoding), new(calendarEncoding), new(targetEncoding), new(textEncoding)} {
		if e.Kind() == kind {
			return e, nil
		}
	}
	return nil, fmt.Errorf("unknown encoding %.80q", kind)
}

// MarshalJSON writes a list of StoredFeature.
func (e *Encoder) MarshalJSON() ([]byte, error) {
	stored := make([]StoredFeature, len(e.Features))
	for i, f := range e.Features {
		params, err := json.Marshal(f.Encoding)
		if err != nil {
			return nil, err
		}
		stored[i] = StoredFeature{Feature: f, Kind: f.Encoding.Kind(), Params: params}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads and validates a list of StoredFeature.
func (e *Encoder) UnmarshalJSON(data []byte) (err error) {
	var stored []StoredFeature
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	features := make([]Feature, len(stored))
	for i, s := range stored {
		features[i] = s.Feature
		features[i].Encoding, err = newEncoding(s.Kind)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(s.Params, features[i].Encoding); err != nil {
			return fmt.Errorf("feature %.80q: %w", s.Field.Name, err)
		}
	}
	restored, err := restoreEncoder(features)
	if err == nil {
		*e = *restored
	}
	return err
}

// restoreEncoder is newEncoder for features from untrusted data.
func restoreEncoder(features []Feature) (*Encoder, error) {
	if len(features) == 0 {
		return nil, errors.New("the encoder has no features")
	}
	names := make(map[string]bool, len(features))
	for i := range features {
		f := &features[i]
		if names[f.Field.Name] {
			return nil, fmt.Errorf("duplicate feature %.80q", f.Field.Name)
		}
		names[f.Field.Name] = true
		if err := f.Encoding.validate(f); err != nil {
			return nil, fmt.Errorf("feature %.80q, encoding %s: %w", f.Field.Name, f.Encoding.Kind(), err)
		}
	}
	return newEncoder(features), nil
}
