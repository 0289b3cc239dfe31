// Package logformat defines the binary format of the prediction log: blocks of records, and the index
// from a record's key to its block.
//
// A database row per prediction would cost about a third of the prediction itself, and an index on
// random ids would rewrite a page per row. The log is therefore a log-structured merge tree: each
// flush appends blocks and one immutable run of index pages, and small runs are merged later.
package logformat

import (
	"encoding/binary"
	"errors"
)

// BlockBytes is the size at which a block is closed. It trades the number of database rows against
// the bytes that are read to find one record.
const BlockBytes = 16 << 10

// ErrTruncated reports stored data that ends inside a value.
var ErrTruncated = errors.New("decode prediction log: the data is truncated")

// Kind states which metrics a record counts toward.
type Kind int64

const (
	// Primary counts toward the metrics of its version.
	Primary Kind = iota
	// Control is the live version's prediction of a row that the canary answered. It serves only to compare the two.
	Control
)

// Record is one logged prediction. ID, Inputs and Outputs are opaque.
type Record struct {
	// Key is a uniformly distributed hash of ID.
	Key int64
	// Time is in microseconds since the Unix epoch.
	Time                int64
	Version             int64
	Kind                Kind
	ID, Inputs, Outputs []byte
}

// AppendRecord appends r to a block.
func AppendRecord(block []byte, r *Record) []byte {
	block = binary.LittleEndian.AppendUint64(block, uint64(r.Key))
	block = binary.LittleEndian.AppendUint64(block, uint64(r.Time))
	block = binary.AppendUvarint(block, uint64(r.Version))
	block = binary.AppendUvarint(block, uint64(r.Kind))
	return AppendBytes(AppendBytes(AppendBytes(block, r.ID), r.Inputs), r.Outputs)
}

// AppendBytes appends a value with its length as a prefix.
func AppendBytes[T string | []byte](data []byte, value T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(value))), value...)
}

// ForEachRecord calls visit with each record of a block. The record's slices alias the block.
func ForEachRecord(block []byte, visit func(Record)) error {
	d := Decoder{Data: block}
	for len(d.Data) > 0 {
		r := Record{
			Key: int64(d.ReadUint64()), Time: int64(d.ReadUint64()), Version: int64(d.readUvarint()), Kind: Kind(d.readUvarint()),
			ID: d.ReadBytes(), Inputs: d.ReadBytes(), Outputs: d.ReadBytes(),
		}
		if d.Err != nil {
			return d.Err
		}
		visit(r)
	}
	return nil
}

// Decoder consumes values from Data. Past the end it sets Err and returns zero values.
type Decoder struct {
	Data []byte
	Err  error
}

// ReadUint64 reads a little-endian integer.
func (d *Decoder) ReadUint64() uint64 {
	if data := d.consume(8); data != nil {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}

// ReadBytes reads a value that AppendBytes wrote.
func (d *Decoder) ReadBytes() []byte { return d.consume(d.readUvarint()) }

func (d *Decoder) readUvarint() uint64 {
	value, length := binary.Uvarint(d.Data)
	d.consume(uint64(max(length, 1)))
	return value
}

func (d *Decoder) consume(length uint64) []byte {
	if length > uint64(len(d.Data)) {
		d.Data, d.Err = nil, ErrTruncated
		return nil
	}
	data := d.Data[:length:length]
	d.Data = d.Data[length:]
	return data
}
