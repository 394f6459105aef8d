package history

import (
	"cmp"
	"errors"
	"iter"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
)

// A subject is what a timeline follows.
type subject interface {
	// observe says what a sighting shows of the subject, or makes e a gap. The
	// subject holds on to what it found until the next call.
	observe(s sighting, e *Event) error
	// compare fills in e from the last observation and the one accepted before it.
	// If there is none, last has no snapshot.
	compare(last, now sighting, e *Event, log *changeLog) error
	// accept makes the last observation the baseline, and identifies its state.
	accept(now sighting) string
	// recall takes the place of compare for a snapshot that is not listed.
	recall(last, now sighting, e *Event) error
	finish() error
}

func (e *Event) gap(reason compare.Reason, detail string) {
	e.Kind, e.Status, e.Reason, e.Detail = Gap, compare.Unknown, reason, detail
}

// A follower turns sightings into events.
type follower struct {
	*walk
	timeline *Timeline
	subject  subject
	last     sighting
	gaps     int
	// seen has the last snapshot with each state.
	seen map[string]string
}

// follow gives t an event for each sighting that is listed.
func (w *walk) follow(t *Timeline, s subject, sightings []sighting) (err error) {
	w.series = store.NewSeries(w.versions(sightings))
	defer func() { err = errors.Join(err, w.series.Close()) }()
	f := &follower{walk: w, timeline: t, subject: s, seen: map[string]string{}}
	for _, now := range sightings {
		if err := f.step(now); err != nil {
			return err
		}
	}
	return s.finish()
}

// versions yields the records of the sightings that can be compared. Damage is
// left for their own steps to find.
func (w *walk) versions(sightings []sighting) iter.Seq[*store.Version] {
	return func(yield func(*store.Version) bool) {
		for _, s := range sightings {
			if s.dataset == nil || !s.dataset.Complete {
				continue
			}
			side := &records{Dataset: s.dataset, snapshot: s.snapshot, db: w.db}
			if v, err := side.version(); v != nil && err == nil && !yield(v) {
				return
			}
		}
	}
}

func (f *follower) step(now sighting) error {
	e := Event{SnapshotID: now.snapshot.ID, Time: time.Unix(0, now.snapshot.Time).UTC(), Kind: First}
	err := f.subject.observe(now, &e)
	if errors.Is(err, ErrCorrupt) {
		e.gap(compare.ReasonReadError, err.Error())
	} else if err != nil {
		return err
	}
	listed := f.lists(now.snapshot.Entry)
	if e.Kind != Gap {
		if d := now.dataset; d != nil && len(d.Skipped) > 0 {
			e.Detail = d.Skipped[0] + "; such a row counts as absent"
		}
		if f.last.snapshot != nil {
			e.Kind, e.Baseline, e.Gaps = Compared, f.last.snapshot.ID, f.gaps
			e.Schema = schemaChange(f.last.schema(), now.schema())
		}
		if listed {
			log := &changeLog{scratch: f.timeline.scratch, event: &e}
			if err := cmp.Or(f.subject.compare(f.last, now, &e, log), log.close()); err != nil {
				return err
			}
		} else if err := f.subject.recall(f.last, now, &e); err != nil {
			return err
		}
		state := f.subject.accept(now)
		if e.Kind == Compared && e.Status != compare.Same && e.Present && f.seen[state] != e.Baseline {
			e.RevertsTo = f.seen[state]
		}
		f.seen[state], f.last, f.gaps = e.SnapshotID, now, -1
	}
	if f.gaps++; listed {
		f.timeline.Events = append(f.timeline.Events, e)
	}
	return f.ctx.Err()
}

func (w *walk) subject(t *Timeline, a *Artifact, sightings []sighting) (subject, error) {
	if len(a.Record) == 0 && w.opts.Column == "" {
		return &datasetSubject{walk: w}, nil
	}
	var newest *store.Schema
	hasColumn := false
	for _, s := range sightings {
		if s.snapshot.Import != nil {
			return nil, invalid("imported snapshots can be followed only by dataset; use drill for their records")
		}
		if schema := s.schema(); schema != nil {
			if hasColumn = hasColumn || w.field(schema) >= 0; newest == nil || !schema.KeyID.IsZero() {
				newest = schema
			}
		}
	}
	switch {
	case newest == nil || newest.KeyID.IsZero():
		return nil, invalid("%s was never captured with a key, so it has no records to follow; capture it with --key", t.Dataset)
	case w.opts.Column != "" && !hasColumn:
		return nil, invalid("%s never had a column %q; it has %s", t.Dataset, w.opts.Column, someOf(labelsOf(newest)))
	case len(a.Record) == 0:
		return newColumnSubject(w), nil
	}
	_, err := spellKeys(newest, a.Record)
	return newRecordSubject(w, t, a.Record, newest), err
}
