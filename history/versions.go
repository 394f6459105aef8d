package history

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

// A TableVersion says which version of a Delta or Iceberg table a snapshot holds in full.
type TableVersion struct {
	Dataset, Version string
	// TrustedFiles counts the files that an incremental capture did not read.
	TrustedFiles int
}

func describeTables(m *store.Manifest) (tables []TableVersion) {
	for _, t := range m.Tables {
		tables = append(tables, TableVersion{Dataset: t.Label, Version: t.Version, TrustedFiles: t.Trusted})
	}
	return tables
}

// pinned returns the source as of s.At.
func (s *Source) pinned() source.Source {
	if s.At == "" {
		return s.Source
	}
	moment, _ := ParseTime(s.At, true) // what is no time is a version
	return capture.At(s.Source, s.At, moment)
}

// placeInTime puts a snapshot of nothing but past versions where they belong in history.
func (q *Request) placeInTime(p *capture.Plan, found *capture.Reading) {
	for _, s := range q.Sources {
		if s.At == "" {
			return
		}
	}
	committed := found.CommitTime()
	if q.Time.IsZero() && !committed.IsZero() && catalog.CheckTime(committed) == nil {
		p.Time = committed.UnixNano()
	}
}

// A CapturedVersion is what came of one version of a table.
type CapturedVersion struct {
	Version source.Version
	// Captured is nil if the version was passed over, and Failures then says why.
	Captured *Captured
	Failures []string
}

// CaptureVersions stores each version of a table that the request's scope lacks,
// oldest first, at the time of its commit. The request has one source, and no ID,
// time or source version. Each snapshot is stored before it is yielded, so a run
// that is stopped loses nothing. One that the scope has is yielded with Existed set.
//
// A past version that cannot be read in full, as after a vacuum, or that the rules
// do not fit, is passed over. The current one is captured as by [Store.Capture].
func (s *Store) CaptureVersions(ctx context.Context, q Request) iter.Seq2[CapturedVersion, error] {
	return func(yield func(CapturedVersion, error) bool) {
		if err := s.captureVersions(ctx, q, func(v CapturedVersion) bool { return yield(v, nil) }); err != nil {
			yield(CapturedVersion{}, err)
		}
	}
}

func (s *Store) captureVersions(ctx context.Context, q Request, yield func(CapturedVersion) bool) error {
	if len(q.Sources) != 1 || q.Sources[0].At != "" || q.ID != "" || q.SourceVersion != "" || !q.Time.IsZero() {
		return errkind.Invalid("--all-versions is for one table, and cannot go with --at, --id, --time or --source-version")
	}
	reading := ctx
	if q.Timeout > 0 {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, q.Timeout)
		defer cancel()
	}
	plan, err := q.plan(ctx)
	if err != nil {
		return err
	}
	table := q.Sources[0]
	stored, err := s.storedVersions(ctx, plan, table.Name)
	if err != nil {
		return err
	}
	inventory, log, err := capture.DiscoverLog(reading, table.Source)
	if err != nil {
		return errkind.Unreadable([]error{err})
	}
	defer func() { _ = inventory.Close() }() // it was only read
	versions, err := log.Versions(reading)
	if err != nil {
		return errkind.Unreadable([]error{err})
	}
	for i, v := range versions {
		// A snapshot from before the commit is of an earlier table of the same name.
		if have := stored[v.ID]; have != nil && !have.Time.Before(v.Time) {
			if !yield(CapturedVersion{Version: v, Captured: &Captured{Snapshot: *have, Existed: true}}) {
				return nil
			}
			continue
		}
		past := i < len(versions)-1
		table.Source = oneVersion{selection: plan.Selected[table.Name], dataset: log.At(v.ID)}
		one := q
		one.Sources = []Source{table}
		one.Time = v.Time
		one.RequireComplete = q.RequireComplete || past
		if deadline, ok := reading.Deadline(); ok && q.Timeout > 0 {
			one.Timeout = max(time.Until(deadline), time.Nanosecond)
		}
		captured, err := s.Capture(ctx, one)
		if err != nil && reading.Err() != nil {
			return fmt.Errorf("stopped at version %s; run it again to go on: %w", v.ID, reading.Err())
		}
		failures := failuresOfVersion(err)
		if err != nil && (!past || len(failures) == 0) {
			return fmt.Errorf("version %s: %w", v.ID, err)
		}
		if !yield(CapturedVersion{Version: v, Captured: captured, Failures: failures}) {
			return nil
		}
	}
	return nil
}

// failuresOfVersion returns nil for an error that the next version would meet too.
func failuresOfVersion(err error) []string {
	if incomplete, ok := errors.AsType[*IncompleteError](err); ok {
		return incomplete.Failures
	}
	if errors.Is(err, ErrUnreadable) || errors.Is(err, ErrInvalid) {
		return []string{err.Error()}
	}
	return nil
}

// storedVersions returns the last snapshot of each version of a table that a plan's scope has in full.
func (s *Store) storedVersions(ctx context.Context, p *capture.Plan, label string) (map[string]*Snapshot, error) {
	stored := map[string]*Snapshot{}
	err := s.locked(ctx, store.Read, func(db *store.Store) error {
		entries, err := catalog.Planned(db, *p)
		if err != nil {
			return err
		}
		for _, e := range entries {
			m, err := db.Manifest(e)
			if err != nil {
				return err
			}
			for _, t := range m.Tables {
				if t.Label == label {
					stored[t.Version] = new(describeManifest(m))
				}
			}
		}
		return nil
	})
	if errors.Is(err, ErrNoStore) {
		err = nil
	}
	return stored, err
}

// oneVersion is a table that has been discovered already.
type oneVersion struct {
	selection []string
	dataset   source.Dataset
}

func (v oneVersion) Selection() []string { return v.selection }

func (v oneVersion) Discover(context.Context) (*source.Inventory, error) {
	return &source.Inventory{Datasets: []source.Dataset{v.dataset}}, nil
}

// bases returns what each incremental source is to be read from. A store that cannot
// be read has nothing, and then all files are read.
func (s *Store) bases(ctx context.Context, q *Request, p *capture.Plan) (bases map[string]*capture.Base) {
	var tables []string
	for _, table := range q.Sources {
		if table.Incremental {
			tables = append(tables, table.Name)
		}
	}
	if len(tables) == 0 {
		return nil
	}
	_ = s.locked(ctx, store.Read, func(db *store.Store) (err error) {
		bases, err = catalog.Bases(db, p, tables)
		return err
	})
	return bases
}
