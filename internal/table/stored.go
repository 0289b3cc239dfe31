package table

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"
)

// The stored format is: storedMagic, whose last byte is the version; the header length as a uint64; the
// header, a storedTable in JSON; then each column's Numbers (in encoded blocks), Codes and Offsets. All values
// are little-endian. The encoding is deterministic.
const storedMagic = "RDLT\x01"

// maxReadAhead bounds the bytes that ReadFrom allocates before it has read them.
const maxReadAhead = 32 << 20

type storedTable struct {
	Rows     int             `json:"Rows"`
	Warnings []string        `json:"Warnings"`
	Places   SourcePositions `json:"Places"`
	Columns  []storedColumn  `json:"Columns"`
}

type storedColumn struct {
	Field      Field    `json:"Field"`
	Levels     []string `json:"Levels"`
	Problem    string   `json:"Problem"`
	Decimals   int      `json:"Decimals"`
	HasNumbers bool     `json:"HasNumbers"`
	HasCodes   bool     `json:"HasCodes"`
	HasOffsets bool     `json:"HasOffsets"`
}

// WriteTo writes the table in the stored format.
func (t *Table) WriteTo(w io.Writer) (int64, error) {
	stored := storedTable{Rows: t.Rows, Warnings: t.Warnings, Places: t.positions}
	for _, c := range t.Columns {
		stored.Columns = append(stored.Columns, storedColumn{c.Field, c.Levels, c.ParseError, c.Decimals,
			len(c.Numbers) > 0, len(c.Codes) > 0, len(c.Offsets) > 0})
	}
	header, err := json.Marshal(stored)
	if err != nil {
		return 0, err
	}
	var written int64
	write := func(parts ...[]byte) {
		for _, part := range parts {
			if len(part) > 0 && err == nil {
				var n int
				n, err = w.Write(part)
				written += int64(n)
			}
		}
	}
	write(binary.LittleEndian.AppendUint64([]byte(storedMagic), uint64(len(header))), header)
	scratch := make([]int32, min(t.Rows, blockSize))
	for _, c := range t.Columns {
		for block := range slices.Chunk(c.Numbers, blockSize) {
			encoding, data := encodeBlock(block, scratch)
			write([]byte{encoding}, data)
		}
		write(asBytes(c.Codes), asBytes(c.Offsets))
	}
	return written, err
}

// ReadFrom reads a table that WriteTo wrote.
func ReadFrom(r io.Reader) (*Table, error) {
	stored, err := readHeader(r)
	if err != nil {
		return nil, fmt.Errorf("read stored table: %w", err)
	}
	t := &Table{Rows: stored.Rows, Warnings: stored.Warnings, positions: stored.Places}
	for _, s := range stored.Columns {
		c, err := s.read(r, stored.Rows)
		if err != nil {
			return nil, fmt.Errorf("read stored table: column %q: %w", s.Field.Name, err)
		}
		t.Columns = append(t.Columns, c)
	}
	return t, nil
}

func readHeader(r io.Reader) (stored storedTable, err error) {
	head, err := readValues[byte](r, len(storedMagic)+8)
	if err != nil {
		return stored, err
	}
	length, known := bytes.CutPrefix(head, []byte(storedMagic))
	if !known {
		return stored, fmt.Errorf("unknown format %q", head[:len(storedMagic)])
	}
	header, err := readValues[byte](r, int(binary.LittleEndian.Uint64(length)))
	if err != nil {
		return stored, err
	}
	err = json.Unmarshal(header, &stored)
	return stored, err
}

