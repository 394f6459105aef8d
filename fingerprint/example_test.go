package fingerprint_test

import (
	"crypto/sha256"
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

func Example() {
	schema := sha256.Sum256([]byte("fruit: text"))
	context, err := fingerprint.NewContext(record.Strict, schema, fingerprint.Multiset)
	if err != nil {
		log.Fatal(err)
	}
	state := func(fruit string) fingerprint.State {
		words, err := record.Words(record.Strict, []record.Value{{Tag: record.Text, Data: []byte(fruit)}})
		if err != nil {
			log.Fatal(err)
		}
		s, err := context.Contribution(fingerprint.NoStart, words)
		if err != nil {
			log.Fatal(err)
		}
		return s
	}

	both, err := state("apple").Merge(state("pear"))
	if err != nil {
		log.Fatal(err)
	}
	rest, err := both.Subtract(state("apple"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(both.Count(), rest == state("pear"))
	// Output: 2 true
}
