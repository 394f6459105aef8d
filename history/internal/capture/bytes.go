package capture

import (
	"context"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/source"
)

// shareBytes lets workers, and parts, read their own bytes of a file where they can. It
// returns the context to read in, and the reader if that gives only this part's bytes.
func (r *reader) shareBytes(t *pendingTable, plan *ingest.Plan) (context.Context, byterange.Sharer) {
	if t.Shares == 1 {
		return byterange.Allow(r.ctx), nil
	}
	if t.chunks.Count == 0 || r.request.Ordered { // a position depends on all the rows before
		return r.ctx, nil
	}
	sharer := byterange.TakeShare(t.reader, t.chunks)
	if sharer == nil {
		return r.ctx, nil
	}
	plan.Chunks = source.Share{}
	plan.LinesBefore = func() (int64, error) { return sharer.LinesBefore(r.ctx) }
	return byterange.Allow(r.ctx), sharer
}
