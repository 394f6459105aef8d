package files_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
)

func Example() {
	dir, err := os.MkdirTemp("", "exports")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for _, name := range []string{"orders.csv", "users.csv", "notes.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("id\n1\n"), 0o600); err != nil {
			fmt.Println(err)
		}
	}

	exports := files.New(filepath.Join(dir, "*.csv"), files.Options{Format: csv.Format{}})
	inventory, err := exports.Discover(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(exports.Selection())
	for _, dataset := range inventory.Datasets {
		fmt.Println(dataset.Name)
	}
	// Output:
	// [glob=*.csv]
	// orders.csv
	// users.csv
}
