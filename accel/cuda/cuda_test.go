//go:build cuda && linux

package cuda

import (
	"math"
	"strings"
	"testing"
)

// The accel package's tests compare results and inject driver errors.

func TestSpansStayInTheBuffer(t *testing.T) {
	for _, c := range []struct {
		spans []Span
		want  string
	}{
		{[]Span{{0, 0}, {128, 128}, {384, 1}}, ""},
		{[]Span{{0, MaxLength + 1}}, "more than"},
		{[]Span{{8, 1}}, "new block"},
		{[]Span{{0, 129}, {128, 1}}, "new block"},
		{[]Span{{384, 129}}, "past the end"},
		{[]Span{{512, 0}}, "past the end"},
		{[]Span{{math.MaxUint64 - 127, 1}}, "past the end"},
	} {
		err := checkSpans(c.spans, 512)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: error = %v; want %q", c.spans, err, c.want)
		}
	}
}
