package record_test

import (
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

func Example() {
	price, err := record.ParseType("number:comma")
	if err != nil {
		log.Fatal(err)
	}
	columns := []record.Column{{Name: "SKU", Tag: record.Text}, {Name: "Price", Tag: record.Text}}
	schema, err := record.NewSchema(columns, nil, record.Rules{
		Profile: record.Logical,
		Key:     []string{"sku"},
		Column:  map[string]record.Rule{"price": {Type: price}},
	})
	if err != nil {
		log.Fatal(err)
	}

	rows := &record.Rows{Width: len(columns)}
	for _, cell := range []string{"A-1", "1,50", "A-2", "free"} {
		rows.AppendString(record.Text, cell)
	}
	for _, bad := range schema.Normalize(rows) {
		fmt.Println("row", bad.Row, bad.Err)
	}
	for id, field := range schema.Fields() {
		fmt.Println(id, field.Name, field.Type, rows.Value(rows.Row(0)[field.Source]))
	}
	words := make([]byte, schema.MaxSize(rows, 0))
	fmt.Println(schema.PutWords(words, rows, 0), "bytes")
	// Output:
	// row 1 column "Price": "free" is not a number; correct the data, or declare --type Price=text
	// 0 price number 1.5
	// 1 sku text A-1
	// 40 bytes
}

func ExampleAppendJSON() {
	canonical, err := record.AppendJSON(nil, []byte(`{"b": 1.50, "a": "\u00e9"}`))
	fmt.Println(string(canonical), err)
	// Output: {"a":"é","b":1.50} <nil>
}
