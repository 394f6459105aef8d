package advice_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/source"
)

func Example() {
	orders := func(column string) history.Request {
		table := source.Table{Columns: []string{"id", column}, Key: []string{"id"}, Rows: [][]any{{1, 41}}}
		return history.Request{Sources: []history.Source{{Name: "orders", Source: table}}}
	}
	c, err := history.Compare(context.Background(), orders("price"), orders("cost"), history.CompareOptions{}, history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	given := c.Advice()
	for _, line := range advice.Lines(given.Causes) {
		fmt.Println(line)
	}
	for _, hint := range given.Hints {
		fmt.Println(hint.Kind == advice.HintRename, hint.Flags[0].Args())
	}
	// Output:
	// Its schema changed, so its rows cannot be compared:
	// column probably renamed: price -> cost
	// true [--rename cost=price]
}
