package history

import (
	"context"
	"errors"
	"os"

	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/measure"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Verification is what checking a whole store found.
type Verification struct {
	Snapshots int
	// Damaged lists the snapshots that cannot be read in full. The others can.
	Damaged []Damage
	// Problems lists damage that belongs to no snapshot.
	Problems []string
	// Warnings lists faults that have cost nothing.
	Warnings []string
}

// Damage is what is wrong with one snapshot.
type Damage struct {
	ID       string
	Problems []string
}

// Sound reports whether no damage was found.
func (v *Verification) Sound() bool { return len(v.Damaged)+len(v.Problems) == 0 }

func (s *Store) withScratch(ctx context.Context, f func(*run.Scratch) error) error {
	scratch := s.opts.scratch(ctx, captureShare)
	return errors.Join(f(scratch), scratch.Close())
}

// Verify checks every page, checksum and reference in the store, and that each
// dataset's state is the sum of its records'. Damage is a result, not an error.
func (s *Store) Verify(ctx context.Context) (*Verification, error) {
	v := new(Verification)
	err := s.withScratch(ctx, func(scratch *run.Scratch) error {
		return s.locked(ctx, store.Read, func(db *store.Store) error {
			found, err := db.Verify(scratch)
			v.Snapshots = found.Snapshots
			v.Problems = found.Problems
			v.Warnings = found.Warnings
			for _, d := range found.Damaged {
				v.Damaged = append(v.Damaged, Damage{d.ID, d.Problems})
			}
			return err
		})
	})
	if errors.Is(err, ErrCorrupt) {
		v.Problems = append(v.Problems, err.Error())
		err = nil
	}
	return v, err
}

// A Compaction has the size of the store's file before and after.
type Compaction struct{ Before, After int64 }

// Compact rewrites the store with only what its snapshots need, so that no byte
// of what was forgotten stays in the file. It needs room for the new file. It
// also stores the measures of steps that lack them.
func (s *Store) Compact(ctx context.Context) (c Compaction, err error) {
	size := func(into *int64) error {
		info, err := os.Stat(s.path)
		if err == nil {
			*into = info.Size()
		}
		return err
	}
	var kept []store.Entry
	err = s.withScratch(ctx, func(scratch *run.Scratch) error {
		return s.locked(ctx, store.Write, func(db *store.Store) (err error) {
			kept, err = db.Entries()
			if err != nil {
				return err
			}
			return errors.Join(size(&c.Before), db.Compact(scratch))
		})
	})
	if err != nil {
		return c, err
	}
	s.refreshMeasures(ctx, catalog.ScopesOf(kept), 0)
	err = size(&c.After)
	return c, err
}

// Backup writes a consistent, verified copy of the store to a path that is free.
func (s *Store) Backup(ctx context.Context, path string) error {
	return s.withScratch(ctx, func(scratch *run.Scratch) error { return store.Backup(ctx, s.file(ctx), path, scratch) })
}

// A Migration is a change of a store's format.
type Migration struct {
	From, To uint32
	// Steps names what is done. There are none if the format is current.
	Steps []string
	// Backup is where the store is kept as it was.
	Backup string
}

// Migrate brings the store to this release's format, and keeps it as it was
// beside it. With dryRun it only says what it would do.
func (s *Store) Migrate(ctx context.Context, dryRun bool) (m *Migration, err error) {
	err = s.withScratch(ctx, func(scratch *run.Scratch) error {
		done, err := store.Migrate(ctx, s.file(ctx), dryRun, scratch)
		m = (*Migration)(done)
		return err
	})
	return m, err
}

// refreshMeasures stores the measures that are missing or outdated in some
// scopes. What it cannot do is done when they are read.
func (s *Store) refreshMeasures(ctx context.Context, scopes []catalog.Scope, maxRows uint64) {
	if len(scopes) == 0 {
		return
	}
	s.logUnmeasured(ctx, s.withScratch(ctx, func(scratch *run.Scratch) error {
		return s.locked(ctx, store.Write, func(db *store.Store) error {
			for _, scope := range scopes {
				entries, err := scope.Entries(db)
				if err != nil {
					return err
				}
				if err := measure.Refresh(ctx, db, scratch, entries, maxRows); err != nil {
					return err
				}
			}
			return nil
		})
	}))
}

// saveMeasures stores measures that were computed under an earlier lock.
func (s *Store) saveMeasures(ctx context.Context, measures map[store.Entry]*store.Measures) {
	if len(measures) == 0 {
		return
	}
	s.logUnmeasured(ctx, s.locked(ctx, store.Write, func(db *store.Store) error { return db.PutMeasures(measures) }))
}

// logUnmeasured is all that becomes of a failure to store measures, since snapshots stand without them.
func (s *Store) logUnmeasured(ctx context.Context, err error) {
	if err != nil {
		s.opts.logger().WarnContext(ctx, "measures were not stored, and will be computed when they are read", "error", err)
	}
}
