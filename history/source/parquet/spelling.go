package parquet

import (
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A spelling says how a leaf's values become text many at a time. Each gives what
// the leaf's appender gives, and none but the first can fail.
type spelling uint8

const (
	oneByOne spelling = iota
	asBytes
	asText // if they are UTF-8
	asBool
	asInteger
	asDouble
	asDecimal
	asDate
	asMoment
)

// longestSpelled bounds the text of each spelling that formats its values.
var longestSpelled = [...]int{asBool: 5, asInteger: 20, asDouble: 25, asDecimal: 21, asDate: 14, asMoment: 40}

// chooseSpelling follows the choice of the leaf's scalar.
func (l *leaf) chooseSpelling(logical format.LogicalTypeValue) {
	switch t := logical.(type) {
	case *format.DecimalType:
		l.scale = int(t.Scale)
		if l.isInteger() && l.scale >= 0 && l.scale <= 8 {
			l.spelling = asDecimal
		}
		return
	case *format.TimestampType:
		l.unit = t.Unit.Value.Duration()
	case *format.IntType:
		if !t.IsSigned {
			return
		}
	}
	switch {
	case l.tag == record.Bytes && l.width == 0:
		l.spelling = asBytes
	case l.tag == record.Text && l.width == 0:
		l.spelling = asText
	case l.tag == record.Bool:
		l.spelling = asBool
	case l.tag == record.Integer:
		l.spelling = asInteger
	case l.physical == format.Double:
		l.spelling = asDouble
	case l.tag == record.Date:
		l.spelling = asDate
	case l.physical == format.Int96:
		l.spelling = asMoment
		l.unit = time.Nanosecond
	case l.tag == record.Timestamp || l.tag == record.Instant:
		l.spelling = asMoment
	}
}

func (l *leaf) isInteger() bool { return l.physical == format.Int32 || l.physical == format.Int64 }

// formats reports whether the leaf has a formatter for many values at a time.
func (l *leaf) formats() bool { return l.spelling >= asBool }

// isOwnText reports whether values, as they are stored, are their own text.
func (l *leaf) isOwnText(v *values) bool {
	return l.spelling == asBytes || l.spelling == asText && v.valid
}

// allUTF8 reports whether each of n values of varying length is UTF-8.
func (v *values) allUTF8(n int) bool {
	// Lengths that are all ASCII keep a character from spanning two values.
	if v.gap > 0 && v.longest < utf8.RuneSelf {
		return utf8.Valid(v.data[:v.offsets[n]])
	}
	for i := range n {
		if !utf8.Valid(v.at(i)) {
			return false
		}
	}
	return true
}
