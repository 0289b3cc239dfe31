package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/parallel"
)

// A Builder collects the raw cells that a format reader produces, and converts them to a Table.
type Builder struct {
	Names     []string // "" for an unnamed column
	Columns   []RawColumn
	Rows      int
	Positions SourcePositions
	// headerLocation identifies the header in messages. duplicates maps a column index to another with the
	// same name.
	headerLocation string
	duplicates     map[int]int
	// Separator is the CSV field separator, or 0 for other formats.
	Separator byte
	// IsSpreadsheet is true for a workbook, in which numbers are often stored as strings by accident.
	IsSpreadsheet bool
	// The decimal separators observed in the file's numeric columns.
	hasDecimalCommas, hasDecimalPoints bool
	warnings                           []string
	columnWarnings                     warningGroups

	rowErrors []RowError

	// Batch applies to BuildAs. It is set before the format reader runs, except for JSON.
	Batch  BatchOptions
	Limits Limits
	Memory *MemoryTracker
	// capacity is the allocated row count of each column. reservedBytes is the memory reserved for cells and
	// text.
	capacity      int
	reservedBytes int64
}

// EnsureCapacity grows every column to at least rows cells. expected is the estimated final row count, or 0.
// Capacity approaches it in factors of 16, so that a false Content-Length allocates little and a true one
// leaves little garbage.
func (b *Builder) EnsureCapacity(rows, expected int) error {
	const step = 16
	if rows <= b.capacity {
		return nil
	}
	capacity := max(rows, b.capacity+b.capacity/2)
	if expected >= rows {
		capacity = expected + expected/32
		for capacity/step >= rows {
			capacity /= step
		}
		capacity = max(capacity, b.capacity+b.capacity/8)
	}
	width := int64(len(b.Columns))
	if int64(rows)*width*8 > b.Limits.Decompressed {
		return b.Limits.DecompressedError()
	}
	// One column exists twice while it is copied, which is significant in a narrow table.
	copied := int64(b.capacity) * BytesPerCell
	b.capacity = capacity
	if err := b.UpdateReservation(); err != nil {
		return err
	}
	if err := b.Memory.Add(copied); err != nil {
		return err
	}
	for j := range b.Columns {
		b.Columns[j].Grow(capacity)
	}
	return b.Memory.Add(-copied)
}

// Extend appends the cells of each part, which has a RawColumn for every column, in parallel. b.Rows must already
// include the parts' rows, and EnsureCapacity must have been called for them.
func (b *Builder) Extend(ctx context.Context, parts [][]RawColumn) error {
	textCapacities, addedBytes := make([]int, len(b.Columns)), int64(0)
	for j := range b.Columns {
		text := b.Columns[j].Text
		length := len(text)
		for _, part := range parts {
			length += len(part[j].Text)
		}
		textCapacities[j] = cap(text)
		if length > cap(text) { // Extrapolate to the row capacity, so that the text is rarely copied again.
			textCapacities[j] = int(float64(length+length/16) * float64(b.capacity) / float64(max(b.Rows, 1)))
			textCapacities[j] = max(textCapacities[j], length, cap(text)+cap(text)/4)
		}
		addedBytes += int64(textCapacities[j] - cap(text))
	}
	if err := b.reserveCapacity(addedBytes); err != nil {
		return err
	}
	groupSize := (len(b.Columns)-1)/len(parts) + 1
	return parallel.ForBlocks(ctx, len(b.Columns), groupSize, func(from, to int) {
		for j := from; j < to; j++ {
			c := &b.Columns[j]
			if textCapacities[j] > cap(c.Text) {
				c.Text = append(make([]byte, 0, textCapacities[j]), c.Text...)
			}
			for _, part := range parts {
				c.Kinds = append(c.Kinds, part[j].Kinds...)
				c.Values = append(c.Values, part[j].Values...)
				c.Text = append(c.Text, part[j].Text...)
			}
		}
	})
}

// UpdateReservation reserves the columns' current capacity. Increases below minReservation are deferred.
func (b *Builder) UpdateReservation() error { return b.reserveCapacity(0) }

// reserveCapacity is UpdateReservation before addedBytes more are allocated.
func (b *Builder) reserveCapacity(addedBytes int64) error {
	const minReservation = 64 << 10
	size := addedBytes + int64(b.capacity)*int64(len(b.Columns))*BytesPerCell
	for j := range b.Columns {
		size += int64(cap(b.Columns[j].Text))
	}
	if size < b.reservedBytes+minReservation {
		return nil
	}
	if err := b.Memory.Add(size - b.reservedBytes); err != nil {
		return err
	}
	b.reservedBytes = size
	return nil
}

