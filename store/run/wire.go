package run

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrCorrupt marks stored bytes that are not what was written.
var ErrCorrupt = errors.New("damaged data")

func corrupt(what string) error { return fmt.Errorf("%w: %s", ErrCorrupt, what) }

// Compression says how hard to work on a block.
type Compression uint8

const (
	// Compressed is for blocks that are kept or sent.
	Compressed Compression = iota
	// Raw is for blocks that are read back once, soon.
	Raw
)

// The first byte of a byte string and of a column of numbers.
const (
	bytesRaw     = 0
	bytesZstd    = 1
	bytesHuffman = 2
	bytesRepeat  = 3

	intsSequence = 0
	intsDeltas   = 1
)

// maxUnpacked bounds what a damaged length can make a decoder allocate.
const maxUnpacked = 1 << 30

var (
	encoders = sync.Pool{New: func() any {
		// These options are valid, so there is no error.
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithAllLitEntropyCompression(true))
		return e
	}}
	decoders = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxUnpacked),
			zstd.WithDecodeAllCapLimit(true))
		return d
	}}
)

// AppendBytes appends data with its length, compressed if that is asked for and helps.
func AppendBytes(dst, data []byte, c Compression) []byte {
	if c == Compressed && len(data) >= 96 {
		e := encoders.Get().(*zstd.Encoder)
		out := e.EncodeAll(data, append(dst, bytesZstd, 0, 0, 0, 0))
		encoders.Put(e)
		if size := len(out) - len(dst) - 5; size < len(data)-len(data)/16 {
			binary.LittleEndian.PutUint32(out[len(dst)+1:], uint32(size))
			return out
		}
		dst = out[:len(dst)]
	}
	return append(binary.AppendUvarint(append(dst, bytesRaw), uint64(len(data))), data...)
}

// AppendNumbers appends a column of numbers with its length.
func AppendNumbers(dst []byte, numbers []uint64) []byte {
	var c ints
	for _, n := range numbers {
		c.push(n)
	}
	var e encoder
	return e.ints(binary.AppendUvarint(dst, uint64(len(numbers))), &c)
}

// An encoder holds the memory that encoding one block after another reuses.
type encoder struct {
	compression    Compression
	buf            []byte
	shared, length ints
	values         *valueEncoder
}

func (e *encoder) ints(dst []byte, c *ints) []byte {
	if len(c.list) == 0 {
		return binary.AppendUvarint(binary.AppendUvarint(append(dst, intsSequence), c.first), c.step)
	}
	buf, last := e.buf[:0], uint64(0)
	for _, v := range c.list {
		buf, last = binary.AppendVarint(buf, int64(v-last)), v
	}
	e.buf = buf
	return AppendBytes(append(dst, intsDeltas), buf, e.compression)
}

// A Decoder reads what the Append functions wrote. It keeps its first error and
// gives zeros after it, so that a caller checks once.
type Decoder struct {
	rest []byte
	err  error
	buf  []byte
}

// NewDecoder returns a decoder whose results may point into data.
func NewDecoder(data []byte) *Decoder { return &Decoder{rest: data} }

func (d *Decoder) fail(what string) {
	if d.err == nil {
		d.err = corrupt(what)
	}
	d.rest = nil
}

// Close returns the first error, or one for bytes left unread.
func (d *Decoder) Close() error {
	if len(d.rest) > 0 {
		d.fail("bytes are left over")
	}
	return d.err
}

// Take returns the next n bytes, or nil.
func (d *Decoder) Take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.fail("a length runs past the end")
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// Rest returns all that has not been read.
func (d *Decoder) Rest() []byte { return d.Take(uint64(len(d.rest))) }

// Uvarint returns the next unsigned varint.
func (d *Decoder) Uvarint() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.fail("a number is cut short")
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

// count returns the next number, which is at most limit.
func (d *Decoder) count(limit int) int {
	v := d.Uvarint()
	if v > uint64(limit) {
		d.fail("a count is out of range")
		return 0
	}
	return int(v)
}

