package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

// An Explanation says in plain words why an answer is not a plain one, and what
// to try next. Its texts are not yet made safe.
type Explanation struct{ Causes, Next []string }

func (x *Explanation) cause(format string, args ...any) {
	x.Causes = append(x.Causes, fmt.Sprintf(format, args...))
}

func (x *Explanation) try(format string, args ...any) {
	if next := fmt.Sprintf(format, args...); !slices.Contains(x.Next, next) {
		x.Next = append(x.Next, next)
	}
}

// Explain covers what concerns a comparison as a whole. Live says that its sides
// are sources, not snapshots.
func Explain(c *history.Comparison, live bool) (x Explanation) {
	before, after := c.Before.Context, c.After.Context
	if !live && c.Before.ID() == c.After.ID() && before.Namespace == after.Namespace {
		x.cause("Both sides are the same snapshot, so this says nothing about change.")
	}
	switch c.Reason {
	case compare.ReasonNamespaceMismatch:
		x.cause("The snapshots are in different namespaces, %s and %s, so their IDs do not mean the same.", before.Namespace, after.Namespace)
		x.try("name two snapshots of one namespace; pwhist log lists them")
	case compare.ReasonScopeMismatch:
		x.cause("The snapshots cover different scopes, %s and %s: their sources had other names, patterns or filters.", before.Scope, after.Scope)
		x.try("capture both under one name, as in NAME=SOURCE, and with the same selection")
	case compare.ReasonAlgorithmUnsupported:
		x.cause("A snapshot was fingerprinted with an algorithm that this pwhist does not know.")
		x.try("capture both with this pwhist, or compare them with the program that made them")
	case compare.ReasonProfileUnsupported:
		x.cause("A snapshot's values were normalized under a profile that this pwhist does not know.")
		x.try("capture both with this pwhist, or compare them with the program that made them")
	case compare.ReasonProfileMismatch:
		x.cause("One snapshot was captured under the strict profile, and the other under the logical one.")
		x.try("capture both with the same --profile")
	case compare.ReasonModeMismatch:
		x.cause("Only one of the snapshots was captured with --ordered (%s and %s).", before.Mode, after.Mode)
		x.try("capture both with --ordered, or both without")
	case compare.ReasonSchemaMismatch:
		if c.After.Imported {
			x.cause("The snapshots have different schemas or keys.")
			x.try("have their producer write both under one schema")
		}
	case compare.ReasonSelectionUnavailable:
		x.unknownArtifact(c)
	case compare.ReasonResolutionUnavailable:
		x.coarse(c)
	}
	for _, s := range []*history.Snapshot{&c.Before, &c.After} {
		x.ownFailures(c, s, live)
	}
	return x
}

func (x *Explanation) unknownArtifact(c *history.Comparison) {
	if c.Resolution == compare.Value && len(c.Datasets) == 1 && c.Datasets[0].Label != "" {
		x.cause("Neither snapshot holds it.")
		x.try("to list the records: pwhist drill %s %s %s --all", Shell(c.Datasets[0].Label), Shell(c.Before.ID()), Shell(c.After.ID()))
		return
	}
	var names []string
	for _, d := range c.Datasets {
		names = append(names, d.Label)
	}
	if x.cause("Neither snapshot holds it."); len(names) > 0 {
		x.cause("They hold: %s.", list(names))
	}
	x.try("pwhist show %s lists the datasets", Shell(c.After.ID()))
}

func (x *Explanation) coarse(c *history.Comparison) {
	for i, s := range []*history.Snapshot{&c.Before, &c.After} {
		retained := s.Context.Retained
		if len(c.Datasets) == 1 {
			side := [2]*history.Dataset{c.Datasets[0].Before, c.Datasets[0].After}[i]
			if side == nil {
				continue
			}
			retained = side.Retained
		}
		if retained < c.Resolution {
			x.cause("Snapshot %s retained only %s resolution, and this needs %s resolution.", s.ID(), retained, c.Resolution)
		}
	}
	if c.Resolution == compare.Value {
		x.try("capture with --key and --keep-values from now on; past detail cannot be had again")
	} else {
		x.try("capture with --key COLUMN from now on; past detail cannot be had again")
	}
}

// ownFailures tells of the failures that no dataset of the comparison claims.
func (x *Explanation) ownFailures(c *history.Comparison, s *history.Snapshot, live bool) {
	if c.Artifact != nil && c.Artifact.Level != compare.Container && c.Reason != compare.ReasonCaptureIncomplete &&
		c.Reason != compare.ReasonDiscoveryIncomplete && !slices.ContainsFunc(c.Datasets, unexplained) {
		return
	}
	claimed := map[string]bool{}
	incomplete := false
	for _, d := range c.Datasets {
		side := d.After
		if s == &c.Before {
			side = d.Before
		}
		if side != nil {
			incomplete = incomplete || !side.Complete
			for _, failure := range side.Failures {
				claimed[failure] = true
			}
		}
	}
	failures := slices.DeleteFunc(slices.Clone(s.Context.Failures), func(f string) bool { return claimed[f] })
	switch {
	case len(failures) > 0:
		x.failures(sideName(s, live)+" could not read everything", failures)
	case !s.Context.DiscoveryComplete && !incomplete && c.Artifact == nil:
		x.cause("%s does not claim to list everything, so what it lacks is UNKNOWN.", sideName(s, live))
	default:
		return
	}
	x.mend(c, live)
}

