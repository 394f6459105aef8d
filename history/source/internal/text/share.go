package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
)

const (
	// leastShared is the fewest chunks that a file is shared by its bytes for. Each part
	// reads a smaller one whole, and so can show that it is the very same.
	leastShared = 64
	// The parts of a larger one compare samples of it.
	samples     = 16
	sampleBytes = 4 << 10
)

// A Landmark returns a start of a row from floor up to the first that is at or after
// offset. A row starts at floor.
type Landmark func(ctx context.Context, file *byterange.File, floor, offset int64) (int64, error)

// A share is the rows that start within one stretch of a file.
type share struct {
	from, to int64
	landmark Landmark
	// stop is where the rows that are being read end: from while those before the
	// share are passed over, and then to.
	stop    int64
	entered bool
	// start is the offset of its first row.
	start   int64
	samples uint32

	// uncounted is how many bytes were jumped over, with the lines that they hold.
	uncounted int64
	counting  sync.Mutex
	lines     int64
}

// TakeShare reports whether the input is a file that is worth sharing by its bytes. If
// so, it will give only the rows that start in that share of what is left of it.
func (in *Input) TakeShare(s source.Share, chunkBytes int, landmark Landmark) bool {
	if !in.seekable() || in.file.Data.Size() < leastShared*int64(chunkBytes) {
		return false
	}
	each := (in.end() - in.offset) / int64(s.Count)
	from := in.offset + each*int64(s.Index)
	to := from + each
	if s.Index == s.Count-1 {
		to = in.end()
	}
	in.share = &share{from: from, to: to, stop: from, landmark: landmark}
	return true
}

// end returns the offset from which no row is to be read.
func (in *Input) end() int64 {
	if in.share != nil {
		return in.share.stop
	}
	return in.file.Data.Size()
}

// nextOfShare is [Input.Next] within the share, if there is one.
func (in *Input) nextOfShare(ctx context.Context, size int, g Grammar) (Piece, error) {
	if in.share == nil {
		return in.Next(ctx, size, g.Cut)
	}
	if !in.share.entered && in.err == nil {
		in.share.entered = true
		in.err = in.enterShare(ctx, size, g)
	}
	return in.Next(ctx, size, in.cutAtStop(g))
}

func (in *Input) cutAtStop(g Grammar) Cut {
	return func(data []byte, final bool) (int, error) {
		n, err := g.Cut(data, final)
		if left := in.share.stop - in.offset; int64(n) > left {
			n = g.StartFrom(data[:n], int(left))
		}
		return n, err
	}
}

// enterShare goes to the first row of the share.
func (in *Input) enterShare(ctx context.Context, size int, g Grammar) error {
	s := in.share
	if err := s.sample(ctx, in.file); err != nil {
		return err
	}
	if s.from > in.offset {
		landmark, err := s.landmark(ctx, in.file, in.offset, s.from)
		if err != nil {
			return err
		}
		in.jump(landmark)
		in.line = 1
		s.uncounted = landmark
	}
	for {
		before, err := in.next(ctx, size, in.cutAtStop(g))
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		before.Release()
	}
	s.start = in.offset
	s.stop = s.to
	return nil
}

func (s *share) sample(ctx context.Context, file *byterange.File) error {
	buf := make([]byte, min(sampleBytes, file.Data.Size()))
	last := file.Data.Size() - int64(len(buf))
	for i := range int64(samples) {
		if err := readAt(ctx, file, buf, last*i/(samples-1)); err != nil {
			return unexpected(err)
		}
		s.samples = crc32.Update(s.samples, crc32.MakeTable(crc32.Castagnoli), buf)
	}
	return nil
}

// LinesBefore returns what to add to the number of a line. In a share, the first
// call reads all that comes before it, so it is only for a line that a message names.
func (in *Input) LinesBefore(ctx context.Context) (int64, error) {
	s := in.share
	if s == nil {
		return 0, nil
	}
	s.counting.Lock()
	defer s.counting.Unlock()
	var lines int64
	for block, err := range Blocks(ctx, in.file, 0, s.uncounted) {
		if err != nil {
			return 0, fmt.Errorf("counting the lines before this part's share: %w", err)
		}
		lines += int64(bytes.Count(block, []byte{'\n'}))
	}
	s.lines += lines
	s.uncounted = 0
	return s.lines, nil
}

// Span returns the bytes of a share that has been read.
func (in *Input) Span() byterange.Span {
	span := byterange.Span{Start: in.share.start, End: in.offset, Stamp: in.file.Stamp}
	if in.file.OnOwnDisk {
		span.Copy = in.file.Copy()
	}
	return span
}
