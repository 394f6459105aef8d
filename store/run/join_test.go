package run

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/pipewhy/pwhist/tests/expect"
)

// sharedRun is write for a run that several cores read.
func sharedRun(t rapid.TB, l Layout, entries []Entry) *Run {
	return write(t, l, Compressed, entries).exclusive()
}

// A visited key has the zero Entry for a side that lacks it.
type visited struct{ before, after Entry }

func (v *visited) equal() bool {
	return v.before.Count == 1 && v.after.Count == 1 && v.before.Sum == v.after.Sum
}

// joined is what a join should visit, in order.
func joined(layers [][]Entry, after []Entry) []visited {
	byKey := map[string]visited{}
	for _, e := range slices.Concat(layers...) {
		byKey[string(e.Key)] = visited{before: e}
	}
	for _, e := range after {
		byKey[string(e.Key)] = visited{byKey[string(e.Key)].before, e}
	}
	keys := make([]string, 0, len(byKey))
	for key := range byKey {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	all := make([]visited, len(keys))
	for i, key := range keys {
		all[i] = byKey[key]
	}
	return all
}

func wantSide(t rapid.TB, r Row, want Entry) {
	if r.Valid() || want.Key != nil {
		wantRow(t, r, want)
	}
}

func TestJoinVisitsWhatDiffers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	skippedInAll := uint64(0)
	rapid.Check(t, func(t *rapid.T) {
		m := drawMaker(t)
		layers := [][]Entry{m.distinct(drawSize(t))}
		for range rapid.IntRange(0, 5).Draw(t, "deltas") {
			layers = append(layers, m.distinct(m.IntN(300)))
		}
		var runs []*Run
		for _, entries := range layers {
			runs = append(runs, sharedRun(t, m.layout, entries))
		}
		var input []Entry
		for _, v := range joined(layers, nil) {
			if v.before.Count > 0 && m.IntN(20) > 0 {
				input = append(input, v.before)
			}
		}
		for range m.IntN(100) {
			input = append(input, m.entry(1))
		}
		if rapid.Bool().Draw(t, "shuffled") {
			m.Shuffle(len(input), func(a, b int) { input[a], input[b] = input[b], input[a] })
		}
		s := drawScratch(t, dir).NewSorter(m.layout)
		for chunk := range slices.Chunk(input, 400) {
			appendAll(t, s, chunk)
		}

		want := joined(layers, folded(m.layout, input))
		var skipped func(uint64)
		if rapid.Bool().Draw(t, "skips") {
			skipped = func(keys uint64) {
				if slices.ContainsFunc(want[:keys], func(v visited) bool { return !v.equal() }) {
					t.Fatal("a key that differs was skipped")
				}
				want = want[keys:]
				skippedInAll += keys
			}
		}
		visit := func(before, after Row) error {
			v := want[0]
			want = want[1:]
			wantSide(t, after, v.after)
			if before.Valid() && after.Valid() && before.SameState(after) {
				if before.Number() != v.before.Number {
					t.Fatalf("got the number %d, want %d", before.Number(), v.before.Number)
				}
			} else {
				wantSide(t, before, v.before)
			}
			return nil
		}
		if rapid.Bool().Draw(t, "against runs") {
			check(t, s.JoinRuns(runs, m.layout, skipped, visit))
		} else {
			other := s.scratch.NewSorter(m.layout)
			for _, v := range slices.Backward(joined(layers, nil)) {
				check(t, other.Append(&v.before))
			}
			check(t, s.JoinSorter(other, skipped, visit))
		}
		if len(want) > 0 {
			t.Fatalf("%d keys were left out", len(want))
		}
	})
	if skippedInAll == 0 {
		t.Error("nothing was ever skipped")
	}
}

func TestJoinTakesNoUnreadEntryForAbsent(t *testing.T) {
	t.Parallel()
	l := Layout{Cells: Payload}
	entries := ascending(0, 4*blockEntries, "cells")
	sound := sharedRun(t, l, entries)
	damaged := &Run{Index: sound.Index, Read: func(dst []byte, n int) ([]byte, error) {
		if n == 2 {
			return nil, ErrCorrupt
		}
		return sound.Read(dst, n)
	}}
	scratch := within(t, 1<<30, 0)
	scratch.fineness = 100
	s := scratch.NewSorter(l)
	appendAll(t, s, entries)
	err := s.JoinRuns([]*Run{damaged}, l, nil, func(before, after Row) error {
		if !before.Valid() || !after.Valid() {
			return errors.New("a key seems to be on one side only")
		}
		return nil
	})
	if !errors.Is(err, ErrCorrupt) {
		t.Fatal(err)
	}
}

