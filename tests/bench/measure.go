//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pipewhy/pwhist/tests/workload"
)

// A command is a program to time, with what must happen before each run.
type command struct {
	args    []string
	env     []string
	prepare func()
	// exit is the code that a right answer has.
	exit int
}

func (b *bench) pw(args ...string) *command {
	return &command{args: append([]string{b.pwhist}, args...)}
}

func (c *command) findsChange() *command {
	c.exit = 1
	return c
}

func (c *command) after(prepare func()) *command {
	c.prepare = prepare
	return c
}

// peer returns nil if the program is not installed.
func peer(args ...string) *command {
	if _, err := exec.LookPath(args[0]); err != nil {
		return nil
	}
	return &command{args: args}
}

func duckdb(sql string) *command { return peer("duckdb", "-csv", "-noheader", "-c", sql) }

// A timing is what running a command took.
type timing struct {
	wall time.Duration
	// memory is the peak of anonymous memory, in bytes.
	memory int64
	// output is the file that has the standard output.
	output string
}

func (t timing) time() string { return fmt.Sprintf("%.3f s", t.wall.Seconds()) }

func (t timing) peak(goal float64) string {
	return against("%.0f MiB", float64(t.memory)/(1<<20), goal)
}

// once runs a command. Watching its memory takes time, so that is optional.
func (b *bench) once(c *command, output string, watch bool) timing {
	if c.prepare != nil {
		c.prepare()
	}
	syscall.Sync() // so that no one pays for another's dirty pages
	t := timing{output: b.path(output)}
	out, err := os.Create(t.output)
	check(err)
	defer func() { check(out.Close()) }()
	var stderr bytes.Buffer
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir = b.dir
	cmd.Stdout = out
	cmd.Stderr = &stderr
	cmd.Env = slices.Concat(os.Environ(), []string{"QSV_NO_UPDATE=1", "PWHIST_STORE="}, c.env)
	start := time.Now()
	check(cmd.Start())
	t.memory = wait(cmd, watch)
	t.wall = time.Since(start)
	if cmd.ProcessState.ExitCode() != c.exit {
		check(fmt.Errorf("%q: %v, want exit %d: %s", c.args, cmd.ProcessState, c.exit, &stderr))
	}
	return t
}

// wait waits for a command to end and, if it watches, returns the peak of its memory.
func wait(cmd *exec.Cmd, watch bool) (peak int64) {
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	var tick <-chan time.Time
	if watch {
		tick = time.Tick(2 * time.Millisecond)
	}
	for {
		select {
		case <-done:
			return peak
		case <-tick:
			peak = max(peak, anonymous(cmd.Process.Pid))
		}
	}
}

func anonymous(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may just have ended
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	kib, _ := strconv.ParseInt(append(strings.Fields(rest), "0")[0], 10, 64)
	return kib << 10
}

// measure runs commands in turn, once to warm up and find their memory, and then
// for their median time. A nil command gives the zero timing.
func (b *bench) measure(runs int, commands ...*command) []timing {
	timings, walls := make([]timing, len(commands)), make([][]time.Duration, len(commands))
	for run := range runs + 1 {
		for i, c := range commands {
			if c == nil {
				continue
			}
			if t := b.once(c, fmt.Sprint("output", i), run == 0); run == 0 {
				timings[i] = t
			} else {
				walls[i] = append(walls[i], t.wall)
				slices.Sort(walls[i])
				timings[i].wall = walls[i][len(walls[i])/2]
			}
		}
	}
	return timings
}

func read(path string) string {
	text, err := os.ReadFile(path)
	check(err)
	return string(text)
}

func (b *bench) output(c *command) string { return read(b.once(c, "output", false).output) }

func (b *bench) remove(names ...string) func() {
	return func() {
		for _, name := range names {
			check(os.RemoveAll(b.path(name)))
		}
	}
}

func (b *bench) copy(from, to string) func() {
	return func() {
		b.remove(to)()
		in, err := os.Open(b.path(from))
		check(err)
		out, err := os.Create(b.path(to))
		check(err)
		_, err = io.Copy(out, in)
		check(errors.Join(err, in.Close(), out.Close()))
	}
}

// allocated returns the size of a file as du counts it.
func (b *bench) allocated(name string) float64 {
	var stat syscall.Stat_t
	check(syscall.Stat(b.path(name), &stat))
	return float64(stat.Blocks) * 512
}

// recordCounts reads the counts of the one dataset in the JSON of a comparison,
// and stops before its rows.
func recordCounts(path string) workload.Counts {
	f, err := os.Open(path)
	check(err)
	defer func() { check(f.Close()) }()
	head := make([]byte, 1<<20)
	n, _ := io.ReadFull(f, head) // most are shorter
	_, rest, _ := bytes.Cut(head[:n], []byte(`"records":`))
	var counts workload.Counts
	check(json.NewDecoder(bytes.NewReader(rest)).Decode(&counts))
	return counts
}

// rowCount reads the number of rows from the JSON of a capture.
func rowCount(path string) string {
	var snapshot struct {
		Rows string `json:"row_count"`
	}
	check(json.Unmarshal([]byte(read(path)), &snapshot))
	return snapshot.Rows
}
