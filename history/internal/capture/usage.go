package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/history/source"
)

// Usage finds the rules that no dataset had a use for. They are probably
// misspelled, and a misspelled mask or exclusion would store what it was meant to hide.
type Usage struct {
	// Matched has each column name in the rules, and whether any dataset has it.
	Matched map[string]bool
	Masked  []string
	// Optional has the excluded names that may have vanished, and Suspect those
	// that nearly match a column.
	Optional, Suspect []string
	// Columns are those of some dataset, as a hint.
	Columns []string
	// Keyless names a dataset that was to retain records and has no key.
	Keyless string
	Keyed   bool
	// UnknownColumns is true if some dataset's columns are not known.
	UnknownColumns bool
}

// noteUsage records which of a dataset's rules have found their column.
func (r *reader) noteUsage(t *pendingTable, header source.Header, shape *record.Schema) error {
	own := Usage{Matched: map[string]bool{}, Keyed: !t.Schema.KeyID.IsZero()}
	for _, name := range slices.Concat(t.rules.Exclude, slices.Sorted(maps.Keys(t.rules.Column))) {
		_, unmatched := slices.BinarySearch(shape.Unmatched(), name)
		masked := t.rules.Column[name].Mask
		if masked {
			own.Masked = append(own.Masked, name)
		}
		if !unmatched || masked {
			own.Matched[name] = !unmatched
			continue
		}
		near := slices.IndexFunc(header.Columns, func(c record.Column) bool { return record.NearMiss(name, c.Name) })
		switch isOwn := r.hasSeveral() && !r.paired && r.ownRule(t, func(rules Rules) bool { return rules.names(name) }); {
		case isOwn && near >= 0:
			return misfit{fmt.Errorf("there is no column %q; did you mean %q?", name, header.Columns[near].Name)}
		case isOwn:
			t.Notes = Union(t.Notes, []string{fmt.Sprintf("it has no column %q, so the rules for that were not used", name)})
			continue
		case near >= 0:
			own.Suspect = append(own.Suspect, name)
		case slices.Contains(t.rules.Exclude, name) && r.mayHaveVanished(name):
			own.Optional = append(own.Optional, name)
		}
		own.Matched[name] = false
	}
	if len(shape.Unmatched()) > 0 && len(unmatchedMasks(t.rules, shape)) == 0 {
		own.Columns = schema.Labels(t.Schema)
	}
	if !own.Keyed && (t.rules.KeepValues || t.rules.Resolution > compare.Dataset) {
		own.Keyless = t.Label
		t.Notes = append(t.Notes, "it has no key, so only its summary is retained")
	}
	r.found.Usage.Add(&own)
	return nil
}

func (r *reader) hasSeveral() bool { return len(r.pending) > 1 }

// mayHaveVanished reports whether an exclusion that matches nothing is no reason to stop.
func (r *reader) mayHaveVanished(column string) bool {
	return r.hasSeveral() && !r.paired || r.ExcludedBefore != nil && r.ExcludedBefore(column)
}

// ownRule reports whether any of the rules that are for t alone are such as has looks for.
func (r *reader) ownRule(t *pendingTable, has func(Rules) bool) bool {
	return slices.ContainsFunc(r.request.Datasets, func(d DatasetRules) bool {
		if !has(d.Rules) || !resolve.Selects(d.Match, t.Label) {
			return false
		}
		other := func(o *pendingTable) bool { return o.Label != t.Label && resolve.Selects(d.Match, o.Label) }
		return !slices.ContainsFunc(r.pending, other)
	})
}

// Add takes in the usage of more datasets.
func (u *Usage) Add(more *Usage) {
	u.Matched = mergeMaps(u.Matched, more.Matched, func(a, b bool) bool { return a || b })
	u.Masked = Union(u.Masked, more.Masked)
	u.Optional = Union(u.Optional, more.Optional)
	u.Suspect = Union(u.Suspect, more.Suspect)
	u.Keyed = u.Keyed || more.Keyed
	u.UnknownColumns = u.UnknownColumns || more.UnknownColumns
	u.Keyless = cmp.Or(u.Keyless, more.Keyless)
	if u.Columns == nil {
		u.Columns = more.Columns
	}
}

// Check judges the usage of all the datasets, of which listed says that none is missing.
func (u *Usage) Check(listed bool) error {
	sure := listed && !u.UnknownColumns
	if u.Keyless != "" && !u.Keyed && sure {
		return errkind.Invalid("%s has no key, so its records cannot be retained; name one with --key, or use --key '*' for the whole row", u.Keyless)
	}
	if err := u.strayMask(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(u.Matched)) {
		switch {
		case u.Matched[name] || !sure || u.excuses(name):
		case u.Columns == nil:
			return errkind.Invalid("there is no column %q", name)
		default:
			return errkind.Invalid("there is no column %q; there are %s", name, words.List(u.Columns))
		}
	}
	return nil
}

func (u *Usage) excuses(name string) bool {
	return slices.Contains(u.Optional, name) && !slices.Contains(u.Suspect, name)
}

// CheckUsage judges the usage of a whole reading, and notes the exclusions that had no use.
func (r *Reading) CheckUsage() error {
	for _, name := range r.Usage.Optional {
		if !r.Usage.Matched[name] && !r.Usage.UnknownColumns {
			r.Notes = append(r.Notes, fmt.Sprintf("no dataset has the excluded column %q", name))
		}
	}
	return r.Usage.Check(r.Listed)
}

// checkMatches finds the rules that are for no dataset. It may have been dropped,
// which is worth a snapshot, unless the rules were to mask something.
func (r *reader) checkMatches() error {
	for _, d := range r.request.Datasets {
		matches := func(t *Table) bool { return resolve.Selects(d.Match, t.Label) }
		if !r.found.Listed || slices.ContainsFunc(r.found.Tables, matches) || slices.Contains(r.found.Containers, d.Match) {
			continue
		}
		if d.Masks() {
			return errkind.Invalid("no dataset matches %q, which has columns to mask", d.Match)
		}
		r.found.Notes = append(r.found.Notes, fmt.Sprintf("no dataset matches %q, so its rules were not used", d.Match))
	}
	return nil
}
