package main

import (
	"bytes"
	"fmt"
)

// Avo has no arm64 target, so the NEON kernels are written as text. They have
// two lanes: V0 to V15 hold the state, and the frame holds the transposed block.
const (
	neonWords   = 16 // V16 to V19: a message word for each use of G in a half round
	neonScratch = 20 // V20 to V23: scratch for the same four
	neonRotate  = 24 // V24 and V25: shuffle indexes for 16 and 24 bits
	neonActive  = 26 // all ones unless the lane's message ended before this block

	neonChain = 16 * 16 // offset of the chaining value, after the block
	neonFrame = neonChain + 8*16 + 16
)

// neonLane names the general registers of one lane.
type neonLane struct{ block, length, digest string }

var neonLanes = [2]neonLane{{"R5", "R6", "R7"}, {"R8", "R9", "R10"}}

type neon struct {
	bytes.Buffer
	sha3 bool
}

func (k *neon) line(format string, args ...any) { fmt.Fprintf(&k.Buffer, format+"\n", args...) }
func (k *neon) ins(format string, args ...any)  { k.line("\t"+format, args...) }
func (k *neon) comment(text string)             { k.line("\n\t// %s", text) }

func (k *neon) add(x, y, to int) { k.ins("VADD V%d.D2, V%d.D2, V%d.D2", x, y, to) }
func (k *neon) xor(x, y, to int) { k.ins("VEOR V%d.B16, V%d.B16, V%d.B16", x, y, to) }

// zip turns a pair of words for each of two lanes into a pair of lanes for each
// of two words, and back.
func (k *neon) zip(x, y, to int) {
	k.ins("VZIP1 V%d.D2, V%d.D2, V%d.D2", y, x, to)
	k.ins("VZIP2 V%d.D2, V%d.D2, V%d.D2", y, x, to+1)
}

func neonFile() []byte {
	var k neon
	k.line("%s\n//go:build !noasm\n\n#include \"textflag.h\"", banner)
	r16, r24 := byteRotation(16), byteRotation(24)
	k.table("iv", iv[:]...)
	k.table("rotations", r16[0], r16[1], r24[0], r24[1])
	k.function("hashNEON")
	k.sha3 = true
	k.function("hashNEONSHA3")
	return k.Bytes()
}

func (k *neon) table(name string, words ...uint64) {
	k.line("")
	for i, word := range words {
		k.line("DATA %s<>+%d(SB)/8, $0x%016x", name, 8*i, word)
	}
	k.line("GLOBL %s<>(SB), RODATA|NOPTR, $%d", name, 8*len(words))
}

// function keeps the byte counter at the midstate in R11, the bytes up to the
// end of this block in R12, the frame in R13 and the address of iv in R14.
func (k *neon) function(name string) {
	k.line("\nTEXT ·%s(SB), $%d-40", name, neonFrame)
	k.begin()

	k.line("\nblock:")
	k.loadBlock()
	for half := range halfRounds {
		k.comment(fmt.Sprint("Half round ", half))
		k.halfRound(mixes(half))
	}
	k.updateChain()

	k.comment("The first lane has the most blocks. If the second has ended, it stays on its last.")
	first, second := neonLanes[0], neonLanes[1]
	k.ins("CMP R12, %s", first.length)
	k.ins("BLS done")
	k.ins("ADD $%d, %s", blockSize, first.block)
	k.ins("ADD $%d, %s, R0", blockSize, second.block)
	k.ins("CMP R12, %s", second.length)
	k.ins("CSEL HI, R0, %[1]s, %[1]s", second.block)
	k.ins("CSETM HI, R0")
	k.ins("VMOV R0, V%d.D[1]", neonActive)
	k.ins("ADD $%d, R12", blockSize)
	k.ins("B block")

	k.line("\ndone:")
	k.zip(0, 1, 8)
	k.zip(2, 3, 10)
	k.ins("FSTPQ (F8, F10), (%s)", first.digest)
	k.ins("FSTPQ (F9, F11), (%s)", second.digest)
	k.ins("RET")
}

