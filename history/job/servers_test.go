package job

import (
	"bytes"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/servers"
)

const ordersTable = `
CREATE TABLE orders ("ID" bigint PRIMARY KEY, price numeric(10,2), ratio float8, note text, paid boolean,
	day date, seen timestamptz, ref uuid, raw bytea, doc jsonb);
INSERT INTO orders VALUES
	(1, 1.50, 0.1, E'Zürich, "CH"\nline', true, '2024-02-29', '2024-02-29 10:00:00.123456+02',
		'00000000-0000-0000-0000-0000000000ff', '\x00ff', '{"b": 1.0, "a": [null]}'),
	(2, -20, 1e21, '', false, '1970-01-02', '1999-12-31 23:59:59+00', '00000000-0000-0000-0000-000000000001', '\x01', '[]'),
	(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`

func ordersParquet(t *testing.T) string {
	t.Helper()
	type order struct {
		ID    int32     `parquet:"id"`
		Price int64     `parquet:"price,optional,decimal(3:12)"`
		Ratio *float64  `parquet:"ratio"`
		Note  *string   `parquet:"note"`
		Paid  *bool     `parquet:"paid"`
		Day   int32     `parquet:"day,optional,date"`
		Seen  time.Time `parquet:"seen,optional,timestamp(nanosecond)"`
		Ref   [16]byte  `parquet:"ref,optional,uuid"`
		Raw   []byte    `parquet:"raw,optional"`
		Doc   string    `parquet:"doc,optional,json"`
	}
	return parquetOf(t, order{ID: 3},
		order{2, -20000, new(1e21), new(""), new(false), 1, time.Unix(946684799, 0), [16]byte{15: 1}, []byte{1}, "[]"},
		order{
			1, 1500, new(0.1), new("Zu\u0308rich, \"CH\"\nline"), new(true), 19782,
			time.Date(2024, 2, 29, 8, 0, 0, 123456000, time.UTC), [16]byte{15: 0xff}, []byte{0, 0xff}, `{"a":[null],"b":1}`,
		})
}

func TestPostgres(t *testing.T) {
	pg, err := servers.StartPostgres()
	servers.Require(t, err)
	t.Cleanup(pg.Stop)
	admin := pg.Database(t, ordersTable)

	t.Run("a table and its exports are the same", func(t *testing.T) { testExports(t, pg, admin) })
	t.Run("so are its exports as text", func(t *testing.T) { testPostgresDialect(t, pg) })

	t.Run("a password may be anything and may change", func(t *testing.T) {
		pg.Exec(t, admin, "CREATE ROLE app LOGIN PASSWORD '"+strings.ReplaceAll(awkwardPassword, "'", "''")+"'; GRANT SELECT ON orders TO app")
		u := must(url.Parse(admin))(t)
		u.User = url.UserPassword("app", awkwardPassword)
		j, text := initJob(t, Source{Name: "shop db", Location: u.String()})
		if err := j.CheckNoSecrets(); err != nil || !strings.Contains(text, "app:${SHOP_DB_PASSWORD}@") {
			t.Fatalf("%v in\n%s", err, text)
		}
		s := openStore(t)
		first := mustCapture(t, s, j, variables(map[string]string{"SHOP_DB_PASSWORD": awkwardPassword}))

		q := must(j.Request(variables(map[string]string{"SHOP_DB_PASSWORD": "hunter2"})))(t)
		_, err := s.Capture(t.Context(), q)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a wrong password gave %v", err)
		}
		q.ID = first.ID()
		if !must(s.Capture(t.Context(), q))(t).Existed {
			t.Error("another password changed the scope or the settings")
		}
	})
}

func testExports(t *testing.T, pg *servers.Postgres, admin string) {
	conn := must(pgx.Connect(t.Context(), admin))(t)
	var export bytes.Buffer
	must(conn.Exec(t.Context(), "SET TimeZone = 'Asia/Kolkata'"))(t)
	must(conn.PgConn().CopyTo(t.Context(), &export, "COPY orders TO STDOUT WITH CSV HEADER"))(t)
	if err := conn.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{"orders.csv": export.String(), "orders.parquet": ordersParquet(t)})
	env := variables(map[string]string{"URL": admin})
	var jobs []*Job
	for _, source := range []string{
		`{location: "${URL}", table: orders}`,
		`{location: orders.parquet, key: id}`,
		`{location: orders.csv, key: id, null: "", types: {id: integer, price: number, ratio: number, paid: bool,
		  day: date, seen: instant, ref: uuid, raw: bytes, doc: json}}`,
	} {
		jobs = append(jobs, jobFrom(t, "profile: logical\nkeep_values: true\nsources:\n  orders: "+strings.ReplaceAll(source, "\t", " ")))
	}
	s, values := openStore(t), history.CompareOptions{Resolution: compare.Value}
	check := func(want compare.Status) {
		table := mustCapture(t, s, jobs[0], env)
		for _, j := range jobs[1:] {
			between := history.Between{Before: history.Ref(table.ID()), After: history.Ref(mustCapture(t, s, j, env).ID())}
			wantStatus(t, must(s.Diff(t.Context(), between, values))(t), want)
			wantStatus(t, must(history.Compare(t.Context(), must(jobs[0].Request(env))(t), must(j.Request(env))(t), values, history.Options{}))(t), want)
		}
	}
	check(compare.Same)
	pg.Exec(t, admin, `UPDATE orders SET note = NULL WHERE note = ''`)
	check(compare.Changed)
}

func TestMariaDB(t *testing.T) {
	db, err := servers.StartMariaDB()
	servers.Require(t, err)
	t.Cleanup(db.Stop)
	t.Run("a table and its exports are the same", func(t *testing.T) { testMySQLDialect(t, db) })
	admin := db.Database(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)")
	j := jobFrom(t, "sources:\n  db:\n    location: "+strings.Replace(admin, servers.Password, "${PW}", 1)+"\n    where: n > ${N}")
	if c := mustCapture(t, openStore(t), j, variables(map[string]string{"PW": servers.Password, "N": "1"})); shapes(c) != "db/t(id,n)" || c.Rows != 1 {
		t.Errorf("got %s with %d rows", shapes(c), c.Rows)
	}
}

func TestS3(t *testing.T) {
	server := servers.MinIO(t)
	for _, setting := range server.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	bucket := server.Bucket(t)
	server.Put(t, bucket, "in/a.csv", []byte("a,b\n1,2\n"))
	server.Put(t, bucket, "in/nameless", []byte(`{"x":1}`))
	j, o := &Job{}, Options{S3Endpoint: server.Endpoint}
	for _, key := range []string{"in", "in/nameless"} {
		s := must(ParseSource("s3://"+bucket+"/"+key, Options{}))(t)
		s.Options = o
		j.Sources = append(j.Sources, s)
	}
	if got := shapes(mustCapture(t, openStore(t), j, Env{})); got != "in/a.csv(a,b) nameless(x)" {
		t.Errorf("got %s", got)
	}
}
