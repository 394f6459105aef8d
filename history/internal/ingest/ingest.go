// Package ingest is the capture pipeline: it turns a reader's chunks into a
// fingerprint state and sorted entries, on all cores.
package ingest

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// A Plan says how to read one dataset.
type Plan struct {
	Reader  source.Reader
	Schema  *record.Schema
	Context *fingerprint.Context
	// Rows receives an entry for each row, unless it is nil.
	Rows *run.Sorter
	// Kept lists the fields whose values the entries hold, if they hold values.
	Kept []int
	// Chunks selects the chunks to hash.
	Chunks source.Share
	// LinesBefore, if set, returns what to add to the number of a line, at some cost.
	LinesBefore func() (int64, error)
	// Progress, if set, is told the number of rows so far.
	Progress func(rows uint64)
}

// A Pool holds the workers that read one dataset after another. See also [Pool.Lanes].
type Pool struct {
	budget  run.Budget
	workers []*worker
	gpu     *gpu // nil if the back end has none
}

// NewPool returns a pool that hashes with the given back end, within a part of
// the budget of the whole operation.
func NewPool(backend accel.Backend, budget run.Budget) (*Pool, error) {
	backend, gpu, err := splitBackend(backend, budget)
	if err != nil {
		return nil, err
	}
	p := &Pool{budget: budget, gpu: gpu}
	for range workerCount(budget, source.ReadOptions{}.Chunk()) {
		hasher, err := backend.NewHasher()
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
		p.workers = append(p.workers, &worker{hasher: hasher, batchBytes: backend.BatchBytes()})
	}
	return p, nil
}

// Close releases the workers.
func (p *Pool) Close() (err error) {
	for _, w := range p.workers {
		err = errors.Join(err, w.hasher.Close())
	}
	p.workers = nil
	return errors.Join(err, p.gpu.close())
}

// Read reads a dataset to its end. What goes wrong in the source is part of the
// result; an error means that the capture itself cannot go on.
func (p *Pool) Read(ctx context.Context, plan Plan) (*Result, error) {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	limit := flowLimit(p.budget)
	f := &flow{
		Plan: plan, cancel: cancel, budget: p.budget, early: map[int]*piece{},
		window: 4 * len(p.workers), limit: limit, retain: 2 * limit / len(p.workers),
		estimate: limit, // the first chunk goes alone, since its size is not known
	}
	f.ctx = inflight.With(inner, f.hear)
	f.turn.L = &f.mu
	layout, err := newLayout(&plan)
	if err != nil {
		return nil, err
	}
	f.offload = newOffload(p.gpu, f, layout)
	var wg sync.WaitGroup
	for _, w := range p.workers {
		w.layout = layout
	}
	for _, w := range p.workers[1:] {
		wg.Go(func() { f.work(w) })
	}
	f.work(p.workers[0])
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !errors.Is(f.readErr, io.EOF) {
		f.result.Broke = f.readErr
	}
	return &f.result, f.err
}