// AddColumn appends a column with AbsentCell in all existing rows. It reuses the memory of a pooled builder.
func (b *Builder) AddColumn(name string) error {
	j := len(b.Columns)
	if j >= b.Limits.Columns {
		return b.Limits.ColumnsError("the table")
	}
	b.Names = append(b.Names, name)
	b.Columns = slices.Grow(b.Columns, 1)[:j+1]
	c := &b.Columns[j]
	c.Reset()
	if b.Rows == 0 {
		return nil
	}
	if int64(b.Rows)*int64(j+1)*8 > b.Limits.Decompressed {
		return b.Limits.DecompressedError()
	}
	if err := b.Memory.Add(int64(b.capacity) * BytesPerCell); err != nil {
		return err
	}
	b.reservedBytes += int64(b.capacity) * BytesPerCell
	c.Grow(b.capacity)
	for range b.Rows {
		c.AddBlank(AbsentCell)
	}
	return nil
}

// SetNames sets the column names and records duplicates. location identifies the header in messages.
func (b *Builder) SetNames(names []string, location string) {
	b.Names, b.headerLocation = names, location
	first := make(map[string]int, len(names))
	for j, name := range names {
		other, exists := first[NormalizeName(name)]
		if !exists || name == "" {
			first[NormalizeName(name)] = j
			continue
		}
		if b.duplicates == nil {
			b.duplicates = map[int]int{}
		}
		b.duplicates[j], b.duplicates[other] = other, j
	}
}

func (b *Builder) checkDuplicateNames() error {
	for j := range b.Names {
		if other, isDuplicate := b.duplicates[j]; isDuplicate {
			return b.newDuplicateNameError(j, other)
		}
	}
	return nil
}

// ResolveNames returns the column names, with DefaultName in place of each empty one.
func (b *Builder) ResolveNames() []string {
	if !slices.Contains(b.Names, "") {
		return b.Names
	}
	names, exists := slices.Clone(b.Names), NewIndex(b.Names)
	for j := range names {
		if names[j] != "" {
			continue
		}
		for names[j] = DefaultName(j); exists.Find(names[j]) >= 0; {
			names[j] += "_"
		}
	}
	return names
}

// SliceRows retains only the rows in [first, end), which must include all rejected rows.
func (b *Builder) SliceRows(first, end int) {
	for j := range b.Columns {
		b.Columns[j].sliceRows(first, end)
	}
	if first > 0 {
		positions := SourcePositions{Unit: b.Positions.Unit}
		positions.Add(0, b.Positions.Lookup(first))
		for _, entry := range b.Positions.Offsets {
			if entry.Row > first {
				positions.Add(entry.Row-first, entry.Position)
			}
		}
		b.Positions = positions
		for i := range b.rowErrors {
			b.rowErrors[i].Row -= first
		}
	}
	b.Rows = end - first
}

// deleteRows removes rows, which must be in ascending order.
func (b *Builder) deleteRows(rows []int) {
	retained, positions := b.Positions.exclude(rows, b.Rows)
	for j := range b.Columns {
		b.Columns[j].SelectRows(retained)
	}
	b.Rows, b.Positions = len(retained), positions
}

func (b *Builder) newDuplicateNameError(first, second int) error {
	return fault.New(fault.Unprocessable, "%s: columns %d and %d are both named %q; rename one, name them all with columns=a,b,c, or pass header=false if this row is data",
		b.headerLocation, min(first, second)+1, max(first, second)+1, fault.Truncate(b.Names[first]))
}

// DefaultName returns the name of unnamed column j: c1, c2 and so on.
func DefaultName(j int) string { return fmt.Sprintf("c%d", j+1) }

// EstimateRows extrapolates the row count of the first parsed bytes to size bytes. It returns 0 if size is
// unknown.
func EstimateRows(rows int, parsed, size int64) int {
	if size < parsed || parsed == 0 {
		return 0
	}
	return int(float64(rows) * float64(size) / float64(parsed))
}

// MergeEquivalentColumns merges columns whose names have the same FoldKey, unless a row has a cell in both.
func (b *Builder) MergeEquivalentColumns() {
	first, retained := map[string]int{}, 0
	for j, name := range b.Names {
		if other, seen := first[FoldKey(name)]; seen && b.Columns[other].mergeColumn(&b.Columns[j]) {
			continue
		}
		first[FoldKey(name)] = retained
		b.Names[retained] = name
		b.Columns[retained], b.Columns[j] = b.Columns[j], b.Columns[retained]
		retained++
	}
	b.Names, b.Columns = b.Names[:retained], b.Columns[:retained]
}

// ResetColumns gives the builder an empty column for each name. It reuses the memory of a pooled builder.
func (b *Builder) ResetColumns() {
	b.Columns = slices.Grow(b.Columns[:0], len(b.Names))[:len(b.Names)]
	for j := range b.Columns {
		b.Columns[j].Reset()
	}
}
