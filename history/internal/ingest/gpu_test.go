package ingest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// A csvCase is a file, and one way of capturing it.
type csvCase struct {
	text       string
	format     csv.Format
	rules      record.Rules
	ordered    bool
	entries    bool
	keepValues bool
	chunkBytes int
	// inTurn has one goroutine read the file, as it would a pipe.
	inTurn bool
	chunks source.Share
}

// write returns the path of a new file with the text.
func (c *csvCase) write(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	expect.NoError(t, os.WriteFile(path, []byte(c.text), 0o600))
	return path
}

// read returns all that a pool finds in the file, as text.
func (c *csvCase) read(t *testing.T, pool *Pool, path string) (string, error) {
	ctx := t.Context()
	inventory := expect.Must(files.New(path, files.Options{Format: c.format}).Discover(ctx))
	reader, err := inventory.Datasets[0].Open(ctx, source.ReadOptions{ChunkBytes: c.chunkBytes})
	if err != nil {
		return "", err
	}
	defer func() { expect.NoError(t, reader.Close()) }()
	schema, err := record.NewSchema(reader.Header().Columns, nil, c.rules)
	if err != nil {
		return "", err
	}
	mode := fingerprint.Multiset
	if c.ordered {
		mode = fingerprint.Ordered
	}
	plan := Plan{Reader: reader, Schema: schema, Chunks: c.chunks}
	plan.Context = expect.Must(fingerprint.NewContext(schema.Profile(), schema.ID(), mode))
	if c.entries {
		scratch := run.NewScratch(ctx, filepath.Dir(path), 64<<20)
		defer func() { expect.NoError(t, scratch.Close()) }()
		var layout run.Layout
		if c.keepValues {
			layout = run.Layout{Cells: run.CellValues, Width: len(schema.Fields())}
			for field := range schema.Fields() {
				plan.Kept = append(plan.Kept, field)
			}
		}
		plan.Rows = scratch.NewSorter(layout)
	}
	if !c.inTurn && c.chunks.Count == 0 {
		ctx = byterange.Allow(ctx)
	}
	result, err := pool.Read(ctx, plan)
	if err != nil {
		return "", err
	}
	return describeResult(t, result, plan.Rows), nil
}

func describeResult(t *testing.T, r *Result, rows *run.Sorter) string {
	var out strings.Builder
	notes, skipped := r.Notes()
	fmt.Fprintf(&out, "failures %q\nnotes %q\nskipped %q\n", r.Failures(), notes, skipped)
	fmt.Fprintf(&out, "%d rows at %v to %d, sum %x\n", r.Count, r.Ranges, r.End, r.Sum)
	if rows == nil {
		return out.String()
	}
	entries := run.NewCursor(expect.Must(rows.Stream()))
	for entries.Next() {
		var e run.Entry
		expect.NoError(t, entries.Load(&e, true))
		fmt.Fprintf(&out, "%q: %d at %d, sum %x, cells %q\n", e.Key, e.Count, e.Position, e.Sum, e.Cells)
	}
	expect.NoError(t, entries.Err())
	return out.String()
}

// plainRows returns so many rows of three cells.
func plainRows(count int) string {
	var rows strings.Builder
	for i := range count {
		fmt.Fprintf(&rows, "%d,name %d,\"a, \"\"b\"\"\"\n", i, i%7)
	}
	return rows.String()
}

func poolOn(t *testing.T, backend accel.Backend, budget run.Budget) *Pool {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(testWorkers))
	pool := expect.Must(NewPool(backend, budget))
	t.Cleanup(func() { expect.NoError(t, pool.Close()) })
	return pool
}

// An absentGPU is "auto" on a machine without one.
type absentGPU struct {
	accel.Backend
	starts int
}

func (a *absentGPU) Processor() accel.Backend { return a.Backend }

func (a *absentGPU) OpenCSV(int64) ([]accel.CSVSlot, func() error, error) {
	a.starts++
	return nil, nil, errors.New("no NVIDIA driver")
}

func TestAutoStartsAGPUOnlyWhereItCanGain(t *testing.T) {
	text := "id,name,note\n" + plainRows(4000)
	size := int64(len(text))
	for name, c := range map[string]struct {
		csvCase
		worth         int64
		files, starts int
	}{
		"a large file":           {worth: size / 2, files: 1, starts: 1},
		"a smaller one":          {worth: size, files: 1},
		"a few smaller ones":     {worth: size, files: patience},
		"many smaller ones":      {worth: size, files: 2 * patience, starts: 1},
		"one reader":             {csvCase: csvCase{inTurn: true}, worth: 1, files: 1},
		"a syntax that it lacks": {csvCase: csvCase{format: csv.Format{Escape: '\\'}}, worth: 1, files: 1},
		"a column rule":          {csvCase: csvCase{rules: record.Rules{Column: map[string]record.Rule{"name": {Trim: true}}}}, worth: 1, files: 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.text = text
			c.chunkBytes = 4 << 10
			path := c.write(t)
			want := expect.Must(c.read(t, newPool(t, testWorkers, roomy), path))
			backend := &absentGPU{Backend: expect.Must(accel.Open("portable"))}
			pool := poolOn(t, backend, roomy)
			expect.Equal(t, pool.gpu.worth, testWorkers*512<<20)
			pool.gpu.worth = c.worth
			for range c.files {
				expect.Equal(t, expect.Must(c.read(t, pool, path)), want)
			}
			expect.NoError(t, pool.Close())
			expect.Equal(t, backend.starts, c.starts)
		})
	}
}
