package partfile

import (
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/lineage"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// These structs are the released format. They mirror those of package capture,
// so that renaming a field there cannot change a file.
type (
	trailer struct {
		Format  int          `json:"format"`
		Plan    wirePlan     `json:"plan"`
		Part    Number       `json:"part"`
		Reading *wireReading `json:"reading"`
		// Bodies has one for each of the reading's tables.
		Bodies []wireBody `json:"bodies"`
	}

	wirePlan struct {
		ID              string           `json:"id"`
		Namespace       string           `json:"namespace"`
		Scope           string           `json:"scope"`
		Settings        string           `json:"settings"`
		SourceVersion   string           `json:"source_version"`
		Algorithm       fingerprint.ID   `json:"algorithm_id"`
		Profile         fingerprint.ID   `json:"profile_id"`
		Mode            fingerprint.Mode `json:"mode"`
		Time            int64            `json:"time"`
		RequireComplete bool             `json:"require_complete"`

		Evolve     bool                         `json:"evolve,omitempty"`
		Selections map[string]capture.Selection `json:"selections,omitempty"`
		Selected   map[string][]string          `json:"-"`
	}

	wireReading struct {
		Listed     bool                     `json:"listed"`
		Failures   []string                 `json:"failures,omitempty"`
		Notes      []string                 `json:"notes,omitempty"`
		Containers []string                 `json:"containers,omitempty"`
		Unreached  []string                 `json:"unreached,omitempty"`
		Requested  map[string]compare.Level `json:"meant,omitempty"`
		Tables     []wireTable              `json:"tables"`
		Usage      wireUsage                `json:"usage"`
		Lineage    *lineage.Graph           `json:"lineage,omitempty"`
	}

	wireUsage struct {
		Matched        map[string]bool `json:"matched,omitempty"`
		Masked         []string        `json:"masked,omitempty"`
		Optional       []string        `json:"optional,omitempty"`
		Suspect        []string        `json:"suspect,omitempty"`
		Columns        []string        `json:"columns,omitempty"`
		Keyless        string          `json:"keyless,omitempty"`
		Keyed          bool            `json:"keyed,omitempty"`
		UnknownColumns bool            `json:"blind,omitempty"`
	}

	wireTable struct {
		Dataset   wireDataset    `json:"dataset"`
		Container string         `json:"container,omitempty"`
		Shares    int            `json:"shares"`
		Assigned  bool           `json:"mine"`
		Stamp     string         `json:"stamp,omitempty"`
		Ranges    []ingest.Range `json:"ranges,omitempty"`
		End       uint64         `json:"end,omitempty"`
		Refused   bool           `json:"refused,omitempty"`
		// Span is set if the part read only some bytes of a file.
		Span *byterange.Span `json:"span,omitempty"`
		// Version and Committed are those of a table with a log.
		Version   string    `json:"version,omitempty"`
		Committed time.Time `json:"committed,omitzero"`
		// NearMisses has pairs of a column and a key.
		NearMisses [][2]string `json:"near_misses,omitempty"`
	}

	// A wireDataset has none of what only a store fills in.
	wireDataset struct {
		Label    string        `json:"label"`
		Complete bool          `json:"complete,omitempty"`
		State    store.State   `json:"state"`
		Retained compare.Level `json:"retained"`
		Values   bool          `json:"values,omitempty"`
		Failures []string      `json:"failures,omitempty"`
		Notes    []string      `json:"notes,omitempty"`
		Skipped  []string      `json:"skipped,omitempty"`

		SkippedRows         uint64   `json:"skipped_rows,omitempty"`
		Absent              []string `json:"absent,omitempty"`
		HeaderLooksLikeData bool     `json:"header_looks_like_data,omitempty"`
	}

	wireBody struct {
		Schema  *store.Schema `json:"schema,omitempty"`
		Index   []byte        `json:"index,omitempty"`
		Extents []run.Extent  `json:"extents,omitempty"`
	}
)

func encodeReading(r *capture.Reading) *wireReading {
	w := &wireReading{
		Listed: r.Listed, Failures: r.Failures, Notes: r.Notes, Containers: r.Containers,
		Unreached: r.Unreached, Requested: r.Requested, Usage: wireUsage(r.Usage), Lineage: r.Lineage,
	}
	for _, t := range r.Tables {
		w.Tables = append(w.Tables, wireTable{
			Dataset: wireDataset{
				Label: t.Label, Complete: t.Complete, State: t.State, Retained: t.Retained, Values: t.Values,
				Failures: t.Failures, Notes: t.Notes, Skipped: t.Skipped,
				SkippedRows: t.SkippedRows, Absent: t.Absent, HeaderLooksLikeData: t.HeaderLooksLikeData,
			},
			Container: t.Container, Shares: t.Shares, Assigned: t.Assigned, Stamp: t.Stamp, Span: t.Span, Ranges: t.Ranges, End: t.End,
			Refused: t.Refused, NearMisses: encodeNearMisses(t.NearMisses), Version: t.Read.ID, Committed: t.Read.Time,
		})
	}
	return w
}

func (t *trailer) decodeReading() *capture.Reading {
	w := t.Reading
	r := &capture.Reading{
		Listed: w.Listed, Failures: w.Failures, Notes: w.Notes, Containers: w.Containers,
		Unreached: w.Unreached, Requested: w.Requested, Usage: capture.Usage(w.Usage), Lineage: w.Lineage,
	}
	for i, table := range w.Tables {
		d := table.Dataset
		r.Tables = append(r.Tables, &capture.Table{
			Dataset: &store.Dataset{
				Label: d.Label, Complete: d.Complete, State: d.State, Retained: d.Retained, Values: d.Values,
				Failures: d.Failures, Notes: d.Notes, Skipped: d.Skipped, Schema: t.Bodies[i].Schema,
				SkippedRows: d.SkippedRows, Absent: d.Absent, HeaderLooksLikeData: d.HeaderLooksLikeData,
			},
			Container: table.Container, Shares: table.Shares, Assigned: table.Assigned,
			Stamp: table.Stamp, Span: table.Span, Ranges: table.Ranges, End: table.End,
			Refused: table.Refused, NearMisses: decodeNearMisses(table.NearMisses),
			Read: source.Version{ID: table.Version, Time: table.Committed},
		})
	}
	return r
}

func encodeNearMisses(misses []source.NearMiss) (pairs [][2]string) {
	for _, miss := range misses {
		pairs = append(pairs, [2]string{miss.Column, miss.Key})
	}
	return pairs
}

func decodeNearMisses(pairs [][2]string) (misses []source.NearMiss) {
	for _, pair := range pairs {
		misses = append(misses, source.NearMiss{Column: pair[0], Key: pair[1]})
	}
	return misses
}
