package rowfile

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A scalar is one of Parquet's types.
type scalar struct {
	node parquet.Node
	// tag is what a capture reads it as.
	tag record.Tag
	// encode fails unless the type holds the payload exactly.
	encode func(payload []byte) (parquet.Value, bool)
}

// scalarNamed returns the type that the Parquet source gives a name, or nil.
func scalarNamed(name string) *scalar {
	var a, b int
	scans := func(format string, into ...any) bool {
		_, err := fmt.Sscanf(name+";", format+";", into...)
		return err == nil
	}
	kind, option, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	switch {
	case scans("int%d", &a) && isWidth(a):
		return integers(a)
	case scans("uint%d", &a) && isWidth(a):
		return unsigned(a)
	case scans("decimal(%d,%d)", &a, &b), scans("numeric(%d,%d)", &a, &b):
		return decimals(a, b)
	case scans("bytes(%d)", &a) && a > 0:
		return fixedBytes(a)
	case kind == "time" || kind == "timestamp":
		return moments(kind == "time", option)
	}
	return plainScalar(name)
}

func isWidth(bits int) bool { return bits == 8 || bits == 16 || bits == 32 || bits == 64 }

func plainScalar(name string) *scalar {
	asIs := func(payload []byte) (parquet.Value, bool) { return parquet.ByteArrayValue(payload), true }
	switch name {
	case "text":
		return &scalar{parquet.String(), record.Text, asIs}
	case "enum":
		return &scalar{parquet.Enum(), record.Text, asIs}
	case "json":
		return &scalar{parquet.JSON(), record.Nested, asIs}
	case "bson":
		return &scalar{parquet.BSON(), record.Bytes, asIs}
	case "bytes":
		return &scalar{parquet.Leaf(parquet.ByteArrayType), record.Bytes, asIs}
	case "bool":
		return &scalar{parquet.Leaf(parquet.BooleanType), record.Bool, encodeBool}
	case "float32":
		return &scalar{parquet.Leaf(parquet.FloatType), record.Float, floats(32)}
	case "float64":
		return &scalar{parquet.Leaf(parquet.DoubleType), record.Float, floats(64)}
	case "uuid":
		return &scalar{parquet.UUID(), record.UUID, encodeUUID}
	case "date":
		return &scalar{parquet.Date(), record.Date, encodeDate}
	case "interval":
		return &scalar{parquet.IntervalNode(), record.Text, encodeInterval}
	case "int96":
		return &scalar{parquet.Leaf(parquet.Int96Type), record.Timestamp, encodeInt96}
	}
	return nil
}

func integerValue(n int64, bits int) parquet.Value {
	if bits == 64 {
		return parquet.Int64Value(n)
	}
	return parquet.Int32Value(int32(n))
}

func integers(bits int) *scalar {
	return &scalar{parquet.Int(bits), record.Integer, func(payload []byte) (parquet.Value, bool) {
		n, err := strconv.ParseInt(string(payload), 10, bits)
		return integerValue(n, bits), err == nil
	}}
}

func unsigned(bits int) *scalar {
	return &scalar{parquet.Uint(bits), record.Integer, func(payload []byte) (parquet.Value, bool) {
		n, err := strconv.ParseUint(string(payload), 10, bits)
		return integerValue(int64(n), bits), err == nil
	}}
}

func floats(bits int) func([]byte) (parquet.Value, bool) {
	return func(payload []byte) (parquet.Value, bool) {
		f, err := strconv.ParseFloat(string(payload), bits)
		var buf [32]byte
		exact := err == nil && (bits == 64 && isShortDecimal(payload) || sameNumber(record.AppendFloat(buf[:0], f, bits), payload))
		if bits == 32 {
			return parquet.FloatValue(float32(f)), exact
		}
		return parquet.DoubleValue(f), exact
	}
}

// isShortDecimal reports whether a number is plain and has at most 15 digits, all of which a float64 keeps.
func isShortDecimal(payload []byte) bool {
	return len(payload) <= 15 && !slices.ContainsFunc(payload, func(c byte) bool { return c > '9' || c == '+' })
}

func sameNumber(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, okA := record.AppendNumber(nil, a)
	b, okB := record.AppendNumber(nil, b)
	return okA && okB && bytes.Equal(a, b)
}

// mostDigits is the precision of the widest decimal that other programs read.
const mostDigits = 76

// splitDecimal returns the digits on each side of the point, unless the number has an exponent.
func splitDecimal(payload []byte) (whole, fraction []byte, ok bool) {
	whole, fraction, _ = bytes.Cut(bytes.TrimPrefix(payload, []byte("-")), []byte("."))
	return bytes.TrimLeft(whole, "0"), fraction, isFinite(payload) && !bytes.ContainsAny(payload, "eE")
}

