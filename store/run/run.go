package run

import (
	"bytes"
	"encoding/binary"
	"math"
	"sort"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// An Index describes a run that has been written.
type Index struct {
	Layout  Layout
	Entries uint64
	// peak is the memory that reading takes: that of the largest block.
	peak int
	// last has the last key of each block.
	last strs
	// clipped says that it has only their starts. A temporary run has small blocks,
	// so its index could otherwise hold every one of its long keys.
	clipped bool
}

// mark returns what the index holds of a key.
func (x *Index) mark(key []byte) []byte {
	if x.clipped {
		return key[:min(len(key), longKey)]
	}
	return key
}

// Blocks returns the number of blocks.
func (x *Index) Blocks() int { return x.last.len() }

// Append appends the index's encoding.
func (x *Index) Append(dst []byte) []byte {
	for _, n := range []uint64{uint64(x.Layout.Cells), uint64(x.Layout.Width), x.Entries, uint64(x.peak), uint64(x.Blocks())} {
		dst = binary.AppendUvarint(dst, n)
	}
	e := encoder{compression: Raw}
	return e.strs(dst, &x.last)
}

// Index returns the next index.
func (d *Decoder) Index() Index {
	x := Index{
		Layout:  Layout{Cells: CellKind(d.count(int(Payload))), Width: d.count(record.MaxColumns)},
		Entries: d.Uvarint(),
		peak:    d.count(math.MaxInt32),
	}
	blocks := d.count(len(d.rest))
	sub := blockDecoder{Decoder: *d}
	sub.strs(&x.last, blocks)
	*d = sub.Decoder
	return x
}

// A Run is an index and a way to its blocks.
type Run struct {
	Index
	// Read appends the nth block to dst, having checked its checksum.
	Read func(dst []byte, n int) ([]byte, error)
}

// A Stream gives blocks whose keys ascend. Each is valid until the next call,
// and nil marks the end.
type Stream func() (*Block, error)

// Stream returns the run's blocks in order.
func (r *Run) Stream() Stream { return (&reader{run: r}).next }

// Cursor returns a cursor before the run's first entry.
func (r *Run) Cursor() *Cursor {
	rd := &reader{run: r}
	return &Cursor{next: rd.next, reader: rd}
}

// Find returns the entry with the given key, or the zero Row.
func (r *Run) Find(key []byte) (Row, error) {
	c := r.Cursor()
	if c.Seek(key) && bytes.Equal(c.Key(), key) {
		return c.Row, nil
	}
	return Row{}, c.Err()
}

// Check reads and decodes all of the run, and checks its order and its size.
func (r *Run) Check() error {
	var (
		last    []byte
		entries uint64
	)
	c := r.Cursor()
	for ; c.Next(); entries++ {
		if entries > 0 && bytes.Compare(last, c.Key()) >= 0 {
			return corrupt("keys are out of order")
		}
		last = append(last[:0], c.Key()...)
		if err := r.Layout.checkValues(c.Row); err != nil {
			return err
		}
	}
	if c.Err() == nil && entries != r.Entries {
		return corrupt("a run has the wrong number of entries")
	}
	return c.Err()
}

func (l Layout) checkValues(r Row) error {
	if l.Cells != CellValues {
		return nil
	}
	if p := &r.b.packed; p.present {
		if p.unpacked {
			return nil
		}
		return p.unpack(r.b)
	}
	cells, n := r.b.cells.at(r.i), uint64(0)
	for ; len(cells) > 0; n++ {
		var err error
		if _, cells, err = CutCell(cells); err != nil {
			return err
		}
	}
	if n != r.Count()*uint64(l.Width) {
		return corrupt("an entry has the wrong number of cells")
	}
	return nil
}

type reader struct {
	run     *Run
	n       int // of the next block
	raw     []byte
	block   Block
	decoder blockDecoder
}

func (r *reader) next() (*Block, error) {
	if r.n >= r.run.Blocks() {
		return nil, nil
	}
	var err error
	if r.raw, err = r.run.Read(r.raw[:0], r.n); err != nil {
		return nil, err
	}
	if err := r.decode(r.n); err != nil {
		return nil, err
	}
	r.n++
	return &r.block, nil
}

// decode takes the raw bytes for the nth block.
func (r *reader) decode(n int) error {
	if err := r.decoder.block(&r.block, r.raw, r.run.Layout); err != nil {
		return err
	}
	if !bytes.Equal(r.run.mark(r.block.lastKey()), r.run.last.at(n)) {
		return corrupt("a block is not the one that its index names")
	}
	return nil
}

// skipTo passes over the blocks that are sure to end before key, without reading them.
func (r *reader) skipTo(key []byte) {
	key = r.run.mark(key)
	r.n += sort.Search(r.run.Blocks()-r.n, func(i int) bool {
		return bytes.Compare(r.run.last.at(r.n+i), key) >= 0
	})
}

// A Cursor walks the entries of a stream. Its Row is the current entry.
type Cursor struct {
	Row
	n      int // entries in the current block
	next   Stream
	reader *reader // nil if blocks cannot be skipped
	err    error
}

// NewCursor returns a cursor before the first entry of s.
func NewCursor(s Stream) *Cursor { return &Cursor{next: s} }

// Next moves to the next entry and reports whether there is one.
func (c *Cursor) Next() bool {
	c.i++
	return c.i < c.n || c.load()
}

func (c *Cursor) load() bool {
	c.Row, c.n = Row{}, 0
	for c.err == nil && c.next != nil {
		b, err := c.next()
		if b == nil {
			c.next, c.err = nil, err
		} else if b.Len() > 0 {
			c.Row, c.n = Row{b: b}, b.Len()
			return true
		}
	}
	return false
}

// Seek moves forward, if need be, to the first entry at or after key, and
// reports whether there is one.
func (c *Cursor) Seek(key []byte) bool {
	for c.b == nil || bytes.Compare(c.b.keys.at(c.n-1), key) < 0 {
		if c.reader != nil {
			c.reader.skipTo(key)
		}
		if !c.load() {
			return false
		}
	}
	c.i += sort.Search(c.n-c.i, func(i int) bool { return bytes.Compare(c.b.keys.at(c.i+i), key) >= 0 })
	return true
}

// Err returns the error that ended the walk, if one did.
func (c *Cursor) Err() error { return c.err }
