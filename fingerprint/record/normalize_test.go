package record

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/tests/expect"
)

func typed(name string) Rule { return Rule{Type: expect.Must(ParseType(name))} }

func value(tag Tag, payload string) Value { return Value{tag, []byte(payload)} }

func newRows(width int, values ...Value) *Rows {
	rows := &Rows{Width: width}
	for _, v := range values {
		rows.Append(v.Tag, v.Data)
	}
	return rows
}

// normalize returns "tag payload" for v as the one cell of a column named c.
func normalize(p Profile, rule Rule, v Value) (string, error) {
	rules := Rules{Profile: p, Column: map[string]Rule{"c": rule}, MaskSecret: []byte("secret")}
	s, err := NewSchema([]Column{{Name: "c", Tag: v.Tag}}, nil, rules)
	if err != nil {
		return "", err
	}
	rows := newRows(1, v)
	if bad := s.Normalize(rows); bad != nil {
		return "", bad[0].Err
	}
	v = rows.Value(rows.Cells[0])
	return strings.TrimSuffix(v.Tag.String()+" "+v.String(), " "), nil
}

// Each case is a type, a text cell, and its value or ! and part of its error.
var textCases = [][3]string{
	{"text", "", "text"},
	{"number", "", "null"},
	{"date", "  ", "null"},
	{"number", " 0123.50 ", "number 123.5"},
	{"number", "1,000", "!--type c=number:comma"},
	{"number", "1 000", "!not a number"},
	{"number", "$5", `!column "c": "$5" is not a number`},
	{"number:comma", "-1,50", "number -1.5"},
	{"number:comma", "1,5E+03", "number 1500"},
	{"number:comma", "1.000", "!thousands separator"},
	{"number:comma", "1.000,5", "!thousands separator"},
	{"integer", "3.0", "integer 3"},
	{"integer", "3.5", "!not a whole number"},
	{"integer", "1e999999999", "!not a whole number"},
	{"bool", "TRUE", "bool true"},
	{"bool", "f", "bool false"},
	{"bool", "2", "!not true or false"},
	{"uuid", "{6BA7B810-9DAD-11D1-80B4-00C04FD430C8}", "uuid 6ba7b810-9dad-11d1-80b4-00c04fd430c8"},
	{"uuid", "6ba7b8109dad11d180b400c04fd430c8", "uuid 6ba7b810-9dad-11d1-80b4-00c04fd430c8"},
	{"uuid", "42", "!not a UUID"},
	{"json", `{"b": 1.0, "a": 2}`, `nested {"a":2,"b":1.0}`},
	{"json", `{1,2}`, "!invalid JSON at byte 2"},
	{"bytes", `\x00FF`, `bytes \x00ff`},
	{"bytes", `\x`, `bytes \x`},
	{"bytes", "cafe", "!bytes:hex"},
	{"bytes", `\xAA\xBB`, "!not hexadecimal"},
	{"bytes:hex", "cafe", `bytes \xcafe`},
	{"bytes:base64", "AP8=", `bytes \x00ff`},

	{"date", "2024-02-29", "date 2024-02-29"},
	{"date", "2024/2/9", "date 2024-02-09"},
	{"date", "20240229", "date 2024-02-29"},
	{"date", "2024-02-29 00:00:00", "date 2024-02-29"},
	{"date", "0044-03-15 BC", "date -0043-03-15"},
	{"date", "0044-03-15 (BC)", "date -0043-03-15"},
	{"date", "-Infinity", "date -infinity"},
	{"date", "0000-00-00", "date 0000-00-00"},
	{"date", "2023-02-29", "!not on the calendar"},
	{"date", "2024-13-01", "!not on the calendar"},
	{"date", "2024-02-29 10:00:00", "!more than a date"},
	{"date", "01/02/2024", "!--type c=date:DD/MM/YYYY or --type c=date:MM/DD/YYYY"},
	{"date", "31.01.2024", "!date:DD.MM.YYYY"},
	{"date", "01-02-03", "!never guessed"},
	{"time", "9:05", "time 09:05:00"},
	{"time", "10:00:05.009900", "time 10:00:05.0099"},
	{"time", "24:00:00", "time 24:00:00"},
	{"time", "24:00:01", "!not on the calendar or the clock"},
	{"time", "10:00:00+02", "!not an ISO 8601 time"},
	{"time", "1000", "!not an ISO 8601 time"},
	{"timestamp", "2024-02-29 10:00:05.120", "timestamp 2024-02-29T10:00:05.12"},
	{"timestamp", "2024-02-29T10:00", "timestamp 2024-02-29T10:00:00"},
	{"timestamp", "2024-02-29", "timestamp 2024-02-29T00:00:00"},
	{"timestamp", "0044-03-15 10:00:00 BC", "timestamp -0043-03-15T10:00:00"},
	{"timestamp", "2024-02-29 10:00:00.1234567891", "!not an ISO 8601 timestamp"},
	{"timestamp", "2024-02-29 10:00:60", "!not on the calendar"},
	{"timestamp", "2024-02-29T10:00:00Z", "!has a time zone"},
	{"timestamp:utc", "2024-02-29T10:00:00+01:00", "timestamp 2024-02-29T09:00:00"},
	{"instant", "2024-03-01 07:00:00+08", "instant 2024-02-29T23:00:00Z"},
	{"instant", "2024-02-29 10:00:00-03:30", "instant 2024-02-29T13:30:00Z"},
	{"instant", "2024-02-29T10:00:00.000Z", "instant 2024-02-29T10:00:00Z"},
	{"instant", "2024-02-29 10:00:00 +0100", "instant 2024-02-29T09:00:00Z"},
	{"instant", "2024-02-29 10:00:00 UTC", "instant 2024-02-29T10:00:00Z"},
	{"instant", "20240229T100000Z", "instant 2024-02-29T10:00:00Z"},
	{"instant", "1800-01-01 00:53:28+00:53:28", "instant 1800-01-01T00:00:00Z"},
	{"instant", "0044-03-15 10:00:00+00 BC", "instant -0043-03-15T10:00:00Z"},
	{"instant", "2024-02-29 10:00:00 CET", "!not an ISO 8601 instant"},
	{"instant", "2024-02-29 10:00:00", "!has no time zone"},
	{"instant:utc", "2024-02-29 10:00:00", "instant 2024-02-29T10:00:00Z"},

	{"date:DD/MM/YYYY", "1/2/2024", "date 2024-02-01"},
	{"date:mm/dd/yyyy", "01/02/2024", "date 2024-01-02"},
	{"date:%d/%m/%Y", "01/02/2024", "date 2024-02-01"},
	{"date:DD/MM/YYYY", "01/02/24", "!does not have the layout DD/MM/YYYY"},
	{"date:DD/MM/YYYY", "02/13/2024", "!not on the calendar"},
	{"date:DD-MON-YY", "05-SEP-68", "date 2068-09-05"},
	{"date:DD-MON-YY", "05-SEP-69", "date 1969-09-05"},
	{"date:EEE, MMMM D, YYYY", "Thursday, February 29, 2024", "date 2024-02-29"},
	{"date:YYYY年M月D日", "2024年2月9日", "date 2024-02-09"},
	{"date:YYYYMMDD", "2024111", "!does not have the layout"},
	{"time:h:mm AM", "12:05 am", "time 00:05:00"},
	{"time:%I:%M %p", "13:05 PM", "!does not have the layout"},
	{"timestamp:YYYY-MM-DD HH:MM:SS", "2024-02-29 10:11:12.5", "timestamp 2024-02-29T10:11:12.5"},
	{"timestamp:DD.MM.YYYY HH24:MI:SS.FF", "29.02.2024 10:11:12", "timestamp 2024-02-29T10:11:12"},
	{"timestamp:M/d/yyyy h:mm:ss a", "2/29/2024  1:11:12 PM", "timestamp 2024-02-29T13:11:12"},
	{"timestamp:%F %T,%f", "2024-02-29 10:11:12,034", "timestamp 2024-02-29T10:11:12.034"},
	{"instant:yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-02-29T10:11:12.000+01:00", "instant 2024-02-29T09:11:12Z"},
	{"instant:%d/%b/%Y:%H:%M:%S %z", "29/Feb/2024:10:11:12 -0700", "instant 2024-02-29T17:11:12Z"},
}

