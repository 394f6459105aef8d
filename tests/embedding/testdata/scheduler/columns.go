package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

// document describes each reading as a dataset, under IDs of the producer's own.
func document(run uint64, readings ...string) *compare.Document {
	hashing := must(fingerprint.NewContext(record.Strict, sha256.Sum256([]byte("one text field")), fingerprint.Multiset))
	doc := &compare.Document{Labels: map[uint64]string{}, Context: compare.Context{
		SnapshotID: fmt.Sprint("meters-", run), Namespace: "meters", Scope: "plant",
		AlgorithmID: fingerprint.AlgorithmID(), ProfileID: record.Strict.ID(), SchemaID: hashing.Schema(),
		Retained: compare.Dataset, DiscoveryComplete: true,
	}}
	for i, reading := range readings {
		id, c := uint64(i+1), &doc.Columns
		words := must(record.Words(record.Strict, []record.Value{{Tag: record.Text, Data: []byte(reading)}}))
		state := must(hashing.Contribution(fingerprint.NoStart, words)).Words()
		doc.Labels[id] = fmt.Sprint("reading ", id)
		c.ArtifactID, c.ParentID, c.Level = append(c.ArtifactID, id), append(c.ParentID, compare.NullID), append(c.Level, compare.Dataset)
		c.ObservationID, c.ObservedAtNS = append(c.ObservationID, 100*run+id), append(c.ObservedAtNS, run)
		c.ObservationStatus, c.ReadComplete = append(c.ObservationStatus, compare.Captured), append(c.ReadComplete, 1)
		c.FingerprintOffset = append(c.FingerprintOffset, uint64(len(c.FingerprintWords)))
		c.FingerprintLength = append(c.FingerprintLength, fingerprint.StateWords)
		c.FingerprintWords = append(c.FingerprintWords, state[:]...)
	}
	return doc
}

func ownColumns(ctx context.Context, store *history.Store) {
	must(store.Import(ctx, document(1, "17", "40"), history.ImportOptions{}))
	must(store.Import(ctx, document(2, "17", "41"), history.ImportOptions{}))
	changes := must(store.Diff(ctx, history.Between{Before: "meters-1", After: "meters-2"}, history.CompareOptions{}))
	defer changes.Close()
	for row, err := range changes.Rows() {
		fmt.Println("own columns:", must(row, err).Status, row.Label)
	}
}
