package history

import (
	"slices"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/history/internal/words"
)

// Summary gives the answer in a sentence or two, as for an alert. Like all the texts of
// this package it quotes names from the data: see output.Safe.
func (t *Traced) Summary() string {
	if len(t.Origins) == 0 {
		return t.nothingText()
	}
	first := &t.Origins[0]
	shows := "first shows in " + first.Name + ", in " + momentText(first.First) + "." + first.endingText()
	switch {
	case t.Dataset.Name == "":
		return "Something unusual " + shows
	case t.Unnoticed && t.Lineage == nil:
		return t.subject() + " looks as usual, but something unusual " + shows
	case t.Unnoticed:
		return t.subject() + " looks as usual, but upstream of it something unusual " + shows
	}
	own := t.subject() + " has been unusual since " + momentText(t.Incident.First) + "."
	ongoing := t.Incident.Last == t.At && !t.Incident.Accepted
	if !ongoing {
		own = t.subject() + " was last unusual " + t.Incident.When()
	}
	switch {
	case first.Node == t.Dataset:
		return own + " It first shows in " + first.Name + " itself."
	case first.First == t.Incident.First && ongoing:
		return own + " It first shows in " + first.Name + ", in the same snapshot."
	}
	return own + " It first shows in " + first.Name + ", in " + momentText(first.First) + "."
}

func (t *Traced) subject() string {
	if t.Column != "" {
		return t.Column + " in " + t.Dataset.Name
	}
	return t.Dataset.Name
}

func (t *Traced) nothingText() string {
	where := ""
	if t.Dataset.Name != "" {
		where = " in " + t.subject() + " or upstream of it"
	}
	when := "up to " + momentText(t.At)
	if !t.Since.IsZero() {
		when = "from " + timeText(t.Since) + " " + when
	}
	if !t.Answered {
		return "Cannot tell whether anything is unusual" + where + ", " + when + "."
	}
	return "Nothing unusual shows" + where + ", " + when + "."
}

func momentText(m Moment) string {
	if when := timeText(m.Time); when != m.ID {
		return m.ID + " (" + when + ")"
	}
	return m.ID
}

// timeText leaves out the time of a snapshot that was given only a date.
func timeText(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04"), " 00:00")
}

// When ends a sentence about the incident, as in "from d4 (2026-03-04 02:00) to d6.",
// and adds one if it was undone or accepted.
func (i *Incident) When() string {
	if i.Last == i.First {
		return "in " + momentText(i.First) + "." + i.endingText()
	}
	return "from " + momentText(i.First) + " to " + i.Last.ID + "." + i.endingText()
}

func (i *Incident) endingText() string {
	switch {
	case i.Mended != nil:
		return " That was undone in " + i.Mended.ID + "."
	case i.Accepted:
		return " That was accepted in " + i.Last.ID + "."
	}
	return ""
}

// PathText returns the origin's path, as in "orders -> revenue (looks usual) -> finance".
func (o *Origin) PathText() string {
	names := make([]string, len(o.Path))
	for i, h := range o.Path {
		names[i] = h.Name
		blind := slices.ContainsFunc(o.BlindSpots, func(b BlindSpot) bool { return b.Node == h.Node })
		switch {
		case h.Incident == nil && blind:
			names[i] += " (not seen)"
		case h.Incident == nil:
			names[i] += " (looks usual)"
		case i > 0 && h.Incident.First != o.First:
			names[i] += " (" + h.Incident.First.ID + ")"
		}
	}
	return strings.Join(names, " -> ")
}

// Notes gives in sentences the origin's evidence other than its findings.
func (o *Origin) Notes() (notes []string) {
	if o.SchemaChange != nil {
		notes = append(notes, "Schema: "+strings.Join(o.SchemaChange.Lines(), "; ")+".")
	}
	// The alarms of one column mostly say the same in other words.
	const most = 3
	columns := map[string]bool{}
	for _, alarm := range o.Alarms {
		covered := columns[alarm.Column] || alarm.Measure == "schema_changed" && o.SchemaChange != nil
		if !covered && len(columns) < most {
			columns[alarm.Column] = true
			notes = append(notes, "Unusual: "+alarm.String()+".")
		}
	}
	if len(o.Alarms) == 0 {
		for _, finding := range o.GateFindings {
			notes = append(notes, "Gate: "+finding+".")
		}
	}
	step := " between " + o.Previous.ID + " and " + o.First.ID + "."
	switch {
	case len(o.ChangedSQL) > 0:
		notes = append(notes, "The SQL of "+words.List(o.ChangedSQL)+" changed"+step)
	case o.SQLKnown:
		notes = append(notes, "Its dbt model has the same checksum as in "+o.Previous.ID+".")
	}
	for _, h := range o.Path[1:] {
		if h.Incident != nil && len(h.Incident.ChangedSQL) > 0 {
			notes = append(notes, "Further down, the SQL of "+words.List(h.Incident.ChangedSQL)+" changed in "+h.Incident.First.ID+".")
		}
	}
	switch {
	case o.Agrees && len(o.Path) > 1:
		notes = append(notes, "The same transform, segment or keys show further down the path.")
	case o.Agrees:
		notes = append(notes, "The same transform, segment or keys show in another unusual dataset.")
	}
	return notes
}
