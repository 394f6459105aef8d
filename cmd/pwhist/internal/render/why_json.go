package render

import (
	"time"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
)

type tracedJSON struct {
	versioned
	Dataset *string      `json:"dataset"`
	Origins []originJSON `json:"origins"`
	// Snapshot is the last that was looked at.
	Snapshot string        `json:"snapshot_id"`
	Incident *incidentJSON `json:"incident"`
	sightJSON
	Answered bool         `json:"answered"`
	Lineage  *lineageJSON `json:"lineage"`
	Advice   *adviceJSON  `json:"advice"`
}

type originJSON struct {
	nodeJSON
	Column *string `json:"column"`
	incidentJSON
	Path     []string      `json:"path"`
	Hops     []hopJSON     `json:"hops"`
	Findings []findingJSON `json:"findings"`
	Telling  []int         `json:"telling_findings"`
	sightJSON
	SchemaChange *schemaChangeJSON `json:"schema_change"`
	Agrees       bool              `json:"agrees"`
}

type nodeJSON struct {
	Dataset string  `json:"dataset"`
	Scope   *string `json:"scope"`
}

type incidentJSON struct {
	First        string      `json:"snapshot_id"`
	Previous     string      `json:"previous_snapshot_id"`
	Time         time.Time   `json:"time"`
	Last         string      `json:"last_snapshot_id"`
	Mended       *string     `json:"mended_snapshot_id"`
	Accepted     bool        `json:"accepted"`
	Alarms       []alarmJSON `json:"alarms"`
	GateFindings []string    `json:"gate_findings"`
	SQLChanged   *bool       `json:"sql_changed"`
	Models       []string    `json:"changed_models"`
}

type hopJSON struct {
	nodeJSON
	Incident *incidentJSON `json:"incident"`
}

type sightJSON struct {
	Usual      []string        `json:"usual"`
	BlindSpots []string        `json:"blind_spots"`
	NotSeen    []blindSpotJSON `json:"not_seen"`
}

type blindSpotJSON struct {
	nodeJSON
	Reason   history.BlindReason `json:"reason"`
	Snapshot *string             `json:"snapshot_id"`
	Text     string              `json:"text"`
}

type lineageJSON struct {
	Edges     []edgeJSON `json:"edges"`
	Unmatched []string   `json:"unmatched"`
}

type edgeJSON struct {
	From nodeJSON `json:"from"`
	To   nodeJSON `json:"to"`
}

func tracedOf(t *history.Traced, given advice.Advice) tracedJSON {
	out := tracedJSON{
		versioned: version(), Dataset: optional(t.Dataset.Name), Origins: each(t.Origins, originOf), Snapshot: t.At.ID,
		Incident: incidentOf(t.Incident), sightJSON: sightOf(t.Usual, t.BlindSpots), Answered: t.Answered, Advice: adviceOf(given),
	}
	if l := t.Lineage; l != nil {
		edgeOf := func(e history.Edge) edgeJSON { return edgeJSON{nodeOf(e.From), nodeOf(e.To)} }
		out.Lineage = &lineageJSON{each(l.Edges, edgeOf), orEmpty(l.Unmatched)}
	}
	return out
}

func originOf(o history.Origin) originJSON {
	return originJSON{
		nodeJSON: nodeOf(o.Node), Column: optional(o.Column), incidentJSON: *incidentOf(&o.Incident),
		Path:     each(o.Path, func(h history.Hop) string { return h.Name }),
		Hops:     each(o.Path, func(h history.Hop) hopJSON { return hopJSON{nodeOf(h.Node), incidentOf(h.Incident)} }),
		Findings: each(o.Explanation.Findings, findingOf), Telling: orEmpty(o.Telling),
		sightJSON: sightOf(o.UsualInputs, o.BlindSpots), SchemaChange: schemaChangeOf(o.SchemaChange), Agrees: o.Agrees,
	}
}

func nodeOf(n history.Node) nodeJSON { return nodeJSON{n.Name, optional(n.Scope)} }

func incidentOf(i *history.Incident) *incidentJSON {
	if i == nil {
		return nil
	}
	out := &incidentJSON{
		First: i.First.ID, Previous: i.Previous.ID, Time: i.First.Time, Last: i.Last.ID, Accepted: i.Accepted,
		Alarms: alarmsOf(i.Alarms), GateFindings: orEmpty(i.GateFindings), Models: orEmpty(i.ChangedSQL),
	}
	if i.Mended != nil {
		out.Mended = &i.Mended.ID
	}
	if i.SQLKnown {
		out.SQLChanged = new(len(i.ChangedSQL) > 0)
	}
	return out
}

func sightOf(usual []history.Node, blind []history.BlindSpot) sightJSON {
	return sightJSON{
		Usual:      each(usual, func(n history.Node) string { return n.Name }),
		BlindSpots: each(blind, func(b history.BlindSpot) string { return b.Name }),
		NotSeen: each(blind, func(b history.BlindSpot) blindSpotJSON {
			return blindSpotJSON{nodeOf(b.Node), b.Reason, optional(b.Snapshot.ID), b.String()}
		}),
	}
}
