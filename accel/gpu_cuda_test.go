//go:build cuda && linux

package accel

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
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
	if _, err := h.Sum(batch); err != nil {
		return err
	}
	return checkCSV(b)
}

var hashingCalls = []string{
	"cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2", "cuMemcpyHtoDAsync_v2", "cuMemsetD8Async",
	"cuLaunchKernel", "cuMemcpyDtoHAsync_v2", "cuStreamSynchronize", "cuEventRecord", "cuEventSynchronize",
}

func TestEveryDriverErrorIsReported(t *testing.T) {
	driver := needStandIn(t)
	batch := twoBlockBatch(1<<20 + 1)
	// If one of these fails, nothing can release the resource.
	releasing := []string{
		"cuCtxPushCurrent_v2", "cuStreamDestroy_v2", "cuMemFreeHost", "cuMemFree_v2",
		"cuEventDestroy_v2", "cuModuleUnload", "cuDevicePrimaryCtxRelease_v2",
	}
	opening := []string{
		"cuInit", "cuDeviceGet", "cuDeviceGetName", "cuDevicePrimaryCtxRetain", "cuModuleLoadData",
		"cuModuleGetFunction", "cuStreamCreate", "cuEventCreate", "cuMemHostAlloc", "cuMemHostGetDevicePointer_v2", "cuMemAlloc_v2",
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

func TestAutoStartsTheGPUOnlyWhenAsked(t *testing.T) {
	driver := needStandIn(t)
	driver.fault("cuInit 1 100")
	auto := mustOpen(t, "auto")
	expectDigests(t, newHasher(t, auto), recordPrefix(), threeChunks())
	if auto.Name() == gpuName {
		t.Error("auto is named for the GPU")
	}
	expectError(t, checkCSV(auto), "sees no GPU") // so that was the first call
}

// A wrongSlot spoils what the GPU answers.
type wrongSlot struct {
	CSVSlot
	spoil   func(*CSVRows)
	lenient bool
}

func (s wrongSlot) Hash(p *Prefix, placed bool, first uint64) (CSVRows, error) {
	rows, err := s.CSVSlot.Hash(p, placed, first)
	s.spoil(&rows)
	return rows, err
}

func (s wrongSlot) Count() (int, error) {
	if s.lenient {
		return 1, nil
	}
	return s.CSVSlot.Count()
}

func TestWrongCSVKernelsAreRefused(t *testing.T) {
	needStandIn(t)
	slots, release, err := openCSV(0)
	if err != nil {
		t.Fatal(err)
	}
	for cause, wrong := range map[string]wrongSlot{
		"wrong count":    {spoil: func(r *CSVRows) { r.Count-- }},
		"or sum":         {spoil: func(r *CSVRows) { r.Sum[3]++ }},
		"for row 300":    {spoil: func(r *CSVRows) { r.Digests[299][0]++ }},
		"cell for row 3": {spoil: func(r *CSVRows) { r.Cells[2].Length = CSVNull }},
		"not UTF-8":      {spoil: func(*CSVRows) {}, lenient: true},
	} {
		wrong.CSVSlot = slots[1]
		expectError(t, checkKnownCSV(wrong), cause)
	}
	if err := release(); err != nil {
		t.Error(err)
	}
}
