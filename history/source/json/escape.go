package json

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	errEscape    = errors.New("invalid JSON: a string holds a malformed escape")
	errSurrogate = errors.New("invalid JSON: a string holds half of a surrogate pair")
)

// appendUnescaped appends what the inside of a string stands for. The parser has
// seen that no backslash ends it.
func appendUnescaped(dst, src []byte) ([]byte, error) {
	for {
		i := bytes.IndexByte(src, '\\')
		if i < 0 {
			return append(dst, src...), nil
		}
		dst, src = append(dst, src[:i]...), src[i:]
		if n := strings.IndexByte(`"\/bfnrt`, src[1]); n >= 0 {
			dst, src = append(dst, "\"\\/\b\f\n\r\t"[n]), src[2:]
			continue
		}
		r := codeUnit(src)
		if r < 0 {
			return dst, errEscape
		}
		src = src[6:]
		if utf16.IsSurrogate(r) {
			r = utf16.DecodeRune(r, codeUnit(src))
			if r == utf8.RuneError {
				return dst, errSurrogate
			}
			src = src[6:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(src []byte) rune {
	var unit [2]byte
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(unit[:], src[2:6]); err != nil {
		return -1
	}
	return rune(unit[0])<<8 | rune(unit[1])
}
