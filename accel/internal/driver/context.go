//go:build cuda && linux

package driver

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Context is a GPU with one module of kernels loaded. It is safe for concurrent use.
type Context struct {
	driver  driver
	name    string
	ordinal int32
	handle  uintptr
	module  uintptr
}

// A Kernel is a function of a module. It takes one parameter.
type Kernel uintptr

// Open loads ptx onto the first GPU that CUDA_VISIBLE_DEVICES lets the driver
// see, and sets each kernel to the function of its name.
func Open(ptx string, kernels map[string]*Kernel) (*Context, error) {
	d, err := load(library)
	if err != nil {
		return nil, err
	}
	c := &Context{driver: d}
	if err := d.call(cuInit, 0); err != nil {
		return nil, err
	}
	if err := d.call(cuDeviceGet, uintptr(unsafe.Pointer(&c.ordinal)), 0); err != nil {
		return nil, err
	}
	var name [256]byte
	if err := d.call(cuDeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(c.ordinal)); err != nil {
		return nil, err
	}
	c.name = unix.ByteSliceToString(name[:])
	if err := d.call(cuDevicePrimaryCtxRetain, uintptr(unsafe.Pointer(&c.handle)), uintptr(c.ordinal)); err != nil {
		return nil, err
	}
	if err := c.Do(func() error { return c.loadKernels(ptx, kernels) }); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Context) loadKernels(ptx string, kernels map[string]*Kernel) error {
	if err := c.driver.call(cuModuleLoadData, uintptr(unsafe.Pointer(&c.module)), uintptr(unsafe.Pointer(cString(ptx)))); err != nil {
		return err
	}
	for name, kernel := range kernels {
		if err := c.driver.call(cuModuleGetFunction, uintptr(unsafe.Pointer(kernel)), c.module, uintptr(unsafe.Pointer(cString(name)))); err != nil {
			return err
		}
	}
	return nil
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

// Do runs work with the context current, as all that concerns a [Stream] or
// [Memory] needs. That is a property of an OS thread, so the goroutine must not
// move meanwhile.
func (c *Context) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.driver.call(cuCtxPushCurrent, c.handle); err != nil {
		return err
	}
	err := work()
	var popped uintptr
	return errors.Join(err, c.driver.call(cuCtxPopCurrent, uintptr(unsafe.Pointer(&popped))))
}

// Name returns the GPU's model name.
func (c *Context) Name() string { return c.name }

// Close releases the device. Close its streams and free its memory first.
func (c *Context) Close() error {
	if c.handle == 0 {
		return nil
	}
	var err error
	if c.module != 0 {
		err = c.Do(func() error { return c.driver.call(cuModuleUnload, c.module) })
	}
	c.handle = 0
	c.module = 0
	return errors.Join(err, c.driver.call(cuDevicePrimaryCtxRelease, uintptr(c.ordinal)))
}
