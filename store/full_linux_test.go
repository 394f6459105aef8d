package store

import (
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
)

func TestFullDisk(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=12m"); err != nil {
		t.Skipf("only a privileged user can mount a small disk to fill (%v); TestFileSizeLimit fails the same writes", err)
	}
	// Detached, since a child of another test may hold a file for a moment.
	t.Cleanup(func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	start, at := threeSnapshots(t), siteAt(filepath.Join(dir, "store"))
	check(t, os.WriteFile(at.Path, start.bytes(), 0o600))
	refused := func(op string, at site) {
		t.Helper()
		err := errand{Op: op, ID: "new"}.do(at)
		wantError(t, err, nil, "no space left on device")
		if isDamage(err) {
			t.Fatalf("%s: a full disk passes for damage: %v", op, err)
		}
	}
	refused("bulk", at) // in its second transaction
	if n := at.leftovers(t); n > 0 {
		t.Fatalf("%d runs were left", n)
	}
	check(t, os.WriteFile(at.Path, start.bytes(), 0o600))
	filler := filepath.Join(dir, "filler")
	wantError(t, os.WriteFile(filler, make([]byte, 12<<20), 0o600), syscall.ENOSPC)
	for _, op := range []string{"bulk", "compact", "migrate", "backup"} {
		refused(op, at)
		at.mustBeSound(t)
		if !reflect.DeepEqual(at.answers(), start.answers()) || len(at.files()) != 2 {
			t.Fatalf("%s changed the store, or left %q", op, at.files())
		}
	}
	refused("create", siteAt(at.Path+".other"))
	check(t, os.Remove(filler))
	at.mustRecover(t, "store")
}
