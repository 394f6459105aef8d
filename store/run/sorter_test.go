package run

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawScratch(t *rapid.T, dir string) *Scratch {
	s := NewScratch(context.Background(), dir, rapid.SampledFrom([]int{0, 30_000, 500_000, 1 << 30}).Draw(t, "memory"))
	s.fineness = rapid.SampledFrom([]int{1, 100, 1000}).Draw(t, "fineness")
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// folded is what a sorter should make of entries.
func folded(l Layout, entries []Entry) []Entry {
	byKey := map[string]Entry{}
	for _, e := range entries {
		all, seen := byKey[string(e.Key)]
		if !seen {
			e.Cells = bytes.Clone(e.Cells)
			byKey[string(e.Key)] = e
			continue
		}
		all.Count, all.Position = all.Count+e.Count, min(all.Position, e.Position)
		all.Sum.Add(&e.Sum)
		if l.Cells == CellDigests {
			var cells []byte
			for i := range l.Width {
				sum := SumAt(all.Cells, i)
				sum.Add(new(SumAt(e.Cells, i)))
				cells = AppendSum(cells, &sum)
			}
			all.Cells = cells
		} else {
			all.Cells = append(all.Cells, e.Cells...)
		}
		byKey[string(e.Key)] = all
	}
	return sorted(byKey)
}

func drawInput(t *rapid.T, m *maker) []Entry {
	entries := make([]Entry, drawSize(t))
	for i := range entries {
		entries[i] = m.entry(1)
	}
	switch rapid.SampledFrom([]string{"shuffled", "in order", "in order with repeats", "in order at first"}).Draw(t, "order") {
	case "in order":
		return folded(m.layout, entries)
	case "in order with repeats":
		slices.SortStableFunc(entries, func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
	case "in order at first":
		cut := len(entries) * 9 / 10
		return append(folded(m.layout, entries[:cut]), entries[cut:]...)
	}
	return entries
}

func TestSortersShareScratch(t *testing.T) {
	t.Parallel()
	dir, spilled, narrowed := t.TempDir(), 0, 0
	rapid.Check(t, func(t *rapid.T) {
		scratch, batch := drawScratch(t, dir), rapid.SampledFrom([]int{150, 1000, 5000}).Draw(t, "batch")
		var (
			sorters []*Sorter
			inputs  [][]Entry
		)
		for range rapid.IntRange(1, 3).Draw(t, "sorters") {
			m := drawMaker(t)
			sorters, inputs = append(sorters, scratch.NewSorter(m.layout)), append(inputs, drawInput(t, m))
		}
		for start := 0; start < 9000; start += batch {
			for i, s := range sorters {
				for j := start; j < min(start+batch, len(inputs[i])); j++ {
					check(t, s.Append(&inputs[i][j]))
				}
				check(t, s.Flush())
				if scratch.used > scratch.limit {
					t.Fatalf("%d bytes are in use", scratch.used)
				}
			}
		}
		for i, s := range sorters {
			runs, want := len(runsOf(s.chains)), folded(s.Layout(), inputs[i])
			for range 2 {
				stream, err := s.Stream()
				check(t, err)
				wantWalk(t, Walk(stream), want)
			}
			spilled, narrowed = spilled+runs, narrowed+runs-len(runsOf(s.chains))
			s.Release()
		}
		if scratch.used != 0 {
			t.Fatalf("%d bytes were not given back", scratch.used)
		}
	})
	if left, err := os.ReadDir(dir); spilled == 0 || narrowed == 0 || len(left) > 0 || err != nil {
		t.Fatalf("%d spills, %d narrowed, %d files left, %v", spilled, narrowed, len(left), err)
	}
}

func TestSorterMergesRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m := drawMaker(t)
		m.regular = true
		s := drawScratch(t, dir).NewSorter(m.layout)
		var all []Entry
		for range rapid.IntRange(0, 7).Draw(t, "runs") {
			entries := m.distinct(m.IntN(200))
			all = append(all, entries...)
			s.AddRun(&write(t, m.layout, Compressed, entries).Run)
		}
		stream, err := s.Stream()
		check(t, err)
		wantWalk(t, Walk(stream), folded(m.layout, all))
	})
}

func TestEmptyKeyRepeats(t *testing.T) {
	s := NewScratch(t.Context(), "", 1<<20).NewSorter(Layout{})
	check(t, errors.Join(s.Append(&Entry{Count: 1}), s.Append(&Entry{Count: 1})))
	stream, err := s.Stream()
	check(t, err)
	wantWalk(t, Walk(stream), []Entry{{Count: 2}})
}

