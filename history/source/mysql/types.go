package mysql

import (
	"bytes"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// nativeName names the type of a query's column.
func nativeName(t *sql.ColumnType) string {
	name := strings.ToLower(t.DatabaseTypeName())
	if precision, scale, ok := t.DecimalSize(); ok && name == "decimal" {
		return fmt.Sprintf("decimal(%d,%d)", precision, scale)
	}
	return name
}

// tagOf goes by the type on the wire, except for the two that MariaDB sends as text.
func tagOf(wire, native string) record.Tag {
	switch native {
	case "json":
		return record.Nested
	case "uuid":
		return record.UUID
	}
	switch strings.TrimPrefix(wire, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR":
		return record.Integer
	case "DECIMAL":
		return record.Decimal
	case "FLOAT", "DOUBLE":
		return record.Float
	case "DATE":
		return record.Date
	case "TIME":
		return record.Time
	case "DATETIME":
		return record.Timestamp
	case "TIMESTAMP":
		return record.Instant
	case "CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM", "SET", "NULL":
		return record.Text
	}
	return record.Bytes
}

func converter(tag record.Tag) database.Converter {
	return func(dst []byte, value any) ([]byte, record.Tag, error) {
		switch v := value.(type) {
		case int64:
			return strconv.AppendInt(dst, v, 10), record.Integer, nil
		case uint64:
			return strconv.AppendUint(dst, v, 10), record.Integer, nil
		case float32:
			return record.AppendFloat(dst, float64(v), 32), record.Float, nil
		case float64:
			return record.AppendFloat(dst, v, 64), record.Float, nil
		case []byte:
			dst, err := appendCanonical(dst, tag, v)
			return dst, tag, err
		}
		return dst, tag, database.ErrMalformed
	}
}

// appendCanonical converts what the driver gives as bytes. Dates such as
// 0000-00-00 stay as they are.
func appendCanonical(dst []byte, tag record.Tag, text []byte) ([]byte, error) {
	switch tag {
	case record.Text:
		if !utf8.Valid(text) {
			return dst, database.ErrNotUTF8
		}
	case record.Nested:
		return record.AppendJSON(dst, text)
	case record.Decimal:
		for len(text) > 1 && text[0] == '0' && text[1] != '.' { // ZEROFILL
			text = text[1:]
		}
	case record.Time, record.Timestamp, record.Instant:
		if bytes.IndexByte(text, '.') >= 0 {
			text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
		}
		if date, clock, ok := bytes.Cut(text, []byte(" ")); ok {
			dst, text = append(append(dst, date...), 'T'), clock
		}
		if tag == record.Instant {
			return append(append(dst, text...), 'Z'), nil
		}
	default:
	}
	return append(dst, text...), nil
}
