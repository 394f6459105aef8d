//go:build cuda && linux

package driver

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const library = "libcuda.so.1"

// entry is the symbol of a function of the driver API.
type entry string

const (
	cuInit                    entry = "cuInit"
	cuGetErrorName            entry = "cuGetErrorName"
	cuDeviceGet               entry = "cuDeviceGet"
	cuDeviceGetName           entry = "cuDeviceGetName"
	cuDevicePrimaryCtxRetain  entry = "cuDevicePrimaryCtxRetain"
	cuDevicePrimaryCtxRelease entry = "cuDevicePrimaryCtxRelease_v2"
	cuCtxPushCurrent          entry = "cuCtxPushCurrent_v2"
	cuCtxPopCurrent           entry = "cuCtxPopCurrent_v2"
	cuModuleLoadData          entry = "cuModuleLoadData"
	cuModuleUnload            entry = "cuModuleUnload"
	cuModuleGetFunction       entry = "cuModuleGetFunction"
	cuStreamCreate            entry = "cuStreamCreate"
	cuStreamDestroy           entry = "cuStreamDestroy_v2"
	cuStreamSynchronize       entry = "cuStreamSynchronize"
	cuMemAlloc                entry = "cuMemAlloc_v2"
	cuMemFree                 entry = "cuMemFree_v2"
	cuMemHostAlloc            entry = "cuMemHostAlloc"
	cuMemFreeHost             entry = "cuMemFreeHost"
	cuMemcpyHtoDAsync         entry = "cuMemcpyHtoDAsync_v2"
	cuMemcpyDtoHAsync         entry = "cuMemcpyDtoHAsync_v2"
	cuMemsetD8Async           entry = "cuMemsetD8Async"
	cuLaunchKernel            entry = "cuLaunchKernel"
	cuMemHostGetDevicePointer entry = "cuMemHostGetDevicePointer_v2"
	cuEventCreate             entry = "cuEventCreate"
	cuEventDestroy            entry = "cuEventDestroy_v2"
	cuEventRecord             entry = "cuEventRecord"
	cuEventSynchronize        entry = "cuEventSynchronize"
)

// driver holds the address of each entry.
type driver map[entry]uintptr

// load never unloads the library, because the driver starts threads.
func load(path string) (driver, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("no NVIDIA driver: %w", err)
	}
	d := driver{}
	for _, e := range []entry{
		cuInit, cuGetErrorName, cuDeviceGet, cuDeviceGetName,
		cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRelease, cuCtxPushCurrent, cuCtxPopCurrent,
		cuModuleLoadData, cuModuleUnload, cuModuleGetFunction,
		cuStreamCreate, cuStreamDestroy, cuStreamSynchronize,
		cuMemAlloc, cuMemFree, cuMemHostAlloc, cuMemFreeHost,
		cuMemcpyHtoDAsync, cuMemcpyDtoHAsync, cuMemsetD8Async, cuLaunchKernel,
		cuMemHostGetDevicePointer, cuEventCreate, cuEventDestroy, cuEventRecord, cuEventSynchronize,
	} {
		if d[e], err = purego.Dlsym(handle, string(e)); err != nil {
			return nil, fmt.Errorf("the NVIDIA driver lacks %s: %w", e, err)
		}
	}
	return d, nil
}

// call is the only way into the driver, so no result goes unchecked. A Go pointer
// must be converted to uintptr in the argument list itself.
//
//go:uintptrescapes
func (d driver) call(e entry, args ...uintptr) error {
	result, _, _ := purego.SyscallN(d[e], args...)
	if code := int32(result); code != 0 {
		return fmt.Errorf("%s: %s%s", e, d.errorName(code), hint(code))
	}
	return nil
}

func (d driver) errorName(code int32) string {
	var name *byte
	result, _, _ := purego.SyscallN(d[cuGetErrorName], uintptr(code), uintptr(unsafe.Pointer(&name)))
	if int32(result) != 0 || name == nil {
		return fmt.Sprint("CUDA error ", code)
	}
	return unix.BytePtrToString(name)
}

// hint explains the errors that a user can do something about.
func hint(code int32) string {
	const noDevice, noBinaryForGPU, unsupportedPTXVersion = 100, 209, 222
	switch code {
	case noDevice:
		return ": the driver sees no GPU"
	case noBinaryForGPU:
		return ": the GPU needs compute capability 7.5 or higher"
	case unsupportedPTXVersion:
		return ": the driver needs to support CUDA 11 or later"
	}
	return ""
}
