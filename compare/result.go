package compare

import (
	"iter"
	"slices"
)

// A Row is the answer for one artifact. On a side where the artifact is absent
// its IDs and index are NullID and its time is zero.
type Row struct {
	ArtifactID uint64
	// ParentID is the row to show this one under, or NullID.
	ParentID uint64
	// The raw parents, which may lie outside the scope.
	BeforeParentID, AfterParentID uint64
	// The artifact's positions in the two inputs.
	BeforeIndex, AfterIndex                 uint64
	BeforeObservationID, AfterObservationID uint64
	BeforeObservedAtNS, AfterObservedAtNS   uint64
	// Level is the after level, else the before level.
	Level  Level
	Status Status
	Reason Reason
	Flags  Flags
}

func (r *Row) verdict() Verdict { return Verdict{r.Status, r.Reason, r.Flags} }

func (r *Row) setVerdict(v Verdict) { r.Status, r.Reason, r.Flags = v.Status, v.Reason, v.Flags }

// A request is what a result was asked for.
type request struct {
	before, after Context
	resolution    Level
}

// Before returns a copy of the earlier snapshot's context.
func (r *request) Before() Context { return r.before.clone() }

// After returns a copy of the later snapshot's context.
func (r *request) After() Context { return r.after.clone() }

// Resolution returns the level asked for, which is not the level retained.
func (r *request) Resolution() Level { return r.resolution }

// A Result is a comparison's rows, sorted by artifact ID, and its overall
// status. It shares no memory with the columns compared, and never changes.
type Result struct {
	request
	status Status
	reason Reason
	rows   []Row
}

// Status returns the overall status, which is never Added or Removed.
func (r *Result) Status() Status { return r.status }

// Reason returns the cause of the overall status.
func (r *Result) Reason() Reason { return r.reason }

// Len returns the number of rows, Same ones included.
func (r *Result) Len() int { return len(r.rows) }

// Row returns row i, for 0 <= i < Len().
func (r *Result) Row(i int) Row { return r.rows[i] }

// Rows yields every row in order.
func (r *Result) Rows() iter.Seq[Row] { return slices.Values(r.rows) }

func unionOfFlags(rows []Row) (all Flags) {
	for i := range rows {
		all |= rows[i].Flags
	}
	return all
}
