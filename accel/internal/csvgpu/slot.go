//go:build cuda && linux

package csvgpu

import "unsafe"

// A Slot holds one chunk, on the host and on the device. It is for one goroutine at a time.
type Slot struct {
	queue *Queue
	host  *slotMemory
	job   job
	split bool // whether the device has the chunk's cells
	done  chan error
}

// A Prefix is the state of BLAKE2b from which every row's hash starts.
type Prefix struct {
	Chain   [8]uint64
	Counter uint64
	// Tail is what Counter does not cover: at most a block.
	Tail []byte
}

// A Cell locates a value in [Slot.Entries]'s text. A null has the greatest length.
type Cell = struct{ Start, Length uint32 }

// Room returns the empty pinned buffer that Load fills.
func (s *Slot) Room() []byte { return s.host.data[:0] }

// Load puts whole rows into the slot, unless they are more than it can take.
func (s *Slot) Load(f *Format, text []byte) bool {
	if len(text) == 0 || len(text) > maxText || text[len(text)-1] != '\n' || !f.fits() {
		return false
	}
	s.host.format.set(f)
	if &text[0] != &s.host.data[0] {
		copy(s.host.data[:], text)
	}
	s.job = job{slot: s.job.slot, work: s.job.work, length: uint32(len(text))}
	s.split = false
	return true
}

// Split has the device check and count the rows. It returns zero if the device refuses them.
func (s *Slot) Split() (rows int, err error) { return s.run(0) }

// Hash has the device hash the rows, and split them first unless that is done.
// If they are placed, each message starts with a position, counted from first.
func (s *Slot) Hash(p Prefix, placed bool, first uint64) (rows int, err error) {
	j := &s.job
	j.chain = p.Chain
	j.counter = p.Counter
	clear(j.tail[:])
	j.tailLength = uint64(copy(j.tail[:], p.Tail))
	j.placed = 0
	if placed {
		j.placed = 1
	}
	j.position = first
	clear(j.sums[:])
	return s.run(stepHash)
}

func (s *Slot) run(asked steps) (rows int, err error) {
	s.job.steps = asked
	if !s.split {
		s.job.steps |= stepSplit
	}
	s.split = true
	s.queue.submit(s)
	if err := <-s.done; err != nil || s.job.refused != 0 {
		return 0, err
	}
	return int(s.job.rows), nil
}

// Sums passes add some numbers whose sum is that of the digests of the last Hash.
func (s *Slot) Sums(add func([4]uint64)) {
	words := &s.job.sums
	for i := range sums {
		add([4]uint64{words[0][i], words[1][i], words[2][i], words[3][i]})
	}
}

// Entries returns what a successful Hash has left for a format that asks for it:
// each row's digest, and its returned cells. They lie in the slot.
func (s *Slot) Entries() (digests [][4]uint64, cells []Cell, text []byte) {
	if !s.host.format.returnsDigests {
		return nil, nil, nil
	}
	rows := int(s.job.rows)
	results := unsafe.Pointer(&s.host.data[(s.job.length+tile-1)/tile*tile])
	digests = unsafe.Slice((*[4]uint64)(results), rows)
	if columns := int(s.host.format.returnedCount); columns > 0 {
		cells = unsafe.Slice((*Cell)(unsafe.Add(results, 32*rows)), rows*columns)
	}
	return digests, cells, s.host.data[s.job.textAt:][:s.job.length]
}
