package table

import "encoding/binary"

const (
	labelCacheBits = 9
	// Below minCachedRows, clearing a labelCache takes longer than the map lookups that it saves.
	minCachedRows = 64
)

// A labelCache is a direct-mapped cache of label codes, in front of a labelEncoder's maps. A hit on a text of up to
// 16 bytes compares three words, with no branch on its length.
type labelCache [1 << labelCacheBits]struct {
	head, tail uint64 // the first and last 8 bytes, padded with zeros
	length     int32
	code       int32
	text       string
}

// encodeTexts sets codes for the leading cells of kinds that are short texts, which rest holds. It stops after a
// cache miss, so that the caller can check its limits, and returns the number of cells and the remaining text.
func (cache *labelCache) encodeTexts(l *labelEncoder, codes []int32, kinds []CellKind, rest []byte) (int, []byte) {
	const maxLength = 127 // the largest one-byte uvarint
	offset := 0
	for row, k := range kinds {
		if k != TextCell || len(rest)-offset <= maxLength || rest[offset]-1 >= maxLength {
			return row, rest[offset:]
		}
		window := (*[maxLength + 1]byte)(rest[offset:])
		length := int(window[0] & maxLength)
		shift := uint(64-8*min(length, 8)) & 63
		head := binary.LittleEndian.Uint64(window[1:]) << shift
		tail := binary.LittleEndian.Uint64(window[max(length, 8)-7:]) << shift
		entry := &cache[(head*0x9e3779b97f4a7c15+tail+uint64(length))*0xbf58476d1ce4e5b9>>(64-labelCacheBits)]
		text := UnsafeString(window[1 : 1+length])
		offset += 1 + length
		if entry.head != head || entry.tail != tail || int(entry.length) != length || length > 16 && entry.text != text {
			entry.head, entry.tail, entry.length, entry.text = head, tail, int32(length), text
			entry.code = l.encodeText(text)
			codes[row] = entry.code
			return row + 1, rest[offset:]
		}
		codes[row] = entry.code
	}
	return len(kinds), rest[offset:]
}
