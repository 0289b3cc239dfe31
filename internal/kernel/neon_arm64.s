//go:build !noasm

#include "textflag.h"

// The portable Go functions document each kernel's contract. Go writes the destination last:
// "VFMLA m, n, d" is d += n·m, and "VFSUB m, n, d" is d = n − m.

#define CLEAR(v) VEOR v.B16, v.B16, v.B16
#define CLEAR6(a, b, c, d, e, f) CLEAR(a); CLEAR(b); CLEAR(c); CLEAR(d); CLEAR(e); CLEAR(f)

// LOAD_PANEL_ROW loads the next 12 values of a panel into V0 to V5.
#define LOAD_PANEL_ROW(pointer) \
	VLD1.P 48(pointer), [V0.D2, V1.D2, V2.D2]; \
	VLD1.P 48(pointer), [V3.D2, V4.D2, V5.D2]

// func dotNEON(x, y []float64) float64
TEXT ·dotNEON(SB), NOSPLIT, $0-56
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R2
	MOVD y_base+24(FP), R1
	CLEAR(V16); CLEAR(V17); CLEAR(V18); CLEAR(V19)

blocks:
	CMP    $8, R2
	BLT    reduce
	VLD1.P 64(R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P 64(R1), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA  V0.D2, V4.D2, V16.D2
	VFMLA  V1.D2, V5.D2, V17.D2
	VFMLA  V2.D2, V6.D2, V18.D2
	VFMLA  V3.D2, V7.D2, V19.D2
	SUB    $8, R2
	B      blocks

reduce:
	VFADD  V17.D2, V16.D2, V16.D2
	VFADD  V19.D2, V18.D2, V18.D2
	VFADD  V18.D2, V16.D2, V16.D2
	VFADDP V16.D2, V16.D2, V16.D2

tail:
	CBZ     R2, done
	FMOVD.P 8(R0), F0
	FMOVD.P 8(R1), F1
	FMADDD  F0, F16, F1, F16
	SUB     $1, R2
	B       tail

done:
	FMOVD F16, ret+48(FP)
	RET

// func axpyNEON(alpha float64, x, y []float64)
TEXT ·axpyNEON(SB), NOSPLIT, $0-56
	FMOVD alpha+0(FP), F16
	MOVD  x_base+8(FP), R0
	MOVD  x_len+16(FP), R2
	MOVD  y_base+32(FP), R1
	VDUP  V16.D[0], V16.D2

blocks:
	CMP    $8, R2
	BLT    tail
	VLD1.P 64(R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1   (R1), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA  V0.D2, V16.D2, V4.D2
	VFMLA  V1.D2, V16.D2, V5.D2
	VFMLA  V2.D2, V16.D2, V6.D2
	VFMLA  V3.D2, V16.D2, V7.D2
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R1)
	SUB    $8, R2
	B      blocks

tail:
	CBZ     R2, done
	FMOVD.P 8(R0), F0
	FMOVD   (R1), F1
	FMADDD  F0, F1, F16, F1
	FMOVD.P F1, 8(R1)
	SUB     $1, R2
	B       tail

done:
	RET

// HORNER2 applies two steps p = p·x + c of Horner's rule. q is scratch.
#define HORNER2(x, p, q, c1, c2) \
	VMOV  c1.B16, q.B16; \
	VFMLA x.D2, p.D2, q.D2; \
	VMOV  c2.B16, p.B16; \
	VFMLA x.D2, q.D2, p.D2

// EXP sets p = exp(scale·x) = 2ⁿ·eʳ, with n = round(scale·x / ln 2), and zero where underflow is set.
// VFMAX and VFMIN propagate NaN, for which the integer n is 0.
#define EXP(x, p, q, n, underflow) \
	VFMUL   V13.D2, x.D2, x.D2; \
	VFCMGT  x.D2, V14.D2, underflow.D2; \
	VFMAX   V14.D2, x.D2, x.D2; \
	VFMIN   V15.D2, x.D2, x.D2; \
	VFMUL   V16.D2, x.D2, n.D2; \
	VFRINTN n.D2, n.D2; \
	VFMLS   V17.D2, n.D2, x.D2; \
	VFMLS   V18.D2, n.D2, x.D2; \
	VMOV    V19.B16, p.B16; \
	HORNER2(x, p, q, V20, V21); HORNER2(x, p, q, V22, V23); HORNER2(x, p, q, V24, V25); \
	HORNER2(x, p, q, V26, V27); HORNER2(x, p, q, V28, V29); HORNER2(x, p, q, V30, V31); \
	VFCVTZS n.D2, n.D2; \
	VSHL    $52, n.D2, n.D2; \
	VADD    n.D2, p.D2, p.D2; \
	VBIT    underflow.B16, V12.B16, p.B16

// func expNEON(x []float64, scale float64, constants *[18]float64)
TEXT ·expNEON(SB), NOSPLIT, $0-40
	MOVD    x_base+0(FP), R0
	MOVD    x_len+8(FP), R1
	FMOVD   scale+24(FP), F13
	MOVD    constants+32(FP), R2
	CLEAR(V12)
	VDUP    V13.D[0], V13.D2
	VLD2R.P 16(R2), [V14.D2, V15.D2]
	VLD4R.P 32(R2), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD4R.P 32(R2), [V20.D2, V21.D2, V22.D2, V23.D2]
	VLD4R.P 32(R2), [V24.D2, V25.D2, V26.D2, V27.D2]
	VLD4R   (R2), [V28.D2, V29.D2, V30.D2, V31.D2]

blocks:
	CBZ    R1, done
	VLD1   (R0), [V0.D2, V1.D2]
	EXP(V0, V2, V4, V6, V8)
	EXP(V1, V3, V5, V7, V9)
	VST1.P [V2.D2, V3.D2], 32(R0)
	SUB    $4, R1
	B      blocks

done:
	RET

// ACCUMULATE_ROW adds the next value of a row of a, times the panel row, to six accumulators.
#define ACCUMULATE_ROW(pointer, a, s0, s1, s2, s3, s4, s5) \
	VLD1R (pointer), [a.D2]; \
	ADD   R3, pointer; \
	VFMLA V0.D2, a.D2, s0.D2; VFMLA V1.D2, a.D2, s1.D2; VFMLA V2.D2, a.D2, s2.D2; \
	VFMLA V3.D2, a.D2, s3.D2; VFMLA V4.D2, a.D2, s4.D2; VFMLA V5.D2, a.D2, s5.D2

// ADD_TO_ROW adds alpha, in V6, times six accumulators to the row of c at R5, and advances R5.
#define ADD_TO_ROW(s0, s1, s2, s3, s4, s5) \
	MOVD   R5, R7; \
	LOAD_PANEL_ROW(R7); \
	VFMLA  s0.D2, V6.D2, V0.D2; VFMLA s1.D2, V6.D2, V1.D2; VFMLA s2.D2, V6.D2, V2.D2; \
	VFMLA  s3.D2, V6.D2, V3.D2; VFMLA s4.D2, V6.D2, V4.D2; VFMLA s5.D2, V6.D2, V5.D2; \
	MOVD   R5, R7; \
	VST1.P [V0.D2, V1.D2, V2.D2], 48(R7); \
	VST1   [V3.D2, V4.D2, V5.D2], (R7); \
	ADD    R6<<3, R5

// func productTileNEON(k int, alpha float64, a *float64, aRowStride, aTermStride int, b, c *float64, cRowStride int)
TEXT ·productTileNEON(SB), NOSPLIT, $0-64
	MOVD k+0(FP), R0
	MOVD a+16(FP), R8
	MOVD aRowStride+24(FP), R2
	MOVD aTermStride+32(FP), R3
	MOVD b+40(FP), R4
	MOVD c+48(FP), R5
	MOVD cRowStride+56(FP), R6
	LSL  $3, R3
	ADD  R2<<3, R8, R9
	ADD  R2<<3, R9, R10
	ADD  R2<<3, R10, R11
	CLEAR6(V8, V9, V10, V11, V12, V13)
	CLEAR6(V14, V15, V16, V17, V18, V19)
	CLEAR6(V20, V21, V22, V23, V24, V25)
	CLEAR6(V26, V27, V28, V29, V30, V31)

terms:
	LOAD_PANEL_ROW(R4)
	ACCUMULATE_ROW(R8, V6, V8, V9, V10, V11, V12, V13)
	ACCUMULATE_ROW(R9, V7, V14, V15, V16, V17, V18, V19)
	ACCUMULATE_ROW(R10, V6, V20, V21, V22, V23, V24, V25)
	ACCUMULATE_ROW(R11, V7, V26, V27, V28, V29, V30, V31)
	SUBS $1, R0
	BGT  terms

	FMOVD alpha+8(FP), F6
	VDUP  V6.D[0], V6.D2
	ADD_TO_ROW(V8, V9, V10, V11, V12, V13)
	ADD_TO_ROW(V14, V15, V16, V17, V18, V19)
	ADD_TO_ROW(V20, V21, V22, V23, V24, V25)
	ADD_TO_ROW(V26, V27, V28, V29, V30, V31)
	RET

#define ADD_SQUARED_DIFFERENCE(v, sum) VFSUB v.D2, V6.D2, v.D2; VFMLA v.D2, v.D2, sum.D2

// func distanceRowNEON(dst, x []float64, panels *float64)
TEXT ·distanceRowNEON(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD panels+48(FP), R4

panels:
	MOVD x_base+24(FP), R2
	MOVD x_len+32(FP), R3
	CLEAR6(V16, V17, V18, V19, V20, V21)

terms:
	VLD1R.P 8(R2), [V6.D2]
	LOAD_PANEL_ROW(R4)
	ADD_SQUARED_DIFFERENCE(V0, V16); ADD_SQUARED_DIFFERENCE(V1, V17); ADD_SQUARED_DIFFERENCE(V2, V18)
	ADD_SQUARED_DIFFERENCE(V3, V19); ADD_SQUARED_DIFFERENCE(V4, V20); ADD_SQUARED_DIFFERENCE(V5, V21)
	SUBS    $1, R3
	BGT     terms

	VST1.P [V16.D2, V17.D2, V18.D2], 48(R0)
	VST1.P [V19.D2, V20.D2, V21.D2], 48(R0)
	SUB    $12, R1
	CMP    $12, R1
	BGE    panels
	RET
