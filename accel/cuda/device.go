//go:build cuda && linux

package cuda

import (
	_ "embed"
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

//go:embed kernel.ptx
var kernelPTX string

// Device is a GPU with the kernels loaded. It is safe for concurrent use.
type Device struct {
	driver  driver
	name    string
	ordinal int32
	context uintptr
	module  uintptr

	digestsKernel, sumKernel uintptr
}

// Open prepares the first GPU that CUDA_VISIBLE_DEVICES lets the driver see.
func Open() (*Device, error) {
	driver, err := loadDriver(driverLibrary)
	if err != nil {
		return nil, err
	}
	d := &Device{driver: driver}
	if err := driver.call(cuInit, 0); err != nil {
		return nil, err
	}
	if err := driver.call(cuDeviceGet, uintptr(unsafe.Pointer(&d.ordinal)), 0); err != nil {
		return nil, err
	}
	var name [256]byte
	if err := driver.call(cuDeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(d.ordinal)); err != nil {
		return nil, err
	}
	d.name = unix.ByteSliceToString(name[:])
	if err := driver.call(cuDevicePrimaryCtxRetain, uintptr(unsafe.Pointer(&d.context)), uintptr(d.ordinal)); err != nil {
		return nil, err
	}
	if err := d.inContext(d.loadKernels); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Device) loadKernels() error {
	ptx := cString(kernelPTX)
	if err := d.driver.call(cuModuleLoadData, uintptr(unsafe.Pointer(&d.module)), uintptr(unsafe.Pointer(ptx))); err != nil {
		return err
	}
	find := func(kernel *uintptr, name string) error {
		return d.driver.call(cuModuleGetFunction, uintptr(unsafe.Pointer(kernel)), d.module, uintptr(unsafe.Pointer(cString(name))))
	}
	if err := find(&d.digestsKernel, "pwhist_digests"); err != nil {
		return err
	}
	return find(&d.sumKernel, "pwhist_sum")
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

// inContext runs work with the device's context current. That is a property of
// an OS thread, so the goroutine must not move meanwhile.
func (d *Device) inContext(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := d.driver.call(cuCtxPushCurrent, d.context); err != nil {
		return err
	}
	err := work()
	var popped uintptr
	return errors.Join(err, d.driver.call(cuCtxPopCurrent, uintptr(unsafe.Pointer(&popped))))
}

// Name returns the GPU's model name.
func (d *Device) Name() string { return d.name }

// Close releases the device. Close its Hashers first.
func (d *Device) Close() error {
	if d.context == 0 {
		return nil
	}
	var err error
	if d.module != 0 {
		err = d.inContext(func() error { return d.driver.call(cuModuleUnload, d.module) })
	}
	d.context, d.module = 0, 0
	return errors.Join(err, d.driver.call(cuDevicePrimaryCtxRelease, uintptr(d.ordinal)))
}
