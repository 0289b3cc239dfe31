package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/radialine/radialine/internal/table"
)

// A pageReader reads one flat column's pages into cells.
type pageReader struct {
	file    *parquetFile
	field   *format.SchemaElement
	column  *table.RawColumn
	convert converter
	codec   format.CompressionCodec
	zstd    *zstd.Decoder
	// dictionary holds the current chunk's distinct values, and entries the text of each.
	dictionary table.RawColumn
	entries    []string
	// Scratch buffers for one page.
	decompressed    []byte
	levels, numbers []uint64
	// The reserved memory, and the text bytes already counted against the decompression limit.
	scratchReserved, textReserved, textCounted int64
}

func (r *pageReader) release() {
	if r.zstd != nil {
		r.zstd.Close()
	}
	_ = r.file.Memory.Add(-r.scratchReserved) // Releasing cannot fail.
}

func (r *pageReader) readChunk(ctx context.Context, chunk *format.ColumnMetaData, rows int) error {
	start := chunk.DataPageOffset
	offset := chunk.DictionaryPageOffset
	if offset > 0 && (offset < start || start == 0) {
		start = offset
	}
	if start < 0 || start > int64(len(r.file.data)) {
		return errCorrupt
	}
	r.codec = chunk.Codec
	r.dictionary.Reset()
	rest := r.file.data[start:]
	for end := len(r.column.Kinds) + rows; len(r.column.Kinds) < end && ctx.Err() == nil; {
		var header format.PageHeader
		n, err := decodeThrift(rest, &header, r.file.Memory)
		if err != nil {
			return err
		}
		size := int(header.CompressedPageSize)
		if size < 0 || size > len(rest)-n || header.UncompressedPageSize < 0 {
			return errCorrupt
		}
		if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(rest[n:n+size]) {
			return errChecksum
		}
		if err := r.readPage(&header, rest[n:n+size], end-len(r.column.Kinds)); err != nil {
			return err
		}
		rest = rest[n+size:]
	}
	return ctx.Err()
}

func (r *pageReader) readPage(header *format.PageHeader, page []byte, rowsLeft int) error {
	size := int(header.UncompressedPageSize)
	if r.file.pageBytes.Add(int64(size+len(page)/8)) > r.file.Limits.Decompressed {
		return r.file.Limits.DecompressedError()
	}
	switch header.Type {
	case format.DictionaryPage:
		return r.readDictionary(int(header.DictionaryPageHeader.V.NumValues), page, size)
	case format.DataPage:
		return r.readDataPageV1(&header.DataPageHeader.V, page, size, rowsLeft)
	case format.DataPageV2:
		return r.readDataPageV2(&header.DataPageHeaderV2.V, page, size, rowsLeft)
	}
	return nil
}

func (r *pageReader) readDictionary(count int, page []byte, size int) error {
	page, err := r.decompressPage(page, size, count, 8*size)
	if err != nil {
		return err
	}
	r.dictionary.Reset()
	if err := r.decode(&r.dictionary, format.Plain, page, count); err != nil {
		return err
	}
	r.entries = slices.Grow(r.entries[:0], count)[:count]
	for i, text := range r.dictionary.Texts() {
		r.entries[i] = text
	}
	r.column.HasStrings, r.column.HasLiterals = r.dictionary.HasStrings, r.dictionary.HasLiterals
	return nil
}

func (r *pageReader) isOptional() bool { return r.field.RepetitionType.V == format.Optional }

func (r *pageReader) readDataPageV1(header *format.DataPageHeader, page []byte, size, rowsLeft int) error {
	page, err := r.decompressPage(page, size, int(header.NumValues), rowsLeft)
	if err != nil {
		return err
	}
	var levels []byte
	if r.isOptional() {
		if header.DefinitionLevelEncoding != format.RLE {
			return newUnsupportedError("bit-packed levels")
		}
		levels, page, err = cutLengthPrefixed(page)
		if err != nil {
			return err
		}
	}
	return r.readRows(int(header.NumValues), levels, header.Encoding, page)
}

