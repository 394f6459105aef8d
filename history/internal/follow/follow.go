// Package follow traces a dataset, a record or a column through the snapshots of
// one scope.
package follow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Walk goes through the snapshots of one scope.
type Walk struct {
	DB *store.Store
	// Entries are the snapshots, oldest first. Those before Since are not listed,
	// and serve as the past of the first that is.
	Entries []store.Entry
	Since   time.Time
	// Column, if set, is the one to follow, and Rename maps new names to old.
	Column string
	Rename map[string]string
	// CountsOnly lists none of a column's changed values, and so does MaxListed if there are more.
	CountsOnly bool
	MaxListed  uint64
	// Scratch holds the changes of the events. Each comparison takes another like it.
	Scratch *run.Scratch

	// from, if set, is the first entry to list.
	from store.Entry
	// series is for the dataset that is being followed.
	series *store.Series
}

// A Timeline has an event for each snapshot that is listed.
type Timeline struct {
	Dataset string
	// Key is set if a record was followed.
	Key    []record.Value
	Events []Event
	// CountsOnly says that a column's changed values are not listed.
	CountsOnly bool
}

// Follow traces a dataset or, with a text for each key column, one of its records.
func (w *Walk) Follow(ctx context.Context, name resolve.Name, keyTexts []string) (*Timeline, error) {
	label, observations, err := w.Observe(name)
	if err != nil {
		return nil, err
	}
	t := &Timeline{Dataset: label}
	s, err := w.subject(t, keyTexts, observations)
	if err != nil {
		return nil, err
	}
	return t, w.follow(ctx, t, s, observations)
}

// Overview traces every dataset, by name, over at most the last limit snapshots.
// It also returns how many snapshots came before.
func (w *Walk) Overview(ctx context.Context, limit int) (all []*Timeline, earlier int, err error) {
	earlier = max(len(w.Entries)-limit, 0)
	for earlier < len(w.Entries) && !w.lists(w.Entries[earlier]) {
		earlier++
	}
	w.from = w.Entries[min(earlier, len(w.Entries)-1)]
	// One more is read, as the past of the first.
	w.Entries = w.Entries[max(earlier-1, 0):]
	snaps, err := w.loadAll()
	if err != nil {
		return nil, 0, err
	}
	labels := map[string]bool{}
	for _, snap := range snaps {
		for _, d := range snap.Datasets {
			labels[d.Label] = true
		}
	}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		t := &Timeline{Dataset: label}
		observations := observeIn(snaps, func(d *store.Dataset) bool { return d.Label == label })
		if err := w.follow(ctx, t, &datasetSubject{w}, observations); err != nil {
			return nil, 0, err
		}
		all = append(all, t)
	}
	return all, earlier, nil
}

func (w *Walk) lists(e store.Entry) bool {
	afterFrom := cmp.Or(cmp.Compare(e.Time, w.from.Time), cmp.Compare(e.Sequence, w.from.Sequence)) >= 0
	return afterFrom && !time.Unix(0, e.Time).Before(w.Since)
}

// subject chooses what to follow, and refuses what the dataset never retained.
func (w *Walk) subject(t *Timeline, keyTexts []string, observations []Observation) (subject, error) {
	if len(keyTexts) == 0 && w.Column == "" {
		return &datasetSubject{w}, nil
	}
	var newest *store.Schema
	hasColumn := false
	for _, o := range observations {
		if o.Snapshot.Import != nil {
			return nil, errkind.Invalid("imported snapshots can be followed only by dataset; use drill for their records")
		}
		s := o.schema()
		if s == nil {
			continue
		}
		hasColumn = hasColumn || w.field(s) >= 0
		if newest == nil || !s.KeyID.IsZero() {
			newest = s
		}
	}
	switch {
	case newest == nil || newest.KeyID.IsZero():
		return nil, errkind.Invalid("%s was never captured with a key, so it has no records to follow; capture it with --key", t.Dataset)
	case w.Column != "" && !hasColumn:
		return nil, errkind.Invalid("%s never had a column %q; it has %s", t.Dataset, w.Column, words.List(schema.Labels(newest)))
	case len(keyTexts) == 0:
		tooMany, err := w.tooManyToList(observations)
		t.CountsOnly = w.CountsOnly || tooMany
		if t.CountsOnly {
			return countsSubject{newColumnSubject(w)}, err
		}
		return newColumnSubject(w), err
	}
	_, err := schema.SpellKeys(newest, keyTexts)
	return newRecordSubject(w, t, keyTexts, newest), err
}
