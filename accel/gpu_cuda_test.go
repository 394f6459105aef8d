//go:build cuda && linux

package accel

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
)

// standIn controls cuda/standin/driver.cpp.
type standIn struct {
	fault   func(string) int32
	live    func() int32
	overlap func() int32
}

func needStandIn(t *testing.T) standIn {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	if err == nil {
		_, err = purego.Dlsym(library, "standin_fault")
	}
	if err != nil {
		t.Skip("the stand-in CUDA driver is not installed; run scripts/check-cuda.sh")
	}
	var s standIn
	purego.RegisterLibFunc(&s.fault, library, "standin_fault")
	purego.RegisterLibFunc(&s.live, library, "standin_live")
	purego.RegisterLibFunc(&s.overlap, library, "standin_overlap")
	t.Cleanup(func() { s.fault("") })
	return s
}

// threeChunks fills more than two of the cuda package's chunks.
func threeChunks() [][]byte { return randomMessages(rand.New(rand.NewPCG(9, 9)), 2000, 2000) }

func TestGPUOverlapsChunksAndLeaksNothing(t *testing.T) {
	driver := needStandIn(t)
	before := driver.live()
	t.Run("hash", func(t *testing.T) {
		h := newHasher(t, mustOpen(t, gpuName))
		driver.overlap()
		expectDigests(t, h, recordPrefix(), threeChunks())
		if n := driver.overlap(); n != 2 {
			t.Errorf("%d streams were busy at once; want 2", n)
		}
		expectDigests(t, h, recordPrefix(), make([][]byte, 20_000)) // the most that a chunk can hold
	})
	if n := driver.live() - before; n != 0 {
		t.Errorf("%d resources were not released", n)
	}
}

// useGPU goes from Open to Close, stopping at an error as a caller would.
func useGPU(batch *Batch) (err error) {
	b, err := Open(gpuName)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	h, err := b.NewHasher()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	if err := h.Digests(batch, make([]Digest, batch.Len())); err != nil {
		return err
	}
	_, err = h.Sum(batch)
	return err
}

var hashingCalls = []string{
	"cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2", "cuMemcpyHtoDAsync_v2", "cuMemsetD8Async",
	"cuLaunchKernel", "cuMemcpyDtoHAsync_v2", "cuStreamSynchronize",
}

func TestEveryDriverErrorIsReported(t *testing.T) {
	driver := needStandIn(t)
	batch := twoBlockBatch(1<<20 + 1)
	// If one of these fails, nothing can release the resource.
	releasing := []string{
		"cuCtxPushCurrent_v2", "cuStreamDestroy_v2", "cuMemFreeHost", "cuMemFree_v2",
		"cuModuleUnload", "cuDevicePrimaryCtxRelease_v2",
	}
	opening := []string{
		"cuInit", "cuDeviceGet", "cuDeviceGetName", "cuDevicePrimaryCtxRetain", "cuModuleLoadData",
		"cuModuleGetFunction", "cuStreamCreate", "cuMemHostAlloc", "cuMemAlloc_v2",
	}
	for _, call := range slices.Concat(opening, hashingCalls, releasing[1:]) {
		for nth := 1; ; nth++ {
			before := driver.live()
			driver.fault(fmt.Sprint(call, " ", nth, " 719"))
			err := useGPU(batch)
			if driver.fault("") == 0 {
				if nth == 1 || err != nil {
					t.Errorf("%s was called %d times, and without a fault the result is %v", call, nth-1, err)
				}
				break
			}
			expectError(t, err, call+": CUDA_ERROR_LAUNCH_FAILED")
			if n := driver.live() - before; n != 0 && !slices.Contains(releasing, call) {
				t.Errorf("%d resources were not released after use %d of %s failed", n, nth, call)
			}
		}
	}
}

func TestUnusableGPUIsExplained(t *testing.T) {
	driver := needStandIn(t)
	for fault, cause := range map[string]string{
		"cuInit 1 100":           "sees no GPU",
		"cuModuleLoadData 1 209": "compute capability 7.5",
		"cuModuleLoadData 1 222": "CUDA 11",
		"cuLaunchKernel 1 12345": "known-answer test: cuLaunchKernel: CUDA error 12345",
	} {
		driver.fault(fault)
		_, err := Open(gpuName)
		expectError(t, err, `"cuda"`, cause, "portable")

		driver.fault(fault)
		if name := mustOpen(t, "auto").Name(); name == gpuName {
			t.Errorf("auto chose the GPU despite %s", fault)
		}
	}
}

func TestFailedGPUHasherStaysFailed(t *testing.T) {
	driver := needStandIn(t)
	h := newHasher(t, mustOpen(t, gpuName))
	driver.fault("cuLaunchKernel 2 719")
	for _, size := range []int{2 << 20, 1} { // the first chunk's results must not pass for the second batch's
		_, err := h.Sum(twoBlockBatch(size))
		expectError(t, err, "cuLaunchKernel")
	}
}

func TestDriverErrorUnderAutoChangesNoByte(t *testing.T) {
	driver := needStandIn(t)
	messages := threeChunks()
	for _, call := range hashingCalls {
		t.Run(strings.TrimSuffix(call, "_v2"), func(t *testing.T) {
			b := &fallback{gpu: mustOpen(t, gpuName), cpu: portable{}}
			h := newHasher(t, b)
			driver.fault(call + " 2 719")
			expectDigests(t, h, recordPrefix(), messages)
			if driver.fault("") == 0 || b.Name() != portableName {
				t.Errorf("still on %s", b.Name())
			}
		})
	}
}
