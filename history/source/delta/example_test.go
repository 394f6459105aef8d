package delta_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/delta"
	"github.com/pipewhy/pwhist/history/source/files"
)

// This compares a table's first version with its second.
func Example() {
	table := files.New("testdata/orders", files.Options{AsTable: true, Tables: []files.TableFormat{delta.Format{}}})
	at := func(version string) history.Request {
		return history.Request{Sources: []history.Source{{Name: "orders", Source: table, At: version}}, Rules: history.Rules{Key: []string{"id"}}}
	}
	c, err := history.Compare(context.Background(), at("0"), at("1"), history.CompareOptions{}, history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Status, c.Datasets[0].Records.Tally(true))
	// Output: CHANGED 3 added, 6 same
}
