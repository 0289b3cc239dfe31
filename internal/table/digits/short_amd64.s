//go:build !noasm

#include "textflag.h"

// CONSTANT declares a vector of four equal 64-bit lanes.
#define CONSTANT(name, value) \
	DATA  name+0(SB)/8, $value; \
	DATA  name+8(SB)/8, $value; \
	DATA  name+16(SB)/8, $value; \
	DATA  name+24(SB)/8, $value; \
	GLOBL name(SB), RODATA|NOPTR, $32

CONSTANT(firstByte<>, 0xff)
CONSTANT(secondByte<>, 0xff00)
CONSTANT(minusSign<>, 0x2d)
CONSTANT(shiftBase<>, 72)
CONSTANT(maxShift<>, 56)
CONSTANT(zeroDigits<>, 0x3030303030303030)
CONSTANT(points<>, 0x1e1e1e1e1e1e1e1e)
CONSTANT(nines<>, 0x0909090909090909)
CONSTANT(pairWeights<>, 0x010a010a010a010a)
CONSTANT(quadWeights<>, 0x0001006400010064)
CONSTANT(tenThousand<>, 10000)
CONSTANT(byteOnes<>, 0x0101010101010101)
CONSTANT(byteTwos<>, 0x0202020202020202)
CONSTANT(twoTo52<>, 0x4330000000000000)

DATA  powers<>+0(SB)/4, $1
DATA  powers<>+4(SB)/4, $10
DATA  powers<>+8(SB)/4, $100
DATA  powers<>+12(SB)/4, $1000
DATA  powers<>+16(SB)/4, $10000
DATA  powers<>+20(SB)/4, $100000
DATA  powers<>+24(SB)/4, $1000000
DATA  powers<>+28(SB)/4, $10000000
GLOBL powers<>(SB), RODATA|NOPTR, $32

// LOAD_FIELD loads the field at SI into the lane that mask selects, and advances SI. Y0 gets its two delimiter
// offsets, Y1 its first 8 bytes and Y2 its last 8 bytes.
#define LOAD_FIELD(mask) \
	MOVLQSX      (SI), AX; \
	MOVLQSX      4(SI), R10; \
	VPBROADCASTQ (SI), Y3; \
	VPBROADCASTQ 1(DX)(AX*1), Y4; \
	VPBROADCASTQ -8(DX)(R10*1), Y5; \
	VPBLENDD     mask, Y3, Y0, Y0; \
	VPBLENDD     mask, Y4, Y1, Y1; \
	VPBLENDD     mask, Y5, Y2, Y2; \
	ADDQ         R8, SI

// func parseShortNumbersAVX2(kinds *byte, values *float64, data *byte, delimiters *int32, stride, limit int) (count int)
// Each 64-bit lane is one field. Y9 accumulates a nonzero value in the lanes that are not short numbers.
TEXT ·parseShortNumbersAVX2(SB), NOSPLIT, $0-56
	MOVQ     kinds+0(FP), BX
	MOVQ     values+8(FP), DI
	MOVQ     data+16(FP), DX
	MOVQ     delimiters+24(FP), SI
	MOVQ     stride+32(FP), R8
	MOVQ     limit+40(FP), R9
	SHLQ     $2, R8
	XORQ     CX, CX
	VPXOR    Y14, Y14, Y14
	VPCMPEQB Y13, Y13, Y13
	VMOVDQU  byteOnes<>(SB), Y12
	VMOVDQU  byteTwos<>(SB), Y11
	VMOVDQU  twoTo52<>(SB), Y10

