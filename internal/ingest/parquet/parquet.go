// Package parquet reads the flat columns of a Parquet file.
//
// parquet-go decodes the metadata, but not the pages: its page reader, codecs and decoders allocate whatever
// size the file declares, so that ten bytes can request 8 GiB, and running out of memory is not recoverable.
package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/header"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

var (
	errCorrupt  = errors.New("corrupt Parquet data")
	errChecksum = errors.New("page checksum mismatch")
)

// A parquetFile is the state shared by the concurrent column readers.
type parquetFile struct {
	*table.Builder
	data     []byte
	metadata format.FileMetaData
	// pandasTypes and zones map a column name to its pandas dtype and its time zone.
	pandasTypes, zones map[string]string
	rangeIndexes       []rangeIndex
	// The decompressed size of the pages, and of the text that they decode to.
	pageBytes, textBytes atomic.Int64
}

// A parquetField is a top-level column. leaf is its index among a row group's chunks, or -1 if it is nested.
type parquetField struct {
	*format.SchemaElement
	leaf  int
	index *rangeIndex // set for a column that is stored only in the metadata
}

// Read reads the file in data into the builder. If requested is not nil, other columns are left empty.
func Read(ctx context.Context, builder *table.Builder, data []byte, o *table.Options, requested []table.Field) error {
	f := &parquetFile{Builder: builder, data: data}
	fields, err := f.readFooter()
	if err != nil {
		return wrapCorrupt(err, "its footer")
	}
	if err := f.initColumns(fields, o); err != nil {
		return err
	}
	selected, errs := f.selectColumns(requested), make([]error, len(fields))
	err = parallel.For(ctx, len(selected), func(i int) {
		j := selected[i]
		errs[j] = wrapCorrupt(f.readColumn(ctx, fields[j], &builder.Columns[j]), fmt.Sprintf("column %q", fault.Truncate(builder.Names[j])))
	})
	return errors.Join(err, errors.Join(errs...))
}

func wrapCorrupt(err error, part string) error {
	if errors.Is(err, errChecksum) {
		return fault.New(fault.Unprocessable, "the Parquet file is corrupt: a page checksum in %s does not match; write and send it again", part)
	}
	if !errors.Is(err, errCorrupt) {
		return err
	}
	return fault.New(fault.Unprocessable, "the Parquet file is corrupt, encrypted or truncated: %s cannot be read; write and send it again", part)
}

func (f *parquetFile) readFooter() ([]parquetField, error) {
	const magic, trailer = "PAR1", 8
	end := len(f.data) - trailer
	if end < len(magic) || !bytes.HasSuffix(f.data, []byte(magic)) {
		return nil, errCorrupt
	}
	start := end - int(binary.LittleEndian.Uint32(f.data[end:]))
	if start < len(magic) {
		return nil, errCorrupt
	}
	if _, err := decodeThrift(f.data[start:end], &f.metadata, f.Memory); err != nil {
		return nil, err
	}
	if err := f.readKeyValueMetadata(); err != nil {
		return nil, err
	}
	fields, err := listTopLevelFields(f.metadata.Schema)
	return append(fields, f.listRangeFields(fields)...), err
}

// listTopLevelFields lists the root's children from the schema, which is a tree in depth-first order.
func listTopLevelFields(schema []format.SchemaElement) (fields []parquetField, err error) {
	leaves, pendingChildren := 0, 0 // pendingChildren counts the unvisited descendants of the last field.
	for i := 1; i < len(schema); i++ {
		e := &schema[i]
		children := int(max(e.NumChildren.V, 0))
		if pendingChildren > 0 {
			pendingChildren--
		} else if children > 0 || e.RepetitionType.V == format.Repeated {
			fields = append(fields, parquetField{SchemaElement: e, leaf: -1})
		} else {
			fields = append(fields, parquetField{SchemaElement: e, leaf: leaves})
		}
		pendingChildren += children
		if children == 0 {
			leaves++
		}
	}
	if pendingChildren > 0 || len(fields) == 0 {
		return nil, errCorrupt
	}
	last := fields[len(fields)-1]
	if last.Name == pandasIndex { // Move the index to the front, as in a CSV export.
		fields = append([]parquetField{last}, fields[:len(fields)-1]...)
	}
	return fields, nil
}

