package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
)

// A table is one dataset of many part files.
type table struct {
	dir   *directory
	found *listing
}

func discoverTable(ctx context.Context, dir *directory, offered builtin.Files) (*source.Inventory, error) {
	var err error
	if _, dir.streamed, err = lookFor(ctx, dir.fsys, join(dir.base, sinkLog)); err != nil {
		return nil, fmt.Errorf("%s: %w", dir.locate(sinkLog), err)
	}
	found, err := dir.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := dir.refuseManaged(ctx, found); err != nil {
		return nil, err
	}
	t := &table{dir: dir, found: found}
	name := path.Base(dir.base)
	if t.isBuiltin() {
		offered[name] = builtin.File{}
	}
	return &source.Inventory{
		Datasets: []source.Dataset{{Name: name, Split: source.ByShare, Open: t.open}},
		Notes:    found.notes(),
	}, nil
}

func (t *table) open(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
	if len(t.found.files) == 0 {
		return nil, errors.Join(append([]error{fmt.Errorf("%s holds no part files", t.dir.locate("."))}, t.found.failures...)...)
	}
	layout, err := t.layOut(ctx, opts)
	if err != nil {
		return nil, err
	}
	isBuiltin := t.isBuiltin()
	r := &tableReader{table: t, ctx: ctx, opts: opts, layout: layout}
	r.queue = ahead.Queue[*part]{
		Count: len(t.found.files), Open: r.openShare, Discard: (*part).close, Limit: opts.Held() / 4,
		Early: func(i int) bool {
			_, owns := shareOf(opts.Share, i, len(t.found.files))
			return owns && isBuiltin
		},
	}
	return r, nil
}

// version identifies the files by their names and stamps, which every share sees.
func (l *listing) version() string {
	h := sha256.New()
	for _, f := range l.files {
		_, _ = fmt.Fprintf(h, "%q %q\n", f.Name, f.Stamp)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// shareOf returns the share of part i, among n, that falls to s. With fewer parts
// than shares, several shares divide each part.
func shareOf(s source.Share, i, n int) (within source.Share, owns bool) {
	if s.Count <= n {
		return source.Share{}, s.Owns(i)
	}
	return source.Share{Index: s.Index / n, Count: (s.Count - i + n - 1) / n}, s.Index%n == i
}

type tableReader struct {
	*table
	ctx     context.Context // of Open, because a part's stream outlives a call to Next
	opts    source.ReadOptions
	layout  *layout
	queue   ahead.Queue[*part]
	next    int
	current *part
	retired []*part // read to the end, with chunks not yet decoded
}

func (r *tableReader) Header() source.Header { return r.layout.Header }
func (r *tableReader) Version() string       { return r.found.version() }

// OnlyNulls reports whether the part that gave a column its type has no value in it.
func (r *tableReader) OnlyNulls(column int) bool { return r.layout.onlyNulls[column] }

func (r *tableReader) Next(ctx context.Context) (source.Chunk, error) {
	for ctx.Err() == nil && r.ctx.Err() == nil {
		if r.current == nil {
			if r.next == len(r.found.files) {
				return nil, r.finish(ctx)
			}
			if news := r.advance(); news != nil && r.ctx.Err() == nil {
				return r.tell(news), nil
			}
			continue
		}
		p := r.current
		chunk, err := p.next(ctx)
		if err == nil {
			return chunk, nil
		}
		r.retire()
		if !errors.Is(err, io.EOF) && ctx.Err() == nil && r.ctx.Err() == nil {
			return r.tell(&report{origin: p.name, err: err}), nil
		}
	}
	return nil, cmp.Or(ctx.Err(), r.ctx.Err())
}

// tell passes a report on. A part that is lost might have had no say in the
// table's columns, had all of it been looked at first.
func (r *tableReader) tell(news *report) *report {
	if news.err != nil {
		builtin.Allowed(r.ctx).Retract()
	}
	return news
}

// advance opens the next part if it is ours, and returns what there is to say of it.
func (r *tableReader) advance() *report {
	i := r.next
	r.next++
	share, owns := shareOf(r.opts.Share, i, len(r.found.files))
	if !owns {
		return nil
	}
	p, err := r.queue.Take(r.ctx, i)
	if errors.Is(err, errEmptyPart) && share.Index > 0 {
		return nil
	}
	if errors.Is(err, errEmptyPart) {
		return &report{origin: r.partName(i), notes: []string{"read a part of zero bytes as empty"}}
	}
	if err != nil {
		return &report{origin: r.partName(i), err: err}
	}
	if err := r.layout.fit(p); err != nil {
		p.close()
		return &report{origin: p.name, err: err}
	}
	r.current = p
	if notes := p.reader.Header().Notes; len(notes) > 0 && share.Index == 0 {
		return &report{origin: p.name, notes: notes}
	}
	return nil
}

// openShare opens what is ours of a part.
func (r *tableReader) openShare(ctx context.Context, i int) (*part, error) {
	opts := r.opts
	opts.Share, _ = shareOf(r.opts.Share, i, len(r.found.files))
	return r.openPart(ctx, i, opts)
}

// retire frees the current part's file at once, and each part's reader when its
// chunks are done with.
func (r *tableReader) retire() {
	r.current.release()
	r.retired = slices.DeleteFunc(append(r.retired, r.current), func(p *part) bool {
		idle := p.pending.Load() == 0
		if idle {
			p.close()
		}
		return idle
	})
	r.current = nil
}

// finish lists the parts again, since those read may be of two versions.
func (r *tableReader) finish(ctx context.Context) error {
	if err := errors.Join(r.found.failures...); err != nil {
		return err
	}
	now, err := r.dir.list(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(now.failures...); err != nil {
		return err
	}
	if now.version() != r.found.version() {
		return fmt.Errorf("%s: part files were added, removed or changed while it was being read", r.dir.locate("."))
	}
	return io.EOF
}

func (r *tableReader) Close() error {
	r.queue.Close()
	if r.current != nil {
		r.current.close()
	}
	for _, p := range r.retired {
		p.close()
	}
	r.current, r.retired = nil, nil
	return nil
}

// A report is a chunk without rows: the loss of a part, or notes on it.
type report struct {
	origin string
	err    error
	notes  []string
}

func (r *report) Decode(b *source.Batch) {
	b.Origin = r.origin
	if r.err != nil {
		b.Fail(0, naming(r.origin, r.err))
	}
	for _, note := range r.notes {
		b.Note(0, note)
	}
}

// naming makes sure that an error names its part.
func naming(part string, err error) error {
	if strings.Contains(err.Error(), part) {
		return err
	}
	return fmt.Errorf("%s: %w", part, err)
}
