package history_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// dated gives a request an ID and a time.
func dated(t *testing.T, id, when string, q history.Request) history.Request {
	var err error
	q.Time, err = history.ParseTime(when, false)
	noError(t, err)
	return withID(id, q)
}

func TestRefs(t *testing.T) {
	r, whole := newRig(t, history.Options{}), ask(grid("id 1"))
	r.capture(dated(t, "a", "2020-03-01T10:00", whole), dated(t, "c", "2020-03-03", whole),
		dated(t, "d", "2020-03-03", ask(grid("id !"))), dated(t, "backfill", "2020-03-02T23:59:59Z", whole))
	for ref, want := range map[history.Ref]string{
		"a": "a", "latest": "d", "latest~0": "d", "latest~2": "backfill", "last-complete": "c",
		"@2020-03-01": "a", "@2020-03-02": "backfill", "@2020-03-01T10:00:00Z": "a", "@2020-03-03T01:00+02:00": "a",
	} {
		snap, err := r.Show(t.Context(), history.Scope{}, ref)
		noError(t, err)
		wantEqual(t, string(ref)+" "+snap.ID(), string(ref)+" "+want)
	}
	for ref, kind := range map[history.Ref]error{
		"z": history.ErrNotFound, "latest~4": history.ErrNotFound, "@2020-02-29": history.ErrNotFound,
		"latest~-1": history.ErrInvalid, "latest~": history.ErrInvalid, "@noon": history.ErrInvalid, "@": history.ErrInvalid,
	} {
		_, err := r.Show(t.Context(), history.Scope{}, ref)
		wantError(t, err, kind, "")
	}
	for between, want := range map[history.Between]string{{}: "c d", {Before: "a"}: "a d", {Before: "d", After: "a"}: "d a"} {
		c := r.keep(r.Diff(t.Context(), between, history.CompareOptions{}))
		wantEqual(t, c.Before.ID()+" "+c.After.ID(), want)
	}
	_, err := r.Diff(t.Context(), history.Between{After: "c"}, history.CompareOptions{})
	wantError(t, err, history.ErrInvalid, "name the snapshot")
}

func TestScopes(t *testing.T) {
	r := newRig(t, history.Options{})
	wide, narrow, other := shelve("x", "id 1", "y", "id 1"), shelve("x", "id 1"), ask(grid("id 1"), "id")
	narrow.selection, other.Sources[0].Name = []string{"include=x"}, "u"
	r.capture(withID("wide", ask(wide)))
	_, err := r.Diff(t.Context(), history.Between{}, history.CompareOptions{})
	wantError(t, err, history.ErrNotFound, "only one snapshot")
	wantEqual(t, len(r.capture(withID("narrow", ask(narrow))).OtherScopes), 1)
	wantEqual(t, len(r.capture(other, other).OtherScopes), 0)
	other.Namespace = "elsewhere"
	r.capture(withID("far", other))

	for after, want := range map[history.Ref]compare.Reason{"narrow": compare.ReasonScopeMismatch, "far": compare.ReasonNamespaceMismatch} {
		c := r.keep(r.Diff(t.Context(), history.Between{Before: "wide", After: after}, byRecord))
		wantEqual(t, fmt.Sprint(brief(t, c), " ", c.Reason), fmt.Sprint("INCOMPARABLE ", want))
	}
	for scope, want := range map[history.Scope]int{{}: 3, {Name: "t"}: 2} {
		_, err = r.Diff(t.Context(), history.Between{Scope: scope}, history.CompareOptions{})
		if several := new(history.ScopeError); !errors.As(err, &several) || len(several.Candidates) != want {
			t.Errorf("%v: got %v, want %d candidates", scope, err, want)
		}
	}
	wantEqual(t, r.drill("u"), "SAME") // only one scope has it
	_, err = r.Log(t.Context(), history.Scope{Name: "v"})
	wantError(t, err, history.ErrNotFound, "in elsewhere")
}
