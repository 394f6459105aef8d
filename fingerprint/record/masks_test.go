package record

import (
	"errors"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
)

func masking(names ...string) Rules {
	rules := Rules{Column: map[string]Rule{}, MaskSecret: []byte("k")}
	for _, name := range names {
		rules.Column[name] = Rule{Mask: true}
	}
	return rules
}

func TestNearMiss(t *testing.T) {
	for pair, want := range map[string]bool{
		"email/E-Mail": true, "unit price/unit_price": true, "email/emial": true, "price/prise": true, "name/naem": true, "mail/email": true,
		"name/game": false, "tax/max": false, "line1/line2": false, "email/email2": false, "min_price/max_price": false, "#/%": false,
	} {
		a, b, _ := strings.Cut(pair, "/")
		if NearMiss(a, b) != want || NearMiss(b, a) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestAColumnThatEscapesAMaskIsRefused(t *testing.T) {
	for _, c := range []struct {
		columns, mask string
		tag           Tag
		refused       bool
	}{
		{"id,e-mail", "email", Text, true},
		{"id,email,Email", "email", Text, true},
		{"id,email,email_3", "email", Text, true},
		{"id,emial", "email", Text, true},
		{"id,user.email", "email", Text, true},
		{"email,emial", "email", Dynamic, true},
		{"user,user.email", "user", Dynamic, true},
		{"id,email,email_2", "email", Text, false},
		{"phone,phones", "phone", Text, false},
		{"id,email_sent", "email", Text, false},
		{"name,product.name", "name", Dynamic, false},
	} {
		columns := textColumns(strings.Split(c.columns, ",")...)
		for i := range columns {
			columns[i].Tag = c.tag
		}
		rules := masking(c.mask)
		_, err := NewSchema(columns, nil, rules)
		if _, refused := errors.AsType[*MaskError](err); refused != c.refused {
			t.Errorf("%s under a mask for %s: got %v", c.columns, c.mask, err)
		}
		// Each way out that the message offers works.
		last := columns[len(columns)-1].Name
		excluded, renamed := rules, rules
		excluded.Exclude, renamed.Rename = []string{last}, map[string]string{last: "other"}
		for _, mended := range []Rules{masking(c.mask, last), excluded, renamed} {
			if _, err := NewSchema(columns, nil, mended); err != nil {
				t.Errorf("%s under %+v: %v", c.columns, mended, err)
			}
		}
	}
}

func TestANestedCopyIsFound(t *testing.T) {
	for _, c := range []struct {
		column, json, mask string
		found              bool
	}{
		{"user", `{"email":"x"}`, "email", true},
		{"rest", `[{"a":{}},{"b":[{"E-mail":"x"}]}]`, "email", true},
		{"user", `{"a":{"b":1},"email":"x"}`, "user.email", true},
		{"rest", `{"boss":{"email":1},"user":[{"a":1},{"Email":"x"}]}`, "user.email", true},
		{"rest", `{"boss":{"email":"x"}}`, "user.email", false},
		{"user", `{"note":"email","text":"{\"email\":1}"}`, "email", false},
	} {
		s := expect.Must(NewSchema([]Column{{Name: c.column, Tag: Dynamic}}, nil, masking(c.mask)))
		err := s.CheckMasks(newRows(1, text("plain"), value(Nested, c.json)))
		if _, found := errors.AsType[*MaskError](err); found != c.found {
			t.Errorf("%s in %s under a mask for %s: got %v", c.json, c.column, c.mask, err)
		}
	}
}

func TestNoNameIsQuotedUnderAMaskThatMatchesNothing(t *testing.T) {
	rules := masking("email")
	rules.Key = []string{"id"}
	_, err := NewSchema(textColumns("7", "secret"), nil, rules)
	expect.Says(t, err, `no column "id"`)
	if strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
	rules.Profile = Logical
	_, err = NewSchema(textColumns("secret", "Secret"), nil, rules)
	expect.Says(t, err, "both have the name")
	if strings.Contains(err.Error(), "ecret") {
		t.Error(err)
	}
}
