package main

import (
	"os"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/temporal"
)

// What needs a server is tested in tests/distributed.
func TestCommandLine(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("TEMPORAL_ADDRESS", "")
	t.Setenv("TEMPORAL_CONFIG_FILE", "absent.toml")
	if err := os.WriteFile("pwhist.yaml", []byte("jobs: {nightly: {sources: {orders: orders.csv}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args string
		exit int
		want string
	}{
		{"version", 0, "pwhist-worker "},
		{"start --help", 0, "3 cannot tell"},
		{"strat", 2, "Did you mean this?\nstart"}, //nolint:misspell // The mistake is the test.
		{"__complete start --format j", 0, "json"},
		{"__complete run --log-level w", 0, "warn"},
		{"run", 2, "no Temporal server is named"},
		{"run --slots 0", 2, "0 with --store"},
		{"run --memory much", 2, "such as 2GiB"},
		{"run --store=", 2, "path is empty"},
		{"run --log-level loud", 2, "debug, info, warn or error"},
		{"start", 2, "--parts-at is required"},
		{"start --parts-at p", 2, "no Temporal server is named"},
		{"start --parts-at gs://p", 2, "s3:// prefix or an absolute path"},
		{"start --parts-at p weekly", 2, "choose one of: nightly"},
		{"start --parts-at p --time noon", 2, "such as 2026-03-01"},
		{"start --parts-at p --format csv", 2, "text or json"},
		{"schedule --parts-at p", 2, "[cron every]"},
		{"schedule --parts-at p --every 0s", 2, "at least 1s"},
		{"schedule --parts-at p --every 1h --max-total many", 2, "not a limit"},
	} {
		var out strings.Builder
		exit := execute(t.Context(), strings.Fields(c.args), &out, &out)
		if exit != c.exit || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s: exit code %d, want %d and %q:\n%s", c.args, exit, c.exit, c.want, &out)
		}
	}
}

func TestTextOfAnIncompleteSnapshot(t *testing.T) {
	var out strings.Builder
	err := renderText(&out, &temporal.Verdict{SnapshotID: "tue", Rows: 5, Parts: 3, MissingParts: []int{2, 3}, Comparison: &temporal.Comparison{
		BaselineID: "mon", Status: compare.Unknown,
		Datasets: []temporal.Dataset{{Label: "a\x1b[2J\nPASS", Status: compare.Unknown, Reason: compare.ReasonReadError}},
	}})
	const want = `snapshot tue stored: 5 rows, parts: 3
missing parts: 2 3
it is incomplete; see why with: pwhist show tue
UNKNOWN since mon
  UNKNOWN      a\x1b[2J\nPASS: READ_ERROR
CANNOT_TELL
`
	if err != nil || out.String() != want {
		t.Errorf("got %v:\n%s", err, &out)
	}
}