loop:
	LOAD_FIELD($0xff)
	LOAD_FIELD($0x0c)
	LOAD_FIELD($0x30)
	LOAD_FIELD($0xc0)

	// Y1 = -1 if negative. Y0 = 64 - 8*length, for the length after the sign, which must be 1 to 8.
	VPAND    firstByte<>(SB), Y1, Y1
	VPCMPEQQ minusSign<>(SB), Y1, Y1
	VPSLLQ   $32, Y0, Y3
	VPSUBD   Y3, Y0, Y0
	VPSRLQ   $32, Y0, Y0
	VPADDQ   Y1, Y0, Y0
	VPSLLQ   $3, Y0, Y0
	VMOVDQU  shiftBase<>(SB), Y3
	VPSUBQ   Y0, Y3, Y0
	VMOVDQU  maxShift<>(SB), Y8
	VPANDN   Y0, Y8, Y9

	// Y2 = the digit values, right-aligned after leading zeros. Y3 = the mask of points and commas.
	VPXOR    zeroDigits<>(SB), Y2, Y2
	VPSLLVQ  Y0, Y13, Y3
	VPAND    Y3, Y2, Y2
	VPOR     Y11, Y2, Y3
	VPCMPEQB points<>(SB), Y3, Y3

	// All other bytes must be digits. Y7 = the digits alone.
	VPANDN   Y2, Y3, Y7
	VPSUBUSB nines<>(SB), Y7, Y4
	VPOR     Y4, Y9, Y9

	// There is at most one decimal separator, which is neither last nor first. Y5 = the mask of bytes before it.
	VPAND   Y12, Y3, Y4
	VPADDQ  Y13, Y4, Y5
	VPAND   Y5, Y4, Y4
	VPOR    Y4, Y9, Y9
	VPSRLQ  $56, Y3, Y4
	VPOR    Y4, Y9, Y9
	VPSRLVQ Y0, Y3, Y6
	VPAND   firstByte<>(SB), Y6, Y4
	VPOR    Y4, Y9, Y9

	// A leading zero must be the only digit or precede the decimal separator.
	VPSRLVQ  Y0, Y2, Y4
	VPAND    firstByte<>(SB), Y4, Y4
	VPAND    secondByte<>(SB), Y6, Y6
	VPOR     Y6, Y4, Y4
	VPCMPEQQ Y8, Y0, Y6
	VPOR     Y6, Y4, Y4
	VPCMPEQQ Y14, Y4, Y4
	VPOR     Y4, Y9, Y9

	// Y6 = the number of decimals. Y2 = the kind, with CommaFlag.
	VPOR    Y5, Y3, Y6
	VPANDN  Y12, Y6, Y6
	VPSADBW Y14, Y6, Y6
	VPANDN  Y3, Y2, Y2
	VPAND   Y11, Y2, Y2
	VPSADBW Y14, Y2, Y2
	VPSLLQ  $4, Y2, Y2
	VPOR    Y6, Y2, Y2

	// Move the integer part over the decimal separator, and combine the digits into Y7.
	VPCMPEQQ   Y14, Y3, Y3
	VPANDN     Y5, Y3, Y5
	VPAND      Y5, Y7, Y4
	VPXOR      Y4, Y7, Y7
	VPSLLQ     $8, Y4, Y4
	VPOR       Y4, Y7, Y7
	VPMADDUBSW pairWeights<>(SB), Y7, Y7
	VPMADDWD   quadWeights<>(SB), Y7, Y7
	VPMULUDQ   tenThousand<>(SB), Y7, Y4
	VPSRLQ     $32, Y7, Y7
	VPADDQ     Y4, Y7, Y7

	// Convert it and the power of ten to float64 through the mantissa of 2^52, divide, and set the sign.
	VPOR     Y10, Y7, Y7
	VSUBPD   Y10, Y7, Y7
	VPERMD   powers<>(SB), Y6, Y6
	VPBLENDD $0xaa, Y10, Y6, Y6
	VSUBPD   Y10, Y6, Y6
	VDIVPD   Y6, Y7, Y7
	VPSLLQ   $63, Y1, Y1
	VPOR     Y1, Y7, Y7
	VMOVDQU  Y7, (DI)(CX*8)

	// Pack the four kinds into 4 bytes.
	VEXTRACTI128 $1, Y2, X3
	VPSLLQ       $16, X3, X3
	VPOR         X3, X2, X2
	VPSRLDQ      $7, X2, X3
	VPOR         X3, X2, X2
	VMOVD        X2, (BX)(CX*1)

	VPCMPEQQ  Y14, Y9, Y9
	VMOVMSKPD Y9, AX
	XORL      $15, AX
	JNZ       invalid
	ADDQ      $4, CX
	CMPQ      CX, R9
	JLT       loop
	JMP       done

invalid:
	BSFL AX, AX
	ADDQ AX, CX

done:
	VZEROUPPER
	MOVQ CX, count+48(FP)
	RET
