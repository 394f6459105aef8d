package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
)

// A walk goes through the snapshots of one scope, oldest first.
type walk struct {
	ctx       context.Context
	resources *Options
	db        *store.Store
	opts      TimelineOptions
	entries   []store.Entry
	// from, if set, is the first entry to list.
	from store.Entry
	// series is for the dataset that is being followed.
	series *store.Series
}

func (s *Store) newWalk(ctx context.Context, db *store.Store, opts TimelineOptions, fits fit) (*walk, error) {
	all, err := db.Entries()
	if err != nil {
		return nil, err
	}
	entries, err := opts.Scope.history(all, fits)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool {
		return !opts.Until.IsZero() && time.Unix(0, e.Time).After(opts.Until)
	})
	if len(entries) == 0 {
		return nil, notFound("no snapshot is as early as %s", opts.Until.UTC().Format(time.RFC3339))
	}
	return &walk{ctx: ctx, resources: &s.opts, db: db, opts: opts, entries: entries}, nil
}

func (w *walk) lists(e store.Entry) bool {
	return !time.Unix(0, e.Time).Before(w.opts.Since) &&
		cmp.Or(cmp.Compare(e.Time, w.from.Time), cmp.Compare(e.Sequence, w.from.Sequence)) >= 0
}

// load returns a snapshot with the datasets that are wanted. One that is damaged
// comes back as one that could list nothing, and so as a gap.
func (w *walk) load(e store.Entry, want func(id uint64) bool) (*store.Snapshot, error) {
	m, err := w.db.Manifest(e)
	var snap *store.Snapshot
	if err == nil {
		snap, err = w.db.Snapshot(m, want)
	}
	if err == nil && snap.Import != nil {
		err = w.summarizeImport(snap)
	}
	if errors.Is(err, ErrCorrupt) {
		return &store.Snapshot{Manifest: store.Manifest{Entry: e, Failures: []string{err.Error()}}}, nil
	}
	return snap, err
}

// summarizeImport gives an imported snapshot the datasets that a capture would have.
func (w *walk) summarizeImport(snap *store.Snapshot) error {
	doc, err := w.db.Document(&snap.Manifest)
	if err != nil {
		return err
	}
	snap.Listed, snap.Failures = doc.DiscoveryComplete, doc.Failures
	if doc.Tables != nil {
		snap.Listed, snap.Failures = doc.Tables.DiscoveryComplete, doc.Tables.Failures
	}
	for _, d := range indexDocument(doc).datasets() {
		dataset := &store.Dataset{ID: d.ArtifactID, Label: d.Label, Complete: d.Complete, Failures: d.Failures}
		if dataset.Schema = (&store.Schema{ID: d.SchemaID}); len(d.State) == 8 {
			dataset.State = store.State{Start: d.State[2], Count: d.State[3], Sum: [4]uint64(d.State[4:])}
		}
		snap.Datasets = append(snap.Datasets, dataset)
	}
	return nil
}

// A sighting is one dataset in one snapshot, or its absence.
type sighting struct {
	snapshot *store.Snapshot // with no other dataset
	dataset  *store.Dataset
}

func sightingOf(snap *store.Snapshot, is func(*store.Dataset) bool) sighting {
	s := sighting{snapshot: &store.Snapshot{Manifest: snap.Manifest}}
	s.snapshot.Containers = nil
	if i := slices.IndexFunc(snap.Datasets, is); i >= 0 {
		s.dataset, s.snapshot.Datasets = snap.Datasets[i], snap.Datasets[i:i+1]
	}
	return s
}

