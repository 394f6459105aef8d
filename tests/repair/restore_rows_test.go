package repair

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/rowfile"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/tests/expect"
)

// TestRowsComeBackThroughManyDeltas holds the slices of a version to a plain map,
// with deltas that are scattered, that fill a gap and that grow past the base.
func TestRowsComeBackThroughManyDeltas(t *testing.T) {
	t.Parallel()
	for _, ordered := range []bool{false, true} {
		store := newStore(t, history.Options{Memory: 1 << 20})
		var versions [][][]any
		for day := range 3 {
			var rows [][]any
			for id := range 30_000 + 5_000*day {
				inGap := id > 1_000 && id < 7_000 && day < 2
				if !inGap && (id+day)%97 != 0 {
					rows = append(rows, []any{fmt.Sprint("order-", id%1000, "-", max(id%211/210*day, 0)), id})
				}
			}
			if ordered {
				slices.Reverse(rows)
			}
			table := source.Table{Columns: []string{"name", "id"}, Key: []string{"id"}, Rows: rows}
			q := history.Request{ID: fmt.Sprint(day), Sources: []history.Source{{Name: "t", Source: table}}, Ordered: ordered, Rules: history.Rules{KeepValues: true}}
			_, err := store.Capture(t.Context(), q)
			expect.NoError(t, err)
			versions = append(versions, rows)
		}
		for day, want := range versions {
			wantRows(t, store, history.Ref(fmt.Sprint(day)), want)
		}
	}
}

func wantRows(t *testing.T, store *history.Store, snapshot history.Ref, want [][]any) {
	t.Helper()
	restored, err := store.Restore(t.Context(), "t", history.RestoreOptions{Snapshot: snapshot})
	expect.NoError(t, err)
	defer func() { expect.NoError(t, restored.Close()) }()
	n := 0
	for row, err := range restored.Rows() {
		expect.NoError(t, err)
		if n == len(want) || row[0].String() != want[n][0] || row[1].String() != fmt.Sprint(want[n][1]) {
			t.Fatalf("row %d of snapshot %s is %v", n, snapshot, row)
		}
		n++
	}
	if n != len(want) || restored.Availability != compare.Available {
		t.Errorf("snapshot %s gives %d rows of %d", snapshot, n, len(want))
	}
}

func TestARowThatWouldNotFitIsRefusedByName(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "pwhist.db")
	roomy := expect.Must(history.Open(path, history.Options{}))
	for id, text := range []string{strings.Repeat("long", 3<<20), "short"} {
		table := source.Table{Columns: []string{"id", "text"}, Key: []string{"id"}, Rows: [][]any{{1, text}}}
		q := history.Request{ID: fmt.Sprint(id), Sources: []history.Source{{Name: "t", Source: table}}, Rules: history.Rules{KeepValues: true}}
		expect.Must(roomy.Capture(t.Context(), q))
	}
	restored := expect.Must(roomy.Restore(t.Context(), "t", history.RestoreOptions{Snapshot: "0"}))
	_, err := rowfile.Write(t.Context(), new(strings.Builder), restored, rowfile.Options{Format: rowfile.Parquet, Memory: 64 << 20})
	expect.Equal(t, errors.Is(err, history.ErrMemory), true)
	expect.NoError(t, errors.Join(restored.Close(), roomy.Close()))

	tight := expect.Must(history.Open(path, history.Options{Memory: 64 << 20}))
	_, err = tight.Restore(t.Context(), "t", history.RestoreOptions{Snapshot: "0"})
	expect.Equal(t, errors.Is(err, history.ErrMemory), true)
	_, err = tight.Patch(t.Context(), "t", history.PatchOptions{From: "1", To: "0", Dialect: history.Postgres})
	expect.Equal(t, errors.Is(err, history.ErrMemory), true)
	expect.NoError(t, tight.Close())
}
