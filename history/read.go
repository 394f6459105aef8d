package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// A reader reads the sources of one request.
type reader struct {
	ctx     context.Context
	opts    *Options
	pool    *ingest.Pool
	scratch *run.Scratch
	request *Request
	share   source.Share
	// wholeRow makes the whole row the key of a dataset that has no other.
	wholeRow bool
	// paired is set for one side of a comparison, whose rules may be for the other.
	paired bool

	found   reading
	pending []*pendingTable
	closers []func() error
	// refusals are the errors that are no evidence about the data.
	refusals []error
	evidence bool
}

// A pendingTable has been discovered and not yet read.
type pendingTable struct {
	*table
	source source.Dataset
	rules  Rules
	chunks source.Share
	reader source.Reader
	opened bool
}

// read reads all of a request's sources, or one part of them.
func read(ctx context.Context, opts *Options, backend accel.Backend, scratch *run.Scratch, q *Request, part Part) (*reading, error) {
	pool, err := ingest.NewPool(backend)
	if err != nil {
		return nil, err
	}
	defer func() { _ = pool.Close() }() // all its results are in by then
	r := &reader{ctx: ctx, opts: opts, pool: pool, scratch: scratch, request: q, share: part.share()}
	defer r.close()
	if err := r.discover(); err != nil {
		return nil, err
	}
	if err := r.readAll(); err != nil {
		return nil, err
	}
	if r.readsAll() {
		return &r.found, r.found.Usage.check(r.found.Listed)
	}
	// A part that has not seen every dataset leaves the other rules to the commit.
	return &r.found, r.confirmMasks()
}

func (r *reader) readsAll() bool {
	return !slices.ContainsFunc(r.pending, func(t *pendingTable) bool { return !t.Mine })
}

func (r *reader) close() {
	for _, t := range r.pending {
		t.close()
	}
	for _, release := range r.closers {
		_ = release() // only reading was done
	}
	r.pending, r.closers = nil, nil
}

func (t *pendingTable) close() {
	if t.reader != nil {
		_ = t.reader.Close() // whether all was read is known already
		t.reader = nil
	}
}

func (r *reader) readAll() error {
	for _, t := range r.pending {
		if !t.Mine {
			r.evidence, t.Retained = true, t.rules.retainedUnseen()
			continue
		}
		r.open(t)
		err := r.ctx.Err()
		if err == nil && t.reader != nil {
			err = r.readTable(t)
		}
		if t.close(); errors.Is(err, run.ErrCrowdedKey) {
			return crowded(fmt.Errorf("dataset %s: %w", t.Label, err))
		} else if err != nil {
			return err
		}
	}
	if !r.evidence {
		return &marked{ErrUnreadable, errors.Join(r.refusals...)}
	}
	return nil
}

func (r *reader) open(t *pendingTable) {
	if t.opened {
		return
	}
	opts := source.ReadOptions{Ordered: r.request.Ordered, TempDir: r.opts.TempDir}
	if t.Shares == 1 { // shares must be cut alike on every machine, whatever its back end
		opts.ChunkBytes = r.pool.ChunkBytes()
	} else if t.chunks.Count == 0 {
		opts.Share = r.share
	}
	r.opts.report(Progress{Phase: Reading, Dataset: t.Label})
	reader, err := t.source.Open(r.ctx, opts)
	if t.opened = true; err == nil {
		t.reader = reader
		return
	}
	var refused *source.RefusedError
	r.unread(t, err, errors.As(err, &refused))
}

// unread records that none of a dataset could be read.
func (r *reader) unread(t *pendingTable, err error, refused bool) {
	t.fail("%v", err)
	t.Retained = t.rules.retainedUnseen()
	r.found.Usage.Blind = true
	if refused {
		r.refusals = append(r.refusals, err)
	} else {
		r.evidence = true
	}
}

func (r *reader) readTable(t *pendingTable) error {
	header := t.reader.Header()
	for _, note := range header.Notes {
		t.Notes = append(t.Notes, printable(note))
	}
	if r.request.Ordered && !header.Ordered {
		return invalid("%s has no defined order of rows, so it cannot be captured in ordered mode; give it a primary key or an ORDER BY", t.Label)
	}
	if t.State.Start = fingerprint.NoStart; r.request.Ordered {
		t.State.Start = 0
	}
	if len(header.Columns) == 0 {
		r.readEmpty(t)
		return r.ctx.Err()
	}
	schema, err := r.schema(t, header)
	if errors.Is(err, ErrInvalid) {
		return err
	} else if err != nil {
		r.unread(t, err, true)
		return nil
	}
	// With the last columns known, a mistake in the rules need not wait for the rows.
	if !r.paired && t == r.pending[len(r.pending)-1] && r.readsAll() {
		if err := r.found.Usage.check(r.found.Listed); err != nil {
			return err
		}
	}
	r.evidence = true
	plan := ingest.Plan{Reader: t.reader, Schema: schema, Chunks: t.chunks, Kept: t.Schema.KeptFields()}
	if plan.Context, err = fingerprint.NewContext(schema.Profile(), schema.ID(), r.request.mode()); err != nil {
		return err
	}
	if t.Retained >= compare.Record {
		t.rows = r.scratch.NewSorter(t.Layout())
		plan.Rows = t.rows
	}
	if r.opts.Progress != nil {
		plan.Progress = func(rows uint64) { r.opts.Progress(Progress{Phase: Reading, Dataset: t.Label, Rows: rows}) }
	}
	result, err := r.pool.Read(r.ctx, plan)
	if err != nil {
		return err
	}
	for _, failure := range result.Failures() {
		t.fail("%s", failure)
	}
	notes, skipped := result.Notes()
	for _, note := range notes {
		t.Notes = append(t.Notes, printable(note))
	}
	for _, note := range skipped {
		t.Skipped = append(t.Skipped, printable(note))
	}
	t.Complete, t.State.Count, t.State.Sum = len(t.Failures) == 0, result.Count, result.Sum
	if t.Ranges, t.End = result.Ranges, result.End; result.Broke == nil && t.Shares > 1 {
		t.Stamp = t.reader.Version()
	}
	return nil
}

// readEmpty reads a dataset that has no columns, such as an empty JSON array. It
// has no schema, and is whole only if it has no rows either.
func (r *reader) readEmpty(t *pendingTable) {
	var batch source.Batch
	for {
		chunk, err := t.reader.Next(r.ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if batch.Reset(0); err == nil {
			chunk.Decode(&batch)
		}
		if len(batch.Lost) > 0 {
			err = fmt.Errorf("%s %s %d: %w", batch.Origin, batch.Unit, batch.Lost[0].Line, batch.Lost[0].Err)
		} else if len(batch.Lines) > 0 {
			err = errors.New("its rows have no columns")
		}
		if err != nil {
			r.unread(t, err, false)
			return
		}
	}
	r.evidence, r.found.Usage.Blind, t.Complete = true, true, true
	t.Retained, t.Values = t.rules.retainedUnseen(), t.rules.KeepValues
	t.Notes = slices.Concat(t.Notes, []string{"it has no rows, so its columns are not known"})
}
