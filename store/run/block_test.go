package run

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var layouts = []Layout{{}, {CellDigests, 0}, {CellDigests, 3}, {CellValues, 0}, {CellValues, 1}, {CellValues, 7}, {Cells: Payload}}

// A maker makes entries in bulk, which rapid would take too long to draw one by one.
type maker struct {
	*rand.Rand
	layout Layout
	// keys is the shape of the keys, and spread how many there can be.
	keys, spread int
	regular      bool
}

const keyShapes = 6

func drawMaker(t *rapid.T) *maker {
	return &maker{
		Rand:    rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
		layout:  rapid.SampledFrom(layouts).Draw(t, "layout"),
		keys:    rapid.IntRange(0, keyShapes-1).Draw(t, "keys"),
		spread:  rapid.SampledFrom([]int{1, 30, 5000, 1 << 40}).Draw(t, "spread"),
		regular: rapid.Bool().Draw(t, "regular"),
	}
}

func drawSize(t *rapid.T) int {
	return rapid.SampledFrom([]int{0, 1, 2, 3, 47, 48, 200, 700, blockEntries, blockEntries + 1, 9000}).Draw(t, "size")
}

func text(s string) record.Value { return record.Value{Tag: record.Text, Data: []byte(s)} }

func (m *maker) key() []byte {
	n := m.IntN(m.spread)
	switch m.keys {
	case 0:
		return AppendKey(nil, text(fmt.Sprint(n)))
	case 1:
		return AppendKey(AppendKey(nil, text("a shared part")), text(fmt.Sprint(n)))
	case 2:
		return AppendKey(nil, text(fmt.Sprintf("customer-%x", n)))
	case 3:
		return AppendDigestKey(nil, &fingerprint.Sum{uint64(n) * 0x9E3779B97F4A7C15, uint64(n)})
	case 4: // prefixes of each other, which pad to the same digits; the empty key too
		return append(make([]byte, n%150), "\x00\x01\xff"[n%3:][:n/150%2]...)
	}
	return fmt.Appendf(nil, "%0*b", 20+n%130, n)
}

func (m *maker) bytes() []byte {
	b := make([]byte, []int{0, 1, 5, 29, 30, 31, 32, 33, 127, 128, 400}[m.IntN(11)])
	for i := range b {
		b[i] = byte(m.IntN(4))
	}
	return b
}

func (m *maker) sum() fingerprint.Sum {
	return fingerprint.Sum{m.Uint64(), m.Uint64(), m.Uint64(), m.Uint64()}
}

// entry makes an entry of so many rows.
func (m *maker) entry(count uint64) Entry {
	e := Entry{Key: m.key(), Count: count}
	if !m.regular {
		e.Number, e.Position = m.Uint64()>>m.IntN(64), m.Uint64()>>m.IntN(64)
	}
	if count == 0 {
		return e
	}
	e.Sum = m.sum()
	switch m.layout.Cells {
	case NoCells:
	case CellDigests:
		for range m.layout.Width {
			e.Cells = AppendSum(e.Cells, new(m.sum()))
		}
	case CellValues:
		for range int(count) * m.layout.Width {
			e.Cells = AppendCell(e.Cells, record.Value{Tag: record.Tag(m.IntN(3)), Data: m.bytes()})
		}
	case Payload:
		e.Cells = m.bytes()
	}
	return e
}

func sorted(byKey map[string]Entry) []Entry {
	return slices.SortedFunc(maps.Values(byKey), func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
}

// distinct makes at most n entries in key order, some of them gone or repeated.
func (m *maker) distinct(n int) []Entry {
	byKey := map[string]Entry{}
	for range n {
		count := uint64(1)
		if !m.regular {
			count = m.Uint64N(3)
		}
		e := m.entry(count)
		byKey[string(e.Key)] = e
	}
	return sorted(byKey)
}

// A memoryRun counts the blocks that are read.
type memoryRun struct {
	Run
	blocks [][]byte
	reads  int
}

func write(t rapid.TB, l Layout, c Compression, entries []Entry) *memoryRun {
	r := new(memoryRun)
	w := NewWriter(l, c, func(n int, block []byte) error {
		r.blocks = append(r.blocks, bytes.Clone(block))
		if n != len(r.blocks)-1 {
			return fmt.Errorf("block %d is out of turn", n)
		}
		return nil
	})
	for i := range entries {
		check(t, w.Append(&entries[i]))
	}
	index, err := w.Close()
	check(t, err)
	d := NewDecoder(index.Append(nil))
	r.Index = d.Index()
	check(t, d.Close())
	r.Read = func(dst []byte, n int) ([]byte, error) {
		r.reads++
		return append(dst, r.blocks[n]...), nil
	}
	return r
}

func wantRow(t rapid.TB, r Row, want Entry) {
	var e Entry
	if !r.Valid() {
		t.Fatalf("%q is missing", want.Key)
	}
	if err := r.Load(&e, true); err != nil || !bytes.Equal(e.Key, want.Key) || !bytes.Equal(e.Cells, want.Cells) ||
		e.Number != want.Number || e.Count != want.Count || e.Position != want.Position || e.Sum != want.Sum {
		t.Fatalf("got %v, %v\nwant %v", e, err, want)
	}
}

func wantWalk(t rapid.TB, o *Overlay, want []Entry) {
	for _, e := range want {
		o.Next()
		check(t, o.Err())
		wantRow(t, o.Row, e)
	}
	for range 2 {
		if o.Next() || o.Err() != nil {
			t.Fatalf("the walk does not end: %v", o.Err())
		}
	}
}

func TestRunRoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := drawMaker(t)
		entries := m.distinct(drawSize(t))
		for _, c := range []Compression{Compressed, Raw} {
			r := write(t, m.layout, c, entries)
			if r.Layout != m.layout || r.Entries != uint64(len(entries)) || r.Blocks() != len(r.blocks) {
				t.Fatalf("index: %+v", r.Index)
			}
			check(t, r.Check())
			wantWalk(t, Walk(r.Stream()), entries)
			if len(entries) > 0 {
				e := entries[m.IntN(len(entries))]
				r.reads = 0
				row, err := r.Find(e.Key)
				check(t, err)
				wantRow(t, row, e)
				if r.reads != 1 {
					t.Fatalf("finding a key read %d blocks", r.reads)
				}
			}
		}
	})
}

