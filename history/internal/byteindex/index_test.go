package byteindex

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzIndex(f *testing.F) {
	var every []byte
	for b := range 256 {
		every = append(every, byte(b))
	}
	f.Add(every, byte(','))
	f.Add(every[1:], byte(0x7f))
	for pad := 60; pad < 66; pad++ {
		for _, middle := range []string{"😀", "\xf0\x9f", "é\x80", strings.Repeat("語", 50)} {
			f.Add([]byte(strings.Repeat("a", pad)+middle+strings.Repeat(",é", 30)), byte(1))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, member byte) {
		set := NewSet(max(member&0x7f, 1), '\n', '"')
		want := make([]uint64, (len(data)+63)/64)
		for i, b := range data {
			if bytes.IndexByte(set.members, b) >= 0 {
				want[i/64] |= 1 << (i % 64)
			}
		}
		var x Index
		x.Build(data, set)
		if !slices.Equal(x.Found, want) {
			t.Errorf("found %x, want %x", x.Found, want)
		}
		if x.ValidUTF8(data) != utf8.Valid(data) {
			t.Errorf("ValidUTF8 is %v", x.ValidUTF8(data))
		}
		whole := len(data) / 64
		found, high := make([]uint64, whole), make([]uint64, whole)
		markPortable(found, high, data, set)
		if !slices.Equal(found, want[:whole]) || !slices.Equal(high, x.high[:whole]) {
			t.Errorf("the portable code found %x and %x, want %x and %x", found, high, want, x.high)
		}
	})
}

func TestSearchesAgreeWithTheText(t *testing.T) {
	t.Parallel()
	for _, places := range [][]int{{}, {0}, {63}, {64}, {5, 6, 130}, {127, 128}, {199}} {
		data := bytes.Repeat([]byte("a"), 200)
		for _, at := range places {
			data[at] = ','
		}
		var x Index
		x.Build(data, NewSet(','))
		size := uint(len(data))
		for start := range size + 1 {
			want := start
			for want < size && data[want] != ',' {
				want++
			}
			if got := x.Next(start); min(got, size) != want {
				t.Fatalf("commas at %v: Next(%d) = %d, want %d", places, start, got, want)
			}
			for end := start; end <= size; end++ {
				if got := x.Any(start, end); got != (want < end) {
					t.Fatalf("commas at %v: Any(%d, %d) = %v", places, start, end, got)
				}
			}
		}
	}
}
