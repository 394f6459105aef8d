package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errPageSize = errors.New("a page does not have the size that its header gives")

// codecs holds one goroutine's decompressors.
type codecs struct {
	zstd   *zstd.Decoder
	gzip   gzip.Reader
	brotli brotli.Reader
}

func (c *codecs) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
}

// decompress returns the size bytes that src stands for, in the given memory.
func (c *codecs) decompress(codec format.CompressionCodec, src []byte, size int, memory *lease) (out []byte, err error) {
	if size == 0 {
		return nil, nil // a page of nulls may have no compressed stream at all
	}
	// The slack also lets a decoder see the end of its input without growing dst.
	dst := memory.bytes(size + readSlack)[:size]
	switch codec {
	case format.Uncompressed:
		out = append(dst[:0], src...)
	case format.Snappy:
		if n, lenErr := s2.DecodedLen(src); lenErr == nil && n == size {
			out, err = s2.Decode(dst, src)
		}
	case format.Gzip:
		err = c.gzip.Reset(bytes.NewReader(src))
		if err == nil {
			out, err = unpackInto(dst, &c.gzip)
		}
	case format.Brotli:
		err = c.brotli.Reset(bytes.NewReader(src))
		if err == nil {
			out, err = unpackInto(dst, &c.brotli)
		}
	case format.Zstd:
		if c.zstd == nil {
			if c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return nil, err
			}
		}
		out, err = c.zstd.DecodeAll(src, dst[:0])
	case format.Lz4, format.Lz4Raw:
		// The older codec meant Hadoop's framing to some writers and none to others.
		if codec == format.Lz4 && hadoopLZ4(dst, src) {
			return dst, nil
		}
		var n int
		n, err = lz4.UncompressBlock(src, dst)
		out = dst[:n]
	default:
		return nil, fmt.Errorf("compression codec %d is not supported", codec)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("a page is not valid %s: %s", codec, err.Error())
	case len(out) != size:
		return nil, errPageSize
	}
	return out, nil
}

// unpackInto reads r to its end, or until it has overrun dst into its spare capacity.
func unpackInto(dst []byte, r io.Reader) ([]byte, error) {
	dst = dst[:0]
	for len(dst) < cap(dst) {
		n, err := r.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// hadoopLZ4 reports whether src, as blocks that each follow their two sizes,
// filled dst exactly.
func hadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		size, packed := binary.BigEndian.Uint32(src), binary.BigEndian.Uint32(src[4:])
		src = src[8:]
		if uint64(size) > uint64(len(dst)) || uint64(packed) > uint64(len(src)) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:packed], dst[:size]); err != nil || n != int(size) {
			return false
		}
		dst, src = dst[size:], src[packed:]
	}
	return len(dst) == 0 && len(src) == 0
}
