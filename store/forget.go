package store

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
)

// Forget removes snapshots, all or none. It drops only their manifests: what
// those referred to stays in the file until it is compacted. If damage keeps it
// from doing so in place, it compacts the store without them, and then s can only
// be closed.
func (s *Store) Forget(entries []Entry) error {
	err := s.amend(entries, func(t txn, l *ledger) (err error) {
		for _, e := range entries {
			l.Snapshots -= e.tally()
			err = cmp.Or(err, t.delete(catalogPlace, []byte(e.ID)), t.delete(e.place().in(snapshotsBucket), []byte(e.ID)))
		}
		return err
	})
	if !errors.Is(err, ErrCorrupt) {
		return err
	}
	all, err := s.Entries()
	if err = cmp.Or(err, upToDate(entries, all)); err != nil {
		return err
	}
	doomed := byID(entries)
	scratch := run.NewScratch(s.ctx, "", mendingMemory)
	err = s.compact(scratch, slices.DeleteFunc(all, func(e Entry) bool { return doomed[e.ID] != nil }))
	return errors.Join(err, scratch.Close())
}

const mendingMemory = 64 << 20

func byID(entries []Entry) map[string]*Entry {
	m := make(map[string]*Entry, len(entries))
	for i := range entries {
		m[entries[i].ID] = &entries[i]
	}
	return m
}

// amend commits a change to the given lines of the catalog, provided that they
// are up to date and that the catalog adds up afterwards.
func (s *Store) amend(entries []Entry, change func(txn, *ledger) error) error {
	return s.commit(func(t txn) error {
		l, err := t.ledger()
		if err != nil {
			return err
		}
		all, _, err := t.entries()
		if err = cmp.Or(err, upToDate(entries, all)); err != nil {
			return err
		}
		if err := cmp.Or(change(t, l), t.putLedger(l)); err != nil {
			return err
		}
		_, _, err = t.entries()
		return err
	})
}

// upToDate checks lines against the whole catalog, which alone is tallied. One
// that was read from a freed page may lack a pin.
func upToDate(entries, all []Entry) error {
	have := byID(all)
	for _, e := range entries {
		if have[e.ID] == nil || have[e.ID].tally() != e.tally() {
			return corrupt("the catalog contradicts itself about snapshot %s", e.ID)
		}
		delete(have, e.ID)
	}
	return nil
}

// Pin sets whether snapshots are pinned, all or none.
func (s *Store) Pin(entries []Entry, pinned bool) error {
	manifests := make([]*Manifest, len(entries))
	for i, e := range entries {
		var err error
		manifests[i], err = s.Manifest(e)
		if err != nil && (pinned || !errors.Is(err, ErrCorrupt)) {
			return err
		}
	}
	return s.amend(entries, func(t txn, l *ledger) (err error) {
		for i, e := range entries {
			l.Snapshots -= e.tally()
			e.Pinned = pinned
			l.Snapshots += e.tally()
			if m := manifests[i]; m != nil {
				m.Entry = e
				err = cmp.Or(err, t.putManifest(m))
			} else { // a damaged snapshot can be unpinned, so that it can be forgotten
				err = cmp.Or(err, t.putEntry(&e))
			}
		}
		return err
	})
}

// Thin lowers the resolution that snapshots retain, all or none. The finer
// detail stays in the file until it is compacted.
func (s *Store) Thin(entries []Entry, level compare.Level) error {
	var l *ledger
	err := s.view(func(t txn) (err error) {
		l, err = t.ledger()
		return err
	})
	if err != nil {
		return err
	}
	var (
		thinned []*Snapshot
		staged  = stager{store: s, unbounded: true}
	)
	for _, e := range entries {
		snap, err := s.Load(e)
		if err != nil {
			return err
		}
		if snap.Import == nil {
			snap.thin(level)
		} else if doc, err := s.document(&snap.Manifest, 0); err != nil {
			return err
		} else if err := staged.putDocument(&snap.Manifest, l.newObject(), thinDocument(doc, level), 0); err != nil {
			return err
		}
		snap.Thinned = level
		l.Snapshots += snap.tally() - e.tally()
		thinned = append(thinned, snap)
	}
	return s.amend(entries, func(t txn, stored *ledger) error {
		*stored = *l
		err := t.putStaged(staged.take())
		for _, snap := range thinned {
			err = cmp.Or(err, t.putSnapshot(stored, snap))
		}
		return err
	})
}

func (s *Snapshot) thin(level compare.Level) {
	for i, shared := range s.Datasets {
		d := *shared
		d.Retained = min(d.Retained, level)
		if d.Retained == compare.Dataset {
			d.Version, d.Generation, d.Keys, d.RecordsInPart = 0, 0, Keys{}, false
		}
		d.Values = d.Values && d.Retained == compare.Value
		s.Datasets[i] = &d
	}
	s.Judgement.dropValues()
	s.Summarize()
}
