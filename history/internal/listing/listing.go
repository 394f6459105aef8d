// Package listing counts the changes between two snapshots, and keeps the rows
// that were asked for so that they can be read after the store is closed.
package listing

import (
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Options say what to compare and to list. history.CompareOptions describes the
// fields that it shares.
type Options struct {
	Resolution compare.Level
	All        bool
	Statuses   []compare.Status
	Columns    []string
	Detail     bool
	Projection diff.Projection
	// Count, if set, gives the level down to which a dataset's changes are counted,
	// whatever the resolution.
	Count func(label string) compare.Level
	// Learns, if set, picks more datasets whose records are counted, only to be shown.
	Learns func(label string) bool
	// Explain, if set, finds the findings of each dataset that can have any.
	Explain func(*diff.Pair) (*findings.Set, error)
	// Finding, unless it is zero, lists only the records of that finding.
	Finding int
}

func (o *Options) lists(s compare.Status) bool {
	if len(o.Statuses) > 0 {
		return slices.Contains(o.Statuses, s)
	}
	return o.All || s != compare.Same
}

// CountRecords is an [Options.Count] that counts the records of every dataset.
func CountRecords(string) compare.Level { return compare.Record }

func (o *Options) counts(label string) compare.Level {
	if o.Count == nil {
		return compare.Dataset
	}
	return o.Count(label)
}

// Needs returns the level that live sides must retain to be listed.
func (o *Options) Needs() compare.Level {
	if o.wantsValues() || o.Projection.Asked() || o.Explain != nil {
		return compare.Value
	}
	return o.Resolution
}

func (o *Options) wantsValues() bool {
	return o.Resolution == compare.Value || o.Detail || len(o.Columns) > 0 || o.Finding != 0
}

// A Result is the answer to a diff or a drill. history.Comparison describes the
// fields that it shares.
type Result struct {
	Availability compare.Availability
	Status       compare.Status
	Reason       compare.Reason
	Resolution   compare.Level
	Counts       Counts
	Datasets     []Dataset
	ArtifactID   uint64
	Artifact     *Row

	// Doubt is true if anything, in a row or in the contexts, is less than certain,
	// other than for being selected on one side only. A known change hides that from
	// Status. OwnDoubt is true if no dataset accounts for it.
	Doubt, OwnDoubt bool
	// Rows, unless it is nil, yields the listed rows by artifact ID. A row's Cells
	// are valid only until the next row.
	Rows func(yield func(*Row) bool) error
}

func newResult(resolution compare.Level) *Result {
	return &Result{Availability: compare.Available, Resolution: resolution, ArtifactID: compare.NullID}
}

func (r *Result) setUnavailable(reason compare.Reason) {
	r.Availability = compare.Unavailable
	r.Status = compare.Unknown
	r.Reason = reason
	r.Rows = nil
	r.Counts = Counts{}
}

const doubtFlags = compare.SubtreeUnknown | compare.SubtreeIncomparable

// Counts has a number for each status, which is its index.
type Counts [compare.Incomparable + 1]uint64

// A Dataset sums up one dataset of a comparison.
type Dataset struct {
	ID            uint64
	Label         string
	Status        compare.Status
	Reason        compare.Reason
	Before, After *diff.Summary

	// Baseline is the snapshot that Before is from, or is absent from.
	Baseline string

	// Records is nil if they were not counted. Rows is Records with each weighed
	// by its rows, on the side that has more.
	Records  *Counts
	Rows     Counts
	Mismatch compare.Reason
	Cause    compare.Cause
	// Columns lists those with CHANGED values, those with most first.
	Columns []ColumnCount
	// Findings is nil unless they were asked for, and the records could be compared.
	Findings *findings.Set

	// These are as in [diff.Pair].
	BeforeSchema, AfterSchema *store.Schema
	Projected                 *diff.Projected
}

// Reselected reports whether a dataset is on one side only because an evolving
// scope's selection changed.
func (d *Dataset) Reselected() bool {
	return d.Reason == compare.ReasonScopeMismatch && (d.Before == nil || d.After == nil)
}

// A ColumnCount is the number of CHANGED values in a column.
type ColumnCount struct {
	Column  string
	Changed uint64
}

// A Row is the answer for one artifact, as history.Row describes it.
type Row struct {
	compare.Row
	Label, Dataset string
	Key            []record.Value
	Before, After  Side
	Cells          []Cell
}

// A Side is what one snapshot holds of a record or a value.
type Side struct {
	Rows     uint64
	Position uint64
	Values   []record.Value
}

// A Cell is one column of a record.
type Cell struct {
	Column        string
	Status        compare.Status
	Before, After []record.Value
}

// Captured drills into an artifact of a pairing, or diffs all of it if that is
// nil. The rows last as long as scratch.
func Captured(scratch *run.Scratch, pairing *diff.Pairing, artifact *Artifact, opts Options) (*Result, error) {
	if artifact == nil {
		return Diff(scratch, pairing, opts)
	}
	return Drill(scratch, pairing, *artifact, opts)
}

// Imported is [Captured] for two imported snapshots in a store.
func Imported(db *store.Store, before, after *store.Manifest, artifact *Artifact, opts Options) (*Result, error) {
	imports, err := diff.Imported(db, before, after)
	if err != nil {
		return nil, err
	}
	if artifact == nil {
		return DiffImports(imports, opts)
	}
	return drillImports(imports, *artifact, opts)
}
