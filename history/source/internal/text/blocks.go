package text

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/pipewhy/pwhist/history/internal/byterange"
)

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
