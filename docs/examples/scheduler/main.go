// Command scheduler watches a CSV file from within a Go process. At each tick it
// captures the file, holds it to a budget of changes, and forgets old snapshots.
//
//	go run ./docs/examples/scheduler -every 10s -key id orders.csv
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
)

func main() {
	path := flag.String("store", "pwhist.db", "the store's file")
	key := flag.String("key", "id", "the column that identifies a row")
	every := flag.Duration("every", time.Hour, "the time between runs")
	flag.Parse()
	if flag.NArg() != 1 || *every <= 0 {
		log.Fatal("usage: scheduler [-store FILE] [-key COLUMN] [-every DURATION] FILE.csv")
	}
	store, err := history.Open(*path, history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	w := watcher{store: store, file: flag.Arg(0), key: *key, out: os.Stdout}
	for at, ticks := time.Now(), time.Tick(*every); ctx.Err() == nil; {
		if err := w.run(ctx, at.Truncate(*every)); err != nil {
			log.Print(err) // the next tick tries again
		}
		select {
		case at = <-ticks:
		case <-ctx.Done():
		}
	}
}

type watcher struct {
	store     *history.Store
	file, key string
	out       io.Writer
}

// run does the work that is due at a time. That time makes the snapshot's ID, so a
// restarted process that runs it again reads nothing and gets the same verdict.
func (w *watcher) run(ctx context.Context, due time.Time) error {
	request := history.Request{
		ID:      "watch-" + due.UTC().Format(time.RFC3339Nano),
		Time:    due,
		Sources: []history.Source{{Name: "watched", Source: files.New(w.file, files.Options{Format: csv.Format{}})}},
		Rules:   history.Rules{Key: []string{w.key}},
		// A failed attempt stores nothing, so that a retry can succeed.
		RequireComplete: true,
	}
	opts := history.CheckOptions{AllowFirst: true}
	opts.Gate.Budget = &history.Budget{Added: "100%", Changed: "50%"} // and none removed
	checked, err := w.store.Check(ctx, request, opts)
	if err != nil {
		return err
	}
	defer func() { _ = checked.Close() }()

	var findings []string
	if checked.Comparison != nil {
		findings = checked.Comparison.Findings
	}
	if _, err := fmt.Fprintln(w.out, checked.ID(), checked.Outcome, findings); err != nil {
		return err
	}
	_, err = w.store.Forget(ctx, history.ForgetOptions{
		Scope:  history.Scope{Name: checked.Context.Scope},
		Policy: history.Policy{Last: 24, Daily: 30},
	})
	return err
}
