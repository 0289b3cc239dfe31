// Package json reads rows from JSON and JSON Lines.
//
// jsontext validates the less common tokens, but its Decoder is not used: it rejects the NaN that Python
// writes for a missing value, buffers tokens of any length, and takes twice as long to skip rows of numbers as
// this package takes to parse them.
package json

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// MaxMembers is the number of members allowed in an envelope regardless of the column limit.
const MaxMembers = 100

// Member is one member of a JSON envelope.
type Member struct {
	Name  string
	Value []byte // raw JSON
}

// A Reader reads an envelope, an array of rows or JSON Lines in one pass. Raw cells do not depend on options,
// so rows can precede the envelope's other members.
type Reader struct {
	Scanner
	builder *table.Builder
	size    int64
	Members []Member
	HasRows bool
	// shape is the first byte of the first row: { or [, or 0 for a scalar.
	shape     byte
	keys      keyCache
	hasAbsent bool
	// lastRowBytes is the length of the previous row's text.
	lastRowBytes int
	// path is the dotted prefix of the object being read. cellCount counts the current row's cells, and
	// nextColumn is the expected column of its next key.
	path                  []byte
	cellCount, nextColumn int
	// sparseColumns counts toward maxSparseColumns, and skippedKey is the first key beyond it.
	sparseColumns int
	skippedKey    string
	// mayBeColumnOriented is true if every member of the first JSON line is an object.
	mayBeColumnOriented bool
}

// Detect reports whether head is the start of JSON, as opposed to a CSV field that starts with a bracket.
func Detect(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	if len(head) == 0 || head[0] != '[' {
		return len(head) > 0 && head[0] == '{'
	}
	head = bytes.TrimLeft(head[1:], " \t\r\n")
	return len(head) == 0 || strings.IndexByte(`{["]-0123456789`, head[0]) >= 0 ||
		slices.ContainsFunc([]string{"true", "false", "null", "NaN"}, func(word string) bool { return strings.HasPrefix(table.UnsafeString(head), word) })
}

// Reset prepares r to read body into builder. It keeps the buffer and the key cache of earlier requests.
func (r *Reader) Reset(body io.Reader, builder *table.Builder) {
	window := stream.Window{Data: r.Data[:0], Source: body, Memory: builder.Memory}
	*r = Reader{Window: window, Limits: builder.Limits, builder: builder, keys: r.keys}
}

// Read parses the whole body. size is its length in bytes, or -1 if unknown.
func (r *Reader) Read(size int64) error {
	r.size = size
	r.builder.Positions.Unit = "instance"
	var err error
	rest := bytes.TrimLeft(r.Data[r.Pos:], " \t\r\n")
	switch {
	case rest[0] == '{':
		err = r.readFirstObject()
	case bytes.IndexAny(bytes.TrimLeft(rest[1:], " \t\r\n"), "{[]") == 0:
		r.Peek()
		err = r.readInstances(1)
	default:
		err = r.readLines()
	}
	if err != nil {
		return err
	}
	if _, err := r.peekWithRefill(); err != nil || r.Pos == len(r.Data) {
		return err
	}
	r.expected = "to end"
	return r.SyntaxError()
}

// readFirstObject reads an envelope, or the first row of JSON Lines and then the rest.
func (r *Reader) readFirstObject() error {
	r.Peek()
	line := r.lines + 1
	if err := r.ForEachElement('}', r.readMember); err != nil {
		return err
	}
	if b, err := r.peekWithRefill(); err != nil || b != '{' || r.HasRows {
		return err
	}
	if err := r.UseMembersAsRow(line); err != nil {
		return err
	}
	return r.readLines()
}

func (r *Reader) readMember() error {
	var m Member
	isRows := false
	err := r.readWithRefill(func() error {
		name, err := r.ReadName()
		isRows = string(name) == "instances" && r.Peek() != 'n'
		if isRows || err != nil {
			return err
		}
		m.Name = string(name)
		m.Value, err = r.ReadRaw(1)
		return err
	}, nil)
	switch {
	case err != nil || m.Name == "instances":
		return err
	case isRows && r.HasRows:
		return fault.New(fault.Invalid, "instances is given twice")
	case isRows && r.Peek() != '[':
		return fault.New(fault.Invalid, `instances must be a list of rows, such as [{"x": 1}] or [[1, 2]]`)
	case isRows:
		return r.readInstances(2)
	case len(r.Members) >= max(r.Limits.Columns, MaxMembers):
		return r.Limits.ColumnsError("the JSON object")
	}
	r.Members = append(r.Members, Member{m.Name, bytes.Clone(m.Value)})
	if len(m.Name)+len(m.Value) > 1024 {
		return r.Memory.Add(int64(len(m.Name) + len(m.Value)))
	}
	return nil
}

