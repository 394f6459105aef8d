package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/atlas"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/source"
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
	// DryRun is true if the snapshot was only judged, and is not in the store.
	DryRun bool
}

// Capture reads the request's sources and stores a snapshot of them.
//
// What a source fails to deliver is evidence: it is stored with the snapshot, in
// Context.Failures, and is no error. With an error, nothing was stored.
func (s *Store) Capture(ctx context.Context, q Request) (*Captured, error) {
	plan, err := q.plan(ctx)
	if err != nil {
		return nil, err
	}
	// This also refuses a file that is no store before a source is read for nothing.
	var done *Captured
	err = q.waitFor(ctx, "the store", func(ctx context.Context) (err error) {
		done, err = s.replay(ctx, plan)
		return err
	})
	if done != nil || err != nil {
		return done, err
	}
	backend, err := s.accel()
	if err != nil {
		return nil, err
	}
	scratch := s.opts.scratch(ctx, captureShare)
	defer func() { _ = scratch.Close() }() // nothing in it matters any more
	resources := s.forCapture(ctx, plan, backend, scratch)
	resources.Bases = s.bases(ctx, &q, plan)
	again := q.toRead() // now, so that it has the same deadline
	found, err := q.read(ctx, resources, source.Share{})
	if err != nil {
		return nil, err
	}
	for {
		if err := found.ReadAgain(ctx, resources, again); err != nil {
			return nil, err
		}
		q.placeInTime(plan, found)
		done, err := s.publish(ctx, plan, found, scratch)
		if !errors.Is(err, capture.ErrReadAgain) {
			return done, err
		}
	}
}

// read reads a share of the request's sources, and its lineage.
func (q *Request) read(ctx context.Context, resources capture.Resources, share source.Share) (*capture.Reading, error) {
	graph, err := q.Lineage.Load()
	if err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	found, err := capture.Read(ctx, resources, q.toRead(), share)
	if err != nil {
		return nil, err
	}
	found.Lineage = graph
	return found, nil
}

// forCapture returns what reading may use when its result is for this store.
func (s *Store) forCapture(ctx context.Context, p *capture.Plan, backend accel.Backend, scratch *run.Scratch) capture.Resources {
	resources := s.opts.forReading(backend, scratch)
	// The store is asked only if a rule finds no column.
	earlier := sync.OnceValue(func() (schemas map[string]*store.Schema) {
		// One that is not there, or cannot be read, knows of none.
		_ = s.locked(ctx, store.Read, func(db *store.Store) (err error) {
			schemas, err = catalog.Schemas(db, p)
			return err
		})
		return schemas
	})
	resources.ExcludedBefore = func(column string) bool {
		for _, was := range earlier() {
			if slices.ContainsFunc(was.Excluded, func(name string) bool { return schema.SameName(name, column) }) {
				return true
			}
		}
		return false
	}
	resources.MaskedBefore = func(dataset, column string) bool {
		was := earlier()[dataset]
		if was == nil {
			return false
		}
		field := schema.FieldCalled(was.Fields, column)
		return field >= 0 && was.Fields[field].Tag == record.Masked
	}
	return resources
}

// Existing returns what Capture would if the store has the request's ID already,
// and nil if it does not. It reads no source.
func (s *Store) Existing(ctx context.Context, q Request) (*Captured, error) {
	plan, err := q.plan(ctx)
	if err != nil {
		return nil, err
	}
	return s.replay(ctx, plan)
}

// replay returns the snapshot that an earlier run of the plan stored, if one did.
func (s *Store) replay(ctx context.Context, p *capture.Plan) (done *Captured, err error) {
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		done, err = existing(db, p)
		return err
	})
	if errors.Is(err, ErrNoStore) {
		return nil, nil
	}
	return done, err
}

func existing(db *store.Store, p *capture.Plan) (*Captured, error) {
	e, err := db.Entry(p.ID)
	if e == nil {
		return nil, err
	}
	snap, err := db.Load(*e)
	switch {
	case err != nil:
		return nil, err
	case e.Namespace != p.Namespace || e.Scope != p.Scope && (!p.Evolve || ScopeName(e.Scope) != ScopeName(p.Scope)):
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
func (s *Store) publish(ctx context.Context, p *capture.Plan, found *capture.Reading, scratch *run.Scratch) (done *Captured, err error) {
	if p.Mode == fingerprint.Ordered {
		if err := found.CountKeys(p.Mode); err != nil {
			return nil, err
		}
	}
	if failures := found.AllFailures(); p.RequireComplete && len(failures) > 0 {
		return nil, &IncompleteError{failures}
	}
	s.opts.report(Progress{Phase: Storing})
	err = s.locked(ctx, store.Create, func(db *store.Store) error {
		done, err = existing(db, p)
		if done != nil || err != nil {
			return err
		}
		entries, err := db.Entries()
		if err != nil {
			return err
		}
		if err := atlas.Check(db, p, found); err != nil {
			return err
		}
		recorder := measure.NewRecorder(ctx, db, scratch)
		snap, err := capture.Publish(db, p, found, scratch, recorder)
		if err != nil {
			return err
		}
		s.logUnmeasured(ctx, recorder.Err)
		done = &Captured{Snapshot: describe(snap), OtherScopes: otherScopes(entries, snap.Entry)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.opts.logger().InfoContext(ctx, "captured", "snapshot", p.ID, "scope", p.Scope,
		"datasets", done.DatasetCount, "rows", done.Rows, "failures", len(done.Context.Failures))
	return done, nil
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
