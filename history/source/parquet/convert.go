package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/coltype"
)

var errScale = errors.New("the decimal has more digits after the point than its column")

// convert makes the leaf spell its values as those of a table's type, which may
// be wider than the one they were written in. It reports whether it can.
func (l *leaf) convert(to coltype.Type) bool {
	spell := l.appenderFor(to)
	if spell == nil {
		return false
	}
	l.spelling = l.spellingFor(to)
	l.scalar = scalar{tag: to.Tag(), native: to.Native(), append: spell}
	return true
}

// spellingFor returns the spelling that agrees with [leaf.appenderFor].
func (l *leaf) spellingFor(to coltype.Type) spelling {
	switch kind := to.Kind; {
	case l.spelling == asBytes || l.spelling == asText:
		if kind == coltype.Binary {
			return asBytes
		}
		if kind == coltype.String {
			return asText
		}
	case l.spelling == asMoment: // which takes the zone from the tag
		return asMoment
	case l.spelling == asDouble && kind != coltype.Float64, l.spelling == asDecimal && l.scale != to.Scale:
	case l.tag == to.Tag():
		return l.spelling
	}
	return oneByOne
}

func (l *leaf) appenderFor(to coltype.Type) appender {
	isBytes := l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
	isBytes = isBytes && l.tag != record.Decimal && l.tag != record.Float
	isMoment := l.tag == record.Timestamp || l.tag == record.Instant
	switch kind := to.Kind; {
	case kind == coltype.String && isBytes:
		return appendText
	case kind == coltype.Binary && isBytes:
		return appendBytes
	case kind == coltype.UUID && isBytes && l.width == 16:
		return appendUUID
	case kind == coltype.Float32 && l.physical == format.Double:
		return appendNarrowedFloat
	case kind == coltype.Float64 && l.physical == format.Float:
		return appendWidenedFloat
	case kind == coltype.Float64 && l.tag == record.Integer && l.physical == format.Int32 && strings.HasPrefix(l.native, "int"):
		return appendIntegerAsFloat
	case kind == coltype.Decimal && (l.tag == record.Decimal || l.tag == record.Integer):
		return withScale(l.append, to.Scale)
	case kind == coltype.Timestamp && l.tag == record.Date:
		return withEnding(l.append, "T00:00:00")
	case kind == coltype.Timestamp && isMoment:
		return withEnding(l.append, "")
	case kind == coltype.Instant && l.tag == record.Timestamp:
		return withEnding(l.append, "Z")
	case l.tag == to.Tag() && l.tag != record.Nested:
		return l.append
	}
	return nil
}

func appendWidenedFloat(dst, raw []byte) ([]byte, error) {
	return record.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))), 64), nil
}

func appendNarrowedFloat(dst, raw []byte) ([]byte, error) {
	return record.AppendFloat(dst, float64(float32(math.Float64frombits(binary.LittleEndian.Uint64(raw)))), 32), nil
}

func appendIntegerAsFloat(dst, raw []byte) ([]byte, error) {
	return record.AppendFloat(dst, float64(signed(raw)), 64), nil
}

// withEnding puts an ending on a date or a time, in place of any zone.
func withEnding(spell appender, ending string) appender {
	return func(dst, raw []byte) ([]byte, error) {
		out, err := spell(dst, raw)
		if err != nil {
			return dst, err
		}
		return append(bytes.TrimSuffix(out, []byte("Z")), ending...), nil
	}
}

// withScale adds or takes off zeros, to leave so many digits after the point. An
// update by delta-rs can leave a file with a larger scale than its table's.
func withScale(spell appender, scale int) appender {
	return func(dst, raw []byte) ([]byte, error) {
		out, err := spell(dst, raw)
		if err != nil {
			return dst, err
		}
		_, fraction, hasPoint := bytes.Cut(out[len(dst):], []byte("."))
		if len(bytes.TrimRight(fraction, "0")) > scale {
			return dst, errScale
		}
		if len(fraction) > scale {
			return bytes.TrimSuffix(out[:len(out)-len(fraction)+scale], []byte(".")), nil
		}
		if !hasPoint && scale > 0 {
			out = append(out, '.')
		}
		for range scale - len(fraction) {
			out = append(out, '0')
		}
		return out, nil
	}
}
