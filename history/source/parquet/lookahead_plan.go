package parquet

import (
	"io"
	"runtime"
	"sync"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
)

// leastForLookahead is the size, unpacked, of the smallest file that gains by several cores.
const leastForLookahead = 128 << 10

// planLookahead follows opening. It starts the lookahead only for a file of a table
// that is waiting for its turn, since others may be opened just for their columns.
func (r *reader) planLookahead() {
	var weight int64
	for i := range r.footer.RowGroups {
		weight = min(weight+max(r.footer.RowGroups[i].unpackedBytes(), 0), 1<<60)
	}
	r.ticket.Weigh(weight)
	limit, early := r.ticket.Early()
	switch {
	case weight >= leastForLookahead:
		r.cores = runtime.GOMAXPROCS(0)
	case early:
		r.cores = 1
	}
	if early {
		r.lookahead = r.newLookahead()
		r.lookahead.startEarly(limit)
	}
}

// tracks returns the lookahead's track for each leaf of the next row group, or nils.
func (r *reader) tracks() []*track {
	if r.cores == 0 {
		return make([]*track, len(r.leaves))
	}
	if r.lookahead == nil || r.lookahead.stopped { // which only this goroutine sets
		r.lookahead = r.newLookahead()
	}
	return r.lookahead.enter(r.group)
}

func (r *reader) stopLookahead() {
	if r.lookahead != nil {
		r.lookahead.stop()
		r.lookahead = nil
	}
}

// concurrent returns a file that several goroutines may read. A caller's own stream
// is not asked for two reads at once.
func concurrent(stream source.Stream, file io.ReaderAt) io.ReaderAt {
	if byterange.Of(stream) != nil {
		return file
	}
	return &oneAtATime{file: file}
}

type oneAtATime struct {
	mu   sync.Mutex
	file io.ReaderAt
}

func (o *oneAtATime) ReadAt(p []byte, off int64) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.file.ReadAt(p, off)
}