func TestJoinLeavesDamagedValuesToWhoeverReadsThem(t *testing.T) {
	l := Layout{Cells: CellValues, Width: 1}
	before := write(t, l, Compressed, ascending(0, 1, string(AppendCell(nil, text("old")))))
	before.blocks[0] = append(before.blocks[0], 0)
	s := within(t, 1<<20, 0).NewSorter(l)
	var got error
	check(t, s.JoinRuns([]*Run{&before.Run}, l, nil, func(before, _ Row) error {
		_, got = before.Cells()
		return nil
	}))
	if !errors.Is(got, ErrCorrupt) {
		t.Fatalf("got %v", got)
	}
}

// Keys that agree in all that an index holds of them give no place for a cut.
func TestSorterOfKeysThatDifferLate(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	entries := make([]Entry, 3000)
	for i := range entries {
		entries[i] = Entry{Key: longKeyOf(random.IntN(2000), longKey), Count: 1, Sum: [4]uint64{uint64(i)}}
	}
	for _, limit := range []int{200_000, 1 << 30} {
		s := within(t, limit, 0).NewSorter(Layout{})
		for chunk := range slices.Chunk(entries, 300) {
			appendAll(t, s, chunk)
		}
		wantWalk(t, Walk(expect.Must(s.Stream())), folded(Layout{}, entries))
		if s.scratch.newCutter(s.chains) != nil {
			t.Error("they would be read as one range")
		}
	}
}

func TestWhatIsWrittenDependsOnNeitherCoresNorMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	l := Layout{Cells: CellValues, Width: 7}
	m := &maker{Rand: rand.New(rand.NewPCG(5, 6)), layout: l, keys: 2, spread: 50_000, regular: true}
	shuffled := make([]Entry, 12_000)
	for i := range shuffled {
		shuffled[i] = m.entry(1)
	}
	inOrder := folded(l, shuffled)
	want := write(t, l, Compressed, inOrder)
	for _, cores := range []int{1, 3, 64} {
		runtime.GOMAXPROCS(cores)
		for _, limit := range []int{2 << 20, 1 << 30} {
			for _, input := range [][]Entry{shuffled, inOrder} {
				scratch := within(t, limit, 0)
				scratch.fineness = cores
				s := scratch.NewSorter(l)
				for chunk := range slices.Chunk(input, 100+10*cores) {
					appendAll(t, s, chunk)
				}
				var blocks [][]byte
				w := NewWriter(l, Compressed, func(_ int, block []byte) error {
					blocks = append(blocks, bytes.Clone(block))
					return nil
				})
				check(t, w.Drain(expect.Must(s.Stream())))
				index := expect.Must(w.Close())
				if !slices.EqualFunc(blocks, want.blocks, bytes.Equal) || !bytes.Equal(index.Append(nil), want.Append(nil)) {
					t.Errorf("%d cores and %d bytes gave another run", cores, limit)
				}
			}
		}
	}
}

func TestSortersOnGoroutinesOfTheirOwn(t *testing.T) {
	t.Parallel()
	l := Layout{Cells: Payload}
	scratch := within(t, 300_000, 0)
	var wg sync.WaitGroup
	for n := range uint64(4) {
		wg.Go(func() {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				entries := ascending(0, 6000, fmt.Sprint("sorter ", n))
				if n%2 == 0 {
					slices.Reverse(entries)
				}
				s := scratch.NewSorter(l)
				defer s.Release()
				for chunk := range slices.Chunk(entries, 200) {
					appendAll(t, s, chunk)
				}
				wantWalk(t, Walk(expect.Must(s.Stream())), folded(l, entries))
			})
		})
	}
	wg.Wait()
	expect.Equal(t, scratch.used, 0)
}

// A block that was prepared before a spill, and is added after it, shares a slab with some that went.
func TestSpillsRecycleOnlyWhatTheyWrote(t *testing.T) {
	t.Parallel()
	l := Layout{Cells: Payload}
	scratch := within(t, slabBytes+slabBytes/2, 0)
	scratch.roomy = true
	s := scratch.NewSorter(l)
	var (
		entries []Entry
		waiting []*Block
	)
	for n := range uint64(400) {
		var b Block
		for _, e := range ascending(10*(400-n), 10*(400-n)+10, fmt.Sprintf("%10000d", n)) {
			b.Append(&e)
			entries = append(entries, e)
		}
		waiting = append(waiting, s.Prepare(&b))
		if len(waiting) > 5 {
			check(t, s.Add(waiting[0]))
			waiting = waiting[1:]
		}
	}
	for _, b := range waiting {
		check(t, s.Add(b))
	}
	expect.Equal(t, len(runsOf(s.chains)), 3)
	wantWalk(t, Walk(expect.Must(s.Stream())), folded(l, entries))
}
