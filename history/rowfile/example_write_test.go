package rowfile_test

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/rowfile"
	"github.com/pipewhy/pwhist/history/source"
)

func ExampleWrite() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := history.Open(filepath.Join(dir, "pwhist.db"), history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	orders := source.Table{Columns: []string{"id", "status"}, Key: []string{"id"}, Rows: [][]any{{1, "paid"}, {2, nil}}}
	q := history.Request{Sources: []history.Source{{Name: "orders", Source: orders}}, Rules: history.Rules{KeepValues: true}}
	if _, err := store.Capture(ctx, q); err != nil {
		log.Fatal(err)
	}

	restored, err := store.Restore(ctx, "orders", history.RestoreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer restored.Close()
	if _, err := rowfile.Write(ctx, os.Stdout, restored, rowfile.Options{Format: rowfile.JSONL}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1,"status":"paid"}
	// {"id":2,"status":null}
}
