//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	// largeFactor turns the workload's million rows into 5 GB.
	largeFactor = 50
	// The goal is a ratio to the processor alone, on so many cores.
	gpuGoal      = 0.25
	gpuGoalCores = 4
	// writingLimit cuts the large table short on a slow disk.
	writingLimit = 80 * time.Second
	gpuRounds    = 3
)

// A race is one capture on the processor, under auto, and with the GPU named.
type race struct {
	trial
	outcomes [3][]*outcome
}

// wholeCaptures times as many rounds of the races as the deadline allows. Every
// capture must give the processor's state.
func (q *qualifier) wholeCaptures() {
	path, size := q.largeTable()
	goalCores := min(gpuGoalCores, runtime.NumCPU())
	// The most telling come first, in case time runs out.
	races := []*race{{trial: trial{path: path, cores: goalCores}}}
	for _, cores := range slices.Backward(coreCounts()) {
		if cores != goalCores {
			races = append(races, &race{trial: trial{path: path, cores: cores}})
		}
	}
	for _, flags := range []string{"--ordered", "--key id"} {
		races = append(races, &race{trial: trial{path: path, cores: goalCores, flags: strings.Fields(flags)}})
	}
	late := q.runRaces(races)

	heading(fmt.Sprintf("Whole captures of %.2f GB, medians", float64(size)/1e9), "Flags", "Cores", "Runs", q.processor,
		"auto", "Ratio", "On the GPU", "cuda", "Ratio", "On the GPU", "Start under auto", "Rows a batch", "Goal")
	slices.SortStableFunc(races, func(a, b *race) int { return cmp.Or(len(a.flags)-len(b.flags), a.cores-b.cores) })
	for _, r := range races {
		r.print()
	}
	if late != nil {
		fmt.Printf("\nThere was no time for every run: %v.\n", late)
	}
}

func (q *qualifier) runRaces(races []*race) error {
	for range min(q.runs, gpuRounds) {
		for _, r := range races {
			var round [3]*outcome
			for i, backend := range []string{q.processor, "auto", "cuda"} {
				r.backend = backend
				o, err := q.capture(r.trial)
				if err != nil {
					return err
				}
				round[i] = o
				agree(fmt.Sprintf("the large table with %s on %d cores %q", backend, r.cores, r.flags), o.datasets, round[0].datasets)
			}
			for i, o := range round {
				r.outcomes[i] = append(r.outcomes[i], o)
			}
		}
	}
	return nil
}

func (r *race) print() {
	cells := []string{strings.Join(r.flags, " "), fmt.Sprint(r.cores), fmt.Sprint(len(r.outcomes[0]))}
	if len(r.outcomes[0]) == 0 {
		row(append(cells, "not run")...)
		return
	}
	goal := 0.0
	if r.cores == gpuGoalCores && len(r.flags) == 0 {
		goal = gpuGoal
	}
	alone := middle(r.outcomes[0])
	auto := middle(r.outcomes[1])
	named := middle(r.outcomes[2])
	cells = append(cells, timing{wall: alone.wall}.time())
	for _, o := range []*outcome{auto, named} {
		cells = append(cells, timing{wall: o.wall}.time(), against("%.2f", o.wall.Seconds()/alone.wall.Seconds(), goal), o.share())
	}
	start := "not started"
	if auto.report.Device != "" {
		start = fmt.Sprintf("%.2f s", auto.report.StartSeconds)
	}
	cells = append(cells, start, number(named.report.Rows/uint64(max(named.report.Batches, 1))), "")
	if goal > 0 {
		cells[len(cells)-1] = fmt.Sprint(goal)
	}
	row(cells...)
}

// middle returns the outcome with the median time.
func middle(outcomes []*outcome) *outcome {
	slices.SortFunc(outcomes, func(a, b *outcome) int { return cmp.Compare(a.wall, b.wall) })
	return outcomes[len(outcomes)/2]
}

// largeTable writes the table to be timed, and leaves it in the page cache.
func (q *qualifier) largeTable() (path string, size int64) {
	path = q.path("large.csv")
	file, err := os.Create(path)
	check(err)
	end, _ := q.ctx.Deadline()
	w := &hurriedWriter{file: file, deadline: time.Now().Add(min(writingLimit, time.Until(end)/2))}
	if _, err := orders(largeFactor*q.rows, 0, false).Write(w); !errors.Is(err, errHurried) {
		check(err)
	}
	check(errors.Join(file.Sync(), file.Close()))
	return path, w.size
}

// A hurriedWriter ends its file at the first whole line after a deadline.
type hurriedWriter struct {
	file         *os.File
	deadline     time.Time
	size, synced int64
}

var errHurried = errors.New("there is no time to write more")

func (w *hurriedWriter) Write(p []byte) (int, error) {
	var late error
	if time.Now().After(w.deadline) {
		p = p[:bytes.LastIndexByte(p, '\n')+1]
		late = errHurried
	}
	n, err := w.file.Write(p)
	w.size += int64(n)
	// Otherwise the disk could still have minutes of work to do at the deadline.
	if err == nil && w.size-w.synced > 256<<20 {
		w.synced = w.size
		err = w.file.Sync()
	}
	return n, cmp.Or(err, late)
}
