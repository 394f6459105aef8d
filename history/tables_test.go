package history_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

func TestEachDatasetIsItsOwnComparison(t *testing.T) {
	const ab, a = "id,v 1,a 2,b", "id,v 1,a"
	const unlisted = "UNKNOWN(DISCOVERY_INCOMPLETE)"
	for _, c := range []struct {
		name          string
		before, after shelf
		diff, x, y    string
	}{
		{"an altered table blinds no other", shelve("x", ab, "y", ab), shelve("x", "id,w 1,a", "y", ab),
			"INCOMPARABLE t/x=INCOMPARABLE(SCHEMA_MISMATCH) t=INCOMPARABLE(CHILD_INCOMPARABLE)",
			"INCOMPARABLE 1=INCOMPARABLE(SCHEMA_MISMATCH) 2=INCOMPARABLE(SCHEMA_MISMATCH)", "SAME"},
		{"nor does an unreadable one", shelve("x", a, "y", ab), shelve("x", "", "y", a),
			"CHANGED t/x=UNKNOWN(READ_ERROR) t/y=CHANGED t=CHANGED", "UNKNOWN 1=" + unlisted, "CHANGED 2=REMOVED"},
		{"a drill leaves out the failures of others", shelve("x", a, "y", a), shelve("x", "", "y", a),
			"UNKNOWN t/x=UNKNOWN(READ_ERROR) t=UNKNOWN(CHILD_UNKNOWN)", "UNKNOWN 1=" + unlisted, "SAME"},
		{"records that were seen count", shelve("x", ab, "y", ab), shelve("x", "id,v 1,z !", "y", a+" !"),
			"UNKNOWN t/x=UNKNOWN(PARTIAL_READ) t/y=UNKNOWN(PARTIAL_READ) t=UNKNOWN(CHILD_UNKNOWN)", "CHANGED 1=CHANGED 2=" + unlisted, "UNKNOWN 2=" + unlisted},
		{"unless a key repeats, or did", shelve("x", a+" 1,b", "y", a), shelve("x", a+" !", "y", a+" 1,b !"),
			"UNKNOWN t/x=UNKNOWN(PARTIAL_READ) t/y=UNKNOWN(PARTIAL_READ) t=UNKNOWN(CHILD_UNKNOWN)", "UNKNOWN 1=UNKNOWN(PARTIAL_READ)", "UNKNOWN 1=UNKNOWN(PARTIAL_READ)"},
		{"a complete listing", shelve("x", a, "y", a), shelve("y", a), "CHANGED t/x=REMOVED t=CHANGED", "CHANGED 1=REMOVED", "SAME"},
		{"an incomplete one, whose failure is everyone's", shelve("x", a, "y", a), shelve("y", a).cutShort(),
			"UNKNOWN t/x=" + unlisted + " t=" + unlisted, "UNKNOWN 1=" + unlisted, "UNKNOWN"},
		{"a new table read in part", shelve("y", a, "z", a), shelve("x", a+" !", "y", a, "z", a),
			"UNKNOWN t/x=" + unlisted + " t=UNKNOWN(CHILD_UNKNOWN)", "UNKNOWN 1=" + unlisted, "SAME"},
		{"on neither side", shelve("y", a), shelve("y", a), "SAME", "UNAVAILABLE(SELECTION_UNAVAILABLE)", "SAME"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, history.Options{})
			before, after := ask(c.before, "id"), ask(c.after, "id")
			r.capture(before, after)
			wantEqual(t, brief(t, r.diff(history.CompareOptions{})), c.diff)
			wantEqual(t, r.drill("t/x"), c.x)
			wantEqual(t, r.drill("y"), c.y)
			wantEqual(t, brief(t, r.keep(history.Compare(t.Context(), before, after, byRecord, history.Options{}))), brief(t, r.diff(byRecord)))
		})
	}
}

