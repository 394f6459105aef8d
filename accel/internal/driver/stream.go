//go:build cuda && linux

package driver

import (
	"errors"
	"unsafe"
)

// A Stream queues copies and launches, which the device does in order. It is for
// one goroutine at a time.
type Stream struct {
	driver driver
	handle uintptr
	event  uintptr
	// parameters is here so that the driver is shown memory that does not move.
	parameters [1]unsafe.Pointer
}

// NewStream returns a stream that waits for no other.
func (c *Context) NewStream() (*Stream, error) {
	const (
		nonBlocking   = 1 // CU_STREAM_NON_BLOCKING
		blockingSync  = 1 // CU_EVENT_BLOCKING_SYNC
		disableTiming = 2 // CU_EVENT_DISABLE_TIMING
	)
	s := &Stream{driver: c.driver}
	if err := s.driver.call(cuStreamCreate, uintptr(unsafe.Pointer(&s.handle)), nonBlocking); err != nil {
		return nil, err
	}
	if err := s.driver.call(cuEventCreate, uintptr(unsafe.Pointer(&s.event)), blockingSync|disableTiming); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Upload queues a copy from pinned memory to the device.
func (s *Stream) Upload(to uintptr, from unsafe.Pointer, size uintptr) error {
	return s.driver.call(cuMemcpyHtoDAsync, to, uintptr(from), size, s.handle)
}

// Download queues a copy from the device to pinned memory.
func (s *Stream) Download(to unsafe.Pointer, from, size uintptr) error {
	return s.driver.call(cuMemcpyDtoHAsync, uintptr(to), from, size, s.handle)
}

// Clear queues the zeroing of device memory.
func (s *Stream) Clear(at, size uintptr) error {
	return s.driver.call(cuMemsetD8Async, at, 0, size, s.handle)
}

// A Grid is some rows of blocks of threads.
type Grid struct{ Rows, Blocks, Threads int }

// Launch queues a kernel. The driver copies its parameter at once.
func (s *Stream) Launch(k Kernel, g Grid, parameter unsafe.Pointer) error {
	s.parameters[0] = parameter
	return s.driver.call(cuLaunchKernel, uintptr(k), uintptr(g.Blocks), uintptr(g.Rows), 1, uintptr(g.Threads), 1, 1,
		0, s.handle, uintptr(unsafe.Pointer(&s.parameters)), 0)
}

// Spin waits for what is queued. It returns soonest, but may keep a core busy.
func (s *Stream) Spin() error { return s.driver.call(cuStreamSynchronize, s.handle) }

// Sleep waits for what is queued, and leaves the core to others.
func (s *Stream) Sleep() error {
	if err := s.driver.call(cuEventRecord, s.event, s.handle); err != nil {
		return err
	}
	return s.driver.call(cuEventSynchronize, s.event)
}

// Close releases s, which may be nil.
func (s *Stream) Close() error {
	if s == nil {
		return nil
	}
	// After a failure, some work may still be using memory that is about to be freed.
	err := errors.Join(s.Spin(), s.driver.call(cuStreamDestroy, s.handle))
	if s.event != 0 {
		err = errors.Join(err, s.driver.call(cuEventDestroy, s.event))
	}
	return err
}
