//go:build unix

package distributed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestLineageReachesTheStore(t *testing.T) {
	t.Parallel()
	f := newFleet(t, `
jobs:
  linked:
    lineage: {openlineage: events.jsonl}
    sources: {a: t.csv, b: t.csv, c: {location: t.csv, upstream: b}}
`)
	const event = `{"eventTime": "2026-03-01T02:00:00Z", "job": {"name": "copy"}, "inputs": [{"name": "db.a"}], "outputs": [{"name": "db.b"}]}`
	expect.NoError(t, os.WriteFile(filepath.Join(f.dir, "events.jsonl"), []byte(event), 0o600))
	expect.NoError(t, os.WriteFile(filepath.Join(f.dir, "t.csv"), []byte(asCSV(rows(10, 0))), 0o600))
	f.verdict(f.begin("--parts", "2", "--allow-first"), 0)
	var edges []string
	for _, e := range expect.Must(f.store.Why(t.Context(), "", history.WhyOptions{})).Lineage.Edges {
		edges = append(edges, e.From.Name+">"+e.To.Name)
	}
	expect.Equal(t, fmt.Sprint(edges), "[a>b b>c]")
}
