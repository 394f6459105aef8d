package run

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/tests/expect"
)

// Stretches of scattered reads start the lookahead, and jumps leave it behind.
// A block that cannot be read is an error only for one who needs it.
func TestReadingAheadChangesNothing(t *testing.T) {
	const blocks = 14
	layout := Layout{Cells: CellValues, Width: 1}
	entries := make([]Entry, blocks*blockEntries)
	for i := range entries {
		cells := AppendCell(nil, record.Value{Tag: record.Text, Data: fmt.Append(nil, i)})
		entries[i] = Entry{Key: binary.BigEndian.AppendUint64(nil, uint64(i)), Count: 1, Cells: cells}
	}
	sound := write(t, layout, Compressed, entries)
	ahead := 0
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		damaged := random.IntN(2 * blocks)
		highestRead := 0
		r := &Run{Index: sound.Index, Read: func(dst []byte, n int) ([]byte, error) {
			highestRead = max(highestRead, n)
			if n == damaged {
				return nil, ErrCorrupt
			}
			return sound.Read(dst, n)
		}}
		c := within(t, 0, 0).cursorAhead(r)
		for i := 0; i < len(entries); i += 1 + random.IntN(blockEntries) {
			if random.IntN(8) == 0 {
				i = min(i+2*blockEntries, len(entries)-1)
			}
			found := c.Seek(entries[i].Key)
			if i/blockEntries == damaged {
				if found || !errors.Is(c.Err(), ErrCorrupt) {
					t.Fatalf("seed %d: the damaged block gave %v", seed, c.Err())
				}
				break
			}
			if !found {
				t.Fatalf("seed %d: entry %d was not found: %v", seed, i, c.Err())
			}
			if cells, err := c.Cells(); err != nil || !bytes.Equal(cells, entries[i].Cells) {
				t.Fatalf("seed %d: entry %d has %q, %v", seed, i, cells, err)
			}
			if highestRead > i/blockEntries {
				ahead++
			}
		}
	}
	if ahead == 0 {
		t.Error("no block was ever read ahead")
	}
}

func TestCursorsShareTheMemoryForReadingAhead(t *testing.T) {
	layout := Layout{Cells: CellValues, Width: 1}
	r := &write(t, layout, Compressed, ascending(0, 8*blockEntries, string(AppendCell(nil, text("x"))))).Run
	scratch := within(t, 0, leastBudget)
	read := func(c *Cursor, entries int) {
		for i := 0; i < entries && c.Next(); i++ {
			expect.Must(c.Cells())
		}
	}
	cursors := make([]*Cursor, 10)
	for i := range cursors {
		cursors[i] = scratch.cursorAhead(r)
		read(cursors[i], 3*blockEntries)
	}
	each := (blocksAhead + 1) * r.peak
	expect.Equal(t, int(scratch.readAhead.Load()), min(scratch.allowance()/each, len(cursors)-1)*each)
	for _, c := range cursors {
		read(c, 8*blockEntries)
	}
	expect.Equal(t, scratch.readAhead.Load(), 0)
}
