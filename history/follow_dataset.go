package history

import (
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
)

// A datasetSubject follows a dataset as a whole.
type datasetSubject struct{ *walk }

func (*datasetSubject) observe(s sighting, e *Event) error {
	if reason, detail := s.blind(); reason != compare.ReasonNone {
		e.gap(reason, detail)
	} else if e.Present = s.dataset != nil; e.Present {
		e.Rows = s.dataset.State.Count
	}
	return nil
}

func (d *datasetSubject) compare(last, now sighting, e *Event, _ *changeLog) error {
	if last.snapshot == nil || last.dataset == nil && now.dataset == nil {
		return nil
	}
	counting := CompareOptions{Resolution: compare.Dataset, Gate: Gate{Budget: new(Budget)}}
	opts := counting
	if e.Schema != nil {
		opts.Gate = Gate{} // the records would all be INCOMPARABLE
	}
	change, err := d.change(last, now, opts)
	if err != nil {
		return err
	}
	if e.Status, e.Reason = change.Status, change.Reason; change.Mismatch == compare.ReasonNone {
		e.Counts = change.Records
	}
	if e.Schema == nil || !keptOnBoth(last, now) {
		return nil
	}
	counting.Projection = Projection{CommonColumns: true, Rename: d.renames(last.schema(), now.schema())}
	if change, err = d.change(last, now, counting); errors.Is(err, ErrInvalid) {
		return nil // they have no column in common
	} else if err == nil && change.Mismatch == compare.ReasonNone && change.Projected != nil {
		e.Counts, e.Projection = change.Records, change.Projected.Columns
	}
	return err
}

func (d *datasetSubject) change(last, now sighting, opts CompareOptions) (*DatasetChange, error) {
	c, err := d.diff(last, now, opts)
	if err != nil {
		return nil, err
	}
	if len(c.Datasets) == 0 {
		return &DatasetChange{Status: c.Status, Reason: c.Reason}, c.Close()
	}
	return &c.Datasets[0], c.Close()
}

func (*datasetSubject) accept(now sighting) string {
	if now.dataset == nil {
		return ""
	}
	return fmt.Sprint(now.context(), now.dataset.State)
}

// context identifies what a sighting's fingerprints depend on.
func (s sighting) context() string {
	var schema fingerprint.ID
	if s.schema() != nil {
		schema = s.schema().ID
	}
	return string(schema[:]) + string(s.snapshot.Context.ProfileID[:]) + s.snapshot.Context.Mode.String()
}

func (*datasetSubject) recall(_, _ sighting, _ *Event) error { return nil }

func (*datasetSubject) finish() error { return nil }
