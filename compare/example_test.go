package compare_test

import (
	"fmt"
	"log"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A dataset that is missing from a listing that broke off is not REMOVED.
func Example() {
	context := compare.Context{
		SnapshotID: "monday", Namespace: "shop", Scope: "exports",
		AlgorithmID: fingerprint.AlgorithmID(), ProfileID: record.Strict.ID(), SchemaID: fingerprint.ID{1},
		Retained: compare.Dataset, DiscoveryComplete: true,
	}
	monday, err := compare.NewObservations(context, compare.Columns{
		ArtifactID:        []uint64{7},
		ParentID:          []uint64{compare.NullID},
		Level:             []compare.Level{compare.Dataset},
		ObservationID:     []uint64{1},
		ObservedAtNS:      []uint64{1_700_000_000e9},
		ObservationStatus: []compare.ObservationStatus{compare.Captured},
		ReadComplete:      []uint8{1},
		FingerprintOffset: []uint64{0},
		FingerprintLength: []uint64{fingerprint.StateWords},
		FingerprintWords:  []uint64{1, 0, fingerprint.NoStart, 0, 0, 0, 0, 0},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}

	context.SnapshotID = "tuesday"
	for _, context.DiscoveryComplete = range []bool{true, false} {
		tuesday, err := compare.NewObservations(context, compare.Columns{}, nil)
		if err != nil {
			log.Fatal(err)
		}
		result, err := compare.Compare(monday, tuesday, compare.Dataset)
		if err != nil {
			log.Fatal(err)
		}
		for row := range result.Rows() {
			fmt.Println(row.ArtifactID, row.Status, row.Reason)
		}
	}
	// Output:
	// 7 REMOVED PRESENCE_REMOVED
	// 7 UNKNOWN DISCOVERY_INCOMPLETE
}
