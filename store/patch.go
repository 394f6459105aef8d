package store

import (
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store/run"
)

// ErrNoPatch says that a dataset's records cannot be had from those that came and
// went, so all its rows must be read.
var ErrNoPatch = errors.New("its stored records cannot be patched")

// An Increment is the rows that came and went since a dataset had the state Base.
type Increment struct {
	Base       State
	Went, Came *run.Sorter
}

// A Patch is an increment that has been worked out against the stored records.
type Patch struct {
	// rows has the new entry of each key that came or went and is still present. If
	// went is nil, it has those of all other keys too.
	rows, went *run.Sorter
}

// NewPatch works out the entries that an increment changes, and writes nothing.
// The error matches [ErrNoPatch] unless the dataset's last records are those of the base.
func (p *Publication) NewPatch(scratch *run.Scratch, d *Dataset, context fingerprint.ID, inc Increment) (*Patch, error) {
	patch, err := p.newPatch(scratch, d, context, inc)
	if errors.Is(err, ErrCorrupt) {
		return nil, fmt.Errorf("%w: they are damaged", ErrNoPatch)
	}
	return patch, err
}

func (p *Publication) newPatch(scratch *run.Scratch, d *Dataset, context fingerprint.ID, inc Increment) (*Patch, error) {
	head := p.artifact(compare.Dataset, d.Label).lineage(d.Schema.KeyID).Head
	last, err := p.store.version(p.scope.place(), head)
	if err != nil {
		return nil, err
	}
	if last == nil || last.Context != context || last.State != inc.Base || last.Layout() != inc.Came.Layout() {
		return nil, fmt.Errorf("%w: they are of another version", ErrNoPatch)
	}
	touched, err := touchedEntries(scratch, last, inc)
	if err != nil {
		return nil, err
	}
	patch := &Patch{rows: touched, went: inc.Went}
	// A new base needs every entry, and so does finding the first key that repeats.
	if last.outweighed() || last.Keys.Repeated > 0 {
		return patch.withOthers(scratch, last)
	}
	return patch, nil
}

// Patch is [Publication.Records] for a dataset of which only an increment was read.
func (p *Publication) Patch(scratch *run.Scratch, d *Dataset, context fingerprint.ID, patch *Patch) error {
	defer patch.rows.Release()
	return p.records(advance{Publication: p, scratch: scratch, dataset: d, context: context, rows: patch.rows, went: patch.went})
}

func walk(s *run.Sorter) (*run.Overlay, error) {
	rows, err := s.Stream()
	return run.Walk(rows), err
}

func touchedEntries(scratch *run.Scratch, last *Version, inc Increment) (*run.Sorter, error) {
	went, wentErr := walk(inc.Went)
	came, cameErr := walk(inc.Came)
	if err := errors.Join(wentErr, cameErr); err != nil {
		return nil, err
	}
	layout := last.Layout()
	stored := last.Walk(scratch, layout.Cells != run.NoCells)
	touched := scratch.NewSorter(layout)
	sum := entrySum{layout: layout}
	err := run.Join(went, came, func(gone, arrived run.Row) error {
		key := keyOfEither(gone, arrived)
		old := stored.Find(key)
		if err := stored.Err(); err != nil {
			return err
		}
		if err := sum.set(key, old, gone, arrived); err != nil || sum.Count == 0 {
			return err
		}
		return touched.Append(&sum.Entry)
	})
	return touched, err
}

func keyOfEither(a, b run.Row) []byte {
	if a.Valid() {
		return a.Key()
	}
	return b.Key()
}

// An entrySum is a key's stored entry, less the rows that went, plus those that came.
type entrySum struct {
	run.Entry
	layout run.Layout
}

func (e *entrySum) set(key []byte, old, gone, arrived run.Row) error {
	e.Entry = run.Entry{Key: key, Cells: e.Cells[:0]}
	leavesWhole := gone.Live() && old.Live() && gone.SameState(old)
	if gone.Live() && !leavesWhole && (!old.Live() || gone.Count() >= old.Count()) {
		return fmt.Errorf("%w: a file that left the table has other rows than it had", ErrNoPatch)
	}
	staysInPart := old.Live() && !leavesWhole
	if staysInPart && e.layout.Cells == run.CellValues {
		// The values of a key's rows are kept in the order of a full read.
		return fmt.Errorf("%w: a key that changed repeats, and its values are kept", ErrNoPatch)
	}
	if staysInPart {
		if err := errors.Join(e.add(old, false), e.add(gone, true)); err != nil {
			return err
		}
	}
	return e.add(arrived, false)
}

func (e *entrySum) add(r run.Row, negated bool) error {
	if !r.Live() {
		return nil
	}
	combine := (*fingerprint.Sum).Add
	count := e.Count + r.Count()
	if negated {
		combine = (*fingerprint.Sum).Sub
		count = e.Count - r.Count()
	}
	first := e.Count == 0
	e.Count = count
	combine(&e.Sum, r.Sum())
	if e.layout.Cells == run.NoCells {
		return nil
	}
	cells, err := r.Cells()
	if err != nil || first {
		e.Cells = append(e.Cells, cells...)
		return err
	}
	for i := range e.layout.Width {
		digest := run.SumAt(e.Cells, i)
		other := run.SumAt(cells, i)
		combine(&digest, &other)
		run.AppendSum(e.Cells[:32*i], &digest)
	}
	return nil
}

// withOthers returns the patch with the stored entries of the keys that it does not touch.
func (p *Patch) withOthers(scratch *run.Scratch, last *Version) (*Patch, error) {
	defer p.rows.Release()
	went, wentErr := walk(p.went)
	touched, touchedErr := walk(p.rows)
	if err := errors.Join(wentErr, touchedErr); err != nil {
		return nil, err
	}
	cells := last.Layout().Cells != run.NoCells
	all := scratch.NewSorter(last.Layout())
	var e run.Entry
	err := run.Join(last.Walk(scratch, cells), touched, func(old, now run.Row) error {
		if !now.Valid() {
			if !old.Live() || went.Find(old.Key()).Valid() {
				return nil
			}
			now = old
		}
		if err := now.Load(&e, cells); err != nil {
			return err
		}
		e.Number = 0
		return all.Append(&e)
	})
	return &Patch{rows: all}, errors.Join(err, went.Err())
}

// joinTouched is the join of a merge for only the keys that came or went. It
// counts the other keys, none of which repeats, into keys.
func (a *advance) joinTouched(last *Version, keys *Keys, visit func(old, now run.Row) error) error {
	went, wentErr := walk(a.went)
	rows, rowsErr := walk(a.rows)
	if err := errors.Join(wentErr, rowsErr); err != nil {
		return err
	}
	keys.Count = last.Keys.Count
	stored := last.Walk(a.scratch, a.observe != nil)
	return run.Join(went, rows, func(gone, now run.Row) error {
		old := stored.Find(keyOfEither(gone, now))
		if err := stored.Err(); err != nil {
			return err
		}
		if old.Live() {
			keys.Count--
		}
		return visit(old, now)
	})
}
