package run

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/pipewhy/pwhist/fingerprint"
)

// How a block stores its keys, sums and cells. docs/format.md has the layout.
const (
	keysNumeric = 0 // one prefix, then a column of 64-bit numbers
	keysFront   = 1 // each key as the length it shares with the last, and the rest
	keysPlain   = 2

	sumsNone = 0
	sumsLive = 1

	cellsByRow    = 0
	cellsByColumn = 1
)

func (e *encoder) block(dst []byte, b *Block, l Layout) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.Len()))
	dst = e.keys(dst, b)
	dst = e.ints(e.ints(e.ints(dst, &b.numbers), &b.counts), &b.positions)
	dst = appendSums(dst, b)
	switch {
	case l.Cells == NoCells:
		return dst
	case l.Cells == CellValues && l.Width > 0 && e.compression == Compressed:
		if e.values == nil {
			e.values = new(valueEncoder)
		}
		return e.values.append(append(dst, cellsByColumn), b.cells.data, l.Width)
	}
	return e.strs(append(dst, cellsByRow), &b.cells)
}

func (e *encoder) strs(dst []byte, c *strs) []byte {
	return AppendBytes(e.ints(dst, &c.bounds), c.data, e.compression)
}

func (e *encoder) keys(dst []byte, b *Block) []byte {
	n, first := b.Len(), b.keys.at(0)
	e.shared.reset()
	e.length.reset()
	// The keys are sorted, so all share what the first and the last do.
	if cut := len(first) - 8; cut >= 0 && len(b.keys.bounds.list) == 0 && bytes.HasPrefix(b.keys.at(n-1), first[:cut]) {
		for at := cut; at < len(b.keys.data); at += len(first) {
			e.length.push(binary.BigEndian.Uint64(b.keys.data[at:]))
		}
		return e.ints(AppendBytes(append(dst, keysNumeric), first[:cut], Raw), &e.length)
	}
	if e.compression == Raw {
		return e.strs(append(dst, keysPlain), &b.keys)
	}
	var last []byte
	rest := e.buf[:0]
	for i := range n {
		key := b.keys.at(i)
		shared := commonPrefix(key, last)
		e.shared.push(uint64(shared))
		e.length.push(uint64(len(key)))
		rest, last = append(rest, key[shared:]...), key
	}
	e.buf = rest
	dst = appendText(append(dst, keysFront), rest)
	return e.ints(e.ints(dst, &e.shared), &e.length)
}

func commonPrefix(a, b []byte) int {
	n := min(len(a), len(b))
	for i := range n {
		if a[i] != b[i] {
			return i
		}
	}
	return n
}

func appendSums(dst []byte, b *Block) []byte {
	if !slices.ContainsFunc(b.sums, func(s fingerprint.Sum) bool { return s != fingerprint.Sum{} }) {
		return append(dst, sumsNone)
	}
	dst = slices.Grow(append(dst, sumsLive), 32*len(b.sums))
	if raw := sumBytes(b.sums); raw != nil && b.single() {
		return append(dst, raw...)
	}
	for i := range b.sums {
		if b.counts.at(i) > 0 {
			dst = AppendSum(dst, &b.sums[i])
		}
	}
	return dst
}

// sumBytes returns the memory of sums, if it is their encoding on this processor.
func sumBytes(sums []fingerprint.Sum) []byte {
	if len(sums) == 0 || cpu.IsBigEndian {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&sums[0])), 32*len(sums))
}

// A blockDecoder holds the memory that decoding one block after another reuses.
type blockDecoder struct {
	Decoder
	shared, length ints
	suffixes       []byte
}

// block decodes data into b, which keeps pointing into it.
func (d *blockDecoder) block(b *Block, data []byte, l Layout) error {
	d.rest, d.err = data, nil
	b.Reset()
	n := d.count(blockEntries)
	if n == 0 {
		d.fail("a block is empty")
	}
	d.keys(&b.keys, n)
	d.ints(&b.numbers, n)
	d.ints(&b.counts, n)
	d.ints(&b.positions, n)
	d.sums(b, n)
	b.cells.fixed(n, 0)
	if l.Cells != NoCells {
		d.cells(b, n, l)
	}
	return d.Close()
}

