package record

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"
)

// AppendFloat appends the shortest text that reads back as f at the given
// width, 32 or 64. Every NaN is "NaN"; the infinities are "Infinity" and
// "-Infinity".
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// AppendDate appends t's date as 2006-01-02. Years are astronomical, so 1 BC is
// 0000, and take a minus sign or more digits where they need them.
func AppendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year), 10)
	} else {
		dst = appendPair(appendPair(dst, year/100), year%100)
	}
	dst = appendPair(append(dst, '-'), int(month))
	return appendPair(append(dst, '-'), day)
}

// AppendTime appends a time of day, given as the time since midnight, as
// 15:04:05 with a fraction only as long as it needs to be.
func AppendTime(dst []byte, d time.Duration) []byte {
	if d < 0 {
		dst, d = append(dst, '-'), -d
	}
	secs, nanos := int(d/time.Second), int(d%time.Second)
	if hours := secs / 3600; hours > 99 {
		dst = strconv.AppendInt(dst, int64(hours), 10)
	} else {
		dst = appendPair(dst, hours)
	}
	dst = appendPair(append(dst, ':'), secs/60%60)
	dst = appendPair(append(dst, ':'), secs%60)
	if nanos == 0 {
		return dst
	}
	dst = append(dst, '.')
	for unit := 100_000_000; nanos > 0; unit /= 10 {
		dst = append(dst, byte('0'+nanos/unit))
		nanos %= unit
	}
	return dst
}

// AppendTimestamp appends t's date and clock reading, joined by T, and ignores
// its zone.
func AppendTimestamp(dst []byte, t time.Time) []byte {
	h, m, s := t.Clock()
	clock := time.Duration(h*3600+m*60+s)*time.Second + time.Duration(t.Nanosecond())
	return AppendTime(append(AppendDate(dst, t), 'T'), clock)
}

// AppendInstant appends t in UTC, as a timestamp followed by Z.
func AppendInstant(dst []byte, t time.Time) []byte {
	return append(AppendTimestamp(dst, t.UTC()), 'Z')
}

// AppendUUID appends id in lower case with hyphens.
func AppendUUID(dst []byte, id [16]byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for i := 4; i < 10; i += 2 {
		dst = hex.AppendEncode(append(dst, '-'), id[i:i+2])
	}
	return hex.AppendEncode(append(dst, '-'), id[10:])
}

func appendPair(dst []byte, n int) []byte {
	return append(dst, byte('0'+n/10), byte('0'+n%10))
}
