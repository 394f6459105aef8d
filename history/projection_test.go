package history_test

import (
	"fmt"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

func TestProjections(t *testing.T) {
	type projection = history.Projection
	kept := func(rows string) history.Request { return askValues(grid(rows), "id") }
	old, common := kept("id,a,b 1,x,5 2,y,6"), projection{CommonColumns: true}
	retyped := kept("id,a,b 1,x,7 2,z,6")
	retyped.Rules.Column = map[string]record.Rule{"b": {Trim: true}}
	const edit = "CHANGED 2=CHANGED a=CHANGED[y][z] t=CHANGED"
	for _, c := range []struct {
		name          string
		before, after history.Request
		projection    projection
		want          string
	}{
		{"common columns", old, kept("id,a,c 1,x,0 2,z,0"), common, edit},
		{"and nothing else changed", old, kept("c,id,a 0,1,x 0,2,y"), common, "SAME"},
		{"chosen columns", old, kept("id,a,b 1,x,0 2,z,0"), projection{Columns: []string{"a"}}, edit},
		{"ignored columns", old, kept("id,a,b,c 1,x,0,0 2,z,0,0"), projection{Ignore: []string{"B", "c"}}, edit},
		{"a retyped column can be ignored", old, retyped, projection{Ignore: []string{"b"}}, edit},
		{"renamed", old, kept("id,a,c 1,x,5 2,y,7"), projection{Rename: map[string]string{"c": "b"}}, "CHANGED 2=CHANGED b=CHANGED[6][7] t=CHANGED"},
		{"a renamed key", old, askValues(grid("Key,a,b 1,x,5 2,z,6"), "Key"), projection{Rename: map[string]string{"Key": "id"}}, edit},
		{"keys come and go", old, kept("id 2 3"), common, "CHANGED 1=REMOVED 3=ADDED id=ADDED[][3] id=REMOVED[1][] t=CHANGED"},
		{"repeated keys", kept("id,a,b 1,x,5 1,y,6"), kept("id,a 1,y 1,x"), common, "SAME"},
		{"whole rows", askValues(grid("a,b x,1 x,2 y,3"), "*"), askValues(grid("a,c y,0 x,0 x,0"), "*"), common, "SAME"},
		{"ordered", inOrder(old), inOrder(kept("id,a 1,x 2,z")), common, edit},
		{"a repeated key in ordered mode", inOrder(kept("id,a,b 1,x,0 1,y,0")), inOrder(kept("id,a 1,y 1,x")), common,
			"UNKNOWN 1=UNKNOWN(READ_ERROR) a=UNKNOWN(READ_ERROR)[x y][x y] id=UNKNOWN(READ_ERROR)[1 1][1 1] t=UNKNOWN(PARTIAL_READ)"},
		{"read in part", old, kept("id,a 1,x 2,y !"), common, "UNKNOWN t=UNKNOWN(PARTIAL_READ)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, opts := newRig(t, history.Options{}), history.CompareOptions{Resolution: compare.Value, Projection: c.projection}
			r.capture(c.before, c.after)
			got := r.diff(opts)
			wantEqual(t, brief(t, got), c.want)
			if p := got.Datasets[0].Projected; p == nil || !p.Possible || p.SchemaID.IsZero() {
				t.Errorf("the projection is described as %+v", p)
			}
			direct := r.keep(history.Compare(t.Context(), c.before, c.after, opts, history.Options{}))
			wantEqual(t, brief(t, direct), c.want)
			wantEqual(t, direct.Counts, got.Counts)
			opts.Resolution = compare.Dataset
			if c.want == edit {
				wantEqual(t, r.diff(opts).Status, compare.Changed)
				opts.Resolution = 0
				wantEqual(t, brief(t, r.keep(r.Drill(t.Context(), history.Artifact{Name: "t", Record: []string{"2"}}, history.Between{}, opts))), "CHANGED a=CHANGED[y][z]")
			}
		})
	}
}

