//go:build cuda && linux

package csvgpu

import "unsafe"

// This file mirrors layout.cuh, which says what each member means.

const (
	maxText     = 256 << 10
	slotData    = 896 << 10
	maxColumns  = 1024
	maxNulls    = 8
	maxSpelling = 63
	tile        = 1024
	sums        = 32
	workBytes   = 4 << 20

	// SlotBytes is the pinned memory that a slot takes.
	SlotBytes = int64(unsafe.Sizeof(slotMemory{}))
)

type spelling struct {
	length uint8
	bytes  [maxSpelling]byte
}

type format struct {
	header         uint64
	width          uint32
	mostCells      uint32
	fieldCount     uint32
	returnedCount  uint32
	nullCount      uint32
	lastNameLength uint32
	delimiter      byte
	quotes         bool
	highestLead    byte
	watchesHeader  bool
	returnsDigests bool
	_              [27]byte
	firstName      spelling
	nulls          [maxNulls]spelling
	fields         [maxColumns]uint16
	returned       [maxColumns]uint16
}

type slotMemory struct {
	format format
	data   [slotData]byte
}

type steps uint32

const (
	stepSplit steps = 1 << iota
	stepHash
)

type job struct {
	slot, work uintptr
	length     uint32
	steps      steps

	rows      uint32
	refused   uint32
	rewritten uint32

	placed     uint32
	position   uint64
	chain      [8]uint64
	counter    uint64
	tailLength uint64
	tail       [17 * 8]byte
	sums       [4][sums]uint64
	textAt     uint64
}
