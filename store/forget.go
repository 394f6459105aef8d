package store

import (
	"cmp"

	"github.com/pipewhy/pwhist/compare"
)

// Forget removes snapshots, all or none. It drops only their manifests: what
// those referred to stays in the file until it is compacted.
func (s *Store) Forget(entries []Entry) error {
	return s.commit(func(t txn) error {
		l, err := t.ledger()
		if err != nil {
			return err
		}
		for _, e := range entries {
			l.Snapshots -= tallyOf(e.ID)
			err = cmp.Or(err, t.delete(catalogPlace, []byte(e.ID)), t.delete(e.place().in(snapshotsBucket), []byte(e.ID)))
		}
		return cmp.Or(err, t.putLedger(l))
	})
}

// Pin sets whether snapshots are pinned, all or none.
func (s *Store) Pin(entries []Entry, pinned bool) error {
	manifests := make([]*Manifest, len(entries))
	for i, e := range entries {
		var err error
		if manifests[i], err = s.Manifest(e); err != nil && pinned {
			return err
		}
	}
	return s.commit(func(t txn) (err error) {
		for i, e := range entries {
			e.Pinned = pinned
			if m := manifests[i]; m != nil {
				m.Entry = e
				err = cmp.Or(err, t.putManifest(m))
			} else { // a damaged snapshot can be unpinned, so that it can be forgotten
				err = cmp.Or(err, putRecord(t, catalogPlace, []byte(e.ID), &e))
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
		} else if doc, err := s.Document(&snap.Manifest); err != nil {
			return err
		} else if err := staged.putDocument(&snap.Manifest, l.newObject(), thinDocument(doc, level)); err != nil {
			return err
		}
		thinned = append(thinned, snap)
	}
	return s.commit(func(t txn) error {
		err := t.putStaged(staged.take())
		for _, snap := range thinned {
			err = cmp.Or(err, t.putSnapshot(l, snap))
		}
		return cmp.Or(err, t.putLedger(l))
	})
}

func (s *Snapshot) thin(level compare.Level) {
	for i, shared := range s.Datasets {
		d := *shared
		if d.Retained = min(d.Retained, level); d.Retained == compare.Dataset {
			d.Version, d.Generation, d.Keys, d.RecordsInPart = 0, 0, Keys{}, false
		}
		d.Values = d.Values && d.Retained == compare.Value
		s.Datasets[i] = &d
	}
	s.Summarize()
}
