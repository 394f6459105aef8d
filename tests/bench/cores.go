//go:build linux

package main

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
)

// A load is a command whose use of the cores is measured.
type load struct {
	name string
	// goal is for its serial share, in percent.
	goal float64
	*command
}

// cores reports each command's serial share, and its time at each number of cores.
func (b *bench) cores() {
	rows := 10 * b.rows
	columns := []string{"Command", "Serial share", "Goal"}
	for _, n := range coreCounts() {
		columns = append(columns, fmt.Sprintf("Cores: %d", n))
	}
	heading(fmt.Sprintf("Cores, %s rows", number(rows)), append(columns, "All over one", "Most of the serial time")...)
	chosen, err := regexp.Compile(b.cases)
	check(err)
	profiler := b.newProfiler()
	for _, hard := range []bool{false, true} {
		for _, l := range b.loads(rows, hard) {
			if chosen.MatchString(l.name) {
				b.reportLoad(profiler, l)
			} else {
				b.output(l.command) // a later one may read what it stores
			}
		}
		b.remove("0.db", "1.db", "o.parquet", "o.jsonl", "r.csv")()
		b.discard(orders(rows, 0, hard))
		b.discard(orders(rows, 1, hard))
	}
}

// loads returns commands to be run in order, since some read what others store.
func (b *bench) loads(rows uint64, hard bool) (all []load) {
	before := b.table(orders(rows, 0, hard)).path
	after := b.table(orders(rows, 1, hard)).path
	add := func(name string, goal float64, c *command) {
		if hard {
			name += ", hard case"
		}
		all = append(all, load{name, goal, c})
	}
	summary := func(path string) *command { return b.capture("0.db", path).after(b.remove("0.db")) }
	days := func(flags []string, name string, goal float64) {
		add(name+", first day", goal, b.capture("0.db", before, flags...).after(b.remove("0.db")))
		add(name+", next day", goal, b.capture("1.db", after, flags...).after(b.copy("0.db", "1.db")))
	}
	if hard {
		days(retentions[1], "`capture --keep-values`", 5)
		return all
	}
	add("`capture`, CSV", 2, summary(before))
	if duckdb("") != nil {
		b.convert(before)
		add("`capture`, Parquet", 2, summary("o.parquet"))
		add("`capture`, JSON Lines", 0, summary("o.jsonl"))
	}
	days(retentions[0], "`capture --key id`", 0)
	days(retentions[1], "`capture --keep-values`", 5)
	on := func(args ...string) *command { return b.pw(append(args, "--store", "1.db")...) }
	add("`drill`, values", 0, on("drill", "orders", "--resolution", "value", "--format", "json").findsChange())
	add("`explain`", 0, on("explain", "orders"))
	add("`restore`", 0, on("restore", "orders", "--output", "r.csv").after(b.remove("r.csv")))
	add("`verify`", 0, on("verify"))
	add("`compare`", 0, b.pw("compare", before, after, "--key", "id", "--format", "json").findsChange())
	return all
}

func (b *bench) reportLoad(p *profiler, l load) {
	share, most := p.serialShare(l.command)
	cells := []string{l.name, against("%.1f%%", 100*share, l.goal), ""}
	if l.goal > 0 {
		cells[2] = fmt.Sprint(l.goal, "%")
	}
	var commands []*command
	for _, n := range coreCounts() {
		commands = append(commands, l.onCores(n))
	}
	timings := b.measure(min(b.runs, 3), commands...)
	for _, t := range timings {
		cells = append(cells, t.time())
	}
	ratio := timings[len(timings)-1].wall.Seconds() / timings[0].wall.Seconds()
	row(append(cells, fmt.Sprintf("%.2f", ratio), most)...)
}

// coreCounts returns the powers of two that the machine has, and all its cores.
func coreCounts() (counts []int) {
	for n := 1; n < runtime.NumCPU(); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, runtime.NumCPU())
}

func (c command) onCores(n int) *command {
	c.env = append(slices.Clip(c.env), fmt.Sprint("GOMAXPROCS=", n))
	return &c
}
