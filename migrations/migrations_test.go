package migrations

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func ExampleTable_After() {
	steps, _ := Released().After(0)
	fmt.Println(steps[0].Version, steps[0].Name)
	// Output: 1 create the catalog and the namespaces
}

// inTransaction runs f on a new bbolt file.
func inTransaction(t *testing.T, f func(*bolt.Tx) error) {
	db, err := bolt.Open(filepath.Join(t.TempDir(), "store"), 0o600, &bolt.Options{NoSync: true})
	if err == nil {
		err = errors.Join(db.Update(f), db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestReleasedStepsRecordTheirVersions(t *testing.T) {
	inTransaction(t, func(tx *bolt.Tx) error {
		if _, err := Version(tx); !errors.Is(err, ErrForeign) {
			t.Errorf("an empty file gives %v", err)
		}
		for i, step := range Released() {
			if err := step.Run(tx); err != nil {
				return err
			}
			if version, err := Version(tx); version != uint32(i+1) || err != nil {
				t.Errorf("step %d gives version %d, %v", i+1, version, err)
			}
		}
		return nil
	})
}

func TestAfter(t *testing.T) {
	table := Table{{Version: 1}, {Version: 2}}
	if steps, err := table.After(1); len(steps) != 1 || steps[0].Version != 2 || err != nil {
		t.Errorf("got %v, %v", steps, err)
	}
	var newer *NewerError
	if _, err := table.After(3); !errors.As(err, &newer) || *newer != (NewerError{Found: 3, Known: 2}) {
		t.Errorf("got %v", err)
	}
}

func FuzzMarker(f *testing.F) {
	for i := range marker(1) {
		flipped := marker(1)
		flipped[i] ^= 2
		f.Add(flipped)
		f.Add(marker(1)[:i])
	}
	f.Add(marker(7))
	f.Fuzz(func(t *testing.T, found []byte) {
		inTransaction(t, func(tx *bolt.Tx) error {
			if err := errors.Join(Released()[0].Run(tx), tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), found)); err != nil {
				return err
			}
			if version, err := Version(tx); (err == nil) != (string(found) == string(marker(version))) {
				t.Errorf("%q gives version %d, %v", found, version, err)
			}
			return nil
		})
	})
}