// initColumns sets the builder's column names and row count.
func (f *parquetFile) initColumns(fields []parquetField, o *table.Options) error {
	if len(fields) > f.Limits.Columns {
		return f.Limits.ColumnsError("the table")
	}
	names := make([]string, len(fields))
	for j, field := range fields {
		if field.Name != pandasIndex {
			names[j] = strings.ToValidUTF8(table.CleanName(field.Name), "\ufffd")
		}
	}
	storedCount := len(fields) - len(f.rangeIndexes)
	if len(o.Columns) > 0 && !header.SameNames(names, o.Columns) && !header.SameNames(names[:storedCount], o.Columns) {
		if len(o.Columns) != len(names) && len(o.Columns) != storedCount {
			return fault.New(fault.Unprocessable, "columns has %d names, but the file has %d columns; name every column, in order", len(o.Columns), len(names))
		}
		copy(names, o.Columns)
	}
	f.SetNames(names, "the schema")
	f.ResetColumns()
	f.Positions.Unit = "row"
	for _, group := range f.metadata.RowGroups {
		if group.NumRows < 0 {
			return wrapCorrupt(errCorrupt, "its footer")
		}
		if group.NumRows > f.Limits.Decompressed/8/int64(len(names))-int64(f.Rows) {
			return f.Limits.DecompressedError()
		}
		f.Rows += int(group.NumRows)
	}
	return nil
}

// selectColumns lists all columns in training, and at prediction those that are used or kept.
func (f *parquetFile) selectColumns(requested []table.Field) (selected []int) {
	if requested != nil {
		selected, _ = table.BindFields(f.ResolveNames(), requested, nil) // BuildAs reports the errors of both lookups.
		kept, _ := f.Batch.FindKeptColumns(f.ResolveNames())
		selected = append(selected, kept...)
		slices.Sort(selected)
		return slices.Compact(selected)
	}
	for j := range f.Columns {
		selected = append(selected, j)
	}
	return selected
}

func (f *parquetFile) readColumn(ctx context.Context, field parquetField, c *table.RawColumn) error {
	if err := f.Memory.Add(int64(f.Rows) * table.BytesPerCell); err != nil {
		return err
	}
	c.Grow(f.Rows)
	if field.index != nil {
		for row := range f.Rows {
			c.AddNumber(field.index.Start + float64(row)*field.index.Step)
		}
		return nil
	}
	timestamp, isTimestamp := getLogicalType(field.SchemaElement).(*format.TimestampType)
	if isTimestamp && timestamp.IsAdjustedToUTC && table.LoadZone(f.zones[field.Name]) != nil {
		c.Zone = strings.Clone(f.zones[field.Name])
	}
	add := newConverter(field.SchemaElement)
	frequency, isPeriod := strings.CutPrefix(f.pandasTypes[field.Name], "period[")
	if isPeriod && field.Type.V == format.Int64 {
		add = newPeriodConverter(strings.TrimSuffix(frequency, "]"))
	}
	if field.leaf < 0 || add == nil {
		for range f.Rows {
			c.AddBlank(table.NestedCell)
		}
		return nil
	}
	r := &pageReader{file: f, field: field.SchemaElement, column: c, convert: add}
	defer r.release()
	for i := range f.metadata.RowGroups {
		group := &f.metadata.RowGroups[i]
		if field.leaf >= len(group.Columns) {
			return errCorrupt
		}
		if err := r.readChunk(ctx, &group.Columns[field.leaf].MetaData, int(group.NumRows)); err != nil {
			return err
		}
	}
	return nil
}

func newUnsupportedError(feature string) error {
	return fault.New(fault.Unprocessable, "the Parquet file uses %s, which cannot be read; write it with the default settings", feature)
}
