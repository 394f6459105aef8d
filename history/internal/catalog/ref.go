// Package catalog finds snapshots in a store: by a reference, within a scope, or
// by a dataset that they have.
package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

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

func CheckName(what, name string) error {
	if name == "" || len(name) > 1024 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return errkind.Invalid("%s must be 1 to 1,024 bytes of text without control characters, and %q is not", what, name)
	}
	return nil
}

func CheckID(id string) error {
	if Ref(id).Relative() {
		return errkind.Invalid("%q cannot be a snapshot's ID, since it would be read as a place in history", id)
	}
	return CheckName("a snapshot's ID", id)
}

func CheckTime(t time.Time) error {
	if !t.IsZero() && (t.Unix() < 0 || t.Year() > 2261) {
		return errkind.Invalid("a snapshot's time must lie between 1970 and 2261, and %s does not", t.Format(time.RFC3339))
	}
	return nil
}

// CheckPlace checks where a snapshot that was made elsewhere is to go.
func CheckPlace(id, namespace, scope string, at time.Time) error {
	return cmp.Or(CheckID(id), CheckName("a namespace", namespace), CheckName("a scope", scope), CheckTime(at))
}

// ParseTime reads an ISO 8601 timestamp or date, in UTC unless it has an offset.
// A date means the start of that day, or its end if endOfDay is set.
func ParseTime(text string, endOfDay bool) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		if endOfDay {
			day = day.Add(24*time.Hour - time.Nanosecond)
		}
		return day, nil
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, strings.Replace(text, " ", "T", 1)); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, errkind.Invalid("%q is not a time; write 2026-03-01 or 2026-03-01T14:30:00Z", text)
}
