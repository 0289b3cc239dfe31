package store

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"math"
	"slices"
)

const epochsPerRow = 4096

// Epoch is one entry of a job's history. Entries are numbered from 1, across phases.
type Epoch struct {
	Epoch           int      `json:"epoch"`
	Phase           string   `json:"phase"`
	Loss            *float64 `json:"loss"`
	ValidationLoss  *float64 `json:"validation_loss"`
	MaxWeightChange *float64 `json:"max_weight_change"`
}

// History is a range of consecutive epochs. It is stored with gob, so its field names are fixed.
type History struct {
	// Before is the number of epochs that precede the range.
	Before int
	Phases []string
	// Figures holds three metrics per epoch: loss, validation loss and maximum weight change. NaN is a missing
	// value.
	Figures []float64
}

const metricsPerEpoch = 3

// Add appends an epoch.
func (h *History) Add(phase string, loss float64, validationLoss, maxWeightChange *float64) {
	h.Phases = append(h.Phases, phase)
	h.Figures = append(h.Figures, loss, valueOrNaN(validationLoss), valueOrNaN(maxWeightChange))
}

// Len returns the number of epochs in the range.
func (h History) Len() int { return len(h.Phases) }

// Last returns the number of the last epoch.
func (h History) Last() int { return h.Before + h.Len() }

// From returns the epochs after the given one. It shares h's memory.
func (h History) From(after int) History {
	n := min(max(after-h.Before, 0), h.Len())
	return History{h.Before + n, h.Phases[n:], h.Figures[n*metricsPerEpoch:]}
}

// Head returns the first n epochs, or all if there are fewer. It shares h's memory.
func (h History) Head(n int) History {
	n = min(n, h.Len())
	return History{h.Before, slices.Clip(h.Phases[:n]), slices.Clip(h.Figures[:n*metricsPerEpoch])}
}

func (h History) getEpoch(i int) Epoch {
	metrics := h.Figures[i*metricsPerEpoch:]
	return Epoch{h.Before + i + 1, h.Phases[i], finiteOrNil(&metrics[0]), finiteOrNil(&metrics[1]), finiteOrNil(&metrics[2])}
}

func valueOrNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

func finiteOrNil(value *float64) *float64 {
	if math.IsNaN(*value) || math.IsInf(*value, 0) {
		return nil
	}
	return value
}

func (tx *transaction) appendHistory(job string, history History) error {
	if history.Len() == 0 {
		return nil
	}
	var data bytes.Buffer
	for rest := history; rest.Len() > 0; {
		row := rest.Head(epochsPerRow)
		rest = rest.From(row.Last())
		data.Reset()
		if err := gob.NewEncoder(&data).Encode(row); err != nil {
			return err
		}
		if err := tx.exec(`INSERT INTO epochs (job_id, last_epoch, data) VALUES ($1, $2, $3)`, job, row.Last(), data.Bytes()); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE jobs SET epochs = $2 WHERE id = $1`, job, history.Last())
}

// ListEpochs returns up to limit epochs of a job, starting at number after+1. The job may still be running.
func (s *Store) ListEpochs(ctx context.Context, job string, after, limit int) ([]Epoch, error) {
	epochs := []Epoch{}
	err := s.read(ctx, func(db session) error {
		if err := db.queryRowOr(newJobNotFoundError(job), `SELECT id FROM jobs WHERE id = $1`, []any{job}, new(string)); err != nil {
			return err
		}
		var data []byte
		return db.forEachRow(`SELECT data FROM epochs WHERE job_id = $1 AND last_epoch > $2 AND last_epoch < $3 ORDER BY last_epoch`,
			[]any{job, after, after + limit + epochsPerRow}, []any{&data}, func() error {
				row, err := decodeHistory(data)
				row = row.From(after).Head(limit - len(epochs))
				for i := range row.Len() {
					epochs = append(epochs, row.getEpoch(i))
				}
				return err
			})
	})
	return epochs, err
}

func decodeHistory(data []byte) (History, error) {
	var h History
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&h) != nil || len(h.Figures) != h.Len()*metricsPerEpoch {
		return History{}, errors.New("decode epoch history: corrupt row")
	}
	return h, nil
}
