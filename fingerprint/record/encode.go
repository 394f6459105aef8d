package record

import (
	"encoding/binary"
	"unsafe"
)

const (
	// shortCell is the longest payload that PutWords copies without a call.
	shortCell = 32
	// window is what it may write for one: a field word, shortCell bytes, zeros.
	window = 8 + shortCell + 8
)

// MaxSize returns the room that [Schema.PutWords] needs for a row.
func (s *Schema) MaxSize(rows *Rows, row int) int {
	cells := rows.Row(row)
	n := 8 + (8+7)*len(s.sources) + window
	for _, source := range s.sources {
		n += int(cells[source].End - cells[source].Start)
	}
	return n
}

// PutWords writes the record words of a normalized row to dst as little-endian
// bytes, and returns their length, or 0 if they do not fit. [Schema.MaxSize] bytes
// are enough. It may overwrite all of dst, which need not be aligned or cleared.
func (s *Schema) PutWords(dst []byte, rows *Rows, row int) int {
	cells, data := rows.Row(row), rows.Data
	if len(dst) < 8 {
		return 0
	}
	binary.LittleEndian.PutUint64(dst, headerWord(s.profile, len(s.sources)))
	n, field := 8, 0
	for {
		field, n = putShort(dst, data, cells, s.sources, field, n)
		if field == len(s.sources) {
			return n
		}
		v := rows.Value(cells[s.sources[field]])
		if len(dst)-n < 8+padded(len(v.Data)) {
			return 0
		}
		n += putValue(dst[n:], field, v)
		field++
	}
}

// putShortPortable writes fields at dst[n:] until one is long or near the end of data or
// dst, and returns how far it came. Copying a fixed length and then clearing
// what follows the payload costs less than a branch on the length.
//
// It makes no calls, and its one condition stands for every bounds check on data
// and dst, so that its state stays in registers. Byte arrays need no alignment.
func putShortPortable(dst, data []byte, cells []Cell, sources []int, field, n int) (int, int) {
	in, lastIn := unsafe.Pointer(unsafe.SliceData(data)), int64(len(data)-shortCell)
	out, lastOut := unsafe.Pointer(unsafe.SliceData(dst)), len(dst)-window
	for ; uint(field) < uint(len(sources)); field++ {
		c := cells[sources[field]]
		length := c.End - c.Start
		if length > shortCell || int64(c.Start) > lastIn || n > lastOut {
			break
		}
		from, to := (*[shortCell]byte)(unsafe.Add(in, c.Start)), (*[window]byte)(unsafe.Add(out, n))
		binary.LittleEndian.PutUint64(to[:], fieldWord(field, c.Tag, int(length)))
		*(*[16]byte)(to[8:]) = [16]byte(from[:16])
		*(*[16]byte)(to[24:]) = [16]byte(from[16:])
		*(*[8]byte)(unsafe.Add(unsafe.Pointer(to), 8+length)) = [8]byte{}
		n += 8 + padded(int(length))
	}
	return field, n
}
