package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
)

// Timeline writes a timeline. For a record or a column, text lists the snapshots
// that are SAME only if all is set.
func (p *Printer) Timeline(t *history.Timeline, all bool) {
	if p.Format == JSON {
		p.timelineJSON(t)
		return
	}
	subject, whole := Safe(t.Dataset), t.Key == nil && t.Column == ""
	if t.Key != nil {
		subject += ", record " + keyText(nil, t.Key)
	}
	if t.Column != "" {
		subject += ", column " + Safe(t.Column)
	}
	var changes, gaps, unusual, ids, words int
	for i := range t.Events {
		e := &t.Events[i]
		ids, words = max(ids, width(Safe(e.SnapshotID))), max(words, len(eventWord(e)))
		if e.Kind == history.Gap {
			gaps++
		} else if e.Status != compare.Same {
			changes++
		}
		if e.Unusual != nil && e.Unusual.Mends == "" {
			unusual++
		}
	}
	heading := fmt.Sprintf("%s: %s in %s", subject, Count(changes, "change"), Count(len(t.Events), "snapshot"))
	if gaps > 0 {
		heading += ", " + Count(gaps, "gap")
	}
	if unusual > 0 {
		heading += ", " + Count(unusual, "unusual step")
	}
	p.line("%s\n", heading)
	quiet := 0
	flush := func() {
		if quiet > 0 {
			p.line("%s(same in %s)", pad("", 18), Count(quiet, "snapshot"))
		}
		quiet = 0
	}
	for i := range t.Events {
		e := &t.Events[i]
		if e.Kind == history.Compared && e.Status == compare.Same && e.Schema == nil && e.Unusual == nil && !whole && !all {
			quiet++
			continue
		}
		flush()
		p.event(t, e, ids, words)
	}
	flush()
	if t.CountsOnly {
		p.line("")
		p.prose(0, "Only counts are given. --limit without --counts lists the values and marks reverts, and --since shortens that.")
	}
}

func eventWord(e *history.Event) string {
	if e.Kind == history.Compared {
		return e.Status.String()
	}
	return string(e.Kind)
}

func (p *Printer) event(t *history.Timeline, e *history.Event, ids, words int) {
	var brief string
	switch {
	case e.Kind == history.Gap:
		brief = "cannot tell"
	case !e.Present && (e.Kind == history.First || e.Status == compare.Same):
		brief = "absent"
	case e.Counts != nil && e.Counts.Total() > e.Counts[compare.Same]:
		brief = e.Counts.Tally(false)
	case t.Key == nil && e.Present:
		brief = Count(e.Rows, "row")
	}
	if e.Kind == history.Compared && e.Projection != nil && e.Status != compare.Incomparable {
		brief = strings.TrimSpace(brief + " (projection)")
	}
	lead := moment(e.Time) + "  " + pad(Safe(e.SnapshotID), ids) + "  "
	word := p.paint(e.Status, eventWord(e), words)
	if width(lead)+words+2+len(brief) > lineWidth {
		p.line("%s%s\n    %s", lead, strings.TrimRight(word, " "), brief)
	} else {
		p.line("%s%s  %s", lead, word, brief)
	}
	for _, line := range advice.Lines(t.Causes(e)) {
		p.prose(4, line)
	}
	for _, line := range UnusualLines(e.Unusual) {
		p.prose(4, line)
	}
	p.changes(t, e)
}

func (p *Printer) changes(t *history.Timeline, e *history.Event) {
	var start []string
	shown := 0
	for c, err := range e.Changes() {
		p.fail(err)
		if p.err != nil {
			return
		}
		text := cellText(history.Cell{Column: c.Column, Status: c.Status, Before: c.Before, After: c.After})
		switch {
		case t.Key != nil && c.Status != compare.Changed:
			if c.Before != nil || c.After != nil {
				start = append(start, text)
			}
			continue
		case shown == p.Limit && p.Limit > 0:
			p.line("    ... and more; --limit 0 lists all")
			return
		case t.Key == nil:
			text = keyText(nil, c.Key) + strings.TrimPrefix(text, Safe(c.Column))
			if c.Status != compare.Changed {
				text += " (" + strings.ToLower(c.Status.String()) + ")"
			}
		}
		shown++
		if c.Revert && e.RevertsTo == "" {
			text += " (revert)"
		}
		p.line("    %s", text)
	}
	if len(start) > 0 {
		for _, line := range foldList(strings.Join(start, ", "), lineWidth-4) {
			p.line("    %s", line)
		}
	}
}