func checkValue(t *testing.T, p Profile, rule Rule, v Value, want string) {
	t.Helper()
	got, err := normalize(p, rule, v)
	if cause, fails := strings.CutPrefix(want, "!"); fails {
		wantError(t, err, cause)
	} else if got != want {
		t.Errorf("%v %q as %q: got %q, %v, want %q", v.Tag, v, rule.Type, got, err, want)
	}
}

func TestDeclaredTypesReadText(t *testing.T) {
	for _, c := range textCases {
		checkValue(t, Strict, typed(c[0]), text(c[1]), c[2])
	}
}

func TestProfilesAndRules(t *testing.T) {
	milli := Rule{Precision: time.Millisecond}
	for _, c := range []struct {
		profile Profile
		rule    Rule
		value   Value
		want    string
	}{
		{Strict, Rule{}, value(Decimal, "1.50"), "decimal 1.50"},
		{Strict, Rule{}, text("e\u0301"), "text e\u0301"},
		{Logical, Rule{}, text("a long e\u0301"), "text a long é"},
		{Logical, Rule{}, text(" ABC"), "text  ABC"},
		{Logical, Rule{}, value(Bytes, "e\u0301"), `bytes \x65cc81`},
		{Logical, Rule{}, value(Decimal, "1.50"), "number 1.5"},
		{Logical, Rule{}, value(Float, "-0"), "number 0"},
		{Logical, Rule{}, value(Float, "1e+21"), "number 1000000000000000000000"},
		{Logical, Rule{}, value(Float, "0.30000000000000004"), "number 0.30000000000000004"},
		{Logical, Rule{}, value(Nested, "{\"e\u0301\":[1.0,\"e\u0301\"],\"f\":1e2}"), `nested {"f":100,"é":[1,"é"]}`},
		{Logical, Rule{}, value(Nested, "{\"e\u0301\":1,\"é\":2}"), "!same key twice"},
		{Logical, typed("integer"), text("07"), "number 7"},
		{Logical, typed("number"), Value{Tag: Missing}, "missing"},

		{Strict, typed("number:comma"), value(Decimal, "1.50"), "number 1.5"},
		{Strict, typed("bool"), value(Integer, "1"), "bool true"},
		{Strict, typed("text"), value(Integer, "1"), "text 1"},
		{Strict, typed("text"), value(Bytes, "\xff"), `!"\\xff" is not UTF-8`},
		{Strict, typed("uuid"), value(Bytes, " 123456789abcde "), "uuid 20313233-3435-3637-3839-616263646520"},
		{Strict, typed("date:DD/MM/YYYY"), value(Timestamp, "2024-02-01T00:00:00"), "date 2024-02-01"},
		{Strict, typed("instant"), value(Timestamp, "2024-02-01T00:00:00"), "!no time zone"},
		{Strict, typed("instant:utc"), value(Timestamp, "infinity"), "instant infinity"},

		{Strict, Rule{Round: new(2)}, value(Float, "0.30000000000000004"), "number 0.3"},
		{Strict, Rule{Round: new(2)}, value(Decimal, "-9.995"), "number -10"},
		{Strict, Rule{Round: new(2)}, value(Decimal, "-0.004"), "number 0"},
		{Strict, Rule{Round: new(2)}, value(Float, "NaN"), "number NaN"},
		{Strict, Rule{Round: new(-2)}, value(Integer, "1250"), "number 1300"},
		{Strict, Rule{Round: new(2)}, text("1"), "!declare --type c=number"},
		{Strict, milli, value(Time, "10:00:05.0099"), "time 10:00:05.01"},
		{Strict, milli, value(Time, "-838:59:58.9996"), "time -838:59:59"},
		{Strict, milli, value(Instant, "1969-12-31T23:59:59.9995Z"), "instant 1970-01-01T00:00:00Z"},
		{Strict, milli, value(Timestamp, "-0043-03-15T10:00:00.0004"), "timestamp -0043-03-15T10:00:00"},
		{Strict, milli, value(Timestamp, "-infinity"), "timestamp -infinity"},
		{Strict, milli, value(Timestamp, "0000-00-00T00:00:00"), "timestamp 0000-00-00T00:00:00"},
		{Strict, milli, text("10:00:05"), "!declare --type c=timestamp"},
		{Strict, Rule{Trim: true}, text("\u00a0 a b\t"), "text a b"},
		{Strict, Rule{Trim: true}, text(" "), "text"},
		{Strict, Rule{Fold: true}, text("Straße"), "text strasse"},
		{Logical, Rule{Fold: true}, text("J\u030c"), "text \u01f0"},
		{Strict, Rule{Mask: true}, Value{}, "null"},
		{Strict, Rule{Mask: true}, Value{Tag: Missing}, "missing"},
		{Strict, Rule{Mask: true, Type: typed("number").Type}, text(""), "null"},
	} {
		checkValue(t, c.profile, c.rule, c.value, c.want)
	}
}

func TestMaskComesLastAndCoversTheTag(t *testing.T) {
	mask := func(v Value) string {
		return expect.Must(normalize(Logical, Rule{Mask: true, Trim: true, Fold: true}, v))
	}
	if mask(text(" Ann")) != mask(text("ann")) || mask(value(Decimal, "1.0")) != mask(value(Integer, "1")) {
		t.Error("equal values have different masks")
	}
	if mask(text("ann")) == mask(text("bob")) || mask(text("1")) == mask(value(Integer, "1")) {
		t.Error("different values have one mask")
	}
}

func TestBadRowsAreReportedOnceAndLeakNothing(t *testing.T) {
	secretNumber := typed("number")
	secretNumber.Mask = true
	s := expect.Must(NewSchema(textColumns("n", "pin"), nil, Rules{
		Column: map[string]Rule{"n": typed("number"), "pin": secretNumber}, MaskSecret: []byte("k"),
	}))
	rows := newRows(2,
		text("1"), text("1234"),
		text("\x1b"+strings.Repeat("é", 500)), text("12ab"),
		text("2"), text("1234"),
		text("3"), text("34cd"))
	bad := s.Normalize(rows)
	if len(bad) != 2 || bad[0].Row != 1 || bad[1].Row != 3 {
		t.Fatalf("got %v, want rows 1 and 3", bad)
	}
	wantError(t, bad[0].Err, `column "n": a value is not a number`)
	_, unmasked := normalize(Strict, typed("number"), text("\x1b"+strings.Repeat("é", 500)))
	wantError(t, unmasked, `"\x1b`+strings.Repeat("é", 19)+`"... is not a number`)
	wantError(t, bad[1].Err, `column "pin": a masked value is not`)
	if strings.Contains(bad[1].Err.Error(), "34cd") {
		t.Error(bad[1].Err)
	}
	for row := range rows.Len() {
		if v := rows.Value(rows.Row(row)[1]); v.Tag != Masked || len(v.Data) != 32 {
			t.Errorf("row %d keeps %v %q", row, v.Tag, v)
		}
	}
}

// A source may point many cells at one payload, as for a dictionary.
func TestNormalizeLeavesOtherCellsAlone(t *testing.T) {
	s := expect.Must(NewSchema(textColumns("a", "b", "c"), nil, Rules{
		Exclude: []string{"c"}, Column: map[string]Rule{"a": {Fold: true}, "c": typed("number")},
	}))
	rows := &Rows{Width: 3, Data: []byte("ABC"), Cells: slices.Repeat([]Cell{{0, 3, Text}}, 3)}
	bad := s.Normalize(rows)
	if a, b := rows.Value(rows.Cells[0]), rows.Value(rows.Cells[1]); bad != nil || a.String() != "abc" || b.String() != "ABC" {
		t.Errorf("got %q, %q, %v", a, b, bad)
	}
}

func TestNormalizeIsSafeForConcurrentUse(t *testing.T) {
	columns, want := orders()
	s := expect.Must(NewSchema(columns, nil, Rules{
		Profile: Logical, MaskSecret: []byte("k"),
		Column: map[string]Rule{"note": {Fold: true, Mask: true}, "price": typed("number")},
	}))
	s.Normalize(want)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			_, rows := orders()
			s.Normalize(rows)
			if !bytes.Equal(rows.Data, want.Data) || !slices.Equal(rows.Cells, want.Cells) {
				t.Error("the rows differ")
			}
		})
	}
	group.Wait()
}

func TestParseTypeRefuses(t *testing.T) {
	for name, cause := range map[string]string{
		"": "use text", "float": "use text", "nested": "use text", "number:dot": "no such option", "text:x": "no such option",
		"date:": "no year", "date:MM/YYYY": "no day", "date:DD/DD/YYYY": "no month", "date:YYYY-MM-DD YY": "year twice",
		"date:2006-01-02": "no year", "date:YYYY-QQ": `"QQ" means nothing`, "date:%Y-%j": `"%j"`, "date:%Y%": "ends within",
		"date:'YYYY": "not closed", "time:%I:%M": "needs AM", "time:YYYY HH": "a time has no year",
		"instant:YYYY-MM-DD HH:mm": "no time zone", "timestamp:YYYY-MM-DD HH:mmZ": "a timestamp has no time zone",
	} {
		_, err := ParseType(name)
		wantError(t, err, cause)
	}
}

// Whatever is read is canonical: the type, less its option, reads it as itself.
func FuzzDeclaredType(f *testing.F) {
	for _, c := range textCases {
		f.Add(c[0], c[1])
	}
	f.Fuzz(func(t *testing.T, name, cell string) {
		declared, err := ParseType(name)
		if err != nil {
			return
		}
		if again, err := ParseType(declared.String()); again != declared {
			t.Fatalf("%q reads back as %q, %v", declared, again, err)
		}
		var buf, other []byte
		v, err := declared.convert(&buf, text(cell))
		if err != nil || v.Tag == Null {
			return
		}
		again, err := Type{tag: declared.tag}.convert(&other, text(v.String()))
		if len(v.Data) > 0 && (err != nil || !bytes.Equal(again.Data, v.Data)) {
			t.Fatalf("%q as %s is %q, which reads as %q, %v", cell, name, v, again, err)
		}
	})
}
