package record

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// AppendJSON checks that src is one JSON value and appends its canonical form:
// no space, object keys sorted by their bytes, the escapes of
// [AppendJSONString], and numbers exactly as they were written.
//
// A repeated key, invalid UTF-8, a lone surrogate and nesting past [MaxDepth]
// are errors. An error quotes nothing from src, and comes with dst as it was.
func AppendJSON(dst, src []byte) ([]byte, error) { return appendJSON(dst, src, Strict) }

// appendJSON under Logical also spells numbers by value and strings in NFC.
func appendJSON(dst, src []byte, p Profile) ([]byte, error) {
	s := jsonScanner{src: src, logical: p == Logical}
	out := s.value(dst, 0)
	s.peek()
	if s.pos < len(src) {
		s.fail("more follows the value")
	}
	if s.err != nil {
		return dst, s.err
	}
	return out, nil
}

// A jsonScanner keeps its first error, and then behaves as at the end of input.
type jsonScanner struct {
	src     []byte
	pos     int
	logical bool
	err     error
}

func (s *jsonScanner) fail(cause string) {
	switch {
	case s.err != nil:
	case s.pos >= len(s.src):
		s.err = fmt.Errorf("invalid JSON at its end: %s", cause)
	default:
		s.err = fmt.Errorf("invalid JSON at byte %d: %s", s.pos+1, cause)
	}
	s.pos = len(s.src)
}

// peek skips space and returns the next byte, or 0 at the end.
func (s *jsonScanner) peek() byte {
	for ; s.pos < len(s.src); s.pos++ {
		if c := s.src[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// accept skips space, and then c if that comes next.
func (s *jsonScanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *jsonScanner) value(dst []byte, depth int) []byte {
	switch c := s.peek(); {
	case c == '"':
		return s.text(dst)
	case c == '-' || isDigit(c):
		return s.number(dst)
	case c != '[' && c != '{':
		return s.literal(dst)
	case depth == MaxDepth:
		s.fail(fmt.Sprintf("it is nested more than %d deep", MaxDepth))
		return dst
	case c == '[':
		return s.array(dst, depth+1)
	}
	return s.object(dst, depth+1)
}

func (s *jsonScanner) literal(dst []byte) []byte {
	for _, word := range [...]string{"null", "true", "false"} {
		if end := s.pos + len(word); end <= len(s.src) && string(s.src[s.pos:end]) == word {
			s.pos = end
			return append(dst, word...)
		}
	}
	s.fail("expected a value")
	return dst
}

func (s *jsonScanner) number(dst []byte) []byte {
	src, first := s.src, s.pos
	if src[first] == '-' {
		first++
	}
	end := skipDigits(src, first)
	ok := end == first+1 || end > first && src[first] != '0'
	if end < len(src) && src[end] == '.' {
		first, end = end+1, skipDigits(src, end+1)
		ok = ok && end > first
	}
	if end < len(src) && lowerASCII(src[end]) == 'e' {
		digits, _ := cutSign(src[end+1:])
		first = len(src) - len(digits)
		end = skipDigits(src, first)
		ok = ok && end > first
	}
	switch {
	case !ok:
	case s.logical:
		dst, ok = AppendNumber(dst, src[s.pos:end])
	default:
		dst = append(dst, src[s.pos:end]...)
	}
	if !ok {
		s.fail("a number is malformed")
		return dst
	}
	s.pos = end
	return dst
}

func (s *jsonScanner) text(dst []byte) []byte {
	// Most strings have no escapes, and can be copied as they are.
	start := s.pos
	s.pos++
	s.skipPlain()
	if s.pos < len(s.src) && s.src[s.pos] == '"' && (!s.logical || isNFC(s.src[start+1:s.pos])) {
		s.pos++
		return append(dst, s.src[start:s.pos]...)
	}
	var buf [128]byte
	decoded := s.unescape(append(buf[:0], s.src[start+1:s.pos]...))
	if s.logical && !isASCII(decoded) {
		decoded = norm.NFC.Bytes(bytes.Clone(decoded)) // the copy keeps buf on the stack
	}
	return AppendJSONString(dst, decoded)
}

func (s *jsonScanner) array(dst []byte, depth int) []byte {
	s.pos++
	dst = append(dst, '[')
	if s.accept(']') {
		return append(dst, ']')
	}
	for dst = s.value(dst, depth); s.accept(','); {
		dst = s.value(append(dst, ','), depth)
	}
	if !s.accept(']') {
		s.fail("expected a comma or a closing bracket")
	}
	return append(dst, ']')
}

// A member locates a key with its quotes, a colon and a value in the output.
type member struct{ start, colon, end int }

func (s *jsonScanner) object(dst []byte, depth int) []byte {
	start := s.pos
	s.pos++
	dst = append(dst, '{')
	if s.accept('}') {
		return append(dst, '}')
	}
	members := make([]member, 0, 24)
	for more := true; more; more = s.accept(',') {
		if s.peek() != '"' {
			s.fail("expected a key in double quotes")
			return dst
		}
		m := member{start: len(dst)}
		dst = s.text(dst)
		m.colon = len(dst)
		if !s.accept(':') {
			s.fail("expected a colon")
		}
		dst = s.value(append(dst, ':'), depth)
		m.end = len(dst)
		members, dst = append(members, m), append(dst, ',')
	}
	if !s.accept('}') {
		s.fail("expected a comma or a closing brace")
		return dst
	}
	dst, distinct := sortMembers(dst, members)
	if !distinct {
		s.pos = start
		s.fail("an object has the same key twice")
	}
	dst[len(dst)-1] = '}'
	return dst
}

// sortMembers reorders the members that end dst, each followed by a comma, and
// reports whether their keys are distinct.
func sortMembers(dst []byte, members []member) ([]byte, bool) {
	compare := func(a, b member) int { return compareKeys(dst[a.start:a.colon], dst[b.start:b.colon]) }
	ascending := func() bool {
		for i := 1; i < len(members); i++ {
			if compare(members[i-1], members[i]) >= 0 {
				return false
			}
		}
		return true
	}
	if ascending() {
		return dst, true
	}
	start, end := members[0].start, len(dst)
	slices.SortFunc(members, compare)
	if !ascending() {
		return dst, false
	}
	for _, m := range members {
		dst = append(dst, dst[m.start:m.end+1]...)
	}
	copy(dst[start:], dst[end:])
	return dst[:end], true
}

// compareKeys orders two canonical strings by the bytes that they stand for.
func compareKeys(a, b []byte) int {
	for i := 1; ; i++ {
		switch x, y := a[i], b[i]; {
		case x == '\\' || y == '\\':
			sa, sb := jsonScanner{src: a, pos: i}, jsonScanner{src: b, pos: i}
			return bytes.Compare(sa.unescape(nil), sb.unescape(nil))
		case x == '"' || y == '"':
			return len(a) - len(b)
		case x != y:
			return int(x) - int(y)
		}
	}
}
