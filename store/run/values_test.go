package run

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// columnShapes has a column for each path of the value encoder.
var columnShapes = map[string]func(r *rand.Rand) string{
	"constant":      func(*rand.Rand) string { return "same" },
	"few":           func(r *rand.Rand) string { return []string{"", "a", "paid", "a longer value, with a comma"}[r.IntN(4)] },
	"over 256":      func(r *rand.Rand) string { return fmt.Sprint("city ", r.IntN(600)) },
	"alike at ends": func(r *rand.Rand) string { return fmt.Sprintf("the same head %03d the same tail", r.IntN(100)) },
	"affixes": func(r *rand.Rand) string {
		return []string{"", fmt.Sprintf("user%d@example.com", r.IntN(1e6))}[min(r.IntN(9), 1)]
	},
	"overlapping": func(r *rand.Rand) string { return strings.Repeat("a", 1+r.IntN(2000)) },
	"long":        func(r *rand.Rand) string { return strings.Repeat(fmt.Sprint(r.Uint64()), r.IntN(12)) },
	"noise":       func(r *rand.Rand) string { return string(binary.BigEndian.AppendUint64(nil, r.Uint64())) },
}

func TestValuesComeBackWhateverTheirColumnLooksLike(t *testing.T) {
	layout := Layout{Cells: CellValues, Width: 2}
	for name, shape := range columnShapes {
		for _, rows := range []int{1, 7, 300, blockEntries} {
			r := rand.New(rand.NewPCG(1, uint64(rows)))
			var in, out Block
			for i := 0; i < rows && !in.full(); i++ {
				cells := AppendCell(nil, record.Value{Tag: record.Text, Data: []byte(shape(r))})
				cells = AppendCell(cells, record.Value{Tag: record.Text + record.Tag(r.IntN(2)), Data: []byte(shape(r))})
				in.Append(&Entry{Key: binary.BigEndian.AppendUint64(nil, uint64(i)), Count: 1, Cells: cells})
			}
			encoded := new(encoder).block(nil, &in, layout)
			if err := new(blockDecoder).block(&out, encoded, layout); err != nil {
				t.Fatalf("%s, %d rows: %v", name, rows, err)
			}
			for i := range in.Len() {
				if got, err := out.Row(i).Cells(); err != nil || !bytes.Equal(got, in.cells.at(i)) {
					t.Fatalf("%s, row %d of %d: got %q, %v, want %q", name, i, rows, got, err, in.cells.at(i))
				}
			}
			if rows == blockEntries && name != "noise" && len(encoded) > len(in.cells.data)/2 {
				t.Errorf("%s: %d bytes of cells take %d", name, len(in.cells.data), len(encoded))
			}
		}
	}
}

func TestBlocksKeptInSlabsStayApart(t *testing.T) {
	sorter := NewScratch(context.Background(), t.TempDir(), 1<<30).NewSorter(Layout{Cells: Payload})
	entry := func(i uint64) *Entry {
		key := binary.BigEndian.AppendUint64(nil, i)
		return &Entry{Key: key, Count: 1, Sum: [4]uint64{i, ^i}, Cells: bytes.Repeat(key[5:], int(i%67))}
	}
	const n = 2 * slabBytes / 100
	for i := range uint64(n) {
		if err := sorter.Append(entry(i)); err != nil {
			t.Fatal(err)
		}
	}
	rows, err := sorter.Stream()
	if err != nil || sorter.arena.rest == nil {
		t.Fatalf("no slab is in use, or %v", err)
	}
	i := uint64(0)
	for c := NewCursor(rows); c.Next(); i++ {
		cells, _ := c.Cells()
		if want := entry(i); !bytes.Equal(c.Key(), want.Key) || *c.Sum() != want.Sum || !bytes.Equal(cells, want.Cells) {
			t.Fatalf("entry %d has changed", i)
		}
	}
	if i != n {
		t.Fatalf("got %d entries, want %d", i, n)
	}
}

func TestAllBelowMissesNoByte(t *testing.T) {
	for _, limit := range []byte{0, 1, 7, 0x7F, 0x80} {
		for at := range 19 {
			for b := range 256 {
				data := bytes.Repeat([]byte{max(limit, 1) - 1}, 19)
				data[at] = byte(b)
				if got := allBelow(data, limit); got != (b < int(limit)) {
					t.Fatalf("%v below %d gave %v", data, limit, got)
				}
			}
		}
	}
}

func TestRandomKeysTakeNoMoreRoomForBeingCodedQuickly(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for format, want := range map[string]byte{"%016x": bytesHuffman, "%d@customers.example.com": bytesZstd} {
		var data []byte
		for range blockEntries {
			data = fmt.Appendf(data, format, random.Uint64())
		}
		coded := appendText(nil, data)
		if coded[0] != want || len(coded) > len(AppendBytes(nil, data, Compressed)) || !bytes.Equal(NewDecoder(coded).Bytes(), data) {
			t.Errorf("%s: coding %d gave %d bytes", format, coded[0], len(coded))
		}
	}
}
