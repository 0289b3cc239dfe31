package forecast

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/table"
)

// visitLeaves calls visit for each exported number, string and slice under value, through the first and last
// element of each slice.
func visitLeaves(value reflect.Value, path string, visit func(value reflect.Value, path string)) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			visitLeaves(value.Elem(), path, visit)
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() {
				visitLeaves(member, path+"."+field.Name, visit)
			}
		}
	case reflect.Slice:
		visit(value, path)
		if value.Len() > 0 {
			for _, i := range slices.Compact([]int{0, value.Len() - 1}) {
				visitLeaves(value.Index(i), fmt.Sprintf("%s[%d]", path, i), visit)
			}
		}
	default:
		visit(value, path)
	}
}

// listCorruptions returns invalid or extreme replacements for value.
func listCorruptions(value reflect.Value) (replacements []reflect.Value) {
	var candidates []any
	switch value.Kind() {
	case reflect.Slice:
		if n := value.Len(); n > 0 {
			return []reflect.Value{value.Slice(0, 0), value.Slice(0, n-1), reflect.AppendSlice(value.Slice3(0, n, n), value)}
		}
	case reflect.Int:
		candidates = []any{-1, 0, 3, math.MaxInt, math.MinInt}
	case reflect.Float64:
		candidates = []any{-1.0, 0.0, 1e300, math.NaN()}
	case reflect.String:
		candidates = []any{"", "text", "time", "smoothed_level"}
	case reflect.Bool:
		candidates = []any{!value.Bool()}
	}
	for _, candidate := range candidates {
		replacements = append(replacements, reflect.ValueOf(candidate).Convert(value.Type()))
	}
	return replacements
}

func TestCorruptForecasterIsRejectedOrRunsWithoutPanic(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	d := simulatePromotions("a", 74, 100, 0.6)
	f := trainLinearForecaster(t, parseCSV(t, promotionHeader+d.formatRows(0, 60, 74)), newPromotionOptions())
	lifeCycles, _ := simulateLifeCycles(60, 2)
	f.Direct = append(f.Direct, must(fitDirectNetwork(t.Context(), must(preparePlan(parseCSV(t, lifeCycles), Options{Series: []string{"item"}}, newLinearLearners())).panel, nil, 2, 600, false)))
	f.Groups[0].DirectWeight, f.Groups[0].Members, f.Series[0].States = 0.5, f.Groups[0].Members[:1], f.Series[0].States[:1]
	histories := []string{d.formatRows(50, 60, 74), d.formatRows(5, 40, 54), d.formatRows(60, 0, 74)}
	rejected := 0
	visitLeaves(reflect.ValueOf(&f.stored), "", func(value reflect.Value, path string) {
		original := reflect.ValueOf(value.Interface())
		for _, replacement := range listCorruptions(original) {
			value.Set(replacement)
			var saved bytes.Buffer
			must(0, f.Save(&saved))
			value.Set(original)
			if loaded, err := Load(&saved, adaline.Algorithm{}); err != nil {
				rejected++
			} else if failure := exerciseForecaster(t, loaded, histories); failure != nil {
				t.Errorf("%s = %.60v: %v", path, replacement, failure)
			}
		}
	})
	if rejected < 100 {
		t.Errorf("Load rejected %d corruptions, expected at least 100", rejected)
	}
}

// exerciseForecaster calls every method of f, ignores their errors, and returns a recovered panic.
func exerciseForecaster(t *testing.T, f *Forecaster, histories []string) (failure any) {
	defer func() { failure = recover() }()
	_, _, _ = f.Summary(), f.Weights(), f.Bytes()
	_ = f.CompareSeries(f)
	_, _ = f.Forecast(t.Context(), newRequest(nil, 3))
	for _, rows := range histories {
		if history, err := openCSV(promotionHeader+rows).ReadAs(t.Context(), table.Options{}, f.Fields()); err == nil {
			_, _ = f.Forecast(t.Context(), newRequest(history, 3))
			_, _, _ = f.Evaluate(t.Context(), history, nil)
		}
	}
	return nil
}
