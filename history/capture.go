package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Captured is the result of adding a snapshot.
type Captured struct {
	Snapshot
	// Existed is true if the store had the snapshot already, and nothing was read.
	Existed bool
	// OtherScopes lists the namespace's other scopes, if this snapshot is the first
	// of its own. A changed source name is the usual cause.
	OtherScopes []string
}

// Capture reads the request's sources and stores a snapshot of them.
//
// What a source fails to deliver is evidence: it is stored with the snapshot, in
// Context.Failures, and is no error. With an error, nothing was stored.
func (s *Store) Capture(ctx context.Context, q Request) (*Captured, error) {
	plan, err := q.plan()
	if err != nil {
		return nil, err
	}
	// This also refuses a file that is no store before a source is read for nothing.
	if done, err := s.replay(ctx, plan); done != nil || err != nil {
		return done, err
	}
	backend, err := s.accel()
	if err != nil {
		return nil, err
	}
	scratch := s.opts.scratch(ctx, captureShare)
	defer func() { _ = scratch.Close() }() // nothing in it matters any more
	found, err := read(ctx, &s.opts, backend, scratch, &q, Part{})
	if err != nil {
		return nil, err
	}
	return s.publish(ctx, plan, found, scratch)
}

// A plan is all that is known of a snapshot before anything is read. The parts
// of one snapshot have the same.
type plan struct {
	ID              string           `json:"id"`
	Namespace       string           `json:"namespace"`
	Scope           string           `json:"scope"`
	Settings        string           `json:"settings"`
	SourceVersion   string           `json:"source_version"`
	Algorithm       fingerprint.ID   `json:"algorithm_id"`
	Profile         fingerprint.ID   `json:"profile_id"`
	Mode            fingerprint.Mode `json:"mode"`
	Time            int64            `json:"time"`
	RequireComplete bool             `json:"require_complete"`
}

func (q *Request) plan() (*plan, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	settings, err := q.settings()
	if err != nil {
		return nil, invalid("%w", err)
	}
	at, scope := q.Time, q.scope()
	if at.IsZero() {
		at = time.Now()
	}
	return &plan{
		ID: cmp.Or(q.ID, newID(at)), Namespace: scope.Namespace, Scope: scope.Name,
		Settings: settings, SourceVersion: q.SourceVersion, Time: at.UnixNano(),
		Algorithm: fingerprint.AlgorithmID(), Profile: q.profile().ID(), Mode: q.mode(),
		RequireComplete: q.RequireComplete,
	}, nil
}

// snapshot returns the snapshot of what was found, less its artifacts.
func (p *plan) snapshot(found *reading) *store.Snapshot {
	return &store.Snapshot{Manifest: store.Manifest{
		Entry:    store.Entry{ID: p.ID, Namespace: p.Namespace, Scope: p.Scope, Time: p.Time},
		Context:  compare.Context{SourceVersion: p.SourceVersion, AlgorithmID: p.Algorithm, ProfileID: p.Profile, Mode: p.Mode},
		Settings: p.Settings, Listed: found.Listed, Failures: found.Failures, Notes: found.Notes,
	}}
}

// Existing returns what Capture would if the store has the request's ID already,
// and nil if it does not. It reads no source.
func (s *Store) Existing(ctx context.Context, q Request) (*Captured, error) {
	plan, err := q.plan()
	if err != nil {
		return nil, err
	}
	return s.replay(ctx, plan)
}

// replay returns the snapshot that an earlier run of the plan stored, if one did.
func (s *Store) replay(ctx context.Context, p *plan) (done *Captured, err error) {
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		done, err = p.existing(db)
		return err
	})
	if errors.Is(err, ErrNoStore) {
		return nil, nil
	}
	return done, err
}

func (p *plan) existing(db *store.Store) (*Captured, error) {
	e, err := db.Entry(p.ID)
	if e == nil {
		return nil, err
	}
	snap, err := db.Load(*e)
	switch {
	case err != nil:
		return nil, err
	case e.Namespace != p.Namespace || e.Scope != p.Scope:
		return nil, fmt.Errorf("%w: %s belongs to scope %s of namespace %s, and this capture to %s of %s",
			ErrExists, p.ID, e.Scope, e.Namespace, p.Scope, p.Namespace)
	case snap.Settings != p.Settings:
		return nil, fmt.Errorf("%w: %s was captured with other settings", ErrExists, p.ID)
	case p.RequireComplete && !e.Complete:
		return nil, fmt.Errorf("%w: %s was stored with failures, and this capture requires none", ErrExists, p.ID)
	}
	return &Captured{Snapshot: describe(snap), Existed: true}, nil
}

// publish takes the lock, gives IDs to what was found and makes it a snapshot.
func (s *Store) publish(ctx context.Context, p *plan, found *reading, scratch *run.Scratch) (done *Captured, err error) {
	if p.Mode == fingerprint.Ordered {
		if err := found.countKeys(p.Mode); err != nil {
			return nil, err
		}
	}
	if failures := found.allFailures(); p.RequireComplete && len(failures) > 0 {
		return nil, &IncompleteError{failures}
	}
	s.opts.report(Progress{Phase: Storing})
	err = s.locked(ctx, store.Create, func(db *store.Store) error {
		if done, err = p.existing(db); done != nil || err != nil {
			return err
		}
		entries, err := db.Entries()
		if err != nil {
			return err
		}
		snap := p.snapshot(found)
		if err := stage(db, snap, found, scratch); err != nil {
			return err
		}
		done = &Captured{Snapshot: describe(snap), OtherScopes: otherScopes(entries, snap.Entry)}
		return nil
	})
	if errors.Is(err, run.ErrCrowdedKey) {
		return nil, crowded(err)
	}
	if err != nil {
		return nil, err
	}
	s.opts.logger().InfoContext(ctx, "captured", "snapshot", p.ID, "scope", p.Scope,
		"datasets", done.DatasetCount, "rows", done.Rows, "failures", len(done.Context.Failures))
	return done, nil
}

func crowded(err error) error {
	return invalid("%w; choose a key that tells rows apart, or do not keep values", err)
}

func stage(db *store.Store, snap *store.Snapshot, found *reading, scratch *run.Scratch) error {
	pub, err := db.Begin(snap.Entry)
	if err != nil {
		return err
	}
	defer pub.Close()
	// A source that could not be reached is taken for what it was before.
	found.place(snap, pub.ID, func(name string) bool { return pub.Knows(compare.Container, name) })
	for _, t := range found.Tables {
		if t.rows == nil {
			continue
		}
		context, err := contextOf(&snap.Context, t.Schema)
		if err != nil {
			return err
		}
		if err := pub.Records(scratch, t.Dataset, context.ID(), t.rows); err != nil {
			return err
		}
		t.rows.Release()
	}
	return pub.Commit(snap)
}

func otherScopes(entries []store.Entry, own store.Entry) []string {
	var others []string
	for _, e := range entries {
		if e.Namespace == own.Namespace {
			if e.Scope == own.Scope {
				return nil
			}
			others = append(others, e.Scope)
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}
