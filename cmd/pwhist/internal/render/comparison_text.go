package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

func (v View) subject() string {
	if v.Drilled == nil {
		return ""
	}
	switch a := v.Artifact; {
	case a != nil && a.Level == compare.Record:
		return Safe(a.Dataset) + " " + keyText(v.keyNames(a), a.Key)
	case a != nil:
		return Safe(a.Label)
	case len(v.Drilled.Record) > 0:
		return Safe(v.Drilled.Name + " record " + strings.Join(v.Drilled.Record, ","))
	}
	return Safe(v.Drilled.Name)
}

func (v View) headline() string {
	sides := Safe(v.Before.ID() + " -> " + v.After.ID())
	if subject := v.subject(); subject != "" {
		sides = subject + ", " + sides
	}
	if slices.ContainsFunc(v.Datasets, func(d history.DatasetChange) bool { return d.Projected != nil && d.Projected.Possible }) {
		sides += " (projection)"
	}
	return sides
}

func (v View) dataset(label string) *history.DatasetChange {
	if i := slices.IndexFunc(v.Datasets, func(d history.DatasetChange) bool { return d.Label == label }); i >= 0 {
		return &v.Datasets[i]
	}
	return &history.DatasetChange{}
}

func (v View) keyNames(r *history.Row) []string { return keyNames(v.dataset(r.Dataset), r) }

func keyNames(d *history.DatasetChange, r *history.Row) []string {
	side := d.Before
	if r.Flags.Has(compare.AfterPresent) {
		side = d.After
	}
	if side == nil {
		return nil
	}
	return side.Key
}

// single reports whether the view is of the inside of one dataset.
func (v View) single() bool {
	if len(v.Datasets) != 1 {
		return false
	}
	return v.Live && v.Resolution > compare.Dataset ||
		v.Drilled != nil && (v.Artifact == nil && len(v.Drilled.Record) > 0 || v.Artifact != nil && v.Artifact.Level != compare.Container)
}

func (p *Printer) comparisonText(v View) {
	p.line("%s  %s", p.paint(v.Status, verdictWord(v.Comparison), 0), v.headline())
	p.advise(0, v.about[""])
	switch {
	case v.single():
		p.oneDataset(v, &v.Datasets[0])
	case v.Availability == compare.Available && len(v.Datasets) > 0:
		p.datasets(v)
	case v.Status == compare.Same && v.Outcome == history.CannotTell:
		// Only empty containers were SAME, and a count of them would read as evidence.
	case v.Availability == compare.Available && v.Counts.Total() > 0:
		p.line("Rows: %s", v.Counts.Tally(true))
	}
	p.rowsText(v)
	if v.Judgement != nil {
		p.gate(v.Judgement, v.Before.ID())
	}
}

func (p *Printer) oneDataset(v View, d *history.DatasetChange) {
	ofRecord := v.Drilled != nil && (len(v.Drilled.Record) > 0 || v.Artifact != nil && v.Artifact.Level == compare.Record)
	switch {
	case v.Availability == compare.Unavailable:
		if a := v.Artifact; a != nil {
			p.line("The %s itself is %s.", a.Level, p.status(a.Status, 0))
		}
	case d.Mismatch != compare.ReasonNone:
	case ofRecord:
		p.line("Values: %s", v.Counts.Tally(true))
	case d.Records != nil:
		p.line("Records: %s", d.Records.Tally(true))
		p.columns(0, d)
	default:
		p.line("Rows: %s", rowCounts(d))
	}
	p.advise(0, v.aboutDataset(d))
}

func (p *Printer) columns(indent int, d *history.DatasetChange) {
	parts := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		parts[i] = fmt.Sprintf("%s (%s)", c.Column, Number(c.Changed))
	}
	if len(parts) > 0 {
		p.prose(indent, "Changed columns: "+list(parts))
	}
}

func rowCounts(d *history.DatasetChange) string {
	switch before, after := d.Before, d.After; {
	case before != nil && before.State == nil, after != nil && after.State == nil:
		return "not read"
	case before == nil || after == nil || before.Rows == after.Rows:
		return Count(cmp.Or(after, before).Rows, "row")
	}
	return Number(d.Before.Rows) + " -> " + Count(d.After.Rows, "row")
}

func summary(d *history.DatasetChange) string {
	if d.Records == nil || d.Mismatch != compare.ReasonNone || d.Status == compare.Same || d.Before == nil || d.After == nil || d.After.State == nil {
		return rowCounts(d)
	}
	return d.Records.Tally(true)
}

func sameLast(a, b *history.DatasetChange) int {
	switch {
	case (a.Status == compare.Same) == (b.Status == compare.Same):
		return 0
	case a.Status == compare.Same:
		return 1
	}
	return -1
}

func (p *Printer) datasets(v View) {
	var (
		counts          history.Counts
		listed          []*history.DatasetChange
		statuses, names int
	)
	for i := range v.Datasets {
		d := &v.Datasets[i]
		counts[d.Status]++
		if v.lists(d) || len(v.Pairs) > 0 && len(v.Statuses) == 0 { // a migration has a line for each table
			listed = append(listed, d)
			statuses, names = max(statuses, len(d.Status.String())), max(names, min(width(Safe(d.Label)), 30))
		}
	}
	p.line("Datasets: %s", counts.Tally(true))
	slices.SortStableFunc(listed, func(a, b *history.DatasetChange) int { return cmp.Compare(a.Label, b.Label) })
	if len(v.Pairs) > 0 && p.Limit > 0 && len(listed) > p.Limit {
		slices.SortStableFunc(listed, sameLast)
	}
	for i, d := range listed {
		if i == 0 {
			p.line("")
		}
		if i == p.Limit && p.Limit > 0 {
			p.line("\n%s not shown; --limit 0 lists all.", Count(len(listed)-i, "more dataset"))
			break
		}
		p.line("  %s  %s  %s", p.status(d.Status, statuses), pad(Safe(d.Label), names), summary(d))
		if d.Baseline != "" && d.Baseline != v.Before.ID() {
			p.prose(4, "That is since "+d.Baseline+".")
		}
		p.columns(4, d)
		p.advise(4, v.aboutDataset(d))
	}
	// A dataset that failed its gate comes before one that is only in doubt.
	slices.SortStableFunc(listed, func(a, b *history.DatasetChange) int { return cmp.Compare(v.rank(a), v.rank(b)) })
	for _, d := range listed {
		hints := v.aboutDataset(d).Hints
		if i := slices.IndexFunc(hints, isFurther); i >= 0 {
			p.Hints(hints[i : i+1])
			return // one is enough to show the way
		}
	}
}

// rank is a dataset's place in the gate's table.
func (v View) rank(d *history.DatasetChange) int {
	if v.Judgement == nil {
		return 0
	}
	return slices.IndexFunc(v.Judgement.Datasets, func(o history.DatasetOutcome) bool { return o.Dataset == d.Label })
}
