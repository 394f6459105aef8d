package render

import (
	"iter"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
)

// A View is a comparison with what was asked for.
type View struct {
	*history.Comparison
	// Drilled is the artifact of a drill.
	Drilled *history.Artifact
	// All says that SAME rows are listed.
	All bool
	// Statuses, if not empty, are the only ones listed.
	Statuses []compare.Status
	// Captured is the snapshot that the command has just stored, if it did.
	Captured *history.Captured
	// Asked, if set, has the options that the comparison was made with.
	Asked *history.CompareOptions

	advice advice.Advice
	about  map[string]advice.Advice
}

// Comparison writes a diff or a drill.
func (p *Printer) Comparison(v View) {
	v.advice = v.Advice()
	v.about = v.advice.ByDataset()
	p.Aside(advice.Advice{Notes: v.advice.Notes})
	if i := slices.IndexFunc(v.advice.Hints, isFurther); i >= 0 && v.Live {
		p.Hints(v.advice.Hints[i : i+1])
	}
	p.hintAtValues(v)
	switch p.Format {
	case Text:
		p.comparisonText(v)
		p.explanationsText(v)
		return
	case JSON:
		p.comparisonJSON(v)
		return
	case Markdown:
		p.comparisonMarkdown(v)
		p.explanationsMarkdown(v)
		return
	case JSONL:
		p.rowsJSON(v.Comparison, "", "\n")
	case CSV:
		p.rowsCSV(v.Comparison)
	}
	// These formats have only rows. No rows must not be taken for SAME, nor a
	// projection for the whole, nor a row that was skipped for one that was removed.
	if v.Outcome == history.CannotTell || v.Judgement != nil {
		p.Note(verdictWord(v.Comparison) + " (" + v.Reason.String() + "), outcome " + v.Outcome.String())
	}
	p.remarks("note: ", v.allCauses())
	p.remarks("finding: ", v.findingLines())
}

func verdictWord(c *history.Comparison) string {
	if c.Availability == compare.Unavailable {
		return c.Availability.String()
	}
	return c.Status.String()
}

func (v View) allCauses() []string { return append(labelledLines(v.advice.Causes), v.Findings...) }

// limited yields a comparison's rows up to the limit, and says so if there are more.
func (p *Printer) limited(c *history.Comparison, trimmed *bool) iter.Seq[*history.Row] {
	return func(yield func(*history.Row) bool) {
		var row history.Row
		n := 0
		for next, err := range c.Rows() {
			p.fail(err)
			if p.err != nil {
				return
			}
			*trimmed = n == p.Limit && p.Limit > 0
			if *trimmed {
				p.Hint("the list stops after %s, as --limit asks", Count(p.Limit, "row"))
				return
			}
			row, n = next, n+1
			if !yield(&row) {
				return
			}
		}
	}
}

// aboutDataset leaves a dataset without a name, as an imported one can be, to the whole.
func (v View) aboutDataset(d *history.DatasetChange) advice.Advice {
	if d.Label == "" {
		return advice.Advice{}
	}
	return v.about[d.Label]
}

func (v View) lists(d *history.DatasetChange) bool {
	if len(v.Statuses) > 0 && v.Resolution == compare.Dataset {
		return slices.Contains(v.Statuses, d.Status)
	}
	return v.All || d.Status != compare.Same || len(v.aboutDataset(d).Causes) > 0
}
