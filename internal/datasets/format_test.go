package datasets

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[Summary](t, formattest.JSON, "format-*/dataset_summary")
}
