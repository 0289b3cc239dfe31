package feedback

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/logformat"
	"github.com/radialine/radialine/internal/table"
)

// bytesPerLabel estimates the memory that Submit needs for a row, beyond the table.
const bytesPerLabel = 256

// Request is a table of labels for a model.
type Request struct {
	Model string
	// ReadTable reads the table once, as the given fields.
	ReadTable func(fields []table.Field, batch table.BatchOptions) (*table.Table, error)
	// IdempotencyKey identifies the rows that have no id, so that a retry does not add them again.
	IdempotencyKey string
	Reserve        func(bytes int64) error
}

// Receipt counts what became of a request's rows. The last four counts add up to Rows.
type Receipt struct {
	Model string `json:"model"`
	Rows  int    `json:"rows"`
	// Matched rows have a logged prediction. Unmatched ones are stored, and are matched when it arrives.
	Matched   int `json:"matched"`
	Unmatched int `json:"unmatched"`
	// Scored rows had no logged prediction, and were predicted from their features.
	Scored int `json:"scored"`
	// Skipped rows have no target value, or neither an id nor features.
	Skipped  int      `json:"skipped"`
	Warnings []string `json:"warnings"`
}

// submission is a parsed Request.
type submission struct {
	Receipt
	route Route
	rows  *table.Table
	// ids holds each row's normalized id, or "".
	ids []string
	// scored holds the current version's predictions, then the shadow's and the canary's. It is empty without features.
	scored []scoredRows
	// labeledRows lists the rows that are not skipped, and lastRows the last of them for each key.
	labeledRows []int
	lastRows    map[int64]int
	keys        []int64
}

type scoredRows struct {
	entry      *serving.Entry
	rows       *table.Table
	prediction *tabular.Prediction
}

// Submit stores labels and matches them with logged predictions. It validates the whole table before it stores any
// row. After an error, sending the same request again is safe.
func (s *Service) Submit(ctx context.Context, request Request) (*Receipt, error) {
	entry, _, err := s.loadCurrentVersion(ctx, request.Model)
	if err != nil {
		return nil, err
	}
	d, err := s.readDeployment(ctx, request.Model)
	if err != nil {
		return nil, err
	}
	sub := &submission{Model: entry.Name, route: d.findRoute(entry, serving.Live)}
	if err := sub.read(ctx, request); err != nil {
		return nil, err
	}
	sub.selectRows(request.IdempotencyKey)
	if len(sub.labeledRows) == 0 {
		return nil, fault.New(fault.Unprocessable, "no row has a value of the target %.80q together with an id or features", entry.Model.Report().Target[0])
	}
	log, err := s.ensureLog(ctx, d)
	if err != nil {
		return nil, err
	}
	// Rows that this replica has just predicted then count as matched.
	s.logError(ctx, "writing the prediction log", s.Flush(ctx))
	if err := s.storeLabels(ctx, log, sub); err != nil {
		return nil, err
	}
	isMatched, err := s.matchLogged(ctx, log, sub)
	if err != nil {
		return nil, err
	}
	if err := s.matchScored(ctx, log, sub, isMatched); err != nil {
		return nil, err
	}
	sub.countRows(isMatched)
	return &sub.Receipt, nil
}

// ensureLog returns a model's log, and creates it for a model that has never had settings.
func (s *Service) ensureLog(ctx context.Context, d *deployment) (int64, error) {
	if d.log != 0 {
		return d.log, nil
	}
	if _, err := s.PatchSettings(ctx, d.name, json.RawMessage(`{}`)); err != nil {
		return 0, err
	}
	stored, err := s.Store.GetSettings(ctx, d.name)
	return stored.Log, err
}

// read parses the table and, if it has the features, predicts its rows.
func (sub *submission) read(ctx context.Context, request Request) (err error) {
	route := &sub.route
	fields, target := route.entry.Model.Fields(), getTabular(route.entry).State().Target
	sub.rows, err = request.ReadTable(target.Fields, table.BatchOptions{Optional: table.FieldNames(fields, slices.Clone(route.OptionalColumns))})
	if err != nil {
		return err
	}
	if err := request.Reserve(bytesPerLabel * int64(sub.rows.Rows)); err != nil {
		return err
	}
	sub.Rows = sub.rows.Rows
	sub.Warnings = append([]string{}, sub.rows.Warnings...)
	sub.ids = sub.rows.ReadOptionalTexts(route.IDColumn)
	absent := slices.IndexFunc(fields, func(f table.Field) bool { return !sub.rows.HasOptionalColumn(f.Name) })
	switch {
	case absent < 0:
		return sub.predict(ctx, request.Reserve)
	case route.IDColumn == "":
		return fault.New(fault.Unprocessable, "column %.80q is absent; send the model's features with the target, "+
			"or turn on the setting log and send its id column with the target", fields[absent].Name)
	case sub.ids == nil:
		return fault.New(fault.Unprocessable, "the table has neither the id column %.80q nor the feature %.80q; "+
			"send the id column or all features, with the target", route.IDColumn, fields[absent].Name)
	}
	return nil
}

// predict fails only if the current version cannot predict the rows.
func (sub *submission) predict(ctx context.Context, reserve func(bytes int64) error) error {
	for _, entry := range slices.Compact([]*serving.Entry{sub.route.entry, sub.route.shadow, sub.route.canary}) {
		if entry == nil {
			continue
		}
		if err := reserve(entry.Model.PredictionBytes(sub.Rows) + sub.rows.Bytes()*int64(len(entry.Model.Fields()))); err != nil {
			return err
		}
		var prediction *tabular.Prediction
		rows, err := sub.rows.Reparse(ctx, entry.Model.Fields())
		if err == nil {
			prediction, err = getTabular(entry).Predict(ctx, rows, tabular.PredictOptions{})
		}
		switch {
		case err == nil:
			sub.scored = append(sub.scored, scoredRows{entry, rows, prediction})
		case entry == sub.route.entry:
			return err
		default:
			sub.Warnings = append(sub.Warnings, fmt.Sprintf("version %d did not score the rows: %s", entry.Version, fault.Message(err)))
		}
	}
	return nil
}

