package json

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history/source/internal/text"
)

var errNotObject = errors.New("a row must be a JSON object")

// A place says what an array allows next.
type place uint8

const (
	afterElement place = iota
	afterComma
	afterOpening
	outside
)

// rows walks the rows of one piece, good and bad.
type rows struct {
	parser
	array   bool
	place   place
	depths  *depths
	scratch []byte

	// These describe the current row. It is lost if err is set.
	start   int
	line    int64
	members []member
}

func newRows(piece text.Piece, array bool) rows {
	r := rows{parser: parser{data: piece.Data}, array: array, line: piece.Line}
	if piece.First {
		r.place = outside
	}
	return r
}

func (r *rows) next() bool {
	r.err = nil
	if r.array {
		r.punctuation()
	}
	c := r.peek()
	if r.pos == len(r.data) && r.err == nil {
		return false
	}
	r.line += lines(r.data[r.start:r.pos])
	r.start = r.pos
	if r.err != nil {
		if r.place == outside {
			r.pos = len(r.data)
		}
		return true
	}
	if c == '{' {
		r.members = r.object(r.members)
	} else {
		r.value(new(span))
	}
	switch {
	case r.err != nil || c != '{' && !r.array:
		r.recover(c)
	case c != '{':
		r.err = errNotObject
	case !utf8.Valid(r.data[r.start:r.pos]):
		r.err = text.ErrEncoding
	}
	r.place = afterElement
	return true
}

func lines(data []byte) int64 { return int64(bytes.Count(data, []byte{'\n'})) }

// punctuation passes what stands between elements. Arrays may follow one
// another, as the pages of an API do.
func (r *rows) punctuation() {
	for c := r.peek(); r.pos < len(r.data); c = r.peek() {
		switch {
		case r.place == outside && c == '[':
			r.place = afterOpening
		case r.place == outside:
			r.fail("more follows the end of the array")
			return
		case r.place == afterComma && c == ']':
			r.fail("a comma follows the array's last element")
			r.place = afterElement
			return
		case c == ']':
			r.place = outside
		case r.place != afterElement:
			return
		case c == ',':
			r.place = afterComma
		default:
			r.fail("expected a comma or a closing bracket")
			r.place = afterComma
			return
		}
		r.pos++
	}
}

// recover moves past a bad row that starts with c, to where a row surely starts.
// Going on too early would make a row of a nested object.
func (r *rows) recover(c byte) {
	if c != '{' {
		r.err = errNotObject
	}
	if r.array {
		r.pos = r.endOfElement()
	} else {
		r.pos = r.nextLine()
	}
	if n := lines(bytes.TrimRight(r.data[r.start:r.pos], space)); n > 0 {
		r.err = fmt.Errorf("%w; nothing is read from here to line %d", r.err, r.line+n)
	}
}

func (r *rows) endOfElement() int {
	if r.depths == nil {
		r.depths = newDepths()
	}
	for end, depth := range r.depths.closings(r.data[r.start:], 1) {
		if depth <= 1 {
			return r.start + end
		}
	}
	return len(r.data)
}

func (r *rows) nextLine() int {
	for i := r.start; ; {
		n := bytes.Index(r.data[i:], []byte("\n{"))
		if n < 0 {
			return len(r.data)
		}
		i += n + 1
		if startsRow(r.data, i) {
			return i
		}
		// A line cut off after a comma or a colon looks as if it went on. The next
		// is a row all the same if it ends where a row ends.
		line, after, _ := bytes.Cut(r.data[i:], []byte{'\n'})
		after = bytes.TrimLeft(after, space)
		if bytes.HasSuffix(bytes.TrimRight(line, space), []byte{'}'}) && (len(after) == 0 || !strings.Contains(",]}", string(after[:1]))) {
			return i
		}
	}
}

// key returns the text of m's key, which is valid until the next call.
func (r *rows) key(m *member) (key []byte, err error) {
	key = r.data[m.key.start+1 : m.key.end-1]
	if m.key.escaped {
		r.scratch, err = appendUnescaped(r.scratch[:0], key)
		key = r.scratch
	}
	return key, err
}
