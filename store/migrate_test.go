package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/pipewhy/pwhist/migrations"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// laterFormats has two more steps, of which the second needs the first.
func laterFormats() migrations.Table {
	return append(migrations.Released(),
		migrations.Step{Version: 2, Name: "index the snapshots", Apply: func(tx *bolt.Tx) error {
			index, err := tx.CreateBucket([]byte("index")) // which fails if it is run twice
			if err != nil {
				return err
			}
			return tx.Bucket([]byte("catalog")).ForEach(func(id, _ []byte) error { return index.Put(id, []byte{1}) })
		}},
		migrations.Step{Version: 3, Name: "move the index", Apply: func(tx *bolt.Tx) error {
			return tx.MoveBucket([]byte("index"), nil, expect.Must(tx.CreateBucket([]byte("indexes"))))
		}},
	)
}

func twoSnapshots(t *testing.T) site {
	at := newSite(t)
	check(t, errors.Join(at.capture("a", orders(numbered(0, 50, "a"))), at.capture("b", orders(numbered(5, 55, "a")))))
	return at
}

func TestMigrate(t *testing.T) {
	t.Parallel()
	old := twoSnapshots(t)
	at, file, want := old, old.bytes(), old.answers()
	at.formats = laterFormats()
	wantError(t, at.capture("c"), ErrFormat, "version 1", "version 3", "pwhist migrate")

	check(t, os.WriteFile(at.Path+".format1.bak", []byte("somebody's"), 0o600))
	plan := expect.Must(at.migrate(true))
	if plan.From != 1 || plan.To != 3 || !slices.Equal(plan.Steps, []string{"index the snapshots", "move the index"}) {
		t.Fatalf("dry run: %+v", plan)
	}
	if !bytes.Equal(at.bytes(), file) || len(at.files()) != 2 {
		t.Fatal("a dry run wrote something")
	}
	done := expect.Must(at.migrate(false))
	if !reflect.DeepEqual(done, plan) || !bytes.Equal(siteAt(done.Backup).bytes(), file) || len(at.files()) != 3 {
		t.Fatalf("migration %+v left %q", done, at.files())
	}
	at.mustBeSound(t)
	if !reflect.DeepEqual(at.answers(), want) {
		t.Fatal("the answers have changed")
	}
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		return s.view(func(tx txn) error {
			if ids := expect.Must(tx.names("indexes\x00index\x00", "")); !slices.Equal(ids, want.ids()) {
				t.Errorf("the steps made the index %q", ids)
			}
			return nil
		})
	}))
	if again := expect.Must(at.migrate(false)); len(again.Steps) > 0 || again.Backup != "" {
		t.Fatalf("second migration: %+v", again)
	}

	file = at.bytes()
	_, errRead := old.entries()
	_, errMigrate := old.migrate(false)
	for _, err := range []error{errRead, errMigrate, old.capture("c"), old.compact()} {
		wantError(t, err, ErrFormat, "format version 3", "up to version 1", "upgrade pwhist")
	}
	if !bytes.Equal(at.bytes(), file) {
		t.Fatal("a newer store was written to")
	}
}

func TestFailedMigrationChangesNothing(t *testing.T) {
	t.Parallel()
	for words, apply := range map[string]func(*bolt.Tx) error{
		"format 4 (bad): no luck": func(*bolt.Tx) error { return errors.New("no luck") },
		"fails verification":      func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("namespaces")) },
	} {
		at := twoSnapshots(t)
		file := at.bytes()
		at.formats = append(laterFormats(), migrations.Step{Version: 4, Name: "bad", Apply: apply})
		_, err := at.migrate(false)
		wantError(t, err, nil, words)
		if !bytes.Equal(at.bytes(), file) || len(at.files()) != 1 {
			t.Fatalf("the store changed, or there are %q", at.files())
		}
	}
}

func TestBackup(t *testing.T) {
	t.Parallel()
	at := twoSnapshots(t)
	backup := siteAt(at.Path + ".copy")
	check(t, at.backup(backup.Path))
	backup.mustBeSound(t)
	if !reflect.DeepEqual(backup.answers(), at.answers()) {
		t.Fatal("the copy differs")
	}
	wantError(t, at.backup(backup.Path), fs.ErrExist)
	at.spoil(t, "b", blockKey(0))
	wantError(t, at.backup(at.Path+".bad"), ErrCorrupt, "fails verification")
	if len(at.files()) != 2 {
		t.Fatalf("debris: %q", at.files())
	}
}
