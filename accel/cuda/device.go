//go:build cuda && linux

package cuda

import (
	_ "embed"

	"github.com/pipewhy/pwhist/accel/internal/driver"
)

//go:embed kernel.ptx
var kernelPTX string

// Device is a GPU with the kernels loaded. It is safe for concurrent use.
type Device struct {
	context *driver.Context

	digestsKernel, sumKernel driver.Kernel
}

// Open prepares the first GPU that CUDA_VISIBLE_DEVICES lets the driver see.
func Open() (_ *Device, err error) {
	d := new(Device)
	kernels := map[string]*driver.Kernel{"pwhist_digests": &d.digestsKernel, "pwhist_sum": &d.sumKernel}
	d.context, err = driver.Open(kernelPTX, kernels)
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Name returns the GPU's model name.
func (d *Device) Name() string { return d.context.Name() }

// Close releases the device. Close its Hashers first.
func (d *Device) Close() error { return d.context.Close() }
