package record

import (
	"bytes"
	"time"
)

// A moment is a date, a time of day or both, as it was written.
type moment struct {
	year, month, day            int
	hour, minute, second, nanos int
	zoned                       bool
	offset                      time.Duration // east of UTC
}

func (m *moment) clock() time.Duration {
	return time.Duration(m.hour*3600+m.minute*60+m.second)*time.Second + time.Duration(m.nanos)
}

func (m *moment) validClock() bool {
	return m.minute < 60 && m.second < 60 && (m.hour < 24 || m.clock() == 24*time.Hour)
}

// utc returns the moment in UTC, and whether the calendar and clock have it.
func (m *moment) utc() (time.Time, bool) {
	date := time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC)
	ok := m.month >= 1 && m.month <= 12 && m.day >= 1 && (m.day <= 28 || date.Day() == m.day)
	return date.Add(m.clock() - m.offset), ok && m.validClock()
}

// A momentScanner reads the parts of a moment, and remembers a failure.
type momentScanner struct {
	moment
	rest   []byte
	failed bool
}

func (s *momentScanner) done() bool { return !s.failed && len(s.rest) == 0 }

func (s *momentScanner) require(ok bool) { s.failed = s.failed || !ok }

// accept passes c, which is not in upper case, in either case.
func (s *momentScanner) accept(c byte) bool {
	if len(s.rest) == 0 || lowerASCII(s.rest[0]) != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *momentScanner) acceptWord(word string) bool {
	if len(s.rest) < len(word) || !isWord(s.rest[:len(word)], word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

func (s *momentScanner) atDigit() bool { return len(s.rest) > 0 && isDigit(s.rest[0]) }

func (s *momentScanner) digits(least, most int) int {
	n, i := 0, 0
	for ; i < most && i < len(s.rest) && isDigit(s.rest[i]); i++ {
		n = n*10 + int(s.rest[i]-'0')
	}
	s.require(i >= least)
	s.rest = s.rest[i:]
	return n
}

// fraction reads the digits after a second's point. It leaves any that are
// finer than a nanosecond, so that they fail rather than get lost.
func (s *momentScanner) fraction() {
	before := len(s.rest)
	s.nanos = s.digits(1, 9)
	for range 9 - (before - len(s.rest)) {
		s.nanos *= 10
	}
	s.rest = bytes.TrimLeft(s.rest, "0")
}

// zone reads Z, UTC, GMT or an offset, if one comes next.
func (s *momentScanner) zone() {
	s.zoned = s.accept('z') || s.acceptWord("utc") || s.acceptWord("gmt")
	west := s.accept('-')
	if !west && !s.accept('+') {
		return
	}
	offset := moment{hour: s.digits(2, 2)}
	if s.accept(':') || s.atDigit() {
		offset.minute = s.digits(2, 2)
		if s.accept(':') {
			offset.second = s.digits(2, 2)
		}
	}
	s.require(offset.validClock())
	s.zoned, s.offset = true, offset.clock()
	if west {
		s.offset = -s.offset
	}
}

// isoClock reads 15:04, and seconds and a fraction if they follow.
func (s *momentScanner) isoClock(hourDigits int) {
	s.hour = s.digits(1, hourDigits)
	extended := s.accept(':')
	s.minute = s.digits(2, 2)
	if extended && s.accept(':') || !extended && s.atDigit() {
		s.second = s.digits(2, 2)
		if s.accept('.') || s.accept(',') {
			s.fraction()
		}
	}
}

// isoDate reads a date that starts with its year.
func (s *momentScanner) isoDate() {
	negative := s.accept('-')
	signed := negative || s.accept('+')
	if !signed && skipDigits(s.rest, 0) == 8 {
		s.year, s.month, s.day = s.digits(4, 4), s.digits(2, 2), s.digits(2, 2)
		return
	}
	s.year = s.digits(4, 7)
	if negative {
		s.year = -s.year
	}
	separator := byte('-')
	if !s.accept(separator) {
		separator = '/'
		s.require(s.accept(separator))
	}
	s.month = s.digits(1, 2)
	s.require(s.accept(separator))
	s.day = s.digits(1, 2)
}

// iso reads ISO 8601, and what databases and data frames write in its place.
func (s *momentScanner) iso(tag Tag) {
	if tag == Time {
		s.require(bytes.IndexByte(s.rest, ':') > 0)
		s.isoClock(2)
		return
	}
	s.isoDate()
	bc := s.acceptWord(" (bc)") // DuckDB
	if len(s.rest) > 1 && isDigit(s.rest[1]) && (s.accept('t') || s.accept(' ')) {
		s.isoClock(2)
		if !isWord(s.rest, " bc") {
			s.accept(' ')
			s.zone()
		}
	}
	if bc || s.acceptWord(" bc") { // PostgreSQL
		s.require(s.year > 0)
		s.year = 1 - s.year
	}
}

var (
	errCalendar = misfit{problem: "is not on the calendar or the clock", instead: "text"}
	errHasClock = misfit{"is more than a date", "timestamp", "instant"}
	errHasZone  = misfit{"has a time zone, which a timestamp has not", "instant", "timestamp:utc"}
	errNoZone   = misfit{"has no time zone, which an instant needs", "timestamp", "instant:utc"}
)

// convertMoment appends v as a Date, Time, Timestamp or Instant.
func (t Type) convertMoment(dst []byte, v Value) ([]byte, error) {
	s := momentScanner{rest: v.Data}
	if t.hasLayout() && v.Tag != Date && !v.Tag.hasClock() {
		s.layout(t.option)
	} else {
		s.iso(t.tag)
	}
	if s.done() && t.tag == Time && s.validClock() {
		return AppendTime(dst, s.clock()), nil
	}
	at, valid := s.utc()
	switch {
	case !s.done() || !valid:
		if special := t.special(v.Data); special != "" {
			return append(dst, special...), nil
		}
		if s.done() {
			return dst, errCalendar
		}
		return dst, t.unreadable(v.Data)
	case t.tag == Date && (s.clock() != 0 || s.offset != 0):
		return dst, errHasClock
	case t.tag == Timestamp && s.zoned && t.option != optionUTC:
		return dst, errHasZone
	case t.tag == Instant && !s.zoned && t.option != optionUTC:
		return dst, errNoZone
	}
	return appendMoment(dst, t.tag, at), nil
}

func appendMoment(dst []byte, tag Tag, at time.Time) []byte {
	switch tag {
	case Date:
		return AppendDate(dst, at)
	case Timestamp:
		return AppendTimestamp(dst, at)
	default:
		return AppendInstant(dst, at)
	}
}

func (t Type) hasLayout() bool { return t.option != "" && t.option != optionUTC }

// special returns the payload for PostgreSQL's infinities and MySQL's zero date,
// which no calendar has.
func (t Type) special(text []byte) string {
	switch {
	case t.tag == Time:
		return ""
	case isWord(text, "infinity"):
		return "infinity"
	case isWord(text, "-infinity"):
		return "-infinity"
	case !bytes.HasPrefix(text, []byte("0000-00-00")) || len(bytes.Trim(text, "0-:. TZ")) > 0:
		return ""
	case t.tag == Date:
		return "0000-00-00"
	case t.tag == Timestamp:
		return "0000-00-00T00:00:00"
	}
	return "0000-00-00T00:00:00Z"
}

// unreadable returns the error for text that has not the form of t.
func (t Type) unreadable(text []byte) error {
	anyLayout := t.name() + ":LAYOUT"
	if t.hasLayout() {
		return misfit{"does not have the layout " + t.spelled, anyLayout, "text"}
	}
	if n := skipDigits(text, 0); t.tag != Time && 0 < n && n <= 2 && n+1 < len(text) && isDigit(text[n+1]) {
		if mark := string(text[n]); mark == "/" || mark == "." || mark == "-" {
			layout := func(first, second string) string {
				return t.name() + ":" + first + mark + second + mark + "YYYY" + usualClock(t.tag)
			}
			return misfit{"has its day and month in an order that is never guessed", layout("DD", "MM"), layout("MM", "DD")}
		}
	}
	return misfit{"is not an ISO 8601 " + t.name(), anyLayout, "text"}
}

func usualClock(tag Tag) string {
	switch tag {
	case Date:
		return ""
	case Instant:
		return " HH:mm:ssZ"
	default:
		return " HH:mm:ss"
	}
}

// appendRounded appends a Time, Timestamp or Instant at the nearest multiple of
// unit, with halves later. A payload that no calendar has stays as it is.
func appendRounded(dst []byte, v Value, unit time.Duration) []byte {
	s := momentScanner{rest: v.Data}
	if v.Tag == Time {
		// MySQL's times may be negative or longer than a day, and round by size.
		sign := time.Duration(1)
		if s.accept('-') {
			sign = -1
		}
		s.isoClock(4)
		if s.done() {
			return AppendTime(dst, sign*s.clock().Round(unit))
		}
		return append(dst, v.Data...)
	}
	s.iso(v.Tag)
	if at, valid := s.utc(); valid && s.done() {
		return appendMoment(dst, v.Tag, at.Add(s.clock().Round(unit)-s.clock()))
	}
	return append(dst, v.Data...)
}
