//go:build cuda && linux

package driver

import (
	"errors"
	"unsafe"
)

// Memory is some pinned memory on the host, and some on the device. Neither is cleared.
type Memory struct {
	driver driver
	Host   unsafe.Pointer
	// Mapped is the address at which kernels reach Host.
	Mapped uintptr
	Device uintptr
}

// Allocate returns so many bytes on each side.
func (c *Context) Allocate(hostBytes, deviceBytes uintptr) (*Memory, error) {
	m := &Memory{driver: c.driver}
	if err := m.allocate(hostBytes, deviceBytes); err != nil {
		return nil, errors.Join(err, m.Free())
	}
	return m, nil
}

func (m *Memory) allocate(hostBytes, deviceBytes uintptr) error {
	const mapped = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	if err := m.driver.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&m.Host)), hostBytes, mapped); err != nil {
		return err
	}
	if err := m.driver.call(cuMemHostGetDevicePointer, uintptr(unsafe.Pointer(&m.Mapped)), uintptr(m.Host), 0); err != nil {
		return err
	}
	return m.driver.call(cuMemAlloc, uintptr(unsafe.Pointer(&m.Device)), deviceBytes)
}

// Free releases m, which may be nil. No stream may have work that uses it.
func (m *Memory) Free() (err error) {
	if m == nil {
		return nil
	}
	if m.Host != nil {
		err = m.driver.call(cuMemFreeHost, uintptr(m.Host))
	}
	if m.Device != 0 {
		err = errors.Join(err, m.driver.call(cuMemFree, m.Device))
	}
	*m = Memory{}
	return err
}
