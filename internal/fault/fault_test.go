package fault_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
)

func TestWrappedFaultKeepsKindAndMessage(t *testing.T) {
	err := fmt.Errorf("query on db.internal: %w", fault.New(fault.NotFound, "no model %q", "iris"))
	if fault.KindOf(err) != fault.NotFound || fault.Message(err) != `no model "iris"` {
		t.Errorf("got kind %v, message %q", fault.KindOf(err), fault.Message(err))
	}
}

func TestInternalErrorTextIsHidden(t *testing.T) {
	err := errors.New("password=secret")
	if fault.KindOf(err) != fault.Internal || strings.Contains(fault.Message(err), "secret") {
		t.Errorf("got kind %v, message %q", fault.KindOf(err), fault.Message(err))
	}
}

func TestSuggestOffersOnlySimilarSpellings(t *testing.T) {
	known := []string{"task", "target", "centers", "center_method", "learning_rate", "model", "season", "rbf", "x1"}
	for input, expected := range map[string]string{"taget": "target", "centres": "centers", "LearningRate": "learning_rate", "rfb": "rbf"} {
		if actual := fault.Suggest(input, known); !strings.Contains(actual, `"`+expected+`"`) {
			t.Errorf("Suggest(%q) = %q, expected %q", input, actual, expected)
		}
	}
	for _, input := range []string{"threshold", "webhook", "x2", "y", "test", ""} {
		if actual := fault.Suggest(input, known); actual != "" {
			t.Errorf("Suggest(%q) = %q, expected no suggestion", input, actual)
		}
	}
}
