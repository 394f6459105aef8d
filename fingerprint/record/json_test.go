package record

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/tests/expect"
)

var canonicalJSON = map[string]string{
	` {"b" : [1, 2.50E+3, {} ,[ ]], "a":null}` + "\r\n": `{"a":null,"b":[1,2.50E+3,{},[]]}`,
	`{"b":{"d":1,"c":2},"a":{"z":true,"y":false}}`:      `{"a":{"y":false,"z":true},"b":{"c":2,"d":1}}`,
	`{"a!":1,"a":2,"a ":3,"":4}`:                        `{"":4,"a":2,"a ":3,"a!":1}`,
	`{"A":1,"\"":2,"\n":3,"\u00e9":4,"\\":5}`:           `{"\n":3,"\"":2,"A":1,"\\":5,"é":4}`,
	`"\/\u0041\u001F\u0008\ud83d\ude00\u2028<\u007f"`:   "\"/A\\u001f\\b😀\u2028<\x7f\"",
	`[90071992547409931,-0,1e999]`:                      `[90071992547409931,-0,1e999]`,
	`"\ufffd"`:                                          "\"\ufffd\"",
}

var invalidJSON = map[string]string{
	``: "expected a value", `nul`: "expected a value", `[1,]`: "expected a value", `NaN`: "expected a value",
	`1 2`: "more follows", "1\x00": "more follows", `[1`: "closing bracket", `{"k":1`: "closing brace",
	`{"k":1,}`: "expected a key", `{"k" 1}`: "colon", `{"k`: "not closed",
	`01`: "number", `-`: "number", `1.`: "number", `1e+`: "number",
	`{"secret":1,"b":2,"\u0073ecret":3}`: "same key twice", `{"k":1,"k":1}`: "same key twice",
	"\"secret\xff\"": "not UTF-8", "\"\xed\xa0\x80\"": "not UTF-8", "\"\t\"": "control character",
	`"\ud800"`: "surrogate", `"\udc00\ud800"`: "surrogate", `"\x"`: "escape", `"\u12"`: "escape", `"\`: "escape",
}

func TestAppendJSON(t *testing.T) {
	for src, want := range canonicalJSON {
		if got, err := AppendJSON([]byte("="), []byte(src)); string(got) != "="+want {
			t.Errorf("%s: got %s, %v, want %s", src, got, err, want)
		}
	}
	for src, cause := range invalidJSON {
		got, err := AppendJSON([]byte("="), []byte(src))
		wantError(t, err, cause)
		if string(got) != "=" || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %q, %v", src, got, err)
		}
	}
}

func TestJSONDepth(t *testing.T) {
	nest := func(n int) []byte { return []byte(strings.Repeat("[", n) + strings.Repeat("]", n)) }
	if _, err := AppendJSON(nil, nest(MaxDepth)); err != nil {
		t.Error(err)
	}
	_, err := AppendJSON(nil, nest(MaxDepth+1))
	wantError(t, err, "256 deep")
}

func decodeJSON(t *testing.T, src []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(src))
	d.UseNumber()
	if err := d.Decode(&v); err != nil || !json.Valid(src) {
		t.Fatalf("%q was accepted: %v", src, err)
	}
	return v
}

// encoding/json is the reference, but for what it lets through on purpose.
func FuzzJSON(f *testing.F) {
	for _, seeds := range []map[string]string{canonicalJSON, invalidJSON} {
		for src := range seeds {
			f.Add([]byte(src))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		got, err := AppendJSON(nil, src)
		if err != nil {
			cause := err.Error()
			stricter := strings.Contains(cause, "twice") || strings.Contains(cause, "surrogate") || strings.Contains(cause, "deep")
			if json.Valid(src) && utf8.Valid(src) && !stricter {
				t.Fatalf("%q: %v", src, err)
			}
			return
		}
		if !reflect.DeepEqual(decodeJSON(t, src), decodeJSON(t, got)) {
			t.Fatalf("%q became %q", src, got)
		}
		for _, p := range []Profile{Strict, Logical} {
			if once, err := appendJSON(nil, src, p); err == nil && !bytes.Equal(once, expect.Must(appendJSON(nil, once, p))) {
				t.Fatalf("%q is not canonical under %v", once, p)
			}
		}
	})
}

func BenchmarkAppendJSON(b *testing.B) {
	src := []byte(`{"user": {"name": "Zoë Example", "id": 90071992547409931}, "tags": ["a", "b\n"], "price": 1.50, "ok": true}`)
	dst := make([]byte, 0, 1024)
	b.SetBytes(int64(len(src)))
	for b.Loop() {
		expect.Must(AppendJSON(dst, src))
	}
}
