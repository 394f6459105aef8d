package advise

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/bridge"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// A sharedColumn is a column that both sides of a live comparison have.
type sharedColumn struct {
	// name finds it on both.
	name          string
	before, after bridge.Side
	// changed is true if some of its values are known to differ, and inKey if it
	// helps to identify a record.
	changed, inKey bool
}

// sharedColumns returns them in the new side's order. Names are matched as under
// the logical profile, which the advice leads to.
func (c *Comparison) sharedColumns(d *listing.Dataset) (shared []sharedColumn) {
	if d.Before == nil || d.After == nil {
		return nil
	}
	sides := c.columns[d.Label]
	before := map[string]int{}
	for i, f := range d.Before.Fields {
		before[looseName(f.Name)] = i
	}
	order := make([]int, len(d.After.Fields))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(d.After.Fields[a].Source, d.After.Fields[b].Source) })
	for _, i := range order {
		f := d.After.Fields[i]
		was, found := before[looseName(f.Name)]
		if !found || was >= len(sides[0]) || i >= len(sides[1]) {
			continue
		}
		column := sharedColumn{name: f.Name, before: sides[0][was], after: sides[1][i]}
		if looseName(f.Label) == looseName(f.Name) {
			column.name = f.Label
		}
		is := func(name string) bool { return name == f.Label || name == f.Name }
		column.inKey = slices.Equal(d.After.Key, []string{"*"}) || slices.ContainsFunc(d.After.Key, is)
		column.changed = slices.ContainsFunc(d.Columns, func(n listing.ColumnCount) bool { return is(n.Column) })
		shared = append(shared, column)
	}
	return shared
}

func (c *Comparison) sharesAllColumns(d *listing.Dataset) bool {
	return len(c.sharedColumns(d)) == max(len(d.Before.Fields), len(d.After.Fields))
}

// looseName is equal for all names that a rule for one of them could match.
func looseName(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "")) }

// mayDiffer reports whether a rule for a column could change a dataset's answer.
// Where records went unpaired, nothing is known of their other columns.
func mayDiffer(d *listing.Dataset, column sharedColumn, keyNeedsRule bool) bool {
	switch {
	case d.Status == compare.Same:
		return false
	case d.Records == nil || d.Mismatch != compare.ReasonNone || column.changed:
		return true
	}
	unpaired := d.Records[compare.Added] > 0 && d.Records[compare.Removed] > 0
	uncounted := d.Records[compare.Changed] > 0 && len(d.Columns) == 0
	return keyNeedsRule && unpaired || uncounted
}

// ProposedRules returns those of [advice.HintByMeaning].
func (c *Comparison) ProposedRules() (proposed []capture.DatasetRules) {
	set, _ := c.bridges()
	for _, r := range set.rules {
		rule := record.Rule{Trim: r.flag == "trim"}
		if r.flag == "type" {
			rule.Type, _ = record.ParseType(r.value) // package bridge names only valid types
		}
		rules := capture.Rules{Column: map[string]record.Rule{r.column: rule}}
		proposed = append(proposed, capture.DatasetRules{Match: capture.Literal(r.dataset), Rules: rules})
	}
	return proposed
}

// bridges returns the rules that the datasets need, and the columns for which none is known.
func (c *Comparison) bridges() (rules ruleSet, undecided []string) {
	for i := range c.Datasets {
		d := &c.Datasets[i]
		columns := c.sharedColumns(d)
		keyNeedsRule := slices.ContainsFunc(columns, func(column sharedColumn) bool {
			return column.inKey && bridge.Between(column.before, column.after) != bridge.Rule{}
		})
		for _, column := range columns {
			if !mayDiffer(d, column, keyNeedsRule) {
				continue
			}
			rule := bridge.Between(column.before, column.after)
			if rule.Type != "" {
				rules.add(d, column.name, "type", rule.Type)
			}
			if rule.Trim {
				rules.add(d, column.name, "trim", "")
			}
			if rule.Undecided && !slices.Contains(undecided, column.name) {
				undecided = append(undecided, column.name)
			}
		}
	}
	return rules, undecided
}

