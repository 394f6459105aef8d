package record

import (
	"encoding/binary"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

func isASCII(text []byte) bool {
	var seen uint64
	if n := len(text); n >= 8 {
		seen = binary.LittleEndian.Uint64(text[n-8:])
		for ; len(text) > 8; text = text[8:] {
			seen |= binary.LittleEndian.Uint64(text)
		}
	} else {
		for _, c := range text {
			seen |= uint64(c)
		}
	}
	return seen&0x8080808080808080 == 0
}

// isNFC reports whether text is certainly in NFC.
func isNFC(text []byte) bool { return isASCII(text) || norm.NFC.QuickSpan(text) == len(text) }

// appendFolded appends text under Unicode's full case folding.
func appendFolded(dst, text []byte) []byte {
	if !isASCII(text) {
		return append(dst, cases.Fold().Bytes(text)...)
	}
	for _, c := range text {
		dst = append(dst, lowerASCII(c))
	}
	return dst
}

// identityName returns what identifies a column of the given name under p.
func identityName(p Profile, name string) string {
	if p != Logical {
		return name
	}
	// Folding does not preserve NFC, and depends on it.
	name = norm.NFC.String(strings.TrimSpace(name))
	return norm.NFC.String(string(appendFolded(nil, []byte(name))))
}
