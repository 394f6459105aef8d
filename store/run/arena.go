package run

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/pipewhy/pwhist/fingerprint"
)

// An arena holds the blocks of a sorter. Once they are many it takes memory in
// slabs of huge pages, since a fault for each small page cost as much as hashing.
type arena struct {
	mu   sync.Mutex
	used int
	rest []uint64
}

const slabBytes = 8 << 20

// take returns room for n bytes, or nil if an allocation of their own is better.
func (a *arena) take(n, budget int) []uint64 {
	words := (n + 7) / 8
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.used += n; n == 0 || n > slabBytes/8 || a.used < slabBytes/2 || budget < 8*slabBytes {
		return nil
	}
	if len(a.rest) < words {
		a.rest = make([]uint64, slabBytes/8)
		useHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&a.rest[0])), slabBytes))
	}
	room := a.rest[:words]
	a.rest = a.rest[words:]
	return room
}

func (a *arena) reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used, a.rest = 0, nil
}

// keep copies values into a sorter's arena. None of their types has a pointer.
func keep[T byte | uint64 | fingerprint.Sum](s *Sorter, values []T) []T {
	var zero T
	room := s.arena.take(len(values)*int(unsafe.Sizeof(zero)), s.scratch.limit)
	if room == nil {
		return slices.Clone(values)
	}
	kept := unsafe.Slice((*T)(unsafe.Pointer(&room[0])), len(values))
	copy(kept, values)
	return kept
}

// Keep returns a copy, for Add, of a block that was built and not decoded. Unlike
// the sorter's other methods, it can be called from any goroutine.
func (s *Sorter) Keep(b *Block) *Block {
	numbers := func(c ints) ints {
		if c.list = keep(s, c.list); len(c.list) == 0 {
			c.list = nil
		}
		return c
	}
	return &Block{
		keys:    strs{keep(s, b.keys.data), numbers(b.keys.bounds)},
		cells:   strs{keep(s, b.cells.data), numbers(b.cells.bounds)},
		numbers: numbers(b.numbers), counts: numbers(b.counts), positions: numbers(b.positions),
		sums: keep(s, b.sums),
	}
}
