package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store/run"
)

// Compact writes what the snapshots need, and nothing else, to a new file, checks
// it and puts it in the store's place. Afterwards s can only be closed.
func (s *Store) Compact(scratch *run.Scratch) error {
	entries, err := s.Entries()
	if err != nil {
		return err
	}
	return s.compact(scratch, entries)
}

// compact replaces the store by one that has only the given snapshots.
func (s *Store) compact(scratch *run.Scratch, entries []Entry) error {
	if s.db.IsReadOnly() && s.unwritable == nil {
		return bolterrors.ErrDatabaseReadOnly
	}
	if err := s.checkReplaceable(0); err != nil {
		return err
	}
	d, err := newDraft(s.opts.Path, nil)
	if err != nil {
		return err
	}
	defer d.discard()
	s.opts.reached("drafted")
	err = d.build(s.ctx, s.opts, 0, func(out *Store) error {
		c := &compaction{old: s, out: out, scratch: scratch}
		return c.run(entries)
	})
	if errors.Is(err, ErrCorrupt) {
		return fmt.Errorf("%w; run pwhist verify, and forget the snapshots that it names", err)
	}
	if err != nil {
		return err
	}
	s.opts.reached("built")
	if err := d.verify(s.ctx, s.opts, scratch); err != nil {
		return err
	}
	return d.replace(s, 0)
}

type compaction struct {
	old, out *Store
	scratch  *run.Scratch
	ledger   *ledger
}

func (c *compaction) run(entries []Entry) error {
	err := c.old.view(func(t txn) (err error) {
		c.ledger, err = t.ledger()
		return err
	})
	if err != nil {
		return err
	}
	// The counters go on, so that no ID is ever given twice.
	for _, ns := range c.ledger.Namespaces {
		ns.Artifacts = nil
	}
	scopes := map[place][]Entry{}
	c.ledger.Snapshots = 0
	for _, e := range entries {
		c.ledger.Snapshots += e.tally()
		scopes[e.place()] = append(scopes[e.place()], e)
	}
	for _, p := range slices.Sorted(maps.Keys(scopes)) {
		if err := c.scope(scopes[p]); err != nil {
			return err
		}
		if err := c.copyMeasures(scopes[p]); err != nil {
			return err
		}
	}
	return c.out.update(func(t txn) error {
		return cmp.Or(t.delete(metaPlace, []byte(pendingKey)), t.putLedger(c.ledger))
	})
}

// A history is the versions of one generation of one dataset that snapshots still hold.
type history struct {
	label    string
	keyID    fingerprint.ID
	versions map[uint64]*kept
	slots    map[string]uint16
}

type kept struct {
	retained compare.Level
	complete bool
}

