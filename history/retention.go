package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/history/internal/retention"
	"github.com/pipewhy/pwhist/store"
)

// A Policy says which snapshots of a scope to keep. Any rule is enough to keep one.
//
// The periods are in UTC, weeks start on Monday, and those without a snapshot do
// not count. Of each, the newest complete snapshot is kept, or else the newest.
// The scope's newest complete snapshot is always kept, and so is any baseline that
// its gate is using.
type Policy struct {
	Last, Hourly, Daily, Weekly, Monthly, Yearly int
	// Within keeps those taken within that long before the newest.
	Within time.Duration
}

// ForgetOptions say which snapshots to forget: either those named, or those that
// a policy does not keep. A pinned snapshot is never forgotten.
type ForgetOptions struct {
	Snapshots []Ref
	Policy    Policy
	Scope     Scope
	// AllScopes applies the policy to each scope that fits, where otherwise only one may.
	AllScopes bool
	// ThinTo, if set, lowers the snapshots' resolution to that instead of removing them.
	ThinTo compare.Level
	// DryRun only makes the decisions.
	DryRun bool
}

// An Action is what becomes of a snapshot.
type Action string

// The actions of [Store.Forget].
const (
	Keep   Action = "keep"
	Remove Action = "remove"
	Thin   Action = "thin"
)

// A Decision is an action with its reasons.
type Decision struct {
	ID      string
	Scope   Scope
	Time    time.Time
	Action  Action
	Reasons []string
}

func (o *ForgetOptions) validate() error {
	p := o.Policy
	switch byPolicy := p != (Policy{}); {
	case min(p.Last, p.Hourly, p.Daily, p.Weekly, p.Monthly, p.Yearly) < 0 || p.Within < 0:
		return errkind.Invalid("a policy cannot keep a negative number of snapshots")
	case byPolicy && len(o.Snapshots) > 0:
		return errkind.Invalid("name the snapshots to forget or give a policy, not both")
	case !byPolicy && len(o.Snapshots) == 0:
		return errkind.Invalid("the policy is empty and would keep nothing; name snapshots, or give a rule such as --keep-last 30")
	case o.ThinTo > compare.Record:
		return errkind.Invalid("snapshots can be thinned to record or dataset resolution")
	}
	return nil
}

// Forget removes or thins snapshots, all or none, and returns a decision for each
// that it considered, newest first. The space comes back with [Store.Compact].
func (s *Store) Forget(ctx context.Context, opts ForgetOptions) (decisions []Decision, err error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	access := store.Write
	if opts.DryRun {
		access = store.Read
	}
	var doomed []store.Entry
	err = s.locked(ctx, access, func(db *store.Store) error {
		entries, reasons, err := opts.consider(db)
		if err != nil {
			return err
		}
		for _, e := range slices.Backward(entries) {
			d, err := opts.decide(db, e, reasons[e.ID])
			if err != nil {
				return err
			}
			decisions = append(decisions, d)
			if d.Action != Keep {
				doomed = append(doomed, e)
			}
		}
		switch {
		case opts.DryRun || len(doomed) == 0:
			return nil
		case opts.ThinTo != 0:
			return db.Thin(doomed, opts.ThinTo)
		}
		return db.Forget(doomed)
	})
	if err != nil {
		return nil, err
	}
	if !opts.DryRun {
		s.refreshMeasures(ctx, catalog.ScopesOf(doomed), measure.SomeSeconds)
	}
	return decisions, nil
}

// consider returns the snapshots in question, and the reasons to keep some.
func (o *ForgetOptions) consider(db *store.Store) ([]store.Entry, map[string][]string, error) {
	if len(o.Snapshots) > 0 {
		return retention.Named(db, catalog.Scope(o.Scope), o.Snapshots)
	}
	return retention.Policy(o.Policy).Consider(db, catalog.Scope(o.Scope), o.AllScopes)
}

func (o *ForgetOptions) decide(db *store.Store, e store.Entry, keep []string) (Decision, error) {
	d := Decision{ID: e.ID, Scope: Scope(catalog.ScopeOf(e)), Time: time.Unix(0, e.Time).UTC(), Action: Keep, Reasons: keep}
	if e.Pinned {
		d.Reasons = append(d.Reasons, "pinned")
	}
	if len(d.Reasons) > 0 {
		return d, nil
	}
	d.Action = Remove
	d.Reasons = []string{"no rule keeps it"}
	if len(o.Snapshots) > 0 {
		d.Reasons = []string{"named"}
	}
	if o.ThinTo == 0 {
		return d, nil
	}
	m, err := db.Manifest(e)
	d.Action = Thin
	if err == nil && m.Context.Retained <= o.ThinTo {
		d.Action = Keep
		d.Reasons = []string{fmt.Sprintf("already at %s resolution", m.Context.Retained)}
	}
	return d, err
}

// Pin sets whether snapshots are kept whatever [Store.Forget] is asked, and
// returns their IDs.
func (s *Store) Pin(ctx context.Context, in Scope, pinned bool, refs ...Ref) (ids []string, err error) {
	err = s.locked(ctx, store.Write, func(db *store.Store) error {
		entries, err := catalog.FindDistinct(db, catalog.Scope(in), refs)
		if err != nil {
			return err
		}
		for _, e := range entries {
			ids = append(ids, e.ID)
		}
		return db.Pin(entries, pinned)
	})
	return ids, err
}
