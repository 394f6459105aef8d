package accel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// openAuto returns the first of the processor's back ends that works, or the GPU
// backed by it.
func openAuto(list []candidate) (Backend, error) {
	var cpu Backend
	var failures []error
	for _, c := range list {
		if cpu != nil && c.name != gpuName {
			continue
		}
		b, err := c.open()
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
		case c.name != gpuName:
			cpu = b
		case cpu != nil && outruns(b, cpu):
			return &fallback{gpu: b, cpu: cpu}, nil
		default:
			_ = b.Close() // nothing depends on a GPU that was not chosen
		}
	}
	if cpu == nil {
		return nil, fmt.Errorf("no hashing back end works: %w", errors.Join(failures...))
	}
	return cpu, nil
}

// outruns races two back ends as a capture would use them, from all cores at
// once. A GPU must win clearly, because so short a race is noisy.
func outruns(gpu, cpu Backend) bool {
	const margin = 1.25
	return rateOnAllCores(gpu) > margin*rateOnAllCores(cpu)
}

// rateOnAllCores is in records a second, and zero if hashing fails.
func rateOnAllCores(b Backend) float64 {
	batch := twoBlockBatch(b.BatchBytes())
	rates := make([]float64, runtime.GOMAXPROCS(0))
	errs := make([]error, len(rates))
	var workers sync.WaitGroup
	for i := range rates {
		workers.Go(func() {
			rates[i], errs[i] = recordsPerSecond(context.Background(), b, batch, 20*time.Millisecond)
		})
	}
	workers.Wait()
	if errors.Join(errs...) != nil {
		return 0
	}
	var total float64
	for _, rate := range rates {
		total += rate
	}
	return total
}

// fallback uses the GPU until any of its hashers fails, and the processor from
// then on. Hashing leaves a batch intact, so the one that failed is hashed again.
type fallback struct {
	gpu, cpu Backend
	failed   atomic.Bool
}

func (f *fallback) current() Backend {
	if f.failed.Load() {
		return f.cpu
	}
	return f.gpu
}

func (f *fallback) Name() string    { return f.current().Name() }
func (f *fallback) BatchBytes() int { return f.current().BatchBytes() }

func (f *fallback) Close() error {
	_ = f.gpu.Close() // no result depends on it, and a failed GPU fails here too
	return f.cpu.Close()
}

func (f *fallback) NewHasher() (Hasher, error) {
	cpu, err := f.cpu.NewHasher()
	if err != nil {
		return nil, err
	}
	h := &fallbackHasher{cpu: cpu, failed: &f.failed}
	if !f.failed.Load() {
		if gpu, err := f.gpu.NewHasher(); err == nil {
			h.gpu = gpu
		} else {
			f.failed.Store(true)
		}
	}
	return h, nil
}

type fallbackHasher struct {
	gpu, cpu Hasher // gpu is nil only if failed is set
	failed   *atomic.Bool
}

func (h *fallbackHasher) Digests(b *Batch, out []Digest) error {
	if err := b.checkRoom(out); err != nil {
		return err
	}
	if !h.failed.Load() {
		if h.gpu.Digests(b, out) == nil {
			return nil
		}
		h.failed.Store(true)
	}
	return h.cpu.Digests(b, out)
}

func (h *fallbackHasher) Sum(b *Batch) (Digest, error) {
	if !h.failed.Load() {
		if sum, err := h.gpu.Sum(b); err == nil {
			return sum, nil
		}
		h.failed.Store(true)
	}
	return h.cpu.Sum(b)
}

func (h *fallbackHasher) Close() error {
	if h.gpu != nil {
		_ = h.gpu.Close() // as in fallback.Close
	}
	return h.cpu.Close()
}
