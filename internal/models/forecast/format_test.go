package forecast

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[stored](t, formattest.Gob, "format-*/forecaster")
}
