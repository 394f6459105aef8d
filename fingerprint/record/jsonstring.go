package record

import (
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The bytes that JSON has a short escape for, and the letter of each.
const (
	escapedBytes  = "\"\\\b\f\n\r\t/"
	escapeLetters = `"\bfnrt/`
)

// AppendJSONString appends s, which must be UTF-8, as a canonical JSON string.
// It escapes only the quote, the backslash and bytes below 0x20: by a letter
// where JSON has one, and otherwise as \u00xx in lower case.
func AppendJSONString(dst, s []byte) []byte {
	dst = append(dst, '"')
	start := 0
	for i, c := range s {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, start = append(dst, s[start:i]...), i+1
		if n := strings.IndexByte(escapedBytes, c); n >= 0 {
			dst = append(dst, '\\', escapeLetters[n])
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), s[i:i+1])
		}
	}
	return append(append(dst, s[start:]...), '"')
}

// skipPlain moves past the characters of a string that stand for themselves.
func (s *jsonScanner) skipPlain() {
	src, i := s.src, s.pos
	for i < len(src) {
		c, size := src[i], 1
		if c >= utf8.RuneSelf {
			_, size = utf8.DecodeRune(src[i:])
			if size == 1 {
				break
			}
		} else if c < ' ' || c == '"' || c == '\\' {
			break
		}
		i += size
	}
	s.pos = i
}

// unescape appends what the rest of a string stands for, and passes its quote.
func (s *jsonScanner) unescape(dst []byte) []byte {
	for s.err == nil {
		start := s.pos
		s.skipPlain()
		dst = append(dst, s.src[start:s.pos]...)
		switch rest := s.src[s.pos:]; {
		case len(rest) == 0:
			s.fail("a string is not closed")
		case rest[0] == '"':
			s.pos++
			return dst
		case rest[0] == '\\':
			dst = utf8.AppendRune(dst, s.escape())
		case rest[0] < ' ':
			s.fail("a string holds a control character")
		default:
			s.fail("a string is not UTF-8")
		}
	}
	return dst
}

// escape reads the escape at s.pos, or both halves of a surrogate pair.
func (s *jsonScanner) escape() rune {
	rest := s.src[s.pos:]
	if len(rest) > 1 {
		if n := strings.IndexByte(escapeLetters, rest[1]); n >= 0 {
			s.pos += 2
			return rune(escapedBytes[n])
		}
	}
	r, ok := codeUnit(rest)
	switch {
	case !ok:
		s.fail("a string holds a malformed escape")
	case !utf16.IsSurrogate(r):
		s.pos += 6
	default:
		low, _ := codeUnit(rest[6:])
		r = utf16.DecodeRune(r, low)
		if r == utf8.RuneError {
			s.fail("a string holds half of a surrogate pair")
		} else {
			s.pos += 12
		}
	}
	return r
}

// codeUnit reads a leading \uXXXX.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], text[2:6]); err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}
