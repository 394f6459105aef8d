package render

import (
	"iter"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// A View is a comparison with what was asked for.
type View struct {
	*history.Comparison
	// Drilled is the artifact of a drill.
	Drilled *history.Artifact
	// Live says that the sides are sources, not snapshots.
	Live bool
	// All says that SAME rows are listed, and Gated that a gate was set.
	All, Gated bool
	// Statuses, if not empty, are the only ones listed.
	Statuses []compare.Status
	// Captured is the snapshot that the command has just stored, if it did.
	Captured *history.Captured
}

// Comparison writes a diff or a drill.
func (p *Printer) Comparison(v View) {
	switch p.Format {
	case Text:
		p.comparisonText(v)
		return
	case JSON:
		p.comparisonJSON(v)
		return
	case Markdown:
		p.comparisonMarkdown(v)
		return
	case JSONL:
		p.rowsJSON(v.Comparison, "", "\n")
	case CSV:
		p.rowsCSV(v.Comparison)
	}
	// These formats have only rows. No rows must not be taken for SAME, nor a
	// projection for the whole, nor a row that was skipped for one that was removed.
	if v.Outcome == history.CannotTell || v.Gated {
		p.Note(verdictWord(v.Comparison) + " (" + v.Reason.String() + "), outcome " + v.Outcome.String())
	}
	p.remarks(append(allCauses(v), v.Findings...), nil)
}

func verdictWord(c *history.Comparison) string {
	if c.Availability == compare.Unavailable {
		return c.Availability.String()
	}
	return c.Status.String()
}

// unlisted returns the causes without the marks that set some of them out as a list.
func (x Explanation) unlisted() []string {
	return each(x.Causes, func(cause string) string { return strings.TrimPrefix(cause, "- ") })
}

func allCauses(v View) []string {
	causes := Explain(v.Comparison, v.Live).unlisted()
	for i := range v.Datasets {
		for _, cause := range ExplainDataset(v.Comparison, &v.Datasets[i], v.Live).unlisted() {
			causes = append(causes, v.Datasets[i].Label+": "+cause)
		}
	}
	return causes
}

// limited yields a comparison's rows up to the limit, and says so if there are more.
func (p *Printer) limited(c *history.Comparison, trimmed *bool) iter.Seq[*history.Row] {
	return func(yield func(*history.Row) bool) {
		var row history.Row
		n := 0
		for next, err := range c.Rows() {
			if p.fail(err); p.err != nil {
				return
			}
			if *trimmed = n == p.Limit && p.Limit > 0; *trimmed {
				p.Hint("the list stops after %s, as --limit asks", Count(p.Limit, "row"))
				return
			}
			if row, n = next, n+1; !yield(&row) {
				return
			}
		}
	}
}

func (v View) lists(d *history.DatasetChange) bool {
	if len(v.Statuses) > 0 && v.Resolution == compare.Dataset {
		return slices.Contains(v.Statuses, d.Status)
	}
	return v.All || d.Status != compare.Same || d.Projected != nil || len(skippedRows(d.Before))+len(skippedRows(d.After)) > 0
}

// SourceNotes tells what was detected or skipped in the sources of a comparison.
func (p *Printer) SourceNotes(c *history.Comparison) {
	var notes []string
	add := func(prefix string, more []string) {
		notes = append(notes, each(more, func(note string) string { return prefix + ": " + note })...)
	}
	add(c.Before.ID(), c.Before.Notes)
	add(c.After.ID(), c.After.Notes)
	for _, d := range c.Datasets {
		for i, side := range []*history.Dataset{d.Before, d.After} {
			name := [2]string{c.Before.ID(), c.After.ID()}[i]
			if len(c.Datasets) > 1 {
				name += ", " + d.Label
			}
			if side != nil {
				add(name, side.Notes)
			}
		}
		if d.Status == compare.Changed && d.After != nil && slices.Equal(d.After.Key, []string{"*"}) {
			p.Hint("whole rows were compared; with --key COLUMN, an edited row shows its old and new values")
		}
	}
	p.remarks(notes, nil)
}
