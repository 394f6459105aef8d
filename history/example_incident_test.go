package history_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/lineage"
	"github.com/pipewhy/pwhist/history/source"
)

func ExampleStore_Why() {
	store, remove := openExample()
	defer remove()

	ctx := context.Background()
	for night, factor := range []int{1, 1, 1, 1, 1, 1, 1, 100, 100} {
		prices := source.Table{Columns: []string{"item", "price"}, Key: []string{"item"}}
		for item := range 20 {
			prices.Rows = append(prices.Rows, []any{item, (5 + item) * factor})
		}
		total := source.Table{Columns: []string{"shop", "total"}, Key: []string{"shop"}, Rows: [][]any{{"all", 290 * factor}}}
		_, err := store.Capture(ctx, history.Request{
			ID:      fmt.Sprint("night", night),
			Sources: []history.Source{{Name: "prices", Source: prices}, {Name: "total", Source: total}},
			Rules:   history.Rules{KeepValues: true},
			Lineage: lineage.Config{Upstream: map[string][]string{"total": {"prices"}}},
		})
		if err != nil {
			log.Fatal(err)
		}
	}

	traced, err := store.Why(ctx, "total", history.WhyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	origin := traced.Origins[0]
	fmt.Println(origin.Name, origin.First.ID, origin.Explanation.Findings[0].String())
	// Output: prices night7 price x 100 in 20 of 20 rows
}

func ExampleStore_Explain() {
	ctx := context.Background()
	store, remove := openExample()
	defer remove()

	// On the second night, Sweden's amounts arrive in öre.
	for _, swedishUnit := range []int{1, 100} {
		orders := source.Table{Columns: []string{"id", "country", "amount"}, Key: []string{"id"}}
		for id := range 90 {
			country := []string{"SE", "NO", "DK"}[id%3]
			amount := 20 + id*7%50
			if country == "SE" {
				amount *= swedishUnit
			}
			orders.Rows = append(orders.Rows, []any{id, country, amount})
		}
		request := history.Request{Sources: []history.Source{{Name: "orders", Source: orders}}, Rules: history.Rules{KeepValues: true}}
		if _, err := store.Capture(ctx, request); err != nil {
			log.Fatal(err)
		}
	}

	explained, err := store.Explain(ctx, "orders", history.Between{}, history.ExplainOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range explained.Findings {
		fmt.Println(finding.String())
	}
	// Output: amount x 100 in 30 of 30 rows where country = SE
}

func ExampleStore_Restore() {
	ctx := context.Background()
	store, remove := openExample()
	defer remove()
	for _, day := range []struct {
		id    string
		price int
	}{{"mon", 41}, {"tue", 4100}} {
		orders := source.Table{Columns: []string{"id", "price"}, Key: []string{"id"}, Rows: [][]any{{1003, day.price}}}
		q := history.Request{ID: day.id, Sources: []history.Source{{Name: "orders", Source: orders}}, Rules: history.Rules{KeepValues: true}}
		if _, err := store.Capture(ctx, q); err != nil {
			log.Fatal(err)
		}
	}

	restored, err := store.Restore(ctx, "orders", history.RestoreOptions{Snapshot: "mon"})
	if err != nil {
		log.Fatal(err)
	}
	defer restored.Close()
	for row, err := range restored.Rows() {
		fmt.Println(row, err)
	}

	patch, err := store.Patch(ctx, "orders", history.PatchOptions{From: "tue", To: "mon", Dialect: history.MySQL})
	if err != nil {
		log.Fatal(err)
	}
	defer patch.Close()
	fmt.Println(patch.Updated, "to update")
	// Output:
	// [1003 41] <nil>
	// 1 to update
}
