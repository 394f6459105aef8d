package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// AdviceFor returns what there is to say beside the message of an error from this package.
func AdviceFor(err error) advice.Advice {
	if own, ok := errors.AsType[*advise.Error](err); ok {
		return own.Advice
	}
	a := advise.New()
	switch {
	case errors.Is(err, ErrNoStore):
		a.Hint(advice.Hint{Kind: advice.HintCreateStore, Text: "pwhist capture creates a store; name another with --store or PWHIST_STORE"})
	case errors.Is(err, ErrLocked):
		a.Hint(advice.Hint{Kind: advice.HintLockTimeout, Text: "to wait longer, raise --lock-timeout", Step: advice.AddFlags, Flags: advise.Flags("lock-timeout")})
	case errors.Is(err, ErrCorrupt):
		h := advise.VerifyHint("pwhist verify says which snapshots are affected")
		if !strings.Contains(err.Error(), h.Command.String()) { // some messages say so themselves
			a.Hint(h)
		}
	case errors.Is(err, ErrExists):
		a.Hint(advice.Hint{Kind: advice.HintAnotherID, Text: "an ID is never reused; choose another"})
	}
	return *a.Advice
}

// Advice says what to do about the damage, if there is any.
func (v *Verification) Advice() advice.Advice {
	a := advise.New()
	if !v.Sound() {
		a.Hint(advice.Hint{Kind: advice.HintRepair, Text: "restore a backup; or forget the snapshots named here, if any, and run pwhist compact"})
	}
	return *a.Advice
}

// Advice says why the comparison's answer is not a plain one, and what to try
// next: first for the whole, and then for each dataset in the order of Datasets.
func (c *Comparison) Advice() advice.Advice {
	if c.facts == nil {
		return advice.Advice{}
	}
	return c.facts.Advice()
}

// Advice says what kept the explanation from being fuller, what to capture next
// time, and how to list the rows of a finding.
func (e *Explained) Advice() advice.Advice { return e.comparison.facts.Explained(e.projection) }

// Advice has the capture's failures as causes, and as notes what was detected or skipped.
func (c *Captured) Advice() advice.Advice {
	whole := advise.New()
	if c.Existed {
		whole.Note(advice.CauseExisted, "snapshot "+c.ID()+" exists already, so nothing was read or stored")
	} else {
		c.adviseNotes(whole)
	}
	labels := map[string]string{}
	for _, d := range c.Datasets {
		for _, failure := range d.Failures {
			labels[failure] = d.Label
		}
	}
	for _, failure := range c.Context.Failures {
		label := labels[failure]
		whole.About(label).CauseWith(advice.CauseFailure, advise.WithoutLabel(failure, label), nil)
	}
	if len(c.OtherScopes) > 0 {
		c.adviseNewScope(whole)
	}
	return *whole.Advice
}

func (c *Captured) adviseNotes(whole advise.Adviser) {
	for _, note := range c.Notes {
		whole.Note(advice.CauseSourceNote, advise.WithoutEcho(note))
	}
	for _, d := range c.Datasets {
		a := whole.About(d.Label)
		for _, note := range d.Notes {
			a.Note(advice.CauseSourceNote, note)
		}
		if len(d.Absent) > 0 {
			a.Note(advice.CauseAbsentColumns, advise.Absence((*diff.Summary)(&d)))
		}
		if d.RepeatedKeys > 0 && len(d.Failures) == 0 {
			a.Note(advice.CauseRepeatedKeys, d.Repeats()+"; rows with one key are compared together")
		}
	}
}

func (c *Captured) adviseNewScope(a advise.Adviser) {
	var others []string
	for _, scope := range c.OtherScopes {
		others = append(others, ScopeName(scope))
	}
	others = slices.Compact(others)
	a.Note(advice.CauseNewScope, fmt.Sprintf("this starts a new scope, %s, beside %s", c.Context.Scope, words.List(others)))
	earlier := c.splitFrom()
	if earlier == "" {
		a.Hint(advice.Hint{Kind: advice.HintOneScope, Text: "if it is a later version of the same data, name the source alike each time, as in NAME=SOURCE"})
		return
	}
	flags := advice.Command{"--evolve"}
	settings := "evolve: true"
	if earlier != ScopeName(c.Context.Scope) {
		flags = advice.Command{"--scope", earlier, "--evolve"}
		settings = "scope: " + earlier + " and " + settings
	}
	forget := advice.Command{"pwhist", "forget", c.ID()}
	a.Hint(advice.Hint{
		Kind: advice.HintEvolve, Step: advice.RunCommand, Command: forget,
		Text: "its sources, patterns or filters are not those of the earlier snapshots, which splits the history; to continue it, run " +
			forget.String() + ", and capture with " + flags.String() + ", or with " + settings + " in the job",
	})
}

