package run

import (
	"bytes"
	"math"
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
	if k.shuffled || b.packed.present {
		k.err = w.sortBlock(b, s.layout, s.scratch.budget)
		if k.err != nil {
			return &Block{prepared: k}
		}
		b = &w.sorted
	}
	k.first = bytes.Clone(b.keys.at(0))
	k.last = bytes.Clone(b.lastKey())
	k.bytes = b.size()
	k.longEntry = b.holdsLongEntry()
	if s.overflowing.Load() && !k.shuffled {
		k.filed, k.err = w.fileAll(s, b)
		return &Block{prepared: k}
	}
	var room []uint64
	room, k.slab = s.arena.take(s.scratch, b.words())
	b = b.cloneInto(room)
	b.prepared = k
	return b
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

// sortBlock fills in w.sorted.
func (w *preparer) sortBlock(b *Block, l Layout, budget Budget) error {
	w.spans = append(w.spans[:0], span{Block: b, to: b.Len()})
	defer func() { clear(w.spans) }()
	w.refer()
	w.sortRefs(w.refs, 0)
	if err := w.fold(l, budget); err != nil {
		return err
	}
	_, err := w.sorted.gather(&w.listing, w.refs, l, limits{math.MaxInt, math.MaxInt})
	return err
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
