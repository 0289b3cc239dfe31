package store

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[History](t, formattest.Gob, "format-*/epochs")
	formattest.RequireFields[JobArgs](t, formattest.JSON, "format-*/river_args")
	formattest.RequireFields[Summary](t, formattest.JSON, "format-*/job_summary")
}
