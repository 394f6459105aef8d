package repair

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/restore"
	"github.com/pipewhy/pwhist/store"
)

// A Dataset is one that is to be restored. If there is a Reason, it has no values to give.
type Dataset struct {
	Snapshot *store.Snapshot
	// Stored is nil if the snapshot cannot tell whether it had the dataset.
	Stored *store.Dataset
	Reason compare.Reason
	// Exact says that its rows are the source's.
	Exact  bool
	Advice advice.Advice
}

// Find looks for a dataset in a snapshot, or with none in the newest that has it.
func Find(db *store.Store, name resolve.Name, in catalog.Scope, ref catalog.Ref) (*Dataset, error) {
	found, err := catalog.Find(db, in, catalog.FitOf(db, name), cmp.Or(ref, catalog.Latest))
	if err != nil {
		return nil, err
	}
	wanted, err := db.Load(found[0])
	if err != nil {
		return nil, err
	}
	a := advise.New()
	if wanted.Import != nil {
		a.Cause(advice.CauseNotRetained, "Snapshot %s was imported, so it has no rows to restore.", wanted.ID)
		return &Dataset{Snapshot: wanted, Reason: compare.ReasonResolutionUnavailable, Advice: *a.Advice}, nil
	}
	snap, d, err := lastWith(db, wanted, name)
	switch {
	case err != nil:
		return nil, err
	case snap == wanted:
	case d != nil && ref == "":
		a.About(d.Label).Note(advice.CauseNoSuchArtifact, "snapshot "+wanted.ID+" does not have it, and "+snap.ID+" is the last that does")
	case !wanted.Listed:
		a.Failures("Snapshot "+wanted.ID+" does not have it, and could not list everything", wanted.Failures)
		return &Dataset{Snapshot: wanted, Reason: compare.ReasonDiscoveryIncomplete, Advice: *a.Advice}, nil
	case d != nil:
		return nil, errkind.NotFound("snapshot %s has no dataset %s; the last before it that does is %s", wanted.ID, d.Label, snap.ID)
	default:
		return nil, errkind.NotFound("snapshot %s has no dataset %q; pwhist show lists those that it has", wanted.ID, name.Text)
	}
	return &Dataset{Snapshot: snap, Stored: d, Advice: *a.Advice}, nil
}

// Weigh refuses a dataset that is not the original, unless that is allowed.
func (d *Dataset) Weigh(allowInexact bool) error {
	if d.Stored == nil {
		return nil
	}
	side := newKeptSide(d.Snapshot, d.Stored)
	a := advise.Adviser{Advice: &d.Advice}.About(d.Stored.Label)
	d.Reason = side.adviseUnavailable(a)
	if d.Reason != compare.ReasonNone {
		return nil
	}
	side.adviseLostRows(a)
	side.adviseLostValues(a)
	d.Exact = len(a.Causes) == 0
	if !d.Exact && !allowInexact {
		headline := d.Stored.Label + " in snapshot " + d.Snapshot.ID + " is not the original"
		return refuseInexact(headline, a.Causes, d.Stored.Label, "to have it as it was kept")
	}
	asNotes(a)
	side.noteRespelling(a)
	if !restore.Checkable(d.Stored, d.Snapshot.Context.Mode) {
		a.Note(advice.CauseRepeatedKeys, "rows with one key stand together, where the first did, so only their number is checked")
	}
	return nil
}

// lastWith returns a snapshot, or the last before it in its scope, that has a dataset.
func lastWith(db *store.Store, from *store.Snapshot, name resolve.Name) (*store.Snapshot, *store.Dataset, error) {
	if d, err := datasetNamed(from, name); d != nil || err != nil {
		return from, d, err
	}
	all, err := catalog.ScopeOf(from.Entry).Entries(db)
	if err != nil {
		return nil, nil, err
	}
	earlier := all[:max(slices.IndexFunc(all, func(e store.Entry) bool { return e.ID == from.ID }), 0)]
	for _, e := range slices.Backward(earlier) {
		snap, err := db.Load(e)
		if err != nil {
			return nil, nil, err
		}
		if d, err := datasetNamed(snap, name); d != nil || err != nil {
			return snap, d, err
		}
	}
	return nil, nil, nil
}

func datasetNamed(snap *store.Snapshot, name resolve.Name) (*store.Dataset, error) {
	candidates := make([]resolve.Candidate, len(snap.Datasets))
	for i, d := range snap.Datasets {
		candidates[i] = resolve.Candidate{ID: d.ID, Label: d.Label}
	}
	i, err := name.Among(candidates)
	if i < 0 {
		return nil, err
	}
	return snap.Datasets[i], nil
}
