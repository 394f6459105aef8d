package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

// Rules say how a dataset is identified, normalized and retained.
type Rules struct {
	// Key lists the columns that identify a record, or is {"*"} for the whole row.
	// The default is the source's own key, if it has one.
	Key []string `json:"key,omitempty"`
	// Resolution is the finest level to retain. The default is Record with a key,
	// and Dataset without.
	Resolution compare.Level `json:"resolution,omitempty"`
	// KeepValues retains the values themselves, where Value alone retains their digests.
	KeepValues bool `json:"keep_values,omitempty"`
	// Columns, Exclude, Rename and Column are as in [record.Rules].
	Columns []string               `json:"columns,omitempty"`
	Exclude []string               `json:"exclude,omitempty"`
	Rename  map[string]string      `json:"rename,omitempty"`
	Column  map[string]record.Rule `json:"column,omitempty"`
}

// DatasetRules are rules for some datasets. Their key, resolution and columns
// replace those given before, and the rest add to them.
type DatasetRules struct {
	// Match is the name of a dataset or a source, or a glob over datasets' names.
	Match string `json:"match"`
	Rules
}

// Matches reports whether the rules are for the dataset with the given name.
func (d *DatasetRules) Matches(label string) bool {
	ok, _ := doublestar.Match(d.Match, label) // a malformed glob can still be a name
	return ok || d.Match == label || strings.HasPrefix(label, d.Match+"/")
}

func (r Rules) with(more Rules) Rules {
	if len(more.Key) > 0 {
		r.Key = more.Key
	}
	if len(more.Columns) > 0 {
		r.Columns = more.Columns
	}
	if more.Resolution != 0 || more.KeepValues {
		r.Resolution, r.KeepValues = more.Resolution, more.KeepValues
	}
	r.Exclude = slices.Concat(r.Exclude, more.Exclude)
	r.Rename = mergeMaps(r.Rename, more.Rename, func(_, later string) string { return later })
	r.Column = mergeMaps(r.Column, more.Column, func(earlier, later record.Rule) record.Rule {
		return record.Rule{
			Type: cmp.Or(later.Type, earlier.Type), Round: cmp.Or(later.Round, earlier.Round),
			Precision: cmp.Or(later.Precision, earlier.Precision),
			Trim:      earlier.Trim || later.Trim, Fold: earlier.Fold || later.Fold, Mask: earlier.Mask || later.Mask,
		}
	})
	return r
}

func mergeMaps[V any](earlier, later map[string]V, merge func(earlier, later V) V) map[string]V {
	merged := make(map[string]V, len(earlier)+len(later))
	maps.Copy(merged, earlier)
	for name, v := range later {
		merged[name] = merge(merged[name], v)
	}
	return merged
}

func (r *Rules) masks() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Column)), func(rule record.Rule) bool { return rule.Mask })
}

// retained returns the resolution to retain for a dataset that has a key.
func (r *Rules) retained() compare.Level {
	if r.KeepValues {
		return compare.Value
	}
	return cmp.Or(r.Resolution, compare.Record)
}

// retainedUnseen is retained for a dataset whose columns, and so whose own key, are not known.
func (r *Rules) retainedUnseen() compare.Level {
	if len(r.Key) == 0 && !r.KeepValues && r.Resolution == 0 {
		return compare.Dataset
	}
	return r.retained()
}
