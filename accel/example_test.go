package accel_test

import (
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/accel"
)

func Example() {
	backend, err := accel.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	hasher, err := backend.NewHasher()
	if err != nil {
		log.Fatal(err)
	}

	prefix := accel.NewPrefix("example", []byte("a shared header"))
	var batch accel.Batch
	batch.Reset(prefix)
	batch.Add([]byte("first"))
	room := batch.Reserve(64) // or encode straight into the batch
	batch.Commit(copy(room, "second"))

	digests := make([]accel.Digest, batch.Len())
	if err := hasher.Digests(&batch, digests); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n", digests[0].Bytes())
	fmt.Println(digests[1] == prefix.Digest([]byte("second")))
	fmt.Println(hasher.Close(), backend.Close())
	// Output:
	// e76a39576c7a6fc9d05dcbf72efb48326ea18fbcec0901ede1e5fdfb134b2df1
	// true
	// <nil> <nil>
}
