package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/radialine/radialine/internal/table"
)

// maxUncountedText is the number of text bytes that a page may add between limit checks.
const maxUncountedText = 1 << 20

// decode adds exactly count values to c.
func (r *pageReader) decode(c *table.RawColumn, encoding format.Encoding, page []byte, count int) error {
	physical := r.field.Type.V
	switch {
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // Older files use it.
		return r.decodeIndexes(c, page, count)
	case physical == format.Boolean:
		return r.decodeBooleans(c, encoding, page, count)
	case encoding == format.Plain && physical == format.ByteArray:
		return r.decodeLengthPrefixed(c, page, count)
	case encoding == format.Plain || encoding == format.ByteStreamSplit:
		return r.decodeFixed(c, page, count, encoding == format.ByteStreamSplit)
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		return r.decodeDeltaIntegers(c, page, count)
	case encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		return r.decodeDeltaByteArrays(c, page, count, encoding == format.DeltaByteArray)
	}
	return newUnsupportedError("the encoding " + encoding.String())
}

// valueWidth returns the bytes in each value, or 0 if that varies.
func (r *pageReader) valueWidth() int {
	switch r.field.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(r.field.TypeLength.V)
	}
	return 0
}

func (r *pageReader) decodeIndexes(c *table.RawColumn, page []byte, count int) (err error) {
	if len(page) == 0 || page[0] > 32 {
		return errCorrupt
	}
	r.numbers, err = decodeRuns(r.numbers[:0], page[1:], int(page[0]), count)
	if err != nil {
		return err
	}
	for _, i := range r.numbers {
		if i >= uint64(len(r.dictionary.Kinds)) {
			return errCorrupt
		}
		k := r.dictionary.Kinds[i]
		if k != table.TextCell {
			c.Add(k, r.dictionary.Values[i])
			continue
		}
		c.AddVerbatim([]byte(r.entries[i]))
		if err := r.reserveText(maxUncountedText); err != nil {
			return err
		}
	}
	return nil
}

func (r *pageReader) decodeBooleans(c *table.RawColumn, encoding format.Encoding, page []byte, count int) (err error) {
	if encoding == format.Plain {
		r.numbers, err = appendPacked(r.numbers[:0], page, 1, count)
	} else {
		page, _, err = cutLengthPrefixed(page)
		if err != nil {
			return err
		}
		r.numbers, err = decodeRuns(r.numbers[:0], page, 1, count)
	}
	if err != nil {
		return err
	}
	var value [1]byte
	for _, bit := range r.numbers {
		value[0] = byte(bit)
		r.convert(c, value[:])
	}
	return nil
}

func (r *pageReader) decodeLengthPrefixed(c *table.RawColumn, page []byte, count int) (err error) {
	for range count {
		var value []byte
		value, page, err = cutLengthPrefixed(page)
		if err != nil {
			return err
		}
		r.convert(c, value)
	}
	return nil
}

// decodeFixed decodes fixed-width values, in BYTE_STREAM_SPLIT layout if split is true.
func (r *pageReader) decodeFixed(c *table.RawColumn, page []byte, count int, split bool) error {
	width := r.valueWidth()
	if width <= 0 || count > len(page)/width {
		return errCorrupt
	}
	var gathered []byte
	for i := range count {
		value := page[i*width : (i+1)*width]
		if split {
			gathered = gathered[:0]
			for b := range width {
				gathered = append(gathered, page[b*count+i])
			}
			value = gathered
		}
		r.convert(c, value)
	}
	return nil
}

func (r *pageReader) decodeDeltaIntegers(c *table.RawColumn, page []byte, count int) (err error) {
	r.numbers, _, err = decodeDeltas(r.numbers[:0], page, count)
	if err != nil {
		return err
	}
	value := make([]byte, 8)
	for _, n := range r.numbers {
		binary.LittleEndian.PutUint64(value, n)
		r.convert(c, value[:r.valueWidth()])
	}
	return nil
}