// UseMembersAsRow converts Members to the first row of a JSON Lines file, at the given line.
func (r *Reader) UseMembersAsRow(line int) error {
	r.HasRows, r.shape, r.builder.Positions.Unit = true, '{', "line"
	r.builder.Positions.Add(0, line)
	r.mayBeColumnOriented = len(r.Members) > 0 && !slices.ContainsFunc(r.Members, func(m Member) bool { return m.Value[0] != '{' })
	body := r.Scanner
	defer func() { r.Scanner = body }()
	for _, m := range r.Members {
		r.Scanner = Scanner{Data: m.Value, EOF: true, Limits: body.Limits, Memory: body.Memory}
		err := r.parseValue([]byte(m.Name), nil, 1)
		if fault.KindOf(err) == fault.TooLarge && r.mayBeColumnOriented {
			return newColumnOrientedError()
		}
		if err != nil {
			return err
		}
	}
	r.Members, r.builder.Rows = nil, 1
	return nil
}

// readInstances reads an array of rows at the given nesting depth.
func (r *Reader) readInstances(depth int) error {
	r.HasRows = true
	return r.ForEachElement(']', func() error { return r.readRow(depth) })
}

func (r *Reader) readLines() error {
	r.HasRows, r.builder.Positions.Unit = true, "line"
	for {
		if b, err := r.peekWithRefill(); err != nil || b != '{' && b != '[' {
			return err
		}
		r.builder.Positions.Add(r.builder.Rows, r.lines+1)
		if err := r.readRow(0); err != nil {
			return err
		}
	}
}

func (r *Reader) readRow(depth int) error {
	builder, startOffset := r.builder, r.Offset
	if builder.Rows > 0 {
		if err := builder.EnsureCapacity(builder.Rows+1, table.EstimateRows(builder.Rows, startOffset+int64(r.Pos), r.size)); err != nil {
			return err
		}
	}
	// A row that crosses the end of the window is parsed twice, which is a large part of the work for long rows.
	if !r.EOF && len(r.Data)-r.Pos < r.lastRowBytes+r.lastRowBytes/8 {
		if err := r.Refill(); err != nil {
			return err
		}
	}
	rowOffset := r.Offset + int64(r.Pos)
	err := r.readWithRefill(func() error { return r.parseRow(depth + 1) }, func() {
		for j := range builder.Columns {
			builder.Columns[j].UndoRow(builder.Rows)
		}
	})
	builder.Rows++
	r.lastRowBytes = int(r.Offset + int64(r.Pos) - rowOffset)
	if err == nil && r.Offset != startOffset {
		return builder.UpdateReservation()
	}
	return err
}

func (r *Reader) parseRow(depth int) error {
	shape := r.Peek()
	if shape != '{' && shape != '[' {
		shape = 0
	}
	if r.builder.Rows == 0 {
		r.shape = shape
	}
	switch {
	case shape != 0 && depth > r.Limits.JSONDepth:
		return r.newDepthError()
	case shape != r.shape:
		r.padRow()
		return r.rejectValue(depth-1, "%s has another shape than the first row; make every row an object, or every row a list", r.describeRow())
	case shape == '{':
		return r.parseObject(depth)
	case shape == '[':
		return r.parseList(depth)
	}
	return r.parseElement(0, depth)
}

func (r *Reader) describeRow() string { return r.builder.Positions.Describe(r.builder.Rows) }

func (r *Reader) parseList(depth int) error {
	r.Pos++
	count := 0
	for !r.consumeByte(']') {
		if count > 0 && !r.consumeByte(',') {
			return r.Expect("a comma or ]")
		}
		runLength, err := r.readNumberRun(count, false)
		if runLength == 0 && err == nil {
			runLength, err = 1, r.parseElement(count, depth)
		}
		if err != nil {
			return err
		}
		count += runLength
	}
	if count < len(r.builder.Columns) {
		r.padRow()
	}
	return nil
}

func (r *Reader) parseElement(j, depth int) error {
	builder := r.builder
	if j == len(builder.Columns) {
		if err := r.addColumn(""); err != nil {
			return err
		}
	}
	return r.ReadCell(&builder.Columns[j], depth)
}
