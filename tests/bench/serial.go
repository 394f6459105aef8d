//go:build linux

package main

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"
)

const module = "github.com/pipewhy/pwhist/"

// A sample of CPU time is serial unless its stack says otherwise. The innermost of
// these functions on it decides: true for one that every core runs at once, and
// false for one within those that runs under a lock.
var sharedOut = map[string]bool{
	"runtime.gcBgMarkWorker": true,

	module + "history/internal/ingest.(*flow).process":         true,
	module + "history/source/internal/text.(*relay).settle":    false,
	module + "history/source/internal/text.(*Claim).readRange": true,
	module + "history/source/json.survey":                      true,

	module + "history/internal/capture.(*reader).readEarly": true,
	module + "store.workInLane":                             true,

	module + "history/internal/explain.inParallel.func1": true,
	module + "history/internal/restore.(*worker).work":   true,
	module + "store/run.(*early).unpack":                 true,

	module + "store/run.workOnRange":                    true,
	module + "store/run.(*encoding).encode":             true,
	module + "store/run.(*tempFile).close":              true,
	module + "history/source/parquet.(*track).read":     true,
	module + "history/source/parquet.(*job).decode":     true,
	module + "history/source/internal/ahead.inParallel": true,
}

// leastProfiled is the CPU time that gives two thousand samples.
const leastProfiled = 20 * time.Second

// A profiler runs commands with a build of pwhist that writes CPU profiles.
type profiler struct {
	*bench
	program string
}

func (b *bench) newProfiler() *profiler {
	p := &profiler{bench: b, program: b.path("pwhist-profile")}
	build(p.program, "-tags", "profile")
	// A function that has been renamed must not go unnoticed.
	program := read(p.program)
	for name := range sharedOut {
		agree("whether pwhist has "+name, strings.Contains(program, name+"\x00"), true)
	}
	return p
}

// serialShare returns the share of a command's CPU time that only one core at a time
// can spend, and the function that has most of it.
func (p *profiler) serialShare(c *command) (share float64, most string) {
	profiled := *c
	profiled.args = append([]string{p.program}, c.args[1:]...)
	profiled.env = []string{"PWHIST_CPU_PROFILE=" + p.path("cpu.prof")}
	var total, serial time.Duration
	byFunction := map[string]time.Duration{}
	for runs := 0; total < leastProfiled && runs < 100; runs++ {
		p.once(&profiled, "output", false)
		for _, s := range p.samples() {
			total += s.time
			if s.isSerial() {
				serial += s.time
				byFunction[s.ours()] += s.time
			}
		}
	}
	if serial == 0 {
		return 0, ""
	}
	most = slices.MaxFunc(slices.Collect(maps.Keys(byFunction)), func(a, b string) int { return cmp.Compare(byFunction[a], byFunction[b]) })
	return serial.Seconds() / total.Seconds(), fmt.Sprintf("`%s`, %.1f%%", most, 100*byFunction[most].Seconds()/total.Seconds())
}

// A sample is the CPU time that was spent in one stack, innermost function first.
type sample struct {
	time  time.Duration
	stack []string
}

func (p *profiler) samples() (all []sample) {
	text, err := exec.Command("go", "tool", "pprof", "-traces", "-unit", "ms", p.path("cpu.prof")).Output()
	check(err)
	for _, trace := range strings.Split(string(text), "-----------+")[1:] {
		_, body, _ := strings.Cut(trace, "\n")
		words := slices.DeleteFunc(strings.Fields(body), func(word string) bool { return word == "(inline)" })
		if len(words) == 0 {
			continue
		}
		spent, err := time.ParseDuration(words[0])
		check(err)
		all = append(all, sample{spent, words[1:]})
	}
	return all
}

func (s sample) isSerial() bool {
	for _, function := range s.stack {
		if shared, listed := sharedOut[function]; listed {
			return !shared
		}
	}
	return true
}

// ours returns the innermost function of pwhist on the stack, or else the outermost of all.
func (s sample) ours() string {
	i := slices.IndexFunc(s.stack, func(function string) bool { return strings.HasPrefix(function, module) })
	if i < 0 {
		i = len(s.stack) - 1
	}
	return path.Base(s.stack[i])
}
