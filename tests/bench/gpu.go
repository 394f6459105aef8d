//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// gpuTimeLimit leaves time to remove the files within five minutes.
	gpuTimeLimit = 280 * time.Second
	// hangLimit is far longer than any one capture should take.
	hangLimit = 90 * time.Second
)

// A qualifier tests and times a GPU. It runs nothing but pwhist, and stops that
// at its deadline.
type qualifier struct {
	*bench
	ctx context.Context
	// processor is the back end that the GPU is compared with.
	processor string
}

// gpu qualifies a machine's GPU: equal states first, and then whole captures.
func (b *bench) gpu() {
	dir, err := filepath.Abs(b.dir) // the commands run within it
	check(err)
	b.dir = dir
	b.pwhist = b.cudaBuild()
	ctx, cancel := context.WithTimeout(context.Background(), gpuTimeLimit)
	defer cancel()
	began := time.Now()
	q := &qualifier{bench: b, ctx: ctx}

	var version struct{ Version, Accel string }
	check(json.Unmarshal(q.output("version", "--format", "json"), &version))
	q.processor = version.Accel
	fmt.Printf("pwhist %s, %d cores with %s\n\n%s", version.Version, runtime.NumCPU(), q.processor, q.output("accel", "--accel", "cuda"))
	device := q.describeDevice()
	q.equalStates()
	q.wholeCaptures()

	verdict := "QUALIFIED: " + device + " gave the same results as the processor"
	if isStandIn(device) {
		verdict = "NO GPU WAS QUALIFIED: the results were equal, but the driver is the stand-in, whose times mean nothing"
	}
	fmt.Printf("\n%s. That took %.0f s.\n", verdict, time.Since(began).Seconds())
}

// cudaBuild returns the pwhist that lies beside this program in a release, or else builds one.
func (b *bench) cudaBuild() string {
	self, err := os.Executable()
	check(err)
	program := filepath.Join(filepath.Dir(self), "pwhist")
	if _, err := os.Stat(program); err == nil {
		return program
	}
	program = b.path("pwhist-cuda")
	build(program, "-tags", "cuda")
	return program
}

func isStandIn(device string) bool { return strings.Contains(device, "stand-in") }

// describeDevice prints what the GPU is and what starting it costs, and returns its name.
func (q *qualifier) describeDevice() string {
	check(os.WriteFile(q.path("one.csv"), []byte("id\n1\n"), 0o600))
	c := trial{path: "one.csv", backend: "cuda"}
	warm := q.mustCapture(c)
	agree("whether the GPU gave a report", warm.report.Device != "", true)
	c.env = []string{"CUDA_CACHE_DISABLE=1"}
	cold := q.mustCapture(c)
	fmt.Printf("\nDevice: %s\nA capture of one row takes %.2f s with it, or %.2f s if the driver has to compile the kernels.\n",
		warm.report.Device, warm.wall.Seconds(), cold.wall.Seconds())
	if isStandIn(warm.report.Device) {
		fmt.Println("THE DRIVER IS THE STAND-IN: the kernels' source runs on the processor, and no GPU is tested.")
	}
	return warm.report.Device
}

// A trial is one capture into an empty store.
type trial struct {
	path, backend string
	flags, env    []string
	// cores is zero for all of them.
	cores int
	// exit is the code that a right answer has.
	exit int
}

// An outcome is what a trial gave.
type outcome struct {
	wall time.Duration
	// datasets has the states, failures and notes.
	datasets string
	rows     uint64
	// report is what the GPU says that it did.
	report struct {
		Device       string
		StartSeconds float64 `json:"start_seconds"`
		Batches      int
		Rows         uint64
	}
}

func (o *outcome) share() string {
	return fmt.Sprintf("%.1f%%", 100*float64(o.report.Rows)/float64(o.rows))
}

const trialStore = "trial.db"

// capture returns an error only at the deadline.
func (q *qualifier) capture(t trial) (*outcome, error) {
	q.remove(trialStore, "report.json")()
	c := q.bench.capture(trialStore, t.path, append([]string{"--accel", t.backend}, t.flags...)...)
	c.env = append([]string{"PWHIST_CUDA_REPORT=" + q.path("report.json")}, t.env...)
	c.exit = t.exit
	began := time.Now()
	output, err := q.run(c, t.cores)
	if err != nil {
		return nil, err
	}
	o := &outcome{wall: time.Since(began)}
	var snapshot struct {
		Rows     uint64 `json:"row_count,string"`
		Datasets json.RawMessage
	}
	check(json.Unmarshal(output, &snapshot))
	o.rows = snapshot.Rows
	o.datasets = string(snapshot.Datasets)
	report, err := os.ReadFile(q.path("report.json"))
	if !errors.Is(err, os.ErrNotExist) { // there is none if the GPU was not started
		check(err)
		check(json.Unmarshal(report, &o.report))
	}
	return o, nil
}

func (q *qualifier) mustCapture(t trial) *outcome {
	o, err := q.capture(t)
	check(err)
	return o
}

func (q *qualifier) output(args ...string) []byte {
	output, err := q.run(q.pw(args...), 0)
	check(err)
	return output
}

// run returns a command's output, or an error at the deadline. Any other error ends the run.
func (q *qualifier) run(c *command, cores int) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(q.ctx, c.args[0], c.args[1:]...)
	cmd.Dir = q.dir
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = append(append(os.Environ(), "PWHIST_STORE=", "GOMAXPROCS="), c.env...)
	began := time.Now()
	err := runOnCores(cmd, cores)
	if q.ctx.Err() != nil {
		if time.Since(began) > hangLimit {
			check(fmt.Errorf("%q seems to hang", c.args))
		}
		return nil, fmt.Errorf("%q was stopped at the time limit", c.args)
	}
	if cmd.ProcessState.ExitCode() != c.exit {
		check(fmt.Errorf("%q: %w, want exit %d: %s", c.args, err, c.exit, &stderr))
	}
	return stdout.Bytes(), nil
}

// runOnCores confines the whole process. GOMAXPROCS would leave the other cores to
// the driver and to system calls, which are most of what the host does for a GPU.
func runOnCores(cmd *exec.Cmd, cores int) error {
	var allowed, chosen unix.CPUSet
	check(unix.SchedGetaffinity(0, &allowed))
	if cores == 0 {
		cores = allowed.Count()
	}
	for cpu := 0; chosen.Count() < cores; cpu++ {
		if allowed.IsSet(cpu) {
			chosen.Set(cpu)
		}
	}
	// A child inherits the cores of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(unix.SchedSetaffinity(0, &chosen))
	err := cmd.Start()
	check(unix.SchedSetaffinity(0, &allowed))
	if err != nil {
		return err
	}
	return cmd.Wait()
}
