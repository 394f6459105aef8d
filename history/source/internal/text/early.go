package text

import (
	"context"
	"io"
	"sync"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
)

// earlyChunks is the most chunks of a part that are cut before its turn.
const earlyChunks = 4

// openPart is open for what may be one of a table's parts. To open a small one and
// cut its chunks takes as long as the rest, so that is done ahead, on another core.
func openPart(ctx context.Context, stream source.Stream, opts source.ReadOptions, open Opener) (source.Reader, error) {
	ticket := ahead.From(ctx)
	if ticket == nil {
		return open(ctx, stream, opts)
	}
	file := byterange.Of(stream)
	small := file != nil && builtin.OfSize(file.Data.Size()).Small
	if small {
		ticket.Weigh(file.Data.Size())
	}
	limit, early := ticket.Early()
	if !early {
		return open(ctx, stream, opts)
	}
	chunks := min(int(limit/int64(opts.Chunk()))-1, earlyChunks) // the input has a buffer of its own
	if !small || chunks < 0 {
		return nil, ahead.ErrTooEarly
	}
	var confined confinement
	ctx = inflight.Confine(ctx, limit, confined.refuse)
	opened, err := open(ctx, stream, opts)
	if err != nil {
		return nil, err
	}
	r := &earlyReader{Reader: opened}
	for len(r.chunks) < chunks && !r.ended {
		chunk, err := opened.Next(ctx)
		r.ended = err == io.EOF //nolint:errorlint // A wrapped EOF is a failure.
		if err == nil {
			r.chunks = append(r.chunks, chunk)
		} else if !r.ended {
			_ = opened.Close() // the failure is met again in its turn
			return nil, ahead.ErrTooEarly
		}
	}
	// A reader may have got round a refusal, and so have another header than in its turn.
	if refused := confined.lift(); refused {
		_ = opened.Close() // it was only read
		return nil, ahead.ErrTooEarly
	}
	return r, nil
}

// A confinement lasts while a part is opened. It has to be lifted, since a reader's
// goroutines keep the context, and a later refusal would lose rows.
type confinement struct {
	mu              sync.Mutex
	refused, lifted bool
}

func (c *confinement) refuse() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifted {
		return nil
	}
	c.refused = true
	return ahead.ErrTooEarly
}

func (c *confinement) lift() (refused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lifted = true
	return c.refused
}

// An earlyReader has cut its first chunks already.
type earlyReader struct {
	source.Reader
	chunks []source.Chunk
	ended  bool
}

func (r *earlyReader) Next(ctx context.Context) (source.Chunk, error) {
	if len(r.chunks) > 0 {
		chunk := r.chunks[0]
		r.chunks[0] = nil
		r.chunks = r.chunks[1:]
		return chunk, nil
	}
	if r.ended {
		return nil, io.EOF
	}
	return r.Reader.Next(ctx)
}
