package run_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store/run"
)

func ExampleSorter() {
	sorter := run.NewScratch(context.Background(), "", 1<<20).NewSorter(run.Layout{})
	for _, id := range []string{"10", "9", "10"} {
		key := run.AppendKey(nil, record.Value{Tag: record.Text, Data: []byte(id)})
		if err := sorter.Append(&run.Entry{Key: key, Count: 1}); err != nil {
			log.Fatal(err)
		}
	}
	entries, err := sorter.Stream()
	if err != nil {
		log.Fatal(err)
	}
	for c := run.NewCursor(entries); c.Next(); {
		key, _ := run.SplitKey(nil, c.Key())
		fmt.Println(key, c.Count())
	}
	// Output:
	// [9] 1
	// [10] 2
}
