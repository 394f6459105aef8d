package history_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/lineage"
	tests "github.com/pipewhy/pwhist/tests/expect"
)

// linked is a request for a shelf named t, whose table b is built from the given input.
func linked(id, input string, s shelf) history.Request {
	q := withID(id, ask(s, "id"))
	q.Lineage.Upstream = map[string][]string{"t/b": {input}}
	return q
}

func (r *rig) edges(ref history.Ref) string {
	r.t.Helper()
	var edges []string
	for _, e := range tests.Must(r.Why(r.t.Context(), "", history.WhyOptions{At: ref})).Lineage.Edges {
		edges = append(edges, e.From.Name+">"+e.To.Name)
	}
	return strings.Join(edges, " ")
}

func TestEachSnapshotKeepsItsLineage(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	tables := shelve("a", "id 1", "b", "id 1", "c", "id 1")
	r.capture(linked("1", "a", tables), linked("2", "a", tables), linked("3", "c", tables))
	tests.Must(r.Commit(t.Context(), cutParts(t, linked("4", "a", tables), 2), history.CommitOptions{}))

	// A retry is recognised whatever its lineage, and reads none of it.
	retry := linked("3", "a", tables)
	retry.Lineage.DBT = "gone.json"
	wantEqual(t, r.capture(retry).Existed, true)

	tests.Must(r.Forget(t.Context(), history.ForgetOptions{Snapshots: []history.Ref{"1"}}))
	tests.Must(r.Forget(t.Context(), history.ForgetOptions{Snapshots: []history.Ref{"3"}, ThinTo: compare.Dataset}))
	tests.Must(r.Compact(t.Context()))
	r.wantSound()
	wantEqual(t, r.edges("2")+", "+r.edges("3")+", "+r.edges("4"), "t/a>t/b, t/c>t/b, t/a>t/b")
}

func TestUnchangedLineageIsStoredOnce(t *testing.T) {
	t.Parallel()
	var relations []lineage.Relation
	for i := range 2000 {
		relations = append(relations, lineage.Relation{Name: fmt.Sprint("model", i), Code: map[string]string{"m": fmt.Sprintf("%x", uint64(i)*0x9e3779b97f4a7c15)}})
	}
	sizeWith := func(nights int) int64 {
		r := newRig(t, history.Options{})
		q := ask(grid("id 1"))
		q.Lineage.Relations = relations
		for range nights {
			r.capture(q)
		}
		return tests.Must(r.Compact(t.Context())).After
	}
	// The graph takes some 20 KiB.
	if growth := sizeWith(21) - sizeWith(1); growth > 64<<10 {
		t.Errorf("twenty more nights take %d bytes", growth)
	}
}

func TestMistakesInLineage(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	tables := shelve("a", "id 1", "b", "id 1")
	_, err := r.Capture(t.Context(), linked("1", "t/aa", tables))
	wantError(t, err, history.ErrInvalid, `t/b has the upstream "t/aa", which is no dataset`)

	q := linked("1", "a", tables)
	q.Lineage.Upstream["t/a"] = []string{"b"}
	_, err = r.Capture(t.Context(), q)
	wantError(t, err, history.ErrInvalid, "upstream makes a cycle: t/a -> t/b -> t/a")

	q.Lineage = lineage.Config{OpenLineage: "gone.jsonl"}
	_, err = r.Capture(t.Context(), q)
	wantError(t, err, history.ErrInvalid, "read the OpenLineage events: open gone.jsonl")

	// An input that vanishes, or that another job has yet to capture, costs no snapshot.
	r.capture(linked("1", "a", tables))
	notes := r.capture(linked("2", "a", shelve("b", "id 1"))).Notes
	wantEqual(t, fmt.Sprint(notes), `[lineage: t/b has the upstream "a", which is no dataset; there are t/b]`)
	notes = r.capture(linked("3", "raw:orders", tables)).Notes
	wantEqual(t, fmt.Sprint(notes), "[lineage: the upstream raw:orders has not been captured yet]")

	q = withID("4", ask(tables, "id"))
	q.Lineage.Relations = []lineage.Relation{{Name: "a", Inputs: []string{"b"}}, {Name: "b", Inputs: []string{"a", "dw.c"}}, {Name: "dw.c"}}
	wantEqual(t, fmt.Sprint(r.capture(q).Notes), "[lineage: no dataset matches dw.c lineage: there is a cycle: t/a -> t/b -> t/a]")
}
