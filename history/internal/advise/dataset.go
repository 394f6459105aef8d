package advise

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

func (c *Comparison) adviseDataset(a Adviser, d *listing.Dataset) {
	c.adviseRecombined(a, d)
	c.adviseSelection(a, d)
	for _, side := range c.sides(d) {
		if side.dataset != nil {
			c.adviseReading(a, side)
		}
	}
	if d.Reason == compare.ReasonDiscoveryIncomplete && (d.Before == nil || d.After == nil) {
		a.Cause(advice.CauseNotListed, "Only one side has it, and a list of datasets is incomplete, so it may have been missed.")
	}
	c.adviseSchema(a, d)
	c.adviseProjection(a, d)
	if d.Before != nil && d.After != nil {
		c.adviseRecords(a, d)
		c.adviseFurther(a, d)
	}
}

// adviseRecombined tells of a change that none of the parts shows.
func (c *Comparison) adviseRecombined(a Adviser, d *listing.Dataset) {
	switch {
	case c.Availability == compare.Unavailable || d.Mismatch != compare.ReasonNone:
	case c.Artifact != nil && c.Artifact.Level == compare.Record:
		if c.Artifact.Status == compare.Changed && !hasChanges(c.Counts) {
			a.Cause(advice.CauseRecombined, "Its rows have the same values in each column, but in other combinations.")
		}
	case d.Status == compare.Changed && d.Records != nil && *d.Records == listing.Counts{compare.Same: d.Records[compare.Same]}:
		a.Cause(advice.CauseRecombined, "The dataset changed, though none of the records retained did.")
	}
}

// adviseReading tells what one side did not read of a dataset.
func (c *Comparison) adviseReading(a Adviser, side comparedSide) {
	d := side.dataset
	if c.Live {
		name := side.snapshot.ID
		if len(c.Datasets) > 1 {
			name += ", " + a.dataset
		}
		for _, note := range d.Notes {
			a.About("").Note(advice.CauseSourceNote, name+": "+note)
		}
	}
	showsAs := compare.Removed
	if side.before {
		showsAs = compare.Added
	}
	for _, note := range d.Skipped {
		a.Cause(advice.CauseSkippedRows, "%s %s. Such a row counts as absent, so it can show as %s.", side.name, note, showsAs)
	}
	if len(d.Absent) > 0 {
		a.Cause(advice.CauseAbsentColumns, "In %s, %s.", side.id, Absence(d))
	}
	switch failures := OwnFailures(d); {
	case len(failures) == 0:
		return
	case d.State == nil:
		a.Failures(side.name+" could not read it", failures)
	case !d.Complete:
		a.Failures(side.name+" read only part of it, so rows that it lacks are UNKNOWN", failures)
	default:
		a.Failures(side.name+" records a failure", failures)
	}
	c.adviseMending(a)
}

func (c *Comparison) adviseProjection(a Adviser, d *listing.Dataset) {
	switch p := d.Projected; {
	case p == nil:
	case !p.Possible:
		a.Cause(advice.CauseProjection, "It cannot be projected, because its values were not kept.")
		c.adviseKeepingValues(a, d, "capture with --key and --keep-values, so that later snapshots can be projected")
	case len(p.LeftOut) > 0:
		a.Cause(advice.CauseProjection, "Projection onto %s; left out: %s.", words.List(p.Columns), words.List(p.LeftOut))
	default:
		a.Cause(advice.CauseProjection, "Projection onto %s.", words.List(p.Columns))
	}
}

