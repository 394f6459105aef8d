package render

import (
	"strings"
	"testing"
)

func TestHardenedWhereverWritesAreCut(t *testing.T) {
	const text, want = "\"a\u009b\u00a3\x7f\u0085\"", `"a\u009b£\u007f\u0085"`
	for cut := range len(text) {
		var got strings.Builder
		w := Hardened(&got)
		for _, part := range []string{text[:cut], "", text[cut:]} {
			if n, err := w.Write([]byte(part)); n != len(part) || err != nil {
				t.Fatal(n, err)
			}
		}
		if got.String() != want {
			t.Errorf("cut at %d: %s, want %s", cut, got.String(), want)
		}
	}
}
