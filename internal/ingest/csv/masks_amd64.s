//go:build !noasm

#include "textflag.h"

// BROADCAST fills the 16 bytes of vector with the byte in AX.
#define BROADCAST(vector) \
	IMULL  $0x01010101, AX; \
	MOVQ   AX, vector; \
	PSHUFD $0, vector, vector

// COMPARE stores at offset(DI) the 16-bit mask of the bytes of text that equal those of target.
#define COMPARE(text, target, offset) \
	MOVO     text, X8; \
	PCMPEQB  target, X8; \
	PMOVMSKB X8, AX; \
	MOVW     AX, (offset)(DI)

// MATCH stores at offset(DI) the 64-bit mask for the block in X4 to X7.
#define MATCH(target, offset) \
	COMPARE(X4, target, offset); \
	COMPARE(X5, target, offset+2); \
	COMPARE(X6, target, offset+4); \
	COMPARE(X7, target, offset+6)

// func classifyBlocksSSE2(masks []byteMasks, data []byte, separator byte)
// masks must not be empty.
TEXT ·classifyBlocksSSE2(SB), NOSPLIT, $0-49
	MOVQ    masks_base+0(FP), DI
	MOVQ    masks_len+8(FP), CX
	MOVQ    data_base+24(FP), SI
	MOVBLZX separator+48(FP), AX
	BROADCAST(X0)
	MOVL    $0x0a, AX // line feed
	BROADCAST(X1)
	MOVL    $0x0d, AX // carriage return
	BROADCAST(X2)
	MOVL    $0x22, AX // quote
	BROADCAST(X3)

loop:
	MOVOU (SI), X4
	MOVOU 16(SI), X5
	MOVOU 32(SI), X6
	MOVOU 48(SI), X7
	MATCH(X0, 0)
	MATCH(X1, 8)
	MATCH(X2, 16)
	MATCH(X3, 24)
	ADDQ  $64, SI
	ADDQ  $32, DI
	DECQ  CX
	JNZ   loop
	RET
