package postgres

import (
	"bytes"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// An arrayType turns text such as {{1,NULL},{"a b",c}} into canonical JSON.
type arrayType struct {
	element   columnType
	delimiter byte
}

// convert overwrites text. An array whose indexes do not start at 1 is another
// value than one whose do, so it becomes an object with its bounds.
func (a arrayType) convert(dst, text []byte) ([]byte, error) {
	if !bytes.HasPrefix(text, []byte("[")) {
		return a.appendList(dst, text)
	}
	bounds, list, _ := bytes.Cut(text, []byte("="))
	dst = record.AppendJSONString(append(dst, `{"bounds":`...), bounds)
	dst, err := a.appendList(append(dst, `,"values":`...), list)
	return append(dst, '}'), err
}

func (a arrayType) appendList(dst, text []byte) (_ []byte, err error) {
	depth := 0
	for len(text) > 0 && err == nil {
		n := 1
		switch c := text[0]; {
		case c == '{':
			dst, depth = append(dst, '['), depth+1
		case depth == 0:
			return dst, database.ErrMalformed
		case c == '}':
			dst, depth = append(dst, ']'), depth-1
		case c == a.delimiter:
			dst = append(dst, ',')
		case c == '"':
			var item []byte
			item, n = unquote(text)
			dst, err = a.appendItem(dst, item)
		default:
			for n < len(text) && text[n] != a.delimiter && text[n] != '}' {
				n++
			}
			if string(text[:n]) == "NULL" {
				dst = append(dst, "null"...)
			} else {
				dst, err = a.appendItem(dst, text[:n])
			}
		}
		text = text[n:]
	}
	if err == nil && depth != 0 {
		err = database.ErrMalformed
	}
	return dst, err
}

// unquote decodes in place the quoted item that starts text, and returns how
// much of text it took.
func unquote(text []byte) (item []byte, n int) {
	item = text[:0]
	for n = 1; n < len(text) && text[n] != '"'; n++ {
		if text[n] == '\\' && n+1 < len(text) {
			n++
		}
		item = append(item, text[n])
	}
	return item, min(n+1, len(text))
}

// appendItem writes a JSON item as a string, which keeps its null apart from
// SQL's, and its lists from the array's dimensions.
func (a arrayType) appendItem(dst, item []byte) ([]byte, error) {
	start, tag := len(dst), a.element.tag
	if a.element.convert != nil && tag != record.Bytes { // bytes stay hexadecimal
		var err error
		if dst, err = a.element.convert(dst, item); err != nil {
			return dst, err
		}
		item = dst[start:]
	}
	end := len(dst)
	number := tag == record.Integer || tag == record.Decimal || tag == record.Float
	if tag == record.Bool || number && len(item) > 0 && item[len(item)-1]-'0' < 10 { // not NaN or Infinity
		return append(dst[:start], item...), nil
	}
	dst = record.AppendJSONString(dst, item)
	return append(dst[:start], dst[end:]...), nil
}
