package history

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A target is the artifact of a drill, as far as it was found.
type target struct {
	level     compare.Level
	container *container
	pair      *pair
	// before and after are the entries of a record.
	before, after *run.Entry
	found         bool
}

func (e *engine) finishDrill(artifact *Artifact) (*Comparison, error) {
	t, err := e.locate(artifact)
	if err == nil {
		err = e.drill(t)
	}
	c, err := e.finish(err)
	if err != nil || !t.found {
		return c, err
	}
	// The artifact's own row is known even where its parts are not.
	switch t.level {
	case compare.Container:
		c.Artifact = new(t.container.row())
	case compare.Dataset:
		c.Artifact = new(t.pair.row())
	case compare.Record:
		row, err := t.pair.recordRow(&e.judgement, t.before, t.after)
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		c.Artifact = &row
	}
	return c, nil
}

// drill takes the steps of a drill-down in the order that [compare.DrillRule] gives.
func (e *engine) drill(t *target) error {
	e.opts.Resolution = cmp.Or(e.opts.Resolution, min(t.level+1, compare.Value))
	e.only, e.out.Resolution = e.opts.Resolution, e.opts.Resolution
	dataset := uint64(compare.NullID)
	if t.pair != nil {
		dataset = t.pair.ArtifactID
	}
	rule := e.rules.Drill(dataset, e.opts.Resolution)
	reason := rule.Unavailable()
	if reason == compare.ReasonNone && !t.found {
		reason = compare.ReasonSelectionUnavailable
	}
	if reason != compare.ReasonNone {
		return e.unavailable(t, reason)
	}
	if err := rule.CheckLevel(t.level); err != nil {
		return invalid("%w", err)
	}
	own, err := e.descend(t)
	if err != nil {
		return err
	}
	if reason := rule.UnavailableIfEmpty(); reason != compare.ReasonNone && e.out.Counts.Total() == 0 {
		e.out.setUnavailable(reason)
	} else {
		e.out.Status, e.out.Reason = rule.Overall(e.out.flags, own)
		alone, _ := rule.Overall(0, compare.Verdict{})
		e.out.certain = alone == compare.Same
	}
	return nil
}

func (c *Comparison) setUnavailable(reason compare.Reason) {
	c.Availability, c.Status, c.Reason, c.rows, c.Counts = compare.Unavailable, compare.Unknown, reason, nil, Counts{}
}

// unavailable still sums up the datasets, which is what explains it.
func (e *engine) unavailable(t *target, reason compare.Reason) error {
	defer e.out.setUnavailable(reason)
	if e.rules.Aligned() != compare.ReasonNone {
		t.found = false
		return nil
	}
	pairs, containers := e.beneath(t)
	e.opts.Resolution, e.opts.Gate = compare.Dataset, Gate{}
	if err := e.comparePairs(pairs, containers); err != nil || !t.found || t.level != compare.Record {
		return err
	}
	return cmp.Or(t.pair.judge(&e.judgement, t.before, t.after, false, false), t.pair.before.loadNumbers(), t.pair.after.loadNumbers())
}

// beneath returns the datasets that a drill covers: all, if it has no target.
func (e *engine) beneath(t *target) ([]*pair, []*container) {
	switch {
	case t.pair != nil:
		return []*pair{t.pair}, nil
	case t.container == nil:
		return e.pairs, nil
	}
	pairs := slices.DeleteFunc(slices.Clone(e.pairs), func(p *pair) bool { return p.either().Parent != t.container.ID })
	return pairs, []*container{t.container}
}

// descend compares what is in the target, and returns the target's own verdict.
func (e *engine) descend(t *target) (compare.Verdict, error) {
	pairs, containers := e.beneath(t)
	if err := e.checkColumns(pairs); err != nil {
		return compare.Verdict{}, err
	}
	if t.level != compare.Record {
		err := e.comparePairs(pairs, containers)
		if t.container != nil {
			return t.container.verdict, err
		}
		return t.pair.verdict, err
	}
	p, j := t.pair, &e.judgement
	e.prepare(p)
	p.Records = new(Counts)
	if err := p.judge(j, t.before, t.after, true, true); err != nil {
		return j.record, err
	}
	p.tally(j, t.before, t.after)
	e.countRecord(j)
	e.out.Datasets = []DatasetChange{p.DatasetChange}
	e.out.rows = func(yield func(Row) bool) error { return e.emit(nil, nil, yield) }
	return j.record, cmp.Or(e.put(p, t.before, t.after), p.before.loadNumbers(), p.after.loadNumbers())
}

