package record

import (
	"fmt"
	"strconv"
	"strings"
)

// A Field is a selected column. Its ID is its rank by Name.
type Field struct {
	// Name identifies the field: its name after any rename and, under
	// [Logical], without case or surrounding space.
	Name string `json:"name"`
	// Label is the name as the source spells it.
	Label string `json:"label"`
	// Tag is the tag of every value that is not Null or Missing, after the
	// rules, or Dynamic.
	Tag Tag `json:"tag"`
	// Type is the type in the schema's identity: the source's under [Strict],
	// such as "integer (int4)", and its family under [Logical].
	Type string `json:"type"`
	// Rules lists the rules that change values, such as "round=2, mask=9f…".
	Rules string `json:"rules,omitempty"`
	// Source is the index of the column in the source.
	Source int `json:"source"`
}

// Renamed reports whether the field's name is another than its label, but for case
// and surrounding space.
func (f Field) Renamed() bool {
	return f.Name != f.Label && identityName(Logical, f.Name) != identityName(Logical, f.Label)
}

// newField returns what a column becomes under a rule, less its name and source,
// and the part of the rule that has any effect.
func newField(p Profile, c Column, rule Rule, secret []byte) (Field, Rule, error) {
	tag := c.Tag
	if !rule.Type.IsZero() {
		tag = rule.Type.tag
	}
	switch {
	case !c.Tag.Valid() && c.Tag != Dynamic:
		return Field{}, rule, fmt.Errorf("column %q has the unsupported %v", c.Name, c.Tag)
	case tag == Null: // it holds nothing that a rule could fail on
	case rule.Round != nil && !tag.isNumeric() && tag != Dynamic:
		return Field{}, rule, fmt.Errorf("column %q is %v, and only numbers can be rounded: declare %s",
			c.Name, tag, typeFlag(c.Name, "number"))
	case rule.Precision != 0 && !tag.hasClock():
		return Field{}, rule, fmt.Errorf("column %q is %v, and only times have a precision: declare %s, or instant or time",
			c.Name, tag, typeFlag(c.Name, "timestamp"))
	}
	if tag != Text && tag != Dynamic {
		rule.Trim, rule.Fold = false, false
	}
	if rule.Round != nil {
		rule.Round = new(*rule.Round) // the caller keeps its own
	}
	if tag.isNumeric() && (p == Logical || rule.Round != nil) {
		tag = Number
	}

	f := Field{Label: c.Name, Tag: tag, Type: tag.String(), Rules: describe(p, rule, secret)}
	if p == Strict {
		f.Type = c.Tag.String()
		if c.Native != "" {
			f.Type += " (" + c.Native + ")"
		}
	}
	if rule.Mask {
		f.Tag = Masked
	}
	return f, rule, nil
}

// describe returns a field's Rules. The declared type comes last, so that the
// free text of a layout cannot pass for another rule.
func describe(p Profile, rule Rule, secret []byte) string {
	var parts []string
	if rule.Round != nil {
		parts = append(parts, "round="+strconv.Itoa(*rule.Round))
	}
	if rule.Precision != 0 {
		parts = append(parts, "precision="+strings.Replace(rule.Precision.String(), "µ", "u", 1))
	}
	if rule.Trim {
		parts = append(parts, "trim")
	}
	if rule.Fold {
		parts = append(parts, "fold")
	}
	if rule.Mask {
		parts = append(parts, "mask="+maskID(secret))
	}
	if p == Strict && rule.AsNull != (Texts{}) {
		parts = append(parts, "as-null="+rule.AsNull.quoted)
	}
	if p == Strict && !rule.Type.IsZero() {
		parts = append(parts, "type="+rule.Type.canonical())
	}
	return strings.Join(parts, ", ")
}

// typeFlag returns the flag that declares a column's type, quoted if need be.
func typeFlag(column, declared string) string {
	arg := column + "=" + declared
	quoted := strconv.Quote(arg)
	plain := len(quoted) == len(arg)+2
	if plain && strings.ContainsAny(arg, "$`") && !strings.Contains(arg, "'") {
		arg = "'" + arg + "'"
	} else if !plain || strings.ContainsAny(arg, " '()&;<>|*?#") {
		arg = quoted
	}
	return "--type " + arg
}

// Column returns the column that the field was read from, as far as [Field.Type]
// tells. Under the logical profile that is only its family, after the rules.
func (f Field) Column() Column {
	name, native, _ := strings.Cut(f.Type, " (")
	c := Column{Name: f.Label, Tag: Dynamic, Native: strings.TrimSuffix(native, ")")}
	for tag := Null; tag.Valid(); tag++ {
		if tag.String() == name {
			c.Tag = tag
		}
	}
	return c
}
