// Package digits parses decimal numbers 8 bytes at a time, in 64-bit words or vector lanes.
package digits

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// CommaFlag is added to the decimal count of a number whose decimal separator is a comma.
const CommaFlag = 32

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// ParseWord returns the value and count of the leading ASCII digits in a little-endian word.
func ParseWord(word uint64) (uint64, int) {
	word ^= zeroDigits
	count := bits.TrailingZeros64(markNonDigits(word)) >> 3
	return combineDigits(word << (64 - 8*uint(count))), count
}

// zeroDigits is eight ASCII zeros. XOR with it converts each digit of a word to its value.
const zeroDigits = 0x3030303030303030

// markNonDigits sets the high bit of each byte above 9. A carry may also mark the bytes after the first such byte.
func markNonDigits(word uint64) uint64 {
	return (word + 0x7676767676767676 | word) & 0x8080808080808080
}

// combineDigits returns the number whose eight decimal digits are the bytes of word, the lowest byte first.
func combineDigits(word uint64) uint64 {
	word = (word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return (word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
}

// MaxShortDecimalBytes is the length of the longest number that ParseShortDecimal accepts.
const MaxShortDecimalBytes = len("-1234.5678")

// ParseShortDecimal parses a number at the start of window that has the form -?(0|[1-9][0-9]*)\.[0-9]+, at most 8
// digits, and after it a byte that is not in "0123456789eE-./". It returns the correctly rounded value. length is 0
// for any other text.
func ParseShortDecimal(window *[16]byte) (value float64, decimals, length int) {
	// The caller's next number depends on length, so it comes from one load: that of the bytes where a number may end.
	const minLength, lowBits = len("0.0"), 0x0101010101010101
	tail := binary.LittleEndian.Uint64(window[minLength:])
	length = minLength + bits.TrailingZeros64(((tail-'-'*lowBits)|(tail+(0x7f-'9')*lowBits))&(0x80*lowBits))>>3

	sign := int((uint32(window[0]^'-') - 1) >> 31) // 1 if negative
	word := binary.LittleEndian.Uint64(window[sign:]) ^ zeroDigits
	nextWord := binary.LittleEndian.Uint64(window[sign+1:]) ^ zeroDigits
	marks := markNonDigits(word)
	integerMask, integerCount := marks&-marks>>7-1, bits.TrailingZeros64(marks)>>3
	hasLeadingZero := integerCount > 1 && byte(word) == 0
	count := length - sign - 1
	word = (word&integerMask | nextWord&^integerMask) << (-8 * count & 63) // Remove the point, and right-align the digits.
	if count > 8 || integerCount == 0 || count <= integerCount || hasLeadingZero || markNonDigits(word) != 0 ||
		window[(sign+integerCount)&15] != '.' || window[length&15]|0x20 == 'e' {
		return 0, 0, 0
	}
	decimals = count - integerCount
	value = float64(int64(combineDigits(word))) / powersOfTen[decimals&7]
	return math.Float64frombits(math.Float64bits(value) | uint64(sign)<<63), decimals, length
}

// UnquoteField returns the bounds of the content between two delimiters.
func UnquoteField(data []byte, before, after int32) (start, end int) {
	if data[before+1] == '"' {
		return int(before) + 2, int(after) - 1
	}
	return int(before) + 1, int(after)
}

// ParseShortNumbers parses the leading fields that have the form -?(0|[1-9][0-9]*)([.,][0-9]+)? and at most 8 bytes
// after the sign. It returns their count, or a smaller positive count, and may overwrite the elements after it.
// kinds receives each number's decimal count and CommaFlag, and values its correctly rounded value.
//
// Field i, for i below len(kinds), is UnquoteField(data, delimiters[i*stride], delimiters[i*stride+1]). The caller
// must ensure that no field ends before offset 8, and that 16 bytes follow the last.
func ParseShortNumbers(kinds []byte, values []float64, data []byte, delimiters []int32, stride int) int {
	if count := parseVectorized(kinds, values[:len(kinds)], data, delimiters, stride); count > 0 {
		return count
	}
	return parsePortable(kinds, values, data, delimiters, stride)
}

func parsePortable(kinds []byte, values []float64, data []byte, delimiters []int32, stride int) (count int) {
	for i := 0; count < len(kinds); i += stride {
		start, end := UnquoteField(data, delimiters[i], delimiters[i+1])
		window := data[start : start+16]
		sign := uint(uint32(window[0]^'-')-1) >> 31 // 1 if negative
		length := uint(end-start) - sign
		word := binary.LittleEndian.Uint64(window[sign:]) ^ zeroDigits
		hasLeadingZero := bits.ReverseBytes16(uint16(word)) <= 9
		if length-1 >= 8 || byte(word) > 9 || hasLeadingZero {
			break
		}
		word <<= (64 - 8*length) & 63 // Right-align the digits after leading zeros.
		k := byte(0)
		if marks := markNonDigits(word); marks != 0 {
			shift := uint(bits.TrailingZeros64(marks)) & 56
			mark := byte(word >> shift)
			if marks&(marks-1) != 0 || shift == 56 || mark|2 != '.'^'0' { // A comma differs from a point in that bit.
				break
			}
			word = word&-(marks<<1) | word&(marks>>7-1)<<8 // Move the integer part over the decimal separator.
			k = byte(7-shift/8) | ^mark&2*(CommaFlag/2)
		}
		value := float64(int64(combineDigits(word))) / powersOfTen[k&7]
		kinds[count], values[count] = k, math.Float64frombits(math.Float64bits(value)|uint64(sign)<<63)
		count++
	}
	return count
}
