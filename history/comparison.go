package history

import (
	"iter"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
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
	// Explain adds [Comparison.Explanations]. It reads each changed dataset in full.
	Explain bool
	// Finding, unless it is zero, lists only the records of that finding, counted
	// from 1 as [Store.Explain] gives them, and of their values those of its
	// columns. It is for a drill into one dataset, and changes no count.
	Finding int

	// Pairs tells [Compare] of datasets that belong together under different names.
	Pairs []Pair

	Projection Projection
	// Gates hold datasets to rules of their own, and Gate, over those, all of them.
	Gates []DatasetGate
	Gate  Gate
}

func (o *CompareOptions) validate() error {
	if !o.Resolution.Valid() {
		return errkind.Invalid("unknown resolution %d", o.Resolution)
	}
	if o.Finding < 0 {
		return errkind.Invalid("findings are counted from 1")
	}
	return o.toGate().Validate()
}

// toList takes an explainer, which it uses only if findings are asked for.
func (o *CompareOptions) toList(explain explainer) listing.Options {
	if !o.Explain && o.Finding == 0 {
		explain = nil
	}
	g := o.toGate()
	return listing.Options{
		Explain: explain, Finding: o.Finding,
		Resolution: o.Resolution, All: o.All, Statuses: o.Statuses, Columns: o.Columns, Detail: o.Detail,
		Projection: diff.Projection(o.Projection), Count: g.Counts,
		Learns: func(label string) bool { return g.For(label).Learn },
	}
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
	// Judgement has the outcome of each dataset, and is nil if there was no gate.
	Judgement *Judgement

	// Live says that the sides are sources that [Compare] read, and not stored snapshots.
	Live          bool
	Resolution    compare.Level
	Before, After Snapshot
	// Counts covers every row of the comparison, listed or not.
	Counts Counts
	// Datasets has the datasets that the comparison covers, by artifact ID.
	Datasets []DatasetChange
	// Pairs lists the tables of databases, and the files under different names, that
	// [Compare] put together. Each pair is one of Datasets, under its new name.
	Pairs []Pair
	// Explanations has one for each dataset whose records can be compared, if
	// they were asked for. Otherwise it has those of up to ten that failed a gate.
	Explanations []Explanation

	// ArtifactID is the artifact of a drill, or [compare.NullID] if there is no
	// such. Artifact is its own row, where that is known.
	ArtifactID uint64
	Artifact   *Row

	rows  func(yield func(*listing.Row) bool) error
	close func() error
	facts *advise.Comparison
}

// newComparison describes a result, whose rows last until release is called.
func newComparison(r *listing.Result, before, after *store.Manifest, release func() error) *Comparison {
	c := &Comparison{
		Availability: r.Availability, Status: r.Status, Reason: r.Reason, Resolution: r.Resolution,
		Before: describeManifest(before), After: describeManifest(after), Counts: Counts(r.Counts),
		ArtifactID: r.ArtifactID, rows: r.Rows, close: release,
		facts: &advise.Comparison{Result: *r, Before: before, After: after},
	}
	for i := range r.Datasets {
		c.Datasets = append(c.Datasets, newDatasetChange(&r.Datasets[i]))
		if set := r.Datasets[i].Findings; set != nil {
			c.Explanations = append(c.Explanations, newExplanation(r.Datasets[i].Label, set))
		}
	}
	if r.Artifact != nil {
		c.Artifact = new(newRow(r.Artifact))
	}
	return c
}

// Rows yields the listed rows by artifact ID. It can be called again, for as long
// as the context of the comparison lasts. An error is the last thing that it yields.
func (c *Comparison) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if c.rows == nil {
			return
		}
		if err := c.rows(func(r *listing.Row) bool { return yield(newRow(r), nil) }); err != nil {
			yield(Row{}, err)
		}
	}
}

// Close releases the rows. To ask for them afterwards is an error, so that it
// cannot pass for there being none.
func (c *Comparison) Close() error {
	release := c.close
	c.rows = func(func(*listing.Row) bool) error { return errkind.Invalid("the comparison is closed") }
	c.close = nil
	if release == nil {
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

// Tally writes the counts that are not zero, such as "2 changed, 1 added".
func (c Counts) Tally(withSame bool) string {
	var parts []string
	for _, s := range []compare.Status{compare.Changed, compare.Added, compare.Removed, compare.Unknown, compare.Incomparable, compare.Same} {
		if c[s] > 0 && (s != compare.Same || withSame) {
			parts = append(parts, words.Number(c[s])+" "+strings.ToLower(s.String()))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

// A DatasetChange sums up one dataset of a comparison.
type DatasetChange struct {
	ArtifactID uint64
	Label      string
	Status     compare.Status
	Reason     compare.Reason
	// Baseline is the snapshot that Before is from. It is the comparison's Before,
	// unless that was [LastPassed].
	Baseline string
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
}

func newDatasetChange(d *listing.Dataset) DatasetChange {
	change := DatasetChange{
		ArtifactID: d.ID, Label: d.Label, Status: d.Status, Reason: d.Reason,
		Baseline: d.Baseline, Before: (*Dataset)(d.Before), After: (*Dataset)(d.After),
		Records: (*Counts)(d.Records), Mismatch: d.Mismatch, Cause: d.Cause,
		Schema: schemaChange(d.BeforeSchema, d.AfterSchema), Projected: (*Projected)(d.Projected),
	}
	for _, c := range d.Columns {
		change.Columns = append(change.Columns, ColumnCount(c))
	}
	return change
}

// A ColumnCount is the number of CHANGED values in a column.
type ColumnCount struct {
	Column  string
	Changed uint64
}