func TestSorterErrors(t *testing.T) {
	t.Parallel()
	drain := func(scratch *Scratch, n, size int, between func()) error {
		defer func() { check(t, scratch.Close()) }()
		s, e := scratch.NewSorter(Layout{Cells: Payload}), Entry{Key: []byte("k"), Count: 1, Cells: make([]byte, size)}
		for range n {
			if err := errors.Join(s.Append(&e), s.Flush()); err != nil {
				return err
			}
		}
		between()
		stream, err := s.Stream()
		if err == nil {
			_, err = stream()
		}
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	damaged := NewScratch(t.Context(), t.TempDir(), 0)
	for want, err := range map[error]error{
		ErrCrowdedKey:    drain(NewScratch(t.Context(), "", 1<<30), 5, maxEntryBytes/4, runtime.Gosched),
		os.ErrNotExist:   drain(NewScratch(t.Context(), t.TempDir()+"/absent", 0), 1, 1, runtime.Gosched),
		context.Canceled: drain(NewScratch(ctx, "", 1<<30), 1, 1, cancel),
		ErrCorrupt: drain(damaged, 1, 100, func() {
			check(t, damaged.flush())
			_, err := damaged.sorters[0].chains[0].(*tempRun).blocks[0].file.WriteAt([]byte{1}, 50)
			check(t, err)
		}),
	} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// overflowing returns a sorter whose entries, in order, have outgrown the memory.
func overflowing(t *testing.T) (*Sorter, []Entry) {
	scratch := NewScratch(t.Context(), t.TempDir(), 1<<20)
	t.Cleanup(func() { check(t, scratch.Close()) })
	s := scratch.NewSorter(Layout{Cells: Payload})
	entries := ascending(0, 8*blockEntries, "first")
	appendAll(t, s, entries)
	if !s.overflowing.Load() || s.size == 0 {
		t.Fatal("it has not overflowed")
	}
	return s, entries
}

func ascending(from, to uint64, cells string) (entries []Entry) {
	for i := from; i < to; i++ {
		entries = append(entries, Entry{Key: binary.BigEndian.AppendUint64(nil, i), Count: 1, Sum: [4]uint64{i}, Cells: []byte(cells)})
	}
	return entries
}

func appendAll(t rapid.TB, s *Sorter, entries []Entry) {
	for i := range entries {
		check(t, s.Append(&entries[i]))
	}
	check(t, s.Flush())
}

func TestSorterThatOverflowed(t *testing.T) {
	t.Parallel()
	const end = 8 * blockEntries
	for name, c := range map[string]struct {
		// Another sorter takes the memory, if crowded is set, before more is added.
		crowded bool
		more    []Entry
		spills  bool
	}{
		"stays in order":                {more: ascending(end, end+10, "later")},
		"goes out of order":             {more: ascending(end-5, end+5, "later")},
		"goes out of order and spills":  {more: ascending(end-5, 2*end, "later"), spills: true},
		"is spilled and stays in order": {crowded: true, more: ascending(end, 2*end, "later"), spills: true},
		"is spilled and loses order":    {crowded: true, more: ascending(5, end, "later"), spills: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, entries := overflowing(t)
			if c.crowded {
				appendAll(t, s.scratch.NewSorter(s.layout), ascending(0, 2*blockEntries, "other"))
			}
			appendAll(t, s, c.more)
			if spilled := runOf(s.chains[0]) != nil; spilled != c.spills {
				t.Fatalf("spilled is %v", spilled)
			}
			want := folded(s.layout, append(entries, c.more...))
			for range 2 {
				stream, err := s.Stream()
				check(t, err)
				wantWalk(t, Walk(stream), want)
			}
		})
	}
}

func TestReleasedSorterIsNotEmpty(t *testing.T) {
	s, _ := overflowing(t)
	s.Release()
	if _, err := s.Stream(); !errors.Is(err, ErrReleased) || s.scratch.used != 0 {
		t.Fatalf("got %v, with %d bytes in use", err, s.scratch.used)
	}
}

// The sizes are those at which sorting and gathering use several cores.
func TestSorterOnSeveralCores(t *testing.T) {
	t.Parallel()
	const keys = 1 << 16
	random := rand.New(rand.NewPCG(1, 2))
	entries := make([]Entry, 2*keys)
	for i := range entries {
		key, cells := random.Uint64N(keys), binary.AppendUvarint(nil, uint64(i))
		switch {
		case i%10 == 0: // one key is longer than a stretch
			key = keys / 2
		case key < 1000: // and one stretch is larger than a block
			cells = bytes.Repeat(cells, 500)
		}
		entries[i] = Entry{Key: binary.BigEndian.AppendUint64(nil, key), Count: 1, Sum: [4]uint64{uint64(i)}, Cells: cells}
	}
	scratch := NewScratch(t.Context(), "", 1<<30)
	t.Cleanup(func() { check(t, scratch.Close()) })
	s := scratch.NewSorter(Layout{Cells: Payload})
	appendAll(t, s, entries)
	stream, err := s.Stream()
	check(t, err)
	wantWalk(t, Walk(stream), folded(s.layout, entries))
}
