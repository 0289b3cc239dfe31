package models

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[headerV1](t, formattest.JSON, "format-1/model_header")
	formattest.RequireFields[header](t, formattest.JSON, "format-2/model_header")
	formattest.RequireFields[Signature](t, formattest.JSON, "format-*/signature")
}
