package client

import (
	"bytes"
	"encoding/json"
)

// RowExplanations holds one row's explanation for each target. It is nil for a row without a prediction.
type RowExplanations []Explanation

// UnmarshalJSON also reads the single object of a model with one target.
func (r *RowExplanations) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*[]Explanation)(r))
	}
	*r = make(RowExplanations, 1)
	return json.Unmarshal(data, &(*r)[0])
}
