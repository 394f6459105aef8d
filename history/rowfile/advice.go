package rowfile

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// A tagSet has a bit for each tag that a column's cells had.
type tagSet uint32

func tagsOf(tags ...record.Tag) (set tagSet) {
	for _, tag := range tags {
		set |= 1 << tag
	}
	return set
}

const (
	nothing = tagSet(1<<record.Null | 1<<record.Missing)
	numbers = tagSet(1<<record.Integer | 1<<record.Decimal | 1<<record.Float | 1<<record.Number)
)

func (s tagSet) has(tag record.Tag) bool { return s&(1<<tag) != 0 }

// several reports whether s has more than one of some tags.
func (s tagSet) several(among tagSet) bool { return bits.OnesCount32(uint32(s&among)) > 1 }

// family returns the tag of a column's values, with all numbers as one, and text
// if there are none or they differ.
func (s tagSet) family(f record.Field) record.Tag {
	s &^= nothing
	if s == 0 && f.Tag != record.Dynamic {
		s = tagsOf(f.Tag) &^ nothing
	}
	switch {
	case s != 0 && s&^numbers == 0:
		return record.Number
	case s == 0 || s.several(s) || s.has(record.Masked):
		return record.Text
	}
	return record.Tag(bits.TrailingZeros32(uint32(s)))
}

// An outcome is what writing learned of the data.
type outcome struct {
	// seen has the tags of each column.
	seen []tagSet
	// readsAs returns the tag that a column has when the file is captured.
	readsAs func(column int) record.Tag
	// flags are those that the file's dialect needs.
	flags []advice.Flag
	// losses say what the file does not hold.
	losses []string
	// altered is set if no flags would make the file SAME.
	altered bool
	// native is set if the file is of the same kind as the source, so that the same rules read it.
	native bool
}

// lose notes a loss in the columns that have it, if any do.
func (o *outcome) lose(r *history.Restored, what string, has func(column int) bool) {
	var names []string
	for column, f := range r.Columns {
		if has(column) {
			names = append(names, f.Label)
		}
	}
	if len(names) > 0 {
		o.losses = append(o.losses, what+": "+words.List(names))
	}
}

// loseMissing is for the formats that have one kind of nothing.
func (o *outcome) loseMissing(r *history.Restored, format string) {
	missing := func(column int) bool { return o.seen[column].has(record.Missing) }
	o.lose(r, format+" cannot tell a missing value from null, and has null for both in", missing)
	if slices.ContainsFunc(o.seen, func(s tagSet) bool { return s.has(record.Missing) }) {
		o.flags = append(o.flags, advice.Flag{Name: "missing-as-null"})
	}
}

func (o *outcome) advice(r *history.Restored) advice.Advice {
	var given advice.Advice
	for _, loss := range o.losses {
		given.Notes = append(given.Notes, advice.Cause{Kind: advice.CauseFormat, Dataset: r.Dataset.Label, Text: loss})
	}
	if o.altered || !r.Exact || o.native && len(o.flags)+len(o.losses) == 0 {
		return given
	}
	flags := slices.Concat(identityFlags(r), o.flags, o.typeFlags(r))
	var args advice.Command
	for _, f := range flags {
		args = append(args, f.Args()...)
	}
	given.Hints = []advice.Hint{{
		Kind: advice.HintReadBack, Dataset: r.Dataset.Label, Step: advice.CaptureWith, Flags: flags,
		Text: "to capture the file, or to compare it with a source of another kind, give " + args.String(),
	}}
	return given
}

// identityFlags returns the flags that give the file the dataset's key, order and names.
func identityFlags(r *history.Restored) []advice.Flag {
	flags := []advice.Flag{{Name: "profile", Value: "logical"}}
	var key []string
	for _, name := range r.Dataset.Key {
		if strings.ContainsAny(name, `,"`) || strings.HasPrefix(name, " ") { // a list of names is a line of CSV
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		key = append(key, name)
	}
	flags = append(flags, advice.Flag{Name: "key", Value: strings.Join(key, ",")})
	if r.Snapshot.Context.Mode == fingerprint.Ordered {
		flags = append(flags, advice.Flag{Name: "ordered"})
	}
	for _, f := range r.Columns {
		if !schema.SameName(f.Name, f.Label) {
			flags = append(flags, advice.Flag{Name: "rename", Value: f.Label + "=" + f.Name})
		}
	}
	return flags
}

// asJSON has the tags that JSON gives back by itself.
const asJSON = nothing | numbers | 1<<record.Text | 1<<record.Bool | 1<<record.Nested

// typeFlags declares each column whose type the file or the source does not tell.
func (o *outcome) typeFlags(r *history.Restored) []advice.Flag {
	var flags []advice.Flag
	for column, f := range r.Columns {
		family := o.seen[column].family(f)
		inSource, inFile := f.Column().Tag, o.readsAs(column)
		declared := schema.AppliedTo(f).Type
		switch {
		case declared != "":
		case inSource == record.Dynamic && inFile == record.Dynamic && o.seen[column]&^asJSON == 0:
			continue
		case inSource == record.Text && inFile == record.Text:
			continue
		case family == record.Nested:
			declared = "json"
		default:
			declared = family.String()
		}
		flags = append(flags, advice.Flag{Name: "type", Value: f.Label + "=" + declared})
	}
	return flags
}
