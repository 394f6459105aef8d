//go:build cuda && linux

package csvgpu

import (
	"cmp"
	_ "embed"
	"errors"
	"sync"
	"unsafe"

	"github.com/pipewhy/pwhist/accel/internal/driver"
)

//go:embed kernel.ptx
var kernelPTX string

// A Queue is a GPU and the slots that feed it.
//
// An idle device gets whatever waits at once, so no slot waits for others that
// may never come. A busy one gets a second batch when a quarter of the slots are
// waiting, and fetches that while it hashes the first.
type Queue struct {
	context *driver.Context
	kernels kernels
	memory  *driver.Memory
	slots   []Slot
	streams [2]stream
	servers sync.WaitGroup

	mu      sync.Mutex
	ready   sync.Cond
	waiting []*Slot
	busy    int // streams
	batches int
	closed  bool
	err     error // the first; no batch is launched after it
}

// Open starts the first GPU, with so many slots.
func Open(slots int) (_ *Queue, err error) {
	q := &Queue{slots: make([]Slot, slots)}
	q.ready.L = &q.mu
	q.context, err = driver.Open(kernelPTX, q.kernels.byName())
	if err != nil {
		return nil, err
	}
	if err := q.context.Do(q.allocate); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	for i := range q.streams {
		q.servers.Go(func() { q.serve(&q.streams[i]) })
	}
	return q, nil
}

func (q *Queue) allocate() (err error) {
	const slotBytes = uintptr(SlotBytes)
	count := uintptr(len(q.slots))
	q.memory, err = q.context.Allocate(count*slotBytes, count*workBytes)
	if err != nil {
		return err
	}
	for i := range count {
		q.slots[i] = Slot{
			queue: q,
			host:  (*slotMemory)(unsafe.Add(q.memory.Host, i*slotBytes)),
			job:   job{slot: q.memory.Mapped + i*slotBytes, work: q.memory.Device + i*workBytes},
			done:  make(chan error, 1),
		}
	}
	for i := range q.streams {
		if err := q.streams[i].open(q.context, len(q.slots)); err != nil {
			return err
		}
	}
	return nil
}

// Name returns the GPU's model name.
func (q *Queue) Name() string { return q.context.Name() }

// Slot returns the ith slot.
func (q *Queue) Slot(i int) *Slot { return &q.slots[i] }

// Batches counts the sets of launches so far.
func (q *Queue) Batches() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.batches
}

// submit has the answer sent to s.done.
func (q *Queue) submit(s *Slot) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, s)
	if q.due() {
		q.ready.Signal()
	}
}

// due reports whether to launch what is waiting. The caller holds mu.
func (q *Queue) due() bool {
	return len(q.waiting) > 0 && (q.busy == 0 || len(q.waiting) >= len(q.slots)/4)
}

func (q *Queue) serve(s *stream) {
	for {
		batch, err := q.take()
		if batch == nil {
			return
		}
		if err == nil {
			err = q.context.Do(func() error { return s.run(&q.kernels, batch) })
		}
		q.finish(err)
		for _, slot := range batch {
			slot.done <- err
		}
	}
}

// take returns nil once the queue is closed.
func (q *Queue) take() ([]*Slot, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.due() {
		if q.closed {
			return nil, nil
		}
		q.ready.Wait()
	}
	batch := q.waiting
	q.waiting = nil
	q.busy++
	q.batches++
	return batch, q.err
}

func (q *Queue) finish(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.busy--
	q.err = cmp.Or(q.err, err)
}

// Close releases the device. No slot may be in use.
func (q *Queue) Close() error {
	q.mu.Lock()
	q.closed = true
	q.ready.Broadcast()
	q.mu.Unlock()
	q.servers.Wait()
	err := q.context.Do(func() (err error) {
		for i := range q.streams {
			err = errors.Join(err, q.streams[i].close())
		}
		return errors.Join(err, q.memory.Free())
	})
	return errors.Join(err, q.context.Close())
}
