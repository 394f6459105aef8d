package parquet

import (
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// Dates from the year 1 to 9999 are usual. They are counted from 1 March of the year 0,
// so that a leap day comes last.
const (
	epochDay = 719_468
	firstDay = 306
	lastDay  = 3_652_364
)

// pairs has the text of the numbers to 99, in a table that any byte can index.
var pairs = func() (table [256]uint16) {
	for n := range uint16(100) {
		table[n] = '0' + n/10 | ('0'+n%10)<<8
	}
	return table
}()

func pair(n uint32) uint64 { return uint64(pairs[uint8(n)]) }

// spellDay returns a usual day as "2006-01-" and "02". The method is Neri and Schneider's.
func spellDay(day uint32) (yearAndMonth, dayOfMonth uint64) {
	century := (4*day + 3) / 146097
	quarterDays := (4*day+3)%146097 | 3
	year := 100*century + quarterDays/1461
	scaled := 2141*(quarterDays%1461/4) + 197913
	month := scaled >> 16
	isNextYear := (month + 3) >> 4
	month -= 12 * isNextYear
	year += isNextYear
	return pair(year/100) | pair(year%100)<<16 | '-'<<32 | pair(month)<<40 | '-'<<56, pair(scaled&0xffff/2141 + 1)
}

func putDates(out rooms, ends []uint32, word uint64, values integers) int {
	for i, at := range ends {
		day := values.at(i) + epochDay
		if day < firstDay || day > lastDay {
			return i
		}
		yearAndMonth, dayOfMonth := spellDay(uint32(day))
		r := out.at(at)
		r.put(0, word+10)
		r.put(8, yearAndMonth)
		r.put(16, dayOfMonth)
		ends[i] = at + 24
	}
	return len(ends)
}

// A calendarDay is one day that has been spelled. Rows that are near in a file tend to share it.
type calendarDay struct {
	// start is its first moment, and length that of a day, in the column's unit.
	start, length int64
	// The text is "2006-01-" and "02T..:..", with zeros for the dots.
	yearAndMonth, dayOfMonth uint64
	zone                     uint64 // 'Z' or nothing
}

// move goes to a day since 1970, and reports whether it is usual.
func (d *calendarDay) move(day int64) bool {
	if day < firstDay-epochDay || day > lastDay-epochDay {
		return false
	}
	d.start = day * d.length
	d.yearAndMonth, d.dayOfMonth = spellDay(uint32(day + epochDay))
	d.dayOfMonth |= 'T'<<16 | ':'<<40
	return true
}

func (f fields) putMoments(l *leaf, raw []byte) int {
	day := calendarDay{length: int64(24 * time.Hour / l.unit)}
	if l.tag == record.Instant {
		day.zone = 'Z'
	}
	out := roomsIn(f.data)
	if l.width == 12 {
		return putInt96s(out, f.ends, f.word, raw, &day)
	}
	values := integersIn(raw, l.width, len(f.ends))
	done := 0
	for done < len(f.ends) {
		n := int64(values.wide(done))
		// The extremes would overflow the start of their day.
		if n>>62 != n>>63 || !day.move((n-n>>63)/day.length+n>>63) {
			break
		}
		done = putMomentsOfDay(out, f.ends, f.word, values, done, &day, uint64(l.unit))
	}
	return done
}

// putMomentsOfDay writes the values from first on that fall on one day, and returns the index of the next.
func putMomentsOfDay(out rooms, ends []uint32, word uint64, values integers, first int, day *calendarDay, unit uint64) int {
	for i := uint(first); i < uint(len(ends)); i++ {
		ticks := values.wide(int(i)) - uint64(day.start)
		if ticks >= uint64(day.length) {
			return int(i)
		}
		ends[i] += out.at(ends[i]).putMoment(word, day, ticks*unit)
	}
	return len(ends)
}

func putInt96s(out rooms, ends []uint32, word uint64, raw []byte, day *calendarDay) int {
	const julianEpoch = 2_440_588
	for i, at := range ends {
		value := raw[12*i:][:12]
		nanos := uint64(signed(value[:8]))
		if nanos >= uint64(24*time.Hour) || !day.move(signed(value[8:])-julianEpoch) {
			return i
		}
		ends[i] = at + out.at(at).putMoment(word, day, nanos)
	}
	return len(ends)
}

// putMoment writes a time of a day, and returns the field's size.
func (r *room) putMoment(word uint64, day *calendarDay, nanos uint64) uint32 {
	seconds := uint32(nanos / 1e9)
	minutes := seconds / 60
	hours := minutes / 60
	r.put(8, day.yearAndMonth)
	r.put(16, day.dayOfMonth|pair(hours)<<24|pair(minutes-60*hours)<<48)
	clock := ':' | pair(seconds-60*minutes)<<8
	hasZone := day.zone >> 6
	fraction := nanos - 1e9*uint64(seconds)
	if fraction == 0 {
		r.put(0, word+19+hasZone)
		r.put(24, clock|day.zone<<24)
		return 32
	}
	digits := eightDigits(fraction % 1e8)
	r.put(24, clock|'.'<<24|('0'+fraction/1e8)<<32)
	r.put(29, digits|zeros)
	end := 29 + significant(digits)
	r.put(end, day.zone)
	return r.finish(word, end+uint32(hasZone))
}
