package models_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// buildEnvelope returns a saved model with a valid checksum.
func buildEnvelope(version uint32, header, body []byte) []byte {
	data := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, version), uint32(len(header)))
	data = slices.Concat(data, header, body)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func splitEnvelope(data []byte) (header, body []byte) {
	headerEnd := 8 + binary.LittleEndian.Uint32(data[4:])
	return data[8:headerEnd], data[headerEnd : len(data)-4]
}

func TestLoadNamesTheCause(t *testing.T) {
	data := saveModel(t, trainModel(t, generatePlane(40), leastSquares))
	header, body := splitEnvelope(data)
	for name, c := range map[string]struct {
		data     []byte
		expected error
	}{
		"7 bytes":         {data[:7], models.ErrTruncated},
		"corrupt version": {append([]byte{9}, data[1:]...), models.ErrChecksum},
		"invalid JSON":    {buildEnvelope(2, header[1:], body), models.ErrMalformed},
		"no network":      {buildEnvelope(2, header, nil), models.ErrMalformed},
	} {
		if _, err := models.Load(bytes.NewReader(c.data)); !errors.Is(err, c.expected) {
			t.Errorf("%s: got %v, expected %v", name, err, c.expected)
		}
	}
	_, err := models.Load(bytes.NewReader(buildEnvelope(9, header, body)))
	assertFault(t, err, fault.Unprocessable, "format version 9", "upgrade")
}

// visitMutations calls visit once for each single change to a decoded JSON value, which set replaces.
func visitMutations(value any, set func(any), visit func()) {
	replacements := []any{nil}
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			visitMutations(v[key], func(child any) { v[key] = child }, visit)
		}
	case []any:
		if len(v) == 0 {
			break
		}
		for i := range min(len(v), 6) {
			if _, isObject := v[i].(map[string]any); isObject || i == 0 {
				visitMutations(v[i], func(child any) { v[i] = child }, visit)
			}
		}
		replacements = append(replacements, []any{}, v[1:], slices.Repeat(v, 40))
	case float64:
		replacements = append(replacements, -1, 200, 1e300)
	case string:
		replacements = append(replacements, "text", "number", "one_hot")
	case bool:
		replacements = append(replacements, !v)
	}
	for _, replacement := range replacements {
		set(replacement)
		visit()
	}
	set(value)
}

// measureDrift returns the drift report after predicting rows, or nil if the model rejects them.
func measureDrift(t *testing.T, model *models.Model, rows *table.Table) *drift.Report {
	tabularModel := must(model.Tabular())
	p, err := tabularModel.Predict(t.Context(), rows, tabular.PredictOptions{})
	if err != nil {
		return nil
	}
	window := drift.NewSampler(time.Hour).NewWindow(tabularModel.Encoder(), tabularModel.DriftBaseline())
	p.RecordDrift(window)
	return window.Read()
}

// exerciseModel calls everything that reads the header. Errors are acceptable, and panics are not.
func exerciseModel(t *testing.T, model *models.Model, rows *table.Table) {
	measureDrift(t, model, rows)
	must(model.Tabular()).MeasureShifts(rows, 1)
	_, _ = model.Evaluate(t.Context(), rows)
	_ = exportONNX(model)
	_, _ = json.Marshal([]any{model.Weights(), model.Signature(), model.Bytes(), model.Report()})
}

func TestMutatedHeaderIsRejectedOrUsable(t *testing.T) {
	skipIfShort(t)
	data := generateCSV("x,pair,kind,when,shop,note,y,class", 140, func(i int, r *rand.Rand) []any {
		return []any{pick[any](i%5 == 0, "", r.Float64()), pick(i%2 == 0, "a", "b"), []string{"p", "q", "r"}[i%3],
			time.Unix(int64(i)*300_000, 0).UTC().Format(time.RFC3339), fmt.Sprint("shop", i%70), fmt.Sprint("a b ", i%9), r.Float64(), i % 4}
	})
	rows := readTable(t, data)
	for _, optionsJSON := range []string{`"ignore": "class"`, `"target": "class", "ignore": "y"`} {
		headerJSON, body := splitEnvelope(saveModel(t, trainModel(t, data, leastSquares+`, "text": "note", `+optionsJSON)))
		var header map[string]any
		if err := json.Unmarshal(headerJSON, &header); err != nil {
			t.Fatal(err)
		}
		loadedCount, rejectedCount := 0, 0
		visitMutations(header["tabular"], func(state any) { header["tabular"] = state }, func() {
			model, err := models.Load(bytes.NewReader(buildEnvelope(2, []byte(toJSON(header)), body)))
			if err == nil {
				loadedCount++
				exerciseModel(t, model, rows)
			} else if errors.Is(err, models.ErrMalformed) {
				rejectedCount++
			} else {
				t.Errorf("got %v, expected ErrMalformed", err)
			}
		})
		if loadedCount < 20 || rejectedCount < 20 {
			t.Errorf("{%s}: %d mutations loaded and %d were rejected, expected at least 20 of each", optionsJSON, loadedCount, rejectedCount)
		}
	}
}
