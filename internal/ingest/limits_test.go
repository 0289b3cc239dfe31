package ingest_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/parquet-go/parquet-go"

	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/table"
)

func readWithLimits(ctx context.Context, body io.Reader, limits table.Limits, reserve func(int64) error) (*table.Table, error) {
	source, err := ingest.Open(body, -1, limits, reserve)
	if err != nil {
		return nil, err
	}
	return source.Read(ctx, options{})
}

func TestLimitErrorsNameFlags(t *testing.T) {
	limits := table.Limits{Decompressed: 1 << 20, Line: 1 << 10, Columns: 50, JSONDepth: 8}
	type text struct {
		S string `parquet:"s,dict"`
	}
	repeated := make([]text, 4000)
	for i := range repeated {
		repeated[i].S = strings.Repeat("long ", 100)
	}
	long := strings.Repeat("x", 300_000)
	for name, c := range map[string]struct{ body, flag string }{
		"gzip bomb": {compressGzip("a\n1" + strings.Repeat("\n1"+strings.Repeat(" ", 99), 20_000)), "--max-unpacked"},
		"xlsx bomb": {wrapSheetXML(strings.Repeat("<row/>", 200_000)), "--max-unpacked"},
		"merged cells": {wrapSheetXML(`<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row><row><c t="str"><v>` + long[:900] + `</v></c><c><v>1</v></c></row>` +
			strings.Repeat("<row><c/><c><v>1</v></c></row>", 2000) + `<mergeCell ref="A2:A3000"/>`), "--max-unpacked"},
		"Parquet rows":     {writeParquet(t, make([]text, 140_000), parquet.Compression(&parquet.Zstd)), "--max-unpacked"},
		"Parquet text":     {writeParquet(t, repeated), "--max-unpacked"},
		"sparse JSON":      {`[{"a":1,"b":2}` + strings.Repeat(",{}", 100_000) + "]", "--max-unpacked"},
		"long header":      {long, "--max-line"},
		"long row":         {cleanFile + "1,2," + long[:2000] + "\n", "--max-line"},
		"endless row":      {"a\n" + strings.Repeat("1\n", 40_000) + long + long, "--max-line"},
		"long JSON string": {`[{"a":"` + long, "--max-line"},
		"long JSON option": {`{"model":"` + long[:2000] + `"}`, "--max-line"},
		"long cell":        {wrapSheetXML(`<row><c t="str"><v>` + long + `</v></c></row>`), "--max-line"},
		"commas":           {"a" + strings.Repeat(",", 900) + "\n", "--max-columns"},
		"wide JSON":        {"[[" + strings.Repeat("1,", 60) + "1]]", "--max-columns"},
		"deep rows":        {strings.Repeat("[", 100_000), "--max-json-depth"},
		"deep option":      {strings.Repeat(`{"a":`, 9) + "1" + strings.Repeat("}", 9), "--max-json-depth"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readWithLimits(t.Context(), strings.NewReader(c.body), limits, nil)
			requireUserError(t, err, c.flag)
		})
	}
}

func generateLargeBodies(t *testing.T) map[string]string {
	const rows = 40_000
	type row struct{ A, B float64 }
	csv := "a,b\n" + strings.Repeat("1.5,2.25\n", rows)
	return map[string]string{
		"CSV": csv, "gzip": compressGzip(csv), "JSON Lines": strings.Repeat(`{"a":1.5,"b":2.25}`+"\n", rows),
		"Parquet": writeParquet(t, make([]row, rows)),
		"xlsx":    wrapSheetXML(`<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row>` + strings.Repeat("<row><c><v>1</v></c><c><v>2</v></c></row>", rows)),
	}
}

func TestMemoryIsReservedAndReleased(t *testing.T) {
	for name, body := range generateLargeBodies(t) {
		var held atomic.Int64
		actual, err := readWithLimits(t.Context(), strings.NewReader(body), table.DefaultLimits(), func(n int64) error { held.Add(n); return nil })
		if err != nil || held.Load() != actual.Bytes() {
			t.Errorf("%s: %d bytes are held in the end; error %v", name, held.Load(), err)
		}
		errNoMemory := errors.New("out of memory")
		held.Store(0)
		_, err = readWithLimits(t.Context(), strings.NewReader(body), table.DefaultLimits(), func(n int64) error {
			if held.Add(n) > actual.Bytes()/2 {
				return errNoMemory
			}
			return nil
		})
		if !errors.Is(err, errNoMemory) {
			t.Errorf("%s: got %v with memory for half the table", name, err)
		}
	}
}

func TestInterruptedUploadFails(t *testing.T) {
	for name, body := range generateLargeBodies(t) {
		for _, length := range []int{12, len(body) / 2, len(body)} {
			interrupted := io.MultiReader(strings.NewReader(body[:length]), iotest.ErrReader(io.ErrClosedPipe))
			if _, err := readWithLimits(t.Context(), interrupted, table.DefaultLimits(), nil); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("%s dropped after %d bytes: got %v", name, length, err)
			}
		}
	}
}

func TestReadStopsOnCanceledContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, body := range generateLargeBodies(t) {
		if _, err := readWithLimits(ctx, strings.NewReader(body), table.DefaultLimits(), nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
