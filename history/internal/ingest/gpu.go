package ingest

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

const (
	// A GPU's slots may take one part in slotParts of the budget. They are no part of
	// Go's heap, and so fit in what the commands leave above its limit.
	slotParts = 7
	// worthBytes is the text, for each core, that makes it worth starting a GPU. A
	// core reads that in about a second, and a start is taken to cost half of one.
	worthBytes = 512 << 20
	// patience is how many times that must have been read, in files that were each too
	// small, for a start to cost little even if none is left.
	patience = 4
)

// A gpu takes chunks of CSV off a pool's workers.
//
// One that was asked for by name gets every chunk that it can read, and its failure
// is the capture's. Otherwise it starts only for a large input, while the workers go
// on, and they also take whatever it has no slot for. Then it only adds to their speed.
type gpu struct {
	backend  accel.CSVBackend
	required bool
	bytes    int64 // for the slots
	worth    int64 // bytes of text
	seen     atomic.Int64

	starting sync.WaitGroup
	once     sync.Once
	// usable is set once free and release are, and until the device fails.
	usable  atomic.Bool
	free    chan accel.CSVSlot
	release func() error

	// spares decode the chunks that the device refuses.
	spares   chan *worker
	builders sync.Pool
}

// splitBackend returns the back end for workers to hash with, and the GPU if there may be one.
func splitBackend(backend accel.Backend, budget run.Budget) (accel.Backend, *gpu, error) {
	both, ok := backend.(accel.CSVBackend)
	if !ok {
		return backend, nil, nil
	}
	processor := both.Processor()
	cores := workerCount(budget, source.ReadOptions{}.Chunk())
	g := &gpu{
		backend: both, required: both.Name() != processor.Name(),
		bytes: budget.Bytes() / slotParts, worth: worthBytes * int64(cores),
		spares: make(chan *worker, cores),
	}
	if g.required {
		return processor, g, g.start()
	}
	return processor, g, nil
}

func (g *gpu) start() error {
	slots, release, err := g.backend.OpenCSV(g.bytes)
	if err != nil {
		return fmt.Errorf("cannot start the GPU: %w", err)
	}
	g.release = release
	g.free = make(chan accel.CSVSlot, len(slots))
	for _, slot := range slots {
		g.free <- slot
	}
	g.usable.Store(true)
	return nil
}

// consider hears of a chunk that the device could have read, and of the bytes
// that follow it. It starts the device if that will pay.
func (g *gpu) consider(bytes, after int64) {
	seen := g.seen.Add(bytes)
	if g.required || after < g.worth && seen < patience*g.worth {
		return
	}
	g.once.Do(func() {
		g.starting.Go(func() { _ = g.start() }) // without a GPU, the workers do it all
	})
}

// reserve returns nil if the workers are to take the next chunk.
func (g *gpu) reserve() accel.CSVSlot {
	if !g.usable.Load() {
		return nil
	}
	if g.required {
		return <-g.free
	}
	select {
	case slot := <-g.free:
		return slot
	default:
		return nil
	}
}

// borrow returns a spare worker. It never waits for one, since those in use may be
// waiting for the caller's chunk.
func (g *gpu) borrow(l *layout) (*worker, error) {
	select {
	case w := <-g.spares:
		w.layout = l
		return w, nil
	default:
	}
	processor := g.backend.Processor()
	hasher, err := processor.NewHasher()
	return &worker{layout: l, hasher: hasher, batchBytes: processor.BatchBytes()}, err
}

func (g *gpu) giveBack(w *worker) error {
	select {
	case g.spares <- w:
		return nil
	default:
		return w.hasher.Close()
	}
}

// close releases g, which may be nil.
func (g *gpu) close() (err error) {
	if g == nil {
		return nil
	}
	g.starting.Wait()
	for len(g.spares) > 0 {
		err = errors.Join(err, (<-g.spares).hasher.Close())
	}
	if g.release != nil {
		err = errors.Join(err, g.release())
		g.release = nil
	}
	return err
}
