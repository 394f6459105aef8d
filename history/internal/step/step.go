// Package step compares a snapshot with its baselines, and makes a case for a gate.
package step

import (
	"context"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Step is a snapshot, with what each of its datasets is to be compared with.
type Step struct {
	DB        *store.Store
	Baselines *baseline.Set
	After     *store.Snapshot
	// live and numbering are set if After was just read, and is not in the store.
	live      *diff.Live
	numbering *diff.Numbering
	// elsewhere has, by source, the other scope of this name in which it has history.
	elsewhere map[string]string
	// Pairing is set once it has been compared, unless the snapshots are imported.
	Pairing *diff.Pairing
	// Unsaved has the measures that a learned gate had to compute.
	Unsaved map[store.Entry]*store.Measures
}

// earlier returns the snapshots that the scope had when After was stored, and that
// come before it.
func (st *Step) earlier() ([]store.Entry, error) {
	if st.DB == nil {
		return nil, nil
	}
	entries, err := catalog.ScopeOf(st.After.Entry).Entries(st.DB)
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return !st.follows(e) }), err
}

func (st *Step) follows(e store.Entry) bool {
	return e.Time <= st.After.Time && (st.live != nil || e.Sequence < st.After.Sequence)
}

// pair lines up the datasets, or returns nil for imported snapshots.
func (st *Step) pair(scratch *run.Scratch) (pairing *diff.Pairing) {
	before := st.Baselines.Main
	switch {
	case st.live != nil:
		pairing = diff.StoredAndLive(scratch, st.DB, st.numbering, before, *st.live)
	case before.Import != nil && st.After.Import != nil:
		return nil
	default:
		pairing = diff.Stored(scratch, st.DB, before, st.After)
	}
	if st.Baselines.Vouched {
		pairing.Rebase(st.DB, st.Baselines.Others)
	}
	return pairing
}

// Compare drills into an artifact of a step that has a baseline, or diffs everything if
// that is nil, and learns what the gate asks for. The rows last as long as scratch.
func (st *Step) Compare(ctx context.Context, scratch *run.Scratch, artifact *listing.Artifact, list listing.Options, g *gate.Gate) (kase gate.Case, err error) {
	st.Pairing = st.pair(scratch)
	if st.Pairing == nil {
		kase.Result, err = listing.Imported(st.DB, &st.Baselines.Main.Manifest, &st.After.Manifest, artifact, list)
	} else {
		kase.Result, err = listing.Captured(scratch, st.Pairing, artifact, list)
	}
	if err != nil {
		return kase, err
	}
	learned, err := st.learn(ctx, scratch, kase.Result, g)
	kase.Past = st.past(learned)
	return kase, err
}

func (st *Step) past(learned map[string]gate.Learned) func(label string) gate.Past {
	return func(label string) gate.Past {
		source, _, _ := strings.Cut(label, "/")
		return gate.Past{Baseline: st.Baselines.Of(label), Elsewhere: st.elsewhere[source], Learned: learned[label]}
	}
}

// FirstCase presents a snapshot that has no baseline to a gate.
func (st *Step) FirstCase(datasets []*diff.Summary) gate.Case {
	result := &listing.Result{Availability: compare.Available, ArtifactID: compare.NullID, Doubt: !st.After.Complete}
	result.OwnDoubt = result.Doubt && (!st.After.Listed || len(st.After.Failures) > 0)
	for _, d := range datasets {
		result.Datasets = append(result.Datasets, listing.Dataset{Label: d.Label, After: d})
	}
	return gate.Case{Result: result, Past: st.past(nil)}
}

// Live makes a reading the snapshot that it would be in a store, which may be nil.
func Live(db *store.Store, plan capture.Plan, found *capture.Reading) (*Step, error) {
	inherited, err := plan.SettleScope(db)
	if err != nil {
		return nil, err
	}
	snap := plan.Snapshot(found)
	st := &Step{DB: db, After: snap, live: &diff.Live{Snapshot: snap}, numbering: diff.NewNumberingBeyondStore()}
	if db != nil {
		if err := db.EachArtifact(snap.Entry, st.numbering.Keep); err != nil {
			return nil, err
		}
	}
	found.Place(snap, st.numbering)
	plan.RecordSelection(snap, inherited)
	snap.FirstObservation = LiveObservations
	snap.Summarize()
	st.live.Rows = found.RowsByID()
	return st, nil
}

// LiveObservations is where the observation IDs of a side start that must share
// none with the other.
const LiveObservations = 1<<56 + 1
