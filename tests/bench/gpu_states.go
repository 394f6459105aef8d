//go:build linux

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/tests/workload"
)

// equalStates fails unless the GPU takes the rows of some tables, and all that is
// stored of them is what the processor stores.
func (q *qualifier) equalStates() {
	heading("Equal states", "Table", "Flags", "Rows", "Hashed on the GPU", "Result")
	rows := max(q.rows/5, 50_000)
	plain := q.table(orders(rows, 0, false)).path
	reviews := q.table(workload.Orders{Rows: rows / 4, UUID: true, Shuffle: true, Extra: 7, Text: 300}).path
	for _, flags := range []string{
		"", "--ordered", "--key id", "--key id --ordered", "--key * --ordered", "--key id --keep-values",
		"--profile logical --null= --exclude-columns sku",
	} {
		q.expectEqual("orders", trial{path: plain, flags: strings.Fields(flags)}, 0.9)
	}
	flawed := q.spoil(plain)
	for _, flags := range []string{"", "--key id --ordered --keep-values"} {
		q.expectEqual("quoted line breaks", trial{path: reviews, flags: strings.Fields(flags)}, 0.9)
		q.expectEqual("CR LF and bad rows", trial{path: flawed, flags: strings.Fields(flags), exit: 3}, 0.5)
	}
}

// spoil returns a copy of a table with other line ends, and some rows that the GPU must refuse.
func (q *qualifier) spoil(path string) string {
	lines := strings.SplitAfter(read(path), "\n")
	odd := []string{"\n", lines[0], "1,2,3\n", "0,1,Z\xfcrich,3,4,5,6,7,8,9\n", "0,1,\"a\"b,3,4,5,6,7,8,9\n"}
	for i, row := range odd {
		lines[(i+1)*len(lines)/(len(odd)+1)] += row
	}
	spoilt := q.path("spoilt.csv")
	check(os.WriteFile(spoilt, []byte(strings.ReplaceAll(strings.Join(lines, ""), "\n", "\r\n")), 0o600))
	return spoilt
}

// expectEqual also fails if the GPU hashes less than a share of the rows, since
// whatever it leaves to the processor proves nothing.
func (q *qualifier) expectEqual(table string, t trial, leastShare float64) {
	name := fmt.Sprintf("%s %q", table, t.flags)
	t.backend = q.processor
	want := q.mustCapture(t)
	wantStored := q.stored(t)
	t.backend = "cuda"
	got := q.mustCapture(t)
	agree(name+", the dataset", got.datasets, want.datasets)
	agree(name+", the digest of its records", q.stored(t), wantStored)
	if float64(got.report.Rows) < leastShare*float64(got.rows) {
		check(fmt.Errorf("%s: the GPU hashed only %s of the rows", name, got.share()))
	}
	row(table, strings.Join(t.flags, " "), number(got.rows), got.share(), "equal")
}

// stored returns a digest of the keys, states and values in the last trial's store.
func (q *qualifier) stored(t trial) string {
	var snapshot struct {
		Labels  json.RawMessage
		Columns struct {
			States json.RawMessage `json:"fingerprint_words"`
		}
	}
	check(json.Unmarshal(q.output("export", "--store", trialStore), &snapshot))
	parts := [][]byte{snapshot.Columns.States, snapshot.Labels}
	agree("whether the export has states and labels", len(parts[0]) > 0 && len(parts[1]) > 0, true)
	if slices.Contains(t.flags, "--keep-values") && t.exit == 0 {
		q.remove("restored.csv")()
		q.output("restore", "orders", "--store", trialStore, "--accel", q.processor, "--output", "restored.csv")
		parts = append(parts, []byte(read(q.path("restored.csv"))))
	}
	return fmt.Sprintf("%x", sha256.Sum256(bytes.Join(parts, nil)))
}
