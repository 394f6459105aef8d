// Nightly watches a shop's database and a Delta table that is built from it. It
// runs in a folder with the table lake/finance, and any rates.csv.
//
//	nightly URL check DATE   capture and judge
//	nightly URL mend         trace the last failure, write a report, and undo the fault
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/lineage"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/delta"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/postgres"
)

func main() {
	store, err := history.Open("pwhist.db", history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	if os.Args[2] == "mend" {
		err = mend(context.Background(), store, os.Args[1])
	} else {
		err = check(context.Background(), store, os.Args[1], os.Args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func check(ctx context.Context, store *history.Store, url, date string) error {
	night, err := history.ParseTime(date, false)
	if err != nil {
		return err
	}
	request := history.Request{
		ID: date, Time: night, Scope: "shop", Evolve: true,
		Sources: []history.Source{
			{Name: "db", Source: postgres.New(url, postgres.Options{})},
			{Name: "finance", Source: files.New("lake/finance", files.Options{AsTable: true, Tables: []files.TableFormat{delta.Format{}}})},
		},
		Rules:    history.Rules{KeepValues: true},
		Datasets: []history.DatasetRules{{Match: "finance", Rules: history.Rules{Key: []string{"day", "country"}}}},
		Lineage:  lineage.Config{Upstream: map[string][]string{"finance": {"orders"}}},
	}
	if _, err := os.Stat("rates.csv"); err == nil {
		request.Sources = append(request.Sources, history.Source{Name: "rates", Source: files.New("rates.csv", files.Options{Format: csv.Format{}})})
		request.Datasets = append(request.Datasets, history.DatasetRules{Match: "rates", Rules: history.Rules{Key: []string{"country"}}})
	}
	opts := history.CheckOptions{Against: history.LastPassed, AllowFirst: true}
	opts.Gate.Learn = true
	checked, err := store.Check(ctx, request, opts)
	if err != nil {
		return err
	}
	defer checked.Close()
	fmt.Println(checked.Outcome, "of", len(checked.Datasets))
	for _, d := range checked.Judgement.Datasets {
		if d.Outcome != history.Pass {
			fmt.Println(d.Outcome, d.Dataset)
		}
	}
	return nil
}
