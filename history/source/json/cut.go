package json

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"

	"github.com/pipewhy/pwhist/history/internal/byteindex"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

const space = " \t\r\n"

var errUnclosed = errors.New("the array is never closed: the file is cut short or malformed from here on")

// A pass cuts the text into pieces of whole rows.
type pass struct {
	in     *text.Input
	array  bool
	depths *depths
	depth  int // where the next piece starts
}

func (p *pass) next(ctx context.Context, size int) (*text.Claim, error) {
	if !p.array {
		return p.in.Claim(ctx, size, text.Grammar{Cut: p.cutSequence, Guess: lastRow})
	}
	claim, err := p.in.Claim(ctx, size, text.Grammar{Cut: p.cutArray})
	if err == io.EOF && p.depth > 0 { //nolint:errorlint // A wrapped EOF is a failure.
		err = fmt.Errorf("line %d: %w", p.in.Line(), errUnclosed)
	}
	return claim, err
}

// cutArray cuts after an element, or at the end of the file if the array is closed.
func (p *pass) cutArray(data []byte, final bool) (int, error) {
	n, closed, last := 0, false, 0
	for end, depth := range p.depths.closings(data, p.depth) {
		if depth == 1 {
			n = end
		}
		closed, last = depth <= 0, end
	}
	switch {
	case final && closed && bytes.IndexByte(data[last:], '[') < 0:
		n, p.depth = len(data), 0
	case n > 0:
		p.depth = 1
	case final:
		return 0, errUnclosed
	}
	return n, nil
}

// cutSequence cuts before a line that starts a row, which takes no parsing and
// is not misled by a bad line. It counts brackets only where lines are scarce.
func (p *pass) cutSequence(data []byte, final bool) (int, error) {
	const scarce = 64 << 10
	if final {
		return len(data), nil
	}
	if i := lastRowFrom(data, 1); i > 0 {
		return i, nil
	}
	n := 0
	if len(data) >= scarce {
		for end, depth := range p.depths.closings(data, 0) {
			if depth == 0 {
				n = end
			}
		}
	}
	return n, nil
}

// lastRow returns the last line that surely starts a row, in text from the middle of a file.
func lastRow(window []byte) int {
	// What comes before the window's first word is not known.
	return lastRowFrom(window, len(window)-len(bytes.TrimLeft(window, space))+1)
}

// lastRowFrom returns the last line from data[least] on that starts a row, or 0.
func lastRowFrom(data []byte, least int) int {
	if !bytes.Contains(data, []byte("\n{")) {
		return 0
	}
	for i := len(data) - 1; i >= least; i-- {
		if data[i-1] == '\n' && startsRow(data, i) {
			return i
		}
	}
	return 0
}

// startsRow reports whether data[i], which is in no string, opens an object
// where a nested one cannot stand.
func startsRow(data []byte, i int) bool {
	if data[i] != '{' {
		return false
	}
	for i--; i >= 0 && isSpace(data[i]); {
		i--
	}
	return i < 0 || data[i] != ',' && data[i] != ':' && data[i] != '['
}

// depths follows the nesting of text that it does not otherwise check.
type depths struct {
	set   *byteindex.Set
	index byteindex.Index
}

func newDepths() *depths { return &depths{set: byteindex.NewSet('"', '\\', '{', '}', '[', ']', '\n')} }

// closings yields the offset and the depth after each closing bracket or brace.
func (d *depths) closings(data []byte, depth int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		d.index.Build(data, d.set)
		quoted, escaped := false, -1
		for w, marks := range d.index.Found {
			for ; marks != 0; marks &= marks - 1 {
				i := w*64 + bits.TrailingZeros64(marks)
				switch c := data[i]; {
				case c == '"':
					quoted = quoted == (i == escaped)
				case c == '\n':
					// No string holds one, so a lost quote does harm only to its line.
					quoted = false
				case c == '\\':
					if i != escaped {
						escaped = i + 1
					}
				case quoted:
				case c == '{' || c == '[':
					depth++
				default:
					depth--
					if !yield(i+1, depth) {
						return
					}
				}
			}
		}
	}
}
