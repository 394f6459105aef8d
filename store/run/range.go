package run

import (
	"bytes"
	"sort"
	"sync"
)

// A keyRange is the entries with keys from one up to, and without, another.
type keyRange struct {
	number, weight int
	// from is nil for the first range, and to for the last.
	from, to []byte
	sides    []listing
}

// A part is a chain in memory, or one block of a run.
type part struct {
	held    *held
	reached *progress
	shared  *sharedBlock
}

// load reads the blocks of the range, first those that no other core is reading.
func (r *keyRange) load() error {
	for _, wait := range []bool{false, true} {
		for i := range r.sides {
			for _, p := range r.sides[i].parts {
				if p.shared == nil {
					continue
				}
				if err := p.shared.load(wait); err != nil && wait {
					return err
				}
			}
		}
	}
	return nil
}

// appendSpans appends the entries of p that are in range.
func (r *keyRange) appendSpans(spans []span, p part) []span {
	if p.shared != nil {
		return appendUnlessEmpty(spans, r.within(&p.shared.block, p.shared, unknown))
	}
	blocks := p.held.blocks
	n, start := p.reached.after(r.number - 1)
	if start == unknown {
		n = sort.Search(len(blocks)-1, func(i int) bool { return bytes.Compare(blocks[i].lastKey(), r.from) >= 0 })
	}
	for {
		s := r.within(blocks[n], nil, start)
		spans = appendUnlessEmpty(spans, s)
		if s.to < s.Len() || n == len(blocks)-1 {
			p.reached.set(r.number, n, s.to)
			return spans
		}
		n++
		start = 0
	}
}

func appendUnlessEmpty(spans []span, s span) []span {
	if s.from == s.to {
		return spans
	}
	return append(spans, s)
}

const unknown = -1

// progress is where in a chain some range ended. It usually spares the next a search.
type progress struct {
	mu sync.Mutex
	// ranges counts that range and those before it.
	ranges, block, entry int
}

func (p *progress) after(number int) (block, entry int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ranges != number+1 {
		return 0, unknown
	}
	return p.block, p.entry
}

func (p *progress) set(number, block, entry int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ranges <= number {
		p.ranges = number + 1
		p.block = block
		p.entry = entry
	}
}

// within returns the entries of b that are in range. The first is start, if that is known.
func (r *keyRange) within(b *Block, shared *sharedBlock, start int) span {
	s := span{Block: b, to: b.Len(), shared: shared}
	s.from = start
	if start == unknown {
		s.from = sort.Search(s.to, func(i int) bool { return bytes.Compare(b.keys.at(i), r.from) >= 0 })
	}
	if r.to != nil {
		s.to = s.from + gallop(s.to-s.from, func(i int) bool { return bytes.Compare(b.keys.at(s.from+i), r.to) >= 0 })
	}
	return s
}

// gallop is [sort.Search] for an answer that is usually small.
func gallop(n int, found func(int) bool) int {
	from, step := 0, 8
	for from+step <= n && !found(from+step-1) {
		from += step
		step *= 2
	}
	return from + sort.Search(min(step-1, n-from), func(i int) bool { return found(from + i) })
}

// list returns the entries of a side, in the order of their chains.
func (r *keyRange) list(side int) *listing {
	l := &r.sides[side]
	l.spans = l.spans[:0]
	l.touchNext(r.number)
	for _, p := range l.parts {
		l.spans = r.appendSpans(l.spans, p)
	}
	l.refer()
	return l
}

// folded returns the entries of a side in key order, with those that share a key made one.
func (r *keyRange) folded(side int, layout Layout, budget Budget) (*listing, error) {
	l := r.list(side)
	if l.ascending() == len(l.refs) {
		return l, nil
	}
	for _, s := range l.spans {
		l.touch(s.keys.span(s.from, s.to))
	}
	l.sortRefs(l.refs, commonPrefix(r.from, r.to))
	return l, l.fold(layout, budget)
}

// touchNext is touch for the keys that a range is likely to have in each of many blocks.
func (l *listing) touchNext(number int) {
	for _, p := range l.parts {
		if p.held == nil || len(p.held.blocks) > 1 || number == 0 {
			continue
		}
		if _, start := p.reached.after(number - 1); start != unknown {
			b := p.held.blocks[0]
			l.touch(b.keys.span(start, min(start+start/number+8, b.Len())))
		}
	}
}

// overlaid returns the entries of a side in key order. Of those that share a key,
// it has that of the last chain. The first chain is taken to be far the longest.
func (r *keyRange) overlaid(side int) *listing {
	l := r.list(side)
	under := l.refs[:l.ascending()]
	over := l.refs[len(under):]
	if len(over) == 0 {
		return l
	}
	l.sortRefs(over, commonPrefix(r.from, r.to))
	merged := l.spare[:0]
	for i, ref := range over {
		if i+1 < len(over) && l.sameKey(ref, over[i+1]) {
			continue
		}
		key := l.key(ref)
		below := gallop(len(under), func(i int) bool { return bytes.Compare(l.key(under[i]), key) >= 0 })
		merged = append(merged, under[:below]...)
		merged = append(merged, ref)
		under = under[below:]
		if len(under) > 0 && bytes.Equal(l.key(under[0]), key) {
			under = under[1:]
		}
	}
	l.spare = l.refs
	l.refs = append(merged, under...)
	return l
}
