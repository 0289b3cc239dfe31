package models_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

func pickRandom[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// newRandomColumn returns a source of cells of a random kind, with a random fraction of missing cells.
func newRandomColumn(r *rand.Rand) func(row int) any {
	scale, levels, missingFraction := pickRandom(r, 1, 1, 1e-130, 1e130), pickRandom(r, 1, 2, 2, 3, 40), pickRandom(r, 0, 0, 0, 0.2, 0.97)
	cell := pickRandom(r,
		func(int) any { return scale * r.NormFloat64() },
		func(int) any { return math.Exp(8 * r.NormFloat64()) },
		func(int) any { return r.IntN(levels) },
		func(int) any { return fmt.Sprint("kind ", r.IntN(levels)) },
		func(row int) any { return row },
		func(row int) any { return row == 1 },
	)
	return func(row int) any { return pick(r.Float64() < missingFraction, "", cell(row)) }
}

func TestRandomTablesTrainOrFailAsUnprocessable(t *testing.T) {
	skipIfShort(t)
	const seeds = 150
	trained := 0
	for seed := range uint64(seeds) {
		r := rand.New(rand.NewPCG(seed, 0))
		a, b, y := newRandomColumn(r), newRandomColumn(r), newRandomColumn(r)
		data := generateCSV("a,b,y", pickRandom(r, 2, 3, 30, 31, 45), func(i int, _ *rand.Rand) []any { return []any{a(i), b(i), y(i)} })
		optionsJSON := strings.Join([]string{
			pickRandom(r, `"algorithm": "rbf"`, `"algorithm": "adaline"`, `"algorithm": "madaline"`, `"algorithm": "auto"`),
			pickRandom(r, `"seed": -1`, `"validation": 0`, `"validation": 1e-9`, `"validation": 0.99`),
			pickRandom(r, `"preset": ""`, `"preset": "textbook"`, `"scale": false`, `"features": "a,b"`, `"target": "y,b"`, `"task": "classification"`),
			pickRandom(r, `"split": "auto"`, `"split": "auto"`, `"group": "a"`, `"order_by": "a"`, `"group": "a", "order_by": "b"`, `"text": "b"`, `"loss": "absolute"`),
		}, ",")
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if err := trainAndUse(t, data, optionsJSON); err == nil {
				trained++
			} else if fault.KindOf(err) != fault.Unprocessable {
				t.Errorf("{%s}: %v", optionsJSON, err)
			}
		})
	}
	assertAtLeast(t, "the number of tables that trained", float64(trained), seeds/5)
}

func trainAndUse(t *testing.T, data, optionsJSON string) error {
	rows, err := openSource(data).Read(t.Context(), table.Options{})
	if err != nil {
		return err
	}
	plan, err := models.NewPlan(t.Context(), rows, parseOptions(optionsJSON), models.Prior{}, learn.DefaultLimits())
	if err != nil {
		return err
	}
	model, _, err := plan.Train(t.Context(), learn.Observer{OnEpoch: func(e learn.Epoch) { toJSON(e) }})
	if err != nil {
		return err
	}
	model, err = models.Load(bytes.NewReader(saveModel(t, model)))
	if err != nil {
		return err
	}
	evaluation, err := model.Evaluate(t.Context(), rows)
	toJSON([]any{plan, evaluation, model.Weights(), model.Signature()}) // panics on a metric that is not finite
	return err
}
