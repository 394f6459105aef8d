//go:build unix

package recipes

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// noteAttempts writes down each exit code. On the first attempt of all, it also
// loses the answer of a capture that was stored.
const noteAttempts = `"$REAL" "$@"
code=$?
[ -e "$HOME/attempts" ] || code=2
printf %s "$code" >>"$HOME/attempts"
exit "$code"
`

func TestAirflowRunsTheDAG(t *testing.T) {
	airflow, err := exec.LookPath("airflow")
	if err != nil {
		t.Skip("optional: airflow is not on PATH")
	}
	s := newSite(t)
	s.env = append(s.env, "AIRFLOW_HOME="+filepath.Join(s.dir, "airflow"), "AIRFLOW__CORE__DAGS_FOLDER="+example(t, "airflow"),
		"AIRFLOW__CORE__LOAD_EXAMPLES=False", "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY=0",
		"PWHIST_STORE="+s.store, "AIRFLOW_VAR_PWHIST_CONFIG="+example(t, "pwhist.yaml"), "AIRFLOW_VAR_ORDERS_EXPORTS="+s.exports,
		"PYTHONDONTWRITEBYTECODE=1", "DO_NOT_TRACK=1", "SCARF_ANALYTICS=false")
	s.wrap(noteAttempts)
	s.run(0, airflow, "db", "migrate")

	var attempts string
	for _, step := range []struct {
		what, day, export string
		// attempts has pwhist's exit code for each try, and code is Airflow's.
		attempts string
		code     int
		says     string
	}{
		{"a retry after the snapshot was stored", "2026-03-02", sample(t, "mon"), "20", 0, "Already stored orders_history.check.manual__"},
		{"a failing gate", "2026-03-04", truncated(sample(t, "mon")), "1", 1, "6 rows removed, and the limit is 1"},
		{"a backfill", "2026-03-03", sample(t, "tue"), "0", 0, "2 changed, 1 added, 1 removed"},
		{"the same bad data", "2026-03-05", truncated(sample(t, "mon")), "1", 1, "6 rows removed, and the limit is 1"},
		{"a renamed column", "2026-03-06", renamed(sample(t, "wed")), "3", 1, "INCOMPARABLE"},
		{"a missing export", "2026-03-07", "", "222", 1, "no such file"},
	} {
		t.Log(step.what)
		if step.export != "" {
			s.export(step.day, step.export)
		}
		stdout, stderr := s.run(step.code, airflow, "dags", "test", "orders_history", step.day)
		wantText(t, stdout+stderr, step.says)
		if got := strings.TrimPrefix(read(t, filepath.Join(s.dir, "attempts")), attempts); got != step.attempts {
			t.Fatalf("the tries exited %q, want %q", got, step.attempts)
		}
		attempts += step.attempts
	}

	var times []string
	for _, snapshot := range s.history() {
		times = append(times, snapshot.Time)
	}
	if got, want := strings.Join(times, " "), "2026-03-02T00:00:00Z 2026-03-03T00:00:00Z 2026-03-04T00:00:00Z 2026-03-05T00:00:00Z 2026-03-06T00:00:00Z"; got != want {
		t.Errorf("the snapshots are at %s, want %s", got, want)
	}
}
