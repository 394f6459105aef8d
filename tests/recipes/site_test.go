//go:build unix

package recipes

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pwhist is the program, which TestMain builds.
var pwhist string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "recipes")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	pwhist = filepath.Join(dir, "pwhist")
	if out, err := exec.Command("go", "build", "-o", pwhist, "../../cmd/pwhist").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// A site is a machine that runs a recipe. It inherits only the PATH.
type site struct {
	t                   *testing.T
	dir, exports, store string
	env                 []string
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	// A recipe that lets the shell parse this name finds no export.
	s := &site{t: t, dir: dir, exports: filepath.Join(dir, `Bo's "new" $exports`), store: filepath.Join(dir, "pwhist.db")}
	s.env = []string{"HOME=" + dir, "PATH=" + filepath.Join(dir, "bin") + ":" + filepath.Dir(pwhist) + ":" + os.Getenv("PATH")}
	return s
}

func (s *site) write(path, text string) {
	s.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) export(day, text string) {
	s.t.Helper()
	s.write(filepath.Join(s.exports, "orders-"+day+".csv"), text)
}

// wrap puts a script in pwhist's place, in which $REAL is the program.
func (s *site) wrap(script string) {
	s.t.Helper()
	s.env = append(s.env, "REAL="+pwhist)
	s.write(filepath.Join(s.dir, "bin", "pwhist"), "#!/bin/sh\n"+script)
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run runs a program, which must exit with the given code.
func (s *site) run(code int, program string, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs strings.Builder
	cmd := s.command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%s %q: %v, want exit %d\n%s%s", program, args, err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

type snapshot struct {
	Time    string
	Context struct {
		ID string `json:"snapshot_id"`
	}
}

// history returns the snapshots, oldest first.
func (s *site) history() []snapshot {
	s.t.Helper()
	out, _ := s.run(0, pwhist, "log", "--store", s.store, "--format", "json")
	var log struct{ Snapshots []snapshot }
	if err := json.Unmarshal([]byte(out), &log); err != nil {
		s.t.Fatal(err)
	}
	slices.Reverse(log.Snapshots)
	return log.Snapshots
}

// wantDays checks that there is one snapshot for each day, in this order, at its midnight.
func (s *site) wantDays(days ...string) {
	s.t.Helper()
	if got := s.history(); !slices.EqualFunc(got, days, func(g snapshot, day string) bool {
		return g.Time == day+"T00:00:00Z" && strings.Contains(g.Context.ID, day)
	}) {
		s.t.Fatalf("the history is %v, want %v", got, days)
	}
}

func example(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../../docs/examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sample(t *testing.T, day string) string {
	t.Helper()
	return read(t, example(t, "data/"+day+".csv"))
}

// truncated is an export that has lost all but two rows.
func truncated(csv string) string { return strings.Join(strings.SplitAfter(csv, "\n")[:3], "") }

// renamed is an export that cannot be compared with the others.
func renamed(csv string) string { return strings.Replace(csv, "price", "cost", 1) }

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func installed(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}
