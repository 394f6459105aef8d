// Package compare implements contract C6: it says what changed between two
// snapshots, and says "unknown" where the evidence does not reach. It does no
// I/O.
//
// Validate each snapshot's columns with [NewObservations], or read a
// [Document], then call [Compare] or [DrillDown]. Both are built from [Rules],
// which a caller that streams its rows can apply directly and get the same
// answers.
package compare

import "math"

const (
	// NullID stands for no artifact, no observation or no row index.
	NullID = math.MaxUint64
	// SchemaVersion is the version of the documents and results of this package.
	SchemaVersion = "1.0"
)
