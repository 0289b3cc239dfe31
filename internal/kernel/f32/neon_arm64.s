//go:build !noasm

#include "textflag.h"

// The portable Go functions document each kernel's contract. Every kernel takes 16 columns at a time.
// Go writes the destination last: "VFMLA m, n, d" is d += n·m.

#define CLEAR(v) VEOR v.B16, v.B16, v.B16
#define CLEAR4(a, b, c, d) CLEAR(a); CLEAR(b); CLEAR(c); CLEAR(d)

// The product kernels keep dst in R0, a in R1, b in R2, the strides in bytes in R3 to R6, depth in R7
// and the remaining columns in R8.
#define LOAD_PRODUCT_ARGUMENTS \
	MOVD dst+0(FP), R0; \
	MOVD a+8(FP), R1; \
	MOVD b+16(FP), R2; \
	MOVD dstStride+24(FP), R3; \
	MOVD aStride+32(FP), R4; \
	MOVD aStep+40(FP), R5; \
	MOVD bStride+48(FP), R6; \
	MOVD depth+56(FP), R7; \
	MOVD columnCount+64(FP), R8; \
	LSL  $2, R3; LSL $2, R4; LSL $2, R5; LSL $2, R6

// LOAD_B_ROW loads 16 values from R9 into V0 to V3, and advances R9 by a row.
#define LOAD_B_ROW VLD1.P (R9)(R6), [V0.S4, V1.S4, V2.S4, V3.S4]

// ACCUMULATE_ROW adds the next value of a row of a, times V0 to V3, to four accumulators.
#define ACCUMULATE_ROW(pointer, a, s0, s1, s2, s3) \
	VLD1R (pointer), [a.S4]; \
	ADD   R5, pointer; \
	VFMLA V0.S4, a.S4, s0.S4; VFMLA V1.S4, a.S4, s1.S4; VFMLA V2.S4, a.S4, s2.S4; VFMLA V3.S4, a.S4, s3.S4

#define ADVANCE_COLUMNS ADD $64, R0; ADD $64, R2; SUBS $16, R8

// func multiply4RowsNEON(dst, a, b *float32, dstStride, aStride, aStep, bStride, depth, columnCount int)
TEXT ·multiply4RowsNEON(SB), NOSPLIT, $0-72
	LOAD_PRODUCT_ARGUMENTS

columns:
	MOVD R2, R9
	MOVD R7, R10
	MOVD R1, R11
	ADD  R4, R11, R12
	ADD  R4, R12, R13
	ADD  R4, R13, R14
	CLEAR4(V16, V17, V18, V19); CLEAR4(V20, V21, V22, V23); CLEAR4(V24, V25, V26, V27); CLEAR4(V28, V29, V30, V31)

terms:
	LOAD_B_ROW
	ACCUMULATE_ROW(R11, V4, V16, V17, V18, V19)
	ACCUMULATE_ROW(R12, V5, V20, V21, V22, V23)
	ACCUMULATE_ROW(R13, V6, V24, V25, V26, V27)
	ACCUMULATE_ROW(R14, V7, V28, V29, V30, V31)
	SUBS $1, R10
	BGT  terms

	MOVD   R0, R9
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R9)(R3)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R9)(R3)
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R9)(R3)
	VST1   [V28.S4, V29.S4, V30.S4, V31.S4], (R9)
	ADVANCE_COLUMNS
	BGT    columns
	RET

// func multiplyRowNEON(dst, a, b *float32, dstStride, aStride, aStep, bStride, depth, columnCount int)
TEXT ·multiplyRowNEON(SB), NOSPLIT, $0-72
	LOAD_PRODUCT_ARGUMENTS

columns:
	MOVD R2, R9
	MOVD R7, R10
	MOVD R1, R11
	CLEAR4(V16, V17, V18, V19)

terms:
	LOAD_B_ROW
	ACCUMULATE_ROW(R11, V4, V16, V17, V18, V19)
	SUBS $1, R10
	BGT  terms

	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0)
	ADVANCE_COLUMNS
	BGT  columns
	RET