func (e *engine) locate(a *Artifact) (*target, error) {
	t := &target{level: compare.Dataset}
	if len(a.Record) > 0 {
		t.level = compare.Record
	}
	if e.rules.Aligned() != compare.ReasonNone {
		return t, nil
	}
	id, byID, _ := a.id() // checked before
	t.pair = e.pairNamed(a.Name, id, byID)
	if i := slices.IndexFunc(e.containers, func(c *container) bool { return c.Label == a.Name || byID && c.ID == id }); i >= 0 && t.pair == nil {
		if len(a.Record) > 0 {
			return nil, invalid("%s is a container; --record needs one of its datasets", a.Name)
		}
		t.level, t.container, t.found, e.out.ArtifactID = compare.Container, e.containers[i], true, e.containers[i].ID
	}
	pairs, _ := e.beneath(t)
	if t.pair == nil && t.container == nil && !byID {
		return t, nil
	}
	if err := e.project(pairs); err != nil {
		return nil, err
	}
	switch {
	case t.container != nil:
		return t, nil
	case t.pair == nil:
		return t, e.locateNode(t, id)
	case len(a.Record) > 0:
		return t, e.locateRecord(t, a.Record)
	}
	t.found, e.out.ArtifactID = true, t.pair.ArtifactID
	return t, nil
}

// pairNamed also takes a name without its container's, if only one dataset has it.
func (e *engine) pairNamed(name string, id uint64, byID bool) *pair {
	var short []*pair
	for _, p := range e.pairs {
		if p.Label == name || byID && p.ArtifactID == id {
			return p
		}
		if shortLabel(p.Label) == name && name != "" {
			short = append(short, p)
		}
	}
	if len(short) == 1 && !slices.ContainsFunc(e.containers, func(c *container) bool { return c.Label == name }) {
		return short[0]
	}
	return nil
}

func (e *engine) locateRecord(t *target, texts []string) (err error) {
	p := t.pair
	for _, side := range []*records{p.after, p.before} {
		if !side.retains(compare.Record) || t.found {
			continue
		}
		keys, spellErr := spellKeys(side.Schema, texts)
		if spellErr != nil && (p.aligned() || side == p.either()) {
			return spellErr
		}
		for i := 0; i < len(keys) && !t.found && err == nil; i++ {
			err = e.lookUp(t, side, keys[i])
		}
	}
	return err
}

// lookUp makes t the record with a key, if one side has it.
func (e *engine) lookUp(t *target, side *records, key []byte) error {
	p := t.pair
	entry, err := side.find(e.scratch, key)
	if entry == nil {
		return err
	}
	t.found, e.out.ArtifactID = true, entry.Number<<store.SlotBits
	var other *run.Entry
	if side == p.after {
		if p.aligned() {
			other, err = p.before.find(e.scratch, key)
		}
		t.before, t.after = other, entry
	} else {
		if p.aligned() {
			other, err = p.after.find(e.scratch, key)
		}
		t.before, t.after = entry, other
	}
	return err
}

// find returns the entry with a key, or nil.
func (r *records) find(scratch *run.Scratch, key []byte) (*run.Entry, error) {
	if r.sorted == nil {
		v, err := r.version()
		if err != nil {
			return nil, err
		}
		return store.NewTrace(key, r.retains(compare.Value)).In(v)
	}
	return r.scan(scratch, func(row run.Row) bool { return bytes.Equal(row.Key(), key) })
}

// scan returns the entry that match accepts, or nil. It reads all the records.
func (r *records) scan(scratch *run.Scratch, match func(run.Row) bool) (found *run.Entry, err error) {
	rows, err := r.walk(scratch, true)
	if err != nil {
		return nil, err
	}
	numbers, keys := new(run.Set), store.Keys{}
	for rows.Next() && err == nil {
		if !rows.Live() {
			continue
		}
		numbers.Add(rows.Number())
		if keys.Add(rows.Row); match(rows.Row) {
			found = new(run.Entry)
			err = rows.Load(found, r.retains(compare.Value))
			found.Key, found.Cells = bytes.Clone(found.Key), bytes.Clone(found.Cells)
		}
	}
	if err = cmp.Or(err, rows.Err()); err != nil {
		return nil, err
	}
	r.numbers, r.Keys = numbers, keys
	return found, nil
}

// locateNode finds a record or a value by its ID.
func (e *engine) locateNode(t *target, id uint64) error {
	number, slot := id>>store.SlotBits, uint16(id)
	e.out.ArtifactID = id
	for _, p := range e.pairs {
		for _, side := range []*records{p.after, p.before} {
			if !side.retains(compare.Record) || slot != 0 && (!side.retains(compare.Value) || !slices.Contains(side.Schema.Slots, slot)) {
				continue
			}
			if side.sorted == nil {
				if err := side.loadNumbers(); err != nil {
					return err
				}
				if _, has := side.numbers.Rank(number); !has {
					continue
				}
			}
			entry, err := side.scan(e.scratch, func(row run.Row) bool { return row.Number() == number })
			if err != nil {
				return err
			}
			if entry == nil {
				continue
			}
			if t.pair, t.level = p, compare.Record; slot != 0 {
				t.level, t.found = compare.Value, true
				return nil
			}
			return e.lookUp(t, side, entry.Key)
		}
	}
	return nil
}
