package csv

import "encoding/binary"

// blockBytes is the number of bytes that one byteMasks describes.
const blockBytes = 64

// byteMasks marks the structural bytes of a block. Bit i of each mask corresponds to byte i. The assembly
// depends on the field order.
type byteMasks struct{ separators, lineFeeds, carriageReturns, quotes uint64 }

// classifyBlocksPortable sets masks[i] from block i of data, which must have len(masks) complete blocks.
func classifyBlocksPortable(masks []byteMasks, data []byte, separator byte) {
	for i := range masks {
		block := (*[blockBytes]byte)(data[i*blockBytes:])
		var m byteMasks
		for offset := blockBytes - 8; offset >= 0; offset -= 8 {
			word := binary.LittleEndian.Uint64(block[offset:])
			m.separators = m.separators<<8 | matchBytes(word, separator)
			m.lineFeeds = m.lineFeeds<<8 | matchBytes(word, '\n')
			m.carriageReturns = m.carriageReturns<<8 | matchBytes(word, '\r')
			m.quotes = m.quotes<<8 | matchBytes(word, '"')
		}
		masks[i] = m
	}
}

// matchBytes returns an 8-bit mask of the bytes of word that equal target.
func matchBytes(word uint64, target byte) uint64 {
	const lowBits = 0x7f7f7f7f7f7f7f7f
	word ^= 0x0101010101010101 * uint64(target)
	isZero := ^(word&lowBits + lowBits | word | lowBits) // the high bit of each zero byte
	return isZero * 0x0002040810204081 >> 56
}
