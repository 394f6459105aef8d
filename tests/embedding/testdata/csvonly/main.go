// Command csvonly captures one CSV file.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
)

func main() {
	store, err := history.Open("pwhist.db", history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	file := files.New(os.Args[1], files.Options{Format: csv.Format{}})
	snapshot, err := store.Capture(context.Background(), history.Request{Sources: []history.Source{{Name: "file", Source: file}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snapshot.Rows, "rows")
}
