package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store/run"
)

// A Version is the records of a dataset at one time: a base run, or a delta run
// laid over the version before. It is valid while its store is open.
type Version struct {
	head
	number uint64
	under  *Version
	run    *run.Run
	store  *Store
	place  place
}

// head is what is stored about a run beside its blocks and its index.
type head struct {
	// Under is the version that a delta is laid over, and zero for a base.
	Under   uint64         `json:"under,omitempty"`
	Context fingerprint.ID `json:"context,omitzero"`
	State   State          `json:"state,omitzero"`
	Keys    Keys           `json:"keys,omitzero"`
	// Step counts the changes since the version From, so that a timeline need not.
	From uint64 `json:"from,omitempty"`
	Step Step   `json:"step,omitzero"`
}

// A Step counts the records that differ between two versions.
type Step struct {
	Added   uint64 `json:"added,omitempty"`
	Removed uint64 `json:"removed,omitempty"`
	Changed uint64 `json:"changed,omitempty"`
}

// Count counts one key, given its entry on each side.
func (s *Step) Count(before, after run.Row) {
	switch was, is := before.Live(), after.Live(); {
	case was && is:
		if !before.SameState(after) {
			s.Changed++
		}
	case is:
		s.Added++
	case was:
		s.Removed++
	}
}

// The keys in a run's bucket, beside those of its blocks.
const (
	headKey    = "head"
	numbersKey = "numbers"
)

func blockKey(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// Version returns the records of a dataset in a snapshot, or nil if it has none.
func (s *Store) Version(e *Entry, d *Dataset) (*Version, error) {
	v, err := s.version(e.place(), d.Version)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s, dataset %s: %w", e.ID, d.Label, err)
	}
	return v, nil
}

func (s *Store) version(scope place, number uint64) (*Version, error) {
	var chain []*Version
	for n := number; n != 0 && s.knownVersion(n) == nil; {
		v, err := s.readHead(scope, n)
		if err != nil {
			return nil, err
		}
		chain, n = append(chain, v), v.Under
	}
	s.versionsMu.Lock()
	defer s.versionsMu.Unlock()
	for _, v := range slices.Backward(chain) {
		v.under = s.versions[v.Under]
		s.versions[v.number] = v
	}
	return s.versions[number], nil
}

func (s *Store) knownVersion(number uint64) *Version {
	s.versionsMu.Lock()
	defer s.versionsMu.Unlock()
	return s.versions[number]
}

func (s *Store) readHead(scope place, number uint64) (*Version, error) {
	v := &Version{number: number, store: s, place: scope.run(number)}
	return v, s.view(func(t txn) error {
		value, err := t.need(v.place, []byte(headKey))
		if err != nil {
			return err
		}
		d := run.NewDecoder(value)
		h, err := decode[head](d)
		if err != nil {
			return err
		}
		if h.Under >= number {
			return corrupt("%s is laid over a later run", v.place)
		}
		v.head, v.run = *h, &run.Run{Index: d.Index(), Read: func(dst []byte, n int) ([]byte, error) {
			return s.read(dst, v.place, blockKey(n))
		}}
		return d.Close()
	})
}

// read appends a value to dst, so that no mapped memory outlives its transaction.
func (s *Store) read(dst []byte, p place, key []byte) ([]byte, error) {
	err := s.view(func(t txn) error {
		value, err := t.need(p, key)
		dst = append(dst, value...)
		return err
	})
	return dst, err
}

// Layout returns the layout of the version's cells.
func (v *Version) Layout() run.Layout { return v.run.Layout }

// chain returns the base and the deltas up to v. A nil version has none.
func (v *Version) chain() []*Version {
	var chain []*Version
	for ; v != nil; v = v.under {
		chain = append(chain, v)
	}
	slices.Reverse(chain)
	return chain
}

func overlay(scratch *run.Scratch, versions []*Version, cells bool) *run.Overlay {
	return scratch.Overlay(runsOf(versions, cells))
}

// runsOf returns the runs of some versions, and the layout of their cells if those are wanted.
func runsOf(versions []*Version, cells bool) (runs []*run.Run, layout run.Layout) {
	for _, v := range versions {
		runs = append(runs, v.run)
		if cells {
			layout = v.Layout()
		}
	}
	return runs, layout
}

// Walk returns the version's entries, among them marks of keys that are gone.
// Their cells may be read only if they are asked for here.
func (v *Version) Walk(scratch *run.Scratch, cells bool) *run.Overlay {
	return overlay(scratch, v.chain(), cells)
}

