package history

import (
	"cmp"
	"time"

	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store"
)

// A Ref names a snapshot: by its ID, or by its place in a scope's history as
// "latest", "latest~N", "@TIMESTAMP" or "@DATE". The last two mean the last
// snapshot at or before then, and a date means the end of that day in UTC.
type Ref string

const (
	// Latest is the last snapshot of a scope.
	Latest Ref = "latest"
	// LastComplete is the last one that could read everything. That says nothing of
	// whether its data was good.
	LastComplete Ref = "last-complete"
	// LastPassed is the last one that passed its gate or was accepted. As
	// [CheckOptions.Against] it is taken for each dataset. A snapshot that has this
	// very ID comes first.
	LastPassed Ref = "last-passed"
)

// A Scope narrows a request to one history. An empty Namespace is the default
// one, or any if that has nothing. An empty Name is the only scope that fits.
type Scope struct {
	// Name may leave off the digest that follows "#".
	Namespace, Name string
}

// ScopeName returns a scope without the digest of its selection.
func ScopeName(scope string) string { return capture.ScopeName(scope) }

// ParseTime reads an ISO 8601 timestamp or date, in UTC unless it has an offset.
// A date means the start of that day, or its end if endOfDay is set.
func ParseTime(text string, endOfDay bool) (time.Time, error) {
	return catalog.ParseTime(text, endOfDay)
}

// An Artifact names what to drill into or to follow.
type Artifact struct {
	// Name is a dataset's or container's name, or "id:" and an artifact ID. An
	// ending that only one dataset has is enough, such as "orders" for
	// "shop/public.orders". One that several have is an [ErrInvalid] that lists them.
	Name string
	// Record, if not empty, selects a record of the dataset. It has a value for
	// each key column, as it is printed.
	Record []string
}

// Between names the two snapshots of a comparison. With neither named they are
// the scope's last two, and with only Before, that and the latest.
type Between struct {
	Scope         Scope
	Before, After Ref
}

// find returns the two snapshots. If several scopes fit, fits may choose one.
func (b Between) find(db *store.Store, fits catalog.Fit) (before, after store.Entry, err error) {
	entries, err := catalog.Find(db, catalog.Scope(b.Scope), fits, cmp.Or(b.Before, "latest~1"), cmp.Or(b.After, Latest))
	if err != nil {
		return before, after, err
	}
	return entries[0], entries[1], nil
}

func (b Between) validate() error {
	if b.Before == "" && b.After != "" && b.After != Latest {
		// The default, the last but one, could be that very snapshot or a later one.
		return errkind.Invalid("name the snapshot to compare %s with", b.After)
	}
	return nil
}