func TestEveryEncoding(t *testing.T) {
	t.Parallel()
	for _, l := range layouts {
		for shape := range keyShapes {
			for _, c := range []Compression{Compressed, Raw} {
				entries := (&maker{rand.New(rand.NewPCG(1, 1)), l, shape, 5000, false}).distinct(100)
				wantWalk(t, Walk(write(t, l, c, entries).Stream()), entries)
			}
		}
	}
}

func TestHugeEntries(t *testing.T) {
	t.Parallel()
	var entries []Entry
	for _, c := range "abc" {
		huge := text(string(bytes.Repeat([]byte{byte(c)}, 3*blockBytes))) // as compressible as can be
		entries = append(entries, Entry{Key: AppendKey(nil, huge), Count: 1, Cells: AppendCell(nil, huge)})
	}
	wantWalk(t, Walk(write(t, Layout{CellValues, 1}, Compressed, entries).Stream()), entries)
}

func TestCheckFindsContradictions(t *testing.T) {
	a, b := Entry{Key: []byte("a"), Count: 1}, Entry{Key: []byte("b"), Count: 1}
	miscounted, swapped := write(t, Layout{}, Raw, []Entry{a}), write(t, Layout{}, Raw, []Entry{a})
	miscounted.Entries++
	swapped.blocks = write(t, Layout{}, Raw, []Entry{b}).blocks
	for want, r := range map[string]*memoryRun{
		"keys are out of order":                       write(t, Layout{}, Raw, []Entry{b, a}),
		"an entry has the wrong number of cells":      write(t, Layout{CellValues, 1}, Raw, []Entry{a}),
		"a column's cells do not add up":              write(t, Layout{CellValues, 1}, Compressed, []Entry{a}),
		"a run has the wrong number of entries":       miscounted,
		"a block is not the one that its index names": swapped,
	} {
		if err := r.Check(); err == nil || err.Error() != "damaged data: "+want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFillByColumn(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m, b := drawMaker(t), new(Block)
		for range 3 { // the block's memory is reused
			rows, n := record.Rows{Width: 3}, m.IntN(40)
			var (
				want          []Entry
				sums, digests []fingerprint.Sum
				positions     []uint64
			)
			for range n {
				x, y, z := text(string(m.bytes())), text(fmt.Sprint(m.IntN(99))), record.Value{Tag: record.Bytes, Data: m.bytes()}
				for _, v := range []record.Value{x, y, z} {
					rows.Append(v.Tag, v.Data)
				}
				e := Entry{Key: AppendKey(AppendKey(nil, x), y), Count: 1, Position: m.Uint64N(9), Sum: m.sum(), Cells: AppendCell(AppendCell(nil, z), x)}
				want, sums, positions = append(want, e), append(sums, e.Sum), append(positions, e.Position)
				digests = append(digests, e.Sum, fingerprint.Sum{7})
			}
			b.Start(sums)
			b.SetPositions(positions)
			b.SetKeys(&rows, []int{0, 1})
			b.SetValues(&rows, []int{2, 0})
			for i, e := range want {
				wantRow(t, NewScratch(context.Background(), "", 1<<30).NewSorter(Layout{}).Keep(b).Row(i), e)
			}
			b.Start(sums)
			b.SetDigestKeys(sums)
			b.SetDigests(digests)
			for i, s := range sums {
				wantRow(t, b.Row(i), Entry{Key: AppendDigestKey(nil, &s), Count: 1, Sum: s, Cells: AppendSum(AppendSum(nil, &s), &fingerprint.Sum{7})})
			}
		}
	})
}

func TestWireRoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOf(rapid.Uint64()).Draw(t, "numbers")
		first, step := rapid.Uint64().Draw(t, "first"), rapid.Uint64().Draw(t, "step")
		for i := range rapid.Uint64Range(0, 300).Draw(t, "sequence") {
			numbers = slices.Insert(numbers, int(i), first+i*step)
		}
		data := bytes.Repeat(rapid.SliceOf(rapid.Byte()).Draw(t, "data"), rapid.IntRange(0, 500).Draw(t, "repeats"))
		d := NewDecoder(AppendBytes(AppendBytes(AppendNumbers(nil, numbers), data, Compressed), data, Raw))
		if !slices.Equal(d.Numbers(len(numbers)), numbers) || !bytes.Equal(d.Bytes(), data) || !bytes.Equal(d.Bytes(), data) {
			t.Fatal("the round trip changed something")
		}
		check(t, d.Close())
	})
}

// zstd writes a frame's size in different ways, or not at all, by its size.
func TestBytesOfEverySize(t *testing.T) {
	t.Parallel()
	sizes := []int{65791, 65792, 1 << 17, 1 << 20, 1<<20 + 1}
	for n := range 1100 {
		sizes = append(sizes, n)
	}
	for _, n := range sizes {
		data := bytes.Repeat([]byte("abc"), n)[:n]
		if d := NewDecoder(AppendBytes(nil, data, Compressed)); !bytes.Equal(d.Bytes(), data) || d.Close() != nil {
			t.Fatalf("%d bytes do not come back", n)
		}
	}
}
