package rowfile

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A shape is the type of a Parquet column, or of a part of one. Every part but a
// map's key may be null.
type shape struct {
	// kind is "list", "map" or "struct", or empty for a scalar.
	kind   string
	scalar *scalar
	// parts are a list's element, a map's key and value, or a struct's fields.
	parts []*shape
	names []string
}

// shapeNamed returns the type that the Parquet source gives a name, such as
// "list<struct<a:int32>>", or nil.
func shapeNamed(name string) *shape {
	kind, inner, nested := strings.Cut(name, "<")
	if !nested {
		if s := scalarNamed(name); s != nil {
			return &shape{scalar: s}
		}
		return nil
	}
	s := &shape{kind: kind}
	for rest := strings.TrimSuffix(inner, ">"); rest != ""; {
		if kind == "struct" {
			var field string
			field, rest = cutFieldName(rest)
			s.names = append(s.names, field)
		}
		end := partEnd(rest)
		s.parts = append(s.parts, shapeNamed(rest[:end]))
		rest = strings.TrimPrefix(rest[end:], ",")
	}
	switch {
	case slices.Contains(s.parts, nil):
	case kind == "list" && len(s.parts) == 1, kind == "struct" && len(s.parts) > 0:
		return s
	case kind == "map" && len(s.parts) == 2 && s.parts[0].scalar != nil:
		return s
	}
	return nil
}

func cutFieldName(text string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		name, _ = strconv.Unquote(quoted) // it has just been recognised
		return name, strings.TrimPrefix(text[len(quoted):], ":")
	}
	name, rest, _ = strings.Cut(text, ":")
	return name, rest
}

// partEnd finds the first comma outside all brackets and quotes.
func partEnd(text string) int {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			quoted, _ := strconv.QuotedPrefix(text[at:])
			at += max(len(quoted)-1, 0)
		case '<':
			depth++
		case '>':
			depth--
		case '(':
			if strings.HasSuffix(text[:at], "decimal") || strings.HasSuffix(text[:at], "time") || strings.HasSuffix(text[:at], "timestamp") {
				at += max(strings.IndexByte(text[at:], ')'), 0)
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return len(text)
}

func (s *shape) tag() record.Tag {
	if s.scalar == nil {
		return record.Nested
	}
	return s.scalar.tag
}

func (s *shape) node() parquet.Node {
	switch s.kind {
	case "list":
		return parquet.List(parquet.Optional(s.parts[0].node()))
	case "map":
		return parquet.Map(s.parts[0].node(), parquet.Optional(s.parts[1].node()))
	case "struct":
		return newGroup(s.names, s.parts)
	}
	return s.scalar.node
}

// A group keeps its fields in the order given, where [parquet.Group] sorts them.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func newGroup(names []string, shapes []*shape) group {
	g := group{Group: parquet.Group{}}
	for i, name := range names {
		g.Group[name] = parquet.Optional(shapes[i].node())
		g.fields = append(g.fields, parquet.Group{name: g.Group[name]}.Fields()...)
	}
	return g
}

func (g group) Fields() []parquet.Field { return g.fields }

// leaves returns the number of columns that Parquet stores the shape in.
func (s *shape) leaves() int {
	if s.scalar != nil {
		return 1
	}
	n := 0
	for _, part := range s.parts {
		n += part.leaves()
	}
	return n
}

// A place is where in the file's columns and levels a value goes.
type place struct{ leaf, repetition, definition, depth int }

// appendValue adds a cell's values to a row, in no order of leaves, and reports whether they fit.
func (s *shape) appendValue(row parquet.Row, v record.Value, leaf int) (parquet.Row, bool) {
	at := place{leaf: leaf}
	switch {
	case nothing.has(v.Tag):
		return s.appendGap(row, at), true
	case s.scalar != nil:
		value, ok := s.scalar.encode(v.Data)
		return append(row, value.Level(0, 1, leaf)), ok
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(v.Data))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil || tree == nil {
		return row, false
	}
	return s.appendOptional(row, tree, at)
}

func (s *shape) appendGap(row parquet.Row, at place) parquet.Row {
	for i := range s.leaves() {
		row = append(row, parquet.NullValue().Level(at.repetition, at.definition, at.leaf+i))
	}
	return row
}

func (s *shape) appendOptional(row parquet.Row, tree any, at place) (parquet.Row, bool) {
	if tree == nil {
		return s.appendGap(row, at), true
	}
	at.definition++
	switch tree := tree.(type) {
	case []any:
		if s.kind == "list" {
			return s.appendRepeated(row, len(tree), at, func(row parquet.Row, i int, at place) (parquet.Row, bool) {
				return s.parts[0].appendOptional(row, tree[i], at)
			})
		}
	case map[string]any:
		if s.kind == "map" {
			return s.appendMap(row, tree, at)
		}
		if s.kind == "struct" && len(tree) == len(s.parts) {
			return s.appendStruct(row, tree, at)
		}
	case string:
		return s.appendScalar(row, tree, at)
	case json.Number:
		return s.appendScalar(row, string(tree), at)
	case bool:
		return s.appendScalar(row, strconv.FormatBool(tree), at)
	}
	return row, false
}

func (s *shape) appendRepeated(row parquet.Row, n int, at place, appendItem func(parquet.Row, int, place) (parquet.Row, bool)) (parquet.Row, bool) {
	if n == 0 {
		return s.appendGap(row, at), true
	}
	at.definition++
	at.depth++
	ok := true
	for i := 0; i < n && ok; i++ {
		row, ok = appendItem(row, i, at)
		at.repetition = at.depth
	}
	return row, ok
}

func (s *shape) appendMap(row parquet.Row, members map[string]any, at place) (parquet.Row, bool) {
	keys := slices.Sorted(maps.Keys(members))
	return s.appendRepeated(row, len(keys), at, func(row parquet.Row, i int, at place) (parquet.Row, bool) {
		row, ok := s.parts[0].appendScalar(row, keys[i], at)
		if !ok {
			return row, false
		}
		at.leaf++
		return s.parts[1].appendOptional(row, members[keys[i]], at)
	})
}

func (s *shape) appendStruct(row parquet.Row, members map[string]any, at place) (parquet.Row, bool) {
	ok := true
	for i := 0; i < len(s.parts) && ok; i++ {
		row, ok = s.parts[i].appendOptional(row, members[s.names[i]], at)
		at.leaf += s.parts[i].leaves()
	}
	return row, ok
}

func (s *shape) appendScalar(row parquet.Row, text string, at place) (parquet.Row, bool) {
	if s.scalar == nil {
		return row, false
	}
	payload := []byte(text)
	if s.scalar.tag == record.Bytes {
		var err error
		payload, err = hex.DecodeString(strings.TrimPrefix(text, `\x`))
		if err != nil {
			return row, false
		}
	}
	value, ok := s.scalar.encode(payload)
	return append(row, value.Level(at.repetition, at.definition, at.leaf)), ok
}
