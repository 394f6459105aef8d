package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
)

// An Entry is a snapshot's line in the catalog.
type Entry struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
	Scope     string `json:"scope"`
	// Time, in nanoseconds since 1970, orders history. Sequence, the order of
	// commits, breaks ties.
	Time     int64  `json:"time"`
	Sequence uint64 `json:"sequence"`
	Pinned   bool   `json:"pinned,omitempty"`
	// Complete is true if everything was read and nothing failed.
	Complete bool `json:"complete,omitempty"`
	// Thinned is the level that the snapshot was last thinned to, if it has been.
	Thinned compare.Level `json:"thinned,omitempty"`
}

func (e *Entry) tally() tally {
	return tallyOf(e.ID, binary.BigEndian.AppendUint64([]byte{byte(e.Thinned), bit(e.Pinned)}, e.Sequence))
}

func (t txn) putEntry(e *Entry) error { return t.put(catalogPlace, []byte(e.ID), encodeEntry(e)) }

// Every capture reads the whole catalog, so its lines are not JSON.
func encodeEntry(e *Entry) []byte {
	line := run.AppendBytes(nil, []byte(e.Namespace), run.Raw)
	line = run.AppendBytes(line, []byte(e.Scope), run.Raw)
	line = binary.AppendUvarint(line, uint64(e.Time))
	line = binary.AppendUvarint(line, e.Sequence)
	return append(line, bit(e.Pinned), bit(e.Complete), byte(e.Thinned))
}

func unsealEntry(p place, id, sealed []byte) (*Entry, error) {
	if p != catalogPlace {
		return unsealRecord[Entry](p, id, sealed) // a manifest
	}
	line, err := p.unseal(id, sealed)
	if err != nil {
		return nil, err
	}
	return decodeEntry(id, line)
}

func decodeEntry(id, line []byte) (*Entry, error) {
	d := run.NewDecoder(line)
	e := &Entry{
		ID:        string(id),
		Namespace: string(d.Bytes()),
		Scope:     string(d.Bytes()),
		Time:      int64(d.Uvarint()),
		Sequence:  d.Uvarint(),
		Pinned:    d.Uvarint() == 1,
		Complete:  d.Uvarint() == 1,
		Thinned:   compare.Level(d.Uvarint()),
	}
	if err := d.Close(); err != nil {
		return nil, err
	}
	return e, nil
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (e *Entry) place() place { return scopePlace(e.Namespace, e.Scope) }

// Entries returns the whole catalog, oldest first.
func (s *Store) Entries() (entries []Entry, err error) {
	if s.catalog == nil {
		err = s.view(func(t txn) error {
			s.catalog, _, err = t.entries()
			return err
		})
	}
	return slices.Clone(s.catalog), err
}

// entries also reports whether the catalog was sound. If it is not, the
// manifests, which repeat its lines, may make up for it.
func (t txn) entries() (entries []Entry, sound bool, err error) {
	l, err := t.ledger()
	if err != nil {
		return nil, false, err
	}
	found := map[string]Entry{}
	collect := func(p place) error {
		return t.s.contain(false, func() error {
			return t.each(p, "", func(key, sealed []byte) error {
				if e, err := unsealEntry(p, key, sealed); err == nil {
					found[e.ID] = *e
				}
				return nil
			})
		})
	}
	whole := func() bool {
		missing := l.Snapshots
		for _, e := range found {
			missing -= e.tally()
		}
		return missing == 0
	}
	err = collect(catalogPlace)
	sound = err == nil && whole()
	if !sound {
		clear(found)
		err = t.eachScope(func(p place) error { return collect(p.in(snapshotsBucket)) })
		if !whole() {
			_ = collect(catalogPlace) // whatever it still has may fill the gap
		}
		if !whole() {
			return nil, false, cmp.Or(err, corrupt("the catalog has lost a snapshot"))
		}
	}
	return slices.SortedFunc(maps.Values(found), inHistory), sound, nil
}

func inHistory(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Sequence, b.Sequence))
}

func (t txn) eachScope(visit func(place) error) error {
	namespaces, err := t.names(namespacesPlace, "")
	for _, ns := range namespaces {
		scopes, listErr := t.names(namespacesPlace.in(ns), "")
		err = errors.Join(err, listErr)
		for _, scope := range scopes {
			err = errors.Join(err, visit(scopePlace(ns, scope)))
		}
	}
	return err
}

// Entry returns the line of the snapshot with the given ID, or nil.
func (s *Store) Entry(id string) (e *Entry, err error) {
	_ = s.view(func(t txn) error { // the whole catalog makes up for a damaged line
		line, err := t.get(catalogPlace, []byte(id))
		if line != nil {
			e, err = decodeEntry([]byte(id), line)
		}
		return err
	})
	if e != nil {
		return e, nil
	}
	// Only the whole catalog can show that it is absent rather than lost.
	entries, err := s.Entries()
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == id }); i >= 0 {
		return &entries[i], nil
	}
	return nil, err
}
