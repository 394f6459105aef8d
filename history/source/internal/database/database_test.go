package database

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/history/source"
)

var checks = []struct {
	dialect Dialect
	sql     string
	want    string // the body and whether it is sorted, or the error
}{
	{Postgres, "select 1 ; -- end", "select 1 |false"},
	{Postgres, "select 1 ORDER /* a /* b */ ; */ BY 1;;", "select 1 ORDER /* a /* b */ ; */ BY 1|true"},
	{Postgres, "select rank() over (order by a), 'order by'", "select rank() over (order by a), 'order by'|false"},
	{Postgres, `a = E'\';' or b = '\' or c = $x$ $$ ); $x$ or d$e$ = 1`, `a = E'\';' or b = '\' or c = $x$ $$ ); $x$ or d$e$ = 1|false`},
	{Postgres, "a -- b\r; c", errStatements.Error()},
	{Postgres, "a) or (b", errParentheses.Error()},
	{Postgres, "(a", errParentheses.Error()},
	{Postgres, "a /* /* */", errUnclosed.Error()},
	{Postgres, "-- nothing", "is empty"},
	{Postgres, "a\x00; b", "contains a NUL character"},
	{MySQL, "a = 'it\\'s;' # );", "a = 'it\\'s;' # );|false"},
	{MySQL, "1--1; 2", errStatements.Error()},
	{MySQL, "1 /*! ) */", "cannot have a comment that the server executes"},
	{SQLite, `[a;)] = '\' and "b"";" = 1`, `[a;)] = '\' and "b"";" = 1|false`},
	{SQLite, "a = :b", "cannot have parameters"},
}

func TestCheck(t *testing.T) {
	for _, c := range checks {
		body, sorted, err := c.dialect.check(c.sql)
		got := fmt.Sprintf("%s|%t", body, sorted)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.sql, got, c.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, c := range checks {
		f.Add(uint8(c.dialect), c.sql)
	}
	f.Fuzz(func(t *testing.T, n uint8, sql string) {
		d := Dialect(n % 3)
		body, _, err := d.check(sql)
		if err != nil {
			return
		}
		enclosed := Enclose(body)
		if again, sorted, err := d.check(enclosed); err != nil || sorted || again != enclosed {
			t.Errorf("%q does not stay in its parentheses: %q, %v, %v", sql, again, sorted, err)
		}
	})
}

func TestSelection(t *testing.T) {
	o := Options{Include: []string{"b", "a", "b"}, Exclude: []string{"c"}, Where: " x > 1\n", Table: "t", Snapshot: "1"}
	if got := o.Selection(); !slices.Equal(got, []string{"exclude=c", "include=a", "include=b", "where=x > 1"}) {
		t.Errorf("got %q", got)
	}
}

func TestContradictions(t *testing.T) {
	for _, o := range []Options{
		{Table: "t", Query: "select 1"},
		{Where: "a", Query: "select 1"},
		{Table: "t", Exclude: []string{"a"}},
		{Include: []string{"["}},
		{Include: []string{""}},
		{Where: " "},
	} {
		if _, err := NewPlan(o, Postgres); !errors.As(err, new(*source.RefusedError)) {
			t.Errorf("%+v: got %v", o, err)
		}
	}
}

func TestCheckURL(t *testing.T) {
	for url, ok := range map[string]bool{
		"db://u:p%40w@host/name?a=b": true,
		"db:///name":                 true,
		"db:/u:p@host/name?a=b":      false,
		"other://host/name":          false,
		"host=h password=p":          false,
		"db://u:p@w@host/name":       false,
		"db://u:1/w@host/name":       false,
	} {
		if err := CheckURL(url, "db"); (err == nil) != ok {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestFind(t *testing.T) {
	all := []*Table{{Schema: "a", Name: "t"}, {Schema: "b", Name: "t"}, {Schema: "a.b", Name: "c"}, {Schema: "a", Name: "b.c"}}
	for name, want := range map[string]string{
		"b.t":     "b.t",
		"c":       `"a.b".c`,
		`a."b.c"`: `a."b.c"`,
		"t":       `several schemas have a table "t": name it as "a.t" or "b.t"`,
		"B.T":     `the database has no table "B.T": did you mean "b.t"?`,
	} {
		table, err := Plan{Options: Options{Table: name}}.find(all)
		got := fmt.Sprint(err)
		if err == nil {
			got = table.Qualified()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
