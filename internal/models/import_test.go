package models_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
)

// FuzzImport mutates the header and the body of each kind of model, repairs the length and the checksum,
// and uses every model that Import accepts.
func FuzzImport(f *testing.F) {
	data := generateCSV("month,shop,x,kind,y,class", 48, func(i int, r *rand.Rand) []any {
		month := i / 2
		return []any{
			fmt.Sprintf("%d-%02d", 2020+month/12, month%12+1), pick(i%2 == 0, "a", "b"), pick[any](i%5 == 0, "", r.Float64()),
			[]string{"p", "q", "r"}[i%3], 10 + math.Sin(float64(month)) + r.Float64(), []string{"u", "v", "w"}[i%3],
		}
	})
	rows := readTable(f, data)
	for _, optionsJSON := range []string{
		`"algorithm": "adaline", "ignore": "class"`,
		`"algorithm": "madaline", "target": "class", "params": {"hidden": 2}`,
		`"algorithm": "rbf", "target": "class"`,
		`"algorithm": "rbf", "params": {"centers": 4}`,
		`"algorithm": "rbf", "params": {"adaptive": true}`,
		`"algorithm": "adaline", "time": "month", "series": "shop"`,
		`"algorithm": "rbf", "time": "month", "series": "shop", "lags": 2`,
	} {
		header, body := splitEnvelope(saveModel(f, trainModel(f, data, optionsJSON)))
		f.Add(uint32(2), header, body)
	}
	f.Fuzz(func(t *testing.T, version uint32, header, body []byte) {
		reserve := memory.NewBudget(256<<20, "--max-memory").Open().Grow
		limits := models.ImportLimits{Limits: learn.DefaultLimits(), MaxColumns: 100, Reserve: reserve}
		model, err := models.Import(t.Context(), bytes.NewReader(buildEnvelope(version, header, body)), limits)
		if err != nil {
			if kind := fault.KindOf(err); kind != fault.Unprocessable && kind != fault.TooLarge {
				t.Fatalf("got %v, expected an Unprocessable or TooLarge fault", err)
			}
			return
		}
		if _, err := models.Load(bytes.NewReader(saveModel(t, model))); err != nil {
			t.Fatalf("an imported model does not load again: %v", err)
		}
		forecaster, err := model.Forecaster()
		if err != nil {
			exerciseModel(t, model, rows)
			return
		}
		request := forecast.Request{MaxHorizon: 100, Level: forecast.DefaultLevel, Reserve: reserve}
		_, _ = forecaster.Forecast(t.Context(), request)
		request.History = rows
		_, _ = forecaster.Forecast(t.Context(), request)
		_, _ = model.Evaluate(t.Context(), rows)
		_, _ = json.Marshal([]any{model.Weights(), model.Report()})
	})
}

func importWithBudget(t *testing.T, file []byte, budgetBytes int) error {
	limits := models.ImportLimits{Limits: learn.DefaultLimits(), MaxColumns: 100, Reserve: memory.NewBudget(int64(budgetBytes), "--max-memory").Open().Grow}
	_, err := models.Import(t.Context(), bytes.NewReader(file), limits)
	return err
}

func encodeGob(value any) []byte {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		panic(err)
	}
	return data.Bytes()
}

func TestImportReservesTheDecodedSize(t *testing.T) {
	if testing.Short() {
		t.Skip("decodes large files")
	}
	t.Parallel()
	series := generateCSV("t,shop,y", 2000, func(i int, r *rand.Rand) []any { return []any{i / 50, fmt.Sprint("s", i%50), r.Float64()} })
	forecaster := saveModel(t, trainModel(t, series, `"algorithm": "adaline", "time": "t", "series": "shop"`))
	network := saveModel(t, trainModel(t, generatePlane(400), `"params": {"adaptive": true}`))
	const budgetBytes = 8 << 20
	for _, file := range [][]byte{forecaster, network} {
		if err := importWithBudget(t, file, budgetBytes); err != nil {
			t.Errorf("importing %d bytes: %v", len(file), err)
		}
	}

	// Each element takes one byte in the file, and 8 to 200 in memory.
	const elementCount = budgetBytes / 8
	type member struct{ Saved []byte }
	type group struct{ Members []member }
	emptySeries := struct{ Series []struct{ Group int } }{make([]struct{ Group int }, elementCount)}
	emptyRows := encodeGob(struct{ Adaline learn.Layer }{learn.Layer{Weights: make([][]float64, elementCount)}})
	for name, c := range map[string]struct{ file, body []byte }{
		"empty structs":   {forecaster, encodeGob(emptySeries)},
		"a nested stream": {forecaster, encodeGob(struct{ Groups []group }{[]group{{[]member{{emptyRows}}}}})},
		"zeros":           {network, encodeGob(struct{ Centers []float64 }{make([]float64, elementCount)})},
	} {
		header, _ := splitEnvelope(c.file)
		if err := importWithBudget(t, buildEnvelope(2, header, c.body), budgetBytes); fault.KindOf(err) != fault.TooLarge {
			t.Errorf("%s in %d bytes: got %v, expected a TooLarge fault", name, len(c.body), err)
		}
	}
	// An interface would hide its content from the estimate.
	header, _ := splitEnvelope(network)
	body := encodeGob(struct{ Centers any }{make([]float64, elementCount)})
	assertFault(t, importWithBudget(t, buildEnvelope(2, header, body), budgetBytes), fault.Unprocessable, "not a gob stream")
}
