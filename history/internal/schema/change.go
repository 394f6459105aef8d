package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// A Change is how two schemas differ. history.SchemaChange describes the fields.
type Change struct {
	Added, Removed, Other []string
	Renamed               []Renaming
	Retyped               []Retyping
	Certain               bool
}

type (
	Renaming struct{ Before, After string }
	Retyping struct{ Column, Before, After string }
)

// Compare returns nil unless both schemas are known and they differ.
func Compare(before, after *store.Schema) *Change {
	if !Differ(before, after) {
		return nil
	}
	c := new(Change)
	onlyIn := func(s, other *store.Schema) []record.Field {
		only := slices.DeleteFunc(slices.Clone(s.Fields), func(f record.Field) bool { return FieldNamed(other.Fields, f.Name) >= 0 })
		slices.SortFunc(only, func(a, b record.Field) int { return a.Source - b.Source })
		return only
	}
	removed := onlyIn(before, after)
	added := onlyIn(after, before)
	c.Certain = before.TableID != "" && before.TableID == after.TableID
	for _, old := range removed {
		i := slices.IndexFunc(added, func(f record.Field) bool { return SameName(f.Label, old.Label) })
		if i < 0 {
			i = slices.IndexFunc(added, func(f record.Field) bool { return f.Source == old.Source })
		}
		if c.Certain {
			id := before.ColumnIDs[old.Label]
			i = slices.IndexFunc(added, func(f record.Field) bool { return id != 0 && after.ColumnIDs[f.Label] == id })
		}
		retyped := i >= 0 && TypeOf(added[i]) != TypeOf(old)
		if i < 0 || retyped && !c.Certain {
			c.Removed = append(c.Removed, old.Label)
			continue
		}
		if retyped {
			c.Retyped = append(c.Retyped, Retyping{added[i].Label, TypeOf(old), TypeOf(added[i])})
		}
		c.Renamed = append(c.Renamed, Renaming{old.Label, added[i].Label})
		added = slices.Delete(added, i, i+1)
	}
	for _, f := range added {
		c.Added = append(c.Added, f.Label)
	}
	for _, f := range after.Fields {
		if i := FieldNamed(before.Fields, f.Name); i >= 0 && TypeOf(before.Fields[i]) != TypeOf(f) {
			c.Retyped = append(c.Retyped, Retyping{f.Label, TypeOf(before.Fields[i]), TypeOf(f)})
		}
	}
	other := func(what string, before, after []string) {
		list := func(names []string) string {
			if len(names) == 0 {
				return "none"
			}
			return strings.Join(names, ", ")
		}
		if !slices.Equal(before, after) {
			c.Other = append(c.Other, what+": "+list(before)+" -> "+list(after))
		}
	}
	other("excluded columns", before.Excluded, after.Excluded)
	other("spellings", before.Spelling, after.Spelling)
	return c
}

// Lines describes the change in words.
func (s *Change) Lines() []string {
	var lines []string
	renamed := "column probably renamed"
	if s.Certain {
		renamed = "column renamed"
	}
	for _, r := range s.Renamed {
		lines = append(lines, fmt.Sprintf("%s: %s -> %s", renamed, r.Before, r.After))
	}
	if len(s.Added) > 0 {
		lines = append(lines, "columns added: "+words.List(s.Added))
	}
	if len(s.Removed) > 0 {
		lines = append(lines, "columns removed: "+words.List(s.Removed))
	}
	for _, r := range s.Retyped {
		if r.remasked() {
			lines = append(lines, "column masked under another secret: "+r.Column)
		} else {
			lines = append(lines, fmt.Sprintf("column retyped: %s, %s -> %s", r.Column, r.Before, r.After))
		}
	}
	return append(lines, s.Other...)
}

// remasked reports whether both sides are masked, under different secrets.
func (r Retyping) remasked() bool {
	was := AppliedTo(record.Field{Rules: r.Before}).MaskID
	is := AppliedTo(record.Field{Rules: r.After}).MaskID
	return was != "" && is != "" && was != is
}
