//go:build cuda && linux

package cuda

import (
	"errors"
	"fmt"
)

const (
	blockSize  = 128
	digestSize = 32

	// MaxLength is the longest message that a Hasher takes. A thread hashes its
	// blocks one after another, and the whole launch waits for it.
	MaxLength = 16 << 10
)

// Midstate is BLAKE2b's chaining value after Counter bytes.
type Midstate = struct {
	Chain   [8]uint64
	Counter uint64
}

// Span locates a message in a buffer. Offset is a multiple of 128, and zeros
// follow the message up to the next one, or fill a whole block if it is empty.
type Span = struct{ Offset, Length uint64 }

// end returns the offset after a message's last block.
func end(s Span) uint64 {
	return s.Offset + (max(s.Length, 1)+blockSize-1)/blockSize*blockSize
}

// Hasher owns the buffers and streams for one goroutine at a time. After a driver
// error it returns that error until it is closed.
type Hasher struct {
	device *Device
	// Chunks take turns, so that one is staged and copied while another is hashed.
	streams [2]stream
	err     error
}

// NewHasher allocates pinned host memory and device memory, a few MiB of each.
func (d *Device) NewHasher() (*Hasher, error) {
	h := &Hasher{device: d}
	err := d.context.Do(func() error {
		for i := range h.streams {
			if err := h.streams[i].open(d.context); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Digests finishes the hash of each message from start, and writes its digest to
// out as four little-endian words. Spans must ascend and not overlap.
func (h *Hasher) Digests(start *Midstate, data []byte, spans []Span, out [][4]uint64) error {
	if len(out) < len(spans) {
		return fmt.Errorf("cuda: room for %d digests, but there are %d messages", len(out), len(spans))
	}
	return h.run(start, data, spans, false, func(digests [][4]uint64) {
		out = out[copy(out, digests):]
	})
}

// Sums is like Digests, but adds the digests modulo 2^256 on the device. It
// passes add one sum for each chunk of about a MiB.
func (h *Hasher) Sums(start *Midstate, data []byte, spans []Span, add func([4]uint64)) error {
	return h.run(start, data, spans, true, func(sum [][4]uint64) { add(sum[0]) })
}

// run passes collect the results of each chunk, in order.
func (h *Hasher) run(start *Midstate, data []byte, spans []Span, sum bool, collect func([][4]uint64)) error {
	if h.err != nil {
		return h.err
	}
	if err := checkSpans(spans, len(data)); err != nil {
		return err
	}
	kernel := h.device.digestsKernel
	if sum {
		kernel = h.device.sumKernel
	}
	h.err = h.device.context.Do(func() error {
		for turn := 0; ; turn++ {
			s := &h.streams[turn%len(h.streams)]
			switch {
			case s.awaited > 0:
				results, err := s.wait()
				if err != nil {
					return err
				}
				collect(results)
			case len(spans) == 0 && h.streams[(turn+1)%len(h.streams)].awaited == 0:
				return nil
			}
			if len(spans) > 0 {
				count, size := s.stage(data, spans)
				if err := s.launch(kernel, start, count, size, sum); err != nil {
					return err
				}
				spans = spans[count:]
			}
		}
	})
	return h.err
}

// checkSpans keeps the kernel within its buffer.
func checkSpans(spans []Span, size int) error {
	var free uint64
	for i, s := range spans {
		switch {
		case s.Length > MaxLength:
			return fmt.Errorf("cuda: message %d has %d bytes, more than %d", i, s.Length, MaxLength)
		case s.Offset%blockSize != 0 || s.Offset < free:
			return fmt.Errorf("cuda: message %d does not start on a new block", i)
		case s.Offset > uint64(size) || end(s) > uint64(size):
			return fmt.Errorf("cuda: the blocks of message %d go past the end of the buffer", i)
		}
		free = end(s)
	}
	return nil
}

// Close releases the Hasher's streams and memory.
func (h *Hasher) Close() error {
	if errors.Is(h.err, errClosed) {
		return nil
	}
	h.err = errClosed
	return h.device.context.Do(func() error {
		var err error
		for i := range h.streams {
			err = errors.Join(err, h.streams[i].close())
		}
		return err
	})
}

var errClosed = errors.New("cuda: the hasher is closed")
