package ingest

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// A flow hands chunks to workers, and takes their pieces back in order.
//
// It keeps the chunks under way within a number of bytes. A chunk is charged what
// the one before it took, and then what it takes itself once it is decoded. The
// oldest chunk never waits, so one that is over the limit is worked on alone.
type flow struct {
	Plan
	ctx    context.Context
	cancel func()
	budget run.Budget
	// window is how many chunks a worker may run ahead, and limit is in bytes.
	window, limit int
	// retain is how many bytes a worker may keep from one chunk for the next.
	retain int
	// offload is nil unless a GPU may take some of the chunks.
	offload *offload

	reading sync.Mutex
	issued  int
	readErr error
	// announced is what the reader has said of the chunk that it is cutting.
	announced atomic.Int64

	mu        sync.Mutex
	turn      sync.Cond
	charged   int // bytes
	estimate  int // the charge for the next chunk
	placed    int // chunks whose rows have positions
	delivered int
	early     map[int]*piece
	result    Result
	err       error
}

// A task is the nth chunk, and the bytes that it has been charged.
type task struct {
	source.Chunk
	n, charge int
	// placed is set once a GPU has counted its rows, and they have their positions.
	placed *Range
}

func (f *flow) work(w *worker) {
	var sent sync.WaitGroup
	defer sent.Wait()
	for {
		t := f.nextToDecode(&sent)
		if t == nil {
			return
		}
		p, err := f.process(w, t)
		if !f.deliver(t, p, err) {
			return
		}
	}
}

func (f *flow) process(w *worker, t *task) (*piece, error) {
	p := new(piece)
	owned := f.Chunks.Owns(t.n)
	if !owned && !w.ordered { // positions depend on the rows of every chunk
		return p, nil
	}
	if owned {
		p, err := f.processColumns(w, t)
		if p != nil {
			return p, err
		}
	}
	err := w.decode(t.Chunk, p)
	t.Chunk = nil // it may hold as much as the batch
	if w.ordered {
		err = cmp.Or(err, f.placeOnce(t, p))
	}
	if err == nil {
		err = w.checkRows(f.budget)
	}
	if err != nil {
		return p, err
	}
	working, kept := w.footprint()
	alone := working+kept > f.limit
	if alone {
		// The next may be as large, and would be read before the collector got to this one.
		defer runtime.GC()
	}
	if alone || working > f.retain {
		defer w.shed()
	}
	if !f.recharge(t, working+kept) || !owned {
		return new(piece), nil
	}
	if alone && f.Rows != nil { // it is the oldest by now, so no other worker uses the sorter
		if err := f.Rows.Shrink(); err != nil {
			return p, err
		}
	}
	p.charge = kept
	return p, w.hash(p)
}

// next returns nil once there is no more to do.
func (f *flow) next() *task {
	t := new(task)
	f.reading.Lock()
	for f.readErr == nil && !f.admit(t) {
		f.reading.Unlock()
		f.awaitRoom()
		f.reading.Lock()
	}
	defer f.reading.Unlock()
	if f.readErr != nil {
		return nil
	}
	t.n = f.issued
	t.Chunk, f.readErr = f.read()
	if f.readErr != nil {
		f.charge(t, 0)
		return nil
	}
	if announced := int(f.announced.Swap(0)); announced > 0 {
		f.charge(t, max(t.charge, announcedFactor*announced))
	}
	f.issued++
	return t
}

func (f *flow) read() (source.Chunk, error) {
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	chunk, err := f.Reader.Next(f.ctx)
	if err == nil && chunk == nil {
		err = errors.New("the source gave neither a chunk nor an error")
	}
	return chunk, err
}

// hear takes the reader's word that a row is longer than so many bytes.
func (f *flow) hear(bytes int) error {
	f.announced.Store(int64(bytes))
	err := checkUnfinishedRow(f.budget, bytes)
	if err != nil {
		// This is no failure of the source, however the reader passes it on.
		f.mu.Lock()
		defer f.mu.Unlock()
		f.fail(err)
	}
	return err
}

// full reports whether one more chunk must wait. The caller holds mu.
func (f *flow) full() bool { return f.err == nil && f.charged > 0 && f.charged+f.estimate > f.limit }

// admit charges for one more chunk, if there is room.
func (f *flow) admit(t *task) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.full() {
		return false
	}
	t.charge = f.estimate
	f.charged += t.charge
	return true
}

func (f *flow) awaitRoom() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.full() {
		f.turn.Wait()
	}
}

func (f *flow) charge(t *task, bytes int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.setCharge(t, bytes)
}

func (f *flow) setCharge(t *task, bytes int) {
	f.charged += bytes - t.charge
	t.charge = bytes
	f.turn.Broadcast()
}

// recharge waits for room for what a decoded chunk needs, and reports whether to go on.
func (f *flow) recharge(t *task, bytes int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.estimate = bytes
	f.setCharge(t, bytes)
	for f.err == nil && f.charged > f.limit && t.n != f.delivered {
		f.turn.Wait()
	}
	return f.err == nil
}

// place gives a chunk the positions after those of the one before.
func (f *flow) place(n int, p *piece) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.placed != n {
		f.turn.Wait()
	}
	p.Start = f.result.End
	f.result.End += p.Length
	f.placed++
	f.turn.Broadcast()
}

// fail ends the flow with its first error. The caller holds mu.
func (f *flow) fail(err error) {
	if err != nil && f.err == nil {
		f.err = err
		f.cancel()
		f.turn.Broadcast()
	}
}

// deliver reports whether to go on.
func (f *flow) deliver(t *task, p *piece, err error) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fail(err)
	f.setCharge(t, p.charge)
	f.early[t.n] = p
	for f.err == nil && f.early[f.delivered] != nil {
		// Until delivered moves on, no other worker finds a piece to deliver.
		next := f.early[f.delivered]
		delete(f.early, f.delivered)
		f.result.add(next, f.Context.Mode())
		if next.block != nil {
			f.mu.Unlock() // adding may write to a file
			err := f.Rows.Add(next.block)
			f.mu.Lock()
			f.fail(err)
		}
		f.charged -= next.charge
		f.delivered++
		f.turn.Broadcast()
	}
	if f.Progress != nil {
		f.Progress(f.result.Count)
	}
	for f.err == nil && t.n >= f.delivered+f.window {
		f.turn.Wait()
	}
	return f.err == nil
}