func decimals(precision, scale int) *scalar {
	if scale < 0 || scale > precision || precision < 1 || precision > mostDigits {
		return nil
	}
	physical, bits, size := parquet.Int64Type, 64, 0
	if precision <= 9 {
		physical = parquet.Int32Type
		bits = 32
	} else if precision > 18 {
		size = (precision*10/3+1)/8 + 1
		physical = parquet.FixedLenByteArrayType(size)
	}
	return &scalar{parquet.Decimal(scale, precision, physical), record.Decimal, func(payload []byte) (parquet.Value, bool) {
		whole, fraction, ok := splitDecimal(payload)
		if !ok || len(whole) > precision-scale || len(fraction) > scale {
			return parquet.Value{}, false
		}
		digits := "0" + string(whole) + string(fraction) + strings.Repeat("0", scale-len(fraction))
		if payload[0] == '-' {
			digits = "-" + digits
		}
		if size == 0 {
			n, err := strconv.ParseInt(digits, 10, bits)
			return integerValue(n, bits), err == nil
		}
		n, ok := new(big.Int).SetString(digits, 10)
		if !ok {
			return parquet.Value{}, false
		}
		n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size))) // two's complement
		return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, size))), true
	}}
}

func fixedBytes(size int) *scalar {
	return &scalar{parquet.Leaf(parquet.FixedLenByteArrayType(size)), record.Bytes, func(payload []byte) (parquet.Value, bool) {
		return parquet.FixedLenByteArrayValue(payload), len(payload) == size
	}}
}

func encodeBool(payload []byte) (parquet.Value, bool) {
	return parquet.BooleanValue(string(payload) == "true"), true
}

func encodeUUID(payload []byte) (parquet.Value, bool) {
	id, err := hex.DecodeString(strings.ReplaceAll(string(payload), "-", ""))
	return parquet.FixedLenByteArrayValue(id), err == nil && len(id) == 16
}

func encodeInterval(payload []byte) (parquet.Value, bool) {
	const form = "P%dM%dDT%d.%03dS"
	var months, days, seconds, millis uint32
	_, err := fmt.Sscanf(string(payload), form, &months, &days, &seconds, &millis)
	millis += 1000 * seconds
	var stored []byte
	for _, n := range []uint32{months, days, millis} {
		stored = binary.LittleEndian.AppendUint32(stored, n)
	}
	return parquet.FixedLenByteArrayValue(stored), err == nil && fmt.Sprintf(form, months, days, millis/1000, millis%1000) == string(payload)
}

const secondsPerDay = 24 * 60 * 60

func encodeDate(payload []byte) (parquet.Value, bool) {
	at, ok := parseMoment(record.Value{Tag: record.Date, Data: payload})
	days := at.Unix() / secondsPerDay
	return parquet.Int32Value(int32(days)), ok && days == int64(int32(days))
}

func encodeInt96(payload []byte) (parquet.Value, bool) {
	const epochDay = 2_440_588 // as a Julian day
	at, ok := parseMoment(record.Value{Tag: record.Timestamp, Data: payload})
	midnight := at.Truncate(24 * time.Hour)
	nanos := uint64(at.Sub(midnight))
	day := midnight.Unix()/secondsPerDay + epochDay
	return parquet.Int96Value(deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(day)}), ok && day >= 0
}

// moments returns a time or a timestamp with an option such as "us" or "ms,utc".
func moments(timeOfDay bool, option string) *scalar {
	unitName, utc := strings.CutSuffix(option, ",utc")
	unit := map[string]parquet.TimeUnit{"ms": parquet.Millisecond, "us": parquet.Microsecond, "ns": parquet.Nanosecond}[unitName]
	if unit == nil {
		return nil
	}
	s := &scalar{node: parquet.TimestampAdjusted(unit, utc), tag: record.Timestamp}
	switch {
	case timeOfDay:
		s.node = parquet.TimeAdjusted(unit, utc)
		s.tag = record.Time
	case utc:
		s.tag = record.Instant
	}
	bits := 64
	if s.node.Type().Kind() == parquet.Int32 {
		bits = 32
	}
	nanos := int64(unit.Duration())
	perSecond := int64(time.Second) / nanos
	s.encode = func(payload []byte) (parquet.Value, bool) {
		at, ok := parseMoment(record.Value{Tag: s.tag, Data: payload})
		ticks := at.Unix()*perSecond + int64(at.Nanosecond())/nanos
		return integerValue(ticks, bits), ok && time.Unix(ticks/perSecond, ticks%perSecond*nanos).Equal(at)
	}
	return s
}
