package run

import (
	"encoding/binary"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

// The methods in this file build a block a column at a time, straight from
// decoded rows. Start comes first, and one of each other kind follows.

// Start empties b and gives it an entry of count 1 for each sum, with no cells.
func (b *Block) Start(sums []fingerprint.Sum) {
	b.Reset()
	n := len(sums)
	b.sums = append(b.sums, sums...)
	b.counts.n, b.counts.first = n, 1
	b.numbers.n, b.positions.n = n, n
	b.cells.fixed(n, 0)
}

// SetPositions gives each entry its position.
func (b *Block) SetPositions(positions []uint64) {
	b.positions.reset()
	for _, p := range positions {
		b.positions.push(p)
	}
}

// SetKeys makes each row's key from the given columns.
func (b *Block) SetKeys(rows *record.Rows, columns []int) {
	for i := range b.Len() {
		row := rows.Row(i)
		for _, c := range columns {
			b.keys.data = AppendKey(b.keys.data, rows.Value(row[c]))
		}
		b.keys.end()
	}
}

// SetDigestKeys makes each row's key from a digest of the whole row.
func (b *Block) SetDigestKeys(digests []fingerprint.Sum) {
	for i := range digests {
		b.keys.data = AppendDigestKey(b.keys.data, &digests[i])
	}
	b.keys.fixed(len(digests), digestKeyLen)
}

// SetValues keeps the given columns of each row as its cells.
func (b *Block) SetValues(rows *record.Rows, columns []int) {
	b.cells.reset()
	out, data := b.cells.data, rows.Data[:cap(rows.Data)]
	for i := range b.Len() {
		row := rows.Row(i)
		for _, c := range columns {
			cell := &row[c]
			start, size, at := int(cell.Start), int(cell.End-cell.Start), len(out)
			// A copy of fixed size is a few instructions, where memmove is a call.
			if size > wideCopy || start+wideCopy > len(data) || at+2+wideCopy > cap(out) {
				out = AppendCell(out, rows.Value(*cell))
				continue
			}
			room := (*[2 + wideCopy]byte)(out[at : at+2+wideCopy])
			room[0], room[1] = byte(cell.Tag), byte(size)
			copyWide((*[wideCopy]byte)(room[2:]), (*[wideCopy]byte)(data[start:]))
			out = out[:at+2+size]
		}
		b.cells.data = out
		b.cells.end()
	}
}

// SetDigests keeps a digest for each column of each row, given row after row.
func (b *Block) SetDigests(digests []fingerprint.Sum) {
	b.cells.data = slices.Grow(b.cells.data[:0], 32*len(digests))
	for i := range digests {
		b.cells.data = AppendSum(b.cells.data, &digests[i])
	}
	b.cells.fixed(b.Len(), len(b.cells.data)/max(b.Len(), 1))
}

const wideCopy = 32

func copyWide(dst, src *[wideCopy]byte) {
	lo, hi := *(*[16]byte)(src[:]), *(*[16]byte)(src[16:])
	*(*[16]byte)(dst[:]), *(*[16]byte)(dst[16:]) = lo, hi
}

// AppendCell appends v as its tag, its length and its payload.
func AppendCell(dst []byte, v record.Value) []byte {
	dst = binary.AppendUvarint(append(dst, byte(v.Tag)), uint64(len(v.Data)))
	return append(dst, v.Data...)
}

// CutCell splits the first cell off cells.
func CutCell(cells []byte) (v record.Value, rest []byte, err error) {
	head, size := cellExtent(cells)
	if head == 0 {
		return v, nil, corrupt("a cell is cut short")
	}
	return record.Value{Tag: record.Tag(cells[0]), Data: cells[head:size:size]}, cells[size:], nil
}

// cellExtent returns the length of the first cell's head and of the whole cell,
// or zeros if it does not fit.
func cellExtent(cells []byte) (head, size int) {
	if len(cells) < 2 {
		return 0, 0
	}
	n, k := binary.Uvarint(cells[1:])
	if k <= 0 || n > uint64(len(cells)-1-k) {
		return 0, 0
	}
	return 1 + k, 1 + k + int(n)
}

// AppendSum appends the 32 bytes of s, least significant first.
func AppendSum(dst []byte, s *fingerprint.Sum) []byte {
	for _, limb := range s {
		dst = binary.LittleEndian.AppendUint64(dst, limb)
	}
	return dst
}

// SumAt reads the nth of the sums in b.
func SumAt(b []byte, n int) fingerprint.Sum {
	s, le := (*[32]byte)(b[32*n:]), binary.LittleEndian
	return fingerprint.Sum{le.Uint64(s[:]), le.Uint64(s[8:]), le.Uint64(s[16:]), le.Uint64(s[24:])}
}
