package history

import (
	"iter"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

// CompareOptions say what a comparison lists and how it is judged. The zero
// value lists the datasets that are not SAME.
type CompareOptions struct {
	// Resolution is the finest level to compare.
	Resolution compare.Level
	// All lists SAME rows too. Statuses, if not empty, lists only those.
	All      bool
	Statuses []compare.Status
	// Columns, if not empty, lists only the values of those columns and the
	// records in which one of them is not SAME. Like Statuses, it changes neither
	// the counts nor the status; a Projection does.
	Columns []string
	// Detail adds Cells to record rows, and counts by column to datasets, where
	// values were retained.
	Detail bool

	Projection Projection
	Gate       Gate
}

func (o *CompareOptions) lists(s compare.Status) bool {
	if len(o.Statuses) > 0 {
		return slices.Contains(o.Statuses, s)
	}
	return o.All || s != compare.Same
}

// A Comparison is the answer to a diff or a drill. It holds no lock. Its rows may
// be in a temporary file, so it must be closed.
type Comparison struct {
	// Availability is [compare.Unavailable] if a drill asked for detail that the
	// snapshots do not hold. Reason then says why, and there are no rows.
	Availability compare.Availability
	Status       compare.Status
	Reason       compare.Reason
	// Outcome is what a scheduler should act on, and Findings says why a gate gave it.
	Outcome  Outcome
	Findings []string

	Resolution    compare.Level
	Before, After Snapshot
	// Counts covers every row of the comparison, listed or not.
	Counts Counts
	// Datasets has the datasets that the comparison covers, by artifact ID.
	Datasets []DatasetChange

	// ArtifactID is the artifact of a drill, or [compare.NullID] if there is no
	// such. Artifact is its own row, where that is known.
	ArtifactID uint64
	Artifact   *Row

	rows  func(yield func(Row) bool) error
	close func() error
	// flags is the OR of the flags of the rows.
	flags compare.Flags
	// certain is true if the contexts alone leave no doubt.
	certain bool
}

// Rows yields the listed rows by artifact ID. It can be called again, for as long
// as the context of the comparison lasts. An error is the last thing that it yields.
func (c *Comparison) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if c.rows == nil {
			return
		}
		if err := c.rows(func(r Row) bool { return yield(r, nil) }); err != nil {
			yield(Row{}, err)
		}
	}
}

// Close releases the rows. To ask for them afterwards is an error, so that it
// cannot pass for there being none.
func (c *Comparison) Close() error {
	release := c.close
	c.rows = func(func(Row) bool) error { return invalid("the comparison is closed") }
	if c.close = nil; release == nil {
		return nil
	}
	return release()
}

// Counts has a number for each status, which is its index.
type Counts [compare.Incomparable + 1]uint64

// Total returns the sum of the counts.
func (c Counts) Total() (n uint64) {
	for _, count := range c {
		n += count
	}
	return n
}

// Changes returns the number that are CHANGED, ADDED or REMOVED.
func (c Counts) Changes() uint64 { return c[compare.Changed] + c[compare.Added] + c[compare.Removed] }

// A Row is the answer for one artifact.
type Row struct {
	compare.Row
	// Label is a container's or dataset's name, a record's key or a column's name.
	Label string
	// Dataset is the name of the dataset that the row is or is in.
	Dataset string
	// Key has the key of a record, or of a value's record.
	Key Key
	// Before and After describe a record or a value on each side.
	Before, After Side
	// Cells has a record's values, in the source's order of columns, if
	// [CompareOptions.Detail] is set.
	Cells []Cell
}

// A Side is what one snapshot holds of a record or a value.
type Side struct {
	// Rows is the number of rows with the key: zero if it is absent.
	Rows uint64
	// Position is that of the row, from 0, in ordered mode.
	Position uint64
	// Values has a value for each of the rows, if this is a value and it was kept.
	Values []record.Value
}

// A Cell is one column of a record.
type Cell struct {
	Column string
	Status compare.Status
	// Before and After have a value for each row with the key, if values were kept.
	Before, After []record.Value
}

// A DatasetChange sums up one dataset of a comparison.
type DatasetChange struct {
	ArtifactID uint64
	Label      string
	Status     compare.Status
	Reason     compare.Reason
	// Before and After are nil where the dataset is absent.
	Before, After *Dataset

	// Records counts the records, and is nil if they were not compared.
	Records *Counts
	// Mismatch, unless it is none, is why the records are all INCOMPARABLE.
	Mismatch compare.Reason
	Cause    compare.Cause
	// Columns lists the columns with CHANGED values, those with most first.
	Columns []ColumnCount
	// Schema is set if the two sides' schemas differ.
	Schema *SchemaChange
	// Projected is set if a projection was asked for.
	Projected *Projected

	// rows is Records with each record weighed by its rows.
	rows Counts
}

// A ColumnCount is the number of CHANGED values in a column.
type ColumnCount struct {
	Column  string
	Changed uint64
}
