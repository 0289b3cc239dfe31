package madaline

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[savedNetwork](t, formattest.Gob, "format-*/madaline")
}
