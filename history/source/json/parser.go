package json

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A span locates a value in the text. That of a string has its quotes.
type span struct {
	start, end int
	tag        record.Tag
	escaped    bool
}

// A member is a key and its value.
type member struct {
	// lead is the text from the end of the previous value to the colon.
	lead       []byte
	key, value span
	// node is where the key leads, once resolved. Both outlast a row if the next has the same lead.
	node     *node
	resolved bool
	taken    bool
}

// A parser splits objects into members. It leaves escapes and what is nested to
// be checked when they are decoded. Its first error stops it.
type parser struct {
	data []byte
	pos  int
	err  error
}

func (p *parser) fail(cause string) {
	if p.err == nil {
		p.err = errors.New("invalid JSON: " + cause)
	}
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

// peek skips space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.data); p.pos++ {
		if c := p.data[p.pos]; !isSpace(c) {
			return c
		}
	}
	return 0
}

// object reads the object at p.pos into members, which holds the previous one.
// Rows mostly repeat their keys, so one comparison usually passes a whole lead.
func (p *parser) object(members []member) []member {
	for n := 0; p.err == nil; n++ {
		if n < len(members) && bytes.HasPrefix(p.data[p.pos:], members[n].lead) {
			p.pos += len(members[n].lead)
		} else if m, ok := p.lead(n == 0); !ok {
			return members[:n]
		} else if n < len(members) {
			members[n] = m
		} else {
			members = append(members, m)
		}
		p.value(&members[n].value)
	}
	return members
}

// lead reads up to the next value. It reports false at the object's end or an error.
func (p *parser) lead(first bool) (m member, ok bool) {
	start := p.pos
	switch c := p.peek(); {
	case first:
		p.pos++
		if p.peek() == '}' {
			p.pos++
			return m, false
		}
	case c == ',':
		p.pos++
	case c == '}':
		p.pos++
		return m, false
	default:
		p.fail("expected a comma or a closing brace")
		return m, false
	}
	if p.peek() != '"' {
		p.fail("expected a key in double quotes")
		return m, false
	}
	p.value(&m.key)
	if p.peek() != ':' {
		p.fail("expected a colon")
	}
	if p.err != nil {
		return m, false
	}
	p.pos++
	m.lead = p.data[start:p.pos]
	return m, true
}

func (p *parser) value(v *span) {
	c := p.peek()
	v.start, v.escaped = p.pos, false
	switch {
	case c == '"':
		v.tag, v.escaped = record.Text, p.text()
	case c-'0' < 10 || c == '-' && !p.at("-I"):
		v.tag = record.Decimal
		p.number()
	case c == '{' || c == '[':
		v.tag = record.Nested
		p.nested()
	case p.word("null"):
		v.tag = record.Null
	case p.word("true") || p.word("false"):
		v.tag = record.Bool
	case p.word("NaN") || p.word("Infinity") || p.word("-Infinity"):
		// Not JSON, but what Python writes.
		v.tag = record.Float
	default:
		p.fail("expected a value")
	}
	v.end = p.pos
}

func (p *parser) at(word string) bool {
	return len(p.data)-p.pos >= len(word) && string(p.data[p.pos:p.pos+len(word)]) == word
}

func (p *parser) word(word string) bool {
	if !p.at(word) {
		return false
	}
	p.pos += len(word)
	return true
}

// text passes a string, and reports whether it has escapes.
func (p *parser) text() (escaped bool) {
	data := p.data
	for i := p.pos + 1; ; i += 2 {
		i = skipPlain(data, i)
		switch {
		case i < len(data) && data[i] == '"':
			p.pos = i + 1
			return escaped
		case i+1 < len(data) && data[i] == '\\' && data[i+1] >= ' ':
			escaped = true
		default:
			p.fail("a string is not closed, or holds a control character")
			return false
		}
	}
}

// skipPlain returns the first quote, backslash or control character from data[i] on.
func skipPlain(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		// A borrow can mark a byte wrongly, but only above one that is marked rightly.
		marks := ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones)) &^ w & tops
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return i
}

func (p *parser) number() {
	data, first := p.data, p.pos
	if data[first] == '-' {
		first++
	}
	end := skipDigits(data, first)
	ok := end == first+1 || end > first && data[first] != '0'
	if end < len(data) && data[end] == '.' {
		first, end = end+1, skipDigits(data, end+1)
		ok = ok && end > first
	}
	if end < len(data) && data[end]|0x20 == 'e' {
		first = end + 1
		if first < len(data) && (data[first] == '+' || data[first] == '-') {
			first++
		}
		end = skipDigits(data, first)
		ok = ok && end > first
	}
	p.pos = end
	if !ok {
		p.fail("a number is malformed")
	}
}

func skipDigits(data []byte, i int) int {
	for i < len(data) && data[i]-'0' < 10 {
		i++
	}
	return i
}

// nested passes an object or an array by counting brackets. It stops at the
// next row rather than search the whole chunk for an end that is missing.
func (p *parser) nested() {
	for depth := 0; p.pos < len(p.data) && p.err == nil; {
		switch c := p.data[p.pos]; c {
		case '"':
			p.text()
			continue
		case '{', '[':
			if depth > 0 && startsRow(p.data, p.pos) {
				p.fail("an object or an array is not closed")
			}
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				p.pos++
				return
			}
		}
		p.pos++
	}
	p.fail("an object or an array is not closed")
}
