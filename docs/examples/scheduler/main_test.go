package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history"
)

func TestRuns(t *testing.T) {
	dir := t.TempDir()
	store, err := history.Open(filepath.Join(dir, "pwhist.db"), history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	for _, run := range []struct {
		hour       int
		file, want string
	}{
		{1, "id,v\n1,a\n2,b\n", "watch-2020-01-01T01:00:00Z PASS []"},
		{2, "id,v\n1,z\n2,b\n3,c\n", "PASS []"},
		{3, "id,v\n1,z\n2\n", "nothing was stored"},
		{3, "id,v\n1,z\n2,b\n", "FAIL [watched: 1 removed, and the limit is 0]"},
		{3, "a retry does not read this", "FAIL [watched: 1 removed, and the limit is 0]"},
	} {
		var out strings.Builder
		w := watcher{store: store, file: filepath.Join(dir, "orders.csv"), key: "id", out: &out}
		if err := os.WriteFile(w.file, []byte(run.file), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := w.run(t.Context(), time.Date(2020, 1, 1, run.hour, 0, 0, 0, time.UTC)); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), run.want) {
			t.Errorf("hour %d: got %q, want %q", run.hour, &out, run.want)
		}
	}
}
