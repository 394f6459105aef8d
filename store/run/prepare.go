package run

import (
	"bytes"
	"math"
	"slices"
	"sync"
)

// prepared is what a sorter knows of a block that is ready to be added.
type prepared struct {
	by          *Sorter
	first, last []byte
	// shuffled says that the entries came out of order, and longEntry that one alone would fill a block.
	shuffled, longEntry bool
	// keyBytes is the average length of the keys, and indexBytes what they will add to a stored index.
	keyBytes   int
	indexBytes int64
	// bytes is the size of the entries in memory, even if they are filed.
	bytes int
	// filed, if it is set, has the entries, and the block has none.
	filed *tempRun
	slab  *slab
	// added says that the block will not change while anyone can read it.
	added bool
	// err is for Add to return.
	err error
}

// A preparer holds the memory in which one core makes blocks ready.
type preparer struct {
	listing
	filer
	sorted Block
	bounds [2][]uint64
}

var preparers = sync.Pool{New: func() any { return new(preparer) }}

// Keep returns a copy, for Add, of a block that was built and not decoded. It can be
// called from any goroutine. [Sorter.Prepare] leaves Add less to do.
func (s *Sorter) Keep(b *Block) *Block { return b.cloneInto(make([]uint64, b.words())) }

// Prepare returns the entries of b in a form that is only for Add. Unlike most of the
// sorter's methods it can be called from any goroutine, so it sorts them, or writes
// them to a file, while they are in that core's cache.
func (s *Sorter) Prepare(b *Block) *Block {
	if b.Len() == 0 {
		return new(Block)
	}
	w := preparers.Get().(*preparer)
	if b.size() <= ordinaryBlock {
		defer preparers.Put(w)
	}
	k := &prepared{by: s, shuffled: !b.ascends(), keyBytes: len(b.keys.data) / b.Len(), indexBytes: indexBytes(b)}
	var ready *Block
	if k.shuffled || b.packed.present {
		b, k.err = w.sortBlock(s, b, k)
		if k.err != nil {
			return &Block{prepared: k}
		}
		if b != &w.sorted {
			ready = b
		}
	}
	k.first = bytes.Clone(b.keys.at(0))
	k.last = bytes.Clone(b.lastKey())
	k.bytes = b.size()
	k.longEntry = b.holdsLongEntry()
	switch {
	case ready != nil:
	case s.overflowing.Load() && !k.shuffled:
		ready = new(Block)
		k.filed, k.err = w.fileAll(s, b)
	default:
		ready = b.cloneInto(k.take(b))
	}
	ready.prepared = k
	return ready
}

// take returns room in the sorter's arena for a copy of b.
func (k *prepared) take(b *Block) (room []uint64) {
	room, k.slab = k.by.arena.take(k.by.scratch, b.words())
	return room
}

// ascends reports whether each key is above the one before.
func (b *Block) ascends() bool {
	last := b.keys.at(0)
	for i := 1; i < b.Len(); i++ {
		key := b.keys.at(i)
		if bytes.Compare(last, key) >= 0 {
			return false
		}
		last = key
	}
	return true
}

// sortBlock returns b's entries in order. If it can know what room they take, they are in the
// sorter's arena already, and otherwise in w.sorted.
func (w *preparer) sortBlock(s *Sorter, b *Block, k *prepared) (*Block, error) {
	w.spans = append(w.spans[:0], span{Block: b, to: b.Len()})
	defer func() { clear(w.spans) }()
	w.refer()
	w.sortRefs(w.refs, 0)
	if err := w.fold(s.layout, s.scratch.budget); err != nil {
		return nil, err
	}
	all := limits{math.MaxInt, math.MaxInt}
	if len(w.refs) < b.Len() || !b.isPlain() {
		_, err := w.sorted.gather(&w.listing, w.refs, s.layout, all)
		return &w.sorted, err
	}
	sorted := b.emptyIn(k.take(b))
	// Bounds that are a sequence have no room there, and need some only while they are found.
	for i, bounds := range []*ints{&sorted.keys.bounds, &sorted.cells.bounds} {
		if bounds.list == nil {
			w.bounds[i] = slices.Grow(w.bounds[i], b.Len()+1)
			bounds.list = w.bounds[i]
			defer func() { bounds.list = nil }()
		}
	}
	sorted.gatherPlain(w.spans, w.refs, true, all)
	return sorted, nil
}

// fileAll writes a block whose keys ascend.
func (w *preparer) fileAll(s *Sorter, b *Block) (*tempRun, error) {
	r := newTempRun(s.layout)
	lane := int(s.scratch.lanes.Add(1) % maxFiles)
	if b.Len() <= blockEntries && b.bytes() <= blockBytes {
		return r, w.file(s.scratch, lane, r, b)
	}
	var piece Block
	for from := 0; from < b.Len(); from += piece.Len() {
		piece.Reset()
		piece.extend(b, &b.numbers, from, b.fitting(from, b.Len(), tempBlock))
		if err := w.file(s.scratch, lane, r, &piece); err != nil {
			return nil, err
		}
	}
	return r, nil
}
