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

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// A table is one dataset of many part files.
type table struct {
	dir   *directory
	found *listing
}

func discoverTable(ctx context.Context, dir *directory) (*source.Inventory, error) {
	found, err := dir.list(ctx)
	if err != nil {
		return nil, err
	}
	if kind := cmp.Or(found.managed, managedAround(ctx, dir.fsys, dir.base)); kind != "" {
		return nil, source.Refuse("%s is %s table, or holds part of one, and its files include rows that its log has deleted; export it to plain Parquet first",
			dir.locate("."), kind)
	}
	t := &table{dir: dir, found: found}
	return &source.Inventory{
		Datasets: []source.Dataset{{Name: path.Base(dir.base), Split: source.ByShare, Open: t.open}},
		Notes:    found.notes(),
	}, nil
}

func (t *table) open(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
	if len(t.found.files) == 0 {
		return nil, errors.Join(append([]error{fmt.Errorf("%s holds no part files", t.dir.locate("."))}, t.found.failures...)...)
	}
	header, err := t.header(ctx, opts)
	if err != nil {
		return nil, err
	}
	return &tableReader{table: t, ctx: ctx, opts: opts, header: header}, nil
}

// header takes the columns of the first part that opens, whatever the share. If
// those are dynamic, it adds the columns of every other part.
func (t *table) header(ctx context.Context, opts source.ReadOptions) (source.Header, error) {
	var (
		header   source.Header
		firstErr error
		opened   bool
		seen     = map[string]bool{}
	)
	opts.Share = source.Share{}
	for i := range t.found.files {
		p, err := t.openPart(ctx, i, opts)
		if ctx.Err() != nil && err != nil {
			return header, ctx.Err()
		} else if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("%s: %w", t.partName(i), err)) // and a loss when its turn comes
			continue
		}
		h := p.reader.Header()
		p.close()
		if !opened {
			header, opened = source.Header{Opaque: h.Opaque, Ordered: h.Ordered, Spelling: h.Spelling}, true
		} else if !dynamic(h.Columns) {
			continue
		}
		for _, c := range p.columns {
			if !seen[c.Name] {
				seen[c.Name] = true
				header.Columns = append(header.Columns, c)
			}
		}
		if len(header.Columns) > record.MaxColumns {
			return header, source.Refuse("%s has more than %d columns; choose some with --columns", t.dir.locate("."), record.MaxColumns)
		}
		if !dynamic(h.Columns) {
			break
		}
	}
	switch {
	case !opened:
		return header, firstErr
	case header.Opaque:
		return header, source.Refuse("%s: whole files cannot be the parts of a table; leave out --as-table", t.dir.locate("."))
	}
	return header, nil
}

// dynamic reports whether the columns are merely those that some row has.
func dynamic(columns []record.Column) bool {
	return !slices.ContainsFunc(columns, func(c record.Column) bool { return c.Tag != record.Dynamic })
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
	header  source.Header
	next    int
	current *part
	retired []*part // read to the end, with chunks not yet decoded
}

func (r *tableReader) Header() source.Header { return r.header }
func (r *tableReader) Version() string       { return r.found.version() }

func (r *tableReader) Next(ctx context.Context) (source.Chunk, error) {
	for ctx.Err() == nil && r.ctx.Err() == nil {
		if r.current == nil {
			if r.next == len(r.found.files) {
				return nil, r.finish(ctx)
			}
			if news := r.advance(); news != nil && r.ctx.Err() == nil {
				return news, nil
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
			return &report{origin: p.name, err: err}, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), r.ctx.Err())
}

// advance opens the next part if it is ours, and returns what there is to say of it.
func (r *tableReader) advance() *report {
	i := r.next
	r.next++
	share, owns := shareOf(r.opts.Share, i, len(r.found.files))
	if !owns {
		return nil
	}
	opts := r.opts
	opts.Share = share
	p, err := r.openPart(r.ctx, i, opts)
	if err != nil {
		return &report{origin: r.partName(i), err: err}
	}
	if err := p.fit(r.header); err != nil {
		p.close()
		return &report{origin: p.name, err: err}
	}
	r.current = p
	if notes := p.reader.Header().Notes; len(notes) > 0 && opts.Share.Index == 0 {
		return &report{origin: p.name, notes: notes}
	}
	return nil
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
		b.Fail(0, r.err)
	}
	for _, note := range r.notes {
		b.Note(0, note)
	}
}
