package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store/run"
)

// Records gives numbers to a dataset's rows and stages them as its next version.
// It fills in all that d says about its records. The context is the identity of
// the fingerprint context that the rows were hashed in.
func (p *Publication) Records(scratch *run.Scratch, d *Dataset, context fingerprint.ID, rows *run.Sorter) error {
	return p.records(advance{Publication: p, scratch: scratch, dataset: d, context: context, rows: rows})
}

func (p *Publication) records(adv advance) error {
	d := adv.dataset
	a := p.artifact(compare.Dataset, d.Label)
	l := a.lineage(d.Schema.KeyID)
	if l.Generation == 0 {
		l.Generation = p.newNumber()
	}
	before := *l
	adv.lineage = l
	first, garbage := p.ledger.NextObject, len(p.garbage)
	err := adv.run()
	if errors.Is(err, ErrCorrupt) && p.failed == nil && adv.went == nil && (before.Head != 0 || len(before.Retired) > 0) {
		// The numbers that the keys had cannot all be known, so none is kept.
		p.garbage = p.garbage[:garbage]
		for n := first; n < p.ledger.NextObject; n++ {
			p.garbage = append(p.garbage, n)
		}
		*l = lineage{KeyID: l.KeyID, Generation: p.newNumber(), Slots: l.Slots}
		d.Notes = append(d.Notes, fmt.Sprintf("its earlier records are damaged (%v), so records start a new generation", err))
		err = adv.run()
	}
	if err == nil && d.Retained == compare.Value {
		err = l.assignSlots(d.Schema)
	}
	if err != nil {
		return fmt.Errorf("dataset %s: %w", d.Label, err)
	}
	d.Generation, a.dirty = l.Generation, a.dirty || l.Head != before.Head || !d.Complete
	return nil
}

// An advance merges a dataset's new rows with its last fully read version.
type advance struct {
	*Publication
	scratch *run.Scratch
	dataset *Dataset
	context fingerprint.ID
	rows    *run.Sorter
	// went is set if rows has only the keys that a [Patch] touches.
	went    *run.Sorter
	lineage *lineage
	// observe, if it is set, is shown the entries that differ.
	observe func(before, after run.Row)
}

func (a *advance) run() error {
	d := a.dataset
	last, err := a.store.version(a.scope.place(), a.lineage.Head)
	if err != nil {
		return err
	}
	alike := last != nil && last.Context == a.context
	fits := alike && last.Layout() == a.rows.Layout()
	if fits && d.Complete && last.State == d.State {
		for _, v := range last.chain() {
			if err := v.intact(); err != nil {
				return err
			}
		}
		d.Version, d.Keys = last.number, last.Keys
		return nil
	}
	h := &head{Context: a.context, State: d.State}
	if alike {
		h.From = last.number
	}
	if fits && (!d.Complete || !last.outweighed()) {
		if _, err := last.Numbers(); err != nil {
			return err
		}
		h.Under = last.number
	}
	a.observe = nil
	if a.Observer != nil && fits && d.Complete && last.Layout().Cells != run.NoCells {
		var done func()
		a.observe, done = a.Observer.Merging(d, last.number)
		defer done()
	}
	retired, err := a.retired()
	if err != nil {
		return err
	}
	d.Version = a.ledger.newObject()
	if err := a.merge(last, retired, h); err != nil {
		return err
	}
	d.Keys, a.lineage.Newest = h.Keys, d.Version
	if d.Complete {
		a.lineage.Head = d.Version
	} else {
		d.RecordsInPart = h.Keys.Repeated > 0 || last != nil && last.Keys.Repeated > 0
	}
	return nil
}

