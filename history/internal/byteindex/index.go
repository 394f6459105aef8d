// Package byteindex finds a few ASCII bytes all through a text at once, with SIMD where there is any.
package byteindex

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// A Set is a few ASCII bytes to look for.
type Set struct {
	members []byte
	// rows[b&15] has bit b>>4 set for each member b, for a table look-up in SIMD.
	rows [16]byte
}

// NewSet returns the set of members, which must be ASCII and not zero.
func NewSet(members ...byte) *Set {
	s := &Set{members: members}
	for _, b := range members {
		s.rows[b&15] |= 1 << (b >> 4)
	}
	return s
}

// An Index has a bit for each byte of a text, 64 to a word, lowest first.
type Index struct {
	// Found marks the members of a set.
	Found []uint64
	high  []uint64 // marks what is not ASCII
}

// Build indexes data, and reuses the memory of x.
func (x *Index) Build(data []byte, set *Set) {
	whole, words := len(data)/64, (len(data)+63)/64
	x.Found = slices.Grow(x.Found[:0], words)[:words]
	x.high = slices.Grow(x.high[:0], words)[:words]
	mark(x.Found[:whole], x.high[:whole], data, set)
	if whole < words {
		var tail [64]byte
		copy(tail[:], data[whole*64:])
		markPortable(x.Found[whole:], x.high[whole:], tail[:], set)
	}
}

// Any reports whether a member lies from start up to end, which are within the text.
func (x *Index) Any(start, end uint) bool {
	for ; start < end; start = (start | 63) + 1 {
		if rest := x.Found[start/64] >> (start % 64); rest != 0 {
			return start+uint(bits.TrailingZeros64(rest)) < end
		}
	}
	return false
}

// Next returns the place of the first member at or after from, or else a place at
// or after the end of the text.
func (x *Index) Next(from uint) uint {
	for ; from/64 < uint(len(x.Found)); from = (from | 63) + 1 {
		if rest := x.Found[from/64] >> (from % 64); rest != 0 {
			return from + uint(bits.TrailingZeros64(rest))
		}
	}
	return from
}

// ValidUTF8 reports whether the indexed data is UTF-8. It reads only the
// stretches that are not ASCII.
func (x *Index) ValidUTF8(data []byte) bool {
	for i := 0; i < len(x.high); i++ {
		if x.high[i] == 0 {
			continue
		}
		start := i*64 + bits.TrailingZeros64(x.high[i])
		for i+1 < len(x.high) && x.high[i]>>63 != 0 && x.high[i+1] != 0 {
			i++
		}
		if !utf8.Valid(data[start : i*64+bits.Len64(x.high[i])]) {
			return false
		}
	}
	return true
}

// markPortable fills found and high from as many 64-byte blocks, 8 bytes at a time.
func markPortable(found, high []uint64, data []byte, set *Set) {
	const (
		ones   = 0x0101010101010101
		tops   = 0x80 * ones
		lows   = 0x7f * ones
		gather = 0x0002040810204081 // moves the top bit of each byte into the last byte
	)
	for i := range found {
		block := (*[64]byte)(data[i*64:])
		var f, h uint64
		for j := 0; j < 64; j += 8 {
			word := binary.LittleEndian.Uint64(block[j:])
			differs := uint64(tops)
			for _, b := range set.members {
				differs &= (word&lows ^ uint64(b)*ones) + lows
			}
			f |= (tops &^ (differs | word)) * gather >> 56 << j
			h |= (tops & word) * gather >> 56 << j
		}
		found[i], high[i] = f, h
	}
}