func (s *storedColumn) read(r io.Reader, rows int) (c *Column, err error) {
	c = &Column{Field: s.Field, Levels: s.Levels, ParseError: s.Problem, Decimals: s.Decimals}
	if s.HasNumbers {
		c.Numbers, err = readIncrementally(rows, func(dst []float64) error { return decodeBlocks(dst, r) })
		if err != nil {
			return nil, err
		}
	}
	if s.HasCodes {
		c.Codes, err = readValues[int32](r, rows)
		if err != nil {
			return nil, err
		}
	}
	if s.HasOffsets {
		c.Offsets, err = readValues[int32](r, rows)
		if err != nil {
			return nil, err
		}
	}
	coded := c.Type == Text || c.Type == Invalid
	if coded && len(c.Codes) != rows || !coded && len(c.Numbers) != rows {
		return nil, fmt.Errorf("a column of type %q has %d numbers and %d codes, expected %d", c.Type, len(c.Numbers), len(c.Codes), rows)
	}
	if slices.ContainsFunc(c.Codes, func(code int32) bool { return code < -1 || int(code) >= len(c.Levels) }) {
		return nil, fmt.Errorf("a code is outside the range [-1, %d)", len(c.Levels))
	}
	return c, nil
}

func readValues[T byte | int32](r io.Reader, n int) ([]T, error) {
	return readIncrementally(n, func(dst []T) error { return readInto(dst, r) })
}

func readInto[T byte | int32 | float64](dst []T, r io.Reader) error {
	_, err := io.ReadFull(r, asBytes(dst))
	return err
}

// readIncrementally reads n values, growing the slice geometrically. Each call to fill but the last covers a
// multiple of blockSize values.
func readIncrementally[T any](n int, fill func(dst []T) error) ([]T, error) {
	var values []T
	for len(values) < n {
		length := len(values)
		grown := make([]T, min(n, max(maxReadAhead/8, 4*length)))
		copy(grown, values)
		if err := fill(grown[length:]); err != nil {
			return nil, err
		}
		values = grown
	}
	return values, nil
}

// asBytes views values as bytes, which are little-endian on amd64 and arm64.
func asBytes[T byte | int32 | float64](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

// Write time is proportional to size, and most numbers have at most nine digits. So a block of numbers is
// stored as int32 multiples of a power of ten where that is lossless. A block's first byte is its number of
// decimals, or rawBlock.
const (
	blockSize        = 4096
	maxBlockDecimals = 15
	rawBlock         = 0xff

	encodedNaN          = math.MinInt32
	encodedNegativeZero = math.MinInt32 + 1
)

// encodeBlock returns a block's first byte and its data, which aliases block or scratch.
func encodeBlock(block []float64, scratch []int32) (encoding byte, data []byte) {
	scratch = scratch[:len(block)]
	for decimals := range maxBlockDecimals + 1 {
		if scaleToInt32(scratch, block, math.Pow10(decimals)) {
			return byte(decimals), asBytes(scratch)
		}
	}
	return rawBlock, asBytes(block)
}

func scaleToInt32(dst []int32, block []float64, scale float64) bool {
	for i, value := range block {
		multiple := int32(math.RoundToEven(value * scale)) // An overflowed result fails the round-trip check below.
		switch {
		case multiple > encodedNegativeZero && math.Float64bits(float64(multiple)/scale) == math.Float64bits(value):
			dst[i] = multiple
		case math.IsNaN(value):
			dst[i] = encodedNaN
		case value == 0:
			dst[i] = encodedNegativeZero
		default:
			return false
		}
	}
	return true
}

// decodeBlocks fills dst from consecutive blocks.
func decodeBlocks(dst []float64, r io.Reader) error {
	scratch := make([]int32, min(len(dst), blockSize))
	for block := range slices.Chunk(dst, blockSize) {
		var encoding [1]byte
		err := readInto(encoding[:], r)
		switch {
		case err != nil:
		case encoding[0] == rawBlock:
			err = readInto(block, r)
		case encoding[0] <= maxBlockDecimals:
			err = readInto(scratch[:len(block)], r)
			scaleFromInt32(block, scratch, math.Pow10(int(encoding[0])))
		default:
			err = fmt.Errorf("unknown block encoding %d", encoding[0])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func scaleFromInt32(block []float64, multiples []int32, scale float64) {
	for i := range block {
		switch multiples[i] {
		case encodedNaN:
			block[i] = math.NaN()
		case encodedNegativeZero:
			block[i] = math.Copysign(0, -1)
		default:
			block[i] = float64(multiples[i]) / scale
		}
	}
}
