package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/store/internal/pages"
	"github.com/pipewhy/pwhist/store/run"
)

// A Verification is what checking a whole store found.
type Verification struct {
	Snapshots, Runs int
	// Damaged lists the snapshots that cannot be read in full.
	Damaged []Damage
	// Problems lists damage that belongs to no snapshot.
	Problems []string
	// Warnings lists faults that have cost nothing.
	Warnings []string
}

// Damage is what is wrong with one snapshot.
type Damage struct {
	Entry
	Problems []string
}

// Sound reports whether no damage was found.
func (v *Verification) Sound() bool { return len(v.Damaged)+len(v.Problems) == 0 }

type verifier struct {
	*Store
	Verification
	scratch *run.Scratch
	checked map[uint64]error
	graphs  map[uint64]error
	// failed is the first error that is not damage, such as cancellation.
	failed error
}

// Verify checks every page, checksum and reference, and that each dataset's
// state is the sum of its records'.
func (s *Store) Verify(scratch *run.Scratch) (*Verification, error) {
	v := &verifier{Store: s, scratch: scratch, checked: map[uint64]error{}, graphs: map[uint64]error{}}
	v.note(&v.Problems, s.checkPages(pages.File.CheckAll))
	var (
		entries []Entry
		l       *ledger
	)
	v.note(&v.Problems, s.view(func(t txn) (err error) {
		for n := range uint64(2) {
			if !t.file().Meta(n).Sound {
				v.Warnings = append(v.Warnings, fmt.Sprintf("meta page %d is damaged; its twin is in use, and the next write mends it", n))
			}
		}
		var sound bool
		if entries, sound, err = t.entries(); err != nil {
			return err
		}
		for _, key := range ledgerKeys {
			if _, err := t.need(metaPlace, []byte(key)); err != nil {
				v.Warnings = append(v.Warnings, "a copy of the counters is damaged; its twin is in use, and compact mends it")
			}
		}
		l, err = t.ledger()
		if err == nil && !sound {
			err = corrupt("the catalog is damaged, though the snapshots' manifests make up for it; compact mends it")
		}
		return err
	}))
	// The last to be stored comes first, so that a chain is checked whole, from its end.
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(b.Sequence, a.Sequence) }) {
		v.snapshot(e)
		v.measures(e)
	}
	slices.SortFunc(v.Damaged, func(a, b Damage) int { return inHistory(a.Entry, b.Entry) })
	if l != nil {
		for _, ns := range slices.Sorted(maps.Keys(l.Namespaces)) {
			for _, scope := range slices.Sorted(maps.Keys(l.Namespaces[ns].Artifacts)) {
				v.identities(scopePlace(ns, scope), l.Namespaces[ns].Artifacts[scope])
			}
		}
	}
	v.Snapshots, v.Runs = len(entries), len(v.checked)
	return &v.Verification, v.failed
}

func (v *verifier) note(problems *[]string, err error) {
	if errors.Is(err, ErrCorrupt) {
		*problems = append(*problems, err.Error())
	} else {
		v.failed = cmp.Or(v.failed, err)
	}
}

func (v *verifier) snapshot(e Entry) {
	var problems []string
	snap, err := v.Load(e)
	switch {
	case err != nil:
		v.note(&problems, err)
	case snap.Import != nil:
		doc, err := v.document(&snap.Manifest, 0)
		if err == nil {
			if _, err = doc.Observations(); err != nil {
				err = corrupt("%v", err)
			}
		}
		v.note(&problems, err)
	default:
		v.note(&problems, v.graph(&snap.Manifest))
		for _, d := range snap.Datasets {
			if err := v.dataset(e.place(), d); err != nil {
				v.note(&problems, fmt.Errorf("dataset %s: %w", d.Label, err))
			}
		}
	}
	if len(problems) > 0 {
		v.Damaged = append(v.Damaged, Damage{e, problems})
	}
}

func (v *verifier) dataset(scope place, d *Dataset) error {
	version, err := v.version(scope, d.Version)
	if version == nil {
		return err
	}
	if version.State != d.State || version.Keys.Count != d.Keys.Count {
		return corrupt("its records are those of another state")
	}
	return v.chainOf(version)
}

// identities checks what the scope's next capture will build on.
func (v *verifier) identities(scope place, want tally) {
	known, err := v.readRegistry(scope, want)
	v.note(&v.Problems, err)
	for _, key := range slices.Sorted(maps.Keys(known)) {
		for _, l := range known[key].Lineages {
			var err error
			if _, done := v.checked[l.Head]; !done && l.Head != 0 {
				var head *Version
				head, err = v.version(scope, l.Head)
				if err == nil {
					err = v.chainOf(head)
				}
			}
			for _, n := range l.Retired {
				retired, readErr := v.readHead(scope, n)
				if readErr == nil {
					readErr = retired.run.Check()
				}
				v.checked[n], err = readErr, cmp.Or(err, readErr)
			}
			if err != nil {
				v.note(&v.Problems, fmt.Errorf("the keys of dataset %s, which compact mends: %w", key[1:], err))
			}
		}
	}
}

// verify checks a draft before it is given its path.
func (d *draft) verify(ctx context.Context, opts Options, scratch *run.Scratch) error {
	s, err := tryOpen(ctx, Options{Path: d.temp, formats: opts.formats}, true)
	if err != nil {
		return err
	}
	found, err := s.Verify(scratch)
	err = errors.Join(err, s.Close())
	if err != nil || found.Sound() {
		return err
	}
	problems := found.Problems
	for _, damage := range found.Damaged {
		problems = append(problems, damage.Problems...)
	}
	return fmt.Errorf("%w: the copy fails verification (%s), so nothing was changed; run pwhist verify", ErrCorrupt, problems[0])
}
