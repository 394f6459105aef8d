package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// maxScale is the most digits after the point that a decimal may declare.
const maxScale = 16383

// A scalar says what a stored value means.
type scalar struct {
	tag    record.Tag
	native string
	append appender
}

// scalarOf returns a column's meaning, and the width of its values if it is fixed.
func scalarOf(e *format.SchemaElement) (s scalar, width int, err error) {
	switch e.Type.V {
	case format.Boolean:
		s, width = scalar{record.Bool, "", appendBool}, 1
	case format.Int32:
		s, width = scalar{record.Integer, "int32", appendSigned}, 4
	case format.Int64:
		s, width = scalar{record.Integer, "int64", appendSigned}, 8
	case format.Int96:
		s, width = scalar{record.Timestamp, "int96", appendInt96}, 12
	case format.Float:
		s, width = scalar{record.Float, "float32", appendFloat32}, 4
	case format.Double:
		s, width = scalar{record.Float, "float64", appendFloat64}, 8
	case format.ByteArray:
		s = scalar{record.Bytes, "", appendBytes}
	case format.FixedLenByteArray:
		width = int(e.TypeLength.V)
		if width <= 0 || width > record.MaxCellBytes {
			return s, 0, fmt.Errorf("its values cannot be %d bytes long", width)
		}
		s = scalar{record.Bytes, fmt.Sprintf("bytes(%d)", width), appendBytes}
	default:
		return s, 0, fmt.Errorf("physical type %d is not supported", e.Type.V)
	}
	fixed := e.Type.V == format.FixedLenByteArray
	logical := logicalType(e)
	if logical == nil {
		// An annotation newer than this code leaves the stored value, which is exact.
		if e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval && fixed && width == 12 {
			s = scalar{record.Text, "interval", appendInterval}
		}
		return s, width, nil
	}
	s, fits := annotate(s, logical, e.Type.V, width)
	if !fits {
		return s, 0, fmt.Errorf("%s stored as %s is not supported", logical, e.Type.V)
	}
	return s, width, nil
}

// annotate applies a logical type, and reports whether the physical type can hold it.
func annotate(stored scalar, logical format.LogicalTypeValue, physical format.Type, width int) (scalar, bool) {
	fixed := physical == format.FixedLenByteArray
	binary := fixed || physical == format.ByteArray
	integer := physical == format.Int32 || physical == format.Int64
	switch t := logical.(type) {
	case *format.StringType:
		return scalar{record.Text, "", appendText}, binary
	case *format.EnumType:
		return scalar{record.Text, "enum", appendText}, binary
	case *format.JsonType:
		return scalar{record.Nested, "json", record.AppendJSON}, binary
	case *format.BsonType:
		return scalar{record.Bytes, "bson", appendBytes}, binary
	case *format.GeometryType, *format.GeographyType:
		return scalar{record.Bytes, t.String(), appendBytes}, binary
	case *format.UUIDType:
		return scalar{record.UUID, "", appendUUID}, fixed && width == 16
	case *format.Float16Type:
		return scalar{record.Float, "float16", appendFloat16}, fixed && width == 2
	case *format.DateType:
		return scalar{record.Date, "", appendDate}, physical == format.Int32
	case *format.NullType:
		return stored, true
	case *format.IntType:
		if t.IsSigned {
			return scalar{record.Integer, fmt.Sprint("int", t.BitWidth), appendSigned}, integer
		}
		return scalar{record.Integer, fmt.Sprint("uint", t.BitWidth), appendUnsigned}, integer
	case *format.DecimalType:
		native := fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
		return scalar{record.Decimal, native, decimals(int(t.Scale), binary)}, (integer || binary) && t.Scale >= -maxScale && t.Scale <= maxScale
	case *format.TimeType:
		unit, native := unitOf(t.Unit, t.IsAdjustedToUTC)
		return scalar{record.Time, "time" + native, times(unit)}, integer && unit != 0
	case *format.TimestampType:
		unit, native := unitOf(t.Unit, t.IsAdjustedToUTC)
		tag := record.Timestamp
		if t.IsAdjustedToUTC {
			tag = record.Instant
		}
		return scalar{tag, "timestamp" + native, timestamps(unit, t.IsAdjustedToUTC)}, physical == format.Int64 && unit != 0
	}
	return stored, false
}

func unitOf(u format.TimeUnit, utc bool) (unit time.Duration, native string) {
	if u.Value == nil {
		return 0, ""
	}
	unit = u.Value.Duration()
	native = map[time.Duration]string{time.Millisecond: "ms", time.Microsecond: "us", time.Nanosecond: "ns"}[unit]
	if utc {
		native += ",utc"
	}
	return unit, "(" + native + ")"
}

// logicalType returns e's annotation, translating that of an older writer.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch t := e.ConvertedType.V; t {
	case deprecated.UTF8:
		return &format.StringType{}
	case deprecated.Enum:
		return &format.EnumType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.Bson:
		return &format.BsonType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (t - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (t - deprecated.Int8), IsSigned: true}
	}
	return nil
}
