package run

import (
	"slices"
	"sync"
)

// An encoding is one block on its way.
type encoding struct {
	block Block
	// borrowed has the entries that follow those in block, and are yet to be copied to it.
	borrowed []borrowed
	// entries and bytes count both.
	entries, bytes int

	number  int
	encoder encoder
	out     []byte
	done    chan struct{}
}

type borrowed struct {
	*Block
	renumbered ints
	from, to   int
}

const (
	// encodingBytes is about what an encoding takes.
	encodingBytes = 3 << 20
	// defaultEncodings bounds memory on a machine with many cores, unless a budget is known to allow more.
	defaultEncodings = 8
	// From foretelling entries, room is made for a full block of their like, which would otherwise be moved many times.
	foretelling = 256
	// maxBorrowed keeps the few entries of one block from holding many.
	maxBorrowed = 8
)

// settle copies what was borrowed.
func (e *encoding) settle() {
	for _, b := range e.borrowed {
		e.block.extend(b.Block, &b.renumbered, b.from, b.to)
		b.giveBack()
	}
	clear(e.borrowed)
	e.borrowed = e.borrowed[:0]
}

func (e *encoding) encode(l Layout, sink Sink) {
	defer close(e.done)
	e.settle()
	e.out = e.encoder.block(e.out[:0], &e.block, l)
	e.out = sink.Seal(e.number, e.out)
}

// reserve makes room for a full block of entries like those that b has.
func (b *Block) reserve(full limits) {
	times := min(full.entries/b.Len(), full.bytes/max(b.bytes(), 1))
	b.keys.data = slices.Grow(b.keys.data, times*len(b.keys.data))
	b.cells.data = slices.Grow(b.cells.data, times*len(b.cells.data))
	b.cells.bounds.list = slices.Grow(b.cells.bounds.list, times*len(b.cells.bounds.list))
	b.numbers.list = slices.Grow(b.numbers.list, times*len(b.numbers.list))
	b.sums = slices.Grow(b.sums, times*len(b.sums))
}

// long reports whether the block has a long entry.
func (e *encoding) long() bool { return e.bytes+32*e.entries > ordinaryBlock }

// spareEncodings outlive a writer, so that a thousand runs of one block need only a few.
var spareEncodings = sync.Pool{New: func() any { return new(encoding) }}

func spareEncoding() *encoding { return spareEncodings.Get().(*encoding) }
