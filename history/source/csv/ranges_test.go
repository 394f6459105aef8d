package csv_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/tests/expect"
)

// A placed object can be read at any offset, as a local file can, and counts what is read.
type placed struct {
	*bytes.Reader
	inTurn, atOffsets atomic.Int64
	// failAt, if it is not zero, is a byte that cannot be read.
	failAt int64
}

var errBadSector = errors.New("bad sector")

func place(data string) *placed { return &placed{Reader: bytes.NewReader([]byte(data))} }

func (p *placed) Name() string                                { return "t.csv" }
func (p *placed) Open(context.Context) (source.Stream, error) { return p, nil }
func (p *placed) Close() error                                { return nil }
func (p *placed) Unchanged() error                            { return nil }
func (p *placed) Random(string) (*io.SectionReader, error)    { return p.InPlace().Data, nil }

func (p *placed) InPlace() *byterange.File {
	return &byterange.File{Data: io.NewSectionReader(p, 0, p.Size()), Near: true, Stamp: "1"}
}

func (p *placed) Read(buf []byte) (int, error) {
	n, err := p.Reader.Read(buf)
	p.inTurn.Add(int64(n))
	return n, err
}

func (p *placed) ReadAt(buf []byte, offset int64) (int, error) {
	if p.failAt > 0 && offset <= p.failAt && p.failAt < offset+int64(len(buf)) {
		return 0, errBadSector
	}
	n, err := p.Reader.ReadAt(buf, offset)
	p.atOffsets.Add(int64(n))
	return n, err
}

// A reading is all that a reader told, with a line for each row and loss.
type reading struct {
	events []string
	notes  map[string]int64
	err    error
	span   byterange.Span
}

