package report_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/output"
	"github.com/pipewhy/pwhist/history/report"
	"github.com/pipewhy/pwhist/history/source"
)

func Example() {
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
	for price, day := range []string{"mon", "tue"} {
		orders := source.Table{Columns: []string{"id", "price"}, Key: []string{"id"}, Rows: [][]any{{1, price}}}
		if _, err := store.Capture(ctx, history.Request{ID: day, Sources: []history.Source{{Name: "orders", Source: orders}}}); err != nil {
			log.Fatal(err)
		}
	}

	page, err := report.Build(ctx, store, report.Options{})
	if err != nil {
		log.Fatal(err)
	}
	file := output.File{Path: filepath.Join(dir, "incident.html"), Kind: output.Report}
	err = file.Write(ctx, func(f *os.File) error { return page.Write(f) })
	fmt.Println(page.Summary(), err)
	// Output: CHANGED, mon -> tue <nil>
}
