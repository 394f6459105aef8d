package history_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// A timeline finds its answers by other means than a drill. Wherever a drill
// between an event's two snapshots can tell, the event must say the same.
func TestTimelinesAgreeWithDrill(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and -short was given")
	}
	checked := map[string]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, r := newWorld(seed), newRig(t, history.Options{})
			for range 10 {
				r.capture(w.next())
			}
			for _, s := range w.sheets {
				dataset := history.Artifact{Name: s.label()}
				checked["dataset"] += r.follow(dataset, "", r.datasetAgrees)
				checked["column"] += r.follow(dataset, "v", r.columnAgrees)
				for id := 0; id < 14; id += 3 {
					for _, key := range [][]string{{fmt.Sprint(id)}, {"p", fmt.Sprint(id)}} {
						checked["record"] += r.follow(history.Artifact{Name: s.label(), Record: key}, "", r.recordAgrees)
					}
				}
			}
		})
	}
	for subject, n := range checked {
		t.Log(subject, n)
		if n == 0 {
			t.Errorf("no event of a %s was checked", subject)
		}
	}
}

// follow returns how many of a timeline's events agrees could check.
func (r *rig) follow(a history.Artifact, column string, agrees func(history.Artifact, *history.Event) bool) (checked int) {
	timeline, err := r.Timeline(r.t.Context(), a, history.TimelineOptions{Column: column})
	if errors.Is(err, history.ErrInvalid) || errors.Is(err, history.ErrNotFound) {
		return 0 // it never had such a key, or such a record
	}
	noError(r.t, err)
	defer func() { noError(r.t, timeline.Close()) }()
	for _, e := range timeline.Events {
		if e.Kind == history.Compared && agrees(a, &e) {
			checked++
		}
	}
	return checked
}

// drillAt returns nil if neither of the event's snapshots has the artifact.
func (r *rig) drillAt(a history.Artifact, e *history.Event, level compare.Level) *history.Comparison {
	between := history.Between{Before: history.Ref(e.Baseline), After: history.Ref(e.SnapshotID)}
	c, err := r.Drill(r.t.Context(), a, between, history.CompareOptions{Resolution: level})
	if errors.Is(err, history.ErrInvalid) || errors.Is(err, history.ErrNotFound) {
		return nil
	}
	return r.keep(c, err)
}

func tells(s compare.Status) bool { return s != compare.Unknown && s != compare.Incomparable }

func (r *rig) sameStatus(a history.Artifact, e *history.Event, c *history.Comparison) bool {
	if c == nil || c.Artifact == nil || !tells(c.Artifact.Status) {
		return false
	}
	if e.Status != c.Artifact.Status {
		r.t.Errorf("%v from %s to %s: the timeline says %v and a drill %v", a, e.Baseline, e.SnapshotID, e.Status, c.Artifact.Status)
	}
	return true
}

func (r *rig) datasetAgrees(a history.Artifact, e *history.Event) bool {
	c := r.drillAt(a, e, compare.Record)
	if !r.sameStatus(a, e, c) {
		return false
	}
	if e.Counts != nil && c.Availability != compare.Unavailable && tells(c.Status) && *e.Counts != c.Counts {
		r.t.Errorf("%v from %s to %s: the timeline counts %v and a drill %v", a, e.Baseline, e.SnapshotID, *e.Counts, c.Counts)
	}
	return true
}

func (r *rig) recordAgrees(a history.Artifact, e *history.Event) bool {
	c := r.drillAt(a, e, compare.Value)
	if !r.sameStatus(a, e, c) {
		return false
	}
	r.sameChanges(a, e, c, "")
	return true
}

func (r *rig) columnAgrees(a history.Artifact, e *history.Event) bool {
	return r.sameChanges(a, e, r.drillAt(a, e, compare.Value), "v")
}

func (r *rig) sameChanges(a history.Artifact, e *history.Event, c *history.Comparison, column string) bool {
	if c == nil || c.Availability == compare.Unavailable || !tells(c.Status) {
		return false
	}
	var got, want []string
	for change, err := range e.Changes() {
		noError(r.t, err)
		got = append(got, fmt.Sprint(change.Key, change.Column, change.Status, change.Before, change.After))
	}
	for _, row := range listed(r.t, c) {
		if row.Level == compare.Value && (column == "" || row.Label == column) {
			want = append(want, fmt.Sprint(row.Key, row.Label, row.Status, row.Before.Values, row.After.Values))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		r.t.Errorf("%v from %s to %s:\ntimeline %q\n   drill %q", a, e.Baseline, e.SnapshotID, got, want)
	}
	return true
}

// Few changes to many rows make a timeline share its reads among snapshots.
func TestColumnOfALargeTableAgreesWithDrill(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and -short was given")
	}
	const rows, days = 3000, 12
	values, texts := make([]int, rows), make([]string, days)
	for day := range texts {
		lines := []string{"id,v"}
		for id := range values {
			if id%(100+day%3) == 0 {
				values[id] = (values[id] + 1) % 3
			}
			if values[id] < 2 {
				lines = append(lines, fmt.Sprint(id, ",", values[id]))
			}
		}
		texts[day] = strings.Join(lines, " ")
	}
	backfill := func(day int, q *history.Request) {
		if day == 7 {
			q.Time = march(3).Add(time.Hour)
		}
	}
	r := &rig{Store: chronicle(t, backfill, texts...), t: t}
	wantEqual(t, r.follow(history.Artifact{Name: "t"}, "v", r.columnAgrees), days-1)
}
