package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

const (
	testNamespace = "tests"
	testScope     = "shop"
	ampleMemory   = 64 << 20
)

var shop = scopePlace(testNamespace, testScope)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isDamage(err error) bool { return errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNotStore) }

// rows has the value of each key of a table of two columns.
type rows map[string]string

func numbered(from, to int, value string) rows {
	r := rows{}
	for i := from; i < to; i++ {
		r[fmt.Sprint(i)] = fmt.Sprint(value, i)
	}
	return r
}

func (r rows) with(more rows) rows {
	r = maps.Clone(r)
	maps.Copy(r, more)
	return r
}

type table struct {
	label   string
	rows    rows
	partial bool
}

func orders(r rows) table { return table{label: "orders", rows: r} }

func text(s string) record.Value { return record.Value{Tag: record.Text, Data: []byte(s)} }

func sumOf(key, value string) fingerprint.Sum {
	sum := sha256.Sum256([]byte(key + "\x00" + value))
	return run.SumAt(sum[:], 0)
}

// A site is a store under test. Like package history, it opens it for each operation.
type site struct {
	Options
	memory int
}

func siteAt(path string) site { return site{Options{Path: path}, ampleMemory} }

// newSite prefers a directory in memory, where the many syncs cost nothing.
func newSite(t testing.TB) site {
	dir, err := os.MkdirTemp("/dev/shm", "pwhist-test-")
	if err != nil {
		dir = t.TempDir()
	}
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return siteAt(filepath.Join(dir, "store"))
}

func (at site) bytes() []byte { return expect.Must(os.ReadFile(at.Path)) }

func (at site) clone(t testing.TB) site {
	twin := newSite(t)
	check(t, os.WriteFile(twin.Path, at.bytes(), 0o600))
	return twin
}

// files lists the store's directory.
func (at site) files() (names []string) {
	for _, e := range expect.Must(os.ReadDir(filepath.Dir(at.Path))) {
		names = append(names, e.Name())
	}
	return names
}

func (at site) withScratch(f func(*run.Scratch) error) error {
	scratch := run.NewScratch(context.Background(), "", at.memory)
	return errors.Join(f(scratch), scratch.Close())
}

func (at site) use(access Access, f func(*Store, *run.Scratch) error) error {
	s, err := Open(context.Background(), at.Options, access)
	if err != nil {
		return err
	}
	return errors.Join(at.withScratch(func(scratch *run.Scratch) error { return f(s, scratch) }), s.Close())
}

func (at site) capture(id string, tables ...table) error {
	return at.use(Create, func(s *Store, scratch *run.Scratch) error { return publish(s, scratch, id, tables...) })
}

func publish(s *Store, scratch *run.Scratch, id string, tables ...table) error {
	snap := &Snapshot{Manifest: Manifest{Entry: Entry{ID: id, Namespace: testNamespace, Scope: testScope}, Listed: true}}
	snap.Context.Mode = fingerprint.Multiset
	p, err := s.Begin(snap.Entry)
	if err != nil {
		return err
	}
	defer p.Close()
	for _, tb := range tables {
		d := &Dataset{
			ID: p.ID(compare.Dataset, tb.label), Parent: compare.NullID, Label: tb.label,
			Complete: !tb.partial, Retained: compare.Value, Values: true,
			Schema: &Schema{ID: fingerprint.ID{1}, KeyID: fingerprint.ID{2}, Fields: []record.Field{{Name: "id"}, {Name: "item"}}, Key: []int{0}},
		}
		sorter := scratch.NewSorter(d.Layout())
		for key, value := range tb.rows {
			e := run.Entry{Key: run.AppendKey(nil, text(key)), Count: 1, Sum: sumOf(key, value), Cells: run.AppendCell(nil, text(value))}
			d.State.Count++
			d.State.Sum.Add(&e.Sum)
			err = cmp.Or(err, sorter.Append(&e))
		}
		if err = cmp.Or(err, p.Records(scratch, d, fingerprint.ID{3}, sorter)); err != nil {
			return err
		}
		sorter.Release()
		snap.Datasets = append(snap.Datasets, d)
	}
	return p.Commit(snap)
}

var errAbsent = errors.New("no such snapshot")

func entryOf(s *Store, id string) (Entry, error) {
	e, err := s.Entry(id)
	if e == nil {
		return Entry{}, cmp.Or(err, errAbsent)
	}
	return *e, nil
}

func (at site) amend(ids []string, f func(*Store, []Entry) error) error {
	return at.use(Write, func(s *Store, _ *run.Scratch) (err error) {
		entries := make([]Entry, len(ids))
		for i, id := range ids {
			if entries[i], err = entryOf(s, id); err != nil {
				return err
			}
		}
		return f(s, entries)
	})
}

func (at site) forget(ids ...string) error { return at.amend(ids, (*Store).Forget) }

func (at site) pin(ids ...string) error {
	return at.amend(ids, func(s *Store, entries []Entry) error { return s.Pin(entries, true) })
}