func (k *neon) begin() {
	for i, param := range []string{"start", "buf", "spans", "group", "out"} {
		k.ins("MOVD %s+%d(FP), R%d", param, 8*i, i)
	}
	k.ins("MOVD $frame-%d(SP), R13", neonFrame-16)
	k.ins("AND $~15, R13")
	k.ins("MOVD $iv<>(SB), R14")
	if !k.sha3 {
		k.ins("MOVD $rotations<>(SB), R15")
		k.ins("FLDPQ (R15), (F%d, F%d)", neonRotate, neonRotate+1)
	}

	k.comment("Find each lane's message.")
	for i, lane := range neonLanes {
		k.ins("MOVD %d(R3), R15", 8*i)
		k.ins("ADD R15<<5, R4, %s", lane.digest)
		k.ins("ADD R15<<4, R2, R15")
		k.ins("LDP (R15), (%s, %s)", lane.block, lane.length)
		k.ins("ADD R1, %s", lane.block)
	}

	k.comment("Start both lanes from the midstate.")
	k.ins("MOVD %d(R0), R11", counterOffset)
	k.ins("MOVD $%d, R12", blockSize)
	k.ins("VMOVI $255, V%d.B16", neonActive)
	k.broadcast("R0", 0)
}

// broadcast copies eight words at address, which it advances, to all lanes of
// eight vectors.
func (k *neon) broadcast(address string, to int) {
	for i := range 8 {
		k.ins("VLD1R.P 8(%s), [V%d.D2]", address, to+i)
	}
}

// loadBlock expects the chaining value in V0 to V7.
func (k *neon) loadBlock() {
	for i := 0; i < 8; i += 2 {
		k.ins("FSTPQ (F%d, F%d), %d(R13)", i, i+1, neonChain+16*i)
	}
	k.comment("Transpose the blocks.")
	for word := 0; word < 16; word += 2 {
		for i, lane := range neonLanes {
			k.ins("FMOVQ %d(%s), F%d", 8*word, lane.block, 8+i)
		}
		k.zip(8, 9, 10)
		k.ins("FSTPQ (F10, F11), %d(R13)", 16*word)
	}

	k.comment("Set up the state, with each lane's byte counter and last-block flag.")
	k.ins("MOVD R14, R0")
	k.broadcast("R0", 8)
	for i, lane := range neonLanes {
		k.ins("CMP R12, %s", lane.length)
		k.ins("CSEL HI, R12, %s, R0", lane.length)
		k.ins("CSETM LS, R1")
		k.ins("ADD R11, R0")
		k.ins("VMOV R0, V%d.D[%d]", neonScratch, i)
		k.ins("VMOV R1, V%d.D[%d]", neonScratch+1, i)
	}
	k.xor(neonScratch, 12, 12)
	k.xor(neonScratch+1, 14, 14)
}

// halfRound interleaves four uses of G, one step of each at a time.
func (k *neon) halfRound(ms [4]mix) {
	each := func(step func(i int, m mix)) {
		for i, m := range ms {
			step(i, m)
		}
	}
	for pass, bits := range [2][2]int{{32, 24}, {16, 63}} {
		each(func(i int, m mix) { k.ins("FMOVQ %d(R13), F%d", 16*[2]int{m.x, m.y}[pass], neonWords+i) })
		each(func(i int, m mix) { k.add(neonWords+i, m.a, m.a) })
		each(func(_ int, m mix) { k.add(m.b, m.a, m.a) })
		each(func(i int, m mix) { k.xorRotate(m.a, m.d, bits[0], neonScratch+i) })
		each(func(_ int, m mix) { k.add(m.d, m.c, m.c) })
		each(func(i int, m mix) { k.xorRotate(m.c, m.b, bits[1], neonScratch+i) })
	}
}

// xorRotate sets v to v^x, rotated right.
func (k *neon) xorRotate(x, v, bits, scratch int) {
	if k.sha3 {
		k.ins("VXAR $%d, V%d.D2, V%[3]d.D2, V%[3]d.D2", bits, x, v)
		return
	}
	k.xor(x, v, scratch)
	switch bits {
	case 32:
		k.ins("VREV64 V%d.S4, V%d.S4", scratch, v)
	case 63:
		k.add(scratch, scratch, v)
		k.ins("VSRI $63, V%d.D2, V%d.D2", scratch, v)
	default:
		k.ins("VTBL V%d.B16, [V%d.B16], V%d.B16", neonRotate+(bits-16)/8, scratch, v)
	}
}

func (k *neon) updateChain() {
	k.comment("Update the chaining value, but not the digest of a lane that has ended.")
	for i := range 8 {
		k.xor(8+i, i, i)
		if i < 4 {
			k.ins("VAND V%d.B16, V%[2]d.B16, V%[2]d.B16", neonActive, i)
		}
		k.ins("FMOVQ %d(R13), F%d", neonChain+16*i, 8+i)
		k.xor(8+i, i, i)
	}
}
