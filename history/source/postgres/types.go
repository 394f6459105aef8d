package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// describeTypes gives, for each type and modifier, its name, whether it is an
// array, the output function of the type or its elements, and their delimiter.
// A domain has the output function of its base type.
const describeTypes = `
	SELECT format_type(t.oid, field.modifier), e.oid IS NOT NULL, coalesce(e.typoutput, t.typoutput), e.typdelim
	FROM unnest($1::oid[], $2::int4[]) WITH ORDINALITY AS field(type, modifier, rank)
	JOIN pg_type t ON t.oid = field.type
	LEFT JOIN pg_type e ON e.oid = t.typelem AND t.typoutput = 'array_out'::regproc
	ORDER BY field.rank`

// A columnType turns the server's text into a payload.
type columnType struct {
	tag record.Tag
	// convert is nil if the text is canonical as it is.
	convert func(dst, text []byte) ([]byte, error)
}

func (tx *transaction) columns(ctx context.Context, fields []pgconn.FieldDescription) ([]record.Column, []columnType, error) {
	var oids, modifiers []string
	for _, f := range fields {
		oids, modifiers = append(oids, fmt.Sprint(f.DataTypeOID)), append(modifiers, fmt.Sprint(f.TypeModifier))
	}
	rows, err := tx.query(ctx, describeTypes, "{"+strings.Join(oids, ",")+"}", "{"+strings.Join(modifiers, ",")+"}")
	if err != nil {
		return nil, nil, err
	}
	if len(rows) != len(fields) {
		return nil, nil, fmt.Errorf("the type of %d columns was created after the capture began: capture again", len(fields)-len(rows))
	}
	columns, types := make([]record.Column, len(rows)), make([]columnType, len(rows))
	for i, row := range rows {
		types[i] = scalarType(row[2])
		if row[1] == "t" && row[3] != "" {
			types[i] = columnType{record.Nested, arrayType{element: types[i], delimiter: row[3][0]}.convert}
		}
		columns[i] = record.Column{Name: fields[i].Name, Tag: types[i].tag, Native: row[0]}
	}
	return columns, types, nil
}

// scalarType goes by the name of the function that prints a type.
func scalarType(output string) columnType {
	switch output {
	case "int2out", "int4out", "int8out", "oidout":
		return columnType{tag: record.Integer}
	case "numeric_out":
		return columnType{tag: record.Decimal}
	case "float4out":
		return floatType(32)
	case "float8out":
		return floatType(64)
	case "boolout":
		return columnType{record.Bool, appendBool}
	case "byteaout":
		return columnType{record.Bytes, appendBytes}
	case "uuid_out":
		return columnType{tag: record.UUID}
	case "date_out":
		return columnType{record.Date, appendTimestamp}
	case "time_out":
		return columnType{tag: record.Time}
	case "timestamp_out":
		return columnType{record.Timestamp, appendTimestamp}
	case "timestamptz_out":
		return columnType{record.Instant, appendInstant}
	case "json_out", "jsonb_out":
		return columnType{record.Nested, record.AppendJSON}
	}
	return columnType{tag: record.Text}
}

func floatType(bits int) columnType {
	return columnType{record.Float, func(dst, text []byte) ([]byte, error) {
		f, err := strconv.ParseFloat(string(text), bits)
		if err != nil {
			return dst, database.ErrMalformed
		}
		return record.AppendFloat(dst, f, bits), nil
	}}
}

func appendBool(dst, text []byte) ([]byte, error) {
	if string(text) != "t" && string(text) != "f" {
		return dst, database.ErrMalformed
	}
	return strconv.AppendBool(dst, text[0] == 't'), nil
}

func appendBytes(dst, text []byte) ([]byte, error) {
	digits, ok := bytes.CutPrefix(text, []byte(`\x`))
	out, err := hex.AppendDecode(dst, digits)
	if !ok || err != nil {
		return dst, database.ErrMalformed
	}
	return out, nil
}

func isInfinity(text []byte) bool { return string(text) == "infinity" || string(text) == "-infinity" }

// appendTimestamp converts "0044-03-15 12:00:00.5 BC", or its date alone. The
// server already leaves out a fraction's trailing zeros.
func appendTimestamp(dst, text []byte) ([]byte, error) {
	if isInfinity(text) {
		return append(dst, text...), nil
	}
	text, bc := bytes.CutSuffix(text, []byte(" BC"))
	digits := bytes.IndexByte(text, '-')
	clock := digits + len("-01-02")
	if digits < 4 || clock > len(text) {
		return dst, database.ErrMalformed
	}
	if bc {
		year, err := strconv.Atoi(string(text[:digits]))
		if err != nil {
			return dst, database.ErrMalformed
		}
		dst = fmt.Appendf(dst, "%.4d", 1-year)
		text, clock = text[digits:], clock-digits
	}
	dst = append(dst, text...)
	if clock < len(text) {
		dst[len(dst)-len(text)+clock] = 'T'
	}
	return dst, nil
}

func appendInstant(dst, text []byte) ([]byte, error) {
	out, err := appendTimestamp(dst, text)
	if err != nil || isInfinity(text) {
		return out, err
	}
	out, utc := bytes.CutSuffix(out, []byte("+00"))
	if !utc {
		return dst, database.ErrMalformed
	}
	return append(out, 'Z'), nil
}