// selectRows gives each row a key, and warns of classes that the model lacks.
func (sub *submission) selectRows(idempotencyKey string) {
	if idempotencyKey == "" {
		idempotencyKey = strconv.FormatUint(rand.Uint64(), 36)
	}
	if sub.ids == nil {
		sub.ids = make([]string, sub.Rows)
	}
	sub.keys, sub.lastRows = make([]int64, sub.Rows), map[int64]int{}
	for row := range sub.Rows {
		sub.ids[row] = normalizeID(sub.ids[row])
		isUnlabeled := slices.ContainsFunc(sub.rows.Columns, func(c *table.Column) bool { return c.IsMissing(row) })
		if isUnlabeled || sub.ids[row] == "" && len(sub.scored) == 0 {
			continue
		}
		sub.keys[row] = hashID(sub.ids[row])
		if sub.ids[row] == "" {
			sub.keys[row] = hashID(" " + idempotencyKey + " " + strconv.Itoa(row)) // No normalized id starts with a space.
		}
		sub.labeledRows = append(sub.labeledRows, row)
		sub.lastRows[sub.keys[row]] = row
	}
	if target := getTabular(sub.route.entry).State().Target; target.Labels != nil {
		sub.normalizeClasses(target)
	}
}

// normalizeClasses replaces each label by the model's own spelling, so that 1.0 after 1 is no correction.
func (sub *submission) normalizeClasses(target *features.Target) {
	column := *sub.rows.Columns[0]
	column.Levels = slices.Clone(column.Levels)
	classes := target.ReadOutcomes(sub.rows.Columns, features.Rows{Indexes: sub.labeledRows, Count: len(sub.labeledRows)}).Classes
	for i, row := range sub.labeledRows {
		if classes[i] >= 0 {
			column.Levels[column.Codes[row]] = target.Labels[classes[i]].Text
		}
	}
	if i := slices.Index(classes, -1); i >= 0 {
		row := sub.labeledRows[i]
		sub.Warnings = append(sub.Warnings, fmt.Sprintf("%s: the model has no class %.80q; such rows count as wrong",
			sub.rows.DescribeRow(row), features.FormatCell(&column, row)))
	}
	*sub.rows.Columns[0] = column
}

// listKeys returns the distinct keys in index order, so that each write touches few pages.
func (sub *submission) listKeys() []int64 { return slices.Sorted(maps.Keys(sub.lastRows)) }

func (s *Service) storeLabels(ctx context.Context, log int64, sub *submission) error {
	batch := rand.Int64()
	for keys := range slices.Chunk(sub.listKeys(), store.LabelsPerWrite) {
		labels := make([]store.Label, len(keys))
		for i, key := range keys {
			labels[i] = store.Label{Key: key, Value: encodeLabel(sub.rows.Columns, sub.lastRows[key])}
		}
		if err := s.Store.AddLabels(ctx, log, batch, labels); err != nil {
			return err
		}
	}
	return nil
}

// matchLogged attaches the logged predictions to the labels, and returns the keys that have any.
func (s *Service) matchLogged(ctx context.Context, log int64, sub *submission) (isMatched map[int64]bool, err error) {
	isMatched, requested := map[int64]bool{}, map[int64]bool{}
	for key, row := range sub.lastRows {
		if sub.ids[row] != "" {
			requested[key] = true
		}
	}
	if len(requested) == 0 {
		return isMatched, nil
	}
	var records []logformat.Record
	err = s.Store.FindRecords(ctx, log, requested, func(r logformat.Record) error {
		isMatched[r.Key] = true
		records = append(records, r)
		if len(records) < store.LabelsPerWrite {
			return nil
		}
		err := s.Store.AddMatches(ctx, log, nil, records)
		records = records[:0]
		return err
	})
	if err == nil && len(records) > 0 {
		err = s.Store.AddMatches(ctx, log, nil, records)
	}
	return isMatched, err
}

// matchScored attaches this request's own predictions to the labels that have no logged one.
func (s *Service) matchScored(ctx context.Context, log int64, sub *submission, isMatched map[int64]bool) error {
	unmatched := slices.DeleteFunc(sub.listKeys(), func(key int64) bool { return isMatched[key] })
	now := time.Now().UnixMicro()
	for keys := range slices.Chunk(unmatched, store.LabelsPerWrite) {
		var records []logformat.Record
		schemas := store.LogSchemas{}
		for _, scored := range sub.scored {
			maps.Copy(schemas, encodeSchemas(scored.entry))
			for _, key := range keys {
				row := sub.lastRows[key]
				records = append(records, logformat.Record{
					Key: key, Time: now, Version: int64(scored.entry.Version), ID: []byte(sub.ids[row]),
					Inputs: appendInputs(nil, scored.rows, row), Outputs: appendOutputs(nil, scored.prediction, row),
				})
			}
		}
		if len(records) == 0 {
			return nil
		}
		if err := s.Store.AddMatches(ctx, log, schemas, records); err != nil {
			return err
		}
	}
	return nil
}

func (sub *submission) countRows(isMatched map[int64]bool) {
	sub.Skipped = sub.Rows - len(sub.labeledRows)
	for _, row := range sub.labeledRows {
		switch {
		case isMatched[sub.keys[row]]:
			sub.Matched++
		case len(sub.scored) > 0:
			sub.Scored++
		default:
			sub.Unmatched++
		}
	}
}
