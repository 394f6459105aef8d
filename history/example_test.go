package history_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
)

func openExample() (store *history.Store, remove func()) {
	dir, err := os.MkdirTemp("", "pwhist")
	if err == nil {
		store, err = history.Open(filepath.Join(dir, "pwhist.db"), history.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
	return store, func() { _, _ = store.Close(), os.RemoveAll(dir) }
}

func orderRequest(rows ...[]any) history.Request {
	return history.Request{
		Sources: []history.Source{{Name: "orders", Source: source.Table{Columns: []string{"id", "status"}, Rows: rows}}},
		Rules:   history.Rules{Key: []string{"id"}, KeepValues: true},
	}
}

func Example() {
	ctx := context.Background()
	store, remove := openExample()
	defer remove()

	monday := orderRequest([]any{1, "open"}, []any{2, "open"})
	tuesday := orderRequest([]any{1, "paid"}, []any{3, "open"})
	for _, request := range []history.Request{monday, tuesday} {
		if _, err := store.Capture(ctx, request); err != nil {
			panic(err)
		}
	}
	changes, err := store.Drill(ctx, history.Artifact{Name: "orders"}, history.Between{}, history.CompareOptions{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = changes.Close() }()
	for row, err := range changes.Rows() {
		if err != nil {
			panic(err)
		}
		fmt.Println(row.Key, row.Status)
	}
	// Output:
	// 1 CHANGED
	// 2 REMOVED
	// 3 ADDED
}

func ExampleStore_Check() {
	store, remove := openExample()
	defer remove()

	opts := history.CheckOptions{AllowFirst: true}
	opts.Gate.Budget = &history.Budget{Added: "1"}
	for _, request := range []history.Request{
		orderRequest([]any{1, "open"}),
		orderRequest([]any{1, "open"}, []any{2, "open"}),
		orderRequest([]any{2, "open"}),
		orderRequest([]any{2, "open"}, []any{"a row that is cut short"}),
	} {
		checked, err := store.Check(context.Background(), request, opts)
		if err != nil {
			panic(err)
		}
		fmt.Println(checked.Outcome)
		_ = checked.Close()
	}
	// Output:
	// PASS
	// PASS
	// FAIL
	// CANNOT_TELL
}

func ExampleCompare() {
	opts := history.CompareOptions{Resolution: compare.Value}
	changes, err := history.Compare(context.Background(), orderRequest([]any{1, "open"}), orderRequest([]any{1, "paid"}), opts, history.Options{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = changes.Close() }()
	for row, err := range changes.Rows() {
		if err != nil {
			panic(err)
		}
		if row.Level == compare.Value {
			fmt.Println(row.Key, row.Label, row.Before.Values, "->", row.After.Values)
		}
	}
	// Output: 1 status [open] -> [paid]
}

func ExampleCapturePart() {
	ctx, request := context.Background(), orderRequest([]any{1, "open"}, []any{2, "paid"})
	request.ID = "nightly-17"

	// Each part can be made on a machine of its own, which needs no store.
	var parts []history.PartFile
	for i := 1; i <= 2; i++ {
		var data bytes.Buffer
		if _, err := history.CapturePart(ctx, &data, request, history.Part{Index: i, Count: 2}, history.Options{}); err != nil {
			panic(err)
		}
		parts = append(parts, history.PartFile{Name: fmt.Sprint("part-", i), Data: bytes.NewReader(data.Bytes()), Size: int64(data.Len())})
	}

	store, remove := openExample()
	defer remove()
	snapshot, err := store.Commit(ctx, parts, history.CommitOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(snapshot.ID(), snapshot.Rows, snapshot.Complete())
	// Output: nightly-17 2 true
}
