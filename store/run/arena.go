package run

import (
	"sync"
	"unsafe"

	"github.com/pipewhy/pwhist/fingerprint"
)

// An arena holds the blocks of a sorter. Once they are many it takes memory in
// slabs of huge pages, since a fault for each small page cost as much as hashing.
type arena struct {
	mu      sync.Mutex
	used    int
	current *slab
	rest    []uint64
	// common, if it is set, has room for the blocks while they are few.
	common *commonArena
}

// A commonArena holds the blocks of many small sorters, which would never reach a slab
// on their own. A slab is free only when all of them have left it, so they spill oldest first.
type commonArena struct {
	mu   sync.Mutex
	rest []uint64
}

// manySorters is how many there must be for the next to use the common arena.
const manySorters = 32

func (c *commonArena) take(s *Scratch, words int) []uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.rest) < words {
		c.rest = s.newSlab().words
	}
	room := c.rest[:words]
	c.rest = c.rest[words:]
	return room
}

const slabBytes = 8 << 20

type slab struct {
	words []uint64
	// users counts its blocks, and the arena while it has room in it.
	users int
}

// take returns room for a block of so many words, and the slab that has it, if one does.
func (a *arena) take(s *Scratch, words int) ([]uint64, *slab) {
	a.mu.Lock()
	a.used += 8 * words
	if !s.roomy || 8*words > slabBytes/4 || a.used < slabBytes/2 {
		a.mu.Unlock()
		if a.common != nil && 8*words <= slabBytes/4 {
			return a.common.take(s, words), nil
		}
		return make([]uint64, words), nil
	}
	defer a.mu.Unlock()
	if len(a.rest) < words {
		a.current.leave(s)
		a.current = s.newSlab()
		a.rest = a.current.words
	}
	room := a.rest[:words]
	a.rest = a.rest[words:]
	a.current.users++
	return room, a.current
}

// recycle lets later blocks have the memory of these, which nothing reads any more.
func (a *arena) recycle(s *Scratch, blocks []*Block) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, b := range blocks {
		b.prepared.slab.leave(s)
	}
}

// drop gives up the room that is left.
func (a *arena) drop(s *Scratch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.current.leave(s)
	a.current = nil
	a.rest = nil
	a.used = 0
}

func (s *Scratch) newSlab() *slab {
	b, _ := s.slabs.Get().(*slab)
	if b == nil {
		b = &slab{words: make([]uint64, slabBytes/8)}
		useHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&b.words[0])), slabBytes))
	}
	b.users = 1
	return b
}

func (b *slab) leave(s *Scratch) {
	if b == nil {
		return
	}
	b.users--
	if b.users == 0 {
		s.slabs.Put(b)
	}
}

// carve returns an empty slice with room for as many values, from the start of room, and
// moves room on. None of their types has a pointer.
func carve[T byte | uint64 | fingerprint.Sum](room *[]uint64, values []T) []T {
	if len(values) == 0 {
		return nil
	}
	own := (*room)[:(len(values)*int(unsafe.Sizeof(values[0]))+7)/8]
	*room = (*room)[len(own):]
	return unsafe.Slice((*T)(unsafe.Pointer(&own[0])), len(values))[:0]
}

// words returns the room that a copy of b takes.
func (b *Block) words() int { return b.size()/8 + 2 } // the keys and the cells are each rounded up

// emptyIn returns an empty block whose columns are in room, and can grow as long as b's.
func (b *Block) emptyIn(room []uint64) *Block {
	numbers := func(c *ints) ints { return ints{list: carve(&room, c.list)} }
	return &Block{
		keys:    strs{carve(&room, b.keys.data), numbers(&b.keys.bounds)},
		cells:   strs{carve(&room, b.cells.data), numbers(&b.cells.bounds)},
		numbers: numbers(&b.numbers), counts: numbers(&b.counts), positions: numbers(&b.positions),
		sums: carve(&room, b.sums),
	}
}

// cloneInto copies a block whose cells are not packed.
func (b *Block) cloneInto(room []uint64) *Block {
	c := b.emptyIn(room)
	c.keys.data = append(c.keys.data, b.keys.data...)
	c.keys.bounds.set(&b.keys.bounds)
	c.cells.data = append(c.cells.data, b.cells.data...)
	c.cells.bounds.set(&b.cells.bounds)
	c.numbers.set(&b.numbers)
	c.counts.set(&b.counts)
	c.positions.set(&b.positions)
	c.sums = append(c.sums, b.sums...)
	return c
}

// set makes c a copy of src, in its own memory.
func (c *ints) set(src *ints) {
	list := append(c.list[:0], src.list...)
	*c = *src
	c.list = list
}
