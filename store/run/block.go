// Package run keeps records in runs: blocks of a few thousand entries, sorted
// by key and stored by column. Spills, parts, bases and deltas are all runs.
// The package encodes, sorts and merges them, and leaves it to its callers where
// the bytes live and how they are checksummed.
//
// It serves package history, which is the place for a program to start.
package run

import (
	"github.com/pipewhy/pwhist/fingerprint"
)

// CellKind says what an entry holds beside its state.
type CellKind uint8

// The numbers are part of the store format.
const (
	NoCells     CellKind = 0
	CellDigests CellKind = 1 // a 32-byte sum for each column
	CellValues  CellKind = 2 // for each row of the entry, a cell for each column; see AppendCell
	Payload     CellKind = 3 // bytes that only the caller understands
)

// A Layout describes the cells of every entry in a run.
type Layout struct {
	Cells CellKind
	Width int // columns
}

// An Entry is all the rows that share a key.
type Entry struct {
	Key []byte
	// Number is the persistent number of the key, once it has one.
	Number uint64
	// Count is the number of rows. Zero marks a key that is gone.
	Count uint64
	// Position is that of the first row, in ordered mode.
	Position uint64
	Sum      fingerprint.Sum
	Cells    []byte
}

// A Block holds entries by column. Its zero value is empty.
type Block struct {
	keys, cells                strs
	numbers, counts, positions ints
	sums                       []fingerprint.Sum
	// packed holds the values of a decoded block until they are asked for.
	packed packedValues
	// prepared is set on what [Sorter.Prepare] returns, and loan on a block that a [lender] has.
	prepared *prepared
	loan     *loan
}

// Len returns the number of entries.
func (b *Block) Len() int { return b.counts.n }

// single reports whether the block is known to have one row for each key.
func (b *Block) single() bool {
	return len(b.counts.list) == 0 && b.counts.first == 1 && b.counts.step == 0
}

// Row returns entry i.
func (b *Block) Row(i int) Row { return Row{b, i} }

// Append adds a copy of e.
func (b *Block) Append(e *Entry) {
	b.keys.push(e.Key)
	b.cells.push(e.Cells)
	b.numbers.push(e.Number)
	b.counts.push(e.Count)
	b.positions.push(e.Position)
	b.sums = append(b.sums, e.Sum)
}

// Reset empties b and keeps its memory.
func (b *Block) Reset() {
	b.keys.reset()
	b.cells.reset()
	b.numbers.reset()
	b.counts.reset()
	b.positions.reset()
	b.sums = b.sums[:0]
	b.packed.reset()
	b.prepared = nil
}

func (b *Block) lastKey() []byte { return b.keys.at(b.Len() - 1) }

// bytes is the size of the keys and cells.
func (b *Block) bytes() int { return len(b.keys.data) + len(b.cells.data) }

// size is the memory that the entries take.
func (b *Block) size() int {
	lists := len(b.numbers.list) + len(b.counts.list) + len(b.positions.list) +
		len(b.keys.bounds.list) + len(b.cells.bounds.list)
	return len(b.keys.data) + len(b.cells.data) + 32*len(b.sums) + 8*lists
}

// holdsLongEntry reports whether some entry alone would fill a block.
func (b *Block) holdsLongEntry() bool {
	if len(b.keys.data)+len(b.cells.data) < blockBytes {
		return false
	}
	for i := range b.Len() {
		if len(b.keys.at(i))+len(b.cells.at(i)) >= blockBytes {
			return true
		}
	}
	return false
}

// full reports whether b is as large as a stored block should be: large enough
// to compress well, and small enough that reading one for a single key is cheap.
func (b *Block) full() bool { return b.reaches(storedBlock) }

func (b *Block) reaches(l limits) bool { return b.Len() >= l.entries || b.bytes() >= l.bytes }

// limits are the entries, or the bytes of keys and cells, that fill a block.
type limits struct{ entries, bytes int }

// less returns the room that is left beside so many.
func (l limits) less(entries, bytes int) limits { return limits{l.entries - entries, l.bytes - bytes} }

var (
	storedBlock = limits{blockEntries, blockBytes}
	// tempBlock is small, since a merge holds a block of each of many runs.
	tempBlock = limits{blockEntries, 64 << 10}
)

const (
	blockEntries = 4096
	blockBytes   = 1 << 20
	// Only a long entry takes a block past ordinaryBlock.
	ordinaryBlock = 2 * blockBytes
)

// A Row is an entry in place. It is valid until the cursor that gave it moves.
type Row struct {
	b *Block
	i int
}

// Valid is false for the zero Row, which stands for no entry.
func (r Row) Valid() bool { return r.b != nil }

