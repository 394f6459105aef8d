package record

import (
	"bytes"
	"math/big"
	"strconv"
)

const (
	// maxPadding is the most zeros that a Number spells out beside its digits.
	maxPadding = 40
	// maxExponent keeps arithmetic on exponents far from overflow.
	maxExponent = 1e17
	// maxScale is the largest scale that a Decimal spells out: PostgreSQL's.
	maxScale = 16383
)

// A decimal is the exact value 0.digits × 10^point. Its digits neither start nor
// end with a zero, so zero has none.
type decimal struct {
	negative bool
	digits   []byte
	point    int64
}

// AppendNumber appends the one spelling that [Number] has for the value of text,
// which is a decimal with an optional exponent, NaN or an infinity. If text is
// none of those, it returns dst as it was and false.
//
// The spelling is exact. It has no plus sign, negative zero or needless zeros,
// and takes an exponent (1.5e+300) only in place of more than 40 zeros.
func AppendNumber(dst, text []byte) ([]byte, bool) {
	if isPlainNumber(text) {
		return append(dst, text...), true
	}
	var buf [48]byte
	if d, ok := parseDecimal(buf[:0], text, '.'); ok {
		return d.appendTo(dst), true
	}
	name, ok := nonFinite(text)
	return append(dst, name...), ok
}

// isPlainNumber reports whether text is short and already spelled as a Number.
func isPlainNumber(text []byte) bool {
	if len(text) == 0 || len(text) > maxPadding {
		return false
	}
	first := 0
	if text[0] == '-' {
		first = 1
	}
	end := skipDigits(text, first)
	switch {
	case end == first, text[first] == '0' && end > first+1:
		return false
	case end == len(text):
		return first == 0 || text[first] != '0'
	}
	last := text[len(text)-1]
	return text[end] == '.' && last > '0' && skipDigits(text, end+1) == len(text)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(text []byte, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// isWord reports whether text is the given lower-case ASCII word in any case.
func isWord(text []byte, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if lowerASCII(c) != word[i] {
			return false
		}
	}
	return true
}

func lowerASCII(c byte) byte {
	if c-'A' <= 'Z'-'A' {
		return c + 'a' - 'A'
	}
	return c
}

// nonFinite returns the canonical name of a NaN or an infinity.
func nonFinite(text []byte) (string, bool) {
	word, negative := cutSign(text)
	switch {
	case isWord(word, "nan"):
		return "NaN", true
	case !isWord(word, "inf") && !isWord(word, "infinity"):
		return "", false
	case negative:
		return "-Infinity", true
	}
	return "Infinity", true
}

// parseDecimal reads text, whose decimal mark is mark, with buf for its digits.
func parseDecimal(buf, text []byte, mark byte) (decimal, bool) {
	text, negative := cutSign(text)
	end := skipDigits(text, 0)
	digits, point := append(buf, text[:end]...), int64(end)
	if end < len(text) && text[end] == mark {
		start := end + 1
		end = skipDigits(text, start)
		digits = append(digits, text[start:end]...)
	}
	exponent, ok := parseExponent(text[end:])
	if !ok || len(digits) == 0 {
		return decimal{}, false
	}
	for len(digits) > 0 && digits[0] == '0' {
		digits, point = digits[1:], point-1
	}
	if len(digits) == 0 {
		return decimal{}, true
	}
	d := decimal{negative: negative, digits: bytes.TrimRight(digits, "0"), point: point + exponent}
	return d, -maxExponent < d.point && d.point < maxExponent
}

// parseExponent reads nothing, or an e and a signed integer.
func parseExponent(text []byte) (int64, bool) {
	if len(text) == 0 {
		return 0, true
	}
	digits, negative := cutSign(text[1:])
	if lowerASCII(text[0]) != 'e' || len(digits) == 0 {
		return 0, false
	}
	var n int64
	for _, c := range digits {
		if !isDigit(c) || n > maxExponent {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	if negative {
		n = -n
	}
	return n, true
}

func (d decimal) isInteger() bool { return d.point >= int64(len(d.digits)) }

// round rounds d to the given decimal places, and halves away from zero, as SQL
// does. It overwrites d's digits.
func (d decimal) round(places int) decimal {
	keep := d.point + int64(places)
	switch {
	case keep >= int64(len(d.digits)):
		return d
	case keep < 0:
		return decimal{}
	case d.digits[keep] < '5':
		d.digits = bytes.TrimRight(d.digits[:keep], "0")
		return d
	}
	d.digits = bytes.TrimRight(d.digits[:keep:keep+1], "9")
	if len(d.digits) == 0 {
		d.digits, d.point = append(d.digits, '0'), d.point+1
	}
	d.digits[len(d.digits)-1]++
	return d
}

func (d decimal) appendTo(dst []byte) []byte {
	n := int64(len(d.digits))
	if n == 0 {
		return append(dst, '0')
	}
	if d.negative {
		dst = append(dst, '-')
	}
	if -d.point <= maxPadding && d.point-n <= maxPadding {
		return appendPlain(dst, d.digits, int(d.point))
	}
	dst = append(appendPlain(dst, d.digits, 1), 'e')
	if d.point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, d.point-1, 10)
}

// appendPlain appends 0.digits × 10^point without an exponent.
func appendPlain(dst, digits []byte, point int) []byte {
	switch {
	case point <= 0:
		return append(appendZeros(append(dst, "0."...), -point), digits...)
	case point >= len(digits):
		return appendZeros(append(dst, digits...), point-len(digits))
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// AppendDecimal appends unscaled × 10^-scale as a [Decimal], with scale digits
// after the point. A scale beyond ±16383 is written as an exponent instead.
func AppendDecimal(dst []byte, unscaled *big.Int, scale int) []byte {
	if unscaled.IsInt64() {
		return AppendDecimal64(dst, unscaled.Int64(), scale)
	}
	var buf [80]byte
	return appendScaled(dst, unscaled.Append(buf[:0], 10), scale)
}

// AppendDecimal64 is [AppendDecimal] for an int64.
func AppendDecimal64(dst []byte, unscaled int64, scale int) []byte {
	var buf [20]byte
	return appendScaled(dst, strconv.AppendInt(buf[:0], unscaled, 10), scale)
}

func appendScaled(dst, integer []byte, scale int) []byte {
	digits, negative := cutSign(integer)
	if negative {
		dst = append(dst, '-')
	}
	switch {
	case scale > maxScale || scale < -maxScale:
		return strconv.AppendInt(append(append(dst, digits...), 'e'), -int64(scale), 10)
	case scale < 0 && digits[0] == '0':
		return append(dst, '0')
	}
	return appendPlain(dst, digits, len(digits)-scale)
}
