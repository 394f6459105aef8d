package run

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A sortRef stands for an entry while sorting. It carries eight bytes of the
// key, so that sorting seldom has to visit the entry itself.
type sortRef struct {
	digits      uint64
	span, index uint32
}

const (
	// Below radixMinimum entries, or past radixRounds, comparing whole keys is cheaper.
	radixMinimum = 24
	radixRounds  = 16
	// A split has about a bucket for each entry, and at most 1<<radixBits.
	radixBits = 15
	// From denseMinimum entries, it pays to close the gaps between the bytes that keys use.
	denseMinimum = 512
)

// sort orders refs, whose keys agree in their first depth bytes. Equal keys keep their order.
func (l *listing) sort(refs []sortRef, depth, round int) {
	if len(refs) < radixMinimum || round == radixRounds {
		slices.SortStableFunc(refs, func(a, b sortRef) int { return bytes.Compare(l.key(a), l.key(b)) })
		return
	}
	first := l.key(refs[0])
	shared := first[min(depth, len(first)):]
	for _, r := range refs[1:] {
		if len(shared) == 0 {
			break
		}
		if key := l.key(r); !bytes.HasPrefix(key[min(depth, len(key)):], shared) {
			shared = shared[:commonPrefix(shared, key[min(depth, len(key)):])]
		}
	}
	depth += len(shared)
	longest := 0
	shortest := len(first)
	for i := range refs {
		key := l.key(refs[i])
		longest = max(longest, len(key))
		shortest = min(shortest, len(key))
		refs[i].digits = digitsAt(key, depth)
	}
	if len(refs) >= denseMinimum {
		l.dense.apply(refs)
	}
	l.byDigits(refs, l.spare[:len(refs)])
	if longest == shortest && longest <= depth+8 {
		return
	}
	for start := 0; start < len(refs); {
		end := start + 1
		for end < len(refs) && refs[end].digits == refs[start].digits {
			end++
		}
		if end-start > 1 {
			l.sort(refs[start:end], depth+8, round+1)
		}
		start = end
	}
}

func digitsAt(key []byte, at int) uint64 {
	if at+8 <= len(key) {
		return binary.BigEndian.Uint64(key[at:])
	}
	var padded [8]byte
	copy(padded[:], key[min(at, len(key)):])
	return binary.BigEndian.Uint64(padded[:])
}

// A densifier renumbers digits and keeps their order. Text uses few of the 256
// values of a byte, so it would otherwise crowd into a few buckets.
type densifier struct {
	used  [8][256]bool
	worth [8][256]uint64
}

func (d *densifier) apply(refs []sortRef) {
	used := &d.used
	*used = [8][256]bool{}
	for i := range refs {
		v := refs[i].digits
		used[0][byte(v)] = true
		used[1][byte(v>>8)] = true
		used[2][byte(v>>16)] = true
		used[3][byte(v>>24)] = true
		used[4][byte(v>>32)] = true
		used[5][byte(v>>40)] = true
		used[6][byte(v>>48)] = true
		used[7][byte(v>>56)] = true
	}
	worth := &d.worth
	unit := uint64(1)
	for place := range used {
		next := uint64(0)
		for b, isUsed := range &used[place] {
			worth[place][b] = next
			if isUsed {
				next += unit
			}
		}
		unit = next
	}
	for i := range refs {
		v := refs[i].digits
		low := worth[0][byte(v)] + worth[1][byte(v>>8)] + worth[2][byte(v>>16)] + worth[3][byte(v>>24)]
		high := worth[4][byte(v>>32)] + worth[5][byte(v>>40)] + worth[6][byte(v>>48)] + worth[7][byte(v>>56)]
		refs[i].digits = low + high
	}
}

// byDigits is a stable sort. One split leaves most entries within a place or two of
// their own, and those of a crowded bucket are split again.
func (l *listing) byDigits(refs, spare []sortRef) {
	if len(refs) < radixMinimum {
		insertByDigits(refs, refs)
		return
	}
	lowest := refs[0].digits
	highest := lowest
	for _, r := range refs {
		lowest = min(lowest, r.digits)
		highest = max(highest, r.digits)
	}
	if lowest == highest {
		return
	}
	width := min(radixBits, bits.Len(uint(len(refs)))+1)
	shift := uint(max(bits.Len64(highest-lowest)-width, 0)) % 64
	buckets := int((highest-lowest)>>shift) + 1
	l.counts = slices.Grow(l.counts[:0], buckets)[:buckets]
	next := l.counts
	clear(next)
	for _, r := range refs {
		next[(r.digits-lowest)>>shift]++
	}
	var crowded [][2]uint32
	at := uint32(0)
	for i, n := range next {
		if n >= radixMinimum && shift > 0 {
			crowded = append(crowded, [2]uint32{at, at + n})
		}
		next[i] = at
		at += n
	}
	for _, r := range refs {
		slot := &next[(r.digits-lowest)>>shift]
		spare[*slot] = r
		*slot++
	}
	for _, bucket := range crowded {
		l.byDigits(spare[bucket[0]:bucket[1]], refs[bucket[0]:bucket[1]])
	}
	insertByDigits(refs, spare)
}

// insertByDigits puts the refs of from in order in to, which may be the same.
func insertByDigits(to, from []sortRef) {
	for i, r := range from {
		for ; i > 0 && to[i-1].digits > r.digits; i-- {
			to[i] = to[i-1]
		}
		to[i] = r
	}
}