func (at site) thin(level compare.Level, ids ...string) error {
	return at.amend(ids, func(s *Store, entries []Entry) error { return s.Thin(entries, level) })
}

func (at site) compact() error { return at.use(Write, (*Store).Compact) }

func (at site) migrate(dryRun bool) (m *Migration, err error) {
	err = at.withScratch(func(scratch *run.Scratch) error {
		m, err = Migrate(context.Background(), at.Options, dryRun, scratch)
		return err
	})
	return m, err
}

func (at site) backup(path string) error {
	return at.withScratch(func(scratch *run.Scratch) error { return Backup(context.Background(), at.Options, path, scratch) })
}

func (at site) verify() (v *Verification, err error) {
	err = at.use(Read, func(s *Store, scratch *run.Scratch) error {
		v, err = s.Verify(scratch)
		return err
	})
	return v, err
}

func (at site) mustBeSound(t testing.TB) {
	t.Helper()
	if v, err := at.verify(); err != nil || !v.Sound() {
		t.Fatalf("verify: %+v, %v", v, err)
	}
}

// tamper changes the store as no operation would.
func (at site) tamper(t testing.TB, f func(txn) error) {
	t.Helper()
	check(t, at.use(Write, func(s *Store, _ *run.Scratch) error { return s.commit(f) }))
}

// A reading is all that a snapshot says of a dataset.
type reading struct {
	ID, Generation uint64
	Retained       compare.Level
	Complete       bool
	State          State
	Numbers        map[string]uint64
	Sums           map[string]fingerprint.Sum
	Values         rows
}

// holds reports whether r is of the given rows, as far as it retains them.
func (r reading) holds(want rows) bool {
	var state State
	sums := map[string]fingerprint.Sum{}
	for key, value := range want {
		sum := sumOf(key, value)
		sums[key] = sum
		state.Count++
		state.Sum.Add(&sum)
	}
	return r.State == state && (r.Retained < compare.Record || maps.Equal(r.Sums, sums)) &&
		(r.Retained < compare.Value || maps.Equal(r.Values, want))
}

func keyText(key []byte) string { return expect.Must(run.SplitKey(nil, key))[0].String() }

func readSnapshot(s *Store, scratch *run.Scratch, id string) (map[string]reading, error) {
	e, err := entryOf(s, id)
	if err != nil {
		return nil, err
	}
	snap, err := s.Load(e)
	if err != nil {
		return nil, err
	}
	all := map[string]reading{}
	for _, d := range snap.Datasets {
		r := reading{d.ID, d.Generation, d.Retained, d.Complete, d.State, map[string]uint64{}, map[string]fingerprint.Sum{}, rows{}}
		v, err := s.Version(&e, d)
		if err == nil {
			_, err = v.Numbers()
		}
		if err != nil {
			return nil, err
		}
		walk := v.Walk(scratch, d.Values)
		for walk.Next() {
			var entry run.Entry
			if err := walk.Load(&entry, d.Values); err != nil {
				return nil, err
			}
			if key := keyText(entry.Key); walk.Live() {
				r.Numbers[key], r.Sums[key] = entry.Number, entry.Sum
				if d.Values {
					value, _, _ := run.CutCell(entry.Cells)
					r.Values[key] = value.String()
				}
			}
		}
		if walk.Err() != nil {
			return nil, walk.Err()
		}
		all[d.Label] = r
	}
	return all, nil
}

func (at site) read(id string) (all map[string]reading, err error) {
	err = at.use(Read, func(s *Store, scratch *run.Scratch) error {
		all, err = readSnapshot(s, scratch, id)
		return err
	})
	return all, err
}

func (at site) orders(id string) reading { return expect.Must(at.read(id))["orders"] }

func (at site) entries() (entries []Entry, err error) {
	err = at.use(Read, func(s *Store, _ *run.Scratch) error {
		entries, err = s.Entries()
		return err
	})
	return entries, err
}

// answers has every snapshot, by ID.
type answers map[string]map[string]reading

func (at site) answers() answers {
	all := answers{}
	for _, e := range expect.Must(at.entries()) {
		all[e.ID] = expect.Must(at.read(e.ID))
	}
	return all
}

func (a answers) ids() []string { return slices.Sorted(maps.Keys(a)) }

// version returns the place of the run that holds the orders of a snapshot, and
// the number of deltas down to its base.
func (at site) version(t testing.TB, id string) (p place, depth int) {
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		v := ordersVersion(s, id)
		p, depth = v.place, len(v.chain())-1
		return nil
	}))
	return p, depth
}

func ordersVersion(s *Store, id string) *Version {
	e := expect.Must(entryOf(s, id))
	datasets := expect.Must(s.Load(e)).Datasets
	return expect.Must(s.Version(&e, datasets[slices.IndexFunc(datasets, func(d *Dataset) bool { return d.Label == "orders" })]))
}

func wantError(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Fatalf("%q does not say %q", err, w)
		}
	}
}
