package store_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/store"
)

func ExampleOpen() {
	// Only Create makes a store where there is none.
	_, err := store.Open(context.Background(), store.Options{Path: "absent.db"}, store.Write)
	fmt.Println(errors.Is(err, store.ErrNoStore), err)
	// Output: true no store at absent.db
}
