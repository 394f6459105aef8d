package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// marker returns short text that nothing else holds and that does not compress.
func marker(name string) string { return fmt.Sprintf("%016x", sumOf(name, "marker")[0]) }

// decoded returns every key and value in the store, decompressed, and every entry
// of every run, whether or not anything refers to it.
func (at site) decoded(t *testing.T) []byte {
	var (
		all   []byte
		runs  []uint64
		visit func(tx txn, p place) error
	)
	visit = func(tx txn, p place) error {
		return tx.each(p, "", func(key, sealed []byte) error {
			all = append(all, key...)
			if sealed == nil {
				var n uint64
				if _, err := fmt.Sscanf(string(key), "%x", &n); err == nil && p == shop.in(runsBucket) {
					runs = append(runs, n)
				}
				return visit(tx, p.in(string(key)))
			}
			all = append(append(all, sealed...), run.NewDecoder(sealed).Bytes()...)
			if d, err := unsealRecord[Dataset](p, key, sealed); err == nil {
				all = append(all, d.Keys.Example...)
			}
			return nil
		})
	}
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		err := s.view(func(tx txn) error { return visit(tx, "") })
		for _, n := range runs {
			v := expect.Must(s.readHead(shop, n))
			c := v.run.Cursor()
			for all = append(all, v.Keys.Example...); c.Next(); {
				all = append(append(all, c.Key()...), expect.Must(c.Cells())...)
			}
			err = errors.Join(err, c.Err())
		}
		return err
	}))
	return all
}

func TestCompactErases(t *testing.T) {
	t.Parallel()
	key, value, base := marker("key"), marker("value"), numbered(0, 200, "a")
	secret := base.with(rows{key: "x", "7": value})
	capture := func(at site, tables ...table) (err error) {
		for i, tb := range tables {
			err = errors.Join(err, at.capture(fmt.Sprint("s", i), tb))
		}
		return err
	}
	type scenario struct {
		tables []table
		drop   func(site) error
		gone   []string
	}
	forget := func(ids ...string) func(site) error { return func(at site) error { return at.forget(ids...) } }
	thin := func(level compare.Level, id string) func(site) error {
		return func(at site) error { return at.thin(level, id) }
	}
	plain, both := orders(base), []string{key, value}
	for name, c := range map[string]scenario{
		"base":             {[]table{orders(secret), plain, plain}, forget("s0"), both},
		"middle delta":     {[]table{plain, orders(secret), plain}, forget("s1"), both},
		"head":             {[]table{plain, orders(secret)}, forget("s1"), both},
		"everything":       {[]table{orders(secret)}, forget("s0"), []string{key, value, "orders", testScope}},
		"partial read":     {[]table{plain, {"orders", secret, true}, plain}, forget("s1"), both},
		"under a partial":  {[]table{orders(secret), {"orders", base, true}}, forget("s0"), both},
		"retired key":      {[]table{orders(secret), orders(numbered(0, 200, "b")), plain, plain}, forget("s0"), both},
		"dataset":          {[]table{{marker("label"), secret, false}, plain}, forget("s0"), []string{key, value, marker("label")}},
		"base to record":   {[]table{orders(secret), plain}, thin(compare.Record, "s0"), []string{value}},
		"head to record":   {[]table{plain, orders(secret)}, thin(compare.Record, "s1"), []string{value}},
		"base to dataset":  {[]table{orders(secret), plain}, thin(compare.Dataset, "s0"), both},
		"delta to dataset": {[]table{plain, orders(secret), plain}, thin(compare.Dataset, "s1"), both},
	} {
		t.Run(name, func(t *testing.T) {
			at := newSite(t)
			check(t, errors.Join(capture(at, c.tables...), c.drop(at)))
			want, before := at.answers(), at.decoded(t)
			check(t, at.compact())
			for _, word := range c.gone {
				if !bytes.Contains(before, []byte(word)) {
					t.Fatalf("%s was never there", word)
				}
				if bytes.Contains(at.decoded(t), []byte(word)) || bytes.Contains(at.bytes(), []byte(word)) {
					t.Fatalf("%s is still there", word)
				}
			}
			at.mustBeSound(t)
			if !reflect.DeepEqual(at.answers(), want) {
				t.Fatal("the answers have changed")
			}
		})
	}
}

// Free pages keep what was deleted, which decoding cannot show.
func TestCompactErasesFreePages(t *testing.T) {
	t.Parallel()
	at, words := newSite(t), []string{marker("id"), marker("key"), marker("value")}
	check(t, errors.Join(at.capture(words[0], orders(rows{words[1]: words[2]})), at.capture("b", orders(rows{"1": "x"})), at.forget(words[0])))
	before := at.bytes()
	check(t, at.compact())
	for _, word := range words {
		if was, is := bytes.Contains(before, []byte(word)), bytes.Contains(at.bytes(), []byte(word)); !was || is {
			t.Errorf("%s was there: %v, and is: %v", word, was, is)
		}
	}
}