func TestDatasetsHaveTheirOwnKeyAndResolution(t *testing.T) {
	r := newRig(t, history.Options{})
	keyed := func(key string) history.Request {
		q := ask(shelve("x", "id,v 1,a", "bare", "n 1", "broken", ""))
		q.Datasets = []history.DatasetRules{{Match: "t/x", Rules: history.Rules{Key: []string{key}, KeepValues: true}}}
		return q
	}
	c := r.capture(keyed("id"), keyed("v")).Context
	wantEqual(t, fmt.Sprint(c.Retained, c.DiscoveryComplete, c.Failures), "value false [t/broken: permission denied]")
	wantEqual(t, r.drill("bare"), "UNAVAILABLE(RESOLUTION_UNAVAILABLE)")
	wantEqual(t, r.drill("x"), "INCOMPARABLE 1=INCOMPARABLE(SCHEMA_MISMATCH) a=INCOMPARABLE(SCHEMA_MISMATCH)")
	x := r.diff(history.CompareOptions{}).Datasets[2]
	wantEqual(t, fmt.Sprint(x.Label, " ", x.Status, x.Cause), "t/x SAME key")
}

func TestOneUnreadableTableOfFifty(t *testing.T) {
	r := newRig(t, history.Options{})
	var tables []string
	for i := range 50 {
		tables = append(tables, fmt.Sprint("t", i), "id 1")
	}
	r.capture(ask(shelve(tables...), "id"))
	tables[15] = ""
	r.capture(ask(shelve(tables...), "id"))
	wantEqual(t, r.diff(history.CompareOptions{}).Counts, history.Counts{compare.Same: 49, compare.Unknown: 2})
}

func TestKeyThatComesBackHasItsID(t *testing.T) {
	r := newRig(t, history.Options{})
	var ids []uint64
	for _, rows := range []string{"id,v 1,a 2,b", "id,v 1,a", "id,w 3,c", "id,w 2,d"} {
		for id, label := range r.export(r.capture(ask(grid(rows), "id")).ID()).Labels {
			if label == "2" {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) != 2 || ids[0] != ids[1] {
		t.Errorf("key 2 had IDs %v", ids)
	}
}

// Every state of a snapshot is worked out again from single contributions.
func TestStatesAreSumsOfContributions(t *testing.T) {
	rows := [][]string{{"1", "a"}, {"2", string(slices.Repeat([]byte("long"), 90))}, {"3", ""}, {"3", "again"}}
	for _, backend := range []string{"portable", "avx2", "avx512", "neon", "cuda"} {
		if b, err := accel.Open(backend); err != nil {
			t.Logf("%s is not tried: %v", backend, err)
			continue
		} else {
			noError(t, b.Close())
		}
		for variant := range 4 {
			ordered, text := variant >= 2, "id,v"
			rows := rows[:len(rows)-variant/2]
			for _, row := range rows {
				text += " " + row[0] + "," + row[1]
			}
			q := ask(grid(text), "id")
			q.Ordered, q.Rules.Resolution, q.Rules.KeepValues = ordered, compare.Value, variant%2 == 0
			r := newRig(t, history.Options{Accel: backend})
			snap := r.capture(q)
			context, err := fingerprint.NewContext(record.Strict, snap.Datasets[0].SchemaID, snap.Context.Mode)
			noError(t, err)
			want := contributions(t, context, rows)
			doc := r.export(snap.ID())
			wantEqual(t, len(doc.ArtifactID), len(want))
			for i, id := range doc.ArtifactID {
				name := doc.Labels[doc.ParentID[i]] + "/" + doc.Labels[id]
				if got := [8]uint64(doc.FingerprintWords[doc.FingerprintOffset[i]:]); got != want[name].Words() {
					t.Errorf("%s, variant %d: %s has state %v, want %v", backend, variant, name, got, want[name].Words())
				}
			}
		}
	}
}

func contributions(t *testing.T, context *fingerprint.Context, rows [][]string) map[string]fingerprint.State {
	states := map[string]fingerprint.State{}
	for i, row := range rows {
		position := uint64(fingerprint.NoStart)
		if context.Mode() == fingerprint.Ordered {
			position = uint64(i)
		}
		add := func(name string, words []uint64) {
			state, err := context.Contribution(position, words)
			if have, ok := states[name]; ok && err == nil {
				state, err = have.Merge(state)
			}
			noError(t, err)
			states[name] = state
		}
		values := []record.Value{{Tag: record.Text, Data: []byte(row[0])}, {Tag: record.Text, Data: []byte(row[1])}}
		words, err := record.Words(record.Strict, values)
		noError(t, err)
		add("/t", words)
		add("t/"+row[0], words)
		for field, column := range []string{"id", "v"} {
			words, err := record.Words(record.Strict, values[field:field+1])
			noError(t, err)
			words[1] |= uint64(field) << 40
			add(row[0]+"/"+column, words)
		}
	}
	return states
}
