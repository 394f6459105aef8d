package run

import (
	"bytes"
	"math/bits"
	"runtime"
	"slices"
	"sort"
	"sync"
)

const (
	// Work ahead of its reader may take one part in aheadParts of the budget.
	aheadParts = 12
	// rangeFactor is what a range takes while it is worked on, for each byte of its entries.
	rangeFactor = 2
	// A range should fit in a core's cache, and yet be worth the search of every chain.
	smallestRange = 1 << 20
	largestRange  = 2 << 20
	bytesPerChain = 2 << 10
	// sampleBytes is how much of the entries in memory one mark stands for.
	sampleBytes = 64 << 10
	// Only a long entry takes a run past ordinaryPeak.
	ordinaryPeak = 2*ordinaryBlock + blockBytes
)

// allowance returns the bytes that one reader may have in work ahead of it.
func (s *Scratch) allowance() int { return int(s.budget.Bytes() / aheadParts) }

// A cutter cuts the chains of one or more sides into ranges of keys, which cores
// can work on apart. Where it cuts depends on the machine, so no result may.
type cutter struct {
	scratch *Scratch
	sides   [][]track
	// spare has blocks to use again, by the magnitude of their runs' peaks. If all
	// runs had them in common, each would in time be as large as the largest.
	spare [64][]*sharedBlock
	// marks is in descending order of each list's next key.
	marks []*marks
	// target is the weight of a range.
	target int

	ranges int
	from   []byte
	done   bool
}

// A track is the progress through one chain.
type track struct {
	held    *held
	reached *progress
	run     *Run
	// open is the block that reaches into the next range, and next the one after it.
	open *sharedBlock
	next int
}

// marks are ascending keys, each of which stands for weight bytes of the entries up to it.
type marks struct {
	keys   *strs
	next   int
	weight int
}

func (m *marks) key() []byte { return clip(m.keys.at(m.next)) }

// clip returns as much of a key as every index has. To be below a key that is no
// longer than that is the same for a whole key as for its start.
func clip(key []byte) []byte { return key[:min(len(key), longKey)] }

// newCutter returns nil if the chains must be read an entry at a time, since
// some entries are too long to be on several cores, or their keys to be told apart.
func (s *Scratch) newCutter(sides ...[]chain) *cutter {
	c := &cutter{scratch: s, sides: make([][]track, len(sides))}
	var inMemory []*held
	for i, chains := range sides {
		for _, ch := range chains {
			t := track{run: runOf(ch)}
			if t.run == nil {
				t.held = ch.(*held)
				t.reached = new(progress)
				inMemory = append(inMemory, t.held)
			} else if t.run.peak > ordinaryPeak || !c.addMarks(&t.run.last, t.run.peak/2) {
				return nil
			}
			c.sides[i] = append(c.sides[i], t)
		}
	}
	samples, ordinary := sample(inMemory, uint64(sampleBytes/s.fineness))
	if !ordinary || !c.addMarks(samples, sampleBytes/s.fineness) {
		return nil
	}
	share := s.allowance() / rangeFactor / (2 * runtime.GOMAXPROCS(0))
	c.target = max(min(share, largestRange), smallestRange, bytesPerChain*len(inMemory)) / s.fineness
	return c
}

// addMarks reports whether there is room for a cut between any two of the keys.
func (c *cutter) addMarks(keys *strs, weight int) bool {
	for i := 1; i < keys.len(); i++ {
		if key := keys.at(i); len(key) >= longKey && bytes.HasPrefix(keys.at(i-1), clip(key)) {
			return false
		}
	}
	c.queue(&marks{keys: keys, weight: max(weight, 1)})
	return true
}

func (c *cutter) queue(m *marks) {
	if m.next >= m.keys.len() {
		return
	}
	at, _ := slices.BinarySearchFunc(c.marks, m.key(), func(other *marks, key []byte) int { return bytes.Compare(key, other.key()) })
	c.marks = slices.Insert(c.marks, at, m)
}

