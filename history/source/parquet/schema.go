package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// maxDepth keeps a level, which each step of nesting may raise by one, in a byte.
const maxDepth = 255

var errSchema = errors.New("its schema is damaged")

type schema struct {
	columns []*node
	leaves  []*leaf
}

// A leaf is a column as it is stored: one scalar, at any depth.
type leaf struct {
	scalar
	path           string
	physical       format.Type
	width          int // of a value in bytes, or 0 if it varies
	maxDef, maxRep byte
	entryCost      int // what a cell takes beyond its stored bytes
	spelling       spelling
	scale          int           // of a decimal
	unit           time.Duration // of a timestamp
	// untyped marks a column whose annotation says that it is always null.
	untyped bool
}

type shape uint8

const (
	scalarShape shape = iota
	structShape
	listShape
	mapShape
	constantShape // a field of the table that is not read from the file
)

// A node is a value of a row, with the wrapper groups of lists and maps taken out.
type node struct {
	name  string
	shape shape
	// def is the definition level from which the value is not null. A list or map
	// has an element from def+1, and repeats it at level rep.
	def, rep byte
	from, to int // its leaves
	leaf     *leaf
	children []*node // sorted fields; an element; or a key and perhaps a value
	hasMap   bool

	id       int32 // 0 if the file gives none
	constant record.Value
	hidden   bool // a field that the table has dropped
}

// An element is a schema element with its children and its levels.
type element struct {
	*format.SchemaElement
	children []*element
	path     string
	def, rep byte
}

func (e *element) repeated() bool { return e.RepetitionType.V == format.Repeated }

func (e *element) converted(types ...deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && slices.Contains(types, e.ConvertedType.V)
}

func newSchema(flat []format.SchemaElement) (*schema, error) {
	if len(flat) == 0 {
		return nil, errSchema
	}
	root := &element{SchemaElement: &flat[0]}
	rest, err := root.adopt(flat[1:], 0)
	switch {
	case err != nil:
		return nil, err
	case len(rest) > 0:
		return nil, errSchema
	case len(root.children) == 0:
		return nil, source.Refuse("it has no columns")
	case len(root.children) > record.MaxColumns:
		return nil, source.Refuse("it has %d columns, and the limit is %d", len(root.children), record.MaxColumns)
	}
	s := &schema{}
	s.columns, err = s.fields(root)
	return s, err
}

// adopt takes e's descendants from the front of flat, and returns the rest.
func (e *element) adopt(flat []format.SchemaElement, depth int) (rest []format.SchemaElement, err error) {
	for range e.NumChildren.V {
		if len(flat) == 0 || !utf8.ValidString(flat[0].Name) {
			return nil, errSchema
		}
		if depth == maxDepth {
			return nil, source.Refuse("its schema is nested more than %d deep", maxDepth)
		}
		c := &element{SchemaElement: &flat[0], path: flat[0].Name, def: e.def, rep: e.rep}
		if depth > 0 {
			c.path = e.path + "." + c.Name
		}
		if c.RepetitionType.V != format.Required {
			c.def++
		}
		if c.repeated() {
			c.rep++
		}
		if flat, err = c.adopt(flat[1:], depth+1); err != nil {
			return nil, err
		}
		e.children = append(e.children, c)
	}
	return flat, nil
}

func (s *schema) fields(group *element) ([]*node, error) {
	var fields []*node
	seen := map[string]bool{}
	for _, e := range group.children {
		if seen[e.Name] {
			return nil, source.Refuse("it has two columns named %q", e.path)
		}
		seen[e.Name] = true
		n, err := s.field(e)
		if err != nil {
			return nil, err
		}
		n.id = e.FieldID
		fields = append(fields, n)
	}
	return fields, nil
}

// field is value, except that a repeated field is a list of its values.
func (s *schema) field(e *element) (*node, error) {
	n, err := s.value(e)
	if err != nil || !e.repeated() {
		return n, err
	}
	return collection(e.Name, listShape, e, n), nil
}

