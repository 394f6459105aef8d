// Package ingest is the capture pipeline: it turns a reader's chunks into a
// fingerprint state and sorted entries, on all cores.
package ingest

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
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
	// Progress, if set, is told the number of rows so far.
	Progress func(rows uint64)
}

// A Pool holds the workers that read one dataset after another.
type Pool struct {
	backend accel.Backend
	workers []*worker
}

// maxWorkers bounds memory on a machine with very many cores.
const maxWorkers = 32

// NewPool returns a pool that hashes with the given back end.
func NewPool(backend accel.Backend) (*Pool, error) {
	p := &Pool{backend: backend}
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		hasher, err := backend.NewHasher()
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
		p.workers = append(p.workers, &worker{hasher: hasher, batchBytes: backend.BatchBytes()})
	}
	return p, nil
}

// ChunkBytes returns the size of chunk that fills the back end's batches, or
// zero if a source's default does.
func (p *Pool) ChunkBytes() int {
	if n := p.backend.BatchBytes() / 4; n > (source.ReadOptions{}).Chunk() {
		return n
	}
	return 0
}

// Close releases the workers.
func (p *Pool) Close() (err error) {
	for _, w := range p.workers {
		err = errors.Join(err, w.hasher.Close())
	}
	p.workers = nil
	return err
}

// Read reads a dataset to its end. What goes wrong in the source is part of the
// result; an error means that the capture itself cannot go on.
func (p *Pool) Read(ctx context.Context, plan Plan) (*Result, error) {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &flow{Plan: plan, ctx: inner, cancel: cancel, window: 4 * len(p.workers), early: map[int]*piece{}}
	f.turn.L = &f.mu
	layout, err := newLayout(&plan)
	if err != nil {
		return nil, err
	}
	var wg sync.WaitGroup
	for _, w := range p.workers {
		w.layout = layout
		wg.Go(func() { f.work(w) })
	}
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !errors.Is(f.readErr, io.EOF) {
		f.result.Broke = f.readErr
	}
	return &f.result, f.err
}

// A flow hands chunks to workers, and takes their pieces back in order.
type flow struct {
	Plan
	ctx    context.Context
	cancel func()

	reading sync.Mutex
	issued  int
	readErr error

	mu        sync.Mutex
	turn      sync.Cond
	window    int
	placed    int // chunks whose rows have positions
	delivered int
	early     map[int]*piece
	result    Result
	err       error
}

func (f *flow) work(w *worker) {
	for {
		chunk, n := f.next()
		if chunk == nil {
			return
		}
		var err error
		p, owned := new(piece), f.Chunks.Owns(n)
		if owned || w.ordered { // positions depend on the rows of every chunk
			err = w.decode(chunk, p)
		}
		if w.ordered {
			f.place(n, p)
		}
		if !owned {
			p = new(piece)
		} else if err == nil {
			err = w.hash(p)
		}
		if !f.deliver(n, p, err) {
			return
		}
	}
}

func (f *flow) next() (source.Chunk, int) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if f.readErr == nil {
		f.readErr = f.ctx.Err()
	}
	if f.readErr != nil {
		return nil, 0
	}
	chunk, err := f.Reader.Next(f.ctx)
	if err == nil && chunk == nil {
		err = errors.New("the source gave neither a chunk nor an error")
	}
	if f.readErr = err; err != nil {
		return nil, 0
	}
	f.issued++
	return chunk, f.issued - 1
}

// place gives a chunk the positions after those of the one before.
func (f *flow) place(n int, p *piece) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.placed != n {
		f.turn.Wait()
	}
	p.Start, f.result.End = f.result.End, f.result.End+p.Length
	f.placed++
	f.turn.Broadcast()
}

// deliver reports whether to go on.
func (f *flow) deliver(n int, p *piece, err error) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.early[n] = p
	for err == nil && f.err == nil && f.early[f.delivered] != nil {
		// Until delivered moves on, no other worker finds a piece to deliver.
		next := f.early[f.delivered]
		delete(f.early, f.delivered)
		if f.result.add(next, f.Context.Mode()); next.block != nil {
			f.mu.Unlock() // adding may write to a file
			err = f.Rows.Add(next.block)
			f.mu.Lock()
		}
		f.delivered++
		f.turn.Broadcast()
	}
	if err != nil && f.err == nil {
		f.err = err
		f.cancel()
	}
	if f.Progress != nil {
		f.Progress(f.result.Count)
	}
	f.turn.Broadcast()
	for f.err == nil && n >= f.delivered+f.window {
		f.turn.Wait()
	}
	return f.err == nil
}
