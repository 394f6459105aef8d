package fingerprint

import "errors"

// Errors of the state algebra wrap one of these; test with errors.Is.
var (
	// ErrContext marks states of different contexts, or of none.
	ErrContext = errors.New("fingerprint contexts differ")
	// ErrMode marks an operation that the context's mode does not have.
	ErrMode = errors.New("wrong mode for this operation")
	// ErrRecord marks record words that are malformed or of another profile.
	ErrRecord = errors.New("invalid record")
	// ErrState marks state words that no sequence of records can produce.
	ErrState = errors.New("invalid fingerprint state")
	// ErrOverflow marks a count or position that does not fit in 64 bits.
	ErrOverflow = errors.New("record count or position overflows")
	// ErrGap marks ordered ranges with unread positions between them.
	ErrGap = errors.New("gap between ordered ranges")
	// ErrOverlap marks ordered ranges that share positions.
	ErrOverlap = errors.New("ordered ranges overlap")
	// ErrReversed marks ordered ranges given in the wrong order.
	ErrReversed = errors.New("ordered ranges are reversed")
	// ErrNotContained marks the removal of records that a state cannot hold.
	ErrNotContained = errors.New("removed records are not in the state")
	// ErrNotSuffix marks an ordered removal of anything but the last records.
	ErrNotSuffix = errors.New("removed range is not a suffix")
)
