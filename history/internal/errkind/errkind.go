// Package errkind makes the errors that callers of package history branch on.
// Their messages leave the kind's own words out.
package errkind

import (
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Package history publishes and describes these.
var (
	ErrInvalid    = errors.New("invalid request")
	ErrNotFound   = errors.New("not found")
	ErrUnreadable = errors.New("nothing could be read")
)

type marked struct{ kind, err error }

func (e *marked) Error() string   { return e.err.Error() }
func (e *marked) Unwrap() []error { return []error{e.kind, e.err} }

// Invalid reports a mistake in a request.
func Invalid(format string, args ...any) error {
	return &marked{ErrInvalid, fmt.Errorf(format, args...)}
}

// NotFound reports a name that nothing goes by.
func NotFound(format string, args ...any) error {
	return &marked{ErrNotFound, fmt.Errorf(format, args...)}
}

// Unreadable reports why no source could be read.
func Unreadable(causes []error) error { return &marked{ErrUnreadable, errors.Join(causes...)} }

// Malformed reports stored data that passes its checksum and yet makes no sense.
func Malformed(what string) error { return fmt.Errorf("%w: %s", store.ErrCorrupt, what) }

// BlameCrowdedKey makes a key with too many rows a mistake in the request. It
// returns any other error as it is.
func BlameCrowdedKey(err error) error {
	if !errors.Is(err, run.ErrCrowdedKey) {
		return err
	}
	return Invalid("%w; choose a key that tells rows apart, or do not keep values", err)
}
