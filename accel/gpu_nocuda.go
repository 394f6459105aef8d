//go:build !(cuda && linux)

package accel

import "errors"

func gpuCandidate() candidate {
	return candidate{
		name:        gpuName,
		unsupported: errors.New("this build has no CUDA support; on Linux, build with: go build -tags cuda ./cmd/pwhist"),
	}
}

func withGPUInReserve(processor backend) backend { return processor }