// splitFrom returns the name of the scope that a new one was probably meant to continue:
// its own or, where sources make up the names, one that shares a source with it.
func (c *Captured) splitFrom() string {
	own := ScopeName(c.Context.Scope)
	sources := strings.Split(own, "+")
	isOwn := func(source string) bool { return slices.Contains(sources, source) }
	found := ""
	for _, scope := range c.OtherScopes {
		name := ScopeName(scope)
		if name == own {
			return own
		}
		if slices.ContainsFunc(strings.Split(name, "+"), isOwn) {
			found = name
		}
	}
	return found
}

// Advice is that of the comparison, or says that there is no baseline.
// [Captured.Advice] has the advice about the snapshot itself.
func (c *Checked) Advice() advice.Advice {
	if c.Comparison != nil {
		return c.Comparison.Advice()
	}
	a := advise.New()
	a.Cause(advice.CauseNoBaseline, "there is no earlier snapshot to compare with")
	onlyYoung := c.Complete() && len(c.Datasets) > 0 && !slices.ContainsFunc(c.Judgement.Datasets, notYoung)
	if c.Outcome == CannotTell && onlyYoung && c.splitFrom() == "" {
		a.Hint(advice.Hint{
			Kind: advice.HintAllowFirst, Step: advice.AddFlags, Flags: advise.Flags("allow-first"),
			Text: "if this is the first capture, add --allow-first; otherwise check --store and the sources' names",
		})
	}
	return *a.Advice
}

func notYoung(d DatasetOutcome) bool { return !d.Young }

// Advice has the part's failures as causes, and as notes what was detected or skipped.
func (s *PartSummary) Advice() advice.Advice {
	a := advise.New()
	for _, note := range s.Notes {
		a.Note(advice.CauseSourceNote, advise.WithoutEcho(note))
	}
	for _, failure := range s.Failures {
		a.CauseWith(advice.CauseFailure, advise.WithoutEcho(failure), nil)
	}
	return *a.Advice
}

// Causes says what the status and counts of one of the timeline's events do not.
// Only a failure in reading the dataset has the dataset's name.
func (t *Timeline) Causes(e *Event) []advice.Cause {
	a := advise.New()
	if e.Detail != "" {
		a.Causes = append(a.Causes, t.detail(e))
	}
	if e.Gaps > 0 && e.Kind == Compared && e.Status != compare.Same {
		a.Cause(advice.CauseGap, "at some time between %s and %s", e.Baseline, e.SnapshotID)
	}
	if e.RevertsTo != "" {
		a.Cause(advice.CauseRevert, "revert: as it was in %s", e.RevertsTo)
	}
	if e.Schema != nil {
		for _, line := range e.Schema.Lines() {
			a.CauseWith(advice.CauseSchema, line, nil)
		}
	} else if e.Status == compare.Incomparable {
		a.Cause(advice.CauseIncomparable, "cannot be compared: %s", strings.ToLower(strings.ReplaceAll(e.Reason.String(), "_", " ")))
	}
	if e.Projection != nil {
		text := "compared as a projection onto " + words.List(e.Projection)
		if e.Status == compare.Incomparable && e.Counts != nil && e.Counts.Changes() == 0 {
			text += ", in which nothing changed"
		}
		a.CauseWith(advice.CauseProjection, text, nil)
	}
	return a.Causes
}

func (t *Timeline) detail(e *Event) advice.Cause {
	if text := advise.WithoutLabel(e.Detail, t.Dataset); text != e.Detail {
		return advice.Cause{Kind: advice.CauseFailure, Dataset: t.Dataset, Text: text}
	}
	if e.Kind == Gap {
		return advice.Cause{Kind: advice.CauseGap, Text: e.Detail}
	}
	return advice.Cause{Kind: advice.CauseSkippedRows, Text: e.Detail}
}
