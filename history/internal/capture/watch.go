package capture

import (
	"context"
	"slices"
	"sync"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
)

// A watcher is a reader that looks at rows on their way to be hashed, for what no
// header tells: which columns no row has, and what would pass a mask by.
type watcher struct {
	source.Reader
	shape *record.Schema

	mu sync.Mutex
	// absent has the fields that every row so far lacks.
	absent     []record.Field
	nearMisses map[string]string
	unmasked   error
}

func newWatcher(r source.Reader, shape *record.Schema) *watcher {
	w := &watcher{Reader: r, shape: shape, nearMisses: map[string]string{}}
	columns := r.Header().Columns
	for _, f := range shape.Fields() {
		if columns[f.Source].Tag == record.Dynamic {
			w.absent = append(w.absent, f)
		}
	}
	return w
}

func (w *watcher) Next(ctx context.Context) (source.Chunk, error) {
	w.mu.Lock()
	unmasked := w.unmasked
	w.mu.Unlock()
	if unmasked != nil {
		return nil, unmasked
	}
	chunk, err := w.Reader.Next(ctx)
	if err != nil || chunk == nil {
		return nil, err
	}
	return watchedChunk{chunk, w}, nil
}

type watchedChunk struct {
	chunk source.Chunk
	*watcher
}

func (c watchedChunk) Decode(b *source.Batch) {
	c.chunk.Decode(b)
	if len(b.Cells) != len(b.Lines)*b.Width {
		return // the pipeline reports that
	}
	unmasked := c.shape.CheckMasks(&b.Rows)
	c.mu.Lock()
	defer c.mu.Unlock()
	if unmasked != nil {
		c.unmasked = unmasked
		b.Reset(b.Width) // so that none of it reaches even a temporary file
		return
	}
	c.absent = slices.DeleteFunc(c.absent, func(f record.Field) bool { return anyRowHas(b, f.Source) })
	for _, miss := range b.NearMisses {
		if earlier, ok := c.nearMisses[miss.Column]; !ok || miss.Key < earlier {
			c.nearMisses[miss.Column] = miss.Key
		}
	}
}

// Inner gives the chunk up when there is nothing left to look for.
func (c watchedChunk) Inner() (source.Chunk, []direct.Column) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.absent) > 0 || c.shape.ChecksMasks() {
		return nil, nil
	}
	return c.chunk, nil
}

// Finish has nothing to do: a near miss counts only for a column that is absent.
func (watchedChunk) Finish(*source.Batch) {}

func anyRowHas(b *source.Batch, column int) bool {
	for at := column; at < len(b.Cells); at += b.Width {
		if b.Cells[at].Tag != record.Missing {
			return true
		}
	}
	return false
}

// tell gives a table that has been read what was seen.
func (w *watcher) tell(t *Table) {
	if t.State.Count == 0 {
		return
	}
	for _, f := range w.absent {
		t.Absent = append(t.Absent, f.Label)
		if key, ok := w.nearMisses[f.Label]; ok {
			t.NearMisses = append(t.NearMisses, source.NearMiss{Column: f.Label, Key: printable(key)})
		}
	}
}
