package models

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/table"
)

// ImportLimits bounds an imported model.
type ImportLimits struct {
	learn.Limits
	MaxColumns int
	// Reserve receives each amount of memory before it is allocated, and may reject it.
	Reserve func(bytes int64) error
}

// Import is Load for untrusted data. It also enforces the limits and runs one prediction, so that a model
// that cannot be served is rejected now. Every error about the data is a fault.
func Import(ctx context.Context, r io.Reader, limits ImportLimits) (model *Model, err error) {
	data, err := io.ReadAll(reservingReader{r, limits.Reserve})
	if err != nil {
		return nil, err
	}
	if err := limits.Reserve(estimateHeaderBytes(data)); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrMalformed, cause)
		}
		if err != nil && fault.KindOf(err) == fault.Internal {
			err = fault.New(fault.Unprocessable, "the file is not a valid exported model: %.300v", err)
		}
	}()
	model, err = loadWithReservation(data, limits.Reserve)
	if err != nil {
		return nil, err
	}
	if err := model.checkLimits(limits); err != nil {
		return nil, err
	}
	model.runTestPrediction(ctx, limits)
	return model, model.Save(io.Discard)
}

// loadWithReservation is Load, but reserves the decoded size of the body first.
func loadWithReservation(data []byte, reserve func(bytes int64) error) (*Model, error) {
	h, body, err := readEnvelope(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	bodyBytes, isValid := estimateGobBytes(body, 0)
	if !isValid {
		return nil, fmt.Errorf("%w: the body is not a gob stream of a network or a forecaster", ErrMalformed)
	}
	if err := reserve(bodyBytes); err != nil {
		return nil, err
	}
	return decodeModel(h, body)
}

// reservingReader reserves the memory of holding the bytes that it reads.
type reservingReader struct {
	source  io.Reader
	reserve func(bytes int64) error
}

func (r reservingReader) Read(p []byte) (int, error) {
	const copyCount = 4 // two of the file, and two in the buffer of the decoder or the encoder
	n, err := r.source.Read(p)
	if reserveErr := r.reserve(copyCount * int64(n)); reserveErr != nil {
		return n, reserveErr
	}
	return n, err
}

// estimateHeaderBytes bounds the decoded size of the JSON header, in which "0," or "{}," becomes a whole struct.
func estimateHeaderBytes(data []byte) int64 {
	const prefixLength, bytesPerObject, bytesPerValue = 8, 1024, 128
	if len(data) < prefixLength {
		return 0
	}
	content := data[prefixLength:]
	header := content[:min(int64(len(content)), int64(binary.LittleEndian.Uint32(data[4:])))]
	objectCount := bytes.Count(header, []byte("{")) + bytes.Count(header, []byte("null"))
	return bytesPerObject*int64(objectCount) + bytesPerValue*int64(bytes.Count(header, []byte(",")))
}

func (m *Model) checkLimits(limits ImportLimits) error {
	getLargestParam := func(name string) (largest int) {
		for _, item := range option.ParseList(m.report.Params[name]) {
			if value, ok := option.ParseInt(option.FormatScalar(item)); ok {
				largest = max(largest, int(value))
			}
		}
		return largest
	}
	for _, size := range []struct {
		name         string
		count, limit int
	}{
		{"columns", len(m.Fields()), limits.MaxColumns}, {"classes", len(m.report.Classes), limits.MaxClasses},
		{"centers", getLargestParam("centers"), limits.MaxCenters}, {"hidden", getLargestParam("hidden"), limits.MaxHidden},
		{"lags", getLargestParam("lags"), limits.MaxLags},
	} {
		if size.count > size.limit {
			return fault.New(fault.Unprocessable, "the model has %s=%d, and the limit set by --max-%[1]s is %[3]d", size.name, size.count, size.limit)
		}
	}
	return limits.Reserve(m.Bytes())
}

// runTestPrediction panics if the model's parts are inconsistent. It ignores errors, which a valid model
// can also return for these inputs.
func (m *Model) runTestPrediction(ctx context.Context, limits ImportLimits) {
	switch model := m.taskModel.(type) {
	case *ForecastModel:
		_, _ = model.Forecast(ctx, forecast.Request{Horizon: 2, MaxHorizon: limits.MaxHorizon, Level: forecast.DefaultLevel, Reserve: limits.Reserve})
	case *tabular.Model:
		row := &table.Table{Rows: 1}
		for _, field := range model.Fields() {
			column := &table.Column{Field: field, Numbers: []float64{0}}
			if field.Type == table.Text {
				column = &table.Column{Field: field, Codes: []int32{0}, Levels: []string{"0"}}
			}
			row.Columns = append(row.Columns, column)
		}
		_, _ = model.Predict(ctx, row, tabular.PredictOptions{})
	}
}