// Changes visits, in order, at least every key whose entry differs between two
// versions. Of the runs that they share it reads only the blocks with such keys.
func Changes(scratch *run.Scratch, before, after *Version, cells bool, visit func(before, after run.Row) error) error {
	return changes(scratch, before.chain(), after.chain(), cells, visit)
}

func changes(scratch *run.Scratch, left, right []*Version, cells bool, visit func(before, after run.Row) error) error {
	n := 0
	for n < min(len(left), len(right)) && left[n] == right[n] {
		n++
	}
	if n == len(left) && n == len(right) {
		return nil
	}
	shared := overlay(scratch, left[:n], cells)
	return run.Join(overlay(scratch, left[n:], cells), overlay(scratch, right[n:], cells), func(l, r run.Row) error {
		if !l.Valid() {
			l = shared.Find(r.Key())
		} else if !r.Valid() {
			r = shared.Find(l.Key())
		}
		if err := shared.Err(); err != nil {
			return err
		}
		return visit(l, r)
	})
}

// Step returns the changes between two versions of a dataset in e's scope, if
// they are on record.
func (s *Store) Step(e *Entry, before, after *Dataset) (step Step, known bool, err error) {
	v, err := s.readHead(e.place(), after.Version)
	if err != nil {
		return step, false, fmt.Errorf("snapshot %s, dataset %s: %w", e.ID, after.Label, err)
	}
	return v.Step, v.From == before.Version, nil
}

// Numbers returns the numbers of the version's records.
func (v *Version) Numbers() (*run.Set, error) {
	set := new(run.Set)
	if v == nil {
		return set, nil
	}
	for _, layer := range v.chain() {
		if err := layer.applyNumbers(set, set, false); err != nil {
			return nil, err
		}
	}
	return set, v.checkCount(set)
}

// applyNumbers puts the numbers that v's own run adds into added, and sets the
// membership in removed of those that it removes.
func (v *Version) applyNumbers(added, removed *run.Set, member bool) error {
	value, err := v.store.read(nil, v.place, []byte(numbersKey))
	if err != nil {
		return err
	}
	d := run.NewDecoder(value)
	d.Apply(added, true, v.run.Entries)
	d.Apply(removed, member, v.run.Entries)
	return d.Close()
}

func (v *Version) checkCount(numbers *run.Set) error {
	if numbers.Len() != v.Keys.Count {
		return corrupt("%s has %d numbers for %d records", v.place, numbers.Len(), v.Keys.Count)
	}
	return nil
}

// intact checks the checksum of everything in the run.
func (v *Version) intact() error {
	return v.store.view(func(t txn) error {
		_, err := t.need(v.place, []byte(numbersKey))
		for n := 0; n < v.run.Blocks() && err == nil; n++ {
			_, err = t.need(v.place, blockKey(n))
		}
		return err
	})
}

// outweighed reports whether the deltas up to v cost more to read than a new
// base would to write.
func (v *Version) outweighed() bool {
	var depth, entries uint64
	for ; v.under != nil; v = v.under {
		depth, entries = depth+1, entries+v.run.Entries
	}
	return outweigh(depth, entries, v.run.Entries)
}

// runPrice is what reading a run costs beyond its entries, in entries.
const runPrice = 32

func outweigh(depth, entries, base uint64) bool {
	return depth > 0 && entries+runPrice*depth >= base || depth >= 2048 && 512*depth >= base
}

// A Trace follows one key through versions, and reads each run once.
type Trace struct {
	key   []byte
	cells bool
	found map[*Version]*run.Entry
}

// NewTrace returns a trace of key, with or without its cells.
func NewTrace(key []byte, cells bool) *Trace {
	return &Trace{key: key, cells: cells, found: map[*Version]*run.Entry{}}
}

// In returns the key's entry in v, or nil if it is not present there.
func (t *Trace) In(v *Version) (*run.Entry, error) {
	var (
		passed []*Version
		entry  *run.Entry
	)
	for ; v != nil; v = v.under {
		var known bool
		entry, known = t.found[v]
		if known {
			break
		}
		passed = append(passed, v)
		row, err := v.run.Find(t.key)
		if err == nil && row.Live() {
			entry = new(run.Entry)
			err = row.Load(entry, t.cells)
			entry.Key, entry.Cells = t.key, bytes.Clone(entry.Cells)
		}
		if err != nil {
			return nil, err
		}
		if row.Valid() {
			break
		}
	}
	for _, v := range passed {
		t.found[v] = entry
	}
	return entry, nil
}
