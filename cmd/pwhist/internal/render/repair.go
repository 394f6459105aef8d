package render

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/rowfile"
)

// A Restore is a restored dataset, and what became of it.
type Restore struct {
	*history.Restored
	// Path is "-" if the rows went to standard output.
	Path   string
	Format rowfile.Format
	// Written is the advice about the file.
	Written advice.Advice
}

// repairJSON is what a restore and a patch have in common.
type repairJSON struct {
	versioned
	Availability compare.Availability `json:"availability"`
	Reason       compare.Reason       `json:"reason"`
	Dataset      string               `json:"dataset"`
	// Path is null if nothing was written.
	Path   *string     `json:"path"`
	Advice *adviceJSON `json:"advice"`
}

// A repair is the outcome of a restore or a patch.
type repair struct {
	availability  compare.Availability
	reason        compare.Reason
	dataset, path string
	advice        advice.Advice
}

func (r repair) json() repairJSON {
	out := repairJSON{version(), r.availability, r.reason, r.dataset, nil, adviceOf(r.advice)}
	if r.availability == compare.Available {
		out.Path = &r.path
	}
	return out
}

// repairText keeps all words off standard output if that is where the rows or the SQL go.
func (p *Printer) repairText(r repair, subject, done string) {
	switch aside := r.path == "-"; {
	case r.availability == compare.Available:
		p.Aside(r.advice)
		if !aside {
			p.line("Wrote %s to %s", Safe(done), Safe(r.path))
		}
	case aside:
		p.say("UNAVAILABLE  ", subject)
		p.remarks("", advice.Lines(r.advice.Causes))
		p.Hints(r.advice.Hints)
	default:
		p.line("%s  %s", p.paint(compare.Unknown, "UNAVAILABLE", 0), Safe(subject))
		p.advise(0, r.advice)
	}
}

// Restore says what a restore wrote, or why it could not.
func (p *Printer) Restore(v Restore) {
	r := repair{v.Availability, v.Reason, v.Dataset.Label, v.Path, v.Advice()}
	r.advice.Notes = slices.Concat(r.advice.Notes, v.Written.Notes)
	r.advice.Hints = slices.Concat(r.advice.Hints, v.Written.Hints)
	if p.Format != JSON || v.Path == "-" {
		subject := v.Dataset.Label + " in " + v.Snapshot.ID()
		p.repairText(r, subject, Count(v.Dataset.Rows, "row")+" of "+subject)
		return
	}
	document(p, struct {
		repairJSON
		SnapshotID string         `json:"snapshot_id"`
		Format     rowfile.Format `json:"format"`
		Rows       decimal        `json:"row_count"`
		Exact      bool           `json:"exact"`
	}{r.json(), v.Snapshot.ID(), v.Format, decimal(v.Dataset.Rows), v.Exact})
}

// Patch says what a patch would do, or why there is none.
func (p *Printer) Patch(patch *history.Patch, path string) {
	r := repair{patch.Availability, patch.Reason, patch.Dataset, path, patch.Advice()}
	if p.Format != JSON {
		done := fmt.Sprintf("SQL that deletes %s, updates %s and inserts %s", Count(patch.Deleted, "row"), Number(patch.Updated), Number(patch.Inserted))
		p.repairText(r, patch.Dataset+", "+patch.From.ID()+" -> "+patch.To.ID(), done)
		return
	}
	document(p, struct {
		repairJSON
		From     string          `json:"from_snapshot_id"`
		To       string          `json:"to_snapshot_id"`
		Dialect  history.Dialect `json:"dialect"`
		Deleted  decimal         `json:"rows_deleted"`
		Updated  decimal         `json:"rows_updated"`
		Inserted decimal         `json:"rows_inserted"`
	}{r.json(), patch.From.ID(), patch.To.ID(), patch.Dialect, decimal(patch.Deleted), decimal(patch.Updated), decimal(patch.Inserted)})
}