// readPlaced decodes the chunks in groups, each in a random order and all at once.
func readPlaced(t *testing.T, ctx context.Context, f csv.Format, p *placed, chunkBytes int, share source.Share) reading {
	t.Helper()
	r, err := f.Dataset(p).Open(ctx, source.ReadOptions{ChunkBytes: chunkBytes})
	if err != nil {
		t.Fatal(err)
	}
	var sharer byterange.Sharer
	if share.Count > 0 {
		sharer = byterange.TakeShare(r, share)
		if sharer == nil {
			t.Fatal("the reader declined its share")
		}
	}
	got := reading{notes: map[string]int64{}}
	var batches []*source.Batch
	for got.err == nil {
		var decoding sync.WaitGroup
		var group []func()
		for len(group) <= len(batches)%5 && got.err == nil {
			var chunk source.Chunk
			chunk, got.err = r.Next(ctx)
			if got.err == nil {
				b := new(source.Batch)
				b.Reset(len(r.Header().Columns))
				batches = append(batches, b)
				group = append(group, func() { chunk.Decode(b) })
			}
		}
		for _, decode := range slices.Backward(group) {
			decoding.Go(decode)
		}
		decoding.Wait()
	}
	var before int64
	if sharer != nil {
		got.span = sharer.Span()
		before, err = sharer.LinesBefore(ctx)
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, b := range batches {
		got.add(b, before)
	}
	return got
}

func (r *reading) add(b *source.Batch, before int64) {
	for i, line := range b.Lines {
		event := fmt.Sprintf("%06d", before+line)
		for _, cell := range b.Row(i) {
			event += fmt.Sprintf(" %q", b.Value(cell).Data)
		}
		r.events = append(r.events, event)
	}
	for _, loss := range b.Lost {
		r.events = append(r.events, fmt.Sprintf("%06d lost", before+loss.Line))
	}
	for _, note := range b.Notes {
		r.notes[note.What] += note.Count
	}
	slices.Sort(r.events[len(r.events)-len(b.Lines)-len(b.Lost):])
}

func (r *reading) mustEqual(t *testing.T, want reading, what string) {
	t.Helper()
	if r.err.Error() != want.err.Error() || fmt.Sprint(r.notes) != fmt.Sprint(want.notes) {
		t.Fatalf("%s: got %v, %v; want %v, %v", what, r.err, r.notes, want.err, want.notes)
	}
	for i := range max(len(r.events), len(want.events)) {
		if i == len(r.events) || i == len(want.events) || r.events[i] != want.events[i] {
			t.Fatalf("%s: event %d differs: got %q, want %q", what, i, r.events[i:min(i+1, len(r.events))], want.events[i:min(i+1, len(want.events))])
		}
	}
}

// awkward returns a table whose cells look like rows, or like the ends of quoted cells.
func awkward(random *rand.Rand) string {
	cells := []string{
		`plain`, ``, `""`, `"a,b"`, `"say ""hi"""`, `5"`, `5" nail`, `"stray`, `"stray" text`, `","`, `"""`,
		"\"two\nlines\"", "\"\n\"", "\"x\r\ny\"", "\"" + strings.Repeat("1,2,3\n", 40) + "\"", "\"\n1,\"\"2\"\",3\n\"", "é",
	}
	random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	cells = cells[:1+random.IntN(6)]
	rarity := []int{1, 3, 40}[random.IntN(3)]
	ending := []string{"\n", "\r\n"}[random.IntN(2)]
	var text strings.Builder
	text.WriteString([]string{"", "\ufeff"}[random.IntN(2)] + "a,b,c\n1,2,3\n")
	for row := 0; text.Len() < 9000; row++ {
		for _, end := range []string{",", ",", ending} {
			cell := fmt.Sprint(row)
			if random.IntN(rarity) == 0 {
				cell = cells[random.IntN(len(cells))]
			}
			text.WriteString(cell + end)
		}
	}
	return text.String() + []string{"", "", "\x1a", "1,2", "\n", "1,\"never closed\n2,3\n"}[random.IntN(6)]
}

var declared = csv.Format{Delimiter: ',', SkipRows: new(0)}

func TestRangesGiveWhatOneReaderDoes(t *testing.T) {
	for seed := range expect.Cases[uint64](60, 300) {
		random := rand.New(rand.NewPCG(seed, 1))
		data := awkward(random)
		format := declared
		format.NoQuotes = seed%10 == 0
		if seed%10 == 1 {
			format.Escape = '\\'
		}
		want := readPlaced(t, t.Context(), format, place(data), 0, source.Share{})
		got := readPlaced(t, byterange.Allow(t.Context()), format, place(data), 20+random.IntN(400), source.Share{})
		got.mustEqual(t, want, fmt.Sprint("seed ", seed))
	}
}

func TestSharesTogetherGiveWhatOneReaderDoes(t *testing.T) {
	for seed := range expect.Cases[uint64](30, 300) {
		random := rand.New(rand.NewPCG(seed, 2))
		data := awkward(random)
		format := declared
		format.NoQuotes = seed%10 == 0
		want := readPlaced(t, t.Context(), format, place(data), 0, source.Share{})
		got := reading{notes: map[string]int64{}, err: io.EOF}
		count := 2 + random.IntN(20)
		for i := 0; i < count && errors.Is(got.err, io.EOF); i++ {
			part := readPlaced(t, byterange.Allow(t.Context()), format, place(data), 20+random.IntN(100), source.Share{Index: i, Count: count})
			if i > 0 && errors.Is(part.err, io.EOF) && part.span.Start != got.span.End {
				t.Fatalf("seed %d: share %d starts at %d, and the one before ends at %d", seed, i, part.span.Start, got.span.End)
			}
			got.events = append(got.events, part.events...)
			for what, n := range part.notes {
				got.notes[what] += n
			}
			got.span = part.span
			got.err = part.err
		}
		got.mustEqual(t, want, fmt.Sprint("seed ", seed))
	}
}

func longTable(note string) string {
	return "id,note,n\n" + strings.Repeat("12345,"+note+",7\n", 2<<20/len(note))
}

func TestNextLeavesTheReadingToWorkers(t *testing.T) {
	for _, note := range []string{"no quotes at all", `"quoted, once"`, `""`, "\"some\nlines\nof \"\"text\"\"\n" + strings.Repeat("more\n", 500) + "\""} {
		p := place(longTable(note))
		ctx := byterange.Allow(t.Context())
		r, err := declared.Dataset(p).Open(ctx, source.ReadOptions{ChunkBytes: 64 << 10})
		if err != nil {
			t.Fatal(err)
		}
		var byWorkers int64
		for chunk, err := r.Next(ctx); err == nil; chunk, err = r.Next(ctx) {
			var b source.Batch
			b.Reset(3)
			before := p.atOffsets.Load()
			chunk.Decode(&b)
			byWorkers += p.atOffsets.Load() - before
		}
		if byWorkers < p.Size()*85/100 || byWorkers > p.Size() {
			t.Errorf("with cells like %.20q, workers read %d of %d bytes", note, byWorkers, p.Size())
		}
	}
}

func TestAShareReadsLittleButItsOwnBytes(t *testing.T) {
	p := place(longTable("\"two\nlines of a quoted cell\""))
	ctx := byterange.Allow(t.Context())
	r, err := declared.Dataset(p).Open(ctx, source.ReadOptions{ChunkBytes: 32 << 10})
	if err != nil || byterange.TakeShare(r, source.Share{Index: 2, Count: 4}) == nil {
		t.Fatal("no share was taken", err)
	}
	for err == nil {
		_, err = r.Next(ctx)
	}
	if read := p.inTurn.Load() + p.atOffsets.Load(); !errors.Is(err, io.EOF) || read < p.Size()/4 || read > p.Size()*2/5 {
		t.Errorf("a quarter of %d bytes took %d, and ended in %v", p.Size(), read, err)
	}
}

func TestARangeThatCannotBeReadEndsTheDataset(t *testing.T) {
	p := place(longTable("a note that is long enough to make few rows"))
	p.failAt = p.Size() / 2
	got := readPlaced(t, byterange.Allow(t.Context()), declared, p, 64<<10, source.Share{})
	if last := fmt.Sprintf("%06d ", len(got.events)+1); !errors.Is(got.err, errBadSector) || !strings.HasPrefix(got.events[len(got.events)-1], last) {
		t.Errorf("got %v after %d rows, of which the last is %s", got.err, len(got.events), got.events[len(got.events)-1])
	}
}
