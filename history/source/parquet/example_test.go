package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/parquet"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

func ExampleFormat() {
	type order struct {
		Price int64    `parquet:"price,decimal(2:10)"`
		Tags  []string `parquet:"tags,list"`
	}
	var file bytes.Buffer
	if err := parquetgo.Write(&file, []order{{Price: 1250, Tags: []string{"gift"}}}); err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	inventory, err := files.FromReader("orders", &file, parquet.Format{}).Discover(ctx)
	if err != nil {
		log.Fatal(err)
	}
	table, err := sourcetest.Read(ctx, inventory.Datasets[0], source.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for i, column := range table.Header.Columns {
		fmt.Println(column.Name, column.Native, table.Rows[0][i])
	}
	// Output:
	// price decimal(10,2) 12.50
	// tags list<text> ["gift"]
}
