package history

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A columnSubject follows one column of all records.
type columnSubject struct {
	*walk
	// state is the sum of the column's values, less what it was in some earlier
	// snapshot. epoch counts the times that it lost track.
	state fingerprint.Sum
	epoch int
	known bool
	// had has digests of the values that records have given up.
	had map[[16]byte]struct{}
	// recalled has the snapshots before those listed whose changes are followed.
	recalled []store.Entry
}

const (
	// maxRemembered bounds the memory for telling which values are reverts.
	maxRemembered = 1 << 20
	// maxRecalled bounds the time, since a column's past costs a comparison for
	// each snapshot, and Since is how one avoids paying that for years of them.
	maxRecalled = 32
)

func newColumnSubject(w *walk) *columnSubject {
	first := max(slices.IndexFunc(w.entries, w.lists), 0)
	return &columnSubject{walk: w, had: map[[16]byte]struct{}{}, recalled: w.entries[max(first-maxRecalled, 0):first]}
}

func (c *columnSubject) recall(last, now sighting, e *Event) error {
	if !slices.ContainsFunc(c.recalled, func(e store.Entry) bool { return e.ID == now.snapshot.ID }) {
		return nil
	}
	// Damage there costs only the marks of reverts.
	if err := c.compare(last, now, e, nil); !errors.Is(err, ErrCorrupt) {
		return err
	}
	c.known = false
	return nil
}

func (c *columnSubject) observe(s sighting, e *Event) error {
	reason, detail := s.blind()
	switch d := s.dataset; {
	case reason != compare.ReasonNone:
		e.gap(reason, detail)
	case d == nil || d.Schema == nil:
	case c.field(d.Schema) < 0:
		e.gap(compare.ReasonSchemaMismatch, "it has no column "+c.opts.Column)
	case d.Retained < compare.Value:
		e.gap(compare.ReasonResolutionUnavailable, "it retained no values")
	default:
		e.Present, e.Rows = true, d.State.Count
	}
	c.known = false
	return nil
}

func (c *columnSubject) compare(last, now sighting, e *Event, log *changeLog) (err error) {
	if last.snapshot == nil || last.schema() == nil && now.schema() == nil {
		return nil
	}
	opts := CompareOptions{Resolution: compare.Value}
	for _, s := range []sighting{last, now} {
		if schema := s.schema(); schema != nil {
			opts.Columns = []string{schema.Fields[c.field(schema)].Name}
		}
	}
	if e.Schema != nil {
		if !keptOnBoth(last, now) {
			e.Status, e.Reason = compare.Incomparable, compare.ReasonSchemaMismatch
			return nil
		}
		opts.Projection = Projection{Columns: opts.Columns, Rename: c.renames(last.schema(), now.schema())}
		opts.Columns = nil
	}
	found, err := c.diff(last, now, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, found.Close()) }()
	if d := found.Datasets[0]; d.Mismatch != compare.ReasonNone {
		e.Status, e.Reason = compare.Incomparable, d.Mismatch
		return nil
	} else if d.Projected != nil {
		e.Projection = d.Projected.Columns
	}
	return c.list(found, e, log)
}

func (c *columnSubject) list(found *Comparison, e *Event, log *changeLog) error {
	e.Counts, c.known = new(Counts), true
	names, unlisted := c.aliases(c.opts.Column), uint64(0)
	if after := found.Datasets[0].After; after != nil {
		unlisted = after.Records
	}
	var flags compare.Flags
	for row, err := range found.Rows() {
		if err != nil {
			return err
		}
		if row.Level != compare.Value || e.Projection != nil && !(&column{label: row.Label}).among(names) {
			continue
		}
		e.Counts[row.Status]++
		flags, unlisted = flags|row.Flags, unlisted-one(row.Flags.Has(compare.AfterPresent))
		change := Change{Key: row.Key, Column: row.Label, Status: row.Status, Before: row.Before.Values, After: row.After.Values}
		if c.track(&change); log == nil {
			continue
		}
		if err := log.add(&change); err != nil {
			return err
		}
	}
	e.Counts[compare.Same] = unlisted
	v := compare.Verdict{}.Fold(flags)
	e.Status, e.Reason = v.Status, v.Reason
	return nil
}

// track follows the column's state through a change, and marks it if it is a revert.
func (c *columnSubject) track(change *Change) {
	if !isChange(change.Status) || change.Before == nil && change.After == nil {
		c.known = false
		return
	}
	if change.Before != nil {
		digest := digestValues(change.Key, change.Before)
		if c.state.Sub(new(run.SumAt(digest[:], 0))); len(c.had) < maxRemembered {
			c.had[[16]byte(digest[:])] = struct{}{}
		}
	}
	if change.After != nil {
		digest := digestValues(change.Key, change.After)
		c.state.Add(new(run.SumAt(digest[:], 0)))
		_, change.Revert = c.had[[16]byte(digest[:])]
	}
}

func digestValues(lists ...[]record.Value) [32]byte {
	var b []byte
	for _, values := range lists {
		for _, v := range values {
			b = run.AppendCell(b, v)
		}
	}
	return sha256.Sum256(b)
}

func (c *columnSubject) accept(sighting) string {
	if !c.known {
		c.epoch++
	}
	return fmt.Sprint(c.epoch, c.state)
}

func (*columnSubject) finish() error { return nil }
