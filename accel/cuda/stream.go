//go:build cuda && linux

package cuda

import (
	"errors"
	"unsafe"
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
	driver  driver
	handle  uintptr
	host    *chunk // pinned, or the copies would not be asynchronous
	device  uintptr
	awaited int // results that are on their way

	job    job
	params [1]*job
}

func (s *stream) open(d driver) error {
	const nonBlocking = 1 // no implicit ordering with the default stream
	s.driver = d
	if err := d.call(cuStreamCreate, uintptr(unsafe.Pointer(&s.handle)), nonBlocking); err != nil {
		return err
	}
	if err := d.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&s.host)), unsafe.Sizeof(chunk{}), 0); err != nil {
		return err
	}
	return d.call(cuMemAlloc, uintptr(unsafe.Pointer(&s.device)), unsafe.Sizeof(chunk{}))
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
func (s *stream) launch(kernel uintptr, start *Midstate, count, size int, sum bool) error {
	s.job = job{
		start: *start,
		data:  s.device + unsafe.Offsetof(s.host.data),
		spans: s.device + unsafe.Offsetof(s.host.spans),
		out:   s.device + unsafe.Offsetof(s.host.results),
		count: uint64(count),
	}
	s.params[0] = &s.job
	d := s.driver
	if err := d.call(cuMemcpyHtoDAsync, s.job.spans, uintptr(unsafe.Pointer(&s.host.spans)), chunkMessages*spanSize+uintptr(size), s.handle); err != nil {
		return err
	}
	s.awaited = count
	if sum {
		s.awaited = 1
		if err := d.call(cuMemsetD8Async, s.job.out, 0, digestSize, s.handle); err != nil {
			return err
		}
	}
	grid := uintptr(count+threadsPerBlock-1) / threadsPerBlock
	if err := d.call(cuLaunchKernel, kernel, grid, 1, 1, threadsPerBlock, 1, 1, 0, s.handle, uintptr(unsafe.Pointer(&s.params)), 0); err != nil {
		return err
	}
	return d.call(cuMemcpyDtoHAsync, uintptr(unsafe.Pointer(&s.host.results)), s.job.out, uintptr(s.awaited)*digestSize, s.handle)
}

// wait returns the results of the last launch, which are valid until the next.
func (s *stream) wait() ([][4]uint64, error) {
	results := s.host.results[:s.awaited]
	s.awaited = 0
	return results, s.driver.call(cuStreamSynchronize, s.handle)
}

func (s *stream) close() error {
	var errs []error
	if s.handle != 0 {
		// After a failure, copies may still be using the memory.
		errs = append(errs, s.driver.call(cuStreamSynchronize, s.handle), s.driver.call(cuStreamDestroy, s.handle))
	}
	if s.host != nil {
		errs = append(errs, s.driver.call(cuMemFreeHost, uintptr(unsafe.Pointer(s.host))))
	}
	if s.device != 0 {
		errs = append(errs, s.driver.call(cuMemFree, s.device))
	}
	*s = stream{}
	return errors.Join(errs...)
}
