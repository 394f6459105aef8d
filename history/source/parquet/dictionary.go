package parquet

import (
	"slices"

	"github.com/pipewhy/pwhist/history/internal/direct"
)

// spelledCost is room for the text of a number or a time, and for its offset.
const spelledCost = 48

// To format a number takes about as long as to fetch its text from beyond the nearest
// caches. So a dictionary is worth a table only if it is small and its values recur.
const (
	largeDictionary = 1 << 14
	leastUses       = 4
)

// A dictionary has the values that the pages of one column in one row group refer to.
type dictionary struct {
	*lease
	values
	n int

	// text has every value's text, if there was room for that. Otherwise each is
	// formatted when it is used.
	text *values
	errs map[uint32]error
	// short has the same, if all of it is short and there was room.
	short []shortField
}

// spell formats every value, once for all the entries that use them, as far as that
// gains and it is granted the memory.
func (d *dictionary) spell(l *leaf, entries int64, grant func(bytes int64) bool) {
	worthTable := d.n < largeDictionary && int64(d.n)*leastUses <= entries
	if l.isOwnText(&d.values) {
		d.text = &d.values
	} else if worthTable || !l.formats() {
		d.format(l, grant)
	}
	if !worthTable || d.text == nil || d.text.longest > shortText || !grant(int64(d.n)*shortFieldBytes) {
		return
	}
	d.short = d.shortFields(d.n)
	for i := range d.short {
		var padded [shortText]byte
		length := uint32(copy(padded[:], d.text.at(i)))
		d.short[i] = shortField{length: length, size: direct.FieldSize(length), text: [2][16]byte{[16]byte(padded[:]), [16]byte(padded[16:])}}
	}
}

func (d *dictionary) format(l *leaf, grant func(bytes int64) bool) {
	room := int64(len(d.data)) + int64(d.n)*spelledCost
	if room >= maxPageBytes || !grant(room) {
		return
	}
	text := &values{data: d.bytes(int(room) - 4*d.n + readSlack)[:0], offsets: d.numbers(d.n + 1)[:1]}
	text.offsets[0] = 0
	errs := map[uint32]error{}
	for i := range d.n {
		data, err := l.append(text.data, d.at(i))
		if err != nil {
			errs[uint32(i)] = err
		}
		if int64(len(data)+len(errs)*spelledCost) > room {
			return
		}
		text.extend(data)
	}
	d.text = text
	if len(errs) > 0 {
		d.errs = errs
	}
}

// extend adds the value that has been appended to v.data.
func (v *values) extend(data []byte) {
	v.longest = max(v.longest, len(data)-len(v.data))
	v.data = data
	v.offsets = append(v.offsets, uint32(len(data)))
}

// append appends the text of a value.
func (d *dictionary) append(dst []byte, l *leaf, index uint32) ([]byte, error) {
	if d.text == nil {
		return l.append(dst, d.at(int(index)))
	}
	if d.errs != nil && d.errs[index] != nil {
		return dst, d.errs[index]
	}
	return append(dst, d.text.at(int(index))...), nil
}

// gather copies the values of a fixed width that indexes refer to, over what dst holds.
func (d *dictionary) gather(dst []byte, indexes []uint32) []byte {
	dst = dst[:0]
	if d.width != 8 {
		for _, i := range indexes {
			dst = append(dst, d.at(int(i))...)
		}
		return dst
	}
	dst = slices.Grow(dst, 8*len(indexes))[:8*len(indexes)]
	data := d.data
	for i, index := range indexes {
		from := 8 * int(index)
		*(*[8]byte)(dst[8*i : 8*i+8]) = [8]byte(data[from : from+8])
	}
	return dst
}
