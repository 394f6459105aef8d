package run

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"
)

// Scratch is the memory and the temporary files of one operation. Its sorters
// share the memory, and spill to the files when it is used up. Each sorter can be
// used by a goroutine of its own, and finished runs can be read from several.
type Scratch struct {
	ctx    context.Context
	dir    string
	budget Budget
	// roomy says that there is memory enough for slabs, and slabs has those that spills have emptied.
	roomy  bool
	slabs  sync.Pool
	common commonArena
	// fineness divides the sizes of ranges, so that a test needs few entries for many.
	fineness int
	// working counts the ranges that are being made ahead of their readers.
	working sync.WaitGroup

	// readAhead counts the bytes that cursors have claimed for blocks yet to be asked for.
	readAhead atomic.Int64

	files [maxFiles]tempFile
	// lanes deals the files out in turn.
	lanes atomic.Uint32

	mu          sync.Mutex
	limit, used int
	shrunk      bool
	sorters     []*Sorter
	// sharers use the common arena, and have not been spilled. Abandoned counts the bytes there that were released.
	sharers   []*Sorter
	abandoned int
}

// NewScratch returns scratch space of limit bytes of memory, with files in dir,
// or in the system's temporary directory. Its work stops when ctx is done.
func NewScratch(ctx context.Context, dir string, limit int) *Scratch {
	return &Scratch{ctx: ctx, dir: dir, limit: limit, fineness: 1, roomy: limit >= 8*slabBytes}
}

// Another returns scratch space like s, that can be closed before it.
func (s *Scratch) Another() *Scratch {
	return NewScratch(s.ctx, s.dir, s.currentLimit()).Within(s.budget)
}

func (s *Scratch) currentLimit() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limit
}

// Close removes the files, and with them every run that was written there.
func (s *Scratch) Close() error {
	s.working.Wait()
	for _, sorter := range s.sorters {
		sorter.Release()
	}
	s.sorters = nil
	s.sharers = nil
	s.common.rest = nil
	return s.closeFiles()
}

// An Extent is where a block lies in a file.
type Extent struct {
	Offset int64
	Size   int
	CRC    uint32
}

// Checksum continues a CRC-32C.
func Checksum(crc uint32, data []byte) uint32 {
	return crc32.Update(crc, crc32.MakeTable(crc32.Castagnoli), data)
}

// A ReaderAt is a file that holds blocks.
type ReaderAt interface {
	ReadAt(p []byte, offset int64) (int, error)
}

// InFile returns a run whose blocks lie at the given extents of f.
func InFile(index Index, f ReaderAt, extents []Extent) *Run {
	return &Run{Index: index, Read: func(dst []byte, n int) ([]byte, error) { return extents[n].read(dst, f) }}
}

func (at Extent) read(dst []byte, f ReaderAt) ([]byte, error) {
	start := len(dst)
	dst = slices.Grow(dst, at.Size)[:start+at.Size]
	if read, err := f.ReadAt(dst[start:], at.Offset); read < at.Size {
		return nil, fmt.Errorf("read a block: %w", err)
	}
	if Checksum(0, dst[start:]) != at.CRC {
		return nil, corrupt("a block fails its checksum")
	}
	return dst, nil
}

// makeRoom spills sorters until the rest fit: those that share slabs, and then the fullest. The caller holds mu.
func (s *Scratch) makeRoom() error {
	for s.used > s.limit && len(s.sharers) > 0 {
		oldest := s.sharers[0]
		s.sharers = s.sharers[1:]
		if oldest.spillable() == 0 {
			continue
		}
		if err := oldest.spill(); err != nil {
			return err
		}
	}
	for s.used > s.limit {
		fullest := slices.MaxFunc(s.sorters, func(a, b *Sorter) int { return a.spillable() - b.spillable() })
		if fullest.spillable() == 0 {
			return nil
		}
		if err := fullest.spill(); err != nil {
			return err
		}
	}
	return nil
}

// Fitting returns how many of the leading runs may be read at once. Two always may.
func (s *Scratch) Fitting(runs []*Run) (n int) {
	return fittingChains(chainsOf(runs), s.currentLimit())
}

// fittingChains is Fitting for a given limit. Chains in memory take no more of it.
func fittingChains(chains []chain, limit int) int {
	runs, need := 0, 0
	for n, c := range chains {
		if r := runOf(c); r != nil {
			runs++
			need += r.peak
		}
		if runs > 2 && need > limit/4 {
			return n
		}
	}
	return len(chains)
}

// narrow combines neighbouring chains until a block of each run fits in a part of limit.
func narrow(chains []chain, limit int, combine func([]chain) (*tempRun, error)) ([]chain, error) {
	for fittingChains(chains, limit) < len(chains) {
		var fewer []chain
		for len(chains) > 0 {
			group := chains[:fittingChains(chains, limit)]
			for len(group) > 1 && runOf(group[len(group)-1]) == nil {
				group = group[:len(group)-1]
			}
			chains = chains[len(group):]
			if len(group) == 1 {
				fewer = append(fewer, group[0])
				continue
			}
			r, err := combine(group)
			if err != nil {
				return nil, err
			}
			fewer = append(fewer, r)
		}
		chains = fewer
	}
	return chains, nil
}

// Overlay lays runs over each other, the oldest first. Of their cells, only
// those that l has are sure to be there.
func (s *Scratch) Overlay(runs []*Run, l Layout) *Overlay {
	runs, err := s.layers(runs, l)
	if err != nil {
		return &Overlay{err: err}
	}
	return s.open(runs, l)
}

// layers returns runs that give the same overlay, and are few enough to be read at once.
func (s *Scratch) layers(runs []*Run, l Layout) ([]*Run, error) {
	if l.Cells != NoCells {
		if err := s.budget.CheckEntries(runs); err != nil {
			return nil, err
		}
	}
	// The oldest is usually far the largest, so it is left where it is.
	keep := min(len(runs), 1)
	rest, err := narrow(chainsOf(runs[keep:]), s.currentLimit(), func(group []chain) (*tempRun, error) {
		return s.flatten(runsOf(group), l)
	})
	return slices.Concat(runs[:keep], runsOf(rest)), err
}

func (s *Scratch) open(runs []*Run, l Layout) *Overlay {
	cursors := make([]*Cursor, len(runs))
	for i, r := range runs {
		cursors[len(runs)-1-i] = r.Cursor()
	}
	if len(runs) > 0 && l.Cells == CellValues {
		cursors[len(runs)-1] = s.cursorAhead(runs[0])
	}
	return newOverlay(cursors)
}

// Excerpt returns a run of the entries of from that have the keys of some others.
func (s *Scratch) Excerpt(from, keys *Overlay, l Layout) (*Run, error) {
	r, err := s.write(l, func(w *Writer) error {
		for keys.Next() && from.Err() == nil {
			if row := from.Find(keys.Key()); row.Valid() {
				if err := w.Copy(row, row.Number()); err != nil {
					return err
				}
			}
		}
		return cmp.Or(keys.Err(), from.Err())
	})
	if err != nil {
		return nil, err
	}
	return &r.Run, nil
}
