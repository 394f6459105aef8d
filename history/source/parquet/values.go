package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

var errValues = errors.New("a page's values are damaged")

// values holds a page's values in their plain encoding, but a byte for each boolean.
type values struct {
	data []byte
	// Either every value has width bytes, or value i lies between offsets i and
	// i+1, after a length of gap bytes.
	width   int
	offsets []uint32
	gap     uint32
	longest int
	// valid is set for text that is all UTF-8.
	valid bool
}

func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]+v.gap : v.offsets[i+1]]
}

// size returns the bytes that the values from i up to j take.
func (v *values) size(i, j int) int {
	if v.width > 0 || i == j {
		return (j - i) * v.width
	}
	return int(v.offsets[j] - v.offsets[i])
}

// decodeValues decodes n values, and may keep src.
func decodeValues(l *leaf, encoding format.Encoding, src []byte, n int, memory *lease) (v values, err error) {
	v = values{width: l.width, longest: l.width}
	switch varying := l.width == 0; {
	case n == 0:
		v.valid = true
		return v, nil
	case l.physical == format.Boolean && encoding == format.Plain:
		if len(src)*8 < n {
			return v, errValues
		}
		v.data = memory.bytes(n)
		unpack(v.data, src, 1)
	case l.physical == format.Boolean && encoding == format.RLE:
		src, _, err = cutPrefixed(src)
		if err == nil {
			v.data = memory.bytes(n)
			err = decodeRuns(v.data, src, 1, anyByte)
		}
	case encoding == format.Plain && varying:
		err = v.findPlain(src, n, memory)
	case encoding == format.Plain:
		v.data = src
	case encoding == format.ByteStreamSplit && !varying && len(src) == n*l.width:
		v.data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, src, l.width)
	case encoding == format.DeltaBinaryPacked, encoding == format.DeltaLengthByteArray, encoding == format.DeltaByteArray:
		err = v.decodeDelta(l.physical, encoding, src, n)
	default:
		return v, fmt.Errorf("a page has %s values in encoding %d, which is not supported", l.physical, encoding)
	}
	if err != nil || len(v.data) < n*v.width || v.width == 0 && len(v.offsets) != n+1 {
		return v, errValues // the decoders' own errors may quote a value
	}
	for i := 0; v.width == 0 && v.gap == 0 && i < n; i++ {
		v.longest = max(v.longest, len(v.at(i)))
	}
	v.valid = l.spelling == asText && v.allUTF8(n)
	return v, nil
}

// anyByte is the bound of numbers that may be anything.
const anyByte = 1 << 8

// findPlain finds n values that each follow their length.
func (v *values) findPlain(src []byte, n int, memory *lease) error {
	if len(src)/4 < n {
		return errValues
	}
	offsets := memory.numbers(n + 1)
	var at, longest uint64
	for i := range offsets[:n] {
		if at+4 > uint64(len(src)) {
			return errValues
		}
		offsets[i] = uint32(at)
		length := uint64(binary.LittleEndian.Uint32(src[at : at+4]))
		longest = max(longest, length)
		at += 4 + length
	}
	if at > uint64(len(src)) {
		return errValues
	}
	offsets[n] = uint32(at)
	*v = values{data: src, offsets: offsets, gap: 4, longest: int(longest)}
	return nil
}

func (v *values) decodeDelta(physical format.Type, encoding format.Encoding, src []byte, n int) error {
	rest, ok := skipDeltas(src, n)
	if ok && encoding == format.DeltaByteArray {
		_, ok = skipDeltas(rest, n)
	}
	err := errValues
	switch {
	case !ok:
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		// The low half of a 64-bit sum is the 32-bit sum.
		var ints []int64
		ints, err = new(delta.BinaryPackedEncoding).DecodeInt64(make([]int64, 0, n), src)
		v.data = make([]byte, len(ints)*v.width, len(ints)*v.width+8)
		for i, x := range ints {
			binary.LittleEndian.PutUint64(v.data[i*v.width:cap(v.data)], uint64(x))
		}
	case encoding == format.DeltaLengthByteArray && physical == format.ByteArray:
		v.data, v.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(rest, src, make([]uint32, 0, n+1))
	case encoding == format.DeltaByteArray && physical == format.ByteArray:
		v.data, v.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, src, make([]uint32, 0, n+1))
	case encoding == format.DeltaByteArray && physical == format.FixedLenByteArray:
		v.data, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(nil, src, v.width)
	}
	return err
}

// skipDeltas checks that src starts with n whole delta-packed integers, and
// returns what follows. The decoder would allocate for any count, and make up
// bits that are missing.
func skipDeltas(src []byte, n int) (rest []byte, ok bool) {
	ok = true
	varint := func() uint64 {
		u, size := binary.Uvarint(src)
		ok, src = ok && size > 0, src[max(size, 0):]
		return u
	}
	block, minis, count := varint(), varint(), varint()
	varint() // the first value
	if !ok || count != uint64(n) || minis == 0 || minis > block || block > 1<<16 {
		return nil, false
	}
	each := int(block / minis)
	for left := n - 1; left > 0; {
		varint()
		if !ok || len(src) < int(minis) {
			return nil, false
		}
		widths := src[:minis]
		src = src[minis:]
		for i := 0; i < len(widths) && left > 0; i, left = i+1, left-each {
			width := int(widths[i])
			if width > 64 || len(src)*8 < min(each, left)*width {
				return nil, false
			}
			src = src[min(each*width/8, len(src)):] // some writers do not pad the last
		}
	}
	return src, true
}

// cutPrefixed splits off the bytes that src counts in its first four.
func cutPrefixed(src []byte) (inner, rest []byte, err error) {
	if len(src) < 4 || uint64(binary.LittleEndian.Uint32(src)) > uint64(len(src)-4) {
		return nil, nil, errValues
	}
	end := 4 + int(binary.LittleEndian.Uint32(src))
	return src[4:end], src[end:], nil
}
