package history

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/follow"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// TimelineOptions say what part of a history to follow.
type TimelineOptions struct {
	Scope Scope
	// Column follows one column, of the record or of all records.
	Column string
	// Rename maps a column's new name to its old one, to follow it across a rename.
	Rename map[string]string
	// Since and Until, where set, bound the snapshots listed. What came before
	// Since still counts as the past of the first, though the reverts of a whole
	// column are traced only 32 snapshots further back.
	Since, Until time.Time
	// CountsOnly gives a whole column's counts from the stored measures, without
	// its changed values or its reverts, in a small part of the time. MaxListed,
	// unless it is zero, has that effect if the measures show more changed values.
	CountsOnly bool
	MaxListed  uint64
}

// A Timeline follows one dataset, record or column through a scope's snapshots.
// Its changes may be in a temporary file, so it must be closed.
type Timeline struct {
	Scope   Scope
	Dataset string
	// Key is set for a record, and Column for a column.
	Key    Key
	Column string
	// Events has one for each snapshot, oldest first.
	Events []Event
	// CountsOnly says that a column's events list no changes and mark no reverts.
	CountsOnly bool

	scratch *run.Scratch
}

// Close releases the changes. To ask for them afterwards is an error, so that it
// cannot pass for there being none.
func (t *Timeline) Close() error {
	if t.scratch == nil {
		return nil
	}
	return t.scratch.Close()
}

// An EventKind says whether an event has a status.
type EventKind string

const (
	// First is the first snapshot that could tell. There is nothing to compare it with.
	First EventKind = "first"
	// Compared is a snapshot compared with the last one before it that could tell.
	Compared EventKind = "compared"
	// Gap is a snapshot that cannot tell. Its status is UNKNOWN.
	Gap EventKind = "gap"
)

// An Event is what one snapshot says about the subject of a timeline.
type Event struct {
	SnapshotID string
	Time       time.Time
	Kind       EventKind
	Status     compare.Status
	Reason     compare.Reason
	// Detail says in words why a gap cannot tell, or that rows were skipped on request.
	Detail string

	// Baseline is the snapshot that this one was compared with. If Gaps lie
	// between them, a change happened at some time between the two.
	Baseline string
	Gaps     int
	// RevertsTo is the last earlier snapshot with the state that a change returned to.
	RevertsTo string

	// Present says whether the subject is there, and Rows how many rows it has.
	Present bool
	Rows    uint64
	// Counts has the records of a dataset or the values of a column, if they are known.
	Counts *Counts
	// Schema is set if the schema changed. Projection then lists the columns that
	// were compared across the change, if kept values allowed that.
	Schema     *SchemaChange
	Projection []string
	// Unusual is set if the dataset's history makes the step to this snapshot
	// unusual. A record's events never have it.
	Unusual *Unusual

	changes *follow.ChangeLog
}

func newEvent(e *follow.Event) Event {
	kind := Compared
	if e.Gap {
		kind = Gap
	} else if e.Baseline == "" {
		kind = First
	}
	return Event{
		SnapshotID: e.Snapshot.ID, Time: time.Unix(0, e.Snapshot.Time).UTC(), Kind: kind,
		Status: e.Status, Reason: e.Reason, Detail: e.Detail, Baseline: e.Baseline, Gaps: e.Gaps, RevertsTo: e.RevertsTo,
		Present: e.Present, Rows: e.Rows, Counts: (*Counts)(e.Counts),
		Schema: schemaChange(e.BeforeSchema, e.AfterSchema), Projection: e.Projection, changes: &e.Changes,
	}
}

// A Change is one value of a record or a column that is not SAME. In the first
// event of a record, the values that it starts with are ADDED.
type Change struct {
	Key    Key
	Column string
	Status compare.Status
	// Before and After have a value for each row with the key, if values were kept.
	Before, After []record.Value
	// Revert says that the value has returned to one that it had earlier.
	Revert bool
}

// Changes yields the event's changed values. An error is the last thing that it yields.
func (e *Event) Changes() iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		if e.changes == nil {
			return
		}
		err := e.changes.Each(func(c follow.Change) bool {
			return yield(Change{Key: c.Key, Column: c.Column, Status: c.Status, Before: c.Before, After: c.After, Revert: c.Revert}, nil)
		})
		if err != nil {
			yield(Change{}, err)
		}
	}
}

// Timeline follows a dataset through all the snapshots of its scope, or one of
// its records, or with [TimelineOptions.Column] one of its columns.
func (s *Store) Timeline(ctx context.Context, artifact Artifact, opts TimelineOptions) (t *Timeline, err error) {
	name, err := resolve.Parse(artifact.Name)
	if err != nil {
		return nil, err
	}
	scratch := s.opts.scratch(ctx, spoolShare)
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		w, err := opts.walk(db, scratch, catalog.FitOf(db, name))
		if err != nil {
			return err
		}
		followed, err := w.Follow(ctx, name, artifact.Record)
		if err != nil {
			return err
		}
		t = newTimeline(w, followed)
		t.Column = opts.Column
		if t.Key != nil {
			return nil
		}
		return markUnusual(ctx, db, scratch, w.Entries, t)
	})
	if err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	t.scratch = scratch
	return t, nil
}

// Overview returns a timeline for each dataset of a scope, by name, over at most
// its last limit snapshots up to [TimelineOptions.Until]. All have the same events'
// snapshots, and none needs closing. It also returns how many snapshots came before.
func (s *Store) Overview(ctx context.Context, opts TimelineOptions, limit int) (all []*Timeline, earlier int, err error) {
	if limit < 1 {
		return nil, 0, errkind.Invalid("an overview covers at least one snapshot, not %d", limit)
	}
	scratch := s.opts.scratch(ctx, spoolShare)
	defer func() { _ = scratch.Close() }() // the events of a dataset spool nothing
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		w, err := opts.walk(db, scratch, nil)
		if err != nil {
			return err
		}
		entries := w.Entries
		var followed []*follow.Timeline
		followed, earlier, err = w.Overview(ctx, limit)
		if err != nil {
			return err
		}
		for _, t := range followed {
			all = append(all, newTimeline(w, t))
		}
		return markUnusual(ctx, db, scratch, entries, all...)
	})
	if err != nil {
		return nil, 0, err
	}
	return all, earlier, nil
}

// walk returns one through the scope's snapshots up to Until.
func (o *TimelineOptions) walk(db *store.Store, scratch *run.Scratch, fits catalog.Fit) (*follow.Walk, error) {
	all, err := db.Entries()
	if err != nil {
		return nil, err
	}
	entries, err := catalog.Scope(o.Scope).History(all, fits)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool {
		return !o.Until.IsZero() && time.Unix(0, e.Time).After(o.Until)
	})
	if len(entries) == 0 {
		return nil, errkind.NotFound("no snapshot is as early as %s", o.Until.UTC().Format(time.RFC3339))
	}
	return &follow.Walk{
		DB: db, Entries: entries, Since: o.Since, Column: o.Column, Rename: o.Rename, Scratch: scratch,
		CountsOnly: o.CountsOnly, MaxListed: o.MaxListed,
	}, nil
}

func newTimeline(w *follow.Walk, followed *follow.Timeline) *Timeline {
	t := &Timeline{Scope: Scope(catalog.ScopeOf(w.Entries[0])), Dataset: followed.Dataset, Key: followed.Key, CountsOnly: followed.CountsOnly}
	for i := range followed.Events {
		t.Events = append(t.Events, newEvent(&followed.Events[i]))
	}
	return t
}
