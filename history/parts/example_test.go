package parts_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/parts"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/s3"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { _ = os.RemoveAll(dir) }()
	folder := filepath.Join(dir, "parts")

	request := history.Request{ID: "monday", Sources: []history.Source{
		{Name: "orders", Source: source.Table{Columns: []string{"id"}, Rows: [][]any{{1}, {2}}}},
		{Name: "users", Source: source.Table{Columns: []string{"id"}, Rows: [][]any{{7}}}},
	}}
	for i := 1; i <= 2; i++ { // each on a machine of its own
		check(parts.Write(ctx, filepath.Join(folder, fmt.Sprint(i, ".part")), s3.Config{}, "", func(w io.Writer) error {
			_, err := history.CapturePart(ctx, w, request, history.Part{Index: i, Count: 2}, history.Options{})
			return err
		}))
	}

	files, closeAll, err := parts.Open(ctx, []string{folder}, s3.Config{}, "")
	check(err)
	store, err := history.Open(filepath.Join(dir, "pwhist.db"), history.Options{})
	check(err)
	snapshot, err := store.Commit(ctx, files, history.CommitOptions{})
	check(err)
	check(closeAll())
	check(store.Close())
	fmt.Println(snapshot.ID(), snapshot.Rows, snapshot.Complete())
	// Output: monday 3 true
}
