package output

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe spells out whatever in s a terminal would act on or hide. The library's texts
// quote names and values from the data, so pass them through it before you print them.
func Safe(s string) string {
	unsafe := func(r rune) bool { return !unicode.IsPrint(r) }
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if unsafe(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}
