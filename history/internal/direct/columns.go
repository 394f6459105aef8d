package direct

import (
	"encoding/binary"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// A Columnar chunk can write its rows as record words, a column at a time.
type Columnar interface {
	// ReadColumns offers use a vector for each column, unless a row is lost or there is
	// anything to note. It reports whether use took them. If not, the chunk is as it
	// was. It sets the origin of b.
	ReadColumns(b *source.Batch, use func(rows int, columns []Vector) bool) bool
}

// A Vector gives the values of one column, in order. They are well formed.
type Vector interface {
	// Longest is a bound on the length of a payload.
	Longest() int
	// Put writes each of the next values as a field at data[ends[i]:], and moves ends[i]
	// past it. It may overwrite [Slack] bytes from the start of a field.
	Put(data []byte, ends []uint32, field int)
}

// Slack is the room in which a short field is written with stores of a fixed size.
const Slack = 64

// HeaderWord returns the word that starts a record of so many fields.
func HeaderWord(p record.Profile, fields int) uint64 {
	var empty [8]byte
	record.PutRecord(empty[:], p, nil)
	return binary.LittleEndian.Uint64(empty[:]) | uint64(fields)<<32
}

// FieldWord returns the word that starts a field, to which its payload's length is to be added.
func FieldWord(field int, tag record.Tag) uint64 { return uint64(tag)<<32 | uint64(field)<<40 }

// FieldSize returns the bytes that a field takes, with its word and its padding.
func FieldSize(payload uint32) uint32 { return (payload + 15) &^ 7 }

// A Repeated is the vector of a column that has one value.
type Repeated record.Value

// Longest returns the value's length.
func (r Repeated) Longest() int { return len(r.Data) }

// Put writes the value once for each end.
func (r Repeated) Put(data []byte, ends []uint32, field int) {
	word := FieldWord(field, r.Tag) + uint64(len(r.Data))
	size := FieldSize(uint32(len(r.Data)))
	for i, at := range ends {
		binary.LittleEndian.PutUint64(data[at+size-8:], 0)
		binary.LittleEndian.PutUint64(data[at:], word)
		copy(data[at+8:], r.Data)
		ends[i] = at + size
	}
}

// Gather copies the fields that lie at starts in data to one column of rows, from
// row first on. The cells must be there already, and data must have [Slack].
func Gather(rows *record.Rows, first, column int, data []byte, starts []uint32) {
	const short = 32
	out := rows.Data
	cell := first*rows.Width + column
	for _, start := range starts {
		field := (*[Slack]byte)(data[start:])
		word := binary.LittleEndian.Uint64(field[:])
		length := int(uint32(word))
		used := len(out)
		if length <= short && cap(out)-used >= short {
			// A copy of fixed size is a few instructions, where memmove is a call.
			room := (*[short]byte)(out[used : used+short])
			*(*[16]byte)(room[:]) = [16]byte(field[8:])
			*(*[16]byte)(room[16:]) = [16]byte(field[24:])
			out = out[:used+length]
		} else {
			out = append(out, data[start+8:][:length]...)
		}
		rows.Cells[cell] = record.Cell{Start: uint32(used), End: uint32(len(out)), Tag: record.Tag(word >> 32)}
		cell += rows.Width
	}
	rows.Data = out
}
