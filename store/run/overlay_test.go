package run

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// drawLayers returns runs, oldest first, and what shows of them.
func drawLayers(t *rapid.T, m *maker) (runs []*Run, top map[string]Entry) {
	top = map[string]Entry{}
	for i := range rapid.IntRange(0, 7).Draw(t, "layers") {
		n := m.IntN(60)
		if i == 0 {
			n = drawSize(t)
		}
		entries := m.distinct(n)
		for _, e := range entries {
			top[string(e.Key)] = e
		}
		runs = append(runs, &write(t, m.layout, Compressed, entries).Run)
	}
	return runs, top
}

func TestOverlay(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m, scratch := drawMaker(t), drawScratch(t, dir)
		runs, top := drawLayers(t, m)
		want := sorted(top)
		wantWalk(t, scratch.Overlay(runs, m.layout), want)

		o, at := scratch.Overlay(runs, m.layout), 0
		for _, probe := range m.distinct(20) {
			next, _ := slices.BinarySearchFunc(want, probe.Key, func(e Entry, key []byte) int { return bytes.Compare(e.Key, key) })
			at = max(at, next) // it never moves back
			if there := at < len(want) && bytes.Equal(want[at].Key, probe.Key); o.Find(probe.Key).Valid() != there {
				t.Fatalf("finding %q does not give %v", probe.Key, there)
			}
			if at < len(want) && m.IntN(2) == 0 {
				o.Next()
				at++
			}
			if at < len(want) {
				wantRow(t, o.Row, want[at])
			} else if o.Valid() {
				t.Fatal("there is an entry past the end")
			}
		}
	})
}

func TestJoin(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m, scratch := drawMaker(t), drawScratch(t, dir)
		leftRuns, left := drawLayers(t, m)
		rightRuns, right := drawLayers(t, m)
		both := maps.Clone(left)
		maps.Copy(both, right)
		want := sorted(both)
		side := func(r Row, all map[string]Entry) {
			if e, ok := all[string(want[0].Key)]; ok {
				wantRow(t, r, e)
			} else if r.Valid() {
				t.Fatalf("%q is paired with %q", r.Key(), want[0].Key)
			}
		}
		check(t, Join(scratch.Overlay(leftRuns, m.layout), scratch.Overlay(rightRuns, m.layout), func(l, r Row) error {
			side(l, left)
			side(r, right)
			want = want[1:]
			return nil
		}))
		if len(want) > 0 {
			t.Fatalf("%d keys were not visited", len(want))
		}
	})
}

func TestUnreadableIsNeverAbsent(t *testing.T) {
	t.Parallel()
	entries := make([]Entry, 3*blockEntries)
	for i := range entries {
		entries[i] = Entry{Key: binary.BigEndian.AppendUint32(nil, uint32(i)), Count: 1}
	}
	for _, memory := range []int{0, 1 << 30} {
		scratch := NewScratch(t.Context(), t.TempDir(), memory)
		for block := range 3 {
			good, bad, empty := &write(t, Layout{}, Raw, entries).Run, write(t, Layout{}, Raw, entries), &write(t, Layout{}, Raw, nil).Run
			bad.blocks[block] = nil
			for _, sides := range [][2][]*Run{{{good}, {&bad.Run}}, {{&bad.Run, empty}, {good}}, {{empty, &bad.Run, empty, empty}, {good}}} {
				err := Join(scratch.Overlay(sides[0], Layout{}), scratch.Overlay(sides[1], Layout{}), func(l, r Row) error {
					if !l.Valid() || !r.Valid() {
						t.Fatal("a key seems absent")
					}
					return nil
				})
				if !errors.Is(err, ErrCorrupt) {
					t.Fatalf("got %v", err)
				}
			}
		}
		check(t, scratch.Close())
	}
}

func TestSet(t *testing.T) {
	t.Parallel()
	number := rapid.OneOf(rapid.Uint64Range(0, 3*pageBits), rapid.Uint64Range(0, 1<<48))
	rapid.Check(t, func(t *rapid.T) {
		var set Set
		model := map[uint64]bool{}
		for range 5 {
			var change Set
			member := rapid.Bool().Draw(t, "member")
			for _, start := range rapid.SliceOfN(number, 0, 6).Draw(t, "starts") {
				for i := range rapid.SampledFrom([]uint64{1, 2, 63, 64, 65, 700}).Draw(t, "length") {
					change.Add(start + i)
					if member {
						model[start+i] = true
					} else {
						delete(model, start+i)
					}
				}
			}
			d := NewDecoder(change.Append(nil))
			d.Apply(&set, member, change.Len())
			check(t, d.Close())
			members := slices.Sorted(maps.Keys(model))
			if set.Len() != uint64(len(members)) {
				t.Fatalf("the set has %d members, want %d", set.Len(), len(members))
			}
			for _, n := range slices.Concat(members, rapid.SliceOfN(number, 5, 5).Draw(t, "probes")) {
				want, there := slices.BinarySearch(members, n)
				if rank, member := set.Rank(n); rank != uint64(want) || member != there {
					t.Fatalf("%d has rank %d, %v; want %d, %v", n, rank, member, want, there)
				}
			}
		}
	})
}

func TestJoinSkippingPassesOverOnlyWhatIsEqual(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawMaker(t)
		// As in a capture, a digest stands for its key and one version of its row.
		entry := func(key, version int) Entry {
			return Entry{Key: []byte{byte(key >> 8), byte(key)}, Count: 1, Sum: [4]uint64{uint64(key), uint64(version)}}
		}
		var sides [2][]*Run
		for i := range sides {
			for layer := range 1 + m.IntN(4) {
				var entries []Entry
				for key := range 600 {
					if layer == 0 && m.IntN(50) > 0 || m.IntN(40) == 0 {
						entries = append(entries, entry(key, layer))
					}
				}
				sides[i] = append(sides[i], &write(t, Layout{}, Raw, entries).Run)
			}
		}
		scratch := NewScratch(context.Background(), "", 1<<30)
		join := func(skipping bool) (differ []string, same, skipped uint64) {
			count := func(keys uint64) { skipped += keys }
			if !skipping {
				count = nil
			}
			check(t, JoinSkipping(scratch.Overlay(sides[0], Layout{}), scratch.Overlay(sides[1], Layout{}), count, func(l, r Row) error {
				switch {
				case l.Valid() && r.Valid() && l.SameState(r):
					same++
				case l.Valid():
					differ = append(differ, fmt.Sprint("left", *l.Sum(), r.Valid()))
				default:
					differ = append(differ, fmt.Sprint("right", *r.Sum()))
				}
				return nil
			}))
			return differ, same, skipped
		}
		want, wantSame, _ := join(false)
		if got, same, skipped := join(true); !slices.Equal(got, want) || same+skipped != wantSame || skipped == 0 {
			t.Fatalf("%d differ, %d are the same and %d skipped; want %d and %d", len(got), same, skipped, len(want), wantSame)
		}
	})
}