// sample returns a key for every step bytes of the chains, in order, unless they have a long entry.
func sample(chains []*held, step uint64) (keys *strs, ordinary bool) {
	var all [][]byte
	passed := uint64(0)
	for _, h := range chains {
		for _, b := range h.blocks {
			if b.prepared.longEntry {
				return nil, false
			}
			size := b.weightBefore(b.Len())
			// Blocks are much alike, so samples at even steps could fall on the same places in each.
			for stretch := passed / step; stretch*step < passed+size; stretch++ {
				at := stretch*step + stretch*0x9E3779B97F4A7C15>>32%step
				if at >= passed && at < passed+size {
					i := sort.Search(b.Len()-1, func(i int) bool { return passed+b.weightBefore(i+1) > at })
					all = append(all, clip(b.keys.at(i)))
				}
			}
			passed += size
		}
	}
	slices.SortFunc(all, bytes.Compare)
	keys = new(strs)
	for _, key := range all {
		keys.push(key)
	}
	return keys, true
}

// weightBefore returns about how much memory the first n entries take.
func (b *Block) weightBefore(n int) uint64 {
	const entryBytes = 32 + 2*8
	return b.keys.bounds.at(n) + b.cells.bounds.at(n) + entryBytes*uint64(n)
}

// cut makes r the next range. There is one until the cutter is done.
func (c *cutter) cut(r *keyRange) {
	r.number = c.ranges
	r.from = c.from
	r.to, r.weight = c.nextCut()
	r.sides = slices.Grow(r.sides[:0], len(c.sides))[:len(c.sides)]
	for i, tracks := range c.sides {
		side := &r.sides[i]
		side.parts = side.parts[:0]
		for j := range tracks {
			side.parts = c.appendParts(side.parts, &tracks[j], r.to)
		}
	}
	c.ranges++
	c.from = r.to
	c.done = r.to == nil
}

// nextCut returns nil for the end of the last range.
func (c *cutter) nextCut() (key []byte, weight int) {
	for len(c.marks) > 0 {
		lowest := c.marks[len(c.marks)-1]
		key = lowest.key()
		if weight >= c.target && bytes.Compare(key, c.from) > 0 {
			return key, weight
		}
		weight += lowest.weight
		c.marks = c.marks[:len(c.marks)-1]
		lowest.next++
		c.queue(lowest)
	}
	return nil, weight
}

// appendParts appends the parts of a chain that may have keys of the range that ends at to.
func (c *cutter) appendParts(parts []part, t *track, to []byte) []part {
	if t.held != nil {
		return append(parts, part{held: t.held, reached: t.reached})
	}
	for t.open != nil || t.next < t.run.Blocks() {
		if t.open == nil {
			t.open = c.share(t.run, t.next)
			t.next++
		}
		parts = append(parts, part{shared: t.open})
		t.open.users++
		if to != nil && bytes.Compare(t.run.last.at(t.open.number), to) >= 0 {
			break
		}
		t.open.users--
		t.open = nil
	}
	return parts
}

// spareBlocks come from cutters that had only one range. They too are kept by magnitude.
var spareBlocks [64]sync.Pool

// share returns a block that is yet to be read, with the track as its one user.
func (c *cutter) share(r *Run, number int) *sharedBlock {
	b := takeLastOr(c.spareFor(r), &spareBlocks[bits.Len(uint(r.peak))])
	b.run = r
	b.number = number
	b.users = 1
	b.loaded = false
	return b
}

func (c *cutter) spareFor(r *Run) *[]*sharedBlock { return &c.spare[bits.Len(uint(r.peak))] }

// retire takes back the blocks that no range after r needs.
func (c *cutter) retire(r *keyRange) {
	for _, side := range r.sides {
		for _, p := range side.parts {
			if p.shared == nil {
				continue
			}
			p.shared.users--
			if p.shared.users == 0 {
				spare := c.spareFor(p.shared.run)
				*spare = append(*spare, p.shared)
			}
		}
	}
}

// A sharedBlock is decoded once, by the first of its ranges to come to it.
type sharedBlock struct {
	number int
	// users belongs to the cutter's goroutine.
	users int

	mu sync.Mutex
	reader
	loaded bool
	err    error
}

// load decodes the block. If it need not wait, it leaves one that another core is busy with.
func (b *sharedBlock) load(wait bool) error {
	if wait {
		b.mu.Lock()
	} else if !b.mu.TryLock() {
		return nil
	}
	defer b.mu.Unlock()
	if !b.loaded {
		b.loaded = true
		b.n = b.number
		_, b.err = b.next()
	}
	return b.err
}
