package jobs

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[jobSpec](t, formattest.JSON, "format-*/job_spec")
}
