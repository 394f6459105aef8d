package cli

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipewhy/pwhist/tests/deltalog"
	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/servers"
)

// A shop takes orders in PostgreSQL, and sums them each night into a Delta table.
type shop struct {
	t       *testing.T
	server  *servers.Postgres
	url     string
	revenue deltalog.Table
	// day counts from the first of March.
	day int
}

type revenueRow struct {
	Day     string  `parquet:"day"`
	Country string  `parquet:"country"`
	Total   float64 `parquet:"total"`
}

func newShop(t *testing.T, lake string) *shop {
	t.Helper()
	server, err := servers.StartPostgres()
	servers.Require(t, err)
	t.Cleanup(server.Stop)
	s := &shop{t: t, server: server, revenue: deltalog.Table{Dir: lake}, day: -4}
	s.url = server.Database(t, `
		CREATE TABLE customers (id serial PRIMARY KEY, name text);
		CREATE TABLE orders (id serial PRIMARY KEY, country text, day date, amount numeric(12, 2), status text)`)
	columns := deltalog.Struct(deltalog.Field("day", "string"), deltalog.Field("country", "string"), deltalog.Field("total", "double"))
	expect.NoError(t, s.revenue.Commit(deltalog.Protocol(), deltalog.Metadata("none", columns)))
	for s.day < 0 {
		s.trade()
	}
	return s
}

func (s *shop) date() string {
	return time.Date(2026, 3, s.day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (s *shop) exec(script string) { s.server.Exec(s.t, s.url, script) }

// trade passes a day: orders come, those of two days before are shipped, and the sums are written anew.
func (s *shop) trade() {
	s.day++
	s.exec(fmt.Sprintf(`
		INSERT INTO orders (country, day, amount, status)
			SELECT (ARRAY['SE', 'DE', 'FR', 'NL'])[1 + n %% 4], '%[1]s', 5 + (n * 7919 + %[2]d * 3571) %% 9500 / 100.0, 'new'
			FROM generate_series(1, 26 + %[2]d * 7 %% 9) n;
		UPDATE orders SET status = 'shipped' WHERE day = date '%[1]s' - 2;
		INSERT INTO customers (name) SELECT 'customer ' || n FROM generate_series(1, 1 + %[2]d %% 3) n`, s.date(), s.day+10))
	s.sum()
}

func (s *shop) sum() {
	ctx := s.t.Context()
	conn := expect.Must(pgx.Connect(ctx, s.url))
	defer func() { expect.NoError(s.t, conn.Close(ctx)) }()
	rows := expect.Must(conn.Query(ctx, "SELECT day::text, country, sum(amount)::float8 FROM orders GROUP BY 1, 2"))
	sums := expect.Must(pgx.CollectRows(rows, pgx.RowToStructByPos[revenueRow]))
	fileOf := func(version int) string { return fmt.Sprintf("%d.parquet", version) }
	next := s.revenue.Next
	expect.NoError(s.t, deltalog.WriteFile(&s.revenue, fileOf(next), sums))
	actions := []string{deltalog.Add(fileOf(next))}
	if next > 1 {
		actions = append(actions, deltalog.Remove(fileOf(next-1)))
	}
	expect.NoError(s.t, s.revenue.Commit(actions...))
}
