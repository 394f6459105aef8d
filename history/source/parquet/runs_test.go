package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
)

// packedRun packs numbers a bit at a time.
func packedRun[T byte | uint32](numbers []T, width int) []byte {
	run := binary.AppendUvarint(nil, uint64(len(numbers)+7)/8<<1|1)
	packed := make([]byte, (len(numbers)*width+7)/8)
	for bit := range len(numbers) * width {
		packed[bit/8] |= byte(numbers[bit/width]>>(bit%width)&1) << (bit % 8)
	}
	return slices.Clip(append(run, packed...))
}

func wantRuns[T byte | uint32](t *testing.T, widest int) {
	r := rand.New(rand.NewPCG(7, 8))
	for width := range widest + 1 {
		for _, n := range []int{1, 7, 8, 9, 63, 200, 1001} {
			want := make([]T, n)
			for i := range want {
				want[i] = T(r.Uint64N(1 << width))
			}
			most := uint64(slices.Max(want))
			got := slices.Repeat([]T{0xff}, n)
			expect.NoError(t, decodeRuns(got, packedRun(want, width), width, most+1))
			expect.Equal(t, slices.Equal(got, want), true)
			expect.Equal(t, decodeRuns(got, packedRun(want, width), width, most), errValues)
		}
	}
}

func TestPackedRunsOfEveryWidth(t *testing.T) {
	wantRuns[byte](t, 8)
	wantRuns[uint32](t, 32)
}