type eventJSON struct {
	SnapshotID string            `json:"snapshot_id"`
	Time       time.Time         `json:"time"`
	Kind       history.EventKind `json:"kind"`
	*verdictJSON
	Detail       string            `json:"detail,omitempty"`
	Baseline     *string           `json:"baseline"`
	Gaps         int               `json:"gaps"`
	RevertsTo    *string           `json:"reverts_to"`
	Present      *bool             `json:"present"`
	Rows         decimal           `json:"row_count"`
	Counts       *countsJSON       `json:"counts"`
	SchemaChange *schemaChangeJSON `json:"schema_change"`
	Projection   []string          `json:"projection"`
	Unusual      *unusualJSON      `json:"unusual,omitempty"`
	Causes       []causeJSON       `json:"causes"`
}

func eventOf(t *history.Timeline, e *history.Event) eventJSON {
	out := eventJSON{
		SnapshotID: e.SnapshotID, Time: e.Time, Kind: e.Kind, Detail: e.Detail, Baseline: optional(e.Baseline), Gaps: e.Gaps,
		RevertsTo: optional(e.RevertsTo), Rows: decimal(e.Rows), Counts: (*countsJSON)(e.Counts),
		SchemaChange: schemaChangeOf(e.Schema), Projection: e.Projection, Unusual: unusualOf(e.Unusual), Causes: each(t.Causes(e), causeOf),
	}
	if e.Kind != history.First {
		out.verdictJSON = new(verdictOf(e.Status, e.Reason))
	}
	if e.Kind != history.Gap {
		out.Present = &e.Present
	}
	return out
}

func (p *Printer) timelineJSON(t *history.Timeline) {
	unclosed(p, struct {
		versioned
		Namespace string  `json:"namespace"`
		Scope     string  `json:"scope"`
		Dataset   string  `json:"dataset"`
		Column    *string `json:"column"`
	}{version(), t.Scope.Namespace, t.Scope.Name, t.Dataset, optional(t.Column)})
	key := []byte("null")
	if t.Key != nil {
		key = harden(appendValues(nil, t.Key, appendValue))
	}
	p.write(fmt.Appendf(nil, `,"key":%s,"events":[`, key))
	for i := range t.Events {
		p.write([]byte(",\n"[1-min(i, 1):]))
		unclosed(p, eventOf(t, &t.Events[i]))
		p.changesJSON(t, &t.Events[i])
	}
	p.write([]byte("]}\n"))
}

func (p *Printer) changesJSON(t *history.Timeline, e *history.Event) {
	p.write([]byte(`,"changes":[`))
	var b []byte
	n := 0
	trimmed := t.CountsOnly && e.Counts != nil && e.Counts.Changes() > 0
	for c, err := range e.Changes() {
		trimmed = n == p.Limit && p.Limit > 0
		if trimmed || err != nil {
			p.fail(err)
			break
		}
		b = appendValues(append(append(b[:0], ",\n"[1-min(n, 1):]...), `{"key":`...), c.Key, appendValue)
		b = append(appendText(append(b, `,"column":`...), c.Column), `,"status":"`+c.Status.String()+`",`...)
		b = appendSide(b, "before", &history.Side{Values: c.Before}, fingerprint.Multiset)
		b = appendSide(b, "after", &history.Side{Values: c.After}, fingerprint.Multiset)
		b, n = append(strconv.AppendBool(append(b, `"revert":`...), c.Revert), '}'), n+1
		p.write(harden(b))
	}
	p.write([]byte(`],"trimmed":` + strconv.FormatBool(trimmed) + "}"))
}
