//go:build unix

package cli

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/workload"
)

const capture = "capture --key id --keep-values --temp-dir spill --store db/pwhist.db "

// withOrders returns a folder with the files 0.csv and 1.csv, stored as the snapshots
// 0 and 1, and how long a capture takes there. The store and spills have folders of their own.
func withOrders(t *testing.T) (f *folder, took time.Duration) {
	t.Helper()
	t.Parallel()
	f = newFolder(t)
	f.env = append(f.env, "PWHIST_STORE=db/pwhist.db")
	expect.NoError(t, os.Mkdir(f.path("db"), 0o700))
	expect.NoError(t, os.Mkdir(f.path("spill"), 0o700))
	for day := range uint64(2) {
		f.writeOrders(fmt.Sprint(day, ".csv"), workload.Orders{Rows: 10_000, Day: day, UUID: true, Shuffle: true})
		start := time.Now()
		f.run(0, capture+fmt.Sprintf("orders=%d.csv --id %[1]d", day))
		took = time.Since(start)
	}
	return f, took
}

func (f *folder) wantNoDebris(after string) {
	f.t.Helper()
	for _, dir := range []string{"db", "spill"} {
		entries, err := os.ReadDir(f.path(dir))
		expect.NoError(f.t, err)
		for _, entry := range entries {
			if entry.Name() != "pwhist.db" {
				f.t.Errorf("%s left %s/%s", after, dir, entry.Name())
			}
		}
	}
}

func TestCapturesAndReadersStartTogether(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	var running []*process
	for i := range 6 { // these race to create the store
		running = append(running, f.command(fmt.Sprint("capture orders=mon.csv --key id --id mon", i)).start())
	}
	for _, p := range running {
		p.wait(0)
	}
	running = nil
	for i, reader := range []string{"diff mon0 mon1", "drill orders mon2 mon3", "log", "verify", "timeline orders", "export mon4"} {
		// Each ID is captured twice at once, as by a retry that came too soon.
		running = append(running, f.command(reader).start(), f.command(fmt.Sprint("capture orders=tue.csv --key id --id tue", i/2)).start())
	}
	for _, p := range running {
		p.wait(0)
	}
	if ids := f.ids(); len(ids) != 9 {
		t.Errorf("the store has %v", ids)
	}
	f.run(0, "verify")
	contains(t, f.run(1, "drill orders mon5 tue2").stdout, "2 changed, 1 added, 1 removed, 5 same")
}

func TestLockTimeoutSaysWhatItWaitedFor(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	f.run(0, "capture mon.csv")
	held, err := os.Open(f.path("pwhist.db"))
	expect.NoError(t, err)
	expect.NoError(t, syscall.Flock(int(held.Fd()), syscall.LOCK_EX))
	for _, line := range []string{"log --lock-timeout 0", "capture mon.csv --lock-timeout 100ms", "verify --lock-timeout 10ms"} {
		r := f.run(2, line)
		contains(t, r.stderr, "pwhist.db")
		contains(t, r.stderr, "hint: to wait longer, raise --lock-timeout")
	}
	// One that may wait says that it does, and then succeeds.
	p := f.command("capture mon.csv")
	p.Stderr = nil
	notes, err := p.StderrPipe()
	expect.NoError(t, err)
	p.start()
	note := make([]byte, len("note: waiting"))
	_, err = io.ReadFull(notes, note)
	expect.NoError(t, err)
	contains(t, string(note), "note: waiting")
	expect.NoError(t, held.Close())
	p.wait(0)
}

// feed starts a process and gives it more text than a pipe holds, so it is reading by the time feed returns.
func (p *process) feed(text string) io.WriteCloser {
	p.t.Helper()
	in, err := p.StdinPipe()
	expect.NoError(p.t, err)
	p.start()
	_, err = io.WriteString(in, text)
	expect.NoError(p.t, err)
	return in
}

func TestStalledPipesBlockNobody(t *testing.T) {
	f, _ := withOrders(t)
	source := f.command(capture + "orders=- --id slow")
	in := source.feed(f.read("1.csv"))
	readers := map[*process]io.Reader{}
	for _, line := range []string{"drill orders 0 1 --all --format csv", "export 0 --output -"} {
		p := f.command(line)
		p.Stdout = nil
		out, err := p.StdoutPipe()
		expect.NoError(t, err)
		p.start()
		_, err = out.Read(make([]byte, 1))
		expect.NoError(t, err)
		readers[p] = out
	}
	for _, line := range []string{capture + "orders=0.csv", "forget 0", "compact"} {
		f.run(0, line+" --lock-timeout 0")
	}
	for p, out := range readers {
		rest, err := io.ReadAll(out)
		expect.NoError(t, err)
		if len(rest) < 500_000 {
			t.Errorf("%q wrote %d bytes, too few to have stalled", p.Args[1:], len(rest))
		}
		p.wait(0, 1)
	}
	expect.NoError(t, in.Close())
	if r := source.wait(0); strings.ContainsAny(r.stderr, "\r\x1b") {
		t.Errorf("there is progress off a terminal: %q", r.stderr)
	}
	f.run(0, "diff 1 slow")
}

