package servers

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Tools are often installed under a home folder that only its owner may enter.
func TestProgramInAPrivateFolder(t *testing.T) {
	private := t.TempDir()
	if err := os.Chmod(private, 0o700); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(private, "server")
	if err := os.WriteFile(program, []byte("#!/bin/sh\ntouch ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, as := range []account{caller, notRoot} {
		p, err := newProcess("private", as)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Stop)
		var want error
		if as == notRoot && os.Geteuid() == 0 {
			want = ErrNotInstalled
		}
		if err := p.run(program); !errors.Is(err, want) {
			t.Errorf("account %d: got %v, want %v", as, err, want)
		}
		if _, err := os.Stat(filepath.Join(p.dir, "ran")); (err == nil) != (want == nil) {
			t.Errorf("account %d: the program's file: %v", as, err)
		}
	}
}