func (a *advance) merge(last *Version, retired []*Version, h *head) error {
	complete, delta := a.dataset.Complete, h.Under != 0
	out := a.newRun(a.dataset.Version, a.rows.Layout())
	defer out.Abandon()
	if last == nil && len(retired) == 0 && complete {
		return a.start(out, h)
	}
	var skipped func(uint64)
	if delta {
		skipped = func(keys uint64) { h.Keys.Count += keys }
	}
	retiring := a.ledger.newObject()
	retire := a.newRun(retiring, run.Layout{})
	defer retire.Abandon()
	known, anyRetired := overlay(a.scratch, retired, false), false

	visit := func(old, now run.Row) error {
		var number uint64
		// A key is retired when the runs of the next head will not hold it.
		keeper := run.Row{}
		switch {
		case old.Valid():
			number = old.Number()
			if !now.Valid() && complete && !delta {
				keeper = old
			}
		case len(retired) > 0 && known.Find(now.Key()).Valid():
			number = known.Number()
		case known.Err() != nil:
			return known.Err()
		default:
			number = a.newNumber()
			if !complete {
				keeper = now
			}
		}
		if keeper.Valid() {
			anyRetired = true
			if err := retire.Gone(keeper.Key(), number); err != nil {
				return err
			}
		}
		if now.Valid() {
			h.Keys.Add(now)
		}
		if h.From != 0 {
			before := h.Step
			h.Step.Count(old, now)
			if a.observe != nil && h.Step != before {
				a.observe(old, now)
			}
		}
		if !delta {
			old = run.Row{}
		}
		return out.apply(old, now, number)
	}
	var err error
	if a.went != nil {
		err = a.joinTouched(last, &h.Keys, visit)
	} else {
		runs, layout := runsOf(last.chain(), a.observe != nil)
		err = a.rows.JoinRuns(runs, layout, skipped, visit)
	}
	if err != nil {
		return err
	}
	if anyRetired {
		if _, err := retire.finish(&head{}); err != nil {
			return err
		}
		a.lineage.Retired = append(a.lineage.Retired, retiring)
	}
	_, err = out.finish(h)
	return err
}

// start writes the first version of a lineage, in which every key is new.
func (a *advance) start(out *runWriter, h *head) error {
	rows, err := a.rows.Stream()
	if err != nil {
		return err
	}
	for {
		b, err := rows()
		if err != nil {
			return err
		}
		if b == nil {
			_, err = out.finish(h)
			return err
		}
		first, n := a.namespace.NextNumber, uint64(b.Len())
		a.namespace.NextNumber += n
		out.added.AddRange(first, n)
		for i := range b.Len() {
			h.Keys.Add(b.Row(i))
		}
		if err := out.Renumber(b, first); err != nil {
			return err
		}
	}
}

// retired returns the lineage's retired runs. It also stages the merger of the
// newest where they are of like size, so that there are only ever a few.
func (a *advance) retired() ([]*Version, error) {
	l := a.lineage
	runs := make([]*Version, len(l.Retired))
	for i, n := range l.Retired {
		var err error
		if runs[i], err = a.store.readHead(a.scope.place(), n); err != nil {
			return nil, err
		}
	}
	from, entries := len(runs), uint64(0)
	for from > 0 && (from == len(runs) || runs[from-1].run.Entries <= 2*entries) {
		from--
		entries += runs[from].run.Entries
	}
	if len(runs)-from < 4 {
		return runs, nil
	}
	merged := a.ledger.newObject()
	if _, err := a.writeRetired(merged, overlay(a.scratch, runs[from:], false), a.scratch.Overlay(nil, run.Layout{})); err != nil {
		return nil, err
	}
	a.garbage = append(a.garbage, l.Retired[from:]...)
	l.Retired = append(slices.Clone(l.Retired[:from]), merged)
	return runs, nil
}

// writeRetired writes a run of the keys that except lacks, unless there are none.
func (g *stager) writeRetired(number uint64, keys, except *run.Overlay) (written bool, err error) {
	w := g.newRun(number, run.Layout{})
	defer w.Abandon()
	for keys.Next() && err == nil {
		if !except.Find(keys.Key()).Valid() {
			written, err = true, w.Gone(keys.Key(), keys.Number())
		}
	}
	err = errors.Join(err, keys.Err(), except.Err())
	if err == nil && written {
		_, err = w.finish(&head{})
	}
	return written, err
}