// sideName opens a sentence about one side.
func sideName(s *history.Snapshot, live bool) string {
	if live {
		return "The " + s.ID() + " side"
	}
	return "Snapshot " + s.ID()
}

// skippedRows returns the notes that tell of rows that --ragged skip left out.
func skippedRows(d *history.Dataset) []string {
	if d == nil {
		return nil
	}
	return d.Skipped
}

func unexplained(d history.DatasetChange) bool {
	return d.Status == compare.Unknown && len(cmp.Or(d.After, d.Before).Failures) == 0
}

func (x *Explanation) failures(what string, failures []string) {
	const most = 5
	x.cause("%s:", what)
	for _, failure := range failures[:min(len(failures), most)] {
		x.cause("- %s", failure)
	}
	if len(failures) > most {
		x.cause("- and more")
	}
}

func (x *Explanation) mend(c *history.Comparison, live bool) {
	switch {
	case live:
		x.try("mend the source and compare again")
	case c.After.Complete():
		x.try("compare with an earlier snapshot that is complete: pwhist log lists them, and capture --diff takes --against last-complete")
	default:
		x.try("mend the source and capture again, or compare two complete snapshots")
	}
}

// ExplainDataset covers one dataset of a comparison.
func ExplainDataset(c *history.Comparison, d *history.DatasetChange, live bool) (x Explanation) {
	for i, side := range []*history.Dataset{d.Before, d.After} {
		name := sideName([2]*history.Snapshot{&c.Before, &c.After}[i], live)
		for _, note := range skippedRows(side) {
			x.cause("%s %s. Such a row counts as absent, so it can show as %s.", name, note, [2]compare.Status{compare.Added, compare.Removed}[i])
		}
		if side == nil || len(side.Failures) == 0 {
			continue
		}
		failures := slices.Clone(side.Failures)
		for i := range failures {
			failures[i] = strings.TrimPrefix(failures[i], d.Label+": ")
		}
		switch {
		case side.State == nil:
			x.failures(name+" could not read it", failures)
		case !side.Complete:
			x.failures(name+" read only part of it, so rows that it lacks are UNKNOWN", failures)
		default:
			x.failures(name+" records a failure", failures)
		}
		x.mend(c, live)
	}
	if d.Reason == compare.ReasonDiscoveryIncomplete && (d.Before == nil || d.After == nil) {
		x.cause("Only one side has it, and a list of datasets is incomplete, so it may have been missed.")
	}
	x.schema(c, d, live)
	x.projection(d)
	x.records(c, d)
	return x
}

// SchemaLines describes a change of schema.
func SchemaLines(s *history.SchemaChange) (lines []string) {
	for _, r := range s.Renamed {
		lines = append(lines, fmt.Sprintf("column probably renamed: %s -> %s", r.Before, r.After))
	}
	if len(s.Added) > 0 {
		lines = append(lines, "columns added: "+list(s.Added))
	}
	if len(s.Removed) > 0 {
		lines = append(lines, "columns removed: "+list(s.Removed))
	}
	for _, r := range s.Retyped {
		if strings.Contains(r.Before, "mask=") && strings.Contains(r.After, "mask=") && maskOf(r.Before) != maskOf(r.After) {
			lines = append(lines, "column masked under another secret: "+r.Column)
		} else {
			lines = append(lines, fmt.Sprintf("column retyped: %s, %s -> %s", r.Column, r.Before, r.After))
		}
	}
	return append(lines, s.Other...)
}

func maskOf(rules string) string {
	_, rest, _ := strings.Cut(rules, "mask=")
	id, _, _ := strings.Cut(rest, ",")
	return id
}

