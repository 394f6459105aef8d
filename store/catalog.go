package store

import (
	"cmp"
	"errors"
	"hash/fnv"
	"maps"
	"slices"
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
}

func (e *Entry) place() place { return scopePlace(e.Namespace, e.Scope) }

// A ledger holds the store's counters. It changes in the same commit as what it counts.
type ledger struct {
	Sequence uint64 `json:"sequence"`
	// NextObject numbers objects and runs. A run at or past it was never published.
	NextObject uint64                `json:"next_object"`
	Namespaces map[string]*namespace `json:"namespaces,omitempty"`
	Snapshots  tally                 `json:"snapshots"`
}

type namespace struct {
	Imported        bool   `json:"imported,omitempty"`
	NextNumber      uint64 `json:"next_number"`
	NextObservation uint64 `json:"next_observation"`
	// Artifacts has, for each scope, the tally of its registry.
	Artifacts map[string]tally `json:"artifacts,omitempty"`
}

func (l *ledger) namespace(name string, imported bool) *namespace {
	if l.Namespaces == nil {
		l.Namespaces = map[string]*namespace{}
	}
	if l.Namespaces[name] == nil {
		l.Namespaces[name] = &namespace{Imported: imported, NextNumber: 1, NextObservation: 1}
	}
	return l.Namespaces[name]
}

func (l *ledger) newObject() uint64 {
	l.NextObject++
	return l.NextObject - 1
}

// A tally is the sum of the hashes of a bucket's keys. A checksum shows that a
// value is right, and only a tally that none is missing.
type tally uint64

func tallyOf(key string) tally {
	h := fnv.New64a()
	h.Write([]byte(key))
	return tally(h.Sum64())
}

const ledgerKey = "ledger"

func (t txn) ledger() (*ledger, error) { return needRecord[ledger](t, metaPlace, []byte(ledgerKey)) }

func (t txn) putLedger(l *ledger) error { return putRecord(t, metaPlace, []byte(ledgerKey), l) }

// Entries returns the whole catalog, oldest first.
func (s *Store) Entries() (entries []Entry, err error) {
	err = s.view(func(t txn) error {
		entries, _, err = t.entries()
		return err
	})
	return entries, err
}

// entries also reports whether the catalog was sound. If it is not, the
// manifests, which repeat its lines, may make up for it.
func (t txn) entries() (entries []Entry, sound bool, err error) {
	l, err := t.ledger()
	if err != nil {
		return nil, false, err
	}
	found, missing := map[string]Entry{}, l.Snapshots
	collect := func(p place) error {
		return t.each(p, "", func(key, sealed []byte) error {
			if _, ok := found[string(key)]; ok {
				return nil
			}
			if e, err := unsealRecord[Entry](p, key, sealed); err == nil {
				found[e.ID], missing = *e, missing-tallyOf(e.ID)
			}
			return nil
		})
	}
	err = t.s.contain(false, func() error { return collect(catalogPlace) })
	if sound = err == nil && missing == 0; !sound {
		err = t.eachScope(func(p place) error { return collect(p.in(snapshotsBucket)) })
		if missing != 0 {
			return nil, false, cmp.Or(err, corrupt("the catalog has lost a snapshot"))
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Sequence, b.Sequence))
	}), sound, nil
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
	err = s.view(func(t txn) error {
		e, err = getRecord[Entry](t, catalogPlace, []byte(id))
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
