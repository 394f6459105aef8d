package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// usage finds the rules that no dataset had a use for. They are probably
// misspelled, and a misspelled mask or exclusion would store what it was meant to hide.
type usage struct {
	// Matched has each column name in the rules, and whether any dataset has it.
	Matched map[string]bool `json:"matched,omitempty"`
	Masked  []string        `json:"masked,omitempty"`
	// Columns are those of some dataset, as a hint.
	Columns []string `json:"columns,omitempty"`
	// Keyless names a dataset that was to retain records and has no key.
	Keyless string `json:"keyless,omitempty"`
	Keyed   bool   `json:"keyed,omitempty"`
	// Blind is true if some dataset's columns are not known.
	Blind bool `json:"blind,omitempty"`
}

func (u *usage) note(t *pendingTable, schema *record.Schema) {
	one := usage{Matched: map[string]bool{}, Keyed: !t.Schema.KeyID.IsZero()}
	for _, name := range slices.Concat(t.rules.Exclude, slices.Collect(maps.Keys(t.rules.Column))) {
		if one.Matched[name] = !slices.Contains(schema.Unmatched(), name); t.rules.Column[name].Mask {
			one.Masked = append(one.Masked, name)
		}
	}
	if len(schema.Unmatched()) > 0 {
		one.Columns = labelsOf(t.Schema)
	}
	if !one.Keyed && (t.rules.KeepValues || t.rules.Resolution > compare.Dataset) {
		one.Keyless, t.Notes = t.Label, append(t.Notes, "it has no key, so only its summary is retained")
	}
	u.add(&one)
}

func (u *usage) add(more *usage) {
	u.Matched = mergeMaps(u.Matched, more.Matched, func(a, b bool) bool { return a || b })
	u.Masked, u.Keyed, u.Blind = union(u.Masked, more.Masked), u.Keyed || more.Keyed, u.Blind || more.Blind
	if u.Columns == nil {
		u.Columns = more.Columns
	}
	if u.Keyless == "" {
		u.Keyless = more.Keyless
	}
}

// check judges the usage of all the datasets, of which listed says that none is missing.
func (u *usage) check(listed bool) error {
	sure := listed && !u.Blind
	if u.Keyless != "" && !u.Keyed && sure {
		return invalid("%s has no key, so its records cannot be retained; name one with --key, or use --key '*' for the whole row", u.Keyless)
	}
	for _, name := range slices.Sorted(maps.Keys(u.Matched)) {
		if !u.Matched[name] && (sure || slices.Contains(u.Masked, name)) {
			return invalid("there is no column %q; there are %s", name, someOf(u.Columns))
		}
	}
	return nil
}

// checkMatches finds the rules that are for no dataset. It may have been dropped,
// which is worth a snapshot, unless the rules were to mask something.
func (r *reader) checkMatches() error {
	for _, d := range r.request.Datasets {
		matches := func(t *table) bool { return d.Matches(t.Label) }
		if !r.found.Listed || slices.ContainsFunc(r.found.Tables, matches) || slices.Contains(r.found.Containers, d.Match) {
			continue
		}
		if d.masks() {
			return invalid("no dataset matches %q, which has columns to mask", d.Match)
		}
		r.found.Notes = append(r.found.Notes, fmt.Sprintf("no dataset matches %q, so its rules were not used", d.Match))
	}
	return nil
}

// checkOwnMasks refuses a mask that was given for this very dataset and fits none
// of its columns. That another dataset has such a column is no excuse.
func (r *reader) checkOwnMasks(t *pendingTable, schema *record.Schema) error {
	for _, d := range r.request.Datasets {
		for _, name := range schema.Unmatched() {
			if d.Match == t.Label && d.Column[name].Mask {
				return invalid("%s has no column %q to mask; there are %s", t.Label, name, someOf(labelsOf(t.Schema)))
			}
		}
	}
	return nil
}

// strayMask returns an error for a mask that has fitted no column so far.
func (u *usage) strayMask() error {
	masks := usage{Matched: u.Matched, Masked: u.Masked, Columns: u.Columns}
	return masks.check(false)
}

// confirmMasks looks at the columns of the datasets that other parts read, until
// every mask has fitted one. A part must not carry off what a misspelled mask was for.
func (r *reader) confirmMasks() error {
	for _, t := range r.pending {
		if t.Mine || r.found.Usage.strayMask() == nil {
			continue
		}
		opened, err := t.source.Open(r.ctx, source.ReadOptions{Ordered: r.request.Ordered, TempDir: r.opts.TempDir})
		if err != nil {
			continue // the part that reads it records that
		}
		other := &pendingTable{table: &table{Dataset: new(*t.Dataset)}, rules: t.rules, reader: opened}
		_, _ = r.schema(other, opened.Header()) // only its note of the columns is wanted
		other.close()
	}
	return cmp.Or(r.ctx.Err(), r.found.Usage.strayMask())
}
