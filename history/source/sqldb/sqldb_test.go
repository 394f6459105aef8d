package sqldb_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"go.uber.org/goleak"
	_ "modernc.org/sqlite"

	"github.com/pipewhy/pwhist/history/source"
	dt "github.com/pipewhy/pwhist/history/source/internal/database/databasetest"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/history/source/sqldb"
	"github.com/pipewhy/pwhist/tests/servers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	inventory, _ := sqldb.Query(db, "SELECT 1 AS id, ? AS name", "Ada").Discover(ctx)
	table, err := sourcetest.Read(ctx, inventory.Datasets[0], source.ReadOptions{})
	fmt.Println(table.Names(), table.Tagged(), err)
	// Output: [id name] [[integer:1 text:Ada]] <nil>
}

func open(t *testing.T, driver, name string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, name)
	dt.Check(t, err)
	t.Cleanup(func() { dt.Check(t, db.Close()) })
	return db
}

func TestPostgres(t *testing.T) {
	pg, err := servers.StartPostgres()
	servers.Require(t, err)
	t.Cleanup(pg.Stop)
	db := open(t, "pgx", pg.URL("postgres"))
	got := dt.Begin(t, sqldb.Query(db, `SELECT $1::int AS a, 1.50 AS b, 'x' AS c, '\x00'::bytea AS d, '2024-01-02'::date AS e,
		'2024-01-02 03:04'::timestamp AS f, '2024-01-02 08:00+08'::timestamptz AS g, '{"b":1,"aa":2}'::jsonb AS h,
		'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS i, NULL::text AS j ORDER BY 1`, 7)).Read("query")
	dt.Equal(t, fmt.Sprint(got.Header.Ordered, got.Tagged()), `true [[integer:7 decimal:1.50 text:x bytes:\x00 date:2024-01-02 `+
		`timestamp:2024-01-02T03:04:00 instant:2024-01-02T00:00:00Z nested:{"aa":2,"b":1} uuid:a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 <null>]]`)

	err = dt.Attempt(t, sqldb.Query(db, "SELECT v::int FROM unnest(ARRAY['1', 'private']) v"))
	if err == nil || strings.Contains(err.Error(), "private") || !strings.Contains(err.Error(), "22P02") {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	stalls := sqldb.Query(db, "SELECT n FROM generate_series(1, 9999) n WHERE n < 5000 OR pg_sleep(600) IS NULL")
	if _, err := sourcetest.Read(ctx, dt.Begin(t, stalls).Datasets[0], source.ReadOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestMariaDB(t *testing.T) {
	my, err := servers.StartMariaDB()
	servers.Require(t, err)
	t.Cleanup(my.Stop)
	config := mysqldriver.NewConfig()
	config.User, config.Passwd, config.Net = "admin", servers.Password, "tcp"
	_, config.Addr, _ = strings.Cut(strings.TrimSuffix(my.URL(""), "/"), "@")
	db := open(t, "mysql", config.FormatDSN())
	got := dt.Begin(t, sqldb.Query(db, "SELECT 1 AS a, 1.50 AS b, 'x' AS c, x'ff' AS d, 18446744073709551615 AS e, DATE '2024-01-02' AS f")).Read("query")
	dt.Equal(t, fmt.Sprint(got.Header.Ordered, got.Tagged()),
		`false [[integer:1 decimal:1.50 text:x bytes:\xff integer:18446744073709551615 text:2024-01-02]]`)
}

func TestStopEarlyFreesTheConnection(t *testing.T) {
	db := open(t, "sqlite", ":memory:")
	endless := sqldb.Query(db, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")
	r, err := dt.Begin(t, endless).Datasets[0].Open(t.Context(), source.ReadOptions{ChunkBytes: 100})
	dt.Check(t, err)
	_, err = r.Next(t.Context())
	dt.Check(t, errors.Join(err, r.Close()))
	db.SetMaxOpenConns(1)
	dt.Equal(t, dt.Begin(t, sqldb.Query(db, "SELECT 1")).Read("query").Strings(), "[[1]]")
}

func TestSelection(t *testing.T) {
	n := 7
	dt.Equal(t, sqldb.Query(nil, " q ", &n, "7", sql.Named("ids", []int{1, 2}), time.Unix(0, 0).UTC(), nil).Selection(),
		`[query=q argument=1:7 argument=2:"7" argument=ids:[1,2] argument=4:1970-01-01T00:00:00Z argument=5:null]`)
}
