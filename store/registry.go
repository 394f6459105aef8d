package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
)

// A registry remembers the containers and datasets of a scope, so that their IDs
// persist. Its keys are a level's digit and a label.
type registry map[string]*artifact

func registryKey(level compare.Level, label string) string { return fmt.Sprintf("%d%s", level, label) }

type artifact struct {
	ID uint64 `json:"id"`
	// Lineages has one for each key that the dataset has had.
	Lineages []*lineage `json:"lineages,omitempty"`
	dirty    bool
	// tally is that of the stored record.
	tally tally
}

// A lineage maps the keys of a dataset to numbers. The mapping is in the runs of
// its newest fully read version and, for keys that are not there, in its retired runs.
type lineage struct {
	KeyID      fingerprint.ID `json:"key_id"`
	Generation uint64         `json:"generation"`
	Head       uint64         `json:"head,omitempty"`
	// Newest is the last version that was written, fully read or not.
	Newest  uint64            `json:"newest,omitempty"`
	Retired []uint64          `json:"retired,omitempty"`
	Slots   map[string]uint16 `json:"slots,omitempty"`
}

func (a *artifact) lineage(key fingerprint.ID) *lineage {
	i := slices.IndexFunc(a.Lineages, func(l *lineage) bool { return l.KeyID == key })
	if i < 0 {
		i, a.Lineages = len(a.Lineages), append(a.Lineages, &lineage{KeyID: key})
	}
	return a.Lineages[i]
}

// assignSlots gives each field the slot that its name has always had.
func (l *lineage) assignSlots(s *Schema) error {
	if l.Slots == nil {
		l.Slots = map[string]uint16{}
	}
	taken := map[uint16]bool{}
	for _, slot := range l.Slots {
		taken[slot] = true
	}
	s.Slots = make([]uint16, len(s.Fields))
	free := uint16(1)
	for i, f := range s.Fields {
		if l.Slots[f.Name] == 0 {
			for ; taken[free]; free++ {
			}
			if free == math.MaxUint16 {
				return errors.New("it has had 65,534 column names; forget and compact its old snapshots")
			}
			l.Slots[f.Name], taken[free] = free, true
		}
		s.Slots[i] = l.Slots[f.Name]
	}
	return nil
}

func (r registry) tally() (sum tally) {
	for _, a := range r {
		sum += a.tally
	}
	return sum
}

// readRegistry returns what it could read even with an error.
func (s *Store) readRegistry(scope place, want tally) (registry, error) {
	r := registry{}
	err := s.view(func(t txn) error {
		p := scope.in(artifactsBucket)
		return t.each(p, "", func(key, sealed []byte) error {
			if a, err := unsealRecord[artifact](p, key, sealed); err == nil {
				a.tally, r[string(key)] = tallyOf(string(key), sealed), a
			}
			return nil
		})
	})
	if err == nil && r.tally() != want {
		err = corrupt("the registry of %s has lost an artifact", scope)
	}
	return r, err
}

// learn adds the containers and datasets of a snapshot that r lacks.
func (r registry) learn(s *Snapshot) {
	add := func(key string, id uint64) {
		if r[key] == nil {
			r[key] = &artifact{ID: id, dirty: true}
		}
	}
	for _, c := range s.Containers {
		add(registryKey(compare.Container, c.Label), c.ID)
	}
	for _, d := range s.Datasets {
		add(registryKey(compare.Dataset, d.Label), d.ID)
	}
}

// recoverRegistry takes the IDs that r has lost from the scope's snapshots. The
// records of those datasets start a new generation, as do those of which r is out
// of date.
func (s *Store) recoverRegistry(r registry, scope place) error {
	entries, err := s.Entries()
	for _, e := range entries {
		if e.place() != scope {
			continue
		}
		snap, err := s.Load(e)
		if err == nil {
			r.learn(snap)
			r.dropStale(snap)
		} else if !errors.Is(err, ErrCorrupt) {
			return err
		}
	}
	return err
}

// dropStale empties the lineages that do not know of a version that s holds.
func (r registry) dropStale(s *Snapshot) {
	for _, d := range s.Datasets {
		if d.Version == 0 {
			continue
		}
		l := r[registryKey(compare.Dataset, d.Label)].lineage(d.Schema.KeyID)
		if d.Version > l.Newest {
			*l = lineage{KeyID: l.KeyID}
		}
	}
}

// putRegistry stores what has changed in r, or replaces all that is stored.
func (t txn) putRegistry(ns *namespace, scope pending, r registry, replace bool) error {
	var err error
	if replace {
		err = t.deleteBucket(scope.place(), artifactsBucket)
	}
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if a := r[key]; a.dirty || replace {
			value, encodeErr := encode(a)
			p := scope.place().in(artifactsBucket)
			sealed := p.seal(nil, []byte(key), value)
			a.tally, err = tallyOf(key, sealed), cmp.Or(err, encodeErr, t.putSealed(p, []byte(key), sealed))
		}
	}
	if ns.Artifacts == nil {
		ns.Artifacts = map[string]tally{}
	}
	ns.Artifacts[scope.Scope] = r.tally()
	return err
}