func (r *pageReader) readDataPageV2(header *format.DataPageHeaderV2, page []byte, size, rowsLeft int) error {
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > len(page) || end > size {
		return errCorrupt
	}
	codec := r.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		r.codec = format.Uncompressed
		defer func() { r.codec = codec }()
	}
	values, err := r.decompressPage(page[end:], size-end, int(header.NumValues), rowsLeft)
	if err != nil {
		return err
	}
	return r.readRows(int(header.NumValues), page[start:end], header.Encoding, values)
}

// cutLengthPrefixed splits off a value with a 4-byte little-endian length prefix.
func cutLengthPrefixed(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errCorrupt
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// readRows appends a page's values, then moves them to the rows whose definition level is 1.
func (r *pageReader) readRows(count int, levels []byte, encoding format.Encoding, page []byte) (err error) {
	present := count
	if r.isOptional() {
		r.levels, err = decodeRuns(r.levels[:0], levels, 1, count)
		if err != nil {
			return err
		}
		for _, level := range r.levels {
			present -= int(^level & 1)
		}
	}
	c, first := r.column, len(r.column.Kinds)
	if present > 0 {
		if err := r.decode(c, encoding, page, present); err != nil {
			return err
		}
	}
	for range count - present {
		c.AddBlank(table.EmptyCell)
	}
	for to, from := first+count-1, first+present-1; to > from; to-- {
		if r.levels[to-first]&1 == 1 {
			c.Kinds[to], c.Kinds[from] = c.Kinds[from], c.Kinds[to]
			c.Values[to], c.Values[from] = c.Values[from], c.Values[to]
			from--
		}
	}
	return r.reserveText(0)
}

// reserveText checks the column's text against the limits if it has grown by more than slack bytes.
func (r *pageReader) reserveText(slack int64) error {
	grown := int64(len(r.column.Text)) - r.textCounted
	if grown <= slack {
		return nil
	}
	r.textCounted += grown
	if r.file.textBytes.Add(grown) > r.file.Limits.Decompressed {
		return r.file.Limits.DecompressedError()
	}
	extraBytes := 2*int64(cap(r.column.Text)) - r.textReserved // Growth copies the buffer.
	r.textReserved += extraBytes
	return r.file.Memory.Add(extraBytes)
}

// decompressPage reserves memory for a page of count values, and decompresses it to exactly size bytes.
func (r *pageReader) decompressPage(page []byte, size, count, limit int) ([]byte, error) {
	const bytesPerValue = 32
	if count < 0 || count > limit {
		return nil, errCorrupt
	}
	extraBytes := 2*int64(size) + bytesPerValue*int64(count) - r.scratchReserved
	if extraBytes > 0 {
		if err := r.file.Memory.Add(extraBytes); err != nil {
			return nil, err
		}
		r.scratchReserved += extraBytes
	}
	if r.codec == format.Uncompressed || size == 0 {
		return page, nil
	}
	r.decompressed = slices.Grow(r.decompressed[:0], size)[:size]
	n, err := r.decompress(r.decompressed[:size:size], page)
	if n < 0 {
		return nil, newUnsupportedError("the compression " + r.codec.String())
	}
	if err != nil || n != size {
		return nil, errCorrupt
	}
	return r.decompressed, nil
}

// decompress never writes or allocates past dst. It returns -1 for a codec that it does not know.
func (r *pageReader) decompress(dst, src []byte) (n int, err error) {
	switch r.codec {
	case format.Snappy:
		n, err = s2.DecodedLen(src)
		if err == nil && n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
		return n, err
	case format.Zstd:
		if r.zstd == nil {
			r.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
			if err != nil {
				return 0, err
			}
		}
		out, err := r.zstd.DecodeAll(src, dst[:0])
		return copy(dst, out), err
	case format.Lz4Raw:
		return lz4.UncompressBlock(src, dst)
	case format.Brotli:
		return io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Gzip:
		stream, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return io.ReadFull(stream, dst)
	}
	return -1, nil
}
