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
	radixMinimum = 48
	radixRounds  = 16
	radixBits    = 11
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
	longest, shortest := 0, len(first)
	for i := range refs {
		key := l.key(refs[i])
		longest, shortest = max(longest, len(key)), min(shortest, len(key))
		refs[i].digits = digitsAt(key, depth)
	}
	byDigits(refs, l.spare[:len(refs)])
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

// byDigits is a stable sort that splits on the highest bits in which entries
// differ, so that after one pass over memory the pieces fit in a cache.
func byDigits(refs, spare []sortRef) {
	if len(refs) < radixMinimum {
		insertByDigits(refs)
		return
	}
	var differ uint64
	for _, r := range refs {
		differ |= r.digits ^ refs[0].digits
	}
	if differ == 0 {
		return
	}
	width := min(radixBits, bits.Len(uint(len(refs))))
	shift, mask := max(bits.Len64(differ)-width, 0), uint64(1)<<width-1
	var counts [1 << radixBits]uint32
	for _, r := range refs {
		counts[r.digits>>shift&mask]++
	}
	next, at := counts[:mask+1], uint32(0)
	for i, n := range next {
		next[i], at = at, at+n
	}
	for _, r := range refs {
		slot := &next[r.digits>>shift&mask]
		spare[*slot] = r
		*slot++
	}
	if copy(refs, spare); shift == 0 {
		return
	}
	start := uint32(0)
	for _, end := range next {
		if end-start > 1 {
			byDigits(refs[start:end], spare[start:end])
		}
		start = end
	}
}

func insertByDigits(refs []sortRef) {
	for i, r := range refs {
		for ; i > 0 && refs[i-1].digits > r.digits; i-- {
			refs[i] = refs[i-1]
		}
		refs[i] = r
	}
}