// Bytes returns the next byte string.
func (d *Decoder) Bytes() []byte {
	if len(d.rest) > 0 && d.rest[0] == bytesRaw {
		return d.scratchBytes()
	}
	return d.appendBytes(nil)
}

// SkipBytes passes over the next byte string that [AppendBytes] wrote, and returns
// the length that it has unpacked.
func (d *Decoder) SkipBytes() uint64 {
	if d.Uvarint() != bytesZstd {
		return uint64(len(d.Take(d.Uvarint())))
	}
	size := d.Take(4)
	if size == nil {
		return 0
	}
	var h zstd.Header
	if h.Decode(d.Take(uint64(binary.LittleEndian.Uint32(size)))) != nil {
		d.fail("bytes do not decompress")
	}
	return h.FrameContentSize
}

// scratchBytes returns the next byte string, valid until the next call.
func (d *Decoder) scratchBytes() []byte {
	if len(d.rest) > 0 && d.rest[0] == bytesRaw {
		d.rest = d.rest[1:]
		return d.Take(d.Uvarint())
	}
	d.buf = d.appendBytes(d.buf[:0])
	return d.buf
}

func (d *Decoder) appendBytes(dst []byte) []byte {
	switch d.Uvarint() {
	case bytesRaw:
		return append(dst, d.Take(d.Uvarint())...)
	case bytesZstd:
		size := d.Take(4)
		if size == nil {
			return dst
		}
		if out, ok := inflate(dst, d.Take(uint64(binary.LittleEndian.Uint32(size)))); ok {
			return out
		}
	case bytesHuffman:
		if out, ok := d.appendHuffman(dst); ok {
			return out
		}
	case bytesRepeat:
		if out, ok := d.appendRepeat(dst); ok {
			return out
		}
	}
	d.fail("bytes do not decompress")
	return dst
}

// inflate appends the content of a zstd frame, and takes no more memory than a
// frame of that length can need, whatever it claims.
func inflate(dst, frame []byte) ([]byte, bool) {
	const (
		maxRatio   = 1 << 15 // a block of four bytes repeats one 128 Ki times
		undeclared = 256     // a smaller frame does not give its size
		slack      = 64      // lets the decoder copy whole words
	)
	var h zstd.Header
	if h.Decode(frame) != nil || h.FrameContentSize > min(maxUnpacked, maxRatio*uint64(len(frame))) {
		return dst, false
	}
	z := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(z)
	out, err := z.DecodeAll(frame, slices.Grow(dst, max(int(h.FrameContentSize), undeclared)+slack))
	return out, err == nil
}

// Numbers returns the next column of numbers, of which there are at most limit.
func (d *Decoder) Numbers(limit int) []uint64 {
	var c ints
	d.ints(&c, d.count(limit))
	if len(c.list) > 0 {
		return c.list
	}
	out := make([]uint64, c.n)
	for i := range out {
		out[i] = c.at(i)
	}
	return out
}

func (d *Decoder) ints(c *ints, n int) {
	c.reset()
	c.n = n
	switch d.Uvarint() {
	case intsSequence:
		c.first, c.step = d.Uvarint(), d.Uvarint()
	case intsDeltas:
		if !c.undelta(d.scratchBytes()) {
			c.list = c.list[:0]
			d.fail("a column has the wrong length")
		}
	default:
		d.fail("a column has an unknown encoding")
	}
}

func (c *ints) undelta(buf []byte) bool {
	if len(buf) < c.n {
		return false
	}
	c.list = slices.Grow(c.list, c.n)[:c.n]
	at, last := 0, uint64(0)
	for i := range c.list {
		if at >= len(buf) {
			return false
		}
		u, size := uint64(buf[at]), 1
		if u >= 0x80 {
			u, size = binary.Uvarint(buf[at:])
			if size <= 0 {
				return false
			}
		}
		at += size
		last += u>>1 ^ -(u & 1)
		c.list[i] = last
	}
	return at == len(buf)
}
