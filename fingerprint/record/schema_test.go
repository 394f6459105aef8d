package record

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/tests/expect"
)

func textColumns(names ...string) []Column {
	var columns []Column
	for _, name := range names {
		columns = append(columns, Column{Name: name, Tag: Text})
	}
	return columns
}

func list(names ...string) []string { return names }

func schemaID(header string, rules Rules, spelling ...string) [32]byte {
	return expect.Must(NewSchema(textColumns(strings.Split(header, ",")...), spelling, rules)).ID()
}

func on(name string, rule Rule) Rules {
	return Rules{Column: map[string]Rule{name: rule}, MaskSecret: []byte("one")}
}

func logical(r Rules) Rules {
	r.Profile = Logical
	return r
}

func TestWhatTheIdentityIgnores(t *testing.T) {
	rename := map[string]string{"new": "old"}
	renamed := Rules{Rename: rename, Exclude: list("new")}
	masked := on("new", Rule{Mask: true})
	masked.Rename = rename
	trimmed := typed("number")
	trimmed.Trim = true
	for name, ids := range map[string][2][32]byte{
		"column order":           {schemaID("id,a,b", Rules{}), schemaID("b,id,a", Rules{})},
		"the key":                {schemaID("id,a", Rules{}), schemaID("id,a", Rules{Key: list("id")})},
		"unselected columns":     {schemaID("a", Rules{}), schemaID("a,b,b", Rules{Columns: list("a")})},
		"a rename":               {schemaID("a,old", Rules{}), schemaID("a,new", Rules{Rename: rename})},
		"an unmatched rename":    {schemaID("a,old", Rules{}), schemaID("a,old", Rules{Rename: rename})},
		"a renamed exclusion":    {schemaID("a,old", renamed), schemaID("a,new", renamed)},
		"an exclusion that went": {schemaID("a,new", renamed), schemaID("a", renamed)},
		"an exclusion's header":  {schemaID("a,B", Rules{Exclude: list("b")}), schemaID("a", Rules{Exclude: list("b")})},
		"a renamed mask":         {schemaID("old", masked), schemaID("new", masked)},
		"an unmatched rule":      {schemaID("a", Rules{}), schemaID("a", on("z", Rule{Trim: true}))},
		"a layout's dialect":     {schemaID("a", on("a", typed("date:DD/MM/YYYY"))), schemaID("a", on("a", typed("date:%d/%m/%Y")))},
		"a rule with no effect":  {schemaID("a", on("a", typed("number"))), schemaID("a", on("a", trimmed))},
		"logical names":          {schemaID("é,b", logical(Rules{})), schemaID(" E\u0301,B ", logical(Rules{}))},
		"logical spellings":      {schemaID("a", logical(Rules{})), schemaID("a", logical(Rules{}), "null=NA")},
		"logical layouts":        {schemaID("a", logical(on("a", typed("date")))), schemaID("a", logical(on("a", typed("date:D.M.YYYY"))))},
	} {
		if ids[0] != ids[1] {
			t.Errorf("the identity depends on %s", name)
		}
	}
}

func TestWhatTheIdentityCovers(t *testing.T) {
	otherSecret := on("a", Rule{Mask: true})
	otherSecret.MaskSecret = []byte("two")
	native := func(tag Tag, name string) [32]byte {
		return expect.Must(NewSchema([]Column{{"a", tag, name}}, nil, Rules{})).ID()
	}
	clock := typed("time").Type
	seen := map[[32]byte]int{}
	for i, id := range [][32]byte{
		schemaID("a", Rules{}), schemaID("A", Rules{}), schemaID("a,b", Rules{}), schemaID("ab", Rules{}),
		schemaID("a", logical(Rules{})), schemaID("a", logical(on("a", typed("number")))), schemaID("a", logical(on("a", Rule{Trim: true}))),
		schemaID("a", Rules{Exclude: list("b")}), schemaID("a", Rules{}, "b"),
		schemaID("a", on("a", Rule{Trim: true})), schemaID("a", on("a", Rule{Fold: true})),
		schemaID("a", on("a", Rule{Mask: true})), schemaID("a", otherSecret),
		schemaID("a", on("a", typed("number"))), schemaID("a", on("a", typed("number:comma"))),
		schemaID("a", on("a", Rule{Type: typed("number").Type, Round: new(0)})),
		schemaID("a", on("a", typed("date:DD/MM/YYYY"))), schemaID("a", on("a", typed("date:MM/DD/YYYY"))),
		schemaID("a", on("a", Rule{Type: clock})), schemaID("a", on("a", Rule{Type: clock, Precision: time.Second})),
		native(Decimal, "numeric(10,2)"), native(Decimal, "numeric(12,2)"), native(Timestamp, ""), native(Instant, ""),
	} {
		if earlier, ok := seen[id]; ok {
			t.Errorf("schemas %d and %d have one identity", earlier, i)
		}
		seen[id] = i
	}
}

