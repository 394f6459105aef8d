// Command scheduler uses the library in each way that an embedder can.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/sqldb"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx := context.Background()
	store := must(history.Open(filepath.Join(os.Args[1], "pwhist.db"), history.Options{}))
	defer store.Close()
	db := must(sql.Open("sqlite", filepath.Join(os.Args[1], "shop.db")))
	defer db.Close()

	must(db.Exec("CREATE TABLE orders (id INTEGER, status TEXT); INSERT INTO orders VALUES (1, 'open'), (2, 'open')"))
	task(ctx, store, "first run", db, [][]any{{"EUR", 1.1}})
	must(db.Exec("UPDATE orders SET status = 'paid' WHERE id = 1"))
	task(ctx, store, "second run", db, [][]any{{"EUR", 1.2}})
	ownSource(ctx, store)
	ownColumns(ctx, store)
}

// task captures a query and rows in memory, and walks what changed since its last run.
func task(ctx context.Context, store *history.Store, run string, db *sql.DB, rates [][]any) {
	checked := must(store.Check(ctx, history.Request{
		ID: run,
		Sources: []history.Source{
			{Name: "orders", Source: sqldb.Query(db, "SELECT id, status FROM orders")},
			{Name: "rates", Source: source.Table{Columns: []string{"id", "rate"}, Rows: rates}},
		},
		Rules: history.Rules{Key: []string{"id"}, KeepValues: true},
	}, history.CheckOptions{AllowFirst: true, CompareOptions: history.CompareOptions{Resolution: compare.Value}}))
	defer checked.Close()
	fmt.Printf("%s: %s\n", run, checked.Outcome)
	if checked.Comparison == nil {
		return
	}
	for row, err := range checked.Comparison.Rows() {
		if must(row, err).Level == compare.Value {
			fmt.Printf("%s %s %s: %v -> %v\n", row.Dataset, row.Key, row.Label, row.Before.Values, row.After.Values)
		}
	}
}
