//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// From byte 32-n on, keep has n bytes of ones and then zeros.
DATA keep<>+0(SB)/8, $-1
DATA keep<>+8(SB)/8, $-1
DATA keep<>+16(SB)/8, $-1
DATA keep<>+24(SB)/8, $-1
GLOBL keep<>(SB), RODATA|NOPTR, $64

// func putShortAVX2(dst, data []byte, cells []Cell, sources []int, field, n int) (int, int)
TEXT ·putShortAVX2(SB), NOSPLIT, $0-128
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R8
	SUBQ $const_window, R8       // the last n that has room
	MOVQ data_base+24(FP), SI
	MOVQ data_len+32(FP), R9
	SUBQ $const_shortCell, R9    // the last start that can be loaded from
	MOVQ cells_base+48(FP), R10
	MOVQ sources_base+72(FP), R11
	MOVQ field+96(FP), R12
	MOVQ n+104(FP), R13
	LEAQ keep<>+32(SB), R15

cell:
	CMPQ R12, sources_len+80(FP)
	JAE  done
	MOVQ (R11)(R12*8), AX
	CMPQ AX, cells_len+56(FP)
	JAE  done
	LEAQ (AX)(AX*2), AX          // a cell has 12 bytes
	MOVL Cell_Start(R10)(AX*4), BX
	MOVL Cell_End(R10)(AX*4), CX
	SUBL BX, CX
	CMPL CX, $const_shortCell
	JA   done
	CMPQ BX, R9
	JG   done
	CMPQ R13, R8
	JG   done

	MOVQ    R15, DX
	SUBQ    CX, DX
	VMOVDQU (SI)(BX*1), Y0
	VPAND   (DX), Y0, Y0
	MOVQ    R12, DX
	SHLQ    $8, DX
	MOVBLZX Cell_Tag(R10)(AX*4), AX
	ORQ     AX, DX
	SHLQ    $32, DX
	ORQ     CX, DX
	MOVQ    DX, (DI)(R13*1)
	VMOVDQU Y0, 8(DI)(R13*1)

	ADDQ $15, CX
	ANDQ $-8, CX
	ADDQ CX, R13
	INCQ R12
	JMP  cell

done:
	VZEROUPPER
	MOVQ R12, ret+112(FP)
	MOVQ R13, ret1+120(FP)
	RET
