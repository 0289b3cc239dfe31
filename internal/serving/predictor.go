package serving

import (
	"context"
	"time"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// Predictor is the prediction path of every protocol: it runs the model, updates the version's
// drift window and notifies the observers. It is safe for concurrent use.
type Predictor struct {
	sampler   *drift.Sampler
	observers []Observer
}

// Observer receives each successful prediction or forecast, on the request's goroutine and before
// the response is sent. It must not block, and must copy what it retains: Event.Rows is pooled.
type Observer func(Event)

// Event describes one successful prediction or forecast.
type Event struct {
	Entry *Entry
	// Count is the number of rows predicted or values forecast.
	Count int
	// Rows and Prediction are nil for a forecast.
	Rows       *table.Table
	Prediction *tabular.Prediction
	Traffic
}

// Options holds the options of a prediction.
type Options struct {
	tabular.PredictOptions
	Traffic
}

// Traffic classifies a request.
type Traffic struct {
	// IsSynthetic marks rows that are not production traffic, and so are excluded from drift and from the log.
	IsSynthetic bool
	// Role is that of the version that serves the request. HasShadow is set if a shadow also scores the rows.
	Role      Role
	HasShadow bool
}

// Role is the reason why a version receives a request.
type Role int

// The roles. Pinned is for a request that names a version, or an alias other than live. A forecast has NoRole.
const (
	NoRole Role = iota
	Live
	Canary
	Shadow
	Pinned
)

func (r Role) String() string { return [...]string{"", "live", "canary", "shadow", "pinned"}[r] }

// NewPredictor returns a predictor whose drift windows hold rows for at most driftWindow.
func NewPredictor(driftWindow time.Duration, observers ...Observer) *Predictor {
	return &Predictor{sampler: drift.NewSampler(driftWindow), observers: observers}
}

// Predict predicts each row. It first passes the memory that it needs to reserve.
func (p *Predictor) Predict(ctx context.Context, entry *Entry, rows *table.Table, options Options, reserve func(bytes int64) error) (*tabular.Prediction, error) {
	model, err := entry.Model.Tabular()
	if err != nil {
		return nil, err
	}
	// The headroom limits one result to a third of the budget.
	const headroomFactor = 3
	if err := reserve(headroomFactor*model.PredictionBytes(rows.Rows) + model.EstimateOptionBytes(rows.Rows, options.PredictOptions)); err != nil {
		return nil, err
	}
	prediction, err := model.Predict(ctx, rows, options.PredictOptions)
	if err != nil {
		return nil, err
	}
	if !options.IsSynthetic && rows.Rows > 0 {
		prediction.RecordDrift(p.EnsureDriftWindow(entry, model))
	}
	p.notifyObservers(Event{Entry: entry, Count: prediction.Rows, Rows: rows, Prediction: prediction, Traffic: options.Traffic})
	return prediction, nil
}

// Forecast forecasts the requested series.
func (p *Predictor) Forecast(ctx context.Context, entry *Entry, request forecast.Request) (*forecast.Response, error) {
	model, err := entry.Model.Forecaster()
	if err != nil {
		return nil, err
	}
	response, err := model.Forecast(ctx, request)
	if err != nil {
		return nil, err
	}
	p.notifyObservers(Event{Entry: entry, Count: len(response.Paths) * len(response.Paths[0].Predictions)})
	return response, nil
}

func (p *Predictor) notifyObservers(event Event) {
	for _, observe := range p.observers {
		observe(event)
	}
}

// EnsureDriftWindow returns the drift window of entry, whose model is passed in, and creates it on first use. The
// window is freed with the entry, so the cache's limit also bounds the windows.
func (p *Predictor) EnsureDriftWindow(entry *Entry, model *tabular.Model) *drift.Window {
	if entry.driftWindow.Load() == nil {
		entry.driftWindow.CompareAndSwap(nil, p.sampler.NewWindow(model.Encoder(), model.DriftBaseline()))
	}
	return entry.driftWindow.Load()
}

// MaxDriftAge returns the age after which a row leaves its drift window.
func (p *Predictor) MaxDriftAge() time.Duration { return p.sampler.MaxAge() }
