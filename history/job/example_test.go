package job_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/pipewhy/pwhist/history/job"
)

func Example() {
	file, err := job.Parse("pwhist.yaml", []byte(`
jobs:
  nightly:
    sources:
      orders:
        location: exports/${DAY}.csv
        delimiter: semicolon
        key: id
`))
	if err != nil {
		log.Fatal(err)
	}
	request, err := file.Jobs[0].Request(job.Env{Lookup: func(string) (string, bool) { return "monday", true }})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(request.Sources[0].Name, request.Sources[0].Settings, request.Datasets[0].Key)
	// Output: orders [delimiter=";"] [id]
}

func ExampleInit() {
	data := strings.NewReader("sku,price,city\nA1,1.50,Bern\nB2,20,Bern\n")
	text, err := job.Init(context.Background(), []job.Source{{Name: "prices", Location: "-"}}, job.Env{Stdin: data})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// # Written by pwhist init. Check the guesses, then run every night: pwhist capture --allow-first
	// jobs:
	//   main:
	//     scope: prices
	//     evolve: true # sources may come and go without starting a new history
	//     against: last-passed # bad data fails until it is mended or accepted
	//     gate: {learn: true} # fail on what is unusual; --allow-first passes while it learns
	//     # With false, the store holds keys and fingerprints: enough to say which rows changed.
	//     # With true, it also holds every value, readably unless masked. That allows old and
	//     # new values, gates on columns, and all of explain, why, restore and patch.
	//     keep_values: false
	//     profile: strict # or logical, to compare meaning across formats
	//     sources:
	//       prices: "-"
	//     datasets:
	//       prices:
	//         key: sku # a guess: unique and never empty in all 2 rows
	//         types: # guesses: a cell that does not fit is a read failure
	//           price: number
}