// adviseTypes proposes all those rules in one hint.
func (c *Comparison) adviseTypes(a Adviser) {
	rules, undecided := c.bridges()
	retyped := slices.ContainsFunc(c.Datasets, func(d listing.Dataset) bool {
		return d.Status == compare.Incomparable && differInType(schemaChange(&d))
	})
	flags := rules.flags(c.Datasets)
	if !c.isLogical() && (retyped || len(flags) > 0) {
		flags = slices.Insert(flags, 0, logicalFlag)
	}
	purpose := "to compare by meaning"
	if rules.has("type", bridge.TypeUTC) {
		purpose += ", with times that have no zone taken as UTC"
	}
	if len(flags) > 0 {
		a.AddFlags(advice.HintByMeaning, purpose, flags...)
	} else {
		c.adviseRounding(a)
	}
	if len(undecided) > 0 {
		a.Hint(advice.Hint{
			Kind: advice.HintDeclareType, Step: advice.AddFlags, Flags: Flags("type"),
			Text: "declare a type, as in --type COLUMN=text or COLUMN=number, for each of " + words.List(undecided),
		})
	}
}

func (c *Comparison) isLogical() bool { return c.After.Context.ProfileID == record.Logical.ID() }

// differInType also counts columns whose names differ in case, as their types then go uncompared.
func differInType(s *schema.Change) bool {
	if s == nil {
		return false
	}
	respelt := func(added string) bool {
		return slices.ContainsFunc(s.Removed, func(removed string) bool { return schema.SameName(added, removed) })
	}
	return len(s.Retyped) > 0 || slices.ContainsFunc(s.Added, respelt)
}

// adviseRounding is a hint of its own, since its rules hide data that was lost.
func (c *Comparison) adviseRounding(a Adviser) {
	var rules ruleSet
	for i := range c.Datasets {
		d := &c.Datasets[i]
		for _, column := range c.sharedColumns(d) {
			if d.Status != compare.Changed || !mayDiffer(d, column, column.inKey) {
				continue
			}
			loss := bridge.Lost(column.before, column.after)
			if loss.Precision != 0 {
				rules.add(d, column.name, "precision", strings.Replace(loss.Precision.String(), "µ", "u", 1))
			}
			if loss.Places != nil {
				rules.add(d, column.name, "round", strconv.Itoa(*loss.Places))
			}
		}
	}
	if flags := rules.flags(c.Datasets); len(flags) > 0 && c.isLogical() {
		a.AddFlags(advice.HintCoarser, "one side holds fewer digits than the other; if their loss does not matter", flags...)
	}
}

// A ruleSet gathers the flags for the columns of several datasets.
type ruleSet struct{ rules []columnFlag }

type columnFlag struct {
	dataset, column string
	// flag is the flag's name, and value what follows the column's, if anything.
	flag, value string
}

func (s *ruleSet) add(d *listing.Dataset, column, flag, value string) {
	s.rules = append(s.rules, columnFlag{d.Label, column, flag, value})
}

func (s *ruleSet) has(flag, value string) bool {
	return slices.ContainsFunc(s.rules, func(r columnFlag) bool { return r.flag == flag && r.value == value })
}

// flags names a dataset only where another has such a column and needs something else.
func (s *ruleSet) flags(datasets []listing.Dataset) (flags []advice.Flag) {
	having := map[string]int{}
	unknown := false
	for _, d := range datasets {
		names := map[string]bool{}
		for _, side := range []*diff.Summary{d.Before, d.After} {
			if side == nil {
				continue
			}
			unknown = unknown || len(side.Fields) == 0
			for _, f := range side.Fields {
				names[looseName(f.Name)] = true
				names[looseName(f.Label)] = true
			}
		}
		for name := range names {
			having[name]++
		}
	}
	everywhere := func(r columnFlag) columnFlag { return columnFlag{"", looseName(r.column), r.flag, r.value} }
	needing := map[columnFlag]int{}
	for _, r := range s.rules {
		needing[everywhere(r)]++
	}
	given := map[columnFlag]bool{}
	for _, r := range s.rules {
		shared := everywhere(r)
		if unknown || needing[shared] < having[shared.column] {
			flags = append(flags, r.spell(datasetPattern(r.dataset)+"="))
		} else if !given[shared] {
			given[shared] = true
			flags = append(flags, r.spell(""))
		}
	}
	return flags
}

func (r columnFlag) spell(prefix string) advice.Flag {
	switch {
	case r.value != "":
		return advice.Flag{Name: r.flag, Value: prefix + r.column + "=" + r.value}
	case strings.ContainsAny(r.column, `,"`): // the flag takes a list
		return advice.Flag{Name: r.flag, Value: prefix + `"` + strings.ReplaceAll(r.column, `"`, `""`) + `"`}
	}
	return advice.Flag{Name: r.flag, Value: prefix + r.column}
}

// datasetPattern spells a label for the start of a flag's value, which = ends.
func datasetPattern(label string) string { return strings.ReplaceAll(capture.Literal(label), "=", "?") }
