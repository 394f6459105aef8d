package s3_test

import (
	"fmt"

	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/parquet"
	"github.com/pipewhy/pwhist/history/source/s3"
)

func Example() {
	// The zero Config would take all of this from the AWS environment.
	config := s3.Config{
		Endpoint:    "http://127.0.0.1:9000",
		Credentials: s3.Credentials{AccessKeyID: "example", SecretAccessKey: "example"},
	}
	options := files.Options{Format: parquet.Format{}, AsTable: true, Exclude: []string{"region=test"}}
	orders := s3.New("s3://lake/orders/", options, config)

	// The store is not asked until Discover. Its location is no part of the scope.
	fmt.Println(orders.Selection())
	// Output: [exclude=region=test]
}
