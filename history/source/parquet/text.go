package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// An appender appends the canonical text of a value in its plain encoding. With
// an error it returns dst as it was.
type appender func(dst, raw []byte) ([]byte, error)

const (
	secondsPerDay = 24 * 60 * 60
	// maxDecimalBytes holds some 150,000 digits. Printing more takes too long.
	maxDecimalBytes = 1 << 16
)

var (
	errNotUTF8 = errors.New("the text is not valid UTF-8")
	errDecimal = errors.New("the decimal has no digits, or too many")
	errTime    = errors.New("the time of day is out of range")
)

func signed(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(raw)))
	}
	return int64(binary.LittleEndian.Uint64(raw))
}

func appendSigned(dst, raw []byte) ([]byte, error) {
	return strconv.AppendInt(dst, signed(raw), 10), nil
}

func appendUnsigned(dst, raw []byte) ([]byte, error) {
	if len(raw) == 4 {
		return strconv.AppendUint(dst, uint64(binary.LittleEndian.Uint32(raw)), 10), nil
	}
	return strconv.AppendUint(dst, binary.LittleEndian.Uint64(raw), 10), nil
}

func appendBool(dst, raw []byte) ([]byte, error) { return strconv.AppendBool(dst, raw[0] != 0), nil }

func appendBytes(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }

func appendText(dst, raw []byte) ([]byte, error) {
	if !utf8.Valid(raw) {
		return dst, errNotUTF8
	}
	return append(dst, raw...), nil
}

func appendUUID(dst, raw []byte) ([]byte, error) { return record.AppendUUID(dst, [16]byte(raw)), nil }

func appendFloat64(dst, raw []byte) ([]byte, error) {
	return record.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(raw)), 64), nil
}

func appendFloat32(dst, raw []byte) ([]byte, error) {
	return record.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))), 32), nil
}

// appendFloat16 spells a half as the float32 of the same value.
func appendFloat16(dst, raw []byte) ([]byte, error) {
	bits := binary.LittleEndian.Uint16(raw)
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	if bits>>15 == 1 {
		f = -f
	}
	return record.AppendFloat(dst, f, 32), nil
}

func decimals(scale int, bigEndian bool) appender {
	return func(dst, raw []byte) ([]byte, error) {
		if !bigEndian {
			return record.AppendDecimal64(dst, signed(raw), scale), nil
		}
		if len(raw) == 0 || len(raw) > maxDecimalBytes {
			return dst, errDecimal
		}
		// Most wide decimals are small numbers behind bytes that repeat the sign.
		for len(raw) > 8 && raw[0] == byte(int8(raw[1])>>7) {
			raw = raw[1:]
		}
		if len(raw) <= 8 {
			n := int64(int8(raw[0]))
			for _, b := range raw[1:] {
				n = n<<8 | int64(b)
			}
			return record.AppendDecimal64(dst, n, scale), nil
		}
		n := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		return record.AppendDecimal(dst, n, scale), nil
	}
}

func appendDate(dst, raw []byte) ([]byte, error) {
	return record.AppendDate(dst, time.Unix(signed(raw)*secondsPerDay, 0).UTC()), nil
}

func times(unit time.Duration) appender {
	return func(dst, raw []byte) ([]byte, error) {
		n := time.Duration(signed(raw))
		if limit := math.MaxInt64 / unit; n > limit || n < -limit {
			return dst, errTime
		}
		return record.AppendTime(dst, n*unit), nil
	}
}

func timestamps(unit time.Duration, utc bool) appender {
	return func(dst, raw []byte) ([]byte, error) {
		var t time.Time
		switch n := signed(raw); unit {
		case time.Millisecond:
			t = time.UnixMilli(n)
		case time.Microsecond:
			t = time.UnixMicro(n)
		default:
			t = time.Unix(0, n)
		}
		if utc {
			return record.AppendInstant(dst, t), nil
		}
		return record.AppendTimestamp(dst, t.UTC()), nil
	}
}

// appendInt96 reads nanoseconds within a day, and then a Julian day.
func appendInt96(dst, raw []byte) ([]byte, error) {
	const epochDay, microsPerDay = 2_440_588, secondsPerDay * 1_000_000
	nanos, julian := signed(raw[:8]), signed(raw[8:])
	t := time.Unix((julian-epochDay)*secondsPerDay, nanos)
	if julian < 0 && julian >= math.MinInt64/microsPerDay {
		// Spark's count of microseconds overflows for its latest years. The same
		// overflow here brings them back, and leaves early years as they are.
		t = time.UnixMicro((julian-epochDay)*microsPerDay + nanos/1000).Add(time.Duration(nanos % 1000))
	}
	return record.AppendTimestamp(dst, t.UTC()), nil
}

// appendInterval spells months, days and milliseconds as an ISO 8601 duration.
func appendInterval(dst, raw []byte) ([]byte, error) {
	le := binary.LittleEndian
	millis := le.Uint32(raw[8:])
	return fmt.Appendf(dst, "P%dM%dDT%d.%03dS", le.Uint32(raw), le.Uint32(raw[4:]), millis/1000, millis%1000), nil
}
