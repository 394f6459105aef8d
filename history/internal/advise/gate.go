package advise

import (
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/store"
)

// adviseGate tells how to get past a gate that did not pass.
func (c *Comparison) adviseGate(a Adviser) {
	if !c.Gated {
		if len(c.Datasets) == 0 && c.Status == compare.Same && c.After.Import == nil {
			a.Cause(advice.CauseNothingCompared, "Neither side has any dataset, so nothing was compared.")
		}
		return
	}
	if c.Against == "" || c.Verdict.Outcome == store.Pass {
		return
	}
	c.adviseWhy(a)
	if slices.ContainsFunc(c.Verdict.Datasets, func(d gate.DatasetVerdict) bool { return d.Young }) {
		a.AddFlags(advice.HintAllowFirst, "to pass a dataset that lacks only history", advice.Flag{Name: "allow-first"})
	}
	if c.Against != catalog.LastPassed || c.DryRun {
		return
	}
	accept := advice.Command{"pwhist", "accept", c.After.ID}
	named := len(accept)
	for _, d := range c.Datasets {
		outcome := c.verdictOf(&d)
		readInFull := d.After == nil && d.Status == compare.Removed || d.After != nil && d.After.Complete && len(d.After.Failures) == 0
		if outcome.Outcome != store.Pass && !outcome.Young && readInFull {
			accept = append(accept, d.Label)
		}
	}
	const most = 3
	if len(accept) == named {
		return
	}
	if len(accept) > named+most {
		accept = accept[:named]
	}
	a.Run(advice.HintAccept, "if the change is intended", accept, false)
}

// adviseWhy leads from a stored snapshot that failed its gate to pwhist why.
func (c *Comparison) adviseWhy(a Adviser) {
	var failed []string
	for _, d := range c.Datasets {
		if c.verdictOf(&d).Outcome == store.Fail && d.Before != nil && d.After != nil {
			failed = append(failed, d.Label)
		}
	}
	if len(failed) == 0 || c.DryRun || c.After.Import != nil {
		return
	}
	why := advice.Command{"pwhist", "why", c.After.ID}
	if len(failed) == 1 {
		why = slices.Insert(why, 2, failed[0])
	}
	a.Run(advice.HintWhy, "to see where it first shows", why, false)
}

func (c *Comparison) verdictOf(d *listing.Dataset) gate.DatasetVerdict {
	for _, v := range c.Verdict.Datasets {
		if v.Label == d.Label {
			return v
		}
	}
	return gate.DatasetVerdict{}
}
