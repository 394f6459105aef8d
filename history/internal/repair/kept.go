// Package repair decides what a restore or a patch may give of the values that
// snapshots kept, and says what it cannot. Packages restore and patch then give it.
package repair

import (
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// A keptSide is a stored dataset whose values a restore or a patch wants.
type keptSide struct {
	snapshot *store.Manifest
	dataset  *diff.Summary
	stored   *store.Dataset
}

func newKeptSide(snap *store.Snapshot, d *store.Dataset) keptSide {
	return keptSide{snapshot: &snap.Manifest, dataset: diff.Summarize(d, snap.Context.Mode), stored: d}
}

// adviseUnavailable says why the side has no values to give, if it has none.
func (k *keptSide) adviseUnavailable(a advise.Adviser) compare.Reason {
	id := k.snapshot.ID
	switch d := k.dataset; {
	case d.State == nil:
		a.Failures("Snapshot "+id+" could not read it", advise.OwnFailures(d))
		return compare.ReasonReadError
	case !d.KeptValues:
		a.Cause(advice.CauseNotRetained, "Snapshot %s did not keep its values.", id)
		h := advise.RetainHint(k.snapshot, d, compare.Value)
		if h.Kind != advice.HintNotThinned {
			h.Text = "capture with --key and --keep-values from now on, or with --key '*' if no column tells the rows apart"
		}
		a.Hint(h)
		return compare.ReasonResolutionUnavailable
	}
	return compare.ReasonNone
}

// adviseLostRows says which of the source's rows the side lacks.
func (k *keptSide) adviseLostRows(a advise.Adviser) {
	name := "Snapshot " + k.snapshot.ID
	switch d := k.dataset; {
	case !d.Complete:
		a.Failures(name+" read only part of it", advise.OwnFailures(d))
	case len(d.Failures) > 0:
		a.Failures(name+" records a failure", advise.OwnFailures(d))
	}
	for _, note := range k.dataset.Skipped {
		a.Cause(advice.CauseSkippedRows, "%s %s.", name, note)
	}
}

// adviseLostValues says which of the source's values the side does not have as they were.
func (k *keptSide) adviseLostValues(a advise.Adviser) {
	adviseAltered(a, k.stored.Schema)
}

// Exact reports whether a restore would give a dataset just as its source had it.
func Exact(d *diff.Summary, s *store.Schema) bool {
	a := advise.New()
	adviseAltered(a, s)
	return d != nil && d.Complete && len(d.Failures)+len(d.Skipped)+len(a.Causes) == 0
}

func adviseAltered(a advise.Adviser, s *store.Schema) {
	if s == nil {
		return
	}
	for _, field := range schema.SourceOrder(s) {
		f := s.Fields[field]
		if how := schema.AppliedTo(f).Alterations(); len(how) > 0 {
			a.Cause(advice.CauseAltered, "The values of %s were %s.", f.Label, strings.Join(how, " and "))
		}
	}
	switch {
	case len(s.Excluded) > 0:
		a.Cause(advice.CauseLeftOut, "Columns were left out: %s.", words.List(s.Excluded))
	case schema.LeavesOut(s):
		a.Cause(advice.CauseLeftOut, "Columns were left out: --columns chose only %s.", words.List(schema.Labels(s)))
	}
}

// noteRespelling tells of what changed only the spelling of values.
func (k *keptSide) noteRespelling(a advise.Adviser) {
	var declared []string
	for _, f := range k.dataset.Fields {
		if schema.AppliedTo(f).Type != "" {
			declared = append(declared, f.Label)
		}
	}
	if len(declared) > 0 {
		a.Note(advice.CauseRespelled, "a declared type may have respelled values, as 1.50 to 1.5, in "+words.List(declared))
	}
	if profile, _ := record.ProfileOf(k.snapshot.Context.ProfileID); profile == record.Logical {
		a.Note(advice.CauseRespelled, "the logical profile, and any declared type, may have respelled values, as 1.50 to 1.5")
	}
}

// refuseInexact returns the error for causes that only --allow-inexact passes over.
func refuseInexact(headline string, causes []advice.Cause, dataset, purpose string) error {
	lines := []string{headline + ":"}
	for _, c := range causes {
		lines = append(append(lines, c.Text), c.Details...)
	}
	a := advise.New().About(dataset)
	a.AddFlags(advice.HintAllowInexact, purpose, advice.Flag{Name: "allow-inexact"})
	return &advise.Error{Err: errkind.Invalid("%s", strings.Join(lines, "\n  ")), Advice: advice.Advice{Hints: a.Hints}}
}

// asNotes moves the causes that have been allowed to the notes.
func asNotes(a advise.Adviser) {
	a.Notes = append(a.Notes, a.Causes...)
	a.Causes = nil
}
