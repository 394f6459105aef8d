package job

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// inFolder moves the test into a new folder with the given files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, data := range files {
		write(t, name, data)
	}
}

func write(t *testing.T, name, data string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
}

func variables(values map[string]string) Env {
	return Env{Lookup: func(name string) (string, bool) { v, ok := values[name]; return v, ok }}
}

// jobFrom parses the body of a job, indented as if it were at the top.
func jobFrom(t *testing.T, body string) *Job {
	t.Helper()
	f := must(Parse("pwhist.yaml", []byte("jobs:\n  j:\n    "+strings.ReplaceAll(body, "\n", "\n    "))))(t)
	return must(f.Job(""))(t)
}

func openStore(t *testing.T) *history.Store {
	t.Helper()
	s := must(history.Open(filepath.Join(t.TempDir(), "pwhist.db"), history.Options{}))(t)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// mustCapture runs a job that must read everything.
func mustCapture(t *testing.T, s *history.Store, j *Job, env Env) *history.Captured {
	t.Helper()
	c := must(s.Capture(t.Context(), must(j.Request(env))(t)))(t)
	if !c.Complete() {
		t.Fatalf("the capture is not complete: %+v", c.Snapshot)
	}
	return c
}

// shapes describes each dataset as label(field,field).
func shapes(c *history.Captured) string {
	var all []string
	for _, d := range c.Datasets {
		var names []string
		for _, f := range d.Fields {
			names = append(names, strings.ReplaceAll(f.Name, ",", "%2C"))
		}
		all = append(all, d.Label+"("+strings.Join(names, ",")+")")
	}
	return strings.Join(all, " ")
}

func wantStatus(t *testing.T, c *history.Comparison, want compare.Status) {
	t.Helper()
	if c.Status != want {
		t.Errorf("got %v (%v), want %v: %+v", c.Status, c.Reason, want, c.Datasets)
	}
	if err := c.Close(); err != nil {
		t.Error(err)
	}
}
