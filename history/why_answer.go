package history

import (
	"time"

	"github.com/pipewhy/pwhist/history/internal/inquiry"
	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/history/internal/trace"
	"github.com/pipewhy/pwhist/history/internal/usual"
	"github.com/pipewhy/pwhist/store"
)

// maxExplainedOrigins is how many origins get findings, which take a pass over their rows.
const maxExplainedOrigins = 5

func momentOf(e store.Entry) Moment { return Moment{e.ID, time.Unix(0, e.Time).UTC()} }

func (q *evidence) describe(answer *trace.Answer) (*Traced, error) {
	t := &Traced{
		At: momentOf(q.At), Column: q.Question.Column, Usual: nodesOf(answer.Usual), BlindSpots: q.blindSpots(answer.Blind),
		Answered: answer.Told, need: answer.Need,
	}
	if q.Question.Since != 0 {
		t.Since = time.Unix(0, q.Question.Since).UTC()
	}
	var err error
	if q.Question.Named {
		t.Dataset = Node(q.Question.Asked[0])
		t.Incident, err = q.incident(answer, trace.Hop{Dataset: q.Question.Asked[0], Incident: answer.Own})
		if err != nil {
			return nil, err
		}
	}
	graph := q.Question.Graph
	for i, found := range answer.Origins {
		origin, err := q.origin(answer, found, i < maxExplainedOrigins)
		if err != nil {
			return nil, err
		}
		t.Origins = append(t.Origins, origin)
	}
	if len(answer.Origins) > 0 {
		graph = answer.Origins[0].Graph
		t.Unnoticed = q.Question.Named && !answer.Origins[0].Own()
	}
	if graph.Declared {
		t.Lineage = describeGraph(graph)
	}
	for i := range t.leaders() {
		found := answer.Origins[i]
		series := answer.Series[found.Dataset]
		t.Origins[i].Undo, err = q.planUndo(&t.Origins[i], series, &series.Steps[found.Incident.First])
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func nodesOf(datasets []link.Dataset) (nodes []Node) {
	for _, d := range datasets {
		nodes = append(nodes, Node(d))
	}
	return nodes
}

var blindReasons = [...]BlindReason{
	trace.Uncaptured: NotCaptured, trace.NoSnapshot: NoSnapshot, trace.Unread: NotRead,
	trace.Young: TooLittleHistory, trace.Coarse: OnlyRowCount,
}

func (q *evidence) blindSpots(blind []trace.Blind) (spots []BlindSpot) {
	for _, b := range blind {
		spot := BlindSpot{Node: Node(b.Dataset), Reason: blindReasons[b.Doubt]}
		if b.Doubt != trace.Uncaptured {
			spot.Snapshot = momentOf(q.Atlas.Histories[b.Scope][b.Snapshot])
		}
		spots = append(spots, spot)
	}
	return spots
}

func (q *evidence) origin(answer *trace.Answer, found *trace.Origin, withFindings bool) (Origin, error) {
	o := Origin{
		Node: Node(found.Dataset), Agrees: found.Agrees, UsualInputs: nodesOf(found.Usual), BlindSpots: q.blindSpots(found.Blind),
	}
	for _, h := range found.Path {
		incident, err := q.incident(answer, h)
		if err != nil {
			return o, err
		}
		o.Path = append(o.Path, Hop{Node(h.Dataset), incident})
	}
	o.Incident = *o.Path[0].Incident
	step := &answer.Series[found.Dataset].Steps[found.Incident.First]
	o.Explanation.Dataset = o.Name
	if withFindings {
		e, err := q.explain(found.Dataset, step)
		if err != nil {
			return o, err
		}
		o.explained = e.Explained
		o.Explanation = e.Explanation
		o.SchemaChange = e.schemaChange
		o.Telling = tellingFindings(e.Findings, step.Alarms, q.Question.Column)
	}
	o.Column = o.mostUnusualColumn(step.Alarms)
	return o, nil
}

func (o *Origin) mostUnusualColumn(alarms []usual.Alarm) string {
	if len(o.Telling) > 0 {
		if f := &o.Explanation.Findings[o.Telling[0]-1]; f.Column != "" || f.Kind != RowsAdded {
			return f.Column
		}
	}
	for _, a := range alarms {
		if a.Kind != usual.Changed {
			return a.Column
		}
	}
	return ""
}

// incident describes that of a hop, if it has one.
func (q *evidence) incident(answer *trace.Answer, h trace.Hop) (*Incident, error) {
	if h.Incident == nil {
		return nil, nil
	}
	entries := q.Atlas.Histories[h.Scope]
	steps := answer.Series[h.Dataset].Steps
	first := &steps[h.Incident.First]
	incident := &Incident{
		Previous: momentOf(entries[first.From]), First: momentOf(entries[first.To]), Last: momentOf(entries[steps[h.Incident.Last].To]),
		Accepted: h.Incident.Accepted, Alarms: newAlarms(first.Alarms),
	}
	if h.Incident.Mended >= 0 {
		incident.Mended = new(momentOf(entries[steps[h.Incident.Mended].To]))
	}
	m, err := q.db.Manifest(entries[first.To])
	if err != nil {
		return nil, err
	}
	incident.GateFindings = inquiry.JudgementIn(m, h.Name).Findings
	incident.ChangedSQL, incident.SQLKnown, err = q.ChangedSQL(h.Dataset, first)
	return incident, err
}
