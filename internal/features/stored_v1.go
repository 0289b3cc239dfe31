package features

import (
	"fmt"

	"github.com/radialine/radialine/internal/table"
)

// EncoderV1 is an encoder in model format 1, whose JSON keys are these field names. It is frozen.
type EncoderV1 struct {
	Features []struct {
		Field         table.Field
		Coding        string
		Offset, Width int
		// Flagged means that the last input is a missing indicator.
		Flagged bool
		// These apply to the coding "scaled". Fill is the imputed value.
		Fill, Center, Scale, Low, High float64
		// Pooled is Categories.Rare, and Unlisted is Categories.RareTruncated.
		Levels, Pooled []string
		Unlisted       bool
		// Blank holds the inputs for a missing category, and Other those for one that is not in Levels.
		Blank, Other []float64
	}
	Inputs int
}

// Convert validates the stored encoder and returns its current form.
func (e *EncoderV1) Convert() (*Encoder, error) {
	features := make([]Feature, len(e.Features))
	for i, s := range e.Features {
		f := Feature{Field: s.Field, Categories: &Categories{Levels: s.Levels, Rare: s.Pooled, RareTruncated: s.Unlisted}}
		switch {
		case s.Coding == "scaled":
			f.Categories, f.Range = nil, Range{Min: s.Low, Mean: s.Fill, Max: s.High}
			f.Encoding = &scaledEncoding{Imputed: s.Fill, Center: s.Center, Scale: s.Scale, HasMissingIndicator: s.Flagged}
		case s.Coding == "bipolar" && len(s.Blank) == 1 && len(s.Other) == 1:
			f.Encoding = &bipolarEncoding{Missing: s.Blank[0], Other: s.Other[0]}
		case s.Coding == "one_hot":
			f.Encoding = &oneHotEncoding{HasMissingIndicator: s.Flagged, Missing: s.Blank, Other: s.Other}
		default:
			return nil, fmt.Errorf("feature %.80q: invalid coding %.80q", s.Field.Name, s.Coding)
		}
		features[i] = f
	}
	return restoreEncoder(features)
}
