// Package bridge knows how engines hold one value in different types, and which
// rules make two such columns equal under the logical profile.
package bridge

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A Side is a column as its source has it, and what the rules have made of it so far.
type Side struct {
	record.Column
	Rule record.Rule
	// OnlyNulls is set if the type was taken from a file that has no value of it.
	OnlyNulls bool
}

// A Rule is what both sides of a column still need. It hides no difference but the
// one between the engines.
type Rule struct {
	// Type is as [record.ParseType] takes it, or empty.
	Type string
	Trim bool
	// Undecided is true if the types differ, and none is known to fit both.
	Undecided bool
}

// The types that come with something to say.
const (
	TypeUTC     = "instant:utc"
	TypeFloat32 = "number:float32"
)

// families has the type that --type calls each family of values. Text and dynamic
// columns have none, since they can spell any.
var families = map[record.Tag]string{
	record.Integer: "number", record.Decimal: "number", record.Float: "number", record.Number: "number",
	record.Bool: "bool", record.Date: "date", record.Time: "time", record.Timestamp: "timestamp", record.Instant: "instant",
	record.UUID: "uuid", record.Nested: "json", record.Bytes: "bytes",
}

// across has the type for two families, in the order of their names.
var across = map[[2]string]string{
	{"bool", "number"}:       "bool", // tinyint(1)
	{"bool", "bytes"}:        "bool", // BIT(1)
	{"bytes", "uuid"}:        "uuid",
	{"date", "timestamp"}:    "timestamp",
	{"date", "instant"}:      TypeUTC,
	{"instant", "timestamp"}: TypeUTC,
}

// tag is that of the column's values after its declared type.
func (s Side) tag() record.Tag {
	if s.Rule.Type.IsZero() {
		return s.Tag
	}
	return s.Rule.Type.Tag()
}

// withoutEmptyType forgets the type of a column of nulls, which its writer had to make up.
func (s Side) withoutEmptyType() Side {
	if s.OnlyNulls {
		s.Column = record.Column{Name: s.Name, Tag: record.Null}
	}
	return s
}

// native returns the source's name for the type, unless a declared one overrides it.
func (s Side) native() string {
	if s.Rule.Type.IsZero() {
		return s.Native
	}
	return ""
}

// Between returns the rule for a column of two sources.
func Between(a, b Side) Rule {
	if a.OnlyNulls != b.OnlyNulls && families[a.tag()] != families[b.tag()] {
		a = a.withoutEmptyType()
		b = b.withoutEmptyType()
	}
	rule := Rule{Type: commonType(a, b)}
	if rule.Type == "" {
		rule.Undecided = families[a.tag()] != families[b.tag()] || families[a.tag()] == "" && a.tag() != b.tag()
	}
	if rule.Type == "text" || rule.Type == "" && !rule.Undecided {
		rule.Trim = a.padding() != b.padding() && (!a.Rule.Trim || !b.Rule.Trim)
	}
	return rule
}

func commonType(a, b Side) string {
	if families[a.tag()] > families[b.tag()] {
		a, b = b, a
	}
	first := families[a.tag()]
	second := families[b.tag()]
	switch {
	case a.tag() == record.Null || b.tag() == record.Null:
		return onlyType(a, b)
	case first == "number" && second == "number":
		return floatType(a, b)
	case first == second && a.tag() == b.tag():
		return ""
	case a.isBits() || b.isBits():
		return bitsType(a, b)
	case first == "":
		return textType(a, b)
	}
	return across[[2]string{first, second}]
}

// onlyType is for a column that on one side has no type, as it holds only nulls.
func onlyType(a, b Side) string {
	for _, s := range []Side{a, b} {
		if family := families[s.tag()]; family != "" {
			return family
		}
	}
	if a.tag() == b.tag() {
		return ""
	}
	return "text"
}

// floatType is for a float beside a double, which may hold either its bits or its digits.
func floatType(a, b Side) string {
	declared := a.Rule.Type.String() == TypeFloat32 || b.Rule.Type.String() == TypeFloat32
	if a.isFloat32() != b.isFloat32() && !declared && a.mayBeFloat() && b.mayBeFloat() {
		return TypeFloat32
	}
	return ""
}

// textType is for a column of text, or of cells that each have a type, beside another.
func textType(text, other Side) string {
	family := families[other.tag()]
	switch {
	case family == "" && (textName.MatchString(text.native()) || textName.MatchString(other.native())):
		return "text"
	case family == "": // a CSV cell beside a JSON one could be anything
		return ""
	case text.native() == "interval":
		return ""
	case family == "bytes" && uuidName.MatchString(other.native()) && slices.Contains([]int{-1, 32, 36}, text.width()):
		return "uuid"
	case family == "bytes" && text.tag() == record.Text && text.native() != "":
		return "text" // a database's text is no file's hexadecimal
	case family == "instant" && text.tag() == record.Dynamic && text.native() != "":
		return TypeUTC // SQLite's own times have no zone
	case other.isFloat32():
		return TypeFloat32
	}
	return family
}

// bitsType is for a BIT column, which MySQL gives as bytes and PostgreSQL as digits.
func bitsType(a, b Side) string {
	if !a.isBits() {
		a, b = b, a
	}
	switch family := families[b.tag()]; {
	case family == "bool" || a.width() == 1:
		return "bool"
	case family == "number" || b.isBits():
		return "integer:bits"
	case family == "":
		return families[a.tag()]
	}
	return ""
}

var (
	bitsName    = regexp.MustCompile(`^bit\(\d+\)$`)
	float32Name = regexp.MustCompile(`^(real|float32|float(\(\d+,\d+\))?( unsigned)?( zerofill)?)$`)
	textName    = regexp.MustCompile(`char|text|clob|enum`)
	uuidName    = regexp.MustCompile(`^(binary|bytes)\(16\)$`)
	paddedName  = regexp.MustCompile(`^(character\(\d+\)|bpchar)$`)
	firstNumber = regexp.MustCompile(`\((\d+)[,)]`)
)

func (s Side) isBits() bool     { return bitsName.MatchString(s.native()) }
func (s Side) isFloat32() bool  { return s.Tag == record.Float && float32Name.MatchString(s.Native) }
func (s Side) mayBeFloat() bool { return s.Tag != record.Integer && s.Tag != record.Decimal }

// padding names how text is filled up. Only PostgreSQL gives CHAR with its spaces.
func (s Side) padding() string {
	if s.Tag != record.Text {
		return ""
	}
	return paddedName.FindString(s.Native)
}

// width returns the first number in the type's name, or -1.
func (s Side) width() int { return numberIn(firstNumber, s.native()) }

func numberIn(pattern *regexp.Regexp, native string) int {
	match := pattern.FindStringSubmatch(native)
	if match == nil {
		return -1
	}
	n, _ := strconv.Atoi(match[1]) // too many digits give a number that nothing has
	return n
}
