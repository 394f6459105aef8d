package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/gate"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/step"
	"github.com/pipewhy/pwhist/store"
)

// Diff compares two snapshots, by default at dataset resolution.
func (s *Store) Diff(ctx context.Context, between Between, opts CompareOptions) (*Comparison, error) {
	opts.Resolution = cmp.Or(opts.Resolution, compare.Dataset)
	return s.compare(ctx, between, nil, opts)
}

// Drill compares what lies within an artifact, by default one level finer than
// it. Detail that the snapshots do not hold is no error: see
// [Comparison.Availability].
func (s *Store) Drill(ctx context.Context, artifact Artifact, between Between, opts CompareOptions) (*Comparison, error) {
	name, err := resolve.Parse(artifact.Name)
	if err != nil {
		return nil, err
	}
	return s.compare(ctx, between, &listing.Artifact{Name: name, Record: artifact.Record}, opts)
}

// compare drills into an artifact, or diffs everything if that is nil.
func (s *Store) compare(ctx context.Context, between Between, artifact *listing.Artifact, opts CompareOptions) (c *Comparison, err error) {
	if err := cmp.Or(opts.validate(), between.validate()); err != nil {
		return nil, err
	}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		var fits catalog.Fit
		if artifact != nil {
			fits = catalog.FitOf(db, artifact.Name)
		}
		before, after, err := between.find(db, fits)
		if err != nil {
			return err
		}
		c, err = s.compareEntries(ctx, db, before, after, artifact, opts)
		return err
	})
	if err != nil && c != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, err
}

func (s *Store) compareEntries(ctx context.Context, db *store.Store, from, to store.Entry, artifact *listing.Artifact, opts CompareOptions) (*Comparison, error) {
	before, errBefore := db.Load(from)
	after, errAfter := db.Load(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	st := &step.Step{DB: db, Baselines: &baseline.Set{Main: before}, After: after}
	c, kase, err := s.compareStep(ctx, st, artifact, &opts)
	if err != nil {
		return nil, err
	}
	// Two snapshots of nothing are SAME, unless there were files that they left out.
	kase.EmptyIsSame = !leftAllOut(before) && !leftAllOut(after)
	g := opts.toGate()
	c.setVerdict(g, g.Weigh(kase))
	c.explainFailures(ctx, &s.opts, st.Pairing, s.explainer(ctx, db, to))
	return c, nil
}

// compareStep leaves the comparison without an outcome.
func (s *Store) compareStep(ctx context.Context, st *step.Step, artifact *listing.Artifact, opts *CompareOptions) (*Comparison, gate.Case, error) {
	scratch := s.opts.scratch(ctx, spoolShare)
	list := opts.toList(s.explainer(ctx, st.DB, st.After.Entry))
	kase, err := st.Compare(ctx, scratch, artifact, list, opts.toGate())
	if err != nil {
		return nil, kase, errors.Join(err, scratch.Close())
	}
	return newComparison(kase.Result, &st.Baselines.Main.Manifest, &st.After.Manifest, scratch.Close), kase, nil
}

// leftAllOut reports whether a source gave no dataset, and a note on what it held instead.
func leftAllOut(s *store.Snapshot) bool {
	return slices.ContainsFunc(s.Containers, func(c store.Container) bool {
		isChild := func(d *store.Dataset) bool { return d.Parent == c.ID }
		isAbout := func(note string) bool { return strings.HasPrefix(note, c.Label+": ") }
		return !slices.ContainsFunc(s.Datasets, isChild) && slices.ContainsFunc(s.Notes, isAbout)
	})
}
