//go:build unix

package embedding

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pipewhy/pwhist/tests/deltalog"
	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/servers"
)

// A shop takes orders into PostgreSQL, and sums them up in a Delta table each night.
type shop struct {
	t            *testing.T
	server       *servers.Postgres
	url          string
	program, dir string
	finance      deltalog.Table
}

type total struct {
	Day     string `parquet:"day"`
	Country string `parquet:"country"`
	Cents   int64  `parquet:"cents"`
}

func newShop(t *testing.T) *shop {
	server, err := servers.StartPostgres()
	servers.Require(t, err)
	t.Cleanup(server.Stop)
	s := &shop{t: t, server: server, dir: t.TempDir()}
	s.url = server.Database(t, "CREATE TABLE orders (id int PRIMARY KEY, day date, country text, amount numeric(12, 2))")
	s.finance.Dir = filepath.Join(s.dir, "lake", "finance")
	s.program = filepath.Join(s.dir, "nightly")
	goTool(t, newModule(t), "build", "-o", s.program, "./nightly")
	return s
}

func (s *shop) run(args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), s.program, append([]string{s.url}, args...)...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", args, err, out)
	}
	return string(out)
}

// night takes a day's orders, rebuilds the totals, and runs the check.
func (s *shop) night(day int) string {
	s.t.Helper()
	date := fmt.Sprintf("2026-03-%02d", day)
	s.server.Exec(s.t, s.url, fmt.Sprintf(`INSERT INTO orders
		SELECT id, '%s', (ARRAY['SE', 'DE', 'FR'])[1 + id %% 3], 10 + id * 37 %% 901 / 10.3
		FROM generate_series(%d, %d) id`, date, 100*day, 100*day+60+day*7%11))
	s.rebuildFinance()
	return s.run("check", date)
}

func (s *shop) rebuildFinance() {
	ctx := s.t.Context()
	conn := expect.Must(pgx.Connect(ctx, s.url))
	defer func() { expect.NoError(s.t, conn.Close(ctx)) }()
	rows := expect.Must(conn.Query(ctx, "SELECT day::text, country, (100 * sum(amount))::bigint FROM orders GROUP BY 1, 2"))
	file := func(version int) string { return fmt.Sprintf("%d.parquet", version) }
	version := s.finance.Next
	expect.NoError(s.t, deltalog.WriteFile(&s.finance, file(version), expect.Must(pgx.CollectRows(rows, pgx.RowToStructByPos[total]))))
	actions := []string{deltalog.Remove(file(version - 1))}
	if version == 0 {
		schema := deltalog.Struct(deltalog.Field("day", "string"), deltalog.Field("country", "string"), deltalog.Field("cents", "long"))
		actions = []string{deltalog.Protocol(), deltalog.Metadata("none", schema)}
	}
	expect.NoError(s.t, s.finance.Commit(append(actions, deltalog.Add(file(version)))...))
}

func TestAMonthInAnotherModule(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for day := 1; day <= 9; day++ {
		expect.Equal(t, s.night(day), "PASS of 2\n")
	}
	expect.NoError(t, os.WriteFile(filepath.Join(s.dir, "rates.csv"), []byte("country,rate\nSE,0.09\nDE,1\nFR,1\n"), 0o600))
	for day := 10; day <= 26; day++ {
		expect.Equal(t, s.night(day), "PASS of 3\n")
	}

	s.server.Exec(t, s.url, "UPDATE orders SET amount = amount * 100 WHERE country = 'SE' AND day >= '2026-03-20'")
	const failed = "FAIL of 3\nFAIL db/public.orders\nFAIL finance\n"
	expect.Equal(t, s.night(27), failed)
	expect.Equal(t, s.night(28), failed)
	expect.Equal(t, s.run("mend"), `finance has been unusual since 2026-03-27. It first shows in db/public.orders, in the same snapshot.
db/public.orders -> finance
amount x 100 in 155 of 155 rows where country = SE and day >= 2026-03-20
CHANGED, 2026-03-26 -> 2026-03-28, gate: FAIL in 2026-03-28
155 rows to update
`)
	page := expect.Must(os.ReadFile(filepath.Join(s.dir, "incident.html")))
	expect.Equal(t, strings.Contains(string(page), "amount x 100"), true)

	expect.Equal(t, s.night(29), "PASS of 3\n")
	expect.Equal(t, s.night(30), "PASS of 3\n")
}
