package run

import (
	"bytes"
	"cmp"
	"errors"
	"sync/atomic"
)

// ErrReleased says that a sorter was read after its entries were given up.
var ErrReleased = errors.New("the sorter has been released")

// A Sorter collects entries in any order and gives them back in key order, with
// those that share a key folded into one, in the order in which they came.
//
// Each block is sorted as it is prepared. To read the entries or to spill them, the
// sorter cuts the keys into ranges, and each core merges one range of every block.
type Sorter struct {
	scratch *Scratch
	layout  Layout
	arena   arena
	filling Block
	// overflowing is set while entries come in order and find the memory full. They
	// go straight to a file, so that reading need not stop for a spill.
	overflowing atomic.Bool

	// The scratch space's lock guards the rest, since another sorter can make this one spill.

	// chains has the entries in the order in which they came, and size is that of those in memory.
	chains []chain
	size   int
	// added is the size of all the blocks that came, and addedRun is set if a run came too.
	added    int64
	addedRun bool
	// indexBytes estimates the index of the run that the entries will be stored as.
	indexBytes int64
	// last is the last key of the last chain, unless that was added whole.
	last []byte
	// shuffled is false while each chain's keys follow those of the one before.
	shuffled bool
	// Once it is sealed, streams refer to blocks, so spilling would free nothing.
	sealed, released bool
}

// NewSorter returns an empty sorter that shares s's memory.
func (s *Scratch) NewSorter(l Layout) *Sorter {
	sorter := &Sorter{scratch: s, layout: l}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sorters = append(s.sorters, sorter)
	// Released blocks take up room for as long as any of their neighbours stays.
	if s.roomy && len(s.sorters) > manySorters && s.abandoned < s.limit/8 {
		sorter.arena.common = &s.common
		s.sharers = append(s.sharers, sorter)
	}
	return sorter
}

// Layout returns the layout of the sorter's entries.
func (s *Sorter) Layout() Layout { return s.layout }

// Append adds a copy of e.
func (s *Sorter) Append(e *Entry) error {
	s.filling.Append(e)
	if !s.filling.full() {
		return nil
	}
	defer s.filling.Reset()
	return s.Add(&s.filling)
}

// Flush counts what Append has buffered against the shared memory, and lets go
// of the buffer, which is not counted.
func (s *Sorter) Flush() error {
	if s.filling.sums == nil {
		return nil
	}
	b := s.Prepare(&s.filling)
	s.filling = Block{}
	return s.Add(b)
}

// Add takes over b.
func (s *Sorter) Add(b *Block) error {
	if b.prepared == nil || b.prepared.added || b.prepared.by != s {
		b = s.Prepare(b)
	}
	k := b.prepared
	if k == nil {
		return nil
	}
	if k.err != nil {
		return k.err
	}
	s.scratch.mu.Lock()
	defer s.scratch.mu.Unlock()
	if k.longEntry {
		s.scratch.shrink()
	}
	s.indexBytes += k.indexBytes
	if needs := indexFactor * s.indexBytes; !s.scratch.budget.Allows(needs) {
		return s.scratch.budget.Require(needs, "the index of so many keys of %d bytes", k.keyBytes)
	}
	follows := s.last != nil && bytes.Compare(s.last, k.first) < 0
	s.shuffled = s.shuffled || k.shuffled || !follows && len(s.chains) > 0
	s.last = k.last
	size := b.size() + blockOverhead
	if s.shuffled {
		size += size / 8 // for merging, and for the blocks that wait meanwhile
	}
	s.added += int64(k.bytes)
	full := s.scratch.used+size > s.scratch.limit && s.size > s.scratch.limit/2
	s.overflowing.Store(!s.shuffled && (full || s.overflowing.Load()))
	if k.filed == nil && s.overflowing.Load() {
		var err error
		k.filed, err = new(preparer).fileAll(s, b)
		if err != nil {
			return err
		}
		s.arena.recycle(s.scratch, []*Block{b})
	}
	if k.filed != nil {
		s.chains = appendFiled(s.chains, k.filed, follows)
	} else {
		s.hold(b, follows)
		s.size += size
		s.scratch.used += size
	}
	return s.scratch.makeRoom()
}

const blockOverhead = 1024

func (s *Sorter) hold(b *Block, follows bool) {
	b.prepared.added = true
	b.prepared.first = nil
	b.prepared.last = nil
	if follows {
		if h, ok := s.chains[len(s.chains)-1].(*held); ok {
			h.blocks = append(h.blocks, b)
			return
		}
	}
	s.chains = append(s.chains, &held{blocks: []*Block{b}})
}

// appendFiled makes one run of r and the last chain, if r follows it and both are in files.
func appendFiled(chains []chain, r *tempRun, follows bool) []chain {
	if follows && len(chains) > 0 {
		if last, ok := chains[len(chains)-1].(*tempRun); ok {
			last.extend(r)
			return chains
		}
	}
	return append(chains, r)
}

