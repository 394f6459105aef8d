package main

import (
	"fmt"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rounds emits the twelve rounds as four interleaved strands, one for each use
// of G in a half round. Each strand runs half a step behind the one before: in
// lockstep they would all want the two shuffle units at once, and would all wait
// for the spilled word.
func (k *x86) rounds() {
	var strands [4][]func()
	for half := range halfRounds {
		for i := range strands {
			strands[i] = append(strands[i], k.mixSteps(half, i)...)
		}
	}
	steps := len(strands[0])
	for tick := range 2*steps + len(strands) {
		if perRound := 2 * steps / (halfRounds / 2); tick%perRound == 0 && tick < 2*steps {
			k.Comment(fmt.Sprint("Round ", tick/perRound))
		}
		for i := len(strands) - 1; i >= 0; i-- {
			if own := tick - i; own >= 0 && own%2 == 0 && own/2 < steps {
				strands[i][own/2]()
			}
		}
	}
	if !k.wide() {
		k.move(k.slot(slotSpill), k.vec(lender(halfRounds-1)))
	}
}

// lender is the state word whose register serves as scratch at the end of a half
// round, because AVX2 has none to spare for the rotation by 63. It is the word
// that is finished first, and the strand that needs it next starts only after
// the last of those rotations.
func lender(half int) int { return mixes(half)[0].a }

// mixSteps returns the steps of one use of G.
func (k *x86) mixSteps(half, strand int) []func() {
	m := mixes(half)[strand]
	a, b, c, d := k.vec(m.a), k.vec(m.b), k.vec(m.c), k.vec(m.d)
	scratch := k.vec(lender(half))
	return []func(){
		func() {
			if !k.wide() && half > 0 && m.a == lender(half-1) {
				k.move(k.slot(slotSpill), a)
			}
			k.VPADDQ(k.slot(slotMessage+m.x), a, a)
		},
		func() { k.VPADDQ(b, a, a) },
		func() { k.xor(a, d, d) },
		func() { k.rotate(d, 32, scratch) },
		func() { k.VPADDQ(d, c, c) },
		func() { k.xor(c, b, b) },
		func() { k.rotate(b, 24, scratch) },
		func() { k.VPADDQ(k.slot(slotMessage+m.y), a, a) },
		func() {
			k.VPADDQ(b, a, a)
			if !k.wide() && m.a == lender(half) {
				k.move(a, k.slot(slotSpill))
			}
		},
		func() { k.xor(a, d, d) },
		func() { k.rotate(d, 16, scratch) },
		func() { k.VPADDQ(d, c, c) },
		func() { k.xor(c, b, b) },
		func() { k.rotate(b, 63, scratch) },
	}
}

// rotate turns v right. Only AVX2's rotation by 63 uses scratch.
func (k *x86) rotate(v reg.Register, bits int, scratch reg.Register) {
	switch {
	case k.wide():
		k.VPRORQ(op.U8(bits), v, v)
	case bits == 32:
		k.VPSHUFD(op.U8(0b10_11_00_01), v, v)
	case bits == 63:
		k.VPSRLQ(op.U8(63), v, scratch)
		k.VPADDQ(v, v, v)
		k.VPOR(scratch, v, v)
	default:
		k.VPSHUFB(k.tables.rotate[bits], v, v)
	}
}
