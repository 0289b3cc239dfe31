package feedback

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

const (
	// bytesPerRecord estimates the memory of a labeled record and of its entries in maps, without its data.
	bytesPerRecord = 400
	// reservationStep is the number of bytes that are read between two reservations.
	reservationStep = 128 << 10
)

// labeledRecords holds records with the schemas of their versions.
type labeledRecords struct {
	records   []store.LabeledRecord
	schemas   map[int64]*schema
	isSampled bool
}

// readLabeled reserves memory for the records, and for a copy of their data.
func (s *Service) readLabeled(ctx context.Context, log int64, filter store.LabelFilter, reserve func(bytes int64) error) (labeled labeledRecords, err error) {
	labeled.schemas = map[int64]*schema{}
	var unreservedBytes int64
	labeled.isSampled, err = s.Store.ForEachLabeledRecord(ctx, log, filter, func(r store.LabeledRecord) error {
		labeled.records = append(labeled.records, r)
		labeled.schemas[r.Version] = nil
		unreservedBytes += bytesPerRecord + 2*int64(len(r.ID)+len(r.Inputs)+len(r.Outputs)+len(r.Label))
		if unreservedBytes < reservationStep {
			return nil
		}
		err := reserve(unreservedBytes)
		unreservedBytes = 0
		return err
	})
	if err != nil || len(labeled.records) == 0 {
		return labeled, err
	}
	documents, err := s.Store.GetLogSchemas(ctx, log, slices.Collect(maps.Keys(labeled.schemas)))
	if err != nil {
		return labeled, err
	}
	clear(labeled.schemas)
	for version, document := range documents {
		labeled.schemas[version] = new(schema)
		if err := json.Unmarshal(document, labeled.schemas[version]); err != nil {
			return labeled, err
		}
	}
	labeled.records = slices.DeleteFunc(labeled.records, func(r store.LabeledRecord) bool { return labeled.schemas[r.Version] == nil })
	return labeled, nil
}

// buildTable returns a table of the features and targets of current, with a row for each label, in the order of
// prediction, and the record behind each row. Of a label's records it takes the one with the most features.
func (l *labeledRecords) buildTable(current *schema) (*table.Table, []store.LabeledRecord, error) {
	inputs, targets := newTableBuilder(current.Fields), newTableBuilder(current.Target.Fields)
	mappings := map[int64]fieldMapping{}
	for version, schema := range l.schemas {
		mappings[version] = inputs.mapFields(schema.Fields)
	}
	slices.SortFunc(l.records, func(a, b store.LabeledRecord) int {
		if a.Key != b.Key {
			return cmp.Compare(a.Key, b.Key)
		}
		return cmp.Or(mappings[b.Version].sharedCount-mappings[a.Version].sharedCount, cmp.Compare(b.Time, a.Time))
	})
	l.records = slices.CompactFunc(l.records, func(a, b store.LabeledRecord) bool { return a.Key == b.Key })
	slices.SortFunc(l.records, func(a, b store.LabeledRecord) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Key, b.Key))
	})
	var rows []store.LabeledRecord
	for _, r := range l.records {
		if mappings[r.Version].sharedCount == 0 || !targets.addLabel(r.Label) {
			continue
		}
		if err := inputs.addInputs(mappings[r.Version], r.Inputs); err != nil {
			return nil, nil, err
		}
		rows = append(rows, r)
	}
	return &table.Table{Rows: len(rows), Columns: slices.Concat(inputs.build().Columns, targets.build().Columns)}, rows, nil
}

// SaveDataset stores the rows that were labeled within window, or all if it is 0, as a dataset. Its columns are the
// id column, if there is a log, and the current version's features and targets.
func (s *Service) SaveDataset(ctx context.Context, name string, window time.Duration, reserve func(bytes int64) error) (*store.Dataset, error) {
	entry, _, err := s.loadCurrentVersion(ctx, name)
	if err != nil {
		return nil, err
	}
	d, err := s.readDeployment(ctx, name)
	if err != nil {
		return nil, err
	}
	s.logError(ctx, "writing the prediction log", s.Flush(ctx))
	labeled, err := s.readLabeled(ctx, d.log, store.LabelFilter{Window: window, HasInputs: true}, reserve)
	if err != nil {
		return nil, err
	}
	t, records, err := labeled.buildTable(newSchema(entry))
	if err != nil {
		return nil, err
	}
	if t.Rows == 0 {
		return nil, fault.New(fault.Unprocessable, "%q has no labeled rows; send labels with POST /feedback, or give a longer window", name)
	}
	if idColumn := d.getIDColumn(); idColumn != "" && table.FindName(t.Names(), idColumn) < 0 {
		ids := newTableBuilder([]table.Field{{Name: idColumn, Type: table.Text, Notation: &table.ParseFormat{KeepCase: true}}})
		for _, r := range records {
			ids.row[0].text = r.ID
			ids.addRow()
		}
		t.Columns = append(ids.build().Columns, t.Columns...)
	}
	return datasets.Save(ctx, s.Store, t)
}
