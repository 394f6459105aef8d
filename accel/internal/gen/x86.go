package main

import (
	"bytes"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

func x86File() ([]byte, error) {
	ctx := build.NewContext()
	ctx.ConstraintExpr("!noasm")
	tables := declareTables(ctx)
	for _, lanes := range []int{4, 8} {
		k := x86{Context: ctx, tables: tables, lanes: lanes}
		k.function()
	}
	file, err := ctx.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	if err != nil {
		return nil, err
	}
	_, body, _ := bytes.Cut(text, []byte("\n"))
	return append([]byte(banner), body...), nil
}

type tables struct {
	iv     op.Mem // followed by the complement of word 6, and the block size
	rotate map[int]op.Mem
}

const (
	ivFinal     = 8
	ivBlockSize = 9
)

func declareTables(ctx *build.Context) tables {
	table := func(name string, words ...uint64) op.Mem {
		mem := ctx.StaticGlobal(name)
		ctx.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, word := range words {
			ctx.AppendDatum(op.U64(word))
		}
		return mem
	}
	t := tables{iv: table("iv", append(iv[:], ^iv[6], blockSize)...), rotate: map[int]op.Mem{}}
	for _, bits := range []int{16, 24} {
		r := byteRotation(bits)
		t.rotate[bits] = table(fmt.Sprint("rotate", bits), r[0], r[1], r[0], r[1])
	}
	return t
}

// The stack frame, in vectors. Each holds one word for every lane.
const (
	slotMessage = 0                // 16 words of the current block
	slotChain   = slotMessage + 16 // 8 words of chaining value
	slotLength  = slotChain + 8    // the message's length
	slotEnd     = slotLength + 1   // the byte counter at its end
	slotOver    = slotEnd + 1      // bytes up to the end of this block, less the length
	slotActive  = slotOver + 1     // all ones unless the message ended before this block
	slotMore    = slotActive + 1   // all ones if the message goes on after this block
	slotSpill   = slotMore + 1
	slots       = slotSpill + 1
)

// x86 emits the kernel for AVX2 (four lanes) or AVX-512 (eight).
type x86 struct {
	*build.Context
	tables tables
	lanes  int
	frame  reg.Register
}

func (k *x86) wide() bool { return k.lanes == 8 }

func (k *x86) slot(i int) op.Mem { return op.Mem{Base: k.frame, Disp: i * 8 * k.lanes} }

// vec names vector registers by number: the rounds need all sixteen of AVX2's,
// which leaves avo's allocator nothing to choose.
func (k *x86) vec(i int) reg.VecPhysical {
	spec := reg.S256
	if k.wide() {
		spec = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), spec).(reg.VecPhysical)
}

func (k *x86) move(from, to op.Op) {
	if k.wide() {
		k.VMOVDQA64(from, to)
	} else {
		k.VMOVDQA(from, to)
	}
}

func (k *x86) xor(x, y, to op.Op) {
	if k.wide() {
		k.VPXORQ(x, y, to)
	} else {
		k.VPXOR(x, y, to)
	}
}

func (k *x86) and(x, y, to op.Op) {
	if k.wide() {
		k.VPANDQ(x, y, to)
	} else {
		k.VPAND(x, y, to)
	}
}

// negative sets each word of to to all ones where x is negative, else to zero.
func (k *x86) negative(x, to op.Op) {
	if k.wide() {
		k.VPSRAQ(op.U8(63), x, to)
	} else {
		k.VPXOR(to, to, to)
		k.VPCMPGTQ(x, to, to)
	}
}

// gather loads two adjacent words from each lane's address, the first words
// into vector 2 and the second into vector 3. It overwrites vectors 0 and 1.
func (k *x86) gather(address func(lane int) op.Mem) {
	for lane := range k.lanes {
		to, part := k.vec(lane%2), op.U8(lane/2)
		switch {
		case part == 0:
			k.VMOVDQU(address(lane), to.AsX())
		case k.wide():
			k.VINSERTI32X4(part, address(lane), to, to)
		default:
			k.VINSERTI128(part, address(lane), to, to)
		}
	}
	k.VPUNPCKLQDQ(k.vec(1), k.vec(0), k.vec(2))
	k.VPUNPCKHQDQ(k.vec(1), k.vec(0), k.vec(3))
}

// scatter is the inverse of gather, from two slots.
func (k *x86) scatter(first, second op.Mem, address func(lane int) op.Mem) {
	k.move(first, k.vec(2))
	k.VPUNPCKLQDQ(second, k.vec(2), k.vec(0))
	k.VPUNPCKHQDQ(second, k.vec(2), k.vec(1))
	for lane := range k.lanes {
		from, part := k.vec(lane%2), op.U8(lane/2)
		switch {
		case part == 0:
			k.VMOVDQU(from.AsX(), address(lane))
		case k.wide():
			k.VEXTRACTI32X4(part, from, address(lane))
		default:
			k.VEXTRACTI128(part, from, address(lane))
		}
	}
}

