package history

import (
	"fmt"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// The errors that callers branch on. Test for them with errors.Is.
var (
	// ErrInvalid marks a mistake in a request. Nothing was stored or removed.
	ErrInvalid = errkind.ErrInvalid
	// ErrNotFound says that no snapshot, or no dataset, goes by a name.
	ErrNotFound = errkind.ErrNotFound
	// ErrUnreadable says that none of a capture's sources could be read at all.
	ErrUnreadable = errkind.ErrUnreadable
	// ErrExists says that a snapshot ID belongs to another scope or other settings.
	ErrExists = store.ErrExists
	// ErrNoStore says that there is no file at the store's path.
	ErrNoStore = store.ErrNoStore
	// ErrNotStore says that the file at the store's path is something else.
	ErrNotStore = store.ErrNotStore
	// ErrFormat says that the store's format is older or newer than this release's.
	ErrFormat = store.ErrFormat
	// ErrLocked says that others used the store for longer than the lock timeout.
	ErrLocked = store.ErrLocked
	// ErrCorrupt says that stored data is not what was written.
	ErrCorrupt = store.ErrCorrupt
	// ErrMemory refuses data that cannot be handled within [Options.Memory]. The
	// message names a budget that would do. Nothing was stored.
	ErrMemory = run.ErrMemory
)

// An IncompleteError says that a capture stored nothing because it required a
// complete snapshot and something failed.
type IncompleteError struct{ Failures []string }

func (e *IncompleteError) Error() string {
	return "nothing was stored, because the capture is not complete:\n  " + strings.Join(e.Failures, "\n  ")
}

// A ScopeError says that a request fits several scopes.
type ScopeError struct{ Candidates []Scope }

func (e *ScopeError) Error() string {
	var b strings.Builder
	b.WriteString("several scopes fit; choose one:")
	for _, c := range e.Candidates {
		fmt.Fprintf(&b, "\n  --scope %s", c.Name)
		if c.Namespace != DefaultNamespace {
			fmt.Fprintf(&b, " --namespace %s", c.Namespace)
		}
	}
	return b.String()
}