// Live reports whether r is an entry for a key that is present.
func (r Row) Live() bool { return r.b != nil && r.Count() > 0 }

// Key returns [Entry.Key].
func (r Row) Key() []byte { return r.b.keys.at(r.i) }

// Number returns [Entry.Number].
func (r Row) Number() uint64 { return r.b.numbers.at(r.i) }

// Count returns [Entry.Count].
func (r Row) Count() uint64 { return r.b.counts.at(r.i) }

// Position returns [Entry.Position].
func (r Row) Position() uint64 { return r.b.positions.at(r.i) }

// Sum returns [Entry.Sum].
func (r Row) Sum() *fingerprint.Sum { return &r.b.sums[r.i] }

// SameState reports whether two entries have the same fingerprint state.
func (r Row) SameState(o Row) bool {
	return equalSums(r.Sum(), o.Sum()) && r.Count() == o.Count() && r.Position() == o.Position()
}

// Cells returns [Entry.Cells], valid until the next call for the same block.
func (r Row) Cells() ([]byte, error) {
	if r.b.packed.present {
		return r.b.packed.entry(r.b, r.i)
	}
	return r.b.cells.at(r.i), nil
}

// Load fills e with the entry, without its cells unless they are asked for.
func (r Row) Load(e *Entry, cells bool) (err error) {
	e.Key, e.Number, e.Count, e.Position = r.Key(), r.Number(), r.Count(), r.Position()
	e.Sum, e.Cells = *r.Sum(), nil
	if cells {
		e.Cells, err = r.Cells()
	}
	return err
}

// ints is a column of numbers that takes no memory while it is an arithmetic
// sequence, as most are.
type ints struct {
	n           int
	first, step uint64
	list        []uint64
}

func (c *ints) at(i int) uint64 {
	if len(c.list) == 0 {
		return c.first + c.step*uint64(i)
	}
	return c.list[i]
}

func (c *ints) push(v uint64) {
	if len(c.list) == 0 && v == c.first+c.step*uint64(c.n) {
		c.n++
		return
	}
	c.pushIrregular(v)
}

func (c *ints) pushIrregular(v uint64) {
	switch {
	case len(c.list) > 0:
		c.list = append(c.list, v)
	case c.n == 0:
		c.first = v
	case c.n == 1:
		c.step = v - c.first
	default:
		for i := range uint64(c.n) {
			c.list = append(c.list, c.first+c.step*i)
		}
		c.list = append(c.list, v)
	}
	c.n++
}

func (c *ints) setLast(v uint64) {
	c.n--
	if len(c.list) > 0 {
		c.list = c.list[:c.n]
	}
	c.push(v)
}

// extend adds some of the numbers of another column, each plus offset.
func (c *ints) extend(src *ints, from, to int, offset uint64) {
	for i := from; i < to; i++ {
		if len(c.list) > 0 && len(src.list) > 0 {
			start := len(c.list)
			c.list = append(c.list, src.list[i:to]...)
			for j := start; j < len(c.list); j++ {
				c.list[j] += offset
			}
			c.n += to - i
			return
		}
		if len(c.list)+len(src.list) == 0 && i >= from+2 { // two have fitted the sequence, so the rest do
			c.n += to - i
			return
		}
		c.push(src.at(i) + offset)
	}
}

func (c *ints) reset() { *c = ints{list: c.list[:0]} }

// strs is a column of byte strings. String i lies between bounds i and i+1.
type strs struct {
	data   []byte
	bounds ints
}

func (c *strs) len() int { return max(c.bounds.n-1, 0) }

func (c *strs) at(i int) []byte { return c.data[c.bounds.at(i):c.bounds.at(i+1)] }

func (c *strs) span(from, to int) []byte { return c.data[c.bounds.at(from):c.bounds.at(to)] }

// extend adds some of the strings of another column.
func (c *strs) extend(src *strs, from, to int) {
	c.bounds.n = max(c.bounds.n, 1)
	c.bounds.extend(&src.bounds, from+1, to+1, uint64(len(c.data))-src.bounds.at(from))
	c.data = append(c.data, src.span(from, to)...)
}

func (c *strs) push(s []byte) {
	if len(s) > 0 {
		c.data = append(c.data, s...)
	}
	c.end()
}

// end completes the string that was appended to data.
func (c *strs) end() {
	if c.bounds.n == 0 {
		c.bounds.n = 1
	}
	c.bounds.push(uint64(len(c.data)))
}

// fixed declares that data holds n strings of one width.
func (c *strs) fixed(n, width int) {
	c.bounds = ints{n: n + 1, step: uint64(width), list: c.bounds.list[:0]}
}

func (c *strs) reset() {
	c.data = c.data[:0]
	c.bounds.reset()
}
