package json

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// maxSparseColumns limits the nested keys that first appear after the first row. An object used as a map has new
// keys in every row, which would otherwise make the table's size quadratic.
const maxSparseColumns = 256

// maxPathBytes limits the name of an object that is flattened, because it is hashed again for each of its keys.
const maxPathBytes = 1024

// parseObject reads a row that is an object.
func (r *Reader) parseObject(depth int) error {
	r.path, r.cellCount, r.nextColumn = r.path[:0], 0, 0
	if err := r.parseMembers(depth); err != nil {
		return err
	}
	if r.cellCount < len(r.builder.Columns) {
		r.padRow()
	}
	return nil
}

// padRow appends an AbsentCell to each column that has no cell in the current row.
func (r *Reader) padRow() {
	for j := range r.builder.Columns {
		c := &r.builder.Columns[j]
		if len(c.Kinds) == r.builder.Rows {
			c.AddBlank(table.AbsentCell)
			r.hasAbsent = true
		}
	}
}

// parseMembers reads the object at Pos, whose keys are prefixed by r.path.
func (r *Reader) parseMembers(depth int) error {
	if depth > r.Limits.JSONDepth {
		return r.newDepthError()
	}
	r.Pos++
	for isFirst := true; !r.consumeByte('}'); isFirst = false {
		if !isFirst && !r.consumeByte(',') {
			return r.Expect("a comma or }")
		}
		if err := r.parseMember(depth); err != nil {
			return err
		}
	}
	return nil
}

// parseMember reads one member, or several that are numbers.
func (r *Reader) parseMember(depth int) error {
	isTopLevel := len(r.path) == 0
	if isTopLevel {
		count, err := r.readNumberRun(r.nextColumn, true)
		if count > 0 || err != nil {
			r.nextColumn += count
			r.cellCount += count
			return err
		}
	}
	r.Peek()
	start := r.Pos
	if length := r.keys.match(r.nextColumn, r.Data[start:]); length > 0 && isTopLevel {
		r.Pos += length
		if r.Peek() != '{' {
			return r.parseCell(r.nextColumn, depth)
		}
		return r.parseValue([]byte(r.keys.names[r.nextColumn]), nil, depth)
	}
	key, err := r.ReadName()
	if err != nil {
		return err
	}
	source := r.Data[start:r.Pos]
	if !isTopLevel || bytes.IndexByte(source, '\n') >= 0 {
		source = nil
	}
	return r.parseValue(key, source, depth)
}

// parseValue reads the value of a key. An object is flattened to columns with dotted names. source, if not nil, is
// the key's text for the key cache.
func (r *Reader) parseValue(key, source []byte, depth int) error {
	parentLength, columnCount := len(r.path), len(r.builder.Columns)
	r.path = append(r.path, key...)
	defer func() { r.path = r.path[:parentLength] }()
	if r.Peek() == '{' && len(r.path) < maxPathBytes {
		r.path = append(r.path, '.')
		return r.parseMembers(depth + 1)
	}
	j := r.keys.find(r.path)
	if (j < 0 || j >= columnCount) && parentLength > 0 && r.builder.Rows > 0 {
		if r.sparseColumns == maxSparseColumns {
			r.skippedKey = cmp.Or(r.skippedKey, string(r.path))
			_, err := r.ReadRaw(depth)
			return err
		}
		r.sparseColumns++
	}
	if j < 0 || j > columnCount {
		j = columnCount
		r.keys.replaceFrom(j, string(r.path))
	}
	if j == columnCount && source != nil {
		r.keys.quoted[j] = append(r.keys.quoted[j][:0], source...)
	}
	return r.parseCell(j, depth)
}

// parseCell reads a value into column j, which it adds if it is new.
func (r *Reader) parseCell(j, depth int) error {
	builder := r.builder
	if j == len(builder.Columns) {
		if err := r.addColumn(r.keys.names[j]); err != nil {
			return err
		}
	}
	r.nextColumn = j + 1
	if len(builder.Columns[j].Kinds) > builder.Rows {
		return r.rejectValue(depth, "%s has the column %q twice; give each name once", r.describeRow(), fault.Truncate(r.keys.names[j]))
	}
	r.cellCount++
	return r.ReadCell(&builder.Columns[j], depth)
}

func (r *Reader) addColumn(name string) error {
	const maxUncountedBytes = 1024
	if len(name) > maxUncountedBytes {
		if err := r.Memory.Add(2 * int64(len(name))); err != nil {
			return err
		}
	}
	r.hasAbsent = r.hasAbsent || r.builder.Rows > 0
	return r.builder.AddColumn(name)
}

// rejectValue skips the next value and rejects the current row. The error is deferred, because the options that
// decide whether it is fatal may follow the rows.
func (r *Reader) rejectValue(depth int, format string, args ...any) error {
	if _, err := r.ReadRaw(depth); err != nil {
		return err
	}
	return r.builder.RejectRow(r.builder.Rows, fault.New(fault.Unprocessable, format, args...))
}

// expandNullObjects makes a null in place of an object a missing value in each of the object's columns, including
// those of fields. In training it then removes the column that held only those nulls.
func (r *Reader) expandNullObjects(fields []table.Field) error {
	builder := r.builder
	var parents map[string]int
	for j := range builder.Columns {
		kinds := builder.Columns[j].Kinds
		if !slices.ContainsFunc(kinds, isPresent) && slices.Contains(kinds, table.EmptyCell) {
			if parents == nil {
				parents = map[string]int{}
			}
			parents[builder.Names[j]] = j
		}
	}
	if parents == nil {
		return nil
	}
	for _, f := range fields {
		if len(findAncestors(f.Name, parents)) > 0 && !slices.Contains(builder.Names, f.Name) {
			if err := builder.AddColumn(f.Name); err != nil {
				return err
			}
		}
	}
	isParent := make([]bool, len(builder.Columns))
	for j, name := range builder.Names {
		for _, parent := range findAncestors(name, parents) {
			isParent[parent] = true
			copyNulls(builder.Columns[j].Kinds, builder.Columns[parent].Kinds)
		}
	}
	if fields == nil {
		builder.Names, builder.Columns = deleteMarked(builder.Names, isParent), deleteMarked(builder.Columns, isParent)
	}
	return nil
}

func deleteMarked[T any](values []T, isMarked []bool) (retained []T) {
	for i, value := range values {
		if !isMarked[i] {
			retained = append(retained, value)
		}
	}
	return retained
}

func isPresent(k table.CellKind) bool { return k != table.EmptyCell && k != table.AbsentCell }

// findAncestors returns the value in parents of each prefix of name that ends before a dot.
func findAncestors(name string, parents map[string]int) (ancestors []int) {
	for i := range min(len(name), maxPathBytes) {
		if name[i] != '.' {
			continue
		}
		if j, ok := parents[name[:i]]; ok {
			ancestors = append(ancestors, j)
		}
	}
	return ancestors
}

func copyNulls(child, parent []table.CellKind) {
	for row, k := range parent {
		if k == table.EmptyCell && child[row] == table.AbsentCell {
			child[row] = table.EmptyCell
		}
	}
}
