package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// Resources are what reading may use.
type Resources struct {
	Backend accel.Backend
	// Scratch holds the rows of the result.
	Scratch *run.Scratch
	TempDir string
	// Memory is the budget that sources are told of.
	Memory int64
	// Progress, if set, is told how many rows of a dataset have been read.
	Progress func(dataset string, rows uint64)
	// Waiting, if set, is told what a source has long been waited for. It is called from another goroutine.
	Waiting func(message string)
	// ExcludedBefore, if set, reports whether an earlier capture excluded a column,
	// which has therefore vanished and is not misspelt.
	ExcludedBefore func(column string) bool
	// MaskedBefore, if set, does the same for a column that a dataset had masked.
	MaskedBefore func(dataset, column string) bool
	// Bases has, by label, the tables of which only an increment need be read.
	Bases map[string]*Base
}

// A reader reads the sources of one request.
type reader struct {
	ctx context.Context
	Resources
	pool    *ingest.Pool
	request *Request
	share   source.Share
	// wholeRow makes the whole row the key of a dataset that has no other.
	wholeRow bool
	// paired is set for one side of a comparison, whose rules may be for the other.
	paired bool
	// again is set for one source that is read anew, whose rules may be for others.
	again bool

	found   Reading
	pending []*pendingTable
	closers []func() error
	// refusals are the errors that are no evidence about the data.
	refusals []error
	evidence bool
}

// A pendingTable has been discovered and not yet read.
type pendingTable struct {
	*Table
	source source.Dataset
	rules  Rules
	chunks source.Share
	reader source.Reader
	opened bool
	done   bool

	// small is set for a file that may be read beside others, and early once it has been.
	small bool
	early *earlyRead
	// mayGuess is set for a file that can be read again. Its guess is confirmed if it has ended well.
	mayGuess bool
	guess    *builtin.Guess
	ended    bool

	// In a comparison, partner is an old dataset's new one. Rules may know either
	// by its aliases, and lentKey comes before its own key if it has those columns.
	partner *pendingTable
	aliases []string
	lentKey []string
}

// Read reads a share of a request's sources. The zero share is all of them.
func Read(ctx context.Context, resources Resources, q *Request, share source.Share) (*Reading, error) {
	pool, err := ingest.NewPool(resources.Backend, resources.Scratch.Budget())
	if err != nil {
		return nil, err
	}
	defer func() { _ = pool.Close() }() // all its results are in by then
	r := &reader{ctx: ctx, Resources: resources, pool: pool, request: q, share: share}
	defer r.close()
	if err := r.discover(); err != nil {
		return nil, err
	}
	if err := r.readAll(); err != nil {
		return nil, err
	}
	if r.readsAll() {
		return &r.found, r.found.CheckUsage()
	}
	// A part that has not seen every dataset leaves the other rules to the commit.
	return &r.found, r.confirmMasks()
}

func (r *reader) readsAll() bool {
	return !slices.ContainsFunc(r.pending, func(t *pendingTable) bool { return !t.Assigned })
}

func (r *reader) close() {
	for _, t := range r.pending {
		t.close()
	}
	for _, release := range r.closers {
		_ = release() // only reading was done
	}
	r.pending = nil
	r.closers = nil
}

func (t *pendingTable) close() {
	if t.reader != nil {
		_ = t.reader.Close() // whether all was read is known already
		t.reader = nil
	}
}

// copy returns a dataset that has not been read, whose reading leaves t as it is.
func (t *pendingTable) copy() *pendingTable {
	c := *t
	c.Table = new(*t.Table)
	c.Dataset = new(*t.Dataset)
	return &c
}

// become gives t what its copy has of the dataset.
func (t *pendingTable) become(c *pendingTable) {
	*t.Table = *c.Table
	t.rules = c.rules
	t.ended = c.ended
}

func (r *reader) readAll() error {
	for _, t := range r.pending {
		if err := r.read(t); err != nil {
			return err
		}
	}
	if !r.evidence {
		return cmp.Or(r.found.firstRefusal(), errkind.Unreadable(r.refusals))
	}
	return nil
}

// read reads a dataset, unless that is done or another part's to do.
func (r *reader) read(t *pendingTable) error {
	if t.done {
		return nil
	}
	if t.small {
		r.readSmall()
	}
	t.done = true
	if !t.Assigned {
		r.evidence = true
		t.Retained = t.rules.retainedUnseen()
		return nil
	}
	if t.early != nil {
		return r.adopt(t)
	}
	return r.readConfirmed(t)
}

// readOpen reads a dataset if it could be opened, and closes it.
func (r *reader) readOpen(t *pendingTable) error {
	err := r.ctx.Err()
	if err == nil && t.reader != nil {
		err = r.readTable(t)
	}
	t.close()
	if errors.Is(err, run.ErrCrowdedKey) || errors.Is(err, run.ErrMemory) {
		return errkind.BlameCrowdedKey(fmt.Errorf("dataset %s: %w", t.Label, err))
	}
	return err
}

func (r *reader) readOptions() source.ReadOptions {
	return source.ReadOptions{Ordered: r.request.Ordered, TempDir: r.TempDir, Memory: r.Memory, Profile: r.request.Profile}
}

func (r *reader) open(t *pendingTable) {
	if t.opened {
		return
	}
	t.opened = true
	opts := r.readOptions()
	if base := r.Bases[t.Label]; base != nil {
		opts.Since = base.Stamp
	}
	if t.Shares != 1 && t.chunks.Count == 0 {
		opts.Share = r.share
	}
	if r.Progress != nil {
		r.Progress(t.Label, 0)
	}
	reader, err := r.openGuessing(t, opts)
	if err != nil {
		var refused *source.RefusedError
		r.unread(t, err, errors.As(err, &refused))
		return
	}
	t.reader = reader
}

// unread records that none of a dataset could be read.
func (r *reader) unread(t *pendingTable, err error, refused bool) {
	t.Fail("%v", err)
	t.Retained = t.rules.retainedUnseen()
	r.found.Usage.UnknownColumns = true
	r.accountForMasks(t, source.Header{})
	if refused {
		r.refusals = append(r.refusals, err)
	} else {
		r.evidence = true
	}
}