func TestProjectionsThatCannotTell(t *testing.T) {
	r := newRig(t, history.Options{})
	project := func(p history.Projection) *history.Comparison { return r.diff(history.CompareOptions{Projection: p}) }
	ignore := history.Projection{Ignore: []string{"b"}}

	r.capture(ask(grid("id,a,b 1,x,5"), "id"), ask(grid("id,a,b 1,x,6"), "id"))
	wantEqual(t, brief(t, project(ignore)), "UNKNOWN t=UNKNOWN(NOT_CAPTURED)")
	wantEqual(t, project(ignore).Datasets[0].Projected.Possible, false)
	r.capture(ask(grid("id,a,b 1,x,6"), "id"))
	wantEqual(t, brief(t, project(ignore)), "SAME")
	r.capture(askValues(grid("id,a 1,x"), "id"))
	wantEqual(t, project(ignore).Status, compare.Incomparable)

	r.capture(askValues(grid("a,b x,1 x,2"), "*"), askValues(grid("a,b x,1 !"), "*"))
	wantEqual(t, r.diff(history.CompareOptions{Resolution: compare.Record, Projection: ignore}).Counts, history.Counts{compare.Unknown: 2})

	r.capture(askValues(grid("id,a 1,x"), "id"), askValues(grid("id,c,d 1,x,y"), "id"))
	wantEqual(t, fmt.Sprintf("%+v", *project(history.Projection{}).Datasets[0].Schema),
		"{Added:[d] Removed:[] Renamed:[{Before:a After:c}] Certain:false Retyped:[] Other:[]}")
	wantEqual(t, project(history.Projection{Ignore: []string{"d"}}).Status, compare.Incomparable)
	// A column that was asked for by name is never dropped for being on one side only.
	wantEqual(t, project(history.Projection{CommonColumns: true, Columns: []string{"d"}}).Status, compare.Incomparable)
	for words, p := range map[string]history.Projection{
		`column "z"`: {Columns: []string{"z"}}, "part of the key": {Ignore: []string{"id"}}, "two columns": {Rename: map[string]string{"c": "d"}},
	} {
		_, err := r.Diff(t.Context(), history.Between{}, history.CompareOptions{Projection: p})
		wantError(t, err, history.ErrInvalid, words)
	}
}

func TestFiltersAndDetail(t *testing.T) {
	r := newRig(t, history.Options{})
	r.capture(askValues(grid("k,id,b,a p,1,x,5 p,2,y,6 p,3,y,6"), "k", "id"), askValues(grid("k,id,b,a p,1,z,5 p,2,y,7 p,3,y,8"), "k", "id"))
	c := r.diff(history.CompareOptions{Resolution: compare.Record, Columns: []string{"b"}, Detail: true})
	wantEqual(t, brief(t, c), "CHANGED p,1=CHANGED t=CHANGED")
	wantEqual(t, fmt.Sprint(c.Datasets[0].Columns, c.Counts[compare.Changed]), "[{a 2} {b 1}] 4")
	wantEqual(t, fmt.Sprint(listed(t, c)[1].Cells), "[{k SAME [p] [p]} {id SAME [1] [1]} {b CHANGED [x] [z]} {a SAME [5] [5]}]")
	wantEqual(t, r.drill("t", "p", "2"), "CHANGED a=CHANGED[6][7]")
	wantEqual(t, r.drill("t", "2", "p"), "UNAVAILABLE(SELECTION_UNAVAILABLE)")
	_, err := r.Drill(t.Context(), history.Artifact{Name: "t", Record: []string{"p"}}, history.Between{}, history.CompareOptions{})
	wantError(t, err, history.ErrInvalid, "the key is k, id")
	_, err = r.Diff(t.Context(), history.Between{}, history.CompareOptions{Columns: []string{"z"}})
	wantError(t, err, history.ErrInvalid, `no column "z"`)

	noError(t, c.Close())
	var last error
	for _, last = range c.Rows() {
	}
	wantError(t, last, history.ErrInvalid, "closed")
}
