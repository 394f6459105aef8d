//go:build unix

package recipes

import (
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// installedScript is where the crontab and the service expect the script.
const installedScript = "/usr/local/bin/check-orders.sh"

func cronSite(t *testing.T) (s *site, script string) {
	s = newSite(t)
	s.env = append(s.env, "PWHIST_STORE="+s.store, "ORDERS_EXPORTS="+s.exports, "ORDERS_METRICS="+filepath.Join(s.dir, "orders.prom"))
	s.env = append(s.env, "ORDERS_CONFIG="+example(t, "pwhist.yaml"))
	return s, example(t, "cron/check-orders.sh")
}

func TestScriptThroughAWeek(t *testing.T) {
	s, script := cronSite(t)
	mon, tue, wed := sample(t, "mon"), sample(t, "tue"), sample(t, "wed")
	for _, step := range []struct {
		what, day, export string
		code              int
		says              string
	}{
		{"the first day", "2026-03-02", mon, 0, "no earlier snapshot"},
		{"a late export", "2026-03-03", "", 2, "no such file"},
		{"an export cut within a row", "2026-03-03", tue + "1010,Yew", 2, "safe to run it again"},
		{"its retry", "2026-03-03", tue, 0, "2 changed, 1 added, 1 removed"},
		{"a repeat reads nothing", "2026-03-03", truncated(tue), 0, "Already stored"},
		{"lost rows", "2026-03-05", truncated(wed), 1, "6 rows removed, and the limit is 1"},
		{"a repeat of a failure", "2026-03-05", tue, 1, "6 rows removed, and the limit is 1"},
		{"a backfill", "2026-03-04", wed, 0, "orders-2026-03-03 -> orders-2026-03-04"},
		{"a renamed column", "2026-03-06", renamed(wed), 3, "cannot tell"},
		{"a day that is none", "2026-02-30", wed, 2, "--time"},
	} {
		t.Log(step.what)
		if step.export != "" {
			s.export(step.day, step.export)
		}
		stdout, stderr := s.run(step.code, script, step.day)
		wantText(t, stdout+stderr, step.says)
		if (stderr == "") != (step.code == 0) {
			t.Errorf("exit %d, and cron would mail %q", step.code, stderr)
		}
	}
	s.wantDays("2026-03-02", "2026-03-03", "2026-03-04", "2026-03-05", "2026-03-06")

	// A mended export is read once its snapshot is forgotten.
	s.run(0, pwhist, "forget", "orders-2026-03-05")
	s.export("2026-03-05", wed)
	stdout, _ := s.run(0, script, "2026-03-05")
	wantText(t, stdout, "SAME  orders-2026-03-04 -> orders-2026-03-05")
}

func TestScriptForgetsOnlyAfterAPass(t *testing.T) {
	s, script := cronSite(t)
	mon := sample(t, "mon")
	var days []string
	for i := range 33 {
		days = append(days, time.Date(2026, 2, 27+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	for _, day := range days[:31] {
		s.run(0, pwhist, "capture", "orders="+example(t, "data/mon.csv"), "--key", "id", "--keep-values", "--id", day, "--time", day+"T00:00:00Z")
	}
	s.export(days[31], truncated(mon))
	s.run(1, script, days[31])
	s.wantDays(days[:32]...)

	// The same data goes on failing until it is accepted.
	s.export(days[32], truncated(mon))
	s.run(1, script, days[32])
	s.wantDays(days...)
	s.run(0, pwhist, "accept", "orders-"+days[32])
	stdout, _ := s.run(0, script, days[32])
	wantText(t, stdout, "Compacted")
	s.wantDays(append([]string{"2026-02-28"}, days[3:]...)...)
	s.run(0, pwhist, "verify")

	s.wrap(`[ "$1" = compact ] && echo no room >&2 && exit 2; exec "$REAL" "$@"`)
	_, stderr := s.run(2, script, days[32])
	wantText(t, stderr, "the check passed", "no room")
}

func TestCrontabCommandTakesTodayInSilence(t *testing.T) {
	s, script := cronSite(t)
	s.write(filepath.Join(s.dir, "bin", "date"), "#!/bin/sh\necho 2026-03-02\n")
	s.export("2026-03-02", sample(t, "mon"))
	_, command, found := strings.Cut(read(t, example(t, "cron/crontab")), "* "+installedScript)
	if !found {
		t.Fatal("the crontab does not run the script")
	}
	if stdout, stderr := s.run(0, "/bin/sh", "-c", `"$0"`+command, script); stdout+stderr != "" {
		t.Errorf("cron would mail %q", stdout+stderr)
	}
	s.wantDays("2026-03-02")
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	analyze := installed(t, "systemd-analyze")
	s, script := cronSite(t)
	args := []string{"verify"}
	for _, unit := range []string{"check-orders.service", "check-orders.timer"} {
		args = append(args, filepath.Join(s.dir, unit))
		s.write(args[len(args)-1], strings.ReplaceAll(read(t, example(t, "systemd/"+unit)), installedScript, `"`+script+`"`))
		s.run(0, "chmod", "644", unit)
	}
	// An unknown setting is only a warning.
	if stdout, stderr := s.run(0, analyze, args...); strings.Contains(stdout+stderr, "check-orders") {
		t.Error(stdout, stderr)
	}
}

func TestNodeExporterServesTheMetrics(t *testing.T) {
	exporter := installed(t, "prometheus-node-exporter")
	s, script := cronSite(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_ = free.Close()
	server := s.command(exporter, "--web.listen-address", address, "--collector.disable-defaults",
		"--collector.textfile", "--collector.textfile.directory", s.dir)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's context kills it

	s.export("2026-03-02", sample(t, "mon"))
	s.export("2026-03-03", truncated(sample(t, "mon")))
	s.run(0, script, "2026-03-02")
	s.run(1, script, "2026-03-03")
	wantText(t, scrape(t, address), "node_textfile_scrape_error 0", `pwhist_exit_code{run="orders"} 1`,
		`pwhist_records{dataset="orders",namespace="default",run="orders",scope="orders",status="REMOVED"} 6`)
	s.run(2, script, "2026-03-04")
	wantText(t, scrape(t, address), "node_textfile_scrape_error 0", `pwhist_exit_code{run="orders"} 2`,
		`pwhist_last_run_timestamp_seconds{run="orders"}`)
}

func scrape(t *testing.T, address string) string {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		response, err := http.Get("http://" + address + "/metrics")
		if err == nil {
			body, err := io.ReadAll(response.Body)
			_ = response.Body.Close()
			if err != nil {
				t.Fatal(err)
			}
			return string(body)
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
