package capture

import (
	"encoding/json"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Publish gives IDs to what was found and makes it a snapshot of a store that is
// open for writing. It releases the tables' rows.
func Publish(db *store.Store, p *Plan, found *Reading, scratch *run.Scratch, observer store.Observer) (*store.Snapshot, error) {
	inherited, err := p.SettleScope(db)
	if err != nil {
		return nil, err
	}
	snap := p.Snapshot(found)
	if found.Lineage != nil {
		graph, err := json.Marshal(found.Lineage)
		if err != nil {
			return nil, err
		}
		snap.Graph = graph
	}
	pub, err := db.Begin(snap.Entry)
	if err != nil {
		return nil, err
	}
	defer pub.Close()
	pub.Observer = observer
	found.Place(snap, pub)
	p.RecordSelection(snap, inherited)
	patches, err := found.patches(pub, snap, scratch)
	if err != nil {
		return nil, err
	}
	if err := found.stage(pub, snap, scratch, patches); err != nil {
		return nil, errkind.BlameCrowdedKey(err)
	}
	return snap, pub.Commit(snap)
}

// stage gives the store the records of the tables, in their order.
func (r *Reading) stage(pub *store.Publication, snap *store.Snapshot, scratch *run.Scratch, patches map[*Table]*store.Patch) error {
	var waiting []store.NewRecords
	for _, t := range r.Tables {
		if t.Rows == nil {
			continue
		}
		context, err := schema.Context(&snap.Context, t.Schema)
		if err != nil {
			return err
		}
		patch := patches[t]
		if patch == nil {
			waiting = append(waiting, store.NewRecords{Dataset: t.Dataset, Context: context.ID(), Rows: t.Rows})
			continue
		}
		if err := pub.AllRecords(scratch, waiting); err != nil {
			return err
		}
		waiting = nil
		if err := pub.Patch(scratch, t.Dataset, context.ID(), patch); err != nil {
			return err
		}
		t.release()
	}
	return pub.AllRecords(scratch, waiting)
}

// Identities gives containers and datasets their IDs.
type Identities interface {
	ID(level compare.Level, label string) uint64
	// Knows reports whether a label has had an ID before.
	Knows(level compare.Level, label string) bool
}

// Place gives the containers and datasets their IDs and puts them in snap.
func (r *Reading) Place(snap *store.Snapshot, ids Identities) {
	containers := slices.Clone(r.Containers)
	for _, name := range r.Unreached {
		// A source that could not be reached is taken for what it was before.
		if ids.Knows(compare.Container, name) {
			containers = append(containers, name)
			continue
		}
		snap.Datasets = append(snap.Datasets, &store.Dataset{
			ID: ids.ID(compare.Dataset, name), Parent: compare.NullID, Label: name,
			Retained: min(max(r.Requested[name], compare.Dataset), compare.Value),
		})
	}
	for _, name := range containers {
		snap.Containers = append(snap.Containers, store.Container{ID: ids.ID(compare.Container, name), Label: name})
	}
	for _, t := range r.Tables {
		t.ID = ids.ID(compare.Dataset, t.Label)
		t.Parent = compare.NullID
		if t.Container != "" {
			t.Parent = ids.ID(compare.Container, t.Container)
		}
		snap.Datasets = append(snap.Datasets, t.Dataset)
	}
}

// RowsByID returns the records of each dataset that has been placed.
func (r *Reading) RowsByID() map[uint64]*run.Sorter {
	rows := map[uint64]*run.Sorter{}
	for _, t := range r.Tables {
		rows[t.ID] = t.Rows
	}
	return rows
}