func (x *Explanation) schema(c *history.Comparison, d *history.DatasetChange, live bool) {
	if d.Schema == nil {
		return
	}
	if d.Status == compare.Incomparable {
		x.cause("Its schema changed, so its rows cannot be compared:")
	} else {
		x.cause("Its schema changed:")
	}
	for _, line := range SchemaLines(d.Schema) {
		x.cause("- %s", line)
	}
	if d.Status != compare.Incomparable {
		return
	}
	var flags string
	for _, r := range d.Schema.Renamed {
		flags += " --rename " + Shell(r.After+"="+r.Before)
	}
	narrower := len(d.Schema.Added)+len(d.Schema.Removed)+len(d.Schema.Retyped) > 0
	switch {
	case !live:
	case len(d.Schema.Retyped) > 0:
		x.retyped(c, d.Schema.Retyped)
	case flags != "" && !slices.ContainsFunc(d.Schema.Renamed, func(r history.Renaming) bool {
		return !strings.EqualFold(strings.TrimSpace(r.Before), strings.TrimSpace(r.After))
	}):
		x.try("to ignore case and surrounding space in the names of columns, add --profile logical")
	}
	switch kept := live || d.Before.KeptValues && d.After.KeptValues; {
	case slices.ContainsFunc(d.Schema.Other, func(s string) bool { return strings.HasPrefix(s, "spellings") }):
		x.try("read both with the same --null and --ragged, or under --profile logical")
	case kept && d.Projected != nil: // whoever asked for a projection knows of --common-columns
	case kept && (narrower || flags == ""):
		x.try("to compare the columns that they share, add%s --common-columns", flags)
	case kept:
		x.try("if only the name changed, add%s", flags)
	case flags != "" && !narrower:
		x.try("if only the name changed, capture again with%s", flags)
		fallthrough
	default:
		x.try("capture with --key and --keep-values, and the next change of schema can be bridged with --common-columns")
	}
}

// retyped proposes, for each column that is text or dynamic on one side, the other side's type.
func (x *Explanation) retyped(c *history.Comparison, columns []history.Retyping) {
	declared := map[string]string{
		"number": "number", "integer": "number", "decimal": "number", "float": "number", "bool": "bool", "date": "date",
		"time": "time", "timestamp": "timestamp", "instant": "instant", "uuid": "uuid", "nested": "json", "bytes": "bytes",
	}
	var flags string
	if profile, _ := record.ProfileOf(c.After.Context.ProfileID); profile != record.Logical {
		flags = " --profile logical"
	}
	var open []string
	for _, r := range columns {
		a, _, _ := strings.Cut(r.Before, " ")
		b, _, _ := strings.Cut(r.After, " ")
		switch as := cmp.Or(declared[a], declared[b]); {
		case as != "" && (declared[a] == "" || declared[b] == ""):
			flags += " --type " + Shell(r.Column+"="+as)
		case as == "" && a != b || declared[a] != declared[b]:
			open = append(open, r.Column)
		}
	}
	if flags != "" {
		x.try("to compare by meaning, add%s", flags)
	}
	if len(open) > 0 {
		x.try("declare a type, as in --type COLUMN=text or COLUMN=number, for each of %s", list(open))
	}
}

func (x *Explanation) projection(d *history.DatasetChange) {
	switch p := d.Projected; {
	case p == nil:
	case !p.Possible:
		x.cause("It cannot be projected, because its values were not kept.")
		x.try("capture with --key and --keep-values, so that later snapshots can be projected")
	case len(p.LeftOut) > 0:
		x.cause("Projection onto %s; left out: %s.", list(p.Columns), list(p.LeftOut))
	default:
		x.cause("Projection onto %s.", list(p.Columns))
	}
}

func (x *Explanation) records(c *history.Comparison, d *history.DatasetChange) {
	if d.Before == nil || d.After == nil {
		return
	}
	finer := c.Resolution > compare.Dataset || len(c.Findings) > 0
	switch {
	case !finer:
	case d.Cause == compare.CauseKey:
		x.cause("Its key changed from %s to %s, so its records cannot be paired.", list(d.Before.Key), list(d.After.Key))
		x.try("capture both with the same --key")
	case d.Cause == compare.CauseGeneration:
		x.cause("Its records were numbered afresh after damage to the store, so they cannot be paired.")
		x.try("pwhist verify names the damaged snapshots; compare two from one side of the damage")
	case d.Mismatch == compare.ReasonNone && d.Records != nil && d.Records[compare.Incomparable] > 0:
		x.cause("In ordered mode a record that has moved cannot be compared, as after an insert.")
		x.try("capture without --ordered to see which records changed")
	case c.Availability == compare.Available && d.Status != compare.Same && d.Projected == nil &&
		d.Before.State != nil && d.After.State != nil && min(d.Before.Retained, d.After.Retained) < max(c.Resolution, compare.Record):
		who := "One side"
		if d.Before.Retained == d.After.Retained {
			who = "Both sides"
		}
		x.cause("%s retained only %s resolution.", who, min(d.Before.Retained, d.After.Retained))
	}
	if d.Status == compare.Same {
		return
	}
	for i, side := range []*history.Dataset{d.Before, d.After} {
		name := [2]string{c.Before.ID(), c.After.ID()}[i]
		if side.RepeatedKeys > 0 && finer && len(side.Failures) == 0 {
			x.cause("In %s, %s.", name, repeats(side))
		}
	}
}

func repeats(d *history.Dataset) string {
	if d.RepeatedKeys == 1 {
		return fmt.Sprintf("%s share the key %s", Count(d.RepeatedRows, "row"), d.RepeatedExample)
	}
	return fmt.Sprintf("%s repeat, over %s, such as %s", Count(d.RepeatedKeys, "key"), Count(d.RepeatedRows, "row"), d.RepeatedExample)
}
