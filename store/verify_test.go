package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// forge edits one entry in the run that a snapshot added, and gives the block a good checksum.
func (at site) forge(t *testing.T, id, key string, edit func(*run.Entry)) {
	var (
		p     place
		block []byte
	)
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		v := ordersVersion(s, id)
		w := run.NewWriter(v.Layout(), run.Compressed, func(_ int, b []byte) error {
			p, block = v.place, slices.Clone(b)
			return nil
		})
		var e run.Entry
		for c := v.run.Cursor(); c.Next(); {
			check(t, c.Load(&e, true))
			if keyText(e.Key) == key {
				edit(&e)
			}
			check(t, w.Append(&e))
		}
		_, err := w.Close()
		return err
	}))
	at.tamper(t, func(tx txn) error { return tx.put(p, blockKey(0), block) })
}

func TestVerifyAddsUpRecords(t *testing.T) {
	t.Parallel()
	// Each day changes key 100, removes key n-1 and adds key 499+n. A capture that
	// read only part branches off after each.
	const days = 5
	start := newSite(t)
	var ids []string
	for n := range days {
		whole, part := fmt.Sprint("d", n), fmt.Sprint("part", n)
		check(t, cmp.Or(start.capture(whole, orders(day(n))), start.capture(part, table{label: "orders", rows: day(n + 1), partial: true})))
		ids = append(ids, whole, part)
	}
	if _, depth := start.version(t, fmt.Sprint("d", days-1)); depth != days-1 {
		t.Fatalf("the chain has %d deltas", depth)
	}
	renumber := func(e *run.Entry) { e.Number += 1 << 20 }
	for n := range days {
		for _, c := range []struct {
			key  int
			edit func(*run.Entry)
			want string
		}{
			{100, func(e *run.Entry) { e.Sum[2]++ }, "its state is not the sum of its records'"},
			{100, renumber, "a record has the wrong number"},
			{499 + n, renumber, "a record has the wrong number"},
			{max(n-1, 0), renumber, "a record has the wrong number"},
		} {
			at := start.clone(t)
			at.forge(t, fmt.Sprint("d", n), fmt.Sprint(c.key), c.edit)
			// With no memory, the runs are merged two at a time.
			for _, at.memory = range []int{ampleMemory, 1} {
				var named []string
				for _, d := range expect.Must(at.verify()).Damaged {
					named = append(named, d.ID)
					if !strings.HasSuffix(d.Problems[0], c.want) {
						t.Errorf("day %d, key %d: %s: %q", n, c.key, d.ID, d.Problems)
					}
				}
				if !slices.Equal(named, ids[2*n:]) {
					t.Errorf("day %d, key %d, memory %d: verify names %q", n, c.key, at.memory, named)
				}
			}
		}
	}
	start.memory = 1
	start.mustBeSound(t)
}
