package json

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// A scanner passes over JSON of any size in fixed memory. It follows strings and
// brackets, and leaves the rest to be checked in the rows. Its first error stops it.
type scanner struct {
	ctx context.Context
	in  io.Reader
	// out is given every line break that is passed over, so that lines keep their numbers.
	out    *bufio.Writer
	buf    []byte
	unread []byte
	ended  bool
	line   int64
	err    error
}

var errCutShort = errors.New("the document is never closed: the file is cut short or malformed")

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("line %d: %w", s.line, err)
	}
}

// fill reports whether there is more to read.
func (s *scanner) fill() bool {
	for len(s.unread) == 0 && !s.ended && s.err == nil {
		n, err := s.in.Read(s.buf)
		s.unread = s.buf[:n]
		s.ended = err == io.EOF // a wrapped one is a failure
		if !s.ended {
			s.err = errors.Join(err, s.ctx.Err())
		}
	}
	return len(s.unread) > 0 && s.err == nil
}

// peek passes space and returns the next byte. It reports false at the end or an error.
func (s *scanner) peek() (byte, bool) {
	const ctrlZ = 0x1a
	for s.fill() {
		c := s.unread[0]
		if !isSpace(c) && c != ctrlZ {
			return c, true
		}
		if c == '\n' {
			s.line++
			_ = s.out.WriteByte(c) // Flush reports it
		}
		s.unread = s.unread[1:]
	}
	return 0, false
}

// expect passes one of the given bytes and returns it, or else fails and returns 0.
func (s *scanner) expect(set, what string) byte {
	c, ok := s.peek()
	for i := range len(set) {
		if ok && c == set[i] {
			s.unread = s.unread[1:]
			return c
		}
	}
	if !ok {
		s.fail(errCutShort)
	}
	s.fail(errors.New("invalid JSON: expected " + what))
	return 0
}

// each calls visit at every element of the array or member of the object that comes next.
func (s *scanner) each(visit func()) {
	closing, what := "]", "a comma or a closing bracket"
	if s.expect("[{", "an array or an object") == '{' {
		closing, what = "}", "a comma or a closing brace"
	}
	if c, _ := s.peek(); c == closing[0] {
		s.expect(closing, what)
		return
	}
	for s.err == nil {
		visit()
		if s.expect(","+closing, what) != ',' {
			return
		}
	}
}

// key appends a member's key, with its quotes, and passes the colon.
func (s *scanner) key(dst []byte) []byte {
	if c, ok := s.peek(); ok && c != '"' {
		s.fail(errors.New("invalid JSON: expected a key in double quotes"))
	}
	dst = s.take(dst)
	s.expect(":", "a colon")
	return dst
}

// take appends the next value.
func (s *scanner) take(dst []byte) []byte {
	s.value(func(part []byte) {
		if len(dst)+len(part) > record.MaxRowBytes {
			s.fail(text.ErrLongRow)
			return
		}
		if len(dst)+len(part) > cap(dst) {
			s.reserve(2 * (len(dst) + len(part)))
		}
		dst = append(dst, part...)
	})
	return dst
}

// reserve stops a scanner that is one of many before it holds more than its share.
func (s *scanner) reserve(bytes int) {
	if err := inflight.Reserve(s.ctx, uint64(bytes)); err != nil {
		s.fail(err)
	}
}

// skip passes the next value, and returns up to limit bytes of it.
func (s *scanner) skip(limit int) (start []byte) {
	s.value(func(part []byte) {
		start = append(start, part[:min(len(part), limit-len(start))]...)
		s.writeBreaks(part)
	})
	return start
}

func (s *scanner) writeBreaks(passed []byte) {
	for range lines(passed) {
		_ = s.out.WriteByte('\n') // Flush reports it
	}
}

// value passes the next value, and gives it to use a part at a time.
func (s *scanner) value(use func(part []byte)) {
	if c, ok := s.peek(); ok && (c == ',' || c == ']' || c == '}') {
		s.fail(errors.New("invalid JSON: expected a value"))
	}
	var n nesting
	for done := false; !done; {
		if !s.fill() {
			s.fail(errCutShort)
			return
		}
		var end int
		end, done = n.advance(s.unread)
		use(s.unread[:end])
		s.line += lines(s.unread[:end])
		s.unread = s.unread[end:]
	}
}

// nesting says how far into a value some text has come.
type nesting struct {
	depth           int
	quoted, escaped bool
}

// advance returns how much of data belongs to the value, and whether that ends it.
func (n *nesting) advance(data []byte) (int, bool) {
	for i := 0; i < len(data); i++ {
		if n.quoted && !n.escaped {
			i = skipPlain(data, i)
			if i == len(data) {
				break
			}
		}
		switch c := data[i]; {
		case n.escaped:
			n.escaped = false
		case n.quoted && c == '\\':
			n.escaped = true
		case n.quoted:
			// No string holds a line break, so a lost quote does harm only to its line.
			n.quoted = c != '"' && c != '\n'
			if !n.quoted && n.depth == 0 {
				return i + 1, true
			}
		case c == '"':
			n.quoted = true
		case c == '{' || c == '[':
			n.depth++
		case n.depth == 0 && (c == ',' || c == ']' || c == '}' || isSpace(c)):
			return i, true
		case c == ']' || c == '}':
			n.depth--
			if n.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(data), false
}