func (c *compaction) scope(entries []Entry) error {
	g := &stager{store: c.out, scope: pending{entries[0].Namespace, entries[0].Scope}}
	defer func() { _ = g.wait() }() // only after another error is a write still under way
	known, histories := registry{}, map[uint64]*history{}
	for group := range slices.Chunk(entries, max(1, 4096/max(1, c.width(entries[0])))) {
		snaps := make([]*Snapshot, len(group))
		for i, e := range group {
			snap, err := c.old.Load(e)
			if err != nil {
				return err
			}
			snap.Graph, err = c.old.Graph(&snap.Manifest)
			if err != nil {
				return err
			}
			if snap.Import != nil {
				err = c.copyValues(g, e.place().run(snap.Import.Run), snap.Import.Blocks)
			}
			if err != nil {
				return fmt.Errorf("snapshot %s: %w", e.ID, err)
			}
			known.learn(snap)
			note(histories, snap)
			snaps[i] = snap
		}
		err := c.out.update(func(t txn) (err error) {
			for _, snap := range snaps {
				err = cmp.Or(err, t.putSnapshot(c.ledger, snap))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// Generations ascend, so the newest of each key is the one that stays in the registry.
	for _, generation := range slices.Sorted(maps.Keys(histories)) {
		h := histories[generation]
		l := known[registryKey(compare.Dataset, h.label)].lineage(h.keyID)
		*l = lineage{KeyID: h.keyID, Generation: generation, Slots: h.slots}
		if err := c.rewrite(g, h, l); err != nil {
			return fmt.Errorf("dataset %s: %w", h.label, err)
		}
	}
	if err := g.drain(); err != nil {
		return err
	}
	return c.out.update(func(t txn) error {
		return t.putRegistry(c.ledger.Namespaces[g.scope.Namespace], g.scope, known, false)
	})
}

// width returns the number of datasets in a snapshot, to size transactions by.
func (c *compaction) width(e Entry) int {
	if m, err := c.old.Manifest(e); err == nil {
		return m.DatasetCount
	}
	return 0
}

func note(histories map[uint64]*history, s *Snapshot) {
	for _, d := range s.Datasets {
		if d.Version == 0 {
			continue
		}
		h := histories[d.Generation]
		if h == nil {
			h = &history{label: d.Label, keyID: d.Schema.KeyID, versions: map[uint64]*kept{}, slots: map[string]uint16{}}
			histories[d.Generation] = h
		}
		if h.versions[d.Version] == nil {
			h.versions[d.Version] = &kept{complete: d.Complete}
		}
		h.versions[d.Version].retained = max(h.versions[d.Version].retained, d.Retained)
		for i, slot := range d.Schema.Slots {
			h.slots[d.Schema.Fields[i].Name] = slot
		}
	}
}

// A tip is the newest fully read version that has been rewritten.
type tip struct {
	*Version
	layout               run.Layout
	depth, entries, base uint64
}

// rewrite writes each kept version as its difference from the one before, and
// makes l the lineage of the result.
func (c *compaction) rewrite(g *stager, h *history, l *lineage) (err error) {
	defer clear(c.old.versions)
	numbers := slices.Sorted(maps.Keys(h.versions))
	l.Newest = numbers[len(numbers)-1]
	versions := make([]*Version, len(numbers))
	for i, number := range numbers {
		if versions[i], err = c.old.version(g.scope.place(), number); err != nil {
			return err
		}
		if err := c.scratch.Budget().CheckEntries([]*run.Run{versions[i].run}); err != nil {
			return err
		}
	}
	series := NewSeries(slices.Values(versions))
	defer func() { err = errors.Join(err, series.Close()) }()
	var last tip
	for _, v := range versions {
		keep, next := h.versions[v.number], tip{Version: v}
		if keep.retained == compare.Value {
			next.layout = v.Layout()
		}
		under := last.Version
		if under != nil && (under.Context != v.Context || last.layout != next.layout) {
			under = nil
		}
		entries := v.run.Entries
		if next.layout == v.Layout() && (v.under == nil || v.under == under) {
			under, err = v.under, c.copyValues(g, v.place, v.run.Blocks(), headKey, numbersKey)
		} else {
			if keep.complete && outweigh(last.depth, last.entries, last.base) {
				under = nil
			}
			entries, err = c.writeDifference(g, series, under, v, next.layout)
		}
		if err != nil {
			return err
		}
		next.base = entries
		if under != nil {
			next.depth, next.entries, next.base = last.depth+1, last.entries+entries, last.base
		}
		if keep.complete {
			last, l.Head = next, v.number
		}
	}
	if last.Version != nil && int(last.depth)+1 == len(numbers) {
		return nil
	}
	return c.retire(g, numbers, l)
}

func (c *compaction) copyValues(g *stager, p place, blocks int, others ...string) (err error) {
	var value []byte
	for n := 0; n < blocks+len(others) && err == nil; n++ {
		key := blockKey(n)
		if n >= blocks {
			key = []byte(others[n-blocks])
		}
		value, err = c.old.read(value[:0], p, key)
		if err == nil {
			err = g.put(p, key, value)
		}
	}
	return err
}

func (c *compaction) writeDifference(g *stager, series *Series, under, v *Version, layout run.Layout) (uint64, error) {
	w := g.newRun(v.number, layout)
	defer w.Abandon()
	h := v.head
	h.Under = 0
	if under != nil {
		h.Under, h.From, h.Step = under.number, under.number, Step{}
	}
	err := series.Changes(c.scratch, under, v, layout.Cells != run.NoCells, func(before, after run.Row) error {
		if under != nil {
			h.Step.Count(before, after)
		}
		if before.Valid() {
			return w.apply(before, after, before.Number())
		}
		return w.apply(before, after, after.Number())
	})
	if err != nil {
		return 0, err
	}
	return w.finish(&h)
}

// retire writes the keys that some kept version has and the head's runs do not.
func (c *compaction) retire(g *stager, numbers []uint64, l *lineage) error {
	defer clear(c.out.versions)
	if err := g.drain(); err != nil {
		return err
	}
	head, err := c.out.version(g.scope.place(), l.Head)
	if err != nil {
		return err
	}
	inChain := map[*Version]bool{}
	for _, v := range head.chain() {
		inChain[v] = true
	}
	var others []*Version
	for _, number := range numbers {
		v, err := c.out.version(g.scope.place(), number)
		if err != nil {
			return err
		}
		if !inChain[v] {
			others = append(others, v)
		}
	}
	number := c.ledger.newObject()
	written, err := g.writeRetired(number, overlay(c.scratch, others, false), head.Walk(c.scratch, false))
	if written {
		l.Retired = []uint64{number}
	}
	return err
}
