package capture

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source"
)

// A smallFile breaks off if it unpacks to many chunks or has a long row, since
// every lane might otherwise hold as much as one reader may.
type smallFile struct {
	dataset source.Dataset
	// limit is in bytes, for what a decompressor holds.
	limit    int64
	outgrown atomic.Bool
}

var errOutgrown = errors.New("the file is too large to be read beside others")

func (f *smallFile) outgrow() error {
	f.outgrown.Store(true)
	return errOutgrown
}

func (f *smallFile) confine(ctx context.Context) context.Context {
	return inflight.Confine(ctx, f.limit, f.outgrow)
}

func (f *smallFile) open(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
	opened, err := f.dataset.Open(f.confine(ctx), opts)
	if err != nil {
		return nil, err
	}
	return &smallReader{Reader: opened, file: f}, nil
}

type smallReader struct {
	source.Reader
	file   *smallFile
	chunks int
}

func (r *smallReader) Next(ctx context.Context) (source.Chunk, error) {
	r.chunks++
	if r.chunks > builtin.SmallChunks {
		return nil, r.file.outgrow()
	}
	return r.Reader.Next(r.file.confine(ctx))
}
