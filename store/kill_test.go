//go:build unix

package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// An errand is what a child process does.
type errand struct {
	Path, Op, ID string
	// KillAt is the number, from 1, of the step at which it kills itself.
	KillAt int
	// FileLimit limits the size of its files.
	FileLimit uint64
}

const errandVariable = "PWHIST_TEST_ERRAND"

func TestMain(m *testing.M) {
	var e errand
	if json.Unmarshal([]byte(os.Getenv(errandVariable)), &e) != nil {
		os.Exit(m.Run())
	}
	if err := e.run(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func (e errand) command() *exec.Cmd {
	cmd := exec.Command(expect.Must(os.Executable()))
	cmd.Env = append(os.Environ(), errandVariable+"="+string(expect.Must(json.Marshal(e))))
	return cmd
}

func (e errand) run() error {
	at, steps := siteAt(e.Path), 0
	at.LockTimeout = time.Minute
	if e.KillAt > 0 {
		at.step = func(name string) {
			steps++
			if steps == e.KillAt {
				fmt.Print(name)
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		}
	}
	if e.FileLimit > 0 {
		if err := limitFileSize(e.FileLimit); err != nil {
			return err
		}
	}
	return e.do(at)
}

func limitFileSize(size uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	limit.Cur = size
	return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
}

// bulky takes more than two transactions to stage.
func bulky() rows {
	r, random := rows{}, rand.NewChaCha8([32]byte{})
	value := make([]byte, 1<<16)
	for i := range 5 * stageBytes / 2 / len(value) {
		_, _ = random.Read(value)
		r[fmt.Sprint(i)] = string(value)
	}
	return r
}

// rowsOf returns rows that follow from a snapshot's ID.
func rowsOf(id string) rows {
	n := int(sumOf(id, "")[0] % 50)
	return numbered(n, n+200, "a").with(numbered(100, 105, id))
}

func (e errand) do(at site) error {
	switch e.Op {
	case "create", "capture":
		return at.capture(e.ID, orders(rowsOf(e.ID)))
	case "bulk", "sweep":
		return at.capture(e.ID, orders(bulky()))
	case "forget":
		return at.forget("s0", "s1")
	case "thin":
		return at.thin(compare.Record, "s0", "s1")
	case "compact":
		return at.compact()
	case "backup":
		return at.backup(at.Path + ".copy")
	case "migrate":
		at.formats = laterFormats()
		_, err := at.migrate(false)
		return err
	}
	return e.churn(at)
}

// churn captures and tidies, and prints each ID once it is acknowledged.
func (e errand) churn(at site) error {
	for i := 0; e.Op == "churn" || i < 4; i++ {
		id := fmt.Sprint(e.ID, "-", i)
		if err := at.capture(id, orders(rowsOf(id))); err != nil {
			return err
		}
		fmt.Println(id)
		got, err := at.read(id)
		switch {
		case err == nil && !got["orders"].holds(rowsOf(id)):
			err = errors.New("wrong answer")
		case err == nil && i%2 == 1:
			doomed := id + "-doomed"
			err = errors.Join(at.capture(doomed, orders(rowsOf(doomed))), at.thin(compare.Record, doomed), at.forget(doomed), at.compact())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func killed(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func threeSnapshots(t *testing.T) site {
	at := newSite(t)
	for _, id := range []string{"s0", "s1", "s2"} {
		check(t, at.capture(id, orders(rowsOf(id))))
	}
	return at
}

// leftovers counts the runs that were staged and never published, and their marker.
func (at site) leftovers(t *testing.T) (n int) {
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		return s.view(func(tx txn) error {
			n = len(expect.Must(tx.names(shop.in(runsBucket), runName(expect.Must(tx.ledger()).NextObject))))
			if expect.Must(tx.get(metaPlace, []byte(pendingKey))) != nil {
				n++
			}
			return nil
		})
	}))
	return n
}

// mustRecover checks that the next writer succeeds and leaves only the given files.
func (at site) mustRecover(t *testing.T, files ...string) {
	t.Helper()
	check(t, at.capture("next", orders(rowsOf("next"))))
	at.mustBeSound(t)
	if !at.orders("next").holds(rowsOf("next")) || at.leftovers(t) > 0 || !slices.Equal(at.files(), files) {
		t.Fatalf("the next writer left %d runs and files %q", at.leftovers(t), at.files())
	}
}

func TestKillAtEachStep(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	for op, steps := range map[string]string{
		"create":  "drafted, format step, built, linked, committing, committed",
		"capture": "committing, committed",
		"bulk":    "staged, staged, committing, committed",
		"sweep":   "sweeping, staged",
		"forget":  "committing, committed",
		"thin":    "committing, committed",
		"compact": "drafted, format step, built, synced, renamed",
		"migrate": "drafted, format step, format step, built, linked, synced, renamed",
	} {
		t.Run(op, func(t *testing.T) { killAtEachStep(t, errand{Op: op, ID: "new"}, strings.Split(steps, ", ")) })
	}
}

func killAtEachStep(t *testing.T, e errand, steps []string) {
	start := threeSnapshots(t)
	if e.Op == "sweep" {
		if err := (errand{Path: start.Path, Op: "bulk", ID: "lost", KillAt: 1}).command().Run(); !killed(err) || start.leftovers(t) == 0 {
			t.Fatalf("nothing was left to sweep: %v", err)
		}
	}
	before, fresh := start.answers(), func() site { return start.clone(t) }
	if e.Op == "create" {
		before, fresh = answers{}, func() site { return newSite(t) }
	}
	control, seen := fresh(), []string(nil)
	control.step = func(name string) { seen = append(seen, name) }
	check(t, e.do(control))
	if e.Op != "sweep" && !slices.Equal(seen, steps) {
		t.Fatalf("the steps are %q", seen)
	}
	if e.Op == "migrate" {
		control.formats = laterFormats()
	}
	after := control.answers()
	for i, step := range steps {
		at, files := fresh(), []string{"store"}
		e.Path, e.KillAt = at.Path, i+1
		if out, err := e.command().Output(); !killed(err) || string(out) != step {
			t.Fatalf("at %s: %s, %v", step, out, err)
		}
		want, done := before, step == "committed" || step == "renamed"
		if done {
			want = after
		}
		if done && e.Op == "migrate" {
			at.formats = laterFormats()
		}
		if _, err := at.entries(); e.Op == "create" && i < 3 {
			wantError(t, err, ErrNoStore)
		} else if at.mustBeSound(t); !reflect.DeepEqual(at.answers(), want) {
			t.Fatalf("killed at %s, the store has the wrong %q", step, at.answers().ids())
		}
		if e.Op == "migrate" {
			at.formats, files = laterFormats(), append(files, "store.format1.bak")
			expect.Must(at.migrate(false))
			if !reflect.DeepEqual(siteAt(at.Path+".format1.bak").answers(), before) {
				t.Fatalf("killed at %s, the backup is wrong", step)
			}
		}
		at.mustRecover(t, files...)
		check(t, os.Remove(at.Path))
	}
}

// mustHaveWhole checks that the acknowledged snapshots are there, and that all are whole.
func (at site) mustHaveWhole(t *testing.T, acknowledged []string) {
	t.Helper()
	at.mustBeSound(t)
	all := at.answers()
	for _, id := range acknowledged {
		if all[id] == nil {
			t.Fatalf("%s was acknowledged and is lost", id)
		}
	}
	for id, datasets := range all {
		if !datasets["orders"].holds(rowsOf(id)) {
			t.Fatalf("%s is not whole", id)
		}
	}
}

func TestKillAtRandom(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 8 {
		at, acknowledged := threeSnapshots(t), []string(nil)
		for round := range 5 {
			cmd := errand{Path: at.Path, Op: "churn", ID: fmt.Sprint("r", round)}.command()
			out := bufio.NewScanner(expect.Must(cmd.StdoutPipe()))
			check(t, cmd.Start())
			for first := true; out.Scan(); first = false {
				acknowledged = append(acknowledged, out.Text())
				if first {
					time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
					check(t, cmd.Process.Kill())
				}
			}
			if err := cmd.Wait(); !killed(err) {
				t.Fatalf("%v: %q", err, acknowledged)
			}
			at.mustHaveWhole(t, acknowledged)
		}
		at.mustRecover(t, "store")
	}
}

func TestManyProcesses(t *testing.T) {
	t.Parallel()
	at := newSite(t) // so they race to create it, too
	var commands []*exec.Cmd
	for i := range 12 {
		cmd := errand{Path: at.Path, Op: "share", ID: fmt.Sprint("p", i)}.command()
		cmd.Stdout = new(bytes.Buffer)
		check(t, cmd.Start())
		commands = append(commands, cmd)
	}
	var acknowledged []string
	for _, cmd := range commands {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, cmd.Stdout)
		}
		acknowledged = append(acknowledged, strings.Fields(fmt.Sprint(cmd.Stdout))...)
	}
	if n := len(expect.Must(at.entries())); n != 48 {
		t.Fatalf("there are %d snapshots", n)
	}
	at.mustHaveWhole(t, acknowledged)
	at.mustRecover(t, "store")
}

func TestFileSizeLimit(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	start := threeSnapshots(t)
	for _, e := range []errand{
		{Op: "create", FileLimit: 100}, {Op: "create", FileLimit: 20_000},
		{Op: "capture", FileLimit: 8192}, {Op: "forget", FileLimit: 8192}, {Op: "thin", FileLimit: 8192},
		{Op: "bulk", FileLimit: 1 << 20}, {Op: "bulk", FileLimit: 12 << 20}, {Op: "bulk", FileLimit: 19 << 20},
		{Op: "compact", FileLimit: 30_000}, {Op: "migrate", FileLimit: 30_000}, {Op: "backup", FileLimit: 30_000},
	} {
		t.Run(fmt.Sprint(e.Op, e.FileLimit), func(t *testing.T) {
			at := newSite(t)
			if e.Op != "create" {
				at = start.clone(t)
			}
			e.Path, e.ID = at.Path, "new"
			out, err := e.command().Output()
			if err == nil || !strings.Contains(string(out), "file too large") || strings.Contains(string(out), "damaged") {
				t.Fatalf("%v: %s", err, out)
			}
			if e.Op == "create" && len(at.files()) > 0 || len(at.files()) > 1 {
				t.Fatalf("debris: %q", at.files())
			}
			if e.Op != "create" && !reflect.DeepEqual(at.answers(), start.answers()) {
				t.Fatal("the store has changed")
			}
			at.mustRecover(t, "store")
		})
	}
}

func TestFilesArePrivate(t *testing.T) {
	t.Parallel()
	at := threeSnapshots(t)
	mode := func(path string) os.FileMode { return expect.Must(os.Stat(path)).Mode().Perm() }
	check(t, at.backup(at.Path+".copy"))
	created := mode(at.Path)
	check(t, at.compact())
	if created != 0o600 || mode(at.Path) != 0o600 || mode(at.Path+".copy") != 0o600 {
		t.Fatalf("created %o, compacted %o, copied %o", created, mode(at.Path), mode(at.Path+".copy"))
	}
	// What the owner chose stays, and so does a link to the store.
	link := siteAt(at.Path + ".link")
	check(t, errors.Join(os.Chmod(at.Path, 0o640), os.Symlink(at.Path, link.Path), link.compact()))
	if mode(at.Path) != 0o640 || expect.Must(os.Readlink(link.Path)) != at.Path {
		t.Fatalf("compacting made the mode %o", mode(at.Path))
	}
}
