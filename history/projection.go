package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
)

// A Projection derives both sides again from their kept values, under one new
// schema, and compares those. The zero value projects nothing. Key columns are
// always part of it.
type Projection struct {
	// CommonColumns keeps the columns that both sides have, with the same type.
	// Columns overrides it.
	CommonColumns bool
	// Columns, if not empty, keeps only those, and Ignore leaves those out.
	Columns, Ignore []string
	// Rename maps a column's new name to its old one.
	Rename map[string]string
}

func (p *Projection) narrows() bool { return len(p.Columns)+len(p.Ignore) > 0 }

func (p *Projection) asked() bool { return p.CommonColumns || p.narrows() || len(p.Rename) > 0 }

// Projected says what a projection made of one dataset.
type Projected struct {
	// Possible is false if a side did not keep its values, so that the projection
	// cannot tell what changed.
	Possible bool
	// SchemaID is the identity of the new schema, or zero if the sides still differ.
	SchemaID         fingerprint.ID
	Columns, LeftOut []string
}

// project replaces the sides of the pairs by their projections.
func (e *engine) project(pairs []*pair) error {
	want := &e.opts.Projection
	if !want.asked() {
		return nil
	}
	if err := want.check(pairs); err != nil {
		return err
	}
	for _, p := range pairs {
		if p.before == nil || p.after == nil || p.before.Schema == nil || p.after.Schema == nil {
			continue
		}
		if err := e.projectPair(p); err != nil {
			return err
		}
	}
	e.setRules()
	return nil
}

// check refuses a name that no dataset has.
func (p *Projection) check(pairs []*pair) error {
	var schemas []*store.Schema
	for _, pair := range pairs {
		for _, side := range []*records{pair.after, pair.before} {
			if side != nil && side.Schema != nil {
				schemas = append(schemas, side.Schema)
			}
		}
	}
	renames := slices.Concat(slices.Sorted(maps.Keys(p.Rename)), slices.Sorted(maps.Values(p.Rename)))
	for _, name := range slices.Concat(p.Columns, p.Ignore, renames) {
		if len(schemas) > 0 && !slices.ContainsFunc(schemas, func(s *store.Schema) bool { return fieldCalled(s, name) >= 0 }) {
			return invalid("neither snapshot has a column %q; there are %s", name, someOf(labelsOf(schemas[0])))
		}
	}
	return nil
}

// A view is the fields that a projection keeps of one side. Their Source is
// still the source's column, and from has the field that each came from.
type view struct {
	fields []record.Field
	from   map[string]int
}

// view renames and selects the fields of s, whose counterpart is other.
func (p *Projection) view(s, other *store.Schema) (*view, error) {
	v := &view{from: map[string]int{}}
	for i, f := range s.Fields {
		names := []string{f.Name, f.Label}
		for _, name := range slices.Sorted(maps.Keys(p.Rename)) {
			old := p.Rename[name]
			if fieldCalled(s, old) == i {
				names = append(names, name)
			}
			if fieldCalled(s, name) != i {
				continue
			}
			if names, f.Name = append(names, old), old; fieldCalled(other, old) >= 0 {
				f.Name = other.Fields[fieldCalled(other, old)].Name
			}
		}
		among := func(list []string) bool {
			return slices.ContainsFunc(list, func(want string) bool {
				exact := fieldCalled(s, want)
				return exact == i || exact < 0 && slices.ContainsFunc(names, func(name string) bool { return sameName(name, want) })
			})
		}
		isKey := slices.Contains(s.Key, i)
		if isKey && among(p.Ignore) {
			return nil, invalid("%s is part of the key, so it cannot be ignored", f.Label)
		}
		if !isKey && (among(p.Ignore) || len(p.Columns) > 0 && !among(p.Columns)) {
			continue
		}
		if _, taken := v.from[f.Name]; taken {
			return nil, invalid("renaming gives two columns the name %q", f.Name)
		}
		v.fields, v.from[f.Name] = append(v.fields, f), i
	}
	slices.SortFunc(v.fields, func(a, b record.Field) int { return strings.Compare(a.Name, b.Name) })
	return v, nil
}

