package parquet

import (
	"encoding/binary"
	"unsafe"

	"github.com/pipewhy/pwhist/history/internal/direct"
)

const (
	// shortText is the longest that is copied with moves of a fixed size.
	shortText = 32
	// readSlack is how far that may read past the end of a page.
	readSlack = shortText

	shortFieldBytes = int64(unsafe.Sizeof(shortField{}))
)

// fields is where the values of one column go: one to each record, at its end.
type fields struct {
	data []byte
	ends []uint32
	// word starts each field, once the length is added.
	word uint64
}

// A room is where a field is written.
type room [direct.Slack]byte

// rooms gives the room at an offset for one comparison, where slicing takes several.
type rooms struct {
	base unsafe.Pointer
	last int
}

func roomsIn(data []byte) rooms {
	return rooms{base: unsafe.Pointer(unsafe.SliceData(data)), last: len(data) - direct.Slack}
}

func (r rooms) at(offset uint32) *room {
	if int(offset) > r.last {
		panic("parquet: no room for a field")
	}
	return (*room)(unsafe.Add(r.base, offset))
}

// put stores eight bytes, at an offset of less than 56.
func (r *room) put(offset uint32, word uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(unsafe.Pointer(r), offset))[:], word)
}

// putOne formats a value that is too unusual for its column's loop, and returns its size.
func (r *room) putOne(word uint64, l *leaf, raw []byte) uint32 {
	text, _ := l.append(r[8:8], raw) // which cannot fail, or outgrow the room
	length := uint32(len(text))
	r.put(0, word+uint64(length))
	r.put(8+length, 0)
	return direct.FieldSize(length)
}

// putText writes the values from first on.
func (f fields) putText(v *values, first int) {
	offsets := v.offsets[first:][:len(f.ends)+1]
	if !v.allShort() {
		for i, at := range f.ends {
			f.ends[i] = f.putLong(at, v.data[offsets[i]+v.gap:offsets[i+1]])
		}
		return
	}
	putShortText(roomsIn(f.data), f.ends, f.word, unsafe.Pointer(unsafe.SliceData(v.data)), offsets, uint64(v.gap))
}

// putShortText has only what it needs, so that all of it stays in registers.
func putShortText(out rooms, ends []uint32, word uint64, text unsafe.Pointer, offsets []uint32, gap uint64) {
	start := uint64(offsets[0]) + gap
	offsets = offsets[1:][:len(ends)]
	for i, at := range ends {
		end := uint64(offsets[i])
		ends[i] = at + out.at(at).putShort(word, unsafe.Add(text, start), end-start)
		start = end + gap
	}
}

// putIndexed writes the values of a spelled dictionary that indexes refer to.
func (f fields) putIndexed(d *dictionary, indexes []uint32) {
	if d.short != nil {
		putShortFields(roomsIn(f.data), f.ends, f.word, d.short, indexes)
		return
	}
	v := d.text
	if !v.allShort() {
		for i, at := range f.ends {
			f.ends[i] = f.putLong(at, v.at(int(indexes[i])))
		}
		return
	}
	out := roomsIn(f.data)
	text := unsafe.Pointer(unsafe.SliceData(v.data))
	for i, at := range f.ends {
		index := int(indexes[i])
		end := uint64(v.offsets[index+1])
		start := uint64(v.offsets[index] + v.gap)
		f.ends[i] = at + out.at(at).putShort(f.word, unsafe.Add(text, start), end-start)
	}
}

// A shortField is a value that is ready to be copied, padding and all.
type shortField struct {
	length, size uint32
	text         [2][16]byte
}

func putShortFields(out rooms, ends []uint32, word uint64, table []shortField, indexes []uint32) {
	indexes = indexes[:len(ends)]
	for i, at := range ends {
		from := &table[indexes[i]]
		r := out.at(at)
		binary.LittleEndian.PutUint64(r[:], word+uint64(from.length))
		*(*[16]byte)(r[8:]) = from.text[0]
		*(*[16]byte)(r[24:]) = from.text[1]
		ends[i] = at + from.size
	}
}

// allShort reports whether [room.putShort] may be given any of the values.
func (v *values) allShort() bool {
	return v.longest <= shortText && cap(v.data)-int(v.offsets[len(v.offsets)-1]) >= readSlack
}

// putShort copies a fixed length and then clears what follows the text, which
// costs less than a branch on its length. It returns the field's size.
func (r *room) putShort(word uint64, text unsafe.Pointer, length uint64) uint32 {
	*(*[16]byte)(r[8:]) = *(*[16]byte)(text)
	*(*[16]byte)(r[24:]) = *(*[16]byte)(unsafe.Add(text, 16))
	*(*[8]byte)(unsafe.Add(unsafe.Pointer(r), 8+length)) = [8]byte{}
	binary.LittleEndian.PutUint64(r[:], word+length)
	return direct.FieldSize(uint32(length))
}

// putLong returns the end of the field.
func (f fields) putLong(at uint32, text []byte) uint32 {
	end := at + direct.FieldSize(uint32(len(text)))
	binary.LittleEndian.PutUint64(f.data[end-8:], 0)
	binary.LittleEndian.PutUint64(f.data[at:], f.word+uint64(len(text)))
	copy(f.data[at+8:], text)
	return end
}

// putFormatted writes values of a fixed width, for a leaf that formats them.
func (f fields) putFormatted(l *leaf, raw []byte) {
	for len(f.ends) > 0 {
		done := f.putUsual(l, raw)
		if done == len(f.ends) {
			return
		}
		raw = raw[done*l.width:]
		f.ends[done] += roomsIn(f.data).at(f.ends[done]).putOne(f.word, l, raw[:l.width])
		raw = raw[l.width:]
		f.ends = f.ends[done+1:]
	}
}

// putUsual writes values up to the first unusual one, and returns how many. Its
// loops make no calls, which would cost them their registers.
func (f fields) putUsual(l *leaf, raw []byte) int {
	out := roomsIn(f.data)
	switch l.spelling {
	case asBool:
		return putBools(out, f.ends, f.word, raw)
	case asInteger:
		return putIntegers(out, f.ends, f.word, integersIn(raw, l.width, len(f.ends)))
	case asDouble:
		return putDoubles(out, f.ends, f.word, integersIn(raw, l.width, len(f.ends)))
	case asDecimal:
		return putDecimals(out, f.ends, f.word, integersIn(raw, l.width, len(f.ends)), l.scale)
	case asDate:
		return putDates(out, f.ends, f.word, integersIn(raw, l.width, len(f.ends)))
	case asMoment:
		return f.putMoments(l, raw)
	}
	return 0
}

// integers are values of four or eight bytes, whose number has been checked.
type integers struct {
	base   unsafe.Pointer
	narrow bool
}

func integersIn(raw []byte, width, n int) integers {
	return integers{base: unsafe.Pointer(unsafe.SliceData(raw[:width*n])), narrow: width == 4}
}

func (v integers) at(i int) int64 {
	if v.narrow {
		return int64(int32(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(v.base, 4*i))[:])))
	}
	return int64(v.wide(i))
}

func (v integers) wide(i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(v.base, 8*i))[:])
}
