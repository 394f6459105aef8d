package findings

import (
	"context"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// PastOf returns what a dataset's history says of its step between two snapshots, or nil.
func PastOf(ctx context.Context, db *store.Store, scratch *run.Scratch, from, to store.Entry, dataset string) (*Past, error) {
	entries, err := catalog.ScopeOf(to).Entries(db)
	if err != nil || catalog.ScopeOf(from) != catalog.ScopeOf(to) {
		return nil, err
	}
	first := slices.IndexFunc(entries, func(e store.Entry) bool { return e.ID == from.ID })
	last := slices.IndexFunc(entries, func(e store.Entry) bool { return e.ID == to.ID })
	if first < 2 || last <= first {
		return nil, nil
	}
	start := len(entries) - len(measure.Since(entries, first))
	opts := measure.Options{Standing: measure.Standings(db), Only: func(name string) bool { return name == dataset }, MaxRows: measure.SomeSeconds / 10}
	h, err := measure.Read(ctx, db, scratch, entries[start:last+1], opts)
	if err != nil {
		return nil, err
	}
	return NewPast(h, dataset, first-start)
}
