package json_test

import (
	stdjson "encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/json"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

type object = map[string]any

// decodeAll returns the values that encoding/json finds in data.
func decodeAll(data string) (values []any, ok bool) {
	dec := stdjson.NewDecoder(strings.NewReader(data))
	dec.UseNumber()
	for {
		var v any
		if err := dec.Decode(&v); err != nil {
			return values, err == io.EOF
		}
		values = append(values, v)
	}
}

// expected returns the rows of a sequence of objects, or of arrays of them.
func expected(data string) (rows []any, ok bool) {
	values, ok := decodeAll(data)
	for _, v := range values {
		elements, isArray := v.([]any)
		if _, arrays := values[0].([]any); isArray != arrays {
			return nil, false
		} else if !isArray {
			elements = []any{v}
		}
		for _, row := range elements {
			_, isObject := row.(object)
			rows, ok = append(rows, row), ok && isObject
		}
	}
	return rows, ok && len(values) > 0
}

// rebuilt turns the cells back into objects. The column "rest" holds further keys.
func rebuilt(table sourcetest.Table, rest bool) (rows []any) {
	names := table.Names()
	for _, cells := range table.Rows {
		row := object{}
		for i, v := range cells {
			switch v.Tag {
			case record.Missing:
			case record.Null:
				row[names[i]] = nil
			case record.Text:
				row[names[i]] = v.String()
			default:
				values, _ := decodeAll(v.String())
				row[names[i]] = values[0]
			}
		}
		if rest {
			all := row["rest"].(object)
			if v, ok := row["u.id"]; ok {
				if inner, nested := all["u"].(object); nested {
					inner["id"] = v
				}
			}
			row = all
		}
		rows = append(rows, row)
	}
	return rows
}

// FuzzAgainstEncodingJSON holds that what is read without a loss is what
// encoding/json reads, and that valid rows are lost only for a stated reason.
func FuzzAgainstEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		"{\"a\":1,\"u\":{\"id\":\"\\u00e9\\\\\",\"n\":[{}]}}\r\n{\"a\":-0.5e3,\"b\":null}\n",
		"[{\"a\":true},\n{\"u\":{\"id\":[1,{\"x\":\"]}\"}]}}] [{}]",
		"{\n\"a\":\n{\"b\":1}\n}\n{\"a\":\n{\"a\":\"x\n", "[{\"a\":x},7 {\"a\":1},]x",
	} {
		f.Add(seed, uint8(5), false)
		f.Add(seed, uint8(0), true)
	}
	f.Fuzz(func(t *testing.T, data string, chunk uint8, paths bool) {
		var format json.Format
		if paths {
			format = json.Format{Columns: []string{"u.id"}, Rest: "rest"}
		}
		table, err := read(format, data, int(chunk))
		// These are read on purpose in ways that the oracle or rebuilt does not know.
		for _, other := range []string{"NaN", "Infinity", "\x00", "\x1a", "\ufeff", "\xfe", "\x1f\x8b", ".id", "ustar"} {
			if strings.Contains(data, other) {
				return
			}
		}
		want, valid := expected(data)
		if err == nil && len(table.Lost) == 0 {
			if got := rebuilt(table, paths); !valid || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q: got %v, want %v (valid: %v)", data, got, want, valid)
			}
			return
		}
		if err == nil {
			err = table.Lost[0].Err
		}
		for _, reason := range []string{"twice", "surrogate", "UTF-8", "deep", "no row has any key"} {
			valid = valid && !strings.Contains(err.Error(), reason)
		}
		if valid {
			t.Fatalf("%q: %v", data, err)
		}
	})
}
