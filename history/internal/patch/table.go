package patch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// A table is what the statements of a patch need to know of theirs.
type table struct {
	sql dialect
	// name is quoted.
	name string
	// columns are in the source's order, and width is their number.
	columns []*column
	width   int
	// keyed is false if the whole row is the key, and unique if no key had several rows.
	keyed, unique bool
	// partial says that the table has columns that were not captured, and altered
	// that some of those captured are not known as they were.
	partial, altered bool
}

type column struct {
	// field is the column's place in a row of cells.
	field int
	label string
	// name is quoted.
	name string
	// native is the source's type, which only the strict profile records.
	native string

	key, altered, generated, identity bool
	// chosen says that the patch may change it, and updated that a statement does.
	chosen, updated bool
}

// guards reports whether a statement can expect the column's value.
func (c *column) guards() bool { return c.key || !c.altered && !c.generated }

func (c *column) writable() bool { return !c.altered && !c.generated }

func newTable(plan Plan) (*table, error) {
	// The table is as the side to be changed has it.
	from, to := plan.Pair.Before, plan.Pair.After
	if plan.Backward {
		from, to = to, from
	}
	s := cmp.Or(from, to).Schema
	t := &table{width: len(s.Fields), keyed: !s.WholeRow, unique: !s.WholeRow}
	for _, side := range plan.Pair.Sides() {
		t.unique = t.unique && side.Keys.Repeated == 0
		t.partial = t.partial || schema.LeavesOut(side.Schema)
	}
	if err := t.setName(plan); err != nil {
		return nil, err
	}
	chosen, errChosen := fieldsCalled(s, plan.Columns)
	generated, errGenerated := fieldsCalled(s, plan.Generated)
	if err := cmp.Or(errChosen, errGenerated); err != nil {
		return nil, err
	}
	for _, field := range schema.SourceOrder(s) {
		c, err := newColumn(t.sql, s, field)
		if err != nil {
			return nil, err
		}
		c.generated = slices.Contains(generated, field) || slices.ContainsFunc(plan.Pair.Sides(), func(side *diff.Side) bool {
			return slices.Contains(side.Schema.Generated, side.Schema.Fields[field].Label)
		})
		c.chosen = len(chosen) == 0 || slices.Contains(chosen, field)
		t.altered = t.altered || c.altered && !c.generated
		t.columns = append(t.columns, c)
	}
	return t, t.check(len(chosen) > 0)
}

func (t *table) setName(plan Plan) error {
	base, err := dialectNamed(plan.Dialect, "")
	if err != nil {
		return err
	}
	parts := make([]string, len(plan.Table))
	for i, part := range plan.Table {
		if parts[i], err = base.identifier(part); err != nil {
			return errkind.Invalid("%w", err)
		}
	}
	t.name = strings.Join(parts, ".")
	t.sql, err = dialectNamed(plan.Dialect, t.name)
	return err
}

func newColumn(sql dialect, s *store.Schema, field int) (*column, error) {
	f := s.Fields[field]
	name, err := sql.identifier(f.Label)
	if err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	c := &column{
		field: field, label: f.Label, name: name, native: f.Column().Native,
		key: slices.Contains(s.Key, field), altered: len(schema.AppliedTo(f).Alterations()) > 0, identity: slices.Contains(s.Identity, f.Label),
	}
	return c, nil
}

func (t *table) check(narrowed bool) error {
	for _, c := range t.columns {
		switch {
		case c.altered && (c.key || !t.keyed):
			return errkind.Invalid("a rule altered the values of %s, and that column tells the rows apart, so no statement could find its row", c.label)
		case narrowed && c.chosen && (c.key || !t.keyed):
			return errkind.Invalid("%s is part of the key, so a change to it is a row that went and one that came; --column takes other columns", c.label)
		case narrowed && c.chosen && c.generated:
			return errkind.Invalid("the database computes %s, so it cannot be patched", c.label)
		}
	}
	if !slices.ContainsFunc(t.columns, (*column).writable) {
		return errkind.Invalid("no column is left that a statement could write")
	}
	return nil
}

func fieldsCalled(s *store.Schema, names []string) (fields []int, err error) {
	for _, name := range names {
		field := slices.IndexFunc(s.Fields, func(f record.Field) bool { return f.Label == name })
		if field < 0 {
			field = schema.FieldCalled(s.Fields, name)
		}
		if field < 0 {
			return nil, errkind.Invalid("there is no column %q; there are %s", name, words.List(schema.Labels(s)))
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// SplitName splits "schema.table" at its dots. A part that has one is in double quotes.
func SplitName(name string) []string {
	var parts []string
	var part strings.Builder
	quoted := false
	for i := 0; i < len(name); i++ {
		switch c := name[i]; {
		case quoted && strings.HasPrefix(name[i:], `""`):
			part.WriteByte(c)
			i++
		case c == '"' && (quoted || part.Len() == 0):
			quoted = !quoted
		case c == '.' && !quoted:
			parts = append(parts, part.String())
			part.Reset()
		default:
			part.WriteByte(c)
		}
	}
	return append(parts, part.String())
}
