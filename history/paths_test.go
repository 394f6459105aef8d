package history_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/expect"
)

var seeds = flag.Uint64("seeds", expect.Cases[uint64](2, 8), "how many random histories to try")

// Captured snapshots are compared by their deltas and imported ones in memory.
// Both must give what package compare makes of the exported columns.
func TestBothPathsAgreeWithCompare(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and -short was given")
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			var opts history.Options
			if seed%3 == 1 {
				opts = history.Options{Memory: 100, TempDir: t.TempDir()} // everything spills
			}
			w, captured, imported := newWorld(seed), newRig(t, opts), newRig(t, opts)
			var docs []*compare.Document
			for range 6 {
				doc := captured.export(captured.capture(w.next()).ID())
				_, err := imported.Import(t.Context(), doc, history.ImportOptions{})
				noError(t, err)
				docs = append(docs, doc)
			}
			captured.wantSound()
			for _, before := range docs {
				for _, after := range docs {
					o := newOracle(t, before, after, w.Rand)
					o.check(captured, 1)
					o.check(imported, 12)
				}
			}
		})
	}
}

// An oracle knows the right answers for two snapshots.
type oracle struct {
	*testing.T
	*rand.Rand
	between       history.Between
	before, after *compare.Observations
}

func newOracle(t *testing.T, before, after *compare.Document, random *rand.Rand) *oracle {
	b, errBefore := before.Observations()
	a, errAfter := after.Observations()
	noError(t, errors.Join(errBefore, errAfter))
	return &oracle{t, random, history.Between{Before: history.Ref(before.SnapshotID), After: history.Ref(after.SnapshotID)}, b, a}
}

// check tries every diff, and one in sparse of the drills.
func (o *oracle) check(r *rig, sparse int) {
	var rows []history.Row
	for level := compare.Dataset; level <= compare.Value; level++ {
		want, err := compare.Compare(o.before, o.after, level)
		noError(o, err)
		for _, all := range []bool{false, true} {
			if sparse > 1 && !all {
				continue
			}
			got, err := r.Diff(o.Context(), o.between, history.CompareOptions{Resolution: level, All: all, Detail: o.IntN(3) == 0})
			noError(o, err)
			rows = o.same(fmt.Sprint("diff at ", level), got, want, all)
		}
	}
	o.drill(r, history.Artifact{Name: "id:5"}, 5, compare.Record)
	for _, row := range rows {
		if o.IntN(sparse*[]int{1, 1, 4, 60}[row.Level]) != 0 {
			continue
		}
		artifact := history.Artifact{Name: "id:" + strconv.FormatUint(row.ArtifactID, 10)}
		if row.Level <= compare.Dataset && o.IntN(2) == 0 && !namesake(rows, row) {
			artifact.Name = row.Label
		} else if row.Level == compare.Record && o.IntN(2) == 0 && !namesake(rows, row) && row.Status != compare.Incomparable && sparse == 1 {
			artifact = history.Artifact{Name: row.Dataset}
			for _, part := range row.Key {
				artifact.Record = append(artifact.Record, history.Key{part}.String())
			}
		}
		for level := min(row.Level+1, compare.Value); level <= compare.Value; level++ {
			o.drill(r, artifact, row.ArtifactID, level)
		}
	}
}

// namesake reports whether another artifact goes by a row's name.
func namesake(rows []history.Row, row history.Row) bool {
	return slices.ContainsFunc(rows, func(r history.Row) bool {
		return r.ArtifactID != row.ArtifactID && r.Label == row.Label && (row.Level <= compare.Dataset || r.Dataset == row.Dataset)
	})
}

func (o *oracle) drill(r *rig, artifact history.Artifact, id uint64, level compare.Level) {
	all := o.IntN(2) == 0
	what := fmt.Sprint("drill into ", artifact, " at ", level)
	want, wantErr := compare.DrillDown(o.before, o.after, id, level)
	got, err := r.Drill(o.Context(), artifact, o.between, history.CompareOptions{Resolution: level, All: all, Detail: o.IntN(3) == 0})
	switch {
	case errors.Is(wantErr, compare.ErrNotFiner) && errors.Is(err, history.ErrInvalid):
	case err != nil || wantErr != nil:
		o.Fatalf("%v, %s: got error %v, want %v", o.between, what, err, wantErr)
	case got.Availability != want.Availability(), want.Comparison() == nil && (got.Reason != want.Reason() || got.Outcome != history.CannotTell):
		o.Fatalf("%v, %s: got %v %v, want %v %v", o.between, what, got.Availability, got.Reason, want.Availability(), want.Reason())
	case want.Comparison() == nil:
		noError(o, got.Close())
	default:
		o.same(what, got, want.Comparison(), all)
	}
}

func (o *oracle) same(what string, got *history.Comparison, want *compare.Result, all bool) []history.Row {
	defer func() { noError(o, got.Close()) }()
	var counts history.Counts
	rows, n := listed(o, got), 0
	for row := range want.Rows() {
		counts[row.Status]++
		if !all && row.Status == compare.Same {
			continue
		}
		n++
		if n > len(rows) || rows[n-1].Row != row {
			o.Fatalf("%v, %s, row %d:\n got %+v\nwant %+v", o.between, what, n, rows[min(n-1, len(rows)):min(n, len(rows))], row)
		}
	}
	if n != len(rows) || got.Counts != counts || got.Status != want.Status() || got.Reason != want.Reason() ||
		(got.Outcome == history.Pass) != (want.Status() == compare.Same) {
		o.Fatalf("%v, %s: got %d rows, %v, %v %v, %v; want %d, %v, %v %v", o.between, what,
			len(rows), got.Counts, got.Status, got.Reason, got.Outcome, n, counts, want.Status(), want.Reason())
	}
	return rows
}
