package ingest

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// An offload is the part of a flow that goes through the GPU.
//
// A worker reads a chunk into a slot, and goes on to the next. A goroutine of the
// chunk's own waits for the device, and delivers the piece as the worker would have.
type offload struct {
	*gpu
	flow   *flow
	layout *layout
	records

	widen sync.Once
	// balance is the chunks that the device has taken, less those that it has refused.
	balance atomic.Int64
}

// newOffload returns nil if there is no GPU, or if it cannot read the dataset.
func newOffload(g *gpu, f *flow, l *layout) *offload {
	if g == nil || !l.schema.KeepsComposedText() || l.cells == run.CellDigests {
		return nil
	}
	return &offload{gpu: g, flow: f, layout: l, records: newRecords(l)}
}

// A parcel is a chunk in a slot.
type parcel struct {
	*task
	path  direct.Path
	chunk direct.CSVChunk
	slot  accel.CSVSlot
	bytes int
}

// nextToDecode is next, but passes over the chunks that it can send to the GPU.
// Those are delivered once sent is done.
func (f *flow) nextToDecode(sent *sync.WaitGroup) *task {
	o := f.offload
	if o == nil {
		return f.next()
	}
	for {
		// The slot comes first. A chunk that waited for one might find them all held by
		// later chunks, which wait for their positions.
		slot := o.reserve()
		t := f.next()
		p := o.load(t, slot)
		if p != nil {
			sent.Go(func() { o.complete(p) })
		} else if slot != nil {
			o.free <- slot
		}
		if o.usable.Load() {
			// A busy worker would keep those who wait for the device off its core for milliseconds.
			runtime.Gosched()
		}
		if p == nil {
			return t
		}
	}
}

// load puts a task into a slot, if there are both and the device may read it.
func (o *offload) load(t *task, slot accel.CSVSlot) *parcel {
	if t == nil || !o.layout.ordered && !o.flow.Chunks.Owns(t.n) {
		return nil
	}
	path := direct.Reach(t.Chunk)
	chunk, ok := path.Chunk.(direct.CSVChunk)
	if !ok || path.Columns != nil {
		return nil
	}
	syntax := chunk.Syntax()
	if syntax == nil {
		return nil
	}
	o.consider(chunk.Extent())
	if slot == nil || o.mostlyRefuses() {
		return nil
	}
	text := chunk.Text(slot.Room())
	if !o.flow.budget.Allows(run.EntryNeeds(len(text))) || !slot.Load(o.format(syntax), text) {
		chunk.Vacate(slot.Room())
		return nil
	}
	o.widen.Do(o.widenWindow)
	o.flow.recharge(t, len(text)) // even after a failure, the chunk must take its turn
	return &parcel{task: t, path: path, chunk: chunk, slot: slot, bytes: len(text)}
}

// mostlyRefuses reports whether to stop offering chunks that the device only hands back.
func (o *offload) mostlyRefuses() bool { return !o.required && o.balance.Load() < -int64(cap(o.free)) }

// widenWindow lets the slots run ahead as workers may.
func (o *offload) widenWindow() {
	f := o.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	f.window += 2 * cap(o.free)
}

// complete delivers a parcel, whatever the device makes of it.
func (o *offload) complete(p *parcel) {
	defer func() { o.free <- p.slot }() // not before, so that the slots bound what is under way
	result, err := o.hash(p)
	if err != nil {
		o.fail(err)
	}
	if result != nil {
		o.balance.Add(1)
		p.chunk.Done(p.slot.Room())
		p.path.Finish(new(source.Batch))
		o.flow.deliver(p.task, result, nil)
		return
	}
	o.balance.Add(-1)
	p.chunk.Vacate(p.slot.Room())
	result, err = o.decode(p)
	o.flow.deliver(p.task, result, err)
}

// hash returns nil if the device refuses the chunk, or fails.
func (o *offload) hash(p *parcel) (*piece, error) {
	result := new(piece)
	if o.layout.ordered {
		count, err := p.slot.Count()
		if count == 0 {
			return nil, err
		}
		result.Length = uint64(count)
		o.flow.place(p.n, result)
		p.placed = &result.Range
		if !o.flow.Chunks.Owns(p.n) {
			return new(piece), nil
		}
	}
	rows, err := p.slot.Hash(o.layout.prefix, o.layout.ordered, result.Start)
	if rows.Count == 0 {
		return nil, err
	}
	result.count = uint64(rows.Count)
	result.Length = result.count
	result.sum = rows.Sum
	if o.layout.entries == nil {
		return result, nil
	}
	return o.withEntries(p, rows, result)
}

// fail leaves the rest to the processor, or ends the flow if the GPU is required.
func (o *offload) fail(err error) {
	o.usable.Store(false)
	if !o.required {
		return
	}
	f := o.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fail(fmt.Errorf("the GPU failed: %w", err))
}

// decode processes a chunk that the device did not.
func (o *offload) decode(p *parcel) (*piece, error) {
	// Every slot may come back at once, and there are far more of them than of workers.
	o.flow.recharge(p.task, chunkFactor*p.bytes)
	w, err := o.borrow(o.layout)
	if err != nil {
		result := new(piece)
		if o.layout.ordered {
			err = errors.Join(err, o.flow.placeOnce(p.task, result))
		}
		return result, err
	}
	result, err := o.flow.process(w, p.task)
	return result, errors.Join(err, o.giveBack(w))
}

// placeOnce is place, for a chunk that the GPU may have counted before it gave up.
func (f *flow) placeOnce(t *task, p *piece) error {
	if t.placed == nil {
		f.place(t.n, p)
		return nil
	}
	p.Start = t.placed.Start
	if p.Length != t.placed.Length {
		return fmt.Errorf("the GPU counted %d rows where there are %d", t.placed.Length, p.Length)
	}
	return nil
}