func TestNamesFindTheirColumns(t *testing.T) {
	s := expect.Must(NewSchema(textColumns("Order ID", "sku", "SKU", "cust", " Note "), nil, Rules{
		Key:     list("SKU", "orderid", "cust", "customer"),
		Exclude: list("note", "gone"),
		Rename:  map[string]string{"Cust": "customer"},
		Column:  map[string]Rule{"customer": {Trim: true}, "cust": {Fold: true}, "other": {Trim: true}},
	}))
	want := []Field{
		{"Order ID", "Order ID", Text, "text", "", 0},
		{"SKU", "SKU", Text, "text", "", 2},
		{"customer", "cust", Text, "text", "trim, fold", 3},
		{"sku", "sku", Text, "text", "", 1},
	}
	if !slices.Equal(s.Fields(), want) || !slices.Equal(s.Key(), []int{0, 1, 2}) {
		t.Errorf("got fields %v and key %v", s.Fields(), s.Key())
	}
	if !slices.Equal(s.Unmatched(), list("gone", "other")) || !slices.Equal(s.Excluded(), list("gone", "note")) {
		t.Errorf("got unmatched %q and excluded %q", s.Unmatched(), s.Excluded())
	}
}

func TestKeyIdentity(t *testing.T) {
	key := func(names ...string) *Schema {
		return expect.Must(NewSchema(textColumns("b", "a"), nil, Rules{Key: names}))
	}
	none, whole, both := key(), key("*"), key("a", "b")
	if none.KeyID() != [32]byte{} || none.Key() != nil || none.WholeRowKey() || !whole.WholeRowKey() || whole.Key() != nil {
		t.Error("no key and the whole row are confused")
	}
	if both.KeyID() != key("B", "a").KeyID() || both.KeyID() == key("a").KeyID() || both.KeyID() == whole.KeyID() {
		t.Error("the key's identity is not that of its set of names")
	}
}

func TestNewSchemaRefuses(t *testing.T) {
	for _, c := range []struct {
		header  string
		rules   Rules
		request bool // a ColumnError
		cause   string
	}{
		{"order_id,name", Rules{Key: list("oder_id")}, true, `no column "oder_id" (did you mean "order_id"?); the columns are "order_id", "name"`},
		{"id,name", Rules{Columns: list("nmae")}, true, `did you mean "name"`}, //nolint:misspell // The mistake is the test.
		{"id,name", Rules{Key: list("price")}, true, `no column "price"; the columns`},
		{strings.Repeat("c,", 39) + "c", Rules{Columns: list("id")}, true, "and 10 more"},
		{"Id,ID", Rules{Key: list("id")}, true, `any of the columns "Id", "ID"`},
		{"Pin,PIN", on("pin", Rule{Mask: true}), true, "spell it exactly"},
		{"a,b,c,c", Rules{}, false, `columns 3 and 4 are both named "c"`},
		{"a,A", logical(Rules{}), false, `"a" and "A"`},
		{"old,new", Rules{Rename: map[string]string{"new": "old"}}, false, `"old" and "new"`},
		{"a", Rules{Rename: map[string]string{"a": "x", "A": "y"}}, false, "renamed to both"},
		{"a", Rules{Exclude: list("a")}, false, `["a"] are excluded`},
		{"a,b", Rules{Key: list("a"), Exclude: list("a")}, false, `key column "a" is left out`},
		{"a,b", Rules{Key: list("a"), Columns: list("b")}, false, `key column "a" is left out`},
		{strings.Repeat("c,", MaxColumns) + "last", Rules{}, false, `limit is 16384: column "last"`},
		{"a\xff", Rules{}, false, `"a\xff" is not UTF-8`},
		{"a", Rules{Profile: 3}, false, "unknown profile"},
		{"a", Rules{Column: map[string]Rule{"a": {Mask: true}}}, false, `"a" is to be masked, but no mask secret`},
		{"a", Rules{Column: map[string]Rule{"a": typed("date"), "A": typed("bool")}}, false, `"a" is given two types`},
		{"a", on("a", Rule{Precision: 7 * time.Second}), false, "divide a day"},
		{"a", on("a", Rule{Round: new(5000)}), false, "5000 places"},
	} {
		_, err := NewSchema(textColumns(strings.Split(c.header, ",")...), nil, c.rules)
		wantError(t, err, c.cause)
		if e := (*ColumnError)(nil); errors.As(err, &e) != c.request {
			t.Errorf("%v: is a ColumnError: %v", err, !c.request)
		}
	}
}

func TestRulesSurviveJSONWithoutTheSecret(t *testing.T) {
	rules := logical(on("a", Rule{Type: typed("timestamp:DD/MM/YYYY HH:mm").Type, Precision: time.Hour, Mask: true}))
	rules.Column["b"] = Rule{Round: new(0)}
	var got Rules
	if err := json.Unmarshal(expect.Must(json.Marshal(rules)), &got); err != nil {
		t.Fatal(err)
	}
	rules.MaskSecret = nil
	if !reflect.DeepEqual(got, rules) {
		t.Errorf("got %+v, want %+v", got, rules)
	}
}