// decodeDeltaByteArrays decodes DELTA_LENGTH_BYTE_ARRAY, or DELTA_BYTE_ARRAY if hasPrefixes is true.
func (r *pageReader) decodeDeltaByteArrays(c *table.RawColumn, page []byte, count int, hasPrefixes bool) (err error) {
	prefixes := make([]uint64, count)
	if hasPrefixes {
		prefixes, page, err = decodeDeltas(prefixes[:0], page, count)
		if err != nil {
			return err
		}
	}
	r.numbers, page, err = decodeDeltas(r.numbers[:0], page, count)
	if err != nil {
		return err
	}
	var value []byte
	for i, n := range r.numbers {
		prefix, length := int(uint32(prefixes[i])), int(uint32(n))
		if prefix > len(value) || length > len(page) || r.valueWidth() != 0 && prefix+length != r.valueWidth() {
			return errCorrupt
		}
		value = append(value[:prefix], page[:length]...)
		page = page[length:]
		r.convert(c, value)
		if r.file.pageBytes.Add(int64(prefix)) > r.file.Limits.Decompressed {
			return r.file.Limits.DecompressedError()
		}
		if err := r.reserveText(maxUncountedText); err != nil {
			return err
		}
	}
	return nil
}

// decodeRuns decodes count values in Parquet's RLE/bit-packing hybrid encoding.
func decodeRuns(dst []uint64, data []byte, bits, count int) (_ []uint64, err error) {
	dst = slices.Grow(dst, count)
	for len(dst) < count {
		header, n := binary.Uvarint(data)
		if n <= 0 || header >= 1<<32 {
			return nil, errCorrupt
		}
		length, remaining := int(header>>1), count-len(dst)
		data = data[n:]
		if header&1 == 1 {
			dst, err = appendPacked(dst, data, bits, min(8*length, remaining))
			if err != nil {
				return nil, err
			}
			data = data[min(length*bits, len(data)):]
			continue
		}
		var value [8]byte
		n = (bits + 7) / 8
		if n > len(data) {
			return nil, errCorrupt
		}
		data = data[copy(value[:], data[:n]):]
		for range min(length, remaining) {
			dst = append(dst, binary.LittleEndian.Uint64(value[:]))
		}
	}
	return dst, nil
}

// appendPacked decodes count bit-packed values of the given width, least significant bit first.
func appendPacked(dst []uint64, data []byte, bits, count int) ([]uint64, error) {
	if bits > 64 || (bits*count+7)/8 > len(data) {
		return nil, errCorrupt
	}
	var tail [9]byte
	for i := range count {
		window, shift := data[i*bits/8:], i*bits%8
		if len(window) < len(tail) {
			copy(tail[:], window)
			window = tail[:]
		}
		value := binary.LittleEndian.Uint64(window)>>shift | uint64(window[8])<<(64-shift)
		dst = append(dst, value&(1<<bits-1))
	}
	return dst, nil
}

// decodeDeltas reads count values of DELTA_BINARY_PACKED, and returns the data that follows them.
func decodeDeltas(dst []uint64, data []byte, count int) (_ []uint64, rest []byte, err error) {
	const maxBlockSize = 1 << 20
	var header [4]uint64 // block size, miniblocks in a block, count, first value
	for i := range header {
		n := 0
		header[i], n = binary.Uvarint(data)
		if n <= 0 {
			return nil, nil, errCorrupt
		}
		data = data[n:]
	}
	block, miniblocks := header[0], header[1]
	if block > maxBlockSize || miniblocks == 0 || block < miniblocks || header[2] != uint64(count) {
		return nil, nil, errCorrupt
	}
	dst = append(slices.Grow(dst, count), unzigzag(header[3]))
	for len(dst) < count && err == nil {
		dst, data, err = appendDeltaBlock(dst, data, int(miniblocks), int(block/miniblocks), count)
	}
	return dst, data, err
}

func appendDeltaBlock(dst []uint64, data []byte, miniblocks, miniblockSize, count int) (_ []uint64, rest []byte, err error) {
	minDelta, n := binary.Uvarint(data)
	if n <= 0 || len(data) < n+miniblocks {
		return nil, nil, errCorrupt
	}
	widths, data := data[n:n+miniblocks], data[n+miniblocks:]
	for i := 0; i < miniblocks && len(dst) < count; i++ {
		first := len(dst)
		dst, err = appendPacked(dst, data, int(widths[i]), min(miniblockSize, count-first))
		if err != nil {
			return nil, nil, err
		}
		for index := first; index < len(dst); index++ {
			dst[index] += dst[index-1] + unzigzag(minDelta)
		}
		data = data[min(miniblockSize*int(widths[i])/8, len(data)):]
	}
	return dst, data, nil
}

func unzigzag(n uint64) uint64 { return n>>1 ^ -(n & 1) }
