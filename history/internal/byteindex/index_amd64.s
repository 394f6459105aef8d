//go:build !noasm

#include "textflag.h"

// HALF marks the 32 bytes at in(SI). A byte is a member if the row that its low
// nibble selects has the bit that its high nibble selects. VPSHUFB gives zero
// for a byte that is not ASCII.
#define HALF(in, out) \
	VMOVDQU   in(SI), Y4; \
	VPMOVMSKB Y4, AX;     \
	MOVL      AX, out(DX); \
	VPSHUFB   Y4, Y0, Y5; \
	VPSRLW    $4, Y4, Y4; \
	VPAND     Y2, Y4, Y4; \
	VPSHUFB   Y4, Y1, Y4; \
	VPAND     Y4, Y5, Y4; \
	VPCMPEQB  Y3, Y4, Y4; \
	VPMOVMSKB Y4, AX;     \
	NOTL      AX;         \
	MOVL      AX, out(DI)

// func markAVX2(found, high *uint64, data *byte, blocks int, rows *[16]byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-40
	MOVQ found+0(FP), DI
	MOVQ high+8(FP), DX
	MOVQ data+16(FP), SI
	MOVQ blocks+24(FP), CX
	MOVQ rows+32(FP), AX

	VBROADCASTI128 (AX), Y0
	MOVQ           $0x8040201008040201, AX
	VMOVQ          AX, X1
	VPBROADCASTQ   X1, Y1                  // the bit for each high nibble
	MOVQ           $0x0f, AX
	VMOVQ          AX, X2
	VPBROADCASTB   X2, Y2
	VPXOR          Y3, Y3, Y3

block:
	HALF(0, 0)
	HALF(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	ADDQ $8, DX
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET
