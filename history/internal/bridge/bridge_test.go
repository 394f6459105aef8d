package bridge_test

import (
	"fmt"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/bridge"
)

func column(tag record.Tag, native string) bridge.Side {
	return bridge.Side{Column: record.Column{Tag: tag, Native: native}}
}

func TestBetween(t *testing.T) {
	declared := func(s bridge.Side, text string) bridge.Side {
		var err error
		if s.Rule.Type, err = record.ParseType(text); err != nil {
			t.Fatal(err)
		}
		return s
	}
	csv := column(record.Text, "")
	float := column(record.Float, "float")
	char := column(record.Text, "character(4)")
	nulls := column(record.Integer, "int32")
	nulls.OnlyNulls = true
	undecided := bridge.Rule{Undecided: true}
	for _, c := range []struct {
		a, b bridge.Side
		want bridge.Rule
	}{
		{column(record.Integer, "int"), column(record.Decimal, "numeric"), bridge.Rule{}},
		{column(record.Bytes, "bit(1)"), column(record.Integer, "smallint"), bridge.Rule{Type: "bool"}},
		{column(record.Bytes, "bit(9)"), column(record.Integer, "int32"), bridge.Rule{Type: "integer:bits"}},
		{column(record.Bytes, "bit(9)"), column(record.Bytes, ""), bridge.Rule{}},
		{column(record.Bytes, "binary(16)"), column(record.Text, "char(36)"), bridge.Rule{Type: "uuid"}},
		{column(record.Bytes, "blob"), column(record.Text, "text"), bridge.Rule{Type: "text"}},
		{column(record.Bytes, "blob"), csv, bridge.Rule{Type: "bytes"}},
		{column(record.Instant, "timestamp"), csv, bridge.Rule{Type: "instant"}},
		{column(record.Instant, "timestamp"), column(record.Dynamic, "datetime"), bridge.Rule{Type: "instant:utc"}},
		{float, column(record.Float, "real"), bridge.Rule{}},
		{float, column(record.Decimal, "numeric"), bridge.Rule{}},
		{float, csv, bridge.Rule{Type: "number:float32"}},
		{declared(float, "number:float32"), declared(csv, "number:float32"), bridge.Rule{}},
		{char, char, bridge.Rule{}},
		{char, column(record.Text, "character(5)"), bridge.Rule{Trim: true}},
		{char, column(record.Dynamic, ""), bridge.Rule{Type: "text", Trim: true}},
		{column(record.Null, ""), column(record.Date, "date"), bridge.Rule{Type: "date"}},
		{declared(csv, "integer"), column(record.Dynamic, ""), bridge.Rule{Type: "number"}},
		{nulls, csv, bridge.Rule{Type: "text"}},
		{nulls, column(record.Date, "date"), bridge.Rule{Type: "date"}},
		{nulls, column(record.Integer, "int64"), bridge.Rule{}},
		{csv, column(record.Dynamic, ""), undecided},
		{column(record.Text, "interval"), column(record.Time, "time"), undecided},
		{column(record.Integer, "int"), column(record.Date, "date"), undecided},
	} {
		if got, reverse := bridge.Between(c.a, c.b), bridge.Between(c.b, c.a); got != c.want || reverse != c.want {
			t.Errorf("%v and %v: got %+v, and in reverse %+v, want %+v", c.a.Column, c.b.Column, got, reverse, c.want)
		}
	}
}

func TestLost(t *testing.T) {
	micro := column(record.Instant, "timestamp with time zone")
	for _, c := range []struct {
		a, b bridge.Side
		want string
	}{
		{micro, column(record.Timestamp, "datetime"), "1s"},
		{micro, column(record.Timestamp, "datetime(2)"), "10ms"},
		{micro, column(record.Instant, "timestamp(ms,utc)"), "1ms"},
		{micro, column(record.Timestamp, "datetime(6)"), "0s"},
		{micro, column(record.Text, ""), "0s"},
		{column(record.Decimal, "numeric"), column(record.Decimal, "decimal(9,2)"), "0s 2"},
		{column(record.Decimal, "numeric(5,2)"), column(record.Decimal, "decimal(9,2)"), "0s"},
	} {
		loss := bridge.Lost(c.a, c.b)
		got := loss.Precision.String()
		if loss.Places != nil {
			got += fmt.Sprint(" ", *loss.Places)
		}
		if got != c.want {
			t.Errorf("%v and %v: got %s, want %s", c.a.Column, c.b.Column, got, c.want)
		}
	}
}
