package run

import (
	"errors"
	"fmt"
	"math/bits"
)

// A Budget is the memory of a whole operation, in bytes. Most data can spill to a
// file, and a budget refuses what cannot. Zero refuses nothing.
type Budget int64

// leastBudget is about what a process takes whatever it does. A smaller budget
// spills sooner, and refuses no more than this one.
const leastBudget = 64 << 20

// Bytes returns the memory that b allows.
func (b Budget) Bytes() int64 { return max(int64(b), leastBudget) }

// Allows reports whether b is enough for work that needs so many bytes.
func (b Budget) Allows(needs int64) bool { return b == 0 || needs <= b.Bytes() }

// Require returns a [MemoryError] about what is described, unless b allows it.
func (b Budget) Require(needs int64, format string, args ...any) error {
	if b.Allows(needs) {
		return nil
	}
	return &MemoryError{What: fmt.Sprintf(format, args...), Needs: needs}
}

// ErrMemory is the kind of every [MemoryError].
var ErrMemory = errors.New("not enough memory is allowed")

// A MemoryError refuses something that has to be in memory at once.
type MemoryError struct {
	What string
	// Needs is the least budget that could do.
	Needs int64
}

func (e *MemoryError) Unwrap() error { return ErrMemory }

// Error rounds the advice up, since what comes next may be a little larger.
func (e *MemoryError) Error() string {
	mib := int64(1) << bits.Len64(uint64(e.Needs-1)>>20)
	advice := fmt.Sprintf("%dMiB", mib)
	if mib >= 1024 {
		advice = fmt.Sprintf("%dGiB", mib>>10)
	}
	return fmt.Sprintf("%s does not fit in the memory allowed; give --memory %s or more", e.What, advice)
}

// These factors come from the peaks that the memory section of tests/bench finds.
const (
	// entryFactor is the budget needed for each byte of the largest entry. To list a
	// change, both sides are read, unpacked, spooled and printed.
	entryFactor = 32
	// cellCost is what each of its cells takes besides, once the two sides are parsed.
	cellCost = 384
	// indexFactor is the budget needed for each byte of a stored run's index.
	indexFactor = 12
)

// EntryNeeds returns the budget that it takes to store and compare an entry with
// so many bytes of key and cells.
func EntryNeeds(bytes int) int64 { return entryFactor * int64(bytes) }

// Within makes s refuse what does not fit in an operation's budget, and returns s.
func (s *Scratch) Within(b Budget) *Scratch {
	s.budget = b
	return s
}

// Budget returns what Within was given.
func (s *Scratch) Budget() Budget { return s.budget }

// Shrink makes the sorters that share memory with s keep to a quarter of it from
// now on, to leave the rest for the copies that a long row needs.
func (s *Sorter) Shrink() error {
	s.scratch.mu.Lock()
	defer s.scratch.mu.Unlock()
	s.scratch.shrink()
	return s.scratch.makeRoom()
}

func (s *Scratch) shrink() {
	if !s.shrunk {
		s.shrunk = true
		s.limit /= 4
	}
}

// largestEntry returns a size that the run's largest entry is sure to reach.
func (x *Index) largestEntry() int {
	const columnBytes = blockEntries * (32 + 5*8) // the most that sums and numbers take in a block
	return max(x.peak/2-blockBytes-columnBytes, 0)
}

// CheckEntries refuses runs that were written under a larger budget than b, and need it.
func (b Budget) CheckEntries(runs []*Run) error {
	largest := 0
	for _, r := range runs {
		largest = max(largest, r.largestEntry())
	}
	return b.Require(EntryNeeds(largest), "a record of over %d MiB", largest>>20)
}

// checkFolded refuses the rows of one key, with so many bytes and cells between them.
func (b Budget) checkFolded(bytes int, cells uint64) error {
	needs := EntryNeeds(bytes) + cellCost*int64(cells)
	if b.Allows(needs) {
		return nil
	}
	return &MemoryError{What: "a record of very many rows that share one key, with their values,", Needs: needs}
}

// longKey is the length from which keys weigh on an index.
const longKey = 256

// indexBytes estimates what b will add to the index of a stored run, which holds
// one whole key for each block.
func indexBytes(b *Block) int64 {
	keys := int64(len(b.keys.data))
	average := keys / int64(b.Len())
	if average < longKey {
		return 0
	}
	return min(keys, average*(keys+int64(len(b.cells.data)))/blockBytes)
}