func (s *schema) value(e *element) (*node, error) {
	if len(e.children) == 0 {
		return s.scalar(e)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	// A group that is annotated but has the wrong shape is read as the struct it is.
	if inner := e.children[0]; len(e.children) == 1 && inner.repeated() {
		switch n := len(inner.children); {
		case isList || e.converted(deprecated.List):
			return s.list(e, inner)
		case (isMap || e.converted(deprecated.Map, deprecated.MapKeyValue)) && (n == 1 || n == 2):
			entry, err := s.fields(inner)
			if err != nil {
				return nil, err
			}
			return collection(e.Name, mapShape, inner, entry...), nil
		}
	}
	fields, err := s.fields(e)
	if err != nil {
		return nil, err
	}
	n := parent(e.Name, structShape, fields)
	n.def = e.def
	slices.SortFunc(n.children, func(a, b *node) int { return cmp.Compare(a.name, b.name) })
	return n, nil
}

// list applies the format's rules for older writers, whose repeated field is
// itself the element.
func (s *schema) list(e, inner *element) (*node, error) {
	item := inner
	if len(inner.children) == 1 && !inner.children[0].repeated() && inner.Name != "array" && inner.Name != e.Name+"_tuple" {
		item = inner.children[0]
	}
	n, err := s.value(item)
	if err != nil {
		return nil, err
	}
	return collection(e.Name, listShape, inner, n), nil
}

func (s *schema) scalar(e *element) (*node, error) {
	if !e.Type.Valid {
		return nil, source.Refuse("column %q is a struct without fields", e.path)
	}
	l := &leaf{path: e.path, physical: e.Type.V, maxDef: e.def, maxRep: e.rep}
	var err error
	if l.scalar, l.width, err = scalarOf(e.SchemaElement); err != nil {
		return nil, source.Refuse("column %q: %w", e.path, err)
	}
	_, l.untyped = e.LogicalType.Value.(*format.NullType)
	l.chooseSpelling(logicalType(e.SchemaElement))
	l.entryCost = costOfEntry(e)
	s.leaves = append(s.leaves, l)
	return &node{name: e.Name, def: e.def, from: len(s.leaves) - 1, to: len(s.leaves), leaf: l}, nil
}

// costOfEntry adds what is spelled out for each value, where that is much: the
// names of a nested value's fields, and the zeros of a decimal's scale.
func costOfEntry(e *element) int {
	const much = 100
	spelled := len(e.path) - len(e.Name)
	if spelled > 0 {
		spelled = len(e.path)
	}
	if decimal, ok := logicalType(e.SchemaElement).(*format.DecimalType); ok {
		spelled += int(max(decimal.Scale, -decimal.Scale))
	}
	if spelled < much {
		return entryCost
	}
	return entryCost + spelled
}

func parent(name string, shape shape, children []*node) *node {
	return &node{
		name: name, shape: shape, children: children,
		from: children[0].from, to: children[len(children)-1].to,
		hasMap: shape == mapShape || slices.ContainsFunc(children, func(c *node) bool { return c.hasMap }),
	}
}

func collection(name string, shape shape, repeated *element, children ...*node) *node {
	n := parent(name, shape, children)
	n.def, n.rep = repeated.def-1, repeated.rep
	return n
}

func (n *node) tag() record.Tag {
	if n.shape == scalarShape {
		return n.leaf.tag
	}
	return record.Nested
}

// native spells the type the same way whichever writer's wrappers it came in.
func (n *node) native() string {
	if n.shape == scalarShape {
		return n.leaf.native
	}
	var parts []string
	for _, c := range n.children {
		part := cmp.Or(c.native(), c.tag().String())
		if n.shape == structShape {
			name := c.name
			if strings.ContainsAny(name, `<>,:"`) {
				name = strconv.Quote(name)
			}
			part = name + ":" + part
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("%s<%s>", [...]string{structShape: "struct", listShape: "list", mapShape: "map"}[n.shape], strings.Join(parts, ","))
}
