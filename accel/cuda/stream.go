//go:build cuda && linux

package cuda

import (
	"errors"
	"unsafe"

	"github.com/pipewhy/pwhist/accel/internal/driver"
)

const (
	chunkBytes    = 1 << 20
	chunkMessages = chunkBytes / blockSize
	spanSize      = unsafe.Sizeof(Span{})

	// Small blocks spread a chunk's few thousand threads over more multiprocessors.
	threadsPerBlock = 64
)

// chunk is the layout of a stream's memory, on the host and on the device. Spans
// and data are adjacent, so that one copy moves both.
type chunk struct {
	results [chunkMessages][4]uint64
	spans   [chunkMessages]Span
	data    [chunkBytes]byte
}

// job mirrors Job in kernel.cu.
type job struct {
	start            Midstate
	data, spans, out uintptr
	count            uint64
}

// stream carries one chunk at a time to the device and its results back. Its
// methods need the context to be current.
type stream struct {
	queue   *driver.Stream
	memory  *driver.Memory
	host    *chunk
	awaited int // results that are on their way
}

func (s *stream) open(c *driver.Context) (err error) {
	s.queue, err = c.NewStream()
	if err != nil {
		return err
	}
	s.memory, err = c.Allocate(unsafe.Sizeof(chunk{}), unsafe.Sizeof(chunk{}))
	if err != nil {
		return err
	}
	s.host = (*chunk)(s.memory.Host)
	return nil
}

// stage copies as many messages as fit into pinned memory, at least one, and
// returns their number and size.
func (s *stream) stage(data []byte, spans []Span) (count, size int) {
	base := spans[0].Offset
	for _, span := range spans {
		span.Offset -= base
		if end(span) > chunkBytes {
			break
		}
		s.host.spans[count] = span
		count, size = count+1, int(end(span))
	}
	copy(s.host.data[:size], data[base:])
	return count, size
}

// launch queues the copy to the device, the kernel and the copy back.
func (s *stream) launch(kernel driver.Kernel, start *Midstate, count, size int, sum bool) error {
	j := &job{
		start: *start,
		data:  s.memory.Device + unsafe.Offsetof(s.host.data),
		spans: s.memory.Device + unsafe.Offsetof(s.host.spans),
		out:   s.memory.Device + unsafe.Offsetof(s.host.results),
		count: uint64(count),
	}
	if err := s.queue.Upload(j.spans, unsafe.Pointer(&s.host.spans), chunkMessages*spanSize+uintptr(size)); err != nil {
		return err
	}
	s.awaited = count
	if sum {
		s.awaited = 1
		if err := s.queue.Clear(j.out, digestSize); err != nil {
			return err
		}
	}
	grid := driver.Grid{Blocks: (count + threadsPerBlock - 1) / threadsPerBlock, Rows: 1, Threads: threadsPerBlock}
	if err := s.queue.Launch(kernel, grid, unsafe.Pointer(j)); err != nil {
		return err
	}
	return s.queue.Download(unsafe.Pointer(&s.host.results), j.out, uintptr(s.awaited)*digestSize)
}

// wait returns the results of the last launch, which are valid until the next.
func (s *stream) wait() ([][4]uint64, error) {
	results := s.host.results[:s.awaited]
	s.awaited = 0
	return results, s.queue.Spin()
}

func (s *stream) close() error {
	err := errors.Join(s.queue.Close(), s.memory.Free())
	*s = stream{}
	return err
}