func TestReadersOverlapForgetAndCompact(t *testing.T) {
	f, _ := withOrders(t)
	f.run(0, capture+"orders=0.csv --id 2")
	const kept, doomed = "drill orders 1 2 --format csv", "drill orders 0 1 --format csv"
	want := map[string]string{kept: f.run(1, kept).stdout, doomed: f.run(1, doomed).stdout}
	for _, upkeep := range []string{"compact", "forget 0", "compact"} {
		readers := map[*process]string{f.command(kept).start(): kept, f.command(doomed).start(): doomed}
		writer := f.command(upkeep).start()
		readers[f.command(kept).start()], readers[f.command(doomed).start()] = kept, doomed
		for p, line := range readers {
			if r := p.wait(1, 2); r.exit == 2 && line == doomed {
				contains(t, r.stderr, `there is no snapshot "0"`)
			} else if r.stdout != want[line] {
				t.Errorf("beside %s, %s gives another answer: %s", upkeep, line, r.stderr)
			}
		}
		writer.wait(0)
	}
}

// signalAfter signals a process, unless it has ended by then.
func (p *process) signalAfter(delay time.Duration, signal syscall.Signal) *process {
	time.Sleep(delay)
	_ = p.Process.Signal(signal)
	return p
}

func TestInterruptsLeaveNoDebris(t *testing.T) {
	f, took := withOrders(t)
	signals := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}
	for i, line := range []string{capture + "orders=- --memory 1MiB", "compare - 0.csv --temp-dir spill", "import -"} {
		p := f.command(line)
		p.feed(f.read("1.csv"))
		contains(t, p.signalAfter(0, signals[i%2]).wait(2).stderr, "pwhist: interrupted")
		f.wantNoDebris(line)
	}
	random := rand.New(rand.NewPCG(1, 2))
	interrupted := 0
	for i := range 16 {
		id := fmt.Sprint("s", i)
		line := []string{capture + "orders=0.csv --memory 1MiB --id " + id, "compact", "backup db/copy", "export --output db/copy"}[i/2%4]
		r := f.command(line).start().signalAfter(time.Duration(random.Int64N(int64(took))), signals[i%2]).wait(-1, 0, 2)
		if stored := slices.Contains(f.ids(), id); strings.HasSuffix(line, id) && stored != (r.exit == 0) {
			t.Errorf("a capture exits %d, and stored is %v", r.exit, stored)
		}
		if r.exit == 0 {
			expect.NoError(t, os.RemoveAll(f.path("db/copy")))
		} else {
			interrupted++
		}
		f.wantNoDebris(line)
	}
	if interrupted == 0 {
		t.Error("every run ended before its signal, so nothing was tested")
	}
	f.run(0, "verify")
}

func TestKillLosesNoAcknowledgedSnapshot(t *testing.T) {
	f, took := withOrders(t)
	random := rand.New(rand.NewPCG(3, 4))
	days, killed := map[string]int{"0": 0, "1": 1}, 0 // the snapshots that must be there, with the file of each
	for i := range 24 {
		id, line, window := fmt.Sprint("s", i), "compact", took*3/2
		switch i % 4 {
		case 0, 1:
			line = capture + fmt.Sprintf("orders=%d.csv --id %s", i%2, id)
		case 2:
			id, window = fmt.Sprint("s", i-2), took/4
			line = "forget " + id
		}
		r := f.command(line).start().signalAfter(time.Duration(random.Int64N(int64(window))), syscall.SIGKILL).wait(-1, 0)
		ids := f.ids()
		stored := slices.Contains(ids, id)
		if r.exit != 0 {
			killed++
		} else if stored != (i%4 < 2) {
			t.Fatalf("%s was acknowledged, and the store has %v", line, ids)
		}
		if i%4 < 2 {
			f.run(0, line) // a retry is safe wherever the first run died
			days[id] = i % 2
		} else if !stored {
			delete(days, id)
		}
		if got, want := slices.Sorted(slices.Values(f.ids())), slices.Sorted(maps.Keys(days)); !slices.Equal(got, want) {
			t.Fatalf("after %s the store has %v, want %v", line, got, want)
		}
	}
	f.run(0, "verify")
	for id, day := range days {
		f.run(0, fmt.Sprint("drill orders --resolution value ", day), id)
	}
	f.run(0, "compact")
	f.wantNoDebris("kill -9, and then compact,")
	if killed == 0 {
		t.Error("every run ended before it was killed, so nothing was tested")
	}
}

func TestFileSizeLimitLeavesTheStoreAsItWas(t *testing.T) {
	f, _ := withOrders(t)
	f.writeOrders("big.csv", workload.Orders{Rows: 30_000, Extra: 5})
	before := f.run(1, "drill orders --format csv").stdout
	for _, line := range []string{capture + "orders=big.csv", "compact", "backup db/copy", "export --output db/copy"} {
		r := f.program("sh", "-c", "ulimit -f 200 && exec pwhist "+line).start().wait(2)
		contains(t, r.stderr, "file too large")
		f.wantNoDebris(line)
	}
	f.run(0, "verify")
	if f.run(1, "drill orders --format csv").stdout != before {
		t.Error("the answer has changed")
	}
}