func (v *view) keepCommon(s *store.Schema, other []record.Field) {
	v.fields = slices.DeleteFunc(slices.Clone(v.fields), func(f record.Field) bool {
		i := fieldNamed(&store.Schema{Fields: other}, f.Name)
		return (i < 0 || typeOf(other[i]) != typeOf(f)) && !slices.Contains(s.Key, v.from[f.Name])
	})
}

func (v *view) schema(r *records) *store.Schema {
	profile, _ := record.ProfileOf(r.snapshot.Context.ProfileID) // deriving refuses an unknown one
	s := &store.Schema{Fields: v.fields, Spelling: r.Schema.Spelling, WholeRow: r.Schema.WholeRow}
	s.ID = record.SchemaID(profile, s.Fields, nil, s.Spelling)
	var key []record.Field
	for _, old := range r.Schema.Key {
		i := slices.IndexFunc(v.fields, func(f record.Field) bool { return v.from[f.Name] == old })
		s.Key, key = append(s.Key, i), append(key, record.Field{Name: v.fields[i].Name})
	}
	s.KeyID = record.SchemaID(profile, key, nil, nil)
	return s
}

func (e *engine) projectPair(p *pair) error {
	want := &e.opts.Projection
	before, errBefore := want.view(p.before.Schema, p.after.Schema)
	after, errAfter := want.view(p.after.Schema, p.before.Schema)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	// A column that was asked for by name must not be dropped for not being common.
	if want.CommonColumns && len(want.Columns) == 0 {
		earlier := before.fields
		before.keepCommon(p.before.Schema, after.fields)
		after.keepCommon(p.after.Schema, earlier)
	}
	if p.before.Schema.ID == p.after.Schema.ID && len(after.fields) == len(p.after.Schema.Fields) {
		return nil // it would change nothing
	}
	p.Schema, p.Projected = schemaChange(p.before.Schema, p.after.Schema), &Projected{Possible: p.before.Values && p.after.Values}
	if !p.Projected.Possible {
		// Equal wholes have equal parts, so only a difference is left in doubt.
		if p.before.Schema.ID == p.after.Schema.ID && p.before.State != p.after.State {
			for _, side := range []*records{p.before, p.after} {
				side.unobserved, side.Complete, side.Retained = true, false, compare.Dataset
			}
		}
		return nil
	}
	if len(after.fields) == 0 || len(before.fields) == 0 {
		return invalid("the projection leaves no column of %s to compare", p.Label)
	}
	schemas := [2]*store.Schema{before.schema(p.before), after.schema(p.after)}
	p.describeProjection(schemas, [2]*view{before, after})
	assignSlots(schemas[0], schemas[1])
	p.derived = true
	return cmp.Or(e.derive(p.before, before, schemas[0]), e.derive(p.after, after, schemas[1]))
}

func (p *pair) describeProjection(schemas [2]*store.Schema, views [2]*view) {
	if p.Projected.Columns = labelsOf(schemas[1]); schemas[0].ID == schemas[1].ID {
		p.Projected.SchemaID = schemas[1].ID
	} else {
		p.Schema = schemaChange(schemas[0], schemas[1])
	}
	for i, side := range []*records{p.before, p.after} {
		kept := map[int]bool{}
		for _, f := range views[i].fields {
			kept[views[i].from[f.Name]] = true
		}
		for field, f := range side.Schema.Fields {
			if !kept[field] && !slices.Contains(p.Projected.LeftOut, f.Label) {
				p.Projected.LeftOut = append(p.Projected.LeftOut, f.Label)
			}
		}
	}
}

// assignSlots gives the fields of schemas that no store knows their slots, by name.
func assignSlots(schemas ...*store.Schema) {
	slots := map[string]uint16{}
	for _, s := range schemas {
		s.Slots = make([]uint16, len(s.Fields))
		for i, f := range s.Fields {
			if slots[f.Name] == 0 {
				slots[f.Name] = uint16(len(slots) + 1)
			}
			s.Slots[i] = slots[f.Name]
		}
	}
}
