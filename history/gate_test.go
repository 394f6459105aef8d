package history_test

import (
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

func TestGates(t *testing.T) {
	const pass, fail, doubt = history.Pass, history.Fail, history.CannotTell
	// From four rows, one changes, one goes and two come.
	const old, now = "id,v 1,a 2,b 3,c 4,d", "id,v 1,z 2,b 3,c 5,e 6,f"
	within := func(b history.Budget) history.Gate { return history.Gate{Budget: &b} }
	one := func(rows string) history.Request { return ask(shelve("x", rows, "y", old), "id") }
	generous, stale := within(history.Budget{Total: "1000"}), history.Gate{ExpectChange: true}
	for _, c := range []struct {
		name          string
		before, after history.Request
		gate          history.Gate
		want          history.Outcome
	}{
		{"same", one(old), one(old), history.Gate{}, pass},
		{"changed", one(old), one(now), history.Gate{}, fail},
		{"unknown", one(old), one(old + " !"), history.Gate{}, doubt},
		{"incomparable", one(old), one("id,w 1,a"), history.Gate{}, doubt},
		{"changed beside unknown", one(old), ask(shelve("x", now, "y", ""), "id"), history.Gate{}, fail},
		{"at every limit", one(old), one(now), within(history.Budget{Changed: "1", Added: "2", Removed: "1"}), pass},
		{"over one", one(old), one(now), within(history.Budget{Changed: "1", Added: "1", Removed: "1"}), fail},
		{"unset limits are zero", one(old), one(now), within(history.Budget{Changed: "9", Added: "9"}), fail},
		{"unless there is a total", one(old), one(now), within(history.Budget{Total: "4"}), pass},
		{"over the total", one(old), one(now), within(history.Budget{Total: "3", Added: "9"}), fail},
		{"a limit beside the total", one(old), one(now), within(history.Budget{Total: "9", Removed: "0"}), fail},
		{"percent of the rows before", one(old), one(now), within(history.Budget{Changed: "25%", Added: "50%", Removed: "025.%"}), pass},
		{"of that dataset alone", one(old), one(now), within(history.Budget{Total: "99.999%"}), fail},
		{"percent of none", one("id,v"), one(now), within(history.Budget{Added: "100%"}), fail},
		{"each dataset has the budget", one(old), ask(shelve("x", now, "y", now), "id"), within(history.Budget{Total: "4"}), pass},
		{"repeated rows all count", one(old), one(old + " 7,a 7,a 7,a"), within(history.Budget{Added: "2"}), fail},
		{"a dropped table counts", one(old), ask(shelve("y", old), "id"), within(history.Budget{Removed: "3"}), fail},
		{"no records were retained", ask(grid(old)), ask(grid(now)), generous, fail},
		{"on one side", ask(grid(old)), ask(grid(now), "id"), generous, fail},
		{"another key", ask(grid(old), "v"), ask(grid(now), "id"), generous, fail},
		{"within budget beside an unreadable table", one(old), ask(shelve("x", now, "y", ""), "id"), generous, doubt},
		{"beside an altered one", one(old), ask(shelve("x", now, "y", "id 1"), "id"), generous, doubt},
		{"in an incomplete listing", one(old), ask(shelve("x", now, "y", old).cutShort(), "id"), generous, doubt},
		{"read in part", one(old), one(now + " !"), generous, doubt},
		{"with rows that moved", inOrder(one(old)), inOrder(one("id,v 2,b 3,c")), generous, doubt},
		{"stale", one(old), one(old), stale, fail},
		{"fresh", one(old), one(now), stale, pass},
		{"perhaps fresh", one(old), one(old + " !"), stale, doubt},
		{"fresh beside unknown", one(old), ask(shelve("x", now, "y", ""), "id"), stale, doubt},
		{"fresh but over budget", one(old), one(now), history.Gate{ExpectChange: true, Budget: &history.Budget{Total: "1"}}, fail},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, imported := newRig(t, history.Options{}), newRig(t, history.Options{})
			for _, q := range []history.Request{c.before, c.after} {
				_, err := imported.Import(t.Context(), r.export(r.capture(q).ID()), history.ImportOptions{})
				noError(t, err)
			}
			for level := compare.Dataset; level <= compare.Value; level++ {
				opts := history.CompareOptions{Resolution: level, Gate: c.gate}
				wantEqual(t, r.diff(opts).Outcome, c.want)
				wantEqual(t, imported.diff(opts).Outcome, c.want)
				opts.Statuses = []compare.Status{compare.Same} // a filter hides nothing from the gate
				wantEqual(t, r.diff(opts).Outcome, c.want)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	r := newRig(t, history.Options{})
	check := func(id, when, rows string, opts history.CheckOptions) string {
		t.Helper()
		c, err := r.Check(t.Context(), dated(t, id, when, ask(grid(rows), "id")), opts)
		noError(t, err)
		defer func() { noError(t, c.Close()) }()
		if c.Comparison == nil {
			return c.Outcome.String()
		}
		return c.Outcome.String() + " against " + c.Comparison.Before.ID()
	}
	var plain history.CheckOptions
	first, lastComplete := history.CheckOptions{AllowFirst: true}, history.CheckOptions{Against: history.LastComplete}
	for _, limit := range []history.Limit{"-1", "1.5", "1e3", "%", "ten"} {
		opts := history.CheckOptions{CompareOptions: history.CompareOptions{Gate: history.Gate{Budget: &history.Budget{Added: limit}}}}
		_, err := r.Check(t.Context(), ask(untouchable{t}), opts)
		wantError(t, err, history.ErrInvalid, "not a limit")
	}
	r.wantNoFile()

	wantEqual(t, check("a", "2020-01-02", "id 1", plain), "CANNOT_TELL")
	wantEqual(t, check("a", "2020-01-02", "id 1", first), "PASS")
	wantEqual(t, check("earliest", "2020-01-01", "id !", first), "CANNOT_TELL")
	wantEqual(t, check("b", "2020-01-04", "id 1 !", first), "CANNOT_TELL against a")
	wantEqual(t, check("c", "2020-01-05", "id 1", plain), "CANNOT_TELL against b")
	wantEqual(t, check("c", "2020-01-05", "id 1", lastComplete), "PASS against a")
	wantEqual(t, check("backfill", "2020-01-03", "id 2", plain), "FAIL against a")
	wantEqual(t, check("c", "2020-01-05", "id 1", lastComplete), "PASS against a") // as it was the first time
	wantEqual(t, check("d", "2020-01-06", "id 1", history.CheckOptions{Against: "backfill"}), "FAIL against backfill")

	_, err := r.Check(t.Context(), ask(untouchable{t}), history.CheckOptions{Against: "lost", AllowFirst: true})
	wantError(t, err, history.ErrNotFound, "lost")
	_, err = r.Check(t.Context(), withID("d", ask(untouchable{t}, "id")), history.CheckOptions{Against: "d"})
	wantError(t, err, history.ErrInvalid, "its own baseline")
}

// Another producer's hierarchy can hold changes that no dataset's records count.
func TestBudgetCoversAnyImportedHierarchy(t *testing.T) {
	source := newRig(t, history.Options{})
	before := source.export(source.capture(ask(shelve("x", "id,v 1,a", "y", "id,v 1,a 2,a"), "id")).ID())
	after := source.export(source.capture(ask(shelve("x", "id,v 1,b", "y", "id,v 1,b 2,b"), "id")).ID())
	container, y := before.ArtifactID[0], before.ArtifactID[2]
	outcome := func(total history.Limit, reshape func(*compare.Document)) history.Outcome {
		r := newRig(t, history.Options{})
		for _, doc := range []compare.Document{*before, *after} {
			doc.Tables, doc.Level, doc.ParentID = nil, slices.Clone(doc.Level), slices.Clone(doc.ParentID)
			reshape(&doc)
			_, err := r.Import(t.Context(), &doc, history.ImportOptions{})
			noError(t, err)
		}
		opts := history.CompareOptions{Resolution: compare.Record, Gate: history.Gate{Budget: &history.Budget{Total: total}}}
		return r.keep(r.Drill(t.Context(), history.Artifact{Name: "t"}, history.Between{}, opts)).Outcome
	}
	wantEqual(t, outcome("2", func(*compare.Document) {}), history.Pass)
	wantEqual(t, outcome("1", func(doc *compare.Document) { doc.ParentID[2] = doc.ArtifactID[1] }), history.Fail)
	wantEqual(t, outcome("1", func(doc *compare.Document) {
		doc.ParentID[slices.Index(doc.ParentID, y)] = container
	}), history.CannotTell)
}

func TestOutcomeAsText(t *testing.T) {
	for _, want := range []history.Outcome{history.CannotTell, history.Pass, history.Fail} {
		var got history.Outcome
		text, err := want.MarshalText()
		noError(t, err)
		noError(t, got.UnmarshalText(text))
		wantEqual(t, got, want)
	}
	wantError(t, new(history.Outcome).UnmarshalText([]byte("FINE")), history.ErrInvalid, "FINE")
}
