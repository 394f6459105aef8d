// Package retention finds the reasons to keep snapshots.
package retention

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/store"
)

// A Policy says which snapshots of a scope to keep, as history.Policy describes.
type Policy struct {
	Last, Hourly, Daily, Weekly, Monthly, Yearly int
	Within                                       time.Duration
}

// Named returns some snapshots, oldest first, and by ID the reasons to keep them
// though they were named: they are baselines without which bad data would pass.
func Named[R ~string](db *store.Store, in catalog.Scope, refs []R) (entries []store.Entry, keep map[string][]string, err error) {
	entries, err = catalog.FindDistinct(db, in, refs)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(entries, func(a, b store.Entry) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Sequence, b.Sequence))
	})
	keep = map[string][]string{}
	for _, scope := range catalog.ScopesOf(entries) {
		history, err := scope.Entries(db)
		if err != nil {
			return nil, nil, err
		}
		_, held, err := baselinesInUse(db, history)
		if err != nil {
			return nil, nil, err
		}
		for _, id := range held {
			keep[id] = []string{"baseline of a dataset that has not passed since"}
		}
	}
	return entries, keep, nil
}

// Consider returns the snapshots of the one scope that fits, or of all that do, and
// by ID the reasons to keep some.
func (p Policy) Consider(db *store.Store, in catalog.Scope, allScopes bool) (entries []store.Entry, keep map[string][]string, err error) {
	all, err := db.Entries()
	if err != nil {
		return nil, nil, err
	}
	fitting := in.Filter(all)
	if !allScopes || len(fitting) == 0 {
		fitting, err = in.History(all, nil)
		if err != nil {
			return nil, nil, err
		}
	}
	keep = map[string][]string{}
	for _, scope := range slices.Backward(catalog.ScopesOf(fitting)) {
		history := scope.Filter(fitting)
		p.apply(history, keep)
		inUse, _, err := baselinesInUse(db, history)
		if err != nil {
			return nil, nil, err
		}
		for _, id := range inUse {
			keep[id] = capture.Union(keep[id], []string{"baseline of a gate"})
		}
		entries = append(entries, history...)
	}
	return entries, keep, nil
}

// apply adds the reasons to keep the snapshots of one scope, given oldest first.
func (p Policy) apply(history []store.Entry, keep map[string][]string) {
	because := func(e store.Entry, reason string) { keep[e.ID] = append(keep[e.ID], reason) }
	// A time in the future, such as a mistyped year, must not age all the others.
	newest := history[0].Time
	now := time.Now().UnixNano()
	for _, e := range history {
		if e.Time <= now {
			newest = e.Time
		}
	}
	for i, e := range history {
		if i >= len(history)-p.Last {
			because(e, fmt.Sprintf("last %d", p.Last))
		}
		if p.Within > 0 && time.Duration(newest-e.Time) <= p.Within {
			because(e, "recent")
		}
	}
	layout := func(l string) func(time.Time) string { return func(t time.Time) string { return t.Format(l) } }
	for _, rule := range []struct {
		name   string
		count  int
		period func(time.Time) string
	}{
		{"hourly", p.Hourly, layout("2006-01-02 15h")},
		{"daily", p.Daily, layout(time.DateOnly)},
		{"weekly", p.Weekly, func(t time.Time) string { y, w := t.ISOWeek(); return fmt.Sprintf("%d-W%02d", y, w) }},
		{"monthly", p.Monthly, layout("2006-01")},
		{"yearly", p.Yearly, layout("2006")},
	} {
		periodOf := func(e store.Entry) string { return rule.period(time.Unix(0, e.Time).UTC()) }
		for end, left := len(history), rule.count; end > 0 && left > 0; left-- {
			best := history[end-1]
			period := periodOf(best)
			for ; end > 0 && periodOf(history[end-1]) == period; end-- {
				if !best.Complete && history[end-1].Complete {
					best = history[end-1]
				}
			}
			because(best, rule.name+" "+period)
		}
	}
	if e, err := catalog.LastComplete.Within(history); err == nil && len(keep[e.ID]) == 0 {
		because(e, "newest complete snapshot")
	}
}

// baselinesInUse returns the IDs of the snapshots that a scope's next gate would
// compare with, if that is other than the latest. Held has those of them that a
// dataset is being held to because it has failed since.
func baselinesInUse(db *store.Store, history []store.Entry) (inUse, held []string, err error) {
	var last *store.Judgement
	for i := len(history) - 1; i >= 0 && last == nil; i-- {
		m, err := db.Manifest(history[i])
		if err == nil {
			last = m.Judgement
		} else if !errors.Is(err, store.ErrCorrupt) {
			return nil, nil, err
		}
	}
	switch {
	case last == nil || catalog.Ref(last.Against).Relative():
		return nil, nil, nil
	case catalog.Ref(last.Against) != catalog.LastPassed:
		return baseline.IDs(last), nil, nil
	}
	set, err := baseline.LastPassed(db, history, nil)
	if errors.Is(err, store.ErrCorrupt) {
		return nil, nil, nil // forgetting is the way out of damage
	}
	if err != nil || set.Main == nil {
		return nil, nil, err
	}
	inUse = []string{set.Main.ID}
	for _, snap := range set.Others {
		inUse = append(inUse, snap.ID)
	}
	for _, d := range last.Datasets {
		if d.Outcome != store.Pass && d.Baseline != "" && set.Of(d.Label) == d.Baseline {
			held = append(held, d.Baseline)
		}
	}
	return inUse, held, nil
}
