package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/internal/pages"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

func (tx txn) spoil(p place, key []byte) error {
	sealed := p.seal(nil, key, expect.Must(tx.need(p, key)))
	sealed[len(sealed)/2] ^= 4
	return tx.putSealed(p, key, sealed)
}

// spoil damages a value in the run that a snapshot added.
func (at site) spoil(t *testing.T, id string, key []byte) {
	p, _ := at.version(t, id)
	at.tamper(t, func(tx txn) error { return tx.spoil(p, key) })
}

func (at site) damaged() (ids []string) {
	for _, d := range expect.Must(at.verify()).Damaged {
		ids = append(ids, d.ID)
	}
	return ids
}

func day(n int) rows { return numbered(n, 500+n, "a").with(rows{"100": fmt.Sprint("day", n)}) }

func fourDays(t *testing.T) site {
	at := newSite(t)
	for n := range 4 {
		check(t, at.capture(fmt.Sprint("d", n), orders(day(n)), table{label: "other", rows: day(0)}))
	}
	return at
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	t.Parallel()
	foreign := newSite(t)
	db := expect.Must(bolt.Open(foreign.Path, 0o600, nil))
	check(t, errors.Join(db.Update(func(tx *bolt.Tx) error {
		return expect.Must(tx.CreateBucket([]byte("meta"))).Put([]byte("format"), []byte("theirs"))
	}), db.Close()))
	for words, file := range map[string][]byte{
		"is empty":                     {},
		"another program's bbolt file": foreign.bytes(),
		"another kind of file":         bytes.Repeat([]byte("id,item\n"), 5000),
		"another kind":                 []byte("id,item\n"),
	} {
		at := newSite(t)
		check(t, os.WriteFile(at.Path, file, 0o600))
		_, errRead := at.entries()
		_, errMigrate := at.migrate(false)
		for _, err := range []error{errRead, errMigrate, at.capture("a"), at.compact(), at.backup(at.Path + ".copy")} {
			wantError(t, err, ErrNotStore, words, at.Path)
		}
		if !bytes.Equal(at.bytes(), file) || len(at.files()) != 1 {
			t.Fatalf("a file that %s was changed", words)
		}
	}
	missing := newSite(t)
	wantError(t, missing.compact(), ErrNoStore)
	wantError(t, siteAt(filepath.Dir(missing.Path)).capture("a"), ErrNotStore, "not a regular file")
	wantError(t, siteAt(filepath.Join(missing.Path, "store")).capture("a"), os.ErrNotExist, "create")
	if len(missing.files()) > 0 {
		t.Fatalf("debris: %q", missing.files())
	}
}

func TestDamagedRun(t *testing.T) {
	t.Parallel()
	start := fourDays(t)
	want := start.answers()
	for first, id := range want.ids() {
		for _, key := range [][]byte{blockKey(0), []byte(headKey), []byte(numbersKey)} {
			for _, next := range []rows{day(3), day(4)} { // unchanged rows take a shortcut
				at := start.clone(t)
				at.spoil(t, id, key)
				lost := want.ids()[first:]
				if !slices.Equal(at.damaged(), lost) {
					t.Fatalf("damage to %q of %s: verify names %q", key, id, at.damaged())
				}
				wantError(t, at.compact(), ErrCorrupt, "pwhist verify")
				check(t, at.capture("new", orders(next), table{label: "other", rows: day(0)}))
				got, was := expect.Must(at.read("new")), want["d3"]
				if !got["orders"].holds(next) || got["orders"].Generation == was["orders"].Generation || got["orders"].ID != was["orders"].ID {
					t.Fatalf("damage to %q of %s: the next capture builds on it", key, id)
				}
				if !reflect.DeepEqual(got["other"], was["other"]) || !slices.Equal(at.damaged(), lost) {
					t.Fatal("the damage has spread")
				}
				check(t, errors.Join(at.forget(lost...), at.compact()))
				at.mustBeSound(t)
				for _, id := range want.ids()[:first] {
					if !reflect.DeepEqual(expect.Must(at.read(id)), want[id]) {
						t.Fatalf("%s has changed", id)
					}
				}
			}
		}
	}
}