// AddRun adds entries that are sorted already. One core at a time reads the run.
func (s *Sorter) AddRun(r *Run) {
	s.scratch.mu.Lock()
	defer s.scratch.mu.Unlock()
	s.chains = append(s.chains, r.exclusive())
	s.addedRun = true
	s.last = nil
	s.shuffled = true
	s.indexBytes += int64(len(r.last.data))
}

// Size returns the bytes of the entries, whether or not they are still in memory. It
// is not known if some came as a run.
func (s *Sorter) Size() (bytes int64, known bool) {
	s.scratch.mu.Lock()
	defer s.scratch.mu.Unlock()
	return s.added + int64(s.filling.size()), !s.addedRun
}

func (s *Sorter) spillable() int {
	if s.sealed {
		return 0
	}
	return s.size
}

// spill makes a run of each stretch of chains in memory.
func (s *Sorter) spill() error {
	var chains, inMemory []chain
	for rest := s.chains; len(rest) > 0; {
		n := 0
		for n < len(rest) && runOf(rest[n]) == nil {
			n++
		}
		next := rest[0]
		if n > 0 {
			inMemory = append(inMemory, rest[:n]...)
			var err error
			next, err = s.scratch.combine(rest[:n], s.layout)
			if err != nil {
				return err
			}
		}
		chains = append(chains, next)
		rest = rest[max(n, 1):]
	}
	s.chains = nil
	for _, c := range chains {
		if r, ok := c.(*tempRun); ok {
			s.chains = appendFiled(s.chains, r, !s.shuffled)
		} else {
			s.chains = append(s.chains, c)
		}
	}
	if s.shuffled {
		s.last = nil
	}
	for _, c := range inMemory {
		s.arena.recycle(s.scratch, c.(*held).blocks)
	}
	if s.size < s.scratch.limit/2 { // it is one of many, which cannot each keep a slab
		s.arena.drop(s.scratch)
	}
	s.scratch.used -= s.size
	s.size = 0
	return nil
}

// Release gives the sorter's memory back. To read it afterwards is an error, so
// that it cannot pass for being empty.
func (s *Sorter) Release() {
	s.scratch.mu.Lock()
	defer s.scratch.mu.Unlock()
	if s.arena.common != nil {
		s.scratch.abandoned += s.size
	}
	s.scratch.used -= s.size
	s.size = 0
	s.chains = nil
	s.last = nil
	s.filling = Block{}
	s.arena.drop(s.scratch)
	s.sealed = true
	s.released = true
}

// Stream returns the entries. It can be called again, but nothing can be added.
func (s *Sorter) Stream() (Stream, error) {
	chains, err := s.seal()
	if err != nil {
		return nil, err
	}
	return s.stream(chains), nil
}

// seal returns the chains, which are few enough to be read at once.
func (s *Sorter) seal() ([]chain, error) {
	if err := s.Flush(); err != nil {
		return nil, err
	}
	s.scratch.mu.Lock()
	defer s.scratch.mu.Unlock()
	if s.released {
		return nil, ErrReleased
	}
	if err := cmp.Or(s.scratch.flush(), s.checkRuns()); err != nil {
		return nil, err
	}
	s.sealed = true
	chains, err := narrow(s.chains, s.scratch.limit, func(group []chain) (*tempRun, error) { return s.scratch.combine(group, s.layout) })
	if err != nil {
		return nil, err
	}
	s.chains = chains
	return chains, nil
}

func (s *Sorter) stream(chains []chain) Stream {
	next := concat(streams(chains))
	if len(chains) > 1 && s.shuffled || len(runsOf(chains)) > 0 {
		if c := s.scratch.newCutter(chains); c != nil {
			next = gathered(c, s.layout)
		} else if s.shuffled {
			next = merge(streams(chains), s.layout, s.scratch.budget)
		}
	}
	return func() (*Block, error) {
		if err := s.scratch.ctx.Err(); err != nil {
			return nil, err
		}
		return next()
	}
}

// checkRuns holds the runs that were added whole to the budget. A payload is
// made of entries that have been held to it already.
func (s *Sorter) checkRuns() error {
	if s.layout.Cells == Payload {
		return nil
	}
	budget := s.scratch.budget
	return cmp.Or(budget.CheckEntries(runsOf(s.chains)), budget.Require(indexFactor*s.indexBytes, "the index of so many long keys"))
}

func concat(all []Stream) Stream {
	return func() (*Block, error) {
		for len(all) > 0 {
			if b, err := all[0](); b != nil || err != nil {
				return b, err
			}
			all[0] = nil
			all = all[1:]
		}
		return nil, nil
	}
}
