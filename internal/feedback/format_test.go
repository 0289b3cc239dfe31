package feedback

import (
	"testing"

	"github.com/radialine/radialine/internal/formattest"
)

func TestStoredFieldsAreUnchanged(t *testing.T) {
	formattest.RequireFields[Settings](t, formattest.JSON, "format-*/settings")
	formattest.RequireFields[schema](t, formattest.JSON, "format-*/log_schema")
	formattest.RequireFields[learningState](t, formattest.JSON, "format-*/learning_state")
}

// The expected value is XXH64's with seed 0. Another hash would detach every stored prediction from its label.
func TestKeyOfAnIDIsUnchanged(t *testing.T) {
	if key := uint64(hashID("a")); key != 0xd24ec4f1a98c6e5b {
		t.Errorf("got %#x", key)
	}
}
