package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

// outcome reads a file after a change to its reader, and spells all that came of it.
func outcome(t *testing.T, file []byte, share source.Share, change func(*reader)) string {
	t.Helper()
	var r *reader
	ds := source.Dataset{Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		opened, err := Format{}.Dataset(sourcetest.Object{Data: file}).Open(ctx, opts)
		expect.NoError(t, err)
		r = opened.(*reader)
		r.readSize = 1 << 10
		change(r)
		return r, nil
	}}
	table, err := sourcetest.Read(t.Context(), ds, source.ReadOptions{ChunkBytes: 20_000, Share: share})
	if err == nil && len(table.Lost) == 0 {
		expect.Equal(t, r.memory.leased.Load(), 0)
	}
	return fmt.Sprint(err, table.Lost, table.Lines, text(table.Strings()))
}

func alone(r *reader)        { r.cores = 0 }
func lookingAhead(r *reader) { r.cores = 8 }
func manyCores() func() {
	before := runtime.GOMAXPROCS(8)
	return func() { runtime.GOMAXPROCS(before) }
}

func TestLookaheadChangesNoResult(t *testing.T) {
	defer manyCores()()
	rows, _ := mixedRows(1500)
	random := rand.New(rand.NewPCG(5, 6))
	losses := 0
	for round := range 16 {
		file := write(t, rows, parquetgo.Compression(&parquetgo.Snappy), parquetgo.DataPageVersion(1+round%2),
			parquetgo.PageBufferSize(300+random.IntN(5000)), parquetgo.MaxRowsPerRowGroup(200+random.Int64N(1500)))
		for range round % 4 {
			file[len(magic)+random.IntN(len(file)/2)] ^= 1 << random.IntN(8)
		}
		share := source.Share{Index: 0, Count: 1 + round%3}
		want := outcome(t, file, share, alone)
		losses += strings.Count(want, "cannot be read")
		expect.Equal(t, outcome(t, file, share, lookingAhead), want)
		// With this much in use by others, it soon finds no room.
		const others = 100 << 20
		crowded := func(r *reader) {
			lookingAhead(r)
			r.memory.limit = (others + random.Int64N(80_000)) / 3 * 4
			r.memory.leased.Add(others)
			r.stream = closing{r.stream, func() { r.memory.leased.Add(-others) }}
		}
		expect.Equal(t, outcome(t, file, share, crowded), want)
	}
	expect.Equal(t, losses > 5, true)
}

type closing struct {
	source.Stream
	first func()
}

func (c closing) Close() error {
	c.first()
	return c.Stream.Close()
}

type readerAt func(p []byte, off int64) (int, error)

func (f readerAt) ReadAt(p []byte, off int64) (int, error) { return f(p, off) }

// through has a reader's pages, and only those of its lookahead, come from read.
func through(read readerAt) func(*reader) {
	return func(r *reader) {
		lookingAhead(r)
		r.file = read
		for i := range r.leaves {
			r.leaves[i].pages.in.file = readerAt(func([]byte, int64) (int, error) { return 0, errors.New("Next read a page itself") })
		}
	}
}

func TestLookaheadReadsOnlyItsShareAndOnlyOnce(t *testing.T) {
	defer manyCores()()
	rows, _ := mixedRows(3000)
	file := write(t, rows, parquetgo.PageBufferSize(2000), parquetgo.MaxRowsPerRowGroup(500))
	share := source.Share{Index: 1, Count: 3}
	var read atomic.Int64
	got := outcome(t, file, share, through(func(p []byte, off int64) (int, error) {
		read.Add(int64(len(p)))
		return bytes.NewReader(file).ReadAt(p, off)
	}))
	expect.Equal(t, got, outcome(t, file, share, alone))
	footer := expect.Must(readFooter(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), source.ReadOptions{}, nil))
	var own int64
	for _, group := range []int{1, 4} {
		for _, c := range footer.RowGroups[group].Columns {
			own += c.MetaData.TotalCompressedSize
		}
	}
	expect.Equal(t, read.Load(), own)
}

func TestLookaheadReportsAFileThatCannotBeRead(t *testing.T) {
	rows, want := mixedRows(3000)
	file := write(t, rows, parquetgo.MaxRowsPerRowGroup(1000))
	got := outcome(t, file, source.Share{}, through(func(p []byte, off int64) (int, error) {
		if off > int64(len(file)/2) {
			return 0, errors.New("the disk is gone")
		}
		return bytes.NewReader(file).ReadAt(p, off)
	}))
	expect.Says(t, errors.New(got), "the disk is gone []")
	expect.Says(t, errors.New(got), text(want[:1000]))
}

func TestSizeClassesFit(t *testing.T) {
	for n := 1<<leastSpareBits + 1; n <= 1<<mostSpareBits; n += 1 + n/97 {
		class, size := sizeClass(n)
		again, same := sizeClass(size)
		expect.Equal(t, size >= n && size <= n+n/4 && class < len(spareBytes), true)
		expect.Equal(t, [2]int{again, same}, [2]int{class, size})
	}
}

func TestOneRowGroupIsReadByManyCores(t *testing.T) {
	rows, _ := mixedRows(1000)
	file := write(t, rows)
	// No read ends until this many are under way.
	const atOnce = 6
	synctest.Test(t, func(t *testing.T) { // which fails, where a deadlock would hang
		var started atomic.Int64
		enough := make(chan struct{})
		waiting := through(func(p []byte, off int64) (int, error) {
			if started.Add(1) == atOnce {
				close(enough)
			}
			<-enough
			return bytes.NewReader(file).ReadAt(p, off)
		})
		expect.Equal(t, outcome(t, file, source.Share{}, waiting), outcome(t, file, source.Share{}, alone))
	})
}