// adviseRecords tells why the records of a dataset that both sides have are not all compared.
func (c *Comparison) adviseRecords(a Adviser, d *listing.Dataset) {
	if c.Resolution <= compare.Dataset && len(c.Verdict.Lines()) == 0 {
		return
	}
	retained := min(d.Before.Retained, d.After.Retained)
	bothRead := d.Before.State != nil && d.After.State != nil
	switch {
	case d.Cause == compare.CauseKey:
		a.Cause(advice.CauseKey, "Its key changed from %s to %s, so its records cannot be paired.", words.List(d.Before.Key), words.List(d.After.Key))
		a.Hint(advice.Hint{Kind: advice.HintOneKey, Text: "capture both with the same --key", Step: advice.CaptureAlike, Flags: Flags("key")})
	case d.Cause == compare.CauseGeneration:
		a.Cause(advice.CauseGeneration, "Its records were numbered afresh after damage to the store, so they cannot be paired.")
		a.Hint(VerifyHint("pwhist verify names the damaged snapshots; compare two from one side of the damage"))
	case d.Mismatch == compare.ReasonNone && d.Records != nil && d.Records[compare.Incomparable] > 0:
		a.Cause(advice.CauseMoved, "In ordered mode a record that has moved cannot be compared, as after an insert.")
		a.Hint(advice.Hint{Kind: advice.HintUnordered, Text: "capture without --ordered to see which records changed", Step: advice.CaptureWithout, Flags: Flags("ordered")})
	case c.Availability == compare.Available && d.Status != compare.Same && d.Projected == nil && bothRead && retained < max(c.Resolution, compare.Record):
		who := "One side"
		if d.Before.Retained == d.After.Retained {
			who = "Both sides"
		}
		a.Cause(advice.CauseNotRetained, "%s retained only %s resolution.", who, retained)
	}
	for _, side := range c.sides(d) {
		if d.Status != compare.Same && side.dataset.RepeatedKeys > 0 && len(side.dataset.Failures) == 0 {
			a.Cause(advice.CauseRepeatedKeys, "In %s, %s.", side.snapshot.ID, Repeats(side.dataset))
		}
	}
}

// adviseFurther leads from a dataset that changed to the records that did.
func (c *Comparison) adviseFurther(a Adviser, d *listing.Dataset) {
	switch {
	case d.Status != compare.Changed:
	case c.Live:
		if slices.Equal(d.After.Key, []string{"*"}) {
			a.Hint(advice.Hint{
				Kind: advice.HintKey, Step: advice.AddFlags, Flags: Flags("key"), Further: true,
				Text: "whole rows were compared; with --key COLUMN, an edited row shows its old and new values",
			})
		}
	case c.Resolution > compare.Dataset || d.Projected != nil || c.Availability == compare.Unavailable:
	case c.Gated && c.verdictOf(d).Outcome == store.Pass && (c.Verdict.Outcome != store.Pass || c.Against != ""):
		// It would lead away from the datasets that did not pass, or end every quiet night's log.
	case c.Gated && c.verdictOf(d).Young:
	case c.DryRun:
	case min(d.Before.Retained, d.After.Retained) >= compare.Record:
		a.Run(advice.HintDrill, "to see the records", c.drillCommand(d.Label), true)
	default:
		side := c.sides(d)[1]
		if d.After.Retained >= compare.Record {
			side = c.sides(d)[0]
		}
		h := RetainHint(side.snapshot, side.dataset, compare.Record)
		if h.Kind != advice.HintNotThinned {
			h.Text = "to see which records change, capture with " + retainFlags(h)
		}
		h.Further = true
		a.Hint(h)
	}
}

// adviseSelection tells of a dataset that an evolving scope selected in different ways.
func (c *Comparison) adviseSelection(a Adviser, d *listing.Dataset) {
	switch {
	case d.Reason != compare.ReasonScopeMismatch:
	case d.Before == nil:
		a.Cause(advice.CauseSelection, "Its source, or the patterns that select it, are new, so it may have been there before.")
	case d.After == nil:
		a.Cause(advice.CauseSelection, "Its source is gone from the job, or has other patterns, so it may still be there.")
	default:
		a.Cause(advice.CauseSelection, "Its rows were selected by another filter or query, or by one that is not on record.")
	}
}

func hasChanges(c listing.Counts) bool {
	return c[compare.Changed]+c[compare.Added]+c[compare.Removed] > 0
}

// Repeats says in words which keys have several rows, or nothing if none has.
func Repeats(d *diff.Summary) string {
	rows := words.Count(d.RepeatedRows, "row")
	switch d.RepeatedKeys {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%s share the key %s", rows, d.RepeatedExample)
	}
	return fmt.Sprintf("%s repeat, over %s, such as %s", words.Count(d.RepeatedKeys, "key"), rows, d.RepeatedExample)
}

// Absence says in words which of the selected columns no row has.
func Absence(d *diff.Summary) string { return "no row has " + words.List(d.Absent) }
