//go:build cuda && linux

package accel

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"github.com/pipewhy/pwhist/accel/internal/csvgpu"
)

// A reserve is the processor's back end, with a GPU that starts only if it is asked for.
type reserve struct{ backend }

func withGPUInReserve(processor backend) backend { return reserve{processor} }

func (r reserve) Processor() Backend { return r.backend }

func (reserve) OpenCSV(bytes int64) ([]CSVSlot, func() error, error) { return openCSV(bytes) }

func (g gpu) Processor() Backend { return g.processor }

func (gpu) OpenCSV(bytes int64) ([]CSVSlot, func() error, error) { return openCSV(bytes) }

// maxSlots is 32 MiB of ordinary chunks, over half a millisecond of the fastest bus.
const maxSlots = 128

type csvDevice struct {
	queue *csvgpu.Queue
	slots []*csvSlot
	// Starting includes the known-answer test, whose batches are not reported.
	starting    time.Duration
	testBatches int
}

func openCSV(bytes int64) (slots []CSVSlot, release func() error, err error) {
	began := time.Now()
	count := int(min(max(bytes/csvgpu.SlotBytes, 2), maxSlots))
	queue, err := csvgpu.Open(count)
	if err != nil {
		return nil, nil, err
	}
	if err := checkKnownCSV(&csvSlot{slot: queue.Slot(0)}); err != nil {
		_ = queue.Close() // the failed test is the cause to report
		return nil, nil, fmt.Errorf("known-answer test of CSV: %w", err)
	}
	d := &csvDevice{queue: queue, starting: time.Since(began), testBatches: queue.Batches()}
	for i := range count {
		slot := &csvSlot{slot: queue.Slot(i)}
		d.slots = append(d.slots, slot)
		slots = append(slots, slot)
	}
	return slots, func() error { return errors.Join(d.report(), queue.Close()) }, nil
}

// report adds a line about the GPU's work to the file that PWHIST_CUDA_REPORT
// names, if any. Results never show where they were computed, so this is how
// to tell that the GPU was used.
func (d *csvDevice) report() error {
	path := os.Getenv("PWHIST_CUDA_REPORT")
	if path == "" {
		return nil
	}
	line := struct {
		Device       string  `json:"device"`
		StartSeconds float64 `json:"start_seconds"`
		Batches      int     `json:"batches"`
		Chunks       int64   `json:"chunks"`
		Rows         int64   `json:"rows"`
	}{Device: d.queue.Name(), StartSeconds: d.starting.Seconds(), Batches: d.queue.Batches() - d.testBatches}
	for _, s := range d.slots {
		line.Chunks += s.chunks
		line.Rows += s.rows
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(line), file.Close())
}

type csvSlot struct {
	slot *csvgpu.Slot
	// These count what has been hashed, each chunk once.
	chunks, rows int64
	counted      bool
}

func (s *csvSlot) Room() []byte { return s.slot.Room() }

func (s *csvSlot) Load(f *CSVFormat, text []byte) bool {
	s.counted = false
	return s.slot.Load((*csvgpu.Format)(f), text)
}

func (s *csvSlot) Count() (int, error) { return s.slot.Split() }

func (s *csvSlot) Hash(p *Prefix, placed bool, first uint64) (CSVRows, error) {
	prefix := csvgpu.Prefix{Chain: p.midstate.Chain, Counter: p.midstate.Counter, Tail: p.tail[:p.tailLen]}
	count, err := s.slot.Hash(prefix, placed, first)
	if count == 0 {
		return CSVRows{}, err
	}
	if !s.counted {
		s.counted = true
		s.chunks++
		s.rows += int64(count)
	}
	digests, cells, text := s.slot.Entries()
	rows := CSVRows{Count: count, Cells: cells, Text: text}
	rows.Digests = unsafe.Slice((*Digest)(unsafe.SliceData(digests)), len(digests))
	s.slot.Sums(func(sum [4]uint64) { rows.Sum.Add((*Digest)(&sum)) })
	return rows, nil
}
