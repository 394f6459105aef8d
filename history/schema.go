package history

import (
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/store"
)

// A Projection derives both sides again from their kept values, under one new
// schema, and compares those. The zero value projects nothing. Key columns are
// always part of it.
type Projection struct {
	// CommonColumns keeps the columns that both sides have. Columns overrides it.
	// In any projection, a column whose type changed within its family is compared
	// by meaning, and any other change of type leaves the dataset INCOMPARABLE.
	CommonColumns bool
	// Columns, if not empty, keeps only those, and Ignore leaves those out.
	Columns, Ignore []string
	// Rename maps a column's new name to its old one.
	Rename map[string]string
}

// Projected says what a projection made of one dataset.
type Projected struct {
	// Possible is false if a side did not keep its values, so that the projection
	// cannot tell what changed.
	Possible bool
	// SchemaID is the identity of the new schema, or zero if the sides still differ.
	SchemaID         fingerprint.ID
	Columns, LeftOut []string
	// OnlyBefore and OnlyAfter are those that were left out because one side lacks them.
	OnlyBefore, OnlyAfter []string
}

// A SchemaChange spells out how two schemas differ.
type SchemaChange struct {
	Added, Removed []string
	// Renamed pairs a removed column with an added one of the same type and
	// place. It is a guess, and they are in neither list above.
	Renamed []Renaming
	// Certain says that Renamed is no guess: the table's own column IDs gave it.
	Certain bool
	Retyped []Retyping
	// Other describes changes to exclusions and to how values are spelled.
	Other []string
}

// A Renaming is a column's name on each side.
type Renaming struct{ Before, After string }

// A Retyping is a column whose type or rules differ.
type Retyping struct{ Column, Before, After string }

// Lines describes the change in words.
func (s *SchemaChange) Lines() []string {
	c := schema.Change{Added: s.Added, Removed: s.Removed, Certain: s.Certain, Other: s.Other}
	for _, r := range s.Renamed {
		c.Renamed = append(c.Renamed, schema.Renaming(r))
	}
	for _, r := range s.Retyped {
		c.Retyped = append(c.Retyped, schema.Retyping(r))
	}
	return c.Lines()
}

// schemaChange returns nil unless both schemas are known and they differ.
func schemaChange(before, after *store.Schema) *SchemaChange {
	c := schema.Compare(before, after)
	if c == nil {
		return nil
	}
	s := &SchemaChange{Added: c.Added, Removed: c.Removed, Certain: c.Certain, Other: c.Other}
	for _, r := range c.Renamed {
		s.Renamed = append(s.Renamed, Renaming(r))
	}
	for _, r := range c.Retyped {
		s.Retyped = append(s.Retyped, Retyping(r))
	}
	return s
}
