package csv

import (
	"bytes"
	"math/bits"
	"sync"

	"github.com/radialine/radialine/internal/table"
)

// This file is the fast path for regular rows. The first pass finds their delimiters with bit masks, 64 bytes at a
// time, as in Langdale and Lemire, "Parsing Gigabytes of JSON per Second" (2019). The second pass converts one
// column at a time, so that fields do not depend on each other and branches are predictable.
//
// A regular row has one field per column, the chunk's line ending, and a visible ASCII character in some field. Its
// quotes enclose whole fields that have no quote or line ending. chunk.parseRow handles all other records.

const (
	// One index covers indexedRows rows, within these bounds on its field count, so that the text stays in cache.
	indexedRows, minIndexedFields, maxIndexedFields = 64, 1 << 12, 1 << 15
	// blocksPerStep blocks are classified at a time, which bounds the work wasted after an irregular record.
	blocksPerStep = 32
)

// A fieldIndex lists the delimiters of consecutive regular rows.
type fieldIndex struct {
	// delimiters holds offsets in the text, starting with that of the byte before the first row. Each row adds
	// stride of them, because both bytes of a CRLF count.
	delimiters   [maxIndexedFields + 2*blockBytes]int32
	count        int
	stride, rows int
	isCRLF       bool
	returnCarry  uint64 // 1 if the previous block ended with a carriage return
	quoteTracker
}

var indexPool = sync.Pool{New: func() any { return new(fieldIndex) }}

// parseRegularRows parses the regular rows at c.pos, up to the capacity of index.
func (c *chunk) parseRegularRows(index *fieldIndex) {
	data := c.data[c.pos:]
	index.build(data[:min(len(data)-table.FieldPadding, maxChunkBytes)], c.separator)
	rows := 0
	for rows < index.rows {
		line := data[index.delimiters[rows*index.stride]+1 : index.delimiters[(rows+1)*index.stride]]
		if int64(len(line)) > c.limits.Line || !hasVisibleByte(line, c.separator) {
			break
		}
		rows++
	}
	if rows == 0 {
		return
	}
	start := c.pos
	for j := range c.columns {
		if c.isKept == nil || !c.isKept[j] {
			c.columns[j].AddFields(data, index.delimiters[j:j+(rows-1)*index.stride+2], index.stride)
			continue
		}
		for row := range rows {
			c.pos = start + int(index.delimiters[row*index.stride+j]) + 1
			field, _ := c.readField() // A regular row has no unclosed quote.
			c.columns[j].AddString(field)
		}
	}
	c.endRow(true, start, c.lines+1)
	c.rows += rows - 1
	c.nonBlankEnd = c.rows
	c.lines += rows
	c.pos = start + int(index.delimiters[rows*index.stride]) + 1
}

func hasVisibleByte(line []byte, separator byte) bool {
	for _, b := range line {
		if b > '"' && b <= '~' && b != separator {
			return true
		}
	}
	return false
}

// setDialect takes the line ending from the first line of data.
func (x *fieldIndex) setDialect(data []byte, columnCount int) {
	end := bytes.IndexByte(data, '\n')
	x.isCRLF, x.stride = end > 0 && data[end-1] == '\r', columnCount
	if x.isCRLF {
		x.stride++
	}
}

// build indexes the leading rows of data that end in its complete blocks and have regular delimiters and quotes.
func (x *fieldIndex) build(data []byte, separator byte) {
	x.delimiters[0], x.count, x.rows = -1, 1, 0
	x.returnCarry, x.quoteTracker = 0, quoteTracker{delimiterCarry: 1}
	maxCount := min(max(indexedRows*x.stride, minIndexedFields), maxIndexedFields)
	var buffer [blocksPerStep]byteMasks
	for offset := 0; len(data)-offset >= blockBytes; {
		masks := buffer[:min(blocksPerStep, (len(data)-offset)/blockBytes)]
		classifyBlocks(masks, data[offset:], separator)
		for i := range masks {
			if x.count > maxCount || !x.addBlock(&masks[i], int32(offset)) {
				return
			}
			offset += blockBytes
		}
	}
}

// addBlock appends the delimiters of the block at offset, and counts the rows that end in it. It returns false at
// the first irregular row.
func (x *fieldIndex) addBlock(m *byteMasks, offset int32) bool {
	delimiters, irregular := m.separators|m.lineFeeds|m.carriageReturns, m.carriageReturns
	if x.isCRLF {
		irregular = (m.carriageReturns<<1 | x.returnCarry) ^ m.lineFeeds
		x.returnCarry = m.carriageReturns >> 63
	}
	if m.quotes|x.quotedCarry|x.closingCarry != 0 {
		quoted, misplaced := x.trackQuotes(m)
		delimiters, irregular = delimiters&^quoted, irregular|misplaced
	}
	x.delimiterCarry = delimiters >> 63
	firstIndex := x.count
	x.count += bits.OnesCount64(delimiters)
	// Writing four offsets at a time makes the loop count predictable. The next block overwrites the excess.
	for i, rest := firstIndex, delimiters; i < x.count; i += 4 {
		group := (*[4]int32)(x.delimiters[i:])
		group[0], rest = offset+int32(bits.TrailingZeros64(rest)), rest&(rest-1)
		group[1], rest = offset+int32(bits.TrailingZeros64(rest)), rest&(rest-1)
		group[2], rest = offset+int32(bits.TrailingZeros64(rest)), rest&(rest-1)
		group[3], rest = offset+int32(bits.TrailingZeros64(rest)), rest&(rest-1)
	}
	for rest := m.lineFeeds & maskBelowLowestBit(irregular); rest != 0; rest &= rest - 1 {
		if firstIndex+bits.OnesCount64(delimiters&maskBelowLowestBit(rest)) != (x.rows+1)*x.stride {
			return false
		}
		x.rows++
	}
	return irregular == 0
}

// maskBelowLowestBit returns the bits below the lowest set bit of mask, or all bits if mask is 0.
func maskBelowLowestBit(mask uint64) uint64 { return (mask - 1) &^ mask }