func TestLostCatalogLine(t *testing.T) {
	t.Parallel()
	start := fourDays(t)
	id := []byte("d3")
	for _, lose := range []func(txn, place, []byte) error{txn.delete, txn.spoil} {
		at := start.clone(t)
		at.tamper(t, func(tx txn) error { return lose(tx, catalogPlace, id) })
		if v := expect.Must(at.verify()); len(v.Problems) != 1 || !reflect.DeepEqual(at.answers(), start.answers()) {
			t.Fatalf("the manifest does not make up for the line: %+v", v)
		}
		wantError(t, at.capture("d3"), ErrExists)
		both := at.clone(t)
		check(t, at.compact())
		at.mustBeSound(t)

		both.tamper(t, func(tx txn) error { return lose(tx, shop.in(snapshotsBucket), id) })
		_, errList := both.entries()
		_, errRead := both.read("d3")
		for _, err := range []error{errList, errRead, both.capture("d3"), both.compact()} {
			wantError(t, err, ErrCorrupt, "lost a snapshot")
		}
	}
}

// A damaged link can lead to a freed page, whose records have good checksums.
func TestOutOfDateRecords(t *testing.T) {
	t.Parallel()
	revert := func(p place, key string, change func(site) error) site {
		at := fourDays(t)
		var old []byte
		at.tamper(t, func(tx txn) error { old = bytes.Clone(expect.Must(tx.need(p, []byte(key)))); return nil })
		check(t, change(at))
		at.tamper(t, func(tx txn) error { return tx.put(p, []byte(key), old) })
		return at
	}
	at := revert(catalogPlace, "d1", func(at site) error { return at.pin("d1") })
	wantError(t, at.forget("d1"), ErrCorrupt)
	check(t, at.compact())
	if !expect.Must(at.entries())[1].Pinned {
		t.Fatal("a pin was lost")
	}

	at = revert(shop.in(snapshotsBucket), "d1", func(at site) error { return at.thin(compare.Dataset, "d1") })
	if !slices.Equal(at.damaged(), []string{"d1"}) {
		t.Fatal("thinning was undone in silence")
	}

	for _, partial := range []bool{false, true} {
		at = revert(shop.in(artifactsBucket), "1orders", func(at site) error { return at.capture("d9", table{"orders", day(9), partial}) })
		check(t, at.capture("new", orders(day(9))))
		sameIdentity(t, at.orders("d9"), at.orders("new"))
		at.mustBeSound(t)
	}
}

func TestLostRegistryEntry(t *testing.T) {
	t.Parallel()
	for _, lose := range []func(txn, place, []byte) error{txn.delete, txn.spoil} {
		at := fourDays(t)
		at.tamper(t, func(tx txn) error { return lose(tx, shop.in(artifactsBucket), []byte("1orders")) })
		if v := expect.Must(at.verify()); len(v.Problems) != 1 || len(v.Damaged) > 0 {
			t.Fatalf("verify: %+v", v)
		}
		check(t, at.capture("new", orders(day(3)), table{label: "other", rows: day(0)}))
		was, is := expect.Must(at.read("d3")), expect.Must(at.read("new"))
		if is["orders"].ID != was["orders"].ID || is["orders"].Generation == was["orders"].Generation || !reflect.DeepEqual(is["other"], was["other"]) {
			t.Fatal("the dataset did not keep its ID and start a generation, or the other did not go on")
		}
		at.mustBeSound(t)
	}
}

func TestDamagedLedger(t *testing.T) {
	t.Parallel()
	for _, key := range ledgerKeys {
		at := fourDays(t)
		at.tamper(t, func(tx txn) error { return tx.spoil(metaPlace, []byte(key)) })
		if v := expect.Must(at.verify()); !v.Sound() || len(v.Warnings) != 1 || v.Snapshots != 4 {
			t.Fatalf("verify: %+v", v)
		}
	}
}

func TestFreePageInUse(t *testing.T) {
	t.Parallel()
	at := fourDays(t)
	file, want := at.bytes(), at.answers()
	p, _ := at.version(t, "d0")
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		return s.view(func(tx txn) error {
			free := tx.file().Meta(uint64(tx.tx.ID() % 2)).Freelist
			binary.NativeEndian.PutUint64(file[int(free)*s.pageSize+pages.HeaderSize:], uint64(expect.Must(tx.bucket(p)).Root()))
			return nil
		})
	}))
	check(t, os.WriteFile(at.Path, file, 0o600))
	wantError(t, at.capture("new", orders(day(4))), ErrCorrupt, "both free and in use", "compact")
	check(t, at.compact())
	at.mustBeSound(t)
	if !reflect.DeepEqual(at.answers(), want) {
		t.Fatal("the answers have changed")
	}
}
