package history

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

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
