package run

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// A Set holds the numbers of a dataset's records, so that a record's row index
// can be computed and need not be stored. Numbers are given out in long
// sequences, so it is a bitmap in pages, stored as ranges. The zero value is empty.
type Set struct {
	pages map[uint64]*setPage
	// recent is the page last used, which is nearly always the next one needed.
	recent   *setPage
	recentAt uint64
	// order lists the pages once their ranks are known.
	order []uint64
	size  uint64
}

const pageBits = 4096

type setPage struct {
	words [pageBits / 64]uint64
	rank  uint64 // members in earlier pages
}

func (s *Set) page(n uint64) *setPage {
	at := n / pageBits
	if s.recent != nil && s.recentAt == at {
		return s.recent
	}
	p := s.pages[at]
	if p == nil {
		if s.pages == nil {
			s.pages = map[uint64]*setPage{}
		}
		p = new(setPage)
		s.pages[at] = p
	}
	s.recent, s.recentAt = p, at
	return p
}

// Add adds n.
func (s *Set) Add(n uint64) {
	s.page(n).words[n%pageBits/64] |= 1 << (n % 64)
	s.order = nil
}

// AddRange adds n numbers from first.
func (s *Set) AddRange(first, n uint64) { s.setRange(first, first+n, true) }

func (s *Set) setRange(start, end uint64, member bool) {
	for start < end {
		words := s.page(start).words[start%pageBits/64:]
		if whole := min((end-start)/64, uint64(len(words))); member && start%64 == 0 && whole > 0 {
			for i := range words[:whole] {
				words[i] = ^uint64(0)
			}
			start += 64 * whole
			continue
		}
		n := min(end-start, 64-start%64)
		mask := ^uint64(0) >> (64 - n) << (start % 64)
		words[0] &^= mask
		if member {
			words[0] |= mask
		}
		start += n
	}
	s.order = nil
}

func (s *Set) index() {
	if s.order != nil {
		return
	}
	s.order, s.size = slices.Sorted(maps.Keys(s.pages)), 0
	for _, at := range s.order {
		p := s.pages[at]
		p.rank = s.size
		for _, w := range p.words {
			s.size += uint64(bits.OnesCount64(w))
		}
	}
}

// Len returns the number of members.
func (s *Set) Len() uint64 {
	s.index()
	return s.size
}

// Rank returns the number of members below n, and whether n is one.
func (s *Set) Rank(n uint64) (rank uint64, member bool) {
	s.index()
	p := s.pages[n/pageBits]
	if p == nil {
		if next, _ := slices.BinarySearch(s.order, n/pageBits); next < len(s.order) {
			return s.pages[s.order[next]].rank, false
		}
		return s.size, false
	}
	word, bit := n%pageBits/64, uint64(1)<<(n%64)
	rank = p.rank + uint64(bits.OnesCount64(p.words[word]&(bit-1)))
	for _, w := range p.words[:word] {
		rank += uint64(bits.OnesCount64(w))
	}
	return rank, p.words[word]&bit != 0
}

// All yields the members in no particular order.
func (s *Set) All() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for at, p := range s.pages {
			for i, w := range p.words {
				for ; w != 0; w &= w - 1 {
					if !yield(at*pageBits + uint64(64*i+bits.TrailingZeros64(w))) {
						return
					}
				}
			}
		}
	}
}

// Append appends the set as the gap before each range of members, and its length.
func (s *Set) Append(dst []byte) []byte {
	s.index()
	var (
		ranges           []byte
		last, start, end uint64
	)
	flush := func() {
		if end > start {
			ranges = binary.AppendUvarint(binary.AppendUvarint(ranges, start-last), end-start)
			last = end
		}
	}
	for _, at := range s.order {
		for i, w := range s.pages[at].words {
			for w != 0 {
				low := bits.TrailingZeros64(w)
				n := bits.TrailingZeros64(^(w >> low))
				if first := at*pageBits + uint64(64*i+low); first != end {
					flush()
					start, end = first, first
				}
				end += uint64(n)
				w &^= ^uint64(0) >> (64 - n) << low
			}
		}
	}
	flush()
	return AppendBytes(dst, ranges, Compressed)
}

// Apply reads the next set, of at most limit numbers, and makes them members of
// s or takes them out.
func (d *Decoder) Apply(s *Set, member bool, limit uint64) {
	ranges := Decoder{rest: d.scratchBytes()}
	for at := uint64(0); len(ranges.rest) > 0; {
		gap, n := ranges.Uvarint(), ranges.Uvarint()
		if ranges.err != nil || n > limit || at+gap < at || at+gap+n < n {
			d.fail("a set of numbers is out of range")
			return
		}
		s.setRange(at+gap, at+gap+n, member)
		at, limit = at+gap+n, limit-n
	}
}
