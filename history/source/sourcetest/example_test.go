package sourcetest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

func Example() {
	dataset := csv.Format{}.Dataset(sourcetest.File("t.csv", "id,v\n1,a\n2\n3,c\n"))
	table, err := sourcetest.Read(context.Background(), dataset, source.ReadOptions{ChunkBytes: 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Names(), table.Tagged())
	fmt.Println("lost line", table.Lost[0].Line, "after", table.Lost[0].Before, "row")
	// Output:
	// [id v] [[text:1 text:a] [text:3 text:c]]
	// lost line 3 after 1 row
}
