package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestDeltasUntilTheyOutweighTheBase(t *testing.T) {
	t.Parallel()
	at := newSite(t)
	var depths []int
	for n := range 8 {
		id, want := fmt.Sprint("d", n), numbered(0, 1000, "a").with(numbered(0, 220, fmt.Sprint(n, "-")))
		check(t, at.capture(id, orders(want)))
		_, depth := at.version(t, id)
		depths = append(depths, depth)
		if !at.orders(id).holds(want) {
			t.Fatalf("%s is wrong", id)
		}
		sameIdentity(t, at.orders("d0"), at.orders(id))
	}
	if !slices.Equal(depths, []int{0, 1, 2, 3, 4, 0, 1, 2}) {
		t.Fatalf("the depths are %d", depths)
	}
	want := at.answers()
	delete(want, "d1")
	delete(want, "d2")
	check(t, errors.Join(at.forget("d1", "d2"), at.compact()))
	if _, depth := at.version(t, "d4"); depth != 2 || !reflect.DeepEqual(at.answers(), want) {
		t.Fatalf("after folding two deltas, the depth is %d, or an answer has changed", depth)
	}
}

func TestDeepChainInLittleMemory(t *testing.T) {
	t.Parallel()
	const depth = 70
	at := newSite(t)
	at.memory = 16 << 10
	on := func(n int) rows { return numbered(n, 2500, "a").with(numbered(1000, 1000+n, "b")) }
	for n := range depth + 1 {
		check(t, at.capture(fmt.Sprint("d", n), orders(on(n))))
	}
	check(t, errors.Join(at.forget("d0", "d20", "d21"), at.compact()))
	check(t, at.use(Read, func(s *Store, scratch *run.Scratch) error {
		before, after := ordersVersion(s, "d35"), ordersVersion(s, "d70")
		var got Step
		err := Changes(scratch, before, after, true, func(before, after run.Row) error { got.Count(before, after); return nil })
		if len(after.chain()) != depth-2 || got != stepBetween(on(35), on(70)) {
			t.Errorf("%+v over %d runs", got, len(after.chain()))
		}
		trace := NewTrace(run.AppendKey(nil, text("1050")), true)
		for v, want := range map[*Version]string{before: "a1050", after: "b1050"} {
			if value, _, _ := run.CutCell(expect.Must(trace.In(v)).Cells); value.String() != want {
				t.Errorf("the trace has %s, want %s", value, want)
			}
		}
		if gone := expect.Must(NewTrace(run.AppendKey(nil, text("50")), false).In(after)); gone != nil {
			t.Error("the trace has a key that is gone")
		}
		return err
	}))
	if !at.orders("d70").holds(on(depth)) {
		t.Fatal("the last snapshot is wrong")
	}
}

func TestChangesReadOnlyBlocksThatHoldOne(t *testing.T) {
	t.Parallel()
	at, base := newSite(t), numbered(0, 6*4096, "a")
	check(t, errors.Join(at.capture("a", orders(base)), at.capture("b", orders(base.with(rows{"5000": "x", "5001": "x", "17000": "x"})))))
	check(t, at.use(Read, func(s *Store, scratch *run.Scratch) error {
		before, after := ordersVersion(s, "a"), ordersVersion(s, "b")
		var (
			blocks []int
			got    Step
		)
		read := before.run.Read
		before.run.Read = func(dst []byte, n int) ([]byte, error) {
			blocks = append(blocks, n)
			return read(dst, n)
		}
		count := func(before, after run.Row) error { got.Count(before, after); return nil }
		err := errors.Join(Changes(scratch, before, after, true, count), Changes(scratch, after, after, true, count))
		if got != (Step{Changed: 3}) || !slices.Equal(blocks, []int{1, 4}) || before.run.Blocks() != 6 {
			t.Errorf("%+v took blocks %d of %d", got, blocks, before.run.Blocks())
		}
		return err
	}))
}

// used returns the bytes of the pages that bbolt has allocated.
func (at site) used(t *testing.T) (size int64) {
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		return s.view(func(tx txn) error { size = tx.tx.Size(); return nil })
	}))
	return size
}

func TestUnchangedSnapshotIsSmall(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	for datasets, records := range map[int]int{1: 20_000, 2000: 2} {
		at := newSite(t)
		var tables []table
		for i := range datasets {
			tables = append(tables, table{label: fmt.Sprint("table", i), rows: numbered(i, i+records, "a")})
		}
		check(t, at.capture("first", tables...))
		for n := range 4 {
			if n == 2 { // so that there are no free pages to reuse
				check(t, at.compact())
			}
			before := at.used(t)
			check(t, at.capture(fmt.Sprint("again", n), tables...))
			if grown := at.used(t) - before; grown > 64<<10 {
				t.Errorf("%d unchanged datasets took %d bytes", datasets, grown)
			}
		}
	}
}
