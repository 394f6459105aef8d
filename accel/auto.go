package accel

import (
	"errors"
	"fmt"
)

// openProcessor returns the first of the processor's back ends that works.
func openProcessor(list []candidate) (backend, error) {
	var failures []error
	for _, c := range list {
		if c.name == gpuName {
			continue
		}
		b, err := c.open()
		if err == nil {
			return b, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
	}
	return nil, fmt.Errorf("no hashing back end works: %w", errors.Join(failures...))
}

// openAuto never touches the GPU: only a caller that has seen its input can tell
// whether starting one will pay.
func openAuto(list []candidate) (Backend, error) {
	processor, err := openProcessor(list)
	if err != nil {
		return nil, err
	}
	return withGPUInReserve(processor), nil
}
