// Package inference reads and writes the wire format of the Open Inference Protocol, with its binary tensor extension.
package inference

import (
	stdjson "encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/json"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// Request is an inference request of the Open Inference Protocol: a JSON object with the member
// "inputs", and after it the bytes of those inputs that use the binary tensor extension.
type Request struct {
	json.Scanner
	inputs  []*tensor
	members []json.Member
	// binary holds the bytes not yet assigned to an input.
	binary  []byte
	buffers *requestBuffers
}

// requestBuffers holds a request's body and cells. Small requests return it to requestPool.
type requestBuffers struct {
	body  []byte
	cells table.RawColumn
}

var requestPool = sync.Pool{New: func() any { return new(requestBuffers) }}

// ReadRequest reads a request and validates each input's shape against its data. jsonLength is the length of
// the JSON part, or -1 for the whole body. The other arguments are as for ingest.Open.
func ReadRequest(body io.Reader, size, jsonLength int64, limits table.Limits, reserve func(bytes int64) error) (*Request, error) {
	m, memory := &table.MemoryTracker{Reserve: reserve}, requestPool.Get().(*requestBuffers)
	data, err := stream.ReadAll(memory.body, body, size, m)
	memory.body = data
	switch {
	case err != nil:
		return nil, err
	case jsonLength > int64(len(data)):
		return nil, fault.New(fault.Invalid, "Inference-Header-Content-Length is %d, but the body has only %d bytes", jsonLength, len(data))
	case jsonLength < 0:
		jsonLength = int64(len(data))
	}
	t := &Request{Data: data[:jsonLength], EOF: true, Limits: limits, Memory: m, binary: data[jsonLength:], buffers: memory}
	if err := t.readRequest(); errors.Is(err, json.ErrSyntax) {
		return nil, t.SyntaxError()
	} else if err != nil {
		return nil, err
	}
	return t, nil
}

// Release lets later requests reuse the memory. Calling it is optional. No value that the Request returned may
// be used afterwards.
func (r *Request) Release() {
	m := r.buffers
	if cap(m.body)+table.BytesPerCell*cap(m.cells.Values) <= stream.MaxPooledBytes {
		requestPool.Put(m)
	}
}

// Envelope returns the request's members other than "inputs".
func (r *Request) Envelope() []json.Member { return r.members }

func (r *Request) readRequest() error {
	err := r.readObject(func(name string) error {
		if name == "inputs" {
			return r.readArray(r.readInput)
		}
		value, err := r.ReadRaw(1)
		r.members = append(r.members, json.Member{Name: name, Value: value})
		return err
	})
	r.Peek()
	switch {
	case err != nil:
		return err
	case r.Pos < len(r.Data):
		return r.Expect("to end, or the header Inference-Header-Content-Length if binary data follows")
	case len(r.inputs) == 0:
		return fault.New(fault.Invalid, `the request has no "inputs"; give a list of tensors, each with name, shape, datatype and data`)
	case len(r.binary) > 0:
		return fault.New(fault.Invalid, "the body has %d more bytes than the inputs' binary_data_size add up to", len(r.binary))
	}
	return nil
}

// readObject calls member with the scanner at each member's value.
func (r *Request) readObject(member func(name string) error) error {
	if r.Peek() != '{' {
		return r.Expect("an object")
	}
	seen := make([]string, 0, 8)
	return r.ForEachElement('}', func() error {
		name, err := r.ReadName()
		switch {
		case err != nil:
			return err
		case slices.Contains(seen, table.UnsafeString(name)):
			return fault.New(fault.Invalid, "the member %q is given twice", fault.Truncate(string(name)))
		case len(seen) == json.MaxMembers:
			return fault.New(fault.Invalid, "an object of the request has more than %d members", json.MaxMembers)
		}
		seen = append(seen, string(name))
		return member(seen[len(seen)-1])
	})
}

func (r *Request) readArray(element func() error) error {
	if r.Peek() != '[' {
		return r.Expect("a list")
	}
	return r.ForEachElement(']', element)
}

func (r *Request) readInput() error {
	const overhead = 512 // a tensor, and its name in an index
	if len(r.inputs) == r.Limits.Columns {
		return r.Limits.ColumnsError("the request")
	}
	if err := r.Memory.Add(overhead); err != nil {
		return err
	}
	in := &tensor{}
	r.inputs = append(r.inputs, in)
	if err := r.readObject(func(name string) error { return r.readInputMember(in, name) }); err != nil {
		return err
	}
	if err := r.assignBinaryData(in); err != nil {
		return err
	}
	return in.check()
}

func (r *Request) readInputMember(in *tensor, name string) error {
	const depth, maxLength = 3, 1 << 20
	if name == "data" && r.Peek() == '[' {
		in.hasData = true
		if err := r.readArray(func() error { return r.readRowOrCell(in) }); err != nil {
			return err
		}
		return r.Memory.Add(2 * int64(len(in.cells.Text)))
	}
	value, err := r.ReadRaw(depth)
	target, expectedType := in.getMemberTarget(name)
	if err == nil && target != nil && (len(value) > maxLength || stdjson.Unmarshal(value, target) != nil) {
		return fault.New(fault.Invalid, "input %d: %s must be %s, not %s", len(r.inputs), name, expectedType, fault.Truncate(string(value)))
	}
	return err
}

// getMemberTarget returns where to decode a member of an input and what it must hold, or nil to ignore it.
func (in *tensor) getMemberTarget(name string) (target any, expectedType string) {
	switch name {
	case "name":
		return &in.name, "a string"
	case "datatype":
		return &in.datatype, "a string"
	case "shape":
		return &in.shape, "a list of sizes"
	case "parameters":
		return &in.parameters, "an object, in which binary_data_size is a count of bytes"
	case "data": // An array is read by readInputMember, so only null is valid here.
		return new([]struct{}), "a list"
	}
	return nil, ""
}

// readRowOrCell reads an element of "data", which is flat or a list of rows.
func (r *Request) readRowOrCell(in *tensor) error {
	if r.Peek() != '[' {
		return r.readCell(&in.cells)
	}
	before := len(in.cells.Kinds)
	err := r.readArray(func() error { return r.readCell(&in.cells) })
	in.nestedRows++
	if in.nestedRows == 1 {
		in.nestedWidth = len(in.cells.Kinds) - before
	}
	in.ragged = in.ragged || len(in.cells.Kinds) != in.nestedRows*in.nestedWidth
	return err
}

// readCell grows c as values arrive, because the shape may be wrong or may follow the data.
func (r *Request) readCell(c *table.RawColumn) error {
	const depth = 5
	count := len(c.Kinds)
	if count == cap(c.Kinds) {
		capacity := min(4*count+4, count+1+(len(r.Data)-r.Pos)/2) // A value and its comma take two bytes or more.
		if err := r.Memory.Add(int64(capacity-count) * table.BytesPerCell); err != nil {
			return err
		}
		c.Grow(capacity)
	}
	return r.ReadCell(c, depth)
}

func (r *Request) assignBinaryData(in *tensor) error {
	size := in.parameters.BinarySize
	switch {
	case (size != nil) == in.hasData:
		return in.newInvalidError("needs either data or the parameter binary_data_size")
	case size == nil:
		return nil
	case *size > uint64(len(r.binary)):
		return in.newInvalidError("has binary_data_size %d, but only %d bytes are left after the JSON, whose length Inference-Header-Content-Length must give",
			*size, len(r.binary))
	}
	in.binary, r.binary = r.binary[:*size], r.binary[*size:]
	return nil
}