func TestTurnoverCostsNothingOnceForgotten(t *testing.T) {
	t.Parallel()
	at := newSite(t)
	var ids []string
	for n := range 30 {
		ids = append(ids, fmt.Sprint("d", n))
		check(t, at.capture(ids[n], orders(numbered(100*n, 100*n+100, "a"))))
	}
	retired := func() (runs int, keys uint64) {
		check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
			known, _ := s.readRegistry(shop, 0)
			for _, n := range known["1orders"].Lineages[0].Retired {
				runs, keys = runs+1, keys+expect.Must(s.readHead(shop, n)).run.Entries
			}
			return nil
		}))
		return runs, keys
	}
	if runs, keys := retired(); runs > 6 || keys < 2800 {
		t.Fatalf("%d keys are retired, in %d runs", keys, runs)
	}
	forgotten := at.orders("d1")
	check(t, errors.Join(at.forget(ids[1:29]...), at.compact()))
	if _, keys := retired(); keys > 100 {
		t.Fatalf("%d keys are still retired", keys)
	}
	check(t, at.capture("back", orders(numbered(0, 200, "b"))))
	back := at.orders("back")
	sameIdentity(t, at.orders("d0"), back)
	if back.Generation != forgotten.Generation || back.Numbers["100"] <= 3000 {
		t.Fatalf("a forgotten key has number %d, in generation %d", back.Numbers["100"], back.Generation)
	}
}

// A model is what a store should hold.
type model struct {
	site
	random *rand.Rand
	now    rows
	rows   map[string]rows
	// first has each snapshot as it was first read, and owners the key of each number ever given.
	first  map[string]reading
	owners map[uint64]string
}

func (m *model) step(t *testing.T, id string) {
	ids := slices.Sorted(maps.Keys(m.rows))
	switch op := m.random.IntN(10); {
	case op < 6 || len(ids) == 0:
		m.capture(t, id)
	case op == 6:
		check(t, m.thin(compare.Dataset+compare.Level(m.random.IntN(2)), ids[m.random.IntN(len(ids))]))
	case op == 7:
		check(t, m.compact())
	default:
		id := ids[m.random.IntN(len(ids))]
		check(t, m.forget(id))
		delete(m.rows, id)
	}
}

func (m *model) capture(t *testing.T, id string) {
	m.now = maps.Clone(m.now)
	for range []int{0, 3, 10, 150}[m.random.IntN(4)] {
		if key := fmt.Sprint(m.random.IntN(250)); m.random.IntN(3) == 0 {
			delete(m.now, key)
		} else {
			m.now[key] = fmt.Sprint(m.random.IntN(3))
		}
	}
	tb := orders(m.now)
	tb.partial = m.random.IntN(4) == 0
	if tb.partial {
		tb.rows = tb.rows.with(numbered(300, 300+m.random.IntN(5), id))
		maps.DeleteFunc(tb.rows, func(key, _ string) bool { return strings.HasSuffix(key, id[len(id)-1:]) })
	}
	check(t, m.site.capture(id, tb))
	got := m.orders(id)
	for key, number := range got.Numbers {
		if owner, given := m.owners[number]; given && owner != key {
			t.Fatalf("%s has the number of %s", key, owner)
		}
		m.owners[number] = key
	}
	for other := range m.rows {
		old := m.orders(other)
		sameIdentity(t, old, got)
		if old.Retained > compare.Dataset && old.Generation != got.Generation {
			t.Fatal("a new generation started without damage")
		}
	}
	m.rows[id], m.first[id] = tb.rows, got
}

func stepBetween(before, after rows) (s Step) {
	for key, value := range after {
		if old, was := before[key]; !was {
			s.Added++
		} else if old != value {
			s.Changed++
		}
	}
	s.Removed = uint64(len(before)) + s.Added - uint64(len(after))
	return s
}

// compare checks every snapshot and every pair of them.
func (m *model) compare(t *testing.T) {
	m.mustBeSound(t)
	all := m.answers()
	if !slices.Equal(all.ids(), slices.Sorted(maps.Keys(m.rows))) {
		t.Fatalf("the store has %q", all.ids())
	}
	for id, want := range m.rows {
		if got := all[id]["orders"]; !got.holds(want) || got.Retained > compare.Dataset && !maps.Equal(got.Numbers, m.first[id].Numbers) {
			t.Fatalf("%s has changed", id)
		}
	}
	maps.DeleteFunc(all, func(_ string, r map[string]reading) bool { return r["orders"].Retained == compare.Dataset })
	check(t, m.use(Read, func(s *Store, scratch *run.Scratch) error {
		for a := range all {
			for b := range all {
				var got Step
				before, after, want := ordersVersion(s, a), ordersVersion(s, b), stepBetween(m.rows[a], m.rows[b])
				check(t, Changes(scratch, before, after, false, func(before, after run.Row) error { got.Count(before, after); return nil }))
				if got != want || after.From == before.number && after.Step != want {
					t.Fatalf("from %s to %s: got %+v and on record %+v, want %+v", a, b, got, after.Step, want)
				}
			}
		}
		return nil
	}))
}

func TestRandomHistory(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &model{newSite(t), rand.New(rand.NewPCG(seed, 0)), numbered(0, 200, "a"), map[string]rows{}, map[string]reading{}, map[uint64]string{}}
			m.memory = []int{ampleMemory, 0}[seed%2]
			for step := range 30 {
				m.step(t, fmt.Sprint("s", step))
				if step%5 == 4 {
					m.compare(t)
				}
			}
		})
	}
}
