//go:build cuda && linux

package accel

import (
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/accel/cuda"
)

func gpuCandidate() candidate {
	return candidate{name: gpuName, start: func() (backend, error) {
		processor, err := openProcessor(candidates())
		if err != nil {
			return nil, err
		}
		device, err := cuda.Open()
		if err != nil {
			return nil, err
		}
		return gpu{device, processor}, nil
	}}
}

type gpu struct {
	device    *cuda.Device
	processor backend
}

func (gpu) Name() string     { return gpuName }
func (g gpu) Close() error   { return errors.Join(g.device.Close(), g.processor.Close()) }
func (g gpu) detail() string { return g.device.Name() }

// BatchBytes is several of the cuda package's chunks, so that they overlap.
func (gpu) BatchBytes() int { return 4 << 20 }

func (g gpu) NewHasher() (Hasher, error) {
	h, err := g.device.NewHasher()
	if err != nil {
		return nil, err
	}
	return &gpuHasher{gpu: h, ref: newReference()}, nil
}

// gpuHasher keeps for the processor the messages that are too long for a thread.
type gpuHasher struct {
	gpu     *cuda.Hasher
	ref     *reference
	short   []span
	digests [][4]uint64
}

func tooLongForGPU(s span) bool { return s.Length > cuda.MaxLength }

func (h *gpuHasher) shortSpans(b *Batch) []span {
	h.short = slices.DeleteFunc(append(h.short[:0], b.spans...), tooLongForGPU)
	return h.short
}

func (h *gpuHasher) Digests(b *Batch, out []Digest) error {
	if err := b.checkRoom(out); err != nil || b.Len() == 0 {
		return err
	}
	h.digests = slices.Grow(h.digests[:0], b.Len())[:b.Len()]
	if err := h.gpu.Digests(&b.prefix.midstate, b.buf, h.shortSpans(b), h.digests); err != nil {
		return err
	}
	digests := h.digests
	for i, s := range b.spans {
		if tooLongForGPU(s) {
			out[i] = h.ref.digest(b.prefix, b.message(i))
		} else {
			out[i], digests = digests[0], digests[1:]
		}
	}
	return nil
}

func (h *gpuHasher) Sum(b *Batch) (Digest, error) {
	var sum Digest
	if b.Len() == 0 {
		return sum, nil
	}
	add := func(d [4]uint64) { sum.Add((*Digest)(&d)) }
	if err := h.gpu.Sums(&b.prefix.midstate, b.buf, h.shortSpans(b), add); err != nil {
		return Digest{}, err
	}
	for i, s := range b.spans {
		if tooLongForGPU(s) {
			add(h.ref.digest(b.prefix, b.message(i)))
		}
	}
	return sum, nil
}

func (h *gpuHasher) Close() error { return h.gpu.Close() }
