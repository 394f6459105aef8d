package capture

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pipewhy/pwhist/history/source"
)

// A patience watches every call to the sources of one request. It ends them at the
// deadline, as failures, and says what is being waited for when one takes long.
type patience struct {
	// deadline is zero if there is none.
	deadline time.Time
	waiting  func(message string)

	mu      sync.Mutex
	cancels []context.CancelFunc
}

// limit returns a context that ends at the deadline. It outlives the call that it
// is for, since a source may tie a transaction or a download to it.
func (p *patience) limit(ctx context.Context) context.Context {
	if p.deadline.IsZero() {
		return ctx
	}
	ctx, cancel := context.WithDeadline(ctx, p.deadline)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancels = append(p.cancels, cancel)
	return ctx
}

func (p *patience) close() error {
	for _, cancel := range p.cancels {
		cancel()
	}
	p.cancels = nil
	return nil
}

func (p *patience) expired() bool { return hasPassed(p.deadline) }

func hasPassed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

// A timeoutError says what the timeout cut short.
type timeoutError string

func (e timeoutError) Error() string { return string(e) }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

// watch tells of a wait until stop is called.
func (p *patience) watch(what string) (stop func()) {
	w := &stopwatch{what: what, tell: p.waiting}
	w.start()
	return w.stop
}

// discover lists a source's datasets, which are watched in their turn.
func (p *patience) discover(ctx context.Context, s Source) (*source.Inventory, error) {
	if p.expired() {
		return nil, timeoutError("the timeout passed before source " + s.Name + " was tried")
	}
	what := "source " + s.Name + " to answer"
	defer p.watch(what)()
	ctx = p.limit(ctx)
	found, err := s.Source.Discover(ctx)
	cutShort := timeoutError("the timeout passed while waiting for " + what)
	switch {
	case err != nil && p.expired():
		return nil, cutShort
	case err != nil:
		return nil, err
	}
	inventory := *found
	if len(found.Failures) > 0 && p.expired() {
		// A source that has listed nothing was not reached, and is no evidence.
		inventory.Container = found.Container && len(found.Datasets) > 0
		inventory.Failures = []error{cutShort}
	}
	inventory.Datasets = slices.Clone(found.Datasets)
	for i, d := range found.Datasets {
		label := s.Name
		if found.Container {
			label += "/" + printable(d.Name)
		}
		inventory.Datasets[i].Open = func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
			return p.open(ctx, label, d, opts)
		}
	}
	return &inventory, nil
}

func (p *patience) open(ctx context.Context, label string, d source.Dataset, opts source.ReadOptions) (source.Reader, error) {
	if p.expired() {
		return nil, timeoutError("the timeout passed before it was read")
	}
	defer p.watch(label + " to open")()
	reader, err := d.Open(p.limit(ctx), opts)
	switch {
	case err != nil && p.expired():
		return nil, timeoutError("the timeout passed while waiting for it to open")
	case err != nil:
		return nil, err
	}
	return &watchedReader{Reader: reader, patience: p, waits: stopwatch{what: "more rows of " + label, tell: p.waiting}}, nil
}

type watchedReader struct {
	source.Reader
	patience *patience
	waits    stopwatch
	// limited is given, the context of the last call, with the deadline.
	given, limited context.Context
}

func (r *watchedReader) Inner() source.Reader { return r.Reader }

func (r *watchedReader) Close() error {
	r.waits.stop()
	return r.Reader.Close()
}

func (r *watchedReader) Next(ctx context.Context) (source.Chunk, error) {
	const cutShort = timeoutError("the timeout passed before all its rows were read")
	p := r.patience
	if p.expired() {
		return nil, cutShort
	}
	if ctx != r.given {
		r.given = ctx
		r.limited = p.limit(ctx)
	}
	r.waits.start()
	defer r.waits.pause()
	chunk, err := r.Reader.Next(r.limited)
	if err != nil && !errors.Is(err, io.EOF) && p.expired() {
		return nil, cutShort
	}
	return chunk, err
}
