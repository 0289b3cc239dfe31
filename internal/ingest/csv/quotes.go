package csv

import "math/bits"

// A quoteTracker finds the quoted bytes of consecutive blocks. Each carry is the last bit of the previous block's
// mask, moved to bit 0. The start of the text counts as a delimiter.
type quoteTracker struct{ delimiterCarry, quotedCarry, closingCarry uint64 }

// trackQuotes returns the mask of the bytes from each opening quote up to its closing quote. That mask is valid up
// to the lowest bit of irregular: a quote that does not delimit a field, or a quoted line ending.
func (q *quoteTracker) trackQuotes(m *byteMasks) (quoted, irregular uint64) {
	quoted = computePrefixXor(m.quotes) ^ -q.quotedCarry
	opening, closing := m.quotes&quoted, m.quotes&^quoted
	lineEnds := m.lineFeeds | m.carriageReturns
	delimiters := (m.separators | lineEnds) &^ quoted
	irregular = opening&^(delimiters<<1|q.delimiterCarry) | (closing<<1|q.closingCarry)&^delimiters | lineEnds&quoted
	*q = quoteTracker{delimiters >> 63, quoted >> 63, closing >> 63}
	return quoted, irregular
}

// skipRegularQuotes returns the length of a prefix of data that consists of complete records. It stops before the
// first irregular quote, and at the last complete block.
func skipRegularQuotes(data []byte, separator byte) (length int) {
	tracker := quoteTracker{delimiterCarry: 1}
	var buffer [blocksPerStep]byteMasks
	for offset := 0; len(data)-offset >= blockBytes; {
		masks := buffer[:min(blocksPerStep, (len(data)-offset)/blockBytes)]
		classifyBlocks(masks, data[offset:], separator)
		for i := range masks {
			if _, irregular := tracker.trackQuotes(&masks[i]); irregular != 0 {
				return length
			}
			if masks[i].lineFeeds != 0 {
				length = offset + bits.Len64(masks[i].lineFeeds)
			}
			offset += blockBytes
		}
	}
	return length
}

// computePrefixXor sets bit i to the parity of bits 0 to i of mask.
func computePrefixXor(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}
