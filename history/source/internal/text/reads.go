package text

import (
	"cmp"
	"context"
	"errors"
	"hash"
	"io"
	"iter"

	"github.com/pipewhy/pwhist/history/internal/byterange"
)

// readFull is short only at a true end. io.ReadFull would report that end just
// as a decompressor reports a cut archive.
func readFull(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var got int
		got, err = r.Read(buf[n:])
		n += got
	}
	if err == io.EOF { // a wrapped one is a failure
		err = nil
	}
	return n, err
}

// interruptibly runs read, but does not wait for a stalled pipe or mount once ctx
// is done. The read then goes on until its stream is closed. The file may be nil.
func interruptibly(ctx context.Context, file *byterange.File, read func() error) error {
	if file != nil && file.OnOwnDisk {
		return cmp.Or(read(), ctx.Err())
	}
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

type summer struct {
	r    io.Reader
	crc  hash.Hash32
	size int64
}

func (s *summer) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.crc.Write(p[:n])
	s.size += int64(n)
	return n, err
}

// readAt fills buf.
func readAt(ctx context.Context, file *byterange.File, buf []byte, offset int64) error {
	return interruptibly(ctx, file, func() error {
		if n, err := file.Data.ReadAt(buf, offset); n < len(buf) {
			return err
		}
		return nil
	})
}

// Blocks yields the bytes of a file from start to end. The blocks are small at first,
// for a caller that soon stops, and each is valid until the next.
func Blocks(ctx context.Context, file *byterange.File, start, end int64) iter.Seq2[[]byte, error] {
	const first, largest = 16 << 10, 1 << 20
	return func(yield func([]byte, error) bool) {
		var buf []byte
		for size := int64(first); start < end; size = min(2*size, largest) {
			n := int(min(size, end-start))
			buf = withRoom(buf[:0], n)[:n]
			if err := readAt(ctx, file, buf, start); err != nil {
				yield(nil, unexpected(err))
				return
			}
			if !yield(buf, nil) {
				return
			}
			start += int64(n)
		}
	}
}

// unexpected keeps the end of a file that has shrunk from passing for the end of its rows.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the file became shorter while it was being read")
	}
	return err
}
