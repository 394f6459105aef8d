package run

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkMerge reads shuffled rows with kept values back from about ten spills.
func BenchmarkMerge(b *testing.B) {
	const rows = 1_000_000
	scratch := NewScratch(b.Context(), b.TempDir(), 20<<20)
	defer scratch.Close()
	sorter, rng := scratch.NewSorter(Layout{Cells: Payload}), rand.New(rand.NewPCG(1, 2))
	e := Entry{Count: 1, Cells: make([]byte, 120)}
	for range rows {
		e.Key = fmt.Appendf(e.Key[:0], "%016x-%016x", rng.Uint64(), rng.Uint64())
		e.Sum[0], e.Cells = rng.Uint64(), e.Cells[:80+rng.IntN(40)]
		if err := sorter.Append(&e); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		stream, err := sorter.Stream()
		if err != nil {
			b.Fatal(err)
		}
		n, c := 0, NewCursor(stream)
		for c.Next() {
			n++
		}
		if n != rows || c.Err() != nil {
			b.Fatalf("read %d rows: %v", n, c.Err())
		}
	}
}