// ADD_SQUARE adds (shift − z·scale)² to sum, with z in V8. It overwrites shift.
#define ADD_SQUARE(scale, shift, sum) VFMLS scale.S4, V8.S4, shift.S4; VFMLA shift.S4, shift.S4, sum.S4

// HORNER2 applies two steps p = p·x + c of Horner's rule. q is scratch.
#define HORNER2(x, p, q, c1, c2) \
	VMOV  c1.B16, q.B16; \
	VFMLA x.S4, p.S4, q.S4; \
	VMOV  c2.B16, p.B16; \
	VFMLA x.S4, q.S4, p.S4

// NEGATIVE_EXP sets p = exp(−min(x, maxExponent)) = 2ⁿ·2ʳ, with n an integer and |r| ≤ ½. VFMINNM
// replaces NaN by maxExponent.
#define NEGATIVE_EXP(x, p, q, n) \
	VFMINNM V20.S4, x.S4, q.S4; \
	VFMUL   V21.S4, q.S4, n.S4; \
	VFRINTN n.S4, n.S4; \
	VFNEG   n.S4, x.S4; \
	VFMLA   V21.S4, q.S4, x.S4; \
	VMOV    V22.B16, p.B16; \
	HORNER2(x, p, q, V23, V24); HORNER2(x, p, q, V25, V26); HORNER2(x, p, q, V27, V28); \
	VFCVTZS n.S4, n.S4; \
	VSHL    $23, n.S4, n.S4; \
	VADD    n.S4, p.S4, p.S4

// func gaussiansRowNEON(dst, z []float32, scales, shifts *float32, stride int, constants *[9]float32)
TEXT ·gaussiansRowNEON(SB), NOSPLIT, $0-80
	MOVD    dst_base+0(FP), R0
	MOVD    dst_len+8(FP), R8
	MOVD    scales+48(FP), R2
	MOVD    shifts+56(FP), R3
	MOVD    stride+64(FP), R6
	MOVD    constants+72(FP), R4
	LSL     $2, R6
	VLD4R.P 16(R4), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD4R.P 16(R4), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1R   (R4), [V28.S4]

columns:
	MOVD z_base+24(FP), R1
	MOVD z_len+32(FP), R10
	MOVD R2, R9
	MOVD R3, R11
	CLEAR4(V16, V17, V18, V19)

terms:
	VLD1R.P 4(R1), [V8.S4]
	LOAD_B_ROW
	VLD1.P  (R11)(R6), [V4.S4, V5.S4, V6.S4, V7.S4]
	ADD_SQUARE(V0, V4, V16); ADD_SQUARE(V1, V5, V17); ADD_SQUARE(V2, V6, V18); ADD_SQUARE(V3, V7, V19)
	SUBS    $1, R10
	BGT     terms

	NEGATIVE_EXP(V16, V0, V4, V8)
	NEGATIVE_EXP(V17, V1, V5, V9)
	NEGATIVE_EXP(V18, V2, V6, V10)
	NEGATIVE_EXP(V19, V3, V7, V11)
	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R0)
	ADD  $64, R3
	ADVANCE_COLUMNS
	BGT  columns
	RET

// func dotNEON(x []float32, y *float32) float32
TEXT ·dotNEON(SB), NOSPLIT, $0-36
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R2
	MOVD y+24(FP), R1
	CLEAR4(V16, V17, V18, V19)

columns:
	VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R1), [V4.S4, V5.S4, V6.S4, V7.S4]
	VFMLA  V0.S4, V4.S4, V16.S4
	VFMLA  V1.S4, V5.S4, V17.S4
	VFMLA  V2.S4, V6.S4, V18.S4
	VFMLA  V3.S4, V7.S4, V19.S4
	SUBS   $16, R2
	BGT    columns

	VFADD  V17.S4, V16.S4, V16.S4
	VFADD  V19.S4, V18.S4, V18.S4
	VFADD  V18.S4, V16.S4, V16.S4
	VFADDP V16.S4, V16.S4, V16.S4
	VFADDP V16.S4, V16.S4, V16.S4
	FMOVS  F16, ret+32(FP)
	RET
