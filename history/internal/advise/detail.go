package advise

import (
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/store"
)

// RetainHint says how to have a level of detail that a snapshot lacks. Its text
// is left to the caller, unless no flag would help. The dataset may be nil.
func RetainHint(s *store.Manifest, d *diff.Summary, level compare.Level) advice.Hint {
	switch {
	case s.Thinned != 0 && s.Thinned < level:
		return advice.Hint{
			Kind: advice.HintNotThinned, Step: advice.RunCommand, Command: advice.Command{"pwhist", "log"},
			Text: "forget --thin-to removed that detail for good; pwhist log says what each snapshot retains",
		}
	case level == compare.Value:
		return advice.Hint{Kind: advice.HintKeepValues, Step: advice.CaptureWith, Flags: Flags("key", "keep-values")}
	case d != nil && len(d.Key) > 0:
		return advice.Hint{Kind: advice.HintResolution, Step: advice.CaptureWith, Flags: []advice.Flag{{Name: "resolution", Value: "record"}}}
	}
	return advice.Hint{Kind: advice.HintKey, Step: advice.CaptureWith, Flags: Flags("key")}
}

// retainFlags spells the flags of a hint from RetainHint.
func retainFlags(h advice.Hint) string {
	switch h.Kind {
	case advice.HintKeepValues:
		return "--key and --keep-values"
	case advice.HintKey:
		return "--key COLUMN"
	}
	return spellFlags(h.Flags)
}

// adviseCoarse tells which side lacks the resolution that was asked for.
func (c *Comparison) adviseCoarse(a Adviser) {
	var only *listing.Dataset
	if len(c.Datasets) == 1 {
		only = &c.Datasets[0]
	}
	for _, side := range c.sides(only) {
		retained := side.snapshot.Context.Retained
		if only != nil {
			if side.dataset == nil {
				continue
			}
			retained = side.dataset.Retained
		}
		if retained >= c.Resolution {
			continue
		}
		a.Cause(advice.CauseNotRetained, "Snapshot %s retained only %s resolution, and this needs %s resolution.", side.snapshot.ID, retained, c.Resolution)
		h := RetainHint(side.snapshot, side.dataset, c.Resolution)
		if h.Kind != advice.HintNotThinned {
			h.Text = "capture with " + retainFlags(h) + " from now on; past detail cannot be had again"
		}
		a.Hint(h)
	}
}

// adviseKeepingValues proposes --keep-values, unless it is thinning that took them.
func (c *Comparison) adviseKeepingValues(a Adviser, d *listing.Dataset, text string) {
	for _, side := range c.sides(d) {
		if side.dataset != nil && side.dataset.KeptValues {
			continue
		}
		h := RetainHint(side.snapshot, side.dataset, compare.Value)
		if h.Kind != advice.HintNotThinned {
			h.Text = text
		}
		a.Hint(h)
	}
}

// Explained returns the advice on the explanation of a comparison's one dataset:
// what kept it from being fuller, and how to list the rows of a finding.
func (c Comparison) Explained(projection diff.Projection) advice.Advice {
	c.Resolution = compare.Record // so that it tells why records are not compared
	whole := Adviser{Advice: new(c.Advice())}
	if len(c.Datasets) != 1 {
		return *whole.Advice
	}
	d := &c.Datasets[0]
	a := whole.About(d.Label)
	c.adviseHeldToAnother(a, d)
	if c.Status == compare.Same {
		return *whole.Advice
	}
	if d.Before != nil && d.After != nil && d.Before.State != nil && d.After.State != nil && d.Projected == nil {
		c.adviseRetaining(a, d)
	}
	if d.Findings == nil || !hasChanges(d.Findings.Records) {
		return *whole.Advice
	}
	drill := c.drillCommand(d.Label)
	purpose := "to list the rows"
	if len(d.Findings.Findings) > 0 {
		drill = append(drill, "--finding", "1")
		purpose += " of a finding"
	}
	a.Run(advice.HintDrill, purpose, append(drill, ProjectionArgs(projection)...), true)
	return *whole.Advice
}

// adviseHeldToAnother is for the later nights of a fault, whose own steps look usual.
func (c *Comparison) adviseHeldToAnother(a Adviser, d *listing.Dataset) {
	if c.After.Judgement == nil || catalog.Ref(c.After.Judgement.Against) != catalog.LastPassed {
		return
	}
	judged := baseline.JudgementOf(c.After.Judgement, d.Label)
	if judged.Outcome == store.Fail && judged.Baseline != "" && judged.Baseline != c.Before.ID {
		explain := advice.Command{"pwhist", "explain", d.Label, judged.Baseline, c.After.ID}
		a.Run(advice.HintExplain, "it failed its gate for what changed since it last passed", explain, true)
	}
}

// adviseRetaining tells what findings cannot say for want of a key or of values.
func (c *Comparison) adviseRetaining(a Adviser, d *listing.Dataset) {
	retained := min(d.Before.Retained, d.After.Retained)
	switch {
	case retained == compare.Record:
		a.Cause(advice.CauseNotRetained, "Only keys were retained, so findings can name ranges of keys, but no column.")
	case retained == compare.Value && (!d.Before.KeptValues || !d.After.KeptValues):
		a.Cause(advice.CauseNotRetained, "Values were not kept, so findings can name columns and ranges of keys, but not what happened.")
	case retained == compare.Value && slices.Equal(d.After.Key, []string{"*"}):
		a.Cause(advice.CauseKey, "Rows have no key but their content, so an edited row shows as one removed and one added.")
		a.Hint(advice.Hint{Kind: advice.HintKey, Text: "capture with --key COLUMN to see what happened to edited rows", Step: advice.CaptureWith, Flags: Flags("key")})
		return
	}
	c.adviseKeepingValues(a, d, "capture with --key and --keep-values from now on, to see what happens to which rows")
}

// ProjectionArgs returns the arguments that ask for a projection.
func ProjectionArgs(p diff.Projection) (args []string) {
	if p.CommonColumns {
		args = append(args, "--common-columns")
	}
	for _, name := range p.Columns {
		args = append(args, "--columns", name)
	}
	for _, name := range p.Ignore {
		args = append(args, "--ignore-columns", name)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Rename)) {
		args = append(args, "--rename", name+"="+p.Rename[name])
	}
	return args
}
