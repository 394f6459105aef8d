package advise

import (
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/bridge"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// SetLive completes a comparison of two sources with what was learnt in reading them.
func (c *Comparison) SetLive(both capture.Both) {
	c.Live = true
	c.paired = both.Paired
	c.columns = map[string][2][]bridge.Side{}
	for side, found := range both.Found {
		for _, t := range found.Tables {
			columns := c.columns[t.Label]
			columns[side] = t.Columns
			c.columns[t.Label] = columns
		}
	}
}

// advisePairs says which datasets were put together by a guess, and which could not be.
func (c *Comparison) advisePairs(a Adviser) {
	var found []string
	for _, names := range c.paired.Found {
		found = append(found, names[0]+" = "+names[1])
	}
	if len(found) > 0 {
		a.Cause(advice.CausePaired, "Paired by name, without schema, extension and case: %s.", words.List(found))
	}
	for _, names := range c.paired.Ambiguous {
		a.Cause(advice.CauseAmbiguous, "Not paired, since their names leave a choice: %s on the old side, and %s on the new.",
			words.List(names[0]), words.List(names[1]))
	}
	if len(c.paired.Ambiguous) > 0 {
		a.Hint(advice.Hint{Kind: advice.HintPair, Step: advice.AddFlags, Flags: Flags("pair"), Text: "say which datasets belong together with --pair OLD=NEW"})
	}
}

// CheckPaired refuses a comparison of sources whose verdict would be about the
// request, and not about the data. Its error keeps the notes, which say what was
// passed over.
func (c *Comparison) CheckPaired() error {
	var err error
	switch {
	case len(c.Datasets) == 0 && c.Status == compare.Same:
		err = errkind.Invalid("neither side has a dataset, so nothing was compared")
	case slices.ContainsFunc(c.Datasets, c.unpaired):
		err = errkind.Invalid("the old side has %s and the new side %s, so they cannot be paired; choose one with --table, or read a folder as one with --as-table",
			words.Count(c.Before.DatasetCount, "dataset"), words.Number(c.After.DatasetCount))
	default:
		return nil
	}
	return &Error{err, advice.Advice{Notes: c.Advice().Notes}}
}

// unpaired reports whether a source that is one dataset has no partner on the other side.
func (c *Comparison) unpaired(d listing.Dataset) bool {
	alone := !strings.Contains(d.Label, "/") && (d.Before == nil || d.After == nil)
	return alone && (len(c.Datasets) > 1 || d.Status != compare.Unknown)
}
