package source

import (
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// appendGoValue appends v's payload as [Table] describes it.
func appendGoValue(dst []byte, v any, depth int) ([]byte, record.Tag, error) {
	if depth > record.MaxDepth {
		return nil, 0, fmt.Errorf("the value is nested more than %d deep", record.MaxDepth)
	}
	if isNil(v) {
		return dst, record.Null, nil
	}
	switch v := v.(type) {
	case record.Value:
		return appendRecordValue(dst, v)
	case time.Time:
		return record.AppendInstant(dst, v), record.Instant, nil
	case *big.Int:
		return v.Append(dst, 10), record.Integer, nil
	case json.Number:
		if !isJSONNumber([]byte(v)) {
			return nil, 0, errors.New("the json.Number is not a number")
		}
		return append(dst, v...), record.Decimal, nil
	case json.RawMessage:
		dst, err := record.AppendJSON(dst, v)
		return dst, record.Nested, err
	case driver.Valuer:
		value, err := v.Value()
		if err != nil { // its text may quote the cell
			return nil, 0, fmt.Errorf("the Value method of %T failed", v)
		}
		return appendGoValue(dst, value, depth+1)
	}
	return appendByKind(dst, reflect.ValueOf(v), depth)
}

func isNil(v any) bool {
	switch rv := reflect.ValueOf(v); rv.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		return rv.IsNil()
	default:
		return v == nil
	}
}

func isJSONNumber(text []byte) bool {
	return json.Valid(text) && (text[0] == '-' || text[0]-'0' < 10) && text[len(text)-1]-'0' < 10
}

func appendRecordValue(dst []byte, v record.Value) ([]byte, record.Tag, error) {
	switch {
	case !v.Tag.Valid(), (v.Tag == record.Null || v.Tag == record.Missing) && len(v.Data) > 0:
		return nil, 0, fmt.Errorf("the record.Value is not a valid %s", v.Tag)
	case v.Tag == record.Nested:
		dst, err := record.AppendJSON(dst, v.Data)
		return dst, v.Tag, err
	case v.Tag != record.Bytes && !utf8.Valid(v.Data):
		return nil, 0, errNotUTF8
	}
	return append(dst, v.Data...), v.Tag, nil
}

func appendByKind(dst []byte, v reflect.Value, depth int) ([]byte, record.Tag, error) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		if !utf8.ValidString(v.String()) {
			return nil, 0, errNotUTF8
		}
		return append(dst, v.String()...), record.Text, nil
	case kind == reflect.Bool:
		return strconv.AppendBool(dst, v.Bool()), record.Bool, nil
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10), record.Integer, nil
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10), record.Integer, nil
	case v.CanFloat():
		return record.AppendFloat(dst, v.Float(), v.Type().Bits()), record.Float, nil
	case kind == reflect.Pointer:
		return appendGoValue(dst, v.Elem().Interface(), depth+1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append(dst, v.Bytes()...), record.Bytes, nil
	case kind == reflect.Array && v.Type().Elem().Kind() == reflect.Uint8:
		for i := range v.Len() {
			dst = append(dst, byte(v.Index(i).Uint()))
		}
		return dst, record.Bytes, nil
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		text, err := spellCollection(v, depth+1)
		if err != nil {
			return nil, 0, err
		}
		dst, err = record.AppendJSON(dst, text)
		return dst, record.Nested, err
	}
	return nil, 0, fmt.Errorf("the type %s is not supported: convert it, or give it a Value method", v.Type())
}

// spellCollection returns a map or a list as JSON. encoding/json would replace
// invalid UTF-8, and pass over a struct's private fields, in silence.
func spellCollection(v reflect.Value, depth int) ([]byte, error) {
	brackets := "[]"
	if v.Kind() == reflect.Map {
		brackets = "{}"
	}
	text := []byte{brackets[0]}
	for key, item := range v.Seq2() {
		if len(text) > 1 {
			text = append(text, ',')
		}
		if v.Kind() == reflect.Map {
			name, tag, err := appendGoValue(nil, key.Interface(), depth)
			if err != nil {
				return nil, err
			}
			if tag != record.Text && tag != record.Integer {
				return nil, errors.New("a map's keys must be strings or integers")
			}
			text = append(record.AppendJSONString(text, name), ':')
		}
		data, tag, err := appendGoValue(nil, item.Interface(), depth)
		if err != nil {
			return nil, err
		}
		text = appendMember(text, tag, data)
	}
	return append(text, brackets[1]), nil
}

func appendMember(text []byte, tag record.Tag, data []byte) []byte {
	switch tag {
	case record.Null, record.Missing:
		return append(text, "null"...)
	case record.Bool, record.Nested:
		return append(text, data...)
	case record.Integer, record.Decimal, record.Float, record.Number:
		if isJSONNumber(data) {
			return append(text, data...)
		}
	case record.Bytes:
		data = hex.AppendEncode([]byte(`\x`), data)
	default:
	}
	return record.AppendJSONString(text, data)
}
