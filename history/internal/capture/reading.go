package capture

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/bridge"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/lineage"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Reading is what a capture found in its sources, before anything has an ID.
type Reading struct {
	// Listed is true if every source gave a complete list of its datasets.
	Listed     bool
	Failures   []string
	Notes      []string
	Containers []string
	// Unreached names the sources of which not even the kind is known.
	Unreached []string
	// Requested has the resolution that each of those was to retain, so that a
	// drill blames the failure and not the resolution.
	Requested map[string]compare.Level
	Tables    []*Table
	Usage     Usage
	// Lineage is nil if none is declared.
	Lineage *lineage.Graph
}

// A Table is a dataset with its rows.
type Table struct {
	*store.Dataset
	Container string
	// Rows is nil if no records are retained.
	Rows *run.Sorter
	// Columns has, in a comparison, the source's column for each field.
	Columns []bridge.Side

	// Shares is the number of parts that read some of the dataset, and Assigned
	// says whether this is one of them.
	Shares   int
	Assigned bool
	// Refused is set if the dataset's rules do not fit it.
	Refused bool
	// refusal keeps the type of the reason, which a part does not.
	refusal error
	// NearMisses has, for some absent columns, the key that was probably meant.
	NearMisses []source.NearMiss
	// Stamp is the source's own identity for the data.
	Stamp string
	// Span is set if a part has read only some bytes of a file.
	Span *byterange.Span
	// Read is the version of a table with a log, and Trusted counts its files that were not read.
	Read    source.Version
	Trusted int
	// increment is set if Rows has only those that came.
	increment *increment
	// Ranges and End are as in [ingest.Result].
	Ranges []ingest.Range
	End    uint64
}

// Fail records a failure, once.
func (t *Table) Fail(format string, args ...any) {
	failure := t.Label + ": " + printable(fmt.Sprintf(format, args...))
	if !slices.Contains(t.Failures, failure) {
		t.Failures = append(t.Failures, failure)
	}
}

// AllFailures returns the reading's own failures and those of its tables.
func (r *Reading) AllFailures() []string {
	all := slices.Clone(r.Failures)
	for _, t := range r.Tables {
		all = append(all, t.Failures...)
	}
	return all
}

// CountKeys looks for repeated keys before the rows are merged with anything. In
// ordered mode one is a failure, since a record has only one position.
func (r *Reading) CountKeys(mode fingerprint.Mode) error {
	ordered := mode == fingerprint.Ordered
	for _, t := range r.Tables {
		if t.Rows == nil || t.Complete && !ordered {
			continue
		}
		if err := t.countKeys(); err != nil {
			return err
		}
		t.RecordsInPart = !t.Complete && t.Keys.Repeated > 0
		if ordered && t.Keys.Repeated > 0 {
			t.Fail("keys repeat (%d of them, such as %s), and in ordered mode a key has one position",
				t.Keys.Repeated, schema.RepeatedExample(t.Dataset))
		}
	}
	return nil
}

// CountAllKeys is CountKeys for a reading that no store is going to count.
func (r *Reading) CountAllKeys(mode fingerprint.Mode) error {
	for _, t := range r.Tables {
		if t.Rows == nil || !t.Complete || mode == fingerprint.Ordered {
			continue
		}
		if err := t.countKeys(); err != nil {
			return err
		}
	}
	return r.CountKeys(mode)
}

func (t *Table) countKeys() error {
	rows, err := t.Rows.Stream()
	if err != nil {
		return err
	}
	t.Keys = store.Keys{}
	c := run.NewCursor(rows)
	for c.Next() {
		t.Keys.Add(c.Row)
	}
	return c.Err()
}

// Union appends the strings that have lacks, in their order.
func Union(have, more []string) []string {
	for _, s := range more {
		if !slices.Contains(have, s) {
			have = append(have, s)
		}
	}
	return have
}
