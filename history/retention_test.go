package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

func TestRetention(t *testing.T) {
	r := newRig(t, history.Options{})
	for _, s := range [][3]string{
		{"a", "2019-12-31", "id 1"}, {"b", "2020-01-05", "id 2"}, {"c", "2020-01-06T09:00", "id 3"}, {"d", "2020-01-06T09:30", "id 4"},
		{"e", "2020-01-06T10:00", "id !"}, {"f", "2020-02-01", "id 5"}, {"g", "2020-02-02", "id !"},
	} {
		r.capture(dated(t, s[0], s[1], askValues(grid(s[2]), "id")))
	}
	kept := func(opts history.ForgetOptions) (ids string) {
		decisions, err := r.Forget(t.Context(), opts)
		noError(t, err)
		for _, d := range decisions {
			if len(d.Reasons) == 0 {
				t.Errorf("%s has no reason", d.ID)
			}
			if d.Action == history.Keep {
				ids += d.ID
			}
		}
		return ids
	}
	for policy, want := range map[history.Policy]string{
		{Last: 1}: "gf", {Last: 3}: "gfe", {Hourly: 4}: "gfed", {Daily: 3}: "gfd", {Weekly: 3}: "fdb",
		{Monthly: 2}: "fd", {Yearly: 9}: "fa", {Within: 27 * 24 * time.Hour}: "gfedc", {Last: 1, Yearly: 2}: "gfa",
	} {
		wantEqual(t, kept(history.ForgetOptions{Policy: policy, DryRun: true}), want)
	}
	for words, opts := range map[string]history.ForgetOptions{
		"empty": {}, "negative": {Policy: history.Policy{Last: -1}}, "not both": {Policy: history.Policy{Last: 1}, Snapshots: []history.Ref{"a"}},
		"thinned": {Snapshots: []history.Ref{"a"}, ThinTo: compare.Value},
	} {
		_, err := r.Forget(t.Context(), opts)
		wantError(t, err, history.ErrInvalid, words)
	}
	_, err := r.Forget(t.Context(), history.ForgetOptions{Snapshots: []history.Ref{"a", "z"}})
	wantError(t, err, history.ErrNotFound, `"z"`)

	_, err = r.Pin(t.Context(), history.Scope{}, true, "a")
	noError(t, err)
	wantEqual(t, kept(history.ForgetOptions{Snapshots: []history.Ref{"a", "b", "b"}}), "a")
	wantEqual(t, kept(history.ForgetOptions{Policy: history.Policy{Last: 2}, ThinTo: compare.Dataset}), "gfa")
	drill := func(before history.Ref) string {
		return brief(t, r.keep(r.Drill(t.Context(), history.Artifact{Name: "t"}, history.Between{Before: before, After: "f"}, byRecord)))
	}
	wantEqual(t, drill("c"), "UNAVAILABLE(RESOLUTION_UNAVAILABLE)")

	r.capture(dated(t, "typo", "2202-02-03", askValues(grid("id 6"), "id")))
	wantEqual(t, kept(history.ForgetOptions{Policy: history.Policy{Within: 48 * time.Hour}}), "typogfa")
	_, err = r.Compact(t.Context())
	noError(t, err)
	r.wantSound()
	wantEqual(t, drill("a"), "CHANGED 1=REMOVED 5=ADDED")

	backup := r.path + ".copy"
	noError(t, r.Backup(t.Context(), backup))
	log, err := rigAt(t, backup, history.Options{}).Log(t.Context(), history.Scope{})
	noError(t, err)
	wantEqual(t, fmt.Sprint(len(log), log[0].ID(), log[3].Pinned), "4typotrue")
}
