package store

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pipewhy/pwhist/compare"
)

// ErrExists says that a snapshot's ID is taken.
var ErrExists = errors.New("the snapshot ID is taken")

// A Publication is a snapshot on its way into a store that is open for writing.
// Nothing of it is visible until Commit.
type Publication struct {
	stager
	// Observer, if it is set, follows the publication.
	Observer Observer

	ledger    *ledger
	namespace *namespace
	registry  registry
	recovered bool
	// garbage lists the runs that the commit makes useless.
	garbage []uint64
	done    bool
}

// Begin starts a snapshot with e's ID, namespace and scope. The caller must Close it.
func (s *Store) Begin(e Entry) (*Publication, error) {
	p, err := s.begin(e, false)
	if err != nil {
		return nil, err
	}
	p.registry, err = s.readRegistry(e.place(), p.namespace.Artifacts[e.Scope])
	p.recovered = errors.Is(err, ErrCorrupt)
	if p.recovered {
		err = s.recoverRegistry(p.registry, e.place())
	}
	return p, err
}

func (s *Store) begin(e Entry, imported bool) (*Publication, error) {
	p := &Publication{stager: stager{store: s, scope: pending{e.Namespace, e.Scope}}}
	if have, err := s.Entry(e.ID); have != nil || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("%w: %s", ErrExists, e.ID))
	}
	err := s.view(func(t txn) (err error) {
		p.ledger, err = t.ledger()
		return err
	})
	if err != nil {
		return nil, err
	}
	p.namespace = p.ledger.namespace(e.Namespace, imported)
	if p.namespace.Imported != imported {
		holds := map[bool]string{true: "imported", false: "captured"}
		return nil, fmt.Errorf("namespace %s holds %s snapshots, whose IDs would clash with %s ones; use another namespace",
			e.Namespace, holds[!imported], holds[imported])
	}
	return p, nil
}

func (p *Publication) newNumber() uint64 {
	p.namespace.NextNumber++
	return p.namespace.NextNumber - 1
}

func (p *Publication) artifact(level compare.Level, label string) *artifact {
	key := registryKey(level, label)
	if p.registry[key] == nil {
		p.registry[key] = &artifact{ID: p.newNumber() << SlotBits, dirty: true}
	}
	return p.registry[key]
}

// ID returns the persistent ID of a container or dataset.
func (p *Publication) ID(level compare.Level, label string) uint64 {
	return p.artifact(level, label).ID
}

// Knows reports whether the scope has had a container or dataset with that label.
func (p *Publication) Knows(level compare.Level, label string) bool {
	return p.registry[registryKey(level, label)] != nil
}

// Commit makes the snapshot visible, with the counters and identities that it used.
func (p *Publication) Commit(s *Snapshot) error {
	if err := p.wait(); err != nil {
		return err
	}
	if p.namespace.NextNumber >= 1<<(64-SlotBits)-1 {
		return fmt.Errorf("namespace %s has used up its IDs", s.Namespace)
	}
	p.ledger.Sequence++
	s.Sequence, s.CommittedAt = p.ledger.Sequence, time.Now().UnixNano()
	p.ledger.Snapshots += s.tally()
	if s.Import == nil {
		s.Summarize()
		s.FirstObservation = p.namespace.NextObservation
		p.namespace.NextObservation += uint64(len(s.Containers) + len(s.Datasets))
		for _, d := range s.Datasets {
			p.namespace.NextObservation += d.Nodes()
		}
	}
	err := p.store.commitObserved(func(t txn) error {
		err := cmp.Or(t.putStaged(p.take()), t.putSnapshot(p.ledger, s))
		if s.Import == nil {
			err = cmp.Or(err, t.putRegistry(p.namespace, p.scope, p.registry, p.recovered))
		}
		for _, n := range p.garbage {
			err = cmp.Or(err, t.deleteBucket(p.scope.place().in(runsBucket), runName(n)))
		}
		return cmp.Or(err, t.delete(metaPlace, []byte(pendingKey)), t.putLedger(p.ledger))
	}, p.Observer, s)
	p.done = err == nil
	return err
}

// Close removes what was staged, unless it was committed.
func (p *Publication) Close() {
	if !p.done {
		p.done = true
		// Whatever fails here, the next writer sweeps.
		_ = p.wait()
		_ = p.store.sweep()
	}
}
