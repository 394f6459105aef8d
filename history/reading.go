package history

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A reading is what a capture found in its sources, before anything has an ID.
// It is also the body of a part file.
type reading struct {
	// Listed is true if every source gave a complete list of its datasets.
	Listed     bool     `json:"listed"`
	Failures   []string `json:"failures,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	Containers []string `json:"containers,omitempty"`
	// Unreached names the sources of which not even the kind is known.
	Unreached []string `json:"unreached,omitempty"`
	// Meant has the resolution that each of those was to retain, so that a drill
	// blames the failure and not the resolution.
	Meant  map[string]compare.Level `json:"meant,omitempty"`
	Tables []*table                 `json:"tables"`
	Usage  usage                    `json:"usage"`
}

// A table is a dataset with its rows.
type table struct {
	*store.Dataset `json:"dataset"`
	Container      string `json:"container,omitempty"`
	rows           *run.Sorter

	// Shares is the number of parts that read some of the dataset, and Mine says
	// whether this is one of them.
	Shares int  `json:"shares"`
	Mine   bool `json:"mine"`
	// Stamp is the source's own identity for the data.
	Stamp  string         `json:"stamp,omitempty"`
	Ranges []ingest.Range `json:"ranges,omitempty"`
	End    uint64         `json:"end,omitempty"`
}

func (t *table) fail(format string, args ...any) {
	if failure := t.Label + ": " + printable(fmt.Sprintf(format, args...)); !slices.Contains(t.Failures, failure) {
		t.Failures = append(t.Failures, failure)
	}
}

func (r *reading) allFailures() []string {
	all := slices.Clone(r.Failures)
	for _, t := range r.Tables {
		all = append(all, t.Failures...)
	}
	return all
}

// place gives the containers and datasets their IDs and puts them in snap.
func (r *reading) place(snap *store.Snapshot, id func(compare.Level, string) uint64, isContainer func(string) bool) {
	containers := slices.Clone(r.Containers)
	for _, name := range r.Unreached {
		if isContainer(name) {
			containers = append(containers, name)
		} else {
			snap.Datasets = append(snap.Datasets, &store.Dataset{
				ID: id(compare.Dataset, name), Parent: compare.NullID, Label: name,
				Retained: min(max(r.Meant[name], compare.Dataset), compare.Value),
			})
		}
	}
	for _, name := range containers {
		snap.Containers = append(snap.Containers, store.Container{ID: id(compare.Container, name), Label: name})
	}
	for _, t := range r.Tables {
		if t.ID, t.Parent = id(compare.Dataset, t.Label), compare.NullID; t.Container != "" {
			t.Parent = id(compare.Container, t.Container)
		}
		snap.Datasets = append(snap.Datasets, t.Dataset)
	}
}

// countKeys looks for repeated keys before the rows are merged with anything. In
// ordered mode one is a failure, since a record has only one position.
func (r *reading) countKeys(mode fingerprint.Mode) error {
	for _, t := range r.Tables {
		if t.rows == nil || t.Complete && mode != fingerprint.Ordered {
			continue
		}
		if err := t.countKeys(); err != nil {
			return err
		}
		if t.RecordsInPart = !t.Complete && t.Keys.Repeated > 0; mode == fingerprint.Ordered && t.Keys.Repeated > 0 {
			t.fail("keys repeat (%d of them, such as %s), and in ordered mode a key has one position",
				t.Keys.Repeated, exampleKey(t.Dataset))
		}
	}
	return nil
}

func (t *table) countKeys() error {
	rows, err := t.rows.Stream()
	if err != nil {
		return err
	}
	t.Keys = store.Keys{}
	c := run.NewCursor(rows)
	for c.Next() {
		t.Keys.Add(c.Row)
	}
	return c.Err()
}
