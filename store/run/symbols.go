package run

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/huff0"
)

var huffmans = sync.Pool{New: func() any { return new(huff0.Scratch) }}

// appendSymbols is AppendBytes for bytes that repeat no sequences, though some
// are more common than others.
func appendSymbols(dst, data []byte) []byte {
	switch n := len(data); {
	case n > huff0.BlockSizeMax:
		return AppendBytes(dst, data, Compressed)
	case n > 2 && bytes.Equal(data[1:], data[:n-1]):
		return append(binary.AppendUvarint(append(dst, bytesRepeat), uint64(n)), data[0])
	case n < 48:
		return AppendBytes(dst, data, Raw)
	}
	s := huffmans.Get().(*huff0.Scratch)
	defer huffmans.Put(s)
	s.Reuse, s.MaxSymbolValue, s.TableLog = huff0.ReusePolicyNone, 0, 0
	coded, _, err := huff0.Compress4X(data, s)
	if err != nil { // they do not compress
		return AppendBytes(dst, data, Raw)
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(append(dst, bytesHuffman), uint64(len(data))), uint64(len(coded)))
	return append(dst, coded...)
}

// appendText is AppendBytes for bytes that may be as random as the digits of a UUID.
// The matches that zstd finds in those save nothing, and treble the time to code them.
func appendText(dst, data []byte) []byte {
	const sampleBytes = 8 << 10
	if len(data) >= 4*sampleBytes {
		sample := data[len(data)/2:][:sampleBytes]
		matched := len(AppendBytes(dst, sample, Compressed))
		if len(appendSymbols(dst, sample)) <= matched {
			return appendSymbols(dst, data)
		}
	}
	return AppendBytes(dst, data, Compressed)
}

func (d *Decoder) appendRepeat(dst []byte) ([]byte, bool) {
	n, symbol := d.count(huff0.BlockSizeMax), d.Take(1)
	if n == 0 || symbol == nil {
		return dst, false
	}
	out := slices.Grow(dst, n)[:len(dst)+n]
	fill := out[len(dst):]
	fill[0] = symbol[0]
	for done := 1; done < n; done *= 2 {
		copy(fill[done:], fill[:done])
	}
	return out, true
}

func (d *Decoder) appendHuffman(dst []byte) ([]byte, bool) {
	n, coded := d.count(huff0.BlockSizeMax), d.Take(d.Uvarint())
	if n == 0 || n > 8*len(coded) {
		return dst, false
	}
	s := huffmans.Get().(*huff0.Scratch)
	defer huffmans.Put(s)
	_, streams, err := huff0.ReadTable(coded, s)
	if err != nil {
		return dst, false
	}
	// The decoder takes the length that it is to give from the capacity.
	start := len(dst)
	dst = slices.Grow(dst, n)
	out, err := s.Decoder().Decompress4X(dst[start:start:start+n], streams)
	if err != nil || len(out) != n {
		return dst, false
	}
	return dst[:start+n], true
}
