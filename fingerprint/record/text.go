package record

import (
	"encoding/binary"

	"golang.org/x/text/unicode/norm"
)

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64(text)
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	return seen&0x8080808080808080 == 0
}

// isNFC reports whether text is certainly in NFC.
func isNFC(text []byte) bool { return isASCII(text) || norm.NFC.QuickSpan(text) == len(text) }
