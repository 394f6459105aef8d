// Package embedding checks the library from outside: it builds the programs in
// testdata as a module of their own, which can reach only what is exported.
package embedding

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const library = "github.com/pipewhy/pwhist"

// newModule copies testdata into a module that requires the library and, so that
// the module cache has them, the versions that the library requires.
func newModule(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	root, err := filepath.Abs("../..")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata"))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	goTool(t, dir, "mod", "edit", "-module=example.com/embedder", "-require="+library+"@v0.0.0", "-replace="+library+"="+root)
	return dir
}

func goTool(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func TestSchedulerInAnotherModule(t *testing.T) {
	const want = `first run: PASS
second run: FAIL
orders 1 status: [open] -> [paid]
rates EUR rate: [1.1] -> [1.2]
own source: CHANGED, 2 added
own columns: CHANGED reading 2
`
	if got := goTool(t, newModule(t), "run", "./scheduler", t.TempDir()); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestCSVEmbedderLinksNoDriver(t *testing.T) {
	dir := newModule(t)
	linked := goTool(t, dir, "list", "-deps", "./csvonly")
	if !strings.Contains(linked, library+"/history/source/csv\n") {
		t.Fatalf("the program does not read CSV:\n%s", linked)
	}
	for _, unwanted := range []string{"database/sql\n", "jackc/", "go-sql-driver/", "sqlite", "minio", "parquet", "temporal", "cobra", "net/http\n"} {
		if strings.Contains(linked, unwanted) {
			t.Errorf("a program that reads only CSV links %s", strings.TrimSpace(unwanted))
		}
	}
	file := filepath.Join(dir, "orders.csv")
	if err := os.WriteFile(file, []byte("id\n1\n2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := goTool(t, dir, "run", "./csvonly", file); got != "2 rows\n" {
		t.Errorf("got %q", got)
	}
}