func (d *blockDecoder) keys(keys *strs, n int) {
	switch d.Uvarint() {
	case keysNumeric:
		prefix := d.Bytes()
		d.ints(&d.length, n)
		width := len(prefix) + 8
		if (n-1)*width > blockBytes {
			d.fail("keys are too long")
			return
		}
		keys.data = slices.Grow(keys.data, n*width)[:n*width]
		tails := d.length
		for i, rest := 0, keys.data; i < n; i, rest = i+1, rest[width:] {
			if len(prefix) == 1 {
				key := (*[9]byte)(rest)
				key[0] = prefix[0]
				binary.BigEndian.PutUint64(key[1:], tails.at(i))
			} else {
				binary.BigEndian.PutUint64(rest[copy(rest, prefix):], tails.at(i))
			}
		}
		keys.fixed(n, width)
	case keysFront:
		d.frontCoded(keys, n)
	case keysPlain:
		d.strs(keys, n)
	default:
		d.fail("keys have an unknown encoding")
	}
}

func (d *blockDecoder) frontCoded(keys *strs, n int) {
	d.suffixes = d.appendBytes(d.suffixes[:0])
	rest := d.suffixes
	d.ints(&d.shared, n)
	d.ints(&d.length, n)
	var last []byte
	for i := range n {
		shared, length, start := d.shared.at(i), d.length.at(i), len(keys.data)
		if shared > uint64(len(last)) || length < shared || length-shared > uint64(len(rest)) || start > blockBytes {
			d.fail("a key runs past the end")
			return
		}
		keys.data = append(append(keys.data, last[:shared]...), rest[:length-shared]...)
		keys.end()
		last, rest = keys.data[start:], rest[length-shared:]
	}
}

func (d *blockDecoder) strs(c *strs, n int) {
	d.ints(&c.bounds, n+1)
	c.data = d.appendBytes(c.data[:0])
	d.checkBounds(c, n)
}

func (d *blockDecoder) checkBounds(c *strs, n int) {
	last := uint64(0)
	for i := range n + 1 {
		at := c.bounds.at(i)
		if at < last || at > uint64(len(c.data)) {
			d.fail("a string runs past the end")
			return
		}
		last = at
	}
}

func (d *blockDecoder) sums(b *Block, n int) {
	b.sums = slices.Grow(b.sums, n)[:n]
	switch d.Uvarint() {
	case sumsNone:
		clear(b.sums)
	case sumsLive:
		if raw := sumBytes(b.sums); raw != nil && b.single() {
			copy(raw, d.Take(uint64(len(raw))))
			return
		}
		read := 0
		for i := range b.sums {
			switch {
			case b.counts.at(i) == 0:
				b.sums[i] = fingerprint.Sum{}
			case 32*(read+1) > len(d.rest):
				d.fail("digests are cut short")
				return
			default:
				b.sums[i] = SumAt(d.rest, read)
				read++
			}
		}
		d.rest = d.rest[32*read:]
	default:
		d.fail("digests have an unknown encoding")
	}
}

func (d *blockDecoder) cells(b *Block, n int, l Layout) {
	switch how := d.Uvarint(); {
	case how == cellsByColumn && l.Cells == CellValues && l.Width > 0:
		b.packed.present, b.packed.width, b.packed.encoded = true, l.Width, d.Take(uint64(len(d.rest)))
	case how == cellsByRow:
		d.ints(&b.cells.bounds, n+1)
		b.cells.data = d.scratchBytes() // nothing follows them, so they need no copy
		d.checkBounds(&b.cells, n)
		for i := 0; i < n && d.err == nil; i++ {
			if !l.fits(b.cells.at(i), b.counts.at(i)) {
				d.fail("an entry has the wrong number of cells")
			}
		}
	default:
		d.fail("cells have an unknown encoding")
	}
}

// fits reports whether cells can be those of an entry with count rows. Values
// are checked further when they are read.
func (l Layout) fits(cells []byte, count uint64) bool {
	return l.Cells != CellDigests || len(cells) == 32*l.Width*int(min(count, 1))
}
