package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
)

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

// A tally is the sum of the hashes of a bucket's records. A checksum shows that a
// record was written, and only a tally that none is missing or out of date, as
// those on freed pages are.
type tally uint64

func tallyOf(key string, content []byte) tally {
	var buf [128]byte
	sum := sha256.Sum256(append(append(append(buf[:0], key...), 0), content...))
	return tally(binary.BigEndian.Uint64(sum[:]))
}

// Nothing can be listed or written without the ledger, so it is kept twice.
var ledgerKeys = [...]string{"ledger", "twin"}

func (t txn) ledger() (l *ledger, err error) {
	for _, key := range ledgerKeys {
		err = t.s.contain(false, func() (err error) {
			l, err = needRecord[ledger](t, metaPlace, []byte(key))
			return err
		})
		if err == nil {
			break
		}
	}
	return l, err
}

func (t txn) putLedger(l *ledger) error {
	value, err := encode(l)
	for _, key := range ledgerKeys {
		err = cmp.Or(err, t.put(metaPlace, []byte(key), value))
	}
	return err
}
