package parquet

import (
	"math"
	"math/bits"

	"github.com/pipewhy/pwhist/history/internal/direct"
)

// The functions in this file make text eight bytes at a time, in a word whose
// lowest byte comes first.

// zeros makes a word of digits text.
const zeros = 0x3030303030303030

// fourDigits has the digits of each number below 10,000, a byte for each.
var fourDigits = func() (table [10_000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

// eightDigits returns the digits of n, which is less than 1e8, a byte for each.
func eightDigits(n uint64) uint64 {
	high := n * 109951163 >> 40 // a ten-thousandth
	return uint64(fourDigits[high]) | uint64(fourDigits[n-high*10_000])<<32
}

// withoutLeadingZeros returns the text of eight digits, and its length. It keeps the last.
func withoutLeadingZeros(digits uint64) (text uint64, length uint32) {
	skip := uint32(bits.TrailingZeros64(digits|1<<56)) & 56
	return (digits | zeros) >> skip, 8 - skip/8
}

// significant counts digits up to the last that is not zero.
func significant(digits uint64) uint32 { return uint32(bits.Len64(digits)+7) / 8 }

// putSign writes a minus sign that the text overwrites if sign is 0 and not 1. It
// returns the offset of that text.
func (r *room) putSign(sign uint64) uint32 {
	r[8] = '-'
	return 8 + uint32(sign)
}

// finish pads a text that ends at the given offset, and returns the field's size.
func (r *room) finish(word uint64, end uint32) uint32 {
	r.put(end, 0)
	r.put(0, word+uint64(end-8))
	return direct.FieldSize(end - 8)
}

func magnitude(n int64) (abs, sign uint64) {
	return uint64(n ^ n>>63 - n>>63), uint64(n) >> 63
}

func putBools(out rooms, ends []uint32, word uint64, raw []byte) int {
	const (
		yes = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
		no  = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
	)
	for i, at := range ends {
		isTrue := (uint64(raw[i]) + 255) >> 8
		r := out.at(at)
		r.put(0, word+5-isTrue)
		r.put(8, no-isTrue*(no-yes))
		ends[i] = at + 16
	}
	return len(ends)
}

// putIntegers takes them all.
func putIntegers(out rooms, ends []uint32, word uint64, values integers) int {
	// In most columns they are all small, and a loop for just those keeps its registers.
	for i := putSmallIntegers(out, ends, word, values); i < len(ends); i++ {
		abs, sign := magnitude(values.at(i))
		r := out.at(ends[i])
		end := r.putSign(sign)
		groups := [3]uint64{abs / 1e16, abs / 1e8 % 1e8, abs % 1e8}
		first := 0
		for first < 2 && groups[first] == 0 {
			first++
		}
		text, length := withoutLeadingZeros(eightDigits(groups[first]))
		r.put(end, text)
		end += length
		for _, group := range groups[first+1:] {
			r.put(end, eightDigits(group)|zeros)
			end += 8
		}
		ends[i] += r.finish(word, end)
	}
	return len(ends)
}

// putSmallIntegers takes those from 0 to 99,999,999.
func putSmallIntegers(out rooms, ends []uint32, word uint64, values integers) int {
	for i, at := range ends {
		n := uint64(values.at(i))
		if n >= 1e8 {
			return i
		}
		text, length := withoutLeadingZeros(eightDigits(n))
		r := out.at(at)
		r.put(0, word+uint64(length))
		r.put(8, text)
		ends[i] = at + 16
	}
	return len(ends)
}

// hundredths has the text of each from the point on, such as ".5", and in its top byte the length.
var hundredths = func() (table [128]uint32) {
	for n := range uint32(100) {
		digits := uint64(n/10<<8 | n%10<<16)
		length := significant(digits)
		table[n] = uint32(digits|'.'|'0'<<8|'0'<<16)&(1<<(8*length)-1) | length<<24
	}
	return table
}()

// putPrices takes the doubles from 0 to 999,999.99 that have at most two digits after
// the point. As two short loops it keeps more values under way than as one.
func putPrices(out rooms, ends []uint32, word uint64, values integers) (done int) {
	var cents [64]uint32
	for {
		n := toCents(cents[:min(len(cents), len(ends)-done)], values, done)
		putCents(out, ends[done:][:n], word, cents[:n])
		done += n
		if n < len(cents) {
			return done
		}
	}
}

// toCents converts the values from first on, up to one that is no price.
func toCents(cents []uint32, values integers, first int) int {
	for i := range cents {
		stored := values.wide(first + i)
		n := int64(math.Float64frombits(stored)*100 + 0.5)
		if uint64(n) >= 1e8 || math.Float64bits(float64(n)/100) != stored {
			return i
		}
		cents[i] = uint32(n)
	}
	return len(cents)
}

func putCents(out rooms, ends []uint32, word uint64, cents []uint32) {
	cents = cents[:len(ends)]
	for i, at := range ends {
		whole := cents[i] / 100
		fraction := hundredths[(cents[i]-100*whole)%128]
		text, length := withoutLeadingZeros(eightDigits(uint64(whole)))
		r := out.at(at)
		r.put(8, text)
		r.put(16, 0)
		r.put(8+length, uint64(fraction&0xffffff))
		length += fraction >> 24
		r.put(0, word+uint64(length))
		ends[i] = at + direct.FieldSize(length)
	}
}

// putDoubles takes those that a decimal of at most 15 digits reads back as. No two
// such decimals are one double, so without its trailing zeros it is the shortest.
func putDoubles(out rooms, ends []uint32, word uint64, values integers) int {
	for i := putPrices(out, ends, word, values); i < len(ends); i++ {
		stored := values.wide(i)
		abs := math.Float64frombits(stored &^ (1 << 63))
		scaled := int64(abs*1e7 + 0.5)
		tiny := scaled > 0 && scaled < 10 // which takes an exponent
		if uint64(scaled) >= 1e15 || float64(scaled)/1e7 != abs || tiny {
			return i
		}
		whole := eightDigits(uint64(scaled) / 1e7)
		fraction := eightDigits(uint64(scaled)%1e7) >> 8
		r := out.at(ends[i])
		end := r.putSign(stored >> 63)
		text, length := withoutLeadingZeros(whole)
		r.put(end, text)
		end += length
		r.put(end, '.'|(fraction|zeros)<<8)
		end += significant(fraction << 8) // with the point, unless there is no digit
		ends[i] += r.finish(word, end)
	}
	return len(ends)
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// putDecimals takes those that have at most eight digits before the point.
func putDecimals(out rooms, ends []uint32, word uint64, values integers, scale int) int {
	if scale == 0 {
		return putIntegers(out, ends, word, values)
	}
	unit := powersOfTen[scale]
	for i, at := range ends {
		abs, sign := magnitude(values.at(i))
		whole := abs / unit
		if whole >= 1e8 {
			return i
		}
		r := out.at(at)
		end := r.putSign(sign)
		text, length := withoutLeadingZeros(eightDigits(whole))
		r.put(end, text)
		end += length
		r.put(end, '.')
		r.put(end+1, (eightDigits(abs%unit)|zeros)>>(64-8*uint(scale)))
		ends[i] = at + r.finish(word, end+1+uint32(scale))
	}
	return len(ends)
}
