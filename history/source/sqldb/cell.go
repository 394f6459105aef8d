package sqldb

import (
	"bytes"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// declaredTag says what a driver's text, bytes or time stand for in a column of
// the given type. Dynamic leaves it to the Go value.
func declaredTag(typeName string) record.Tag {
	name, _, _ := strings.Cut(strings.ToUpper(typeName), "(")
	switch name {
	case "DECIMAL", "NUMERIC":
		return record.Decimal
	case "UNSIGNED BIGINT":
		return record.Integer
	case "JSON", "JSONB":
		return record.Nested
	case "UUID":
		return record.UUID
	case "DATE":
		return record.Date
	case "DATETIME", "DATETIME2", "TIMESTAMP":
		return record.Timestamp
	case "TIME", "ENUM", "SET", "XML":
		return record.Text
	}
	if strings.HasSuffix(name, "CHAR") || strings.HasSuffix(name, "TEXT") {
		return record.Text
	}
	return record.Dynamic
}

// A cell receives one column's values.
type cell struct {
	tag   record.Tag
	value *any
}

func (c *cell) Scan(value any) error {
	*c.value = value
	switch v := value.(type) {
	case time.Time:
		*c.value = c.moment(v)
	case string:
		if c.tag != record.Dynamic && c.tag != record.Text {
			*c.value = c.text([]byte(v))
		}
	case []byte:
		if v != nil {
			*c.value = c.text(bytes.Clone(v)) // the driver's memory lasts only for this call
		}
	}
	return nil
}

// moment drops a zone or a clock that the column's type does not have, unless
// the value has one after all.
func (c *cell) moment(t time.Time) any {
	if _, offset := t.Zone(); offset != 0 || c.tag != record.Date && c.tag != record.Timestamp {
		return t
	}
	if c.tag == record.Date && t.Equal(t.Truncate(24*time.Hour)) {
		return record.Value{Tag: record.Date, Data: record.AppendDate(nil, t)}
	}
	return record.Value{Tag: record.Timestamp, Data: record.AppendTimestamp(nil, t)}
}

// text uses the column's tag only for text that is spelt as the tag requires.
func (c *cell) text(data []byte) record.Value {
	fits := false
	switch c.tag {
	case record.Dynamic:
		return record.Value{Tag: record.Bytes, Data: data}
	case record.Nested:
		fits = true
	case record.Decimal, record.Integer:
		_, fits = record.AppendNumber(nil, data)
	case record.UUID:
		if len(data) == 16 {
			return record.Value{Tag: record.UUID, Data: record.AppendUUID(nil, [16]byte(data))}
		}
		fits = len(data) == 36 && len(bytes.Trim(data, "0123456789abcdef-")) == 0
	default:
	}
	if fits {
		return record.Value{Tag: c.tag, Data: data}
	}
	return record.Value{Tag: record.Text, Data: data}
}