func (k *x86) function() {
	k.Function(map[int]string{4: "hashAVX2", 8: "hashAVX512"}[k.lanes])
	k.SignatureExpr("func(start *uint64, buf *byte, spans *uint64, group *int, out *uint64)")
	size := 8 * k.lanes
	k.frame = k.GP64()
	k.LEAQ(k.AllocLocal((slots+1)*size).Offset(size-1), k.frame)
	k.ANDQ(op.I8(-size), k.frame)

	blocks := k.begin()
	consumed := k.GP64()
	k.MOVQ(op.U32(blockSize), consumed)

	k.Label("block")
	k.loadBlock(blocks)
	k.rounds()
	k.updateChain()

	k.Comment("The first lane has the most blocks.")
	k.CMPQ(consumed, k.slot(slotLength))
	k.JAE(op.LabelRef("done"))
	k.Comment("A lane that has ended stays on its last block.")
	for lane, block := range blocks {
		next := k.GP64()
		k.LEAQ(op.Mem{Base: block, Disp: blockSize}, next)
		k.CMPQ(consumed, k.slot(slotLength).Offset(8*lane))
		k.CMOVQCS(next, block)
	}
	k.ADDQ(op.U32(blockSize), consumed)
	k.move(k.slot(slotMore), k.vec(0))
	k.move(k.vec(0), k.slot(slotActive))
	k.JMP(op.LabelRef("block"))

	k.Label("done")
	k.Comment("Store the digests.")
	digests := k.elements("out", 5)
	for word := 0; word < 4; word += 2 {
		k.scatter(k.slot(slotChain+word), k.slot(slotChain+word+1), at(digests, 8*word))
	}
	k.VZEROUPPER()
	k.RET()
}

func at(bases []reg.Register, offset int) func(int) op.Mem {
	return func(lane int) op.Mem { return op.Mem{Base: bases[lane], Disp: offset} }
}

// elements returns, for each lane, the address of its element in an array
// parameter whose elements have 1<<shift bytes.
func (k *x86) elements(param string, shift uint8) []reg.Register {
	group, array := k.Load(k.Param("group"), k.GP64()), k.Load(k.Param(param), k.GP64())
	addresses := make([]reg.Register, k.lanes)
	for lane := range addresses {
		addresses[lane] = k.GP64()
		k.MOVQ(op.Mem{Base: group, Disp: 8 * lane}, addresses[lane])
		k.SHLQ(op.U8(shift), addresses[lane])
		k.ADDQ(array, addresses[lane])
	}
	return addresses
}

// begin fills the frame and returns the address of each lane's first block.
func (k *x86) begin() []reg.Register {
	k.Comment("Find each lane's message.")
	blocks := k.elements("spans", 4)
	k.gather(at(blocks, 0))
	buf := k.Load(k.Param("buf"), k.GP64())
	for _, block := range blocks {
		k.MOVQ(op.Mem{Base: block}, block)
		k.ADDQ(buf, block)
	}

	k.Comment("Start every lane from the midstate.")
	start := op.Mem{Base: k.Load(k.Param("start"), k.GP64())}
	t, length := k.vec(0), k.vec(3)
	k.move(length, k.slot(slotLength))
	k.VPBROADCASTQ(start.Offset(counterOffset), t)
	k.VPADDQ(length, t, t)
	k.move(t, k.slot(slotEnd))
	k.xor(t, t, t)
	k.VPSUBQ(length, t, t)
	k.move(t, k.slot(slotOver))
	if k.wide() {
		k.VPTERNLOGQ(op.U8(0xff), t, t, t)
	} else {
		k.VPCMPEQQ(t, t, t)
	}
	k.move(t, k.slot(slotActive))
	for i := range 8 {
		k.VPBROADCASTQ(start.Offset(8*i), t)
		k.move(t, k.slot(slotChain+i))
	}
	return blocks
}

// loadBlock transposes each lane's block into the frame and sets up the state.
func (k *x86) loadBlock(blocks []reg.Register) {
	k.Comment("Transpose the blocks.")
	for word := 0; word < 16; word += 2 {
		k.gather(at(blocks, 8*word))
		k.move(k.vec(2), k.slot(slotMessage+word))
		k.move(k.vec(3), k.slot(slotMessage+word+1))
	}

	k.Comment("Set up the state, with each lane's byte counter and last-block flag.")
	over, more := k.vec(0), k.vec(1)
	k.VPBROADCASTQ(k.tables.iv.Offset(8*ivBlockSize), over)
	k.VPADDQ(k.slot(slotOver), over, over)
	k.move(over, k.slot(slotOver))
	k.negative(over, more)
	k.move(more, k.slot(slotMore))
	k.and(more, over, over)
	k.VPADDQ(k.slot(slotEnd), over, over)
	for i, word := range []int{0, 1, 2, 3, 4, 5, ivFinal, 7} {
		k.VPBROADCASTQ(k.tables.iv.Offset(8*word), k.vec(8+i))
	}
	k.xor(over, k.vec(12), k.vec(12))
	k.xor(more, k.vec(14), k.vec(14))
	for i := range 8 {
		k.move(k.slot(slotChain+i), k.vec(i))
	}
}

func (k *x86) updateChain() {
	k.Comment("Update the chaining value, but not the digest of a lane that has ended.")
	for i := range 8 {
		v := k.vec(i)
		k.xor(k.vec(8+i), v, v)
		if i < 4 {
			k.and(k.slot(slotActive), v, v)
		}
		k.xor(k.slot(slotChain+i), v, v)
		k.move(v, k.slot(slotChain+i))
	}
}
