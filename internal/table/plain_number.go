package table

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/table/digits"
)

// Digit counts up to which a decimal integer is represented exactly.
const (
	ExactDigits       = 15 // in a float64
	maxMantissaDigits = 19 // in a uint64
)

// powersOfTen lists the powers of ten that are exact in a float64.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12,
	1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

var integerPowersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 0, 0, 0, 0, 0, 0, 0}

// ParsePlainNumber parses the number at the start of b, correctly rounded, and returns its length n, or 0. It
// accepts JSON's number syntax, and a decimal comma if comma is true. It rejects numbers whose text may be
// significant and cannot be reconstructed: integers of more than ExactDigits digits, and codes like 12E3.
func ParsePlainNumber(b []byte, comma bool) (value float64, k CellKind, n int) {
	if len(b) == 0 {
		return 0, 0, 0
	}
	start := int((uint32(b[0]^'-') - 1) >> 31) // 1 if negative. Branchless, because signs are unpredictable.
	var mantissa uint64
	for n = start; n < len(b) && b[n]-'0' <= 9; n++ {
		mantissa = mantissa*10 + uint64(b[n]-'0')
	}
	digitCount, decimals := n-start, 0
	if digitCount == 0 || digitCount > 1 && b[start] == '0' {
		return 0, 0, 0
	}
	if n+1 < len(b) && (b[n] == '.' || comma && b[n] == ',') && b[n+1]-'0' <= 9 {
		if b[n] == ',' {
			k = commaFlag
		}
		point := n
		mantissa, n = appendDigits(mantissa, b, n+1)
		decimals = n - point - 1
	}
	switch {
	case n < len(b) && b[n]|0x20 == 'e':
		return parseExponent(b, n, k, decimals > 0)
	case digitCount+decimals <= ExactDigits:
		value = float64(int64(mantissa)) / powersOfTen[decimals]
	case decimals == 0:
		return 0, 0, 0
	default:
		var isExact bool
		value, isExact = divideLong(mantissa, b[start:n], decimals)
		if !isExact {
			return parseWithStrconv(b[:n], k|CellKind(min(decimals, int(ShortestForm))))
		}
	}
	return math.Float64frombits(math.Float64bits(value) | uint64(start)<<63), k | CellKind(decimals), n
}

// appendDigits appends the digits at b[i:] to mantissa and returns the index after them. If 24 bytes remain,
// it parses them as three 64-bit words (SWAR), with no branch on the count after the first word.
func appendDigits(mantissa uint64, b []byte, i int) (uint64, int) {
	if i+24 <= len(b) {
		window := b[i : i+24]
		first, count := digits.ParseWord(binary.LittleEndian.Uint64(window))
		mantissa = mantissa*integerPowersOfTen[count&15] + first
		if count < 8 {
			return mantissa, i + count
		}
		second, other := digits.ParseWord(binary.LittleEndian.Uint64(window[8:]))
		third, rest := digits.ParseWord(binary.LittleEndian.Uint64(window[16:]) & -uint64(other>>3))
		mantissa = (mantissa*integerPowersOfTen[other&15]+second)*integerPowersOfTen[rest&15] + third
		i += 8 + other + rest
	}
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(b[i]-'0')
	}
	return mantissa, i
}

// divideLong returns mantissa / 10^decimals for a mantissa that may exceed 2^53. It divides the rounded
// mantissa, then adds the quotient of the remainder, which a fused multiply-add computes exactly. That
// correction has a relative error of 2^-51, so the sum is correctly rounded if perturbing it by 2^-48 has no
// effect.
func divideLong(mantissa uint64, text []byte, decimals int) (value float64, isExact bool) {
	digitCount := len(text) - 1
	for i := 0; digitCount > maxMantissaDigits && text[i] <= '0'; i++ { // Leading zeros cannot overflow.
		if text[i] == '0' {
			digitCount--
		}
	}
	if digitCount > maxMantissaDigits || mantissa >= 1<<62 || decimals >= len(powersOfTen) {
		return 0, false
	}
	rounded, power := float64(int64(mantissa)), powersOfTen[decimals]
	quotient := rounded / power
	correction := (math.FMA(-quotient, power, rounded) + float64(int64(mantissa)-int64(rounded))) / power
	value = quotient + correction*(1+0x1p-48)
	return value, value == quotient+correction*(1-0x1p-48)
}

// parseExponent parses a number whose exponent marker is at b[i].
func parseExponent(b []byte, i int, k CellKind, hasDecimals bool) (float64, CellKind, int) {
	i++
	if i < len(b) && (b[i] == '+' || b[i] == '-') {
		i++
	} else if !hasDecimals {
		return 0, 0, 0
	}
	if !hasDecimals {
		k |= ExactFlag // 2e-04 has no decimal separator.
	}
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	return parseWithStrconv(b[:i], k|ShortestForm)
}

func parseWithStrconv(b []byte, k CellKind) (float64, CellKind, int) {
	text := UnsafeString(b)
	if k&commaFlag != 0 {
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, 0, 0
	}
	return value, k, len(b)
}

// DecodeFloat16 decodes a little-endian IEEE 754 binary16: 1 sign bit, 5 exponent bits and 10 fraction bits.
func DecodeFloat16(b []byte) float64 {
	bits := binary.LittleEndian.Uint16(b)
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}
