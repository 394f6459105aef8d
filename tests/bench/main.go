//go:build linux

// Command bench measures pwhist against its goals and its peers, and prints the
// tables of docs/performance.md. Run it from the root of the repository, on an
// idle machine:
//
//	go run ./tests/bench [-only speed,formats,cores,size,growth,shapes,restore,explain,incremental,memory]
//
// It uses duckdb, qsv and PostgreSQL where they are installed. It fails if any
// answer is wrong, and never because of a time.
//
// With -only gpu it qualifies a GPU, as docs/accel.md describes. A release's CUDA
// archive has it as pwhist-qualify-gpu, which needs only the pwhist beside it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/tests/workload"
)

// A bench is the settings and the files of one run.
type bench struct {
	dir, pwhist string
	rows        uint64
	runs        int
	// cases chooses within a section, and budget is for the memory section.
	cases, budget string
	tables        map[workload.Orders]table
}

// A table is a generated file, with its true differences from the day before.
type table struct {
	path string
	workload.Counts
}

// usualSections is a variable so that a release can ship this program for gpu alone.
var usualSections = "speed,formats,cores,size,growth,shapes,restore,explain,incremental,memory"

func main() {
	b := &bench{tables: map[workload.Orders]table{}}
	flag.Uint64Var(&b.rows, "rows", 1_000_000, "rows in the workload; growth also uses ten times as many")
	flag.IntVar(&b.runs, "runs", 7, "timed runs of each command")
	flag.StringVar(&b.cases, "cases", "", "a regular expression that chooses among the tables of the memory section, or the commands of cores")
	flag.StringVar(&b.budget, "memory", "512MiB", "the budget in the memory section")
	only := flag.String("only", usualSections, "the sections to run")
	parent := flag.String("dir", "", "where to put the files, which take about 8 GB")
	flag.Parse()
	if err := b.run(*parent, strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(parent string, only []string) (err error) {
	if b.dir, err = os.MkdirTemp(parent, "pwhist-bench-"); err != nil {
		return err
	}
	defer func() {
		_ = os.RemoveAll(b.dir)
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			err = f
		}
	}()
	if slices.Contains(only, "gpu") {
		b.gpu()
		if len(only) == 1 {
			return nil
		}
	}
	b.pwhist = b.path("pwhist")
	build(b.pwhist)
	fmt.Printf("%d cores, %s rows, medians of %d runs\n%s", runtime.NumCPU(), number(b.rows), b.runs, b.output(b.pw("version")))
	for _, section := range []struct {
		name string
		run  func()
	}{{"speed", b.speed}, {"formats", b.formats}, {"cores", b.cores}, {"size", b.size}, {"growth", b.growth}, {"shapes", b.shapes}, {"memory", b.memory}, {"restore", b.restore}, {"explain", b.explain}, {"incremental", b.incremental}} {
		if slices.Contains(only, section.name) {
			section.run()
		}
	}
	return nil
}

func build(program string, flags ...string) {
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", program}, flags, []string{"./cmd/pwhist"})...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	check(cmd.Run())
}

// A failure ends the run, and unwinds so that servers and files are cleaned up.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func agree[T comparable](what string, got, want T) {
	if got != want {
		check(fmt.Errorf("%s: got %v, want %v", what, got, want))
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// table generates a file once.
func (b *bench) table(o workload.Orders) table {
	if _, ok := b.tables[o]; !ok {
		t := table{path: b.path(fmt.Sprintf("orders-%d-%d-%t-%d-%d.csv", o.Rows, o.Day, o.UUID, o.Extra, o.Text))}
		var err error
		t.Counts, err = o.WriteFile(t.path)
		check(err)
		b.tables[o] = t
	}
	return b.tables[o]
}

func (b *bench) discard(o workload.Orders) {
	check(os.Remove(b.table(o).path))
	delete(b.tables, o)
}

func orders(rows, day uint64, hard bool) workload.Orders {
	return workload.Orders{Rows: rows, Day: day, UUID: hard, Shuffle: hard}
}

func caseName(hard bool) string {
	if hard {
		return "hard case"
	}
	return "in order"
}

func heading(title string, columns ...string) {
	fmt.Printf("\n## %s\n\n", title)
	row(columns...)
	fmt.Println("|" + strings.Repeat(" --- |", len(columns)))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func number[N uint64 | int](n N) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// against writes a figure, and says if it is over its goal.
func against(format string, value, goal float64) string {
	text := fmt.Sprintf(format, value)
	if goal > 0 && value > goal {
		text += " (missed)"
	}
	return text
}
