package history

import (
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// Advice says what limits the answer, and how to go on from the first origin.
func (t *Traced) Advice() advice.Advice {
	whole := advise.New()
	if t.Lineage != nil {
		for _, problem := range t.Lineage.Problems {
			whole.Note(advice.CauseLineage, problem)
		}
		if len(t.Lineage.Unmatched) > 0 {
			whole.Note(advice.CauseLineage, "no dataset matches "+words.List(t.Lineage.Unmatched))
		}
	}
	if !t.Answered && t.need > 0 {
		whole.Cause(advice.CauseLittleHistory, "It takes %s to tell what is usual.", words.Count(t.need, "more snapshot"))
	}
	if len(t.Origins) > 0 {
		t.Origins[0].advise(whole.About(t.Origins[0].Name))
	}
	if t.Lineage == nil {
		whole.Cause(advice.CauseNoLineage, "No lineage is declared, so all datasets are ranked by what was unusual first.")
		whole.Hint(advice.Hint{Kind: advice.HintDeclareLineage, Text: "to follow only real inputs, give upstream or lineage in pwhist.yaml"})
	}
	return *whole.Advice
}

func (o *Origin) advise(a advise.Adviser) {
	e := o.explained
	if e == nil {
		return
	}
	explained := e.Advice()
	for _, c := range explained.Causes {
		if c.Kind == advice.CauseNotRetained {
			a.Cause(c.Kind, "%s", c.Text)
		}
	}
	if o.undoable() {
		number := strconv.Itoa(o.Telling[0])
		a.Run(advice.HintPatch, "to undo it", advice.Command{"pwhist", "patch", o.Name, o.First.ID, o.Previous.ID, "--finding", number, "--sql", "postgres"}, true)
	} else if len(o.Explanation.Findings) > 0 {
		explain := advice.Command{"pwhist", "explain", o.Name, o.Previous.ID, o.First.ID}
		a.Run(advice.HintExplain, "for all that changed in that step", append(explain, advise.ProjectionArgs(e.projection)...), true)
	}
	for _, h := range explained.Hints {
		if slices.Contains([]advice.HintKind{advice.HintKey, advice.HintKeepValues}, h.Kind) {
			a.Hint(h)
		}
	}
}

// undoable reports whether a patch could take back the most telling finding.
func (o *Origin) undoable() bool {
	if len(o.Telling) == 0 || !o.Explanation.KeptValues || o.SchemaChange != nil || o.Mended != nil {
		return false
	}
	f := &o.Explanation.Findings[o.Telling[0]-1]
	d := o.explained.comparison.Datasets[0].After
	wholeRows := f.Kind != RowsChanged
	inexact := slices.ContainsFunc(d.Fields, func(field record.Field) bool {
		applied := field.Applied()
		altered := applied.Rounded || applied.Coarsened || applied.Trimmed || applied.Folded || applied.MaskID != "" || len(applied.Other) > 0
		return altered && (wholeRows || f.touches(field.Label) || slices.Contains(d.Key, field.Label))
	})
	// New rows that are wrong have no right values to go back to.
	return f.Novelty == nil && !f.Routine && !inexact && (!wholeRows || len(d.Excluded) == 0)
}