// sight finds a dataset in each snapshot. It reads each other dataset only once.
func (w *walk) sight(a *Artifact) ([]sighting, error) {
	id, byID, _ := a.id() // checked before
	labels := map[uint64]string{}
	fits := func(id64 uint64, label string) bool {
		return label == a.Name || shortLabel(label) == a.Name || byID && id64 == id
	}
	snaps := make([]*store.Snapshot, len(w.entries))
	for i, e := range w.entries {
		var err error
		snaps[i], err = w.load(e, func(id uint64) bool {
			label, known := labels[id]
			return !known || fits(id, label)
		})
		if err != nil {
			return nil, err
		}
		for _, d := range snaps[i].Datasets {
			labels[d.ID] = d.Label
		}
	}
	var all, fitting []string
	for id, label := range labels {
		if all = append(all, label); fits(id, label) {
			fitting = append(fitting, label)
		}
	}
	slices.Sort(all)
	slices.Sort(fitting)
	switch fitting = slices.Compact(fitting); {
	case slices.Contains(fitting, a.Name):
		fitting = []string{a.Name}
	case len(fitting) == 0:
		return nil, notFound("no snapshot has a dataset %q; there are %s", a.Name, someOf(slices.Compact(all)))
	case len(fitting) > 1 && !byID:
		return nil, invalid("%q could be %s", a.Name, someOf(fitting))
	}
	sightings := make([]sighting, len(snaps))
	for i, snap := range snaps {
		sightings[i] = sightingOf(snap, func(d *store.Dataset) bool { return slices.Contains(fitting, d.Label) })
	}
	return sightings, nil
}

// blind says why a sighting tells nothing of the dataset as a whole, if it does not.
func (s sighting) blind() (compare.Reason, string) {
	first := func(failures []string, otherwise string) string { return append(slices.Clone(failures), otherwise)[0] }
	switch d := s.dataset; {
	case d == nil && !s.snapshot.Listed:
		return compare.ReasonDiscoveryIncomplete, first(s.snapshot.Failures, "the list of datasets is incomplete")
	case d != nil && !wasRead(d):
		return compare.ReasonReadError, first(slices.Concat(d.Failures, s.snapshot.Failures), "it could not be read")
	case d != nil && !d.Complete:
		return compare.ReasonPartialRead, first(d.Failures, "it was read in part")
	}
	return compare.ReasonNone, ""
}

func (s sighting) schema() *store.Schema {
	if s.dataset == nil {
		return nil
	}
	return s.dataset.Schema
}

// certain returns the snapshot as one in which nothing failed, for a sighting
// that has been found to tell.
func (s sighting) certain() *store.Snapshot {
	snap := &store.Snapshot{Manifest: s.snapshot.Manifest}
	snap.Listed, snap.Failures, snap.Context.Failures = true, nil, nil
	if s.dataset != nil {
		d := *s.dataset
		d.Complete, d.Failures = true, nil
		snap.Datasets = []*store.Dataset{&d}
	}
	return snap
}

// aliases returns a column's name and the others that it has had.
func (w *walk) aliases(name string) []string {
	names := []string{name}
	for range w.opts.Rename {
		for newer, older := range w.opts.Rename {
			if slices.ContainsFunc(names, func(n string) bool { return sameName(n, newer) || sameName(n, older) }) {
				names = union(names, []string{newer, older})
			}
		}
	}
	slices.Sort(names[1:])
	return names
}

// fieldAs finds a column under any of its names, or returns -1.
func (w *walk) fieldAs(s *store.Schema, name string) int {
	for _, alias := range w.aliases(name) {
		if i := fieldCalled(s, alias); i >= 0 {
			return i
		}
	}
	return -1
}

// field finds the column that is followed.
func (w *walk) field(s *store.Schema) int { return w.fieldAs(s, w.opts.Column) }

// renames returns those that lead from one schema to the other.
func (w *walk) renames(before, after *store.Schema) map[string]string {
	renames := map[string]string{}
	for _, f := range after.Fields {
		if i := w.fieldAs(before, f.Name); i >= 0 && fieldNamed(before, f.Name) < 0 && len(w.aliases(f.Name)) > 1 {
			renames[f.Name] = before.Fields[i].Name
		}
	}
	return renames
}

// diff compares two sightings of a dataset. The result must be closed.
func (w *walk) diff(last, now sighting, opts CompareOptions) (*Comparison, error) {
	if now.snapshot.Import != nil {
		c, err := compareImports(w.db, last.snapshot, now.snapshot, nil, opts)
		if err == nil {
			id := cmp.Or(now.dataset, last.dataset).ID
			c.Datasets = slices.DeleteFunc(c.Datasets, func(d DatasetChange) bool { return d.ArtifactID != id })
		}
		return c, err
	}
	e := newEngine(w.ctx, w.resources, w.db, last.certain(), now.certain(), opts)
	e.series = w.series
	return e.finish(e.diff())
}

// keptOnBoth reports whether a change of schema can be bridged by kept values.
func keptOnBoth(last, now sighting) bool {
	return last.schema() != nil && now.schema() != nil && last.dataset.Values && now.dataset.Values
}
