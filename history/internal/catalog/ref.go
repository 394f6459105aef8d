// Package catalog finds snapshots in a store: by a reference, within a scope, or
// by a dataset that they have.
package catalog

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store"
)

// A Ref names a snapshot, as history.Ref describes.
type Ref string

const (
	Latest       Ref = "latest"
	LastComplete Ref = "last-complete"
	LastPassed   Ref = "last-passed"
)

// Relative reports whether r is a place in history, and no ID.
func (r Ref) Relative() bool {
	return r == Latest || r == LastComplete || strings.HasPrefix(string(r), "latest~") || strings.HasPrefix(string(r), "@")
}

// Find finds the snapshots that refs name. One that is named by ID settles the
// scope for the others.
func Find[R ~string](db *store.Store, in Scope, fits Fit, refs ...R) ([]store.Entry, error) {
	for _, ref := range refs {
		e, err := Ref(ref).byID(db)
		if err != nil {
			return nil, err
		}
		if e != nil && in.Name == "" {
			in = ScopeOf(*e)
		}
	}
	history := sync.OnceValues(func() ([]store.Entry, error) {
		all, err := db.Entries()
		if err != nil {
			return nil, err
		}
		return in.History(all, fits)
	})
	found := make([]store.Entry, len(refs))
	for i, ref := range refs {
		var err error
		found[i], err = Ref(ref).Find(db, history)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// byID returns the snapshot that r is the ID of, or nil if r is a place in history.
func (r Ref) byID(db *store.Store) (*store.Entry, error) {
	if r.Relative() {
		return nil, nil
	}
	e, err := db.Entry(string(r))
	if e == nil && err == nil && r != LastPassed {
		err = errkind.NotFound("there is no snapshot %q; pwhist log lists them", r)
	}
	return e, err
}

// Find returns the snapshot that r names. It asks for a scope's history only if it needs that.
func (r Ref) Find(db *store.Store, history func() ([]store.Entry, error)) (store.Entry, error) {
	e, err := r.byID(db)
	if err != nil {
		return store.Entry{}, err
	}
	if e != nil {
		return *e, nil
	}
	entries, err := history()
	if err != nil {
		return store.Entry{}, err
	}
	if r != LastPassed {
		return r.Within(entries)
	}
	for _, e := range slices.Backward(entries) {
		m, err := db.Manifest(e)
		if err != nil || baseline.PassedWhole(m) {
			return e, err
		}
	}
	return store.Entry{}, errkind.NotFound("there is no snapshot %s: none has passed a gate or been accepted", r)
}

// Within finds a relative reference in a scope's history.
func (r Ref) Within(history []store.Entry) (store.Entry, error) {
	text := string(r)
	i := len(history) - 1
	switch back, counted := strings.CutPrefix(text, "latest~"); {
	case counted:
		n, err := strconv.ParseUint(back, 10, 31)
		if err != nil {
			return store.Entry{}, errkind.Invalid("%q is not a snapshot: a number must follow latest~", text)
		}
		i -= int(n)
	case r == LastComplete:
		for i >= 0 && !history[i].Complete {
			i--
		}
	case text[0] == '@':
		t, err := ParseTime(text[1:], true)
		if err != nil {
			return store.Entry{}, err
		}
		for i >= 0 && time.Unix(0, history[i].Time).After(t) {
			i--
		}
	}
	switch {
	case i >= 0:
		return history[i], nil
	case len(history) == 0:
		return store.Entry{}, errkind.NotFound("there is no snapshot %s", text)
	case len(history) == 1 && r == "latest~1":
		return store.Entry{}, errkind.NotFound("scope %s has only one snapshot, %s; capture another to compare it with",
			capture.ScopeName(history[0].Scope), history[0].ID)
	}
	return store.Entry{}, errkind.NotFound("there is no snapshot %s: scope %s has %d, the first at %s",
		text, capture.ScopeName(history[0].Scope), len(history), time.Unix(0, history[0].Time).UTC().Format(time.RFC3339))
}

// FindDistinct resolves refs, and drops those that name a snapshot again.
func FindDistinct[R ~string](db *store.Store, in Scope, refs []R) ([]store.Entry, error) {
	entries, err := Find(db, in, nil, refs...)
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(e store.Entry) bool {
		defer func() { seen[e.ID] = true }()
		return seen[e.ID]
	}), err
}
