//go:build cuda && linux

package csvgpu

import (
	"errors"
	"unsafe"

	"github.com/pipewhy/pwhist/accel/internal/driver"
)

const (
	threadsPerBlock = 128
	// rowBlocks gives a thread to each row of an ordinary chunk. Where rows are
	// shorter, a thread takes several.
	rowBlocks  = 32
	tileBlocks = maxText / tile / threadsPerBlock
)

// kernels are those of kernel.cu, in the order in which they run.
type kernels [len(launches)]driver.Kernel

var launches = [...]struct {
	name   string
	step   steps
	blocks int // for each job
}{
	{"pwhist_csv_fetch", stepSplit, rowBlocks},
	{"pwhist_csv_tally", stepSplit, tileBlocks},
	{"pwhist_csv_rows", stepSplit, tileBlocks},
	{"pwhist_csv_cells", stepSplit, rowBlocks},
	{"pwhist_csv_hash", stepHash, rowBlocks},
	{"pwhist_csv_return", stepHash, rowBlocks},
}

func (k *kernels) byName() map[string]*driver.Kernel {
	named := map[string]*driver.Kernel{}
	for i, launch := range launches {
		named[launch.name] = &k[i]
	}
	return named
}

// A stream runs one batch at a time. Its methods need the context to be current.
type stream struct {
	queue *driver.Stream
	jobs  *driver.Memory
}

const jobBytes = unsafe.Sizeof(job{})

func (s *stream) open(c *driver.Context, slots int) (err error) {
	s.queue, err = c.NewStream()
	if err != nil {
		return err
	}
	s.jobs, err = c.Allocate(uintptr(slots)*jobBytes, uintptr(slots)*jobBytes)
	return err
}

// run does the slots' jobs, with two copies and one wait however many they are.
func (s *stream) run(k *kernels, batch []*Slot) error {
	jobs := unsafe.Slice((*job)(s.jobs.Host), len(batch))
	size := uintptr(len(batch)) * jobBytes
	var asked steps
	for i, slot := range batch {
		jobs[i] = slot.job
		asked |= slot.job.steps
	}
	if err := s.queue.Upload(s.jobs.Device, s.jobs.Host, size); err != nil {
		return err
	}
	for i, launch := range launches {
		if asked&launch.step == 0 {
			continue
		}
		grid := driver.Grid{Rows: len(batch), Blocks: launch.blocks, Threads: threadsPerBlock}
		if err := s.queue.Launch(k[i], grid, unsafe.Pointer(&s.jobs.Device)); err != nil {
			return err
		}
	}
	if err := s.queue.Download(s.jobs.Host, s.jobs.Device, size); err != nil {
		return err
	}
	if err := s.queue.Sleep(); err != nil {
		return err
	}
	for i, slot := range batch {
		slot.job = jobs[i]
	}
	return nil
}

func (s *stream) close() error { return errors.Join(s.queue.Close(), s.jobs.Free()) }
