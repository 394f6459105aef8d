package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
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

	changes *run.Sorter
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
		spooled, err := e.changes.Stream()
		if errors.Is(err, run.ErrReleased) {
			err = invalid("the timeline is closed")
		}
		c := run.NewCursor(spooled)
		for err == nil && c.Next() {
			var change Change
			if change, err = decodeChange(c.Row); err == nil && !yield(change, nil) {
				return
			}
		}
		if err = cmp.Or(err, c.Err()); err != nil {
			yield(Change{}, err)
		}
	}
}

// A changeLog spools the changes of one event.
type changeLog struct {
	scratch *run.Scratch
	event   *Event
	count   uint64
	payload []byte
}

func (l *changeLog) add(c *Change) error {
	if l.event.changes == nil {
		l.event.changes = l.scratch.NewSorter(run.Layout{Cells: run.Payload})
	}
	b := run.AppendBytes(append(l.payload[:0], byte(c.Status), byte(one(c.Revert))), []byte(c.Column), run.Raw)
	for _, values := range [][]record.Value{c.Key, c.Before, c.After} {
		b = binary.AppendUvarint(b, uint64(len(values)))
		for _, v := range values {
			b = run.AppendBytes(binary.AppendUvarint(b, uint64(v.Tag)), v.Data, run.Raw)
		}
	}
	l.payload, l.count = b, l.count+1
	return l.event.changes.Append(&run.Entry{Key: binary.BigEndian.AppendUint64(nil, l.count), Count: 1, Cells: b})
}

func (l *changeLog) close() error {
	if l.event.changes == nil {
		return nil
	}
	return l.event.changes.Flush()
}

func decodeChange(row run.Row) (Change, error) {
	payload, err := row.Cells()
	d := run.NewDecoder(slices.Clone(payload))
	values := func() (values []record.Value) {
		for range d.Uvarint() {
			values = append(values, record.Value{Tag: record.Tag(d.Uvarint()), Data: d.Bytes()})
		}
		return values
	}
	c := Change{Status: compare.Status(d.Uvarint()), Revert: d.Uvarint() == 1, Column: string(d.Bytes())}
	c.Key, c.Before, c.After = values(), values(), values()
	return c, cmp.Or(err, d.Close())
}

// Timeline follows a dataset through all the snapshots of its scope, or one of
// its records, or with [TimelineOptions.Column] one of its columns.
func (s *Store) Timeline(ctx context.Context, artifact Artifact, opts TimelineOptions) (t *Timeline, err error) {
	if _, _, err := artifact.id(); err != nil {
		return nil, err
	}
	t = &Timeline{Column: opts.Column, scratch: s.opts.scratch(ctx, spoolShare)}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		w, err := s.newWalk(ctx, db, opts, artifact.fit(db))
		if err != nil {
			return err
		}
		sightings, err := w.sight(&artifact)
		if err != nil {
			return err
		}
		t.Scope, t.Dataset = scopeOf(w.entries[0]), artifact.Name
		for _, s := range sightings {
			if s.dataset != nil {
				t.Dataset = s.dataset.Label
			}
		}
		subject, err := w.subject(t, &artifact, sightings)
		if err != nil {
			return err
		}
		return w.follow(t, subject, sightings)
	})
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Overview returns a timeline for each dataset of a scope, by name, over at most
// its last limit snapshots up to [TimelineOptions.Until]. All have the same events'
// snapshots, and none needs closing. It also returns how many snapshots came before.
func (s *Store) Overview(ctx context.Context, opts TimelineOptions, limit int) (all []*Timeline, earlier int, err error) {
	if limit < 1 {
		return nil, 0, invalid("an overview covers at least one snapshot, not %d", limit)
	}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		w, err := s.newWalk(ctx, db, opts, nil)
		if err != nil {
			return err
		}
		earlier = max(len(w.entries)-limit, 0)
		for earlier < len(w.entries) && !w.lists(w.entries[earlier]) {
			earlier++
		}
		// One more is read, as the past of the first.
		w.from = w.entries[min(earlier, len(w.entries)-1)]
		w.entries = w.entries[max(earlier-1, 0):]
		snaps, labels := make([]*store.Snapshot, len(w.entries)), map[string]bool{}
		for i, e := range w.entries {
			if snaps[i], err = w.load(e, nil); err != nil {
				return err
			}
			for _, d := range snaps[i].Datasets {
				labels[d.Label] = true
			}
		}
		for _, label := range slices.Sorted(maps.Keys(labels)) {
			t := &Timeline{Scope: scopeOf(w.entries[0]), Dataset: label}
			sightings := make([]sighting, len(snaps))
			for i, snap := range snaps {
				sightings[i] = sightingOf(snap, func(d *store.Dataset) bool { return d.Label == label })
			}
			if err := w.follow(t, &datasetSubject{walk: w}, sightings); err != nil {
				return err
			}
			all = append(all, t)
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return all, earlier, nil
}
