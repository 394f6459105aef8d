package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// A Projection is a new schema for both sides. The type of that name in package
// history describes the fields, and those of [Projected].
type Projection struct {
	CommonColumns   bool
	Columns, Ignore []string
	Rename          map[string]string
}

// Projected says what a projection made of one dataset.
type Projected struct {
	Possible              bool
	SchemaID              fingerprint.ID
	Columns, LeftOut      []string
	OnlyBefore, OnlyAfter []string
}

// Asked reports whether the projection is other than the zero value.
func (p Projection) Asked() bool {
	return p.CommonColumns || len(p.Columns)+len(p.Ignore)+len(p.Rename) > 0
}

// Project replaces the sides of some pairs by their projections.
func (ps *Pairing) Project(pairs []*Pair, want Projection) error {
	if !want.Asked() {
		return nil
	}
	if err := want.check(pairs); err != nil {
		return err
	}
	for _, p := range pairs {
		if p.BeforeSchema == nil || p.AfterSchema == nil {
			continue
		}
		if err := p.project(want); err != nil {
			return errkind.BlameCrowdedKey(err)
		}
	}
	ps.settle()
	return nil
}

// check refuses a name that no dataset has.
func (p Projection) check(pairs []*Pair) error {
	var schemas []*store.Schema
	for _, pair := range pairs {
		schemas = append(schemas, pair.AfterSchema, pair.BeforeSchema)
	}
	schemas = slices.DeleteFunc(schemas, func(s *store.Schema) bool { return s == nil })
	if len(schemas) == 0 {
		return nil
	}
	names := slices.Concat(p.Columns, p.Ignore, slices.Sorted(maps.Keys(p.Rename)), slices.Sorted(maps.Values(p.Rename)))
	for _, name := range names {
		has := func(s *store.Schema) bool { return schema.FieldCalled(s.Fields, name) >= 0 }
		if !slices.ContainsFunc(schemas, has) {
			return errkind.Invalid("neither snapshot has a column %q; there are %s", name, words.List(schema.Labels(schemas[0])))
		}
	}
	return nil
}

func (p *Pair) project(want Projection) error {
	before, errBefore := newView(want, p.Before, p.After)
	after, errAfter := newView(want, p.After, p.Before)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	// A column that was asked for by name must not be dropped for not being common.
	var onlyBefore, onlyAfter []string
	if want.CommonColumns && len(want.Columns) == 0 {
		onlyBefore = before.keepCommon(after.fields)
		onlyAfter = after.keepCommon(before.fields)
	}
	uniteFamilies(before, after)
	sameSchema := p.Before.Schema.ID == p.After.Schema.ID
	if sameSchema && len(after.fields) == len(p.After.Schema.Fields) {
		return nil // it would change nothing
	}
	p.Projected = &Projected{Possible: p.Before.Values && p.After.Values, OnlyBefore: onlyBefore, OnlyAfter: onlyAfter}
	if !p.Projected.Possible {
		// Equal wholes have equal parts, so only a difference is left in doubt.
		if sameSchema && p.Before.State != p.After.State {
			p.Before.forgetState()
			p.After.forgetState()
		}
		return nil
	}
	if len(after.fields) == 0 || len(before.fields) == 0 {
		return errkind.Invalid("the projection leaves no column of %s to compare", p.Label)
	}
	from := before.schema()
	to := after.schema()
	schema.AssignSlots(from, to)
	p.Projected.Columns = schema.Labels(to)
	p.Projected.LeftOut = after.appendLeftOut(before.appendLeftOut(nil))
	if from.ID == to.ID {
		p.Projected.SchemaID = to.ID
	} else {
		p.BeforeSchema = from
		p.AfterSchema = to
	}
	p.byKeyAlone = true
	return cmp.Or(before.derive(p.pairing.scratch, from), after.derive(p.pairing.scratch, to))
}

// forgetState makes a side one that says nothing of what was asked.
func (s *Side) forgetState() {
	s.unobserved = true
	s.Complete = false
	s.Retained = compare.Dataset
}
