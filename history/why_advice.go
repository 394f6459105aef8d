package history

import (
	"slices"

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
	leaders := t.leaders()
	if t.Lineage == nil && len(leaders) > 0 {
		adviseNoLineage(whole, leaders)
	}
	for i := range leaders {
		leaders[i].advise(whole.About(leaders[i].Name))
	}
	return *whole.Advice
}

// leaders returns the first origin, and the second too if nothing but the job's order ranks them.
func (t *Traced) leaders() []Origin {
	if t.Lineage == nil && len(t.Origins) > 1 && t.Origins[0].First == t.Origins[1].First {
		return t.Origins[:2]
	}
	return t.Origins[:min(len(t.Origins), 1)]
}

func adviseNoLineage(a advise.Adviser, leaders []Origin) {
	if len(leaders) > 1 {
		a.Cause(advice.CauseNoLineage, "No lineage is declared, so either of %s and %s may be built from the other. They are in the job's order.",
			leaders[0].Name, leaders[1].Name)
	} else {
		a.Cause(advice.CauseNoLineage, "No lineage is declared, so all datasets are ranked by what was unusual first.")
	}
	a.Hint(advice.Hint{
		Kind: advice.HintDeclareLineage,
		Text: "to follow only real inputs, give each derived dataset upstream: [INPUT, ...] in pwhist.yaml, and capture under a new ID",
	})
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
	if o.Undo != nil || o.undoneIn != "" {
		o.adviseUndo(a)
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
