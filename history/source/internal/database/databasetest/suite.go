package databasetest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

// A Suite tests one kind of database.
type Suite struct {
	Dialect database.Dialect
	New     func(url string, o database.Options) source.Source
	// Create returns the URL of a new database in which it has run the script.
	Create func(t testing.TB, script string) string
	Exec   func(t testing.TB, url, script string)
	// Slow is a query that takes minutes to give its first row.
	Slow string
	// Quoting is a condition on the table "secrets" whose error quotes the column v.
	Quoting string
	// Lock keeps every other session from reading the table "log".
	Lock func(t testing.TB, url string) (release func())
	// Server is true if the database is reached over TCP.
	Server bool
}

const shop = `
	CREATE TABLE orders (id int, line int, item text, PRIMARY KEY (line, id));
	INSERT INTO orders VALUES (1, 2, 'NULL'), (2, 1, ''), (3, 1, NULL);
	CREATE TABLE log (id int);
	INSERT INTO log VALUES (7), (7);
	CREATE TABLE nothing_yet (id int PRIMARY KEY);
	CREATE VIEW recent AS SELECT id FROM orders WHERE id > 2;`

// huge is a view of nearly a billion rows, the first of which come at once.
const huge = `
	CREATE TABLE digit (d int);
	INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
	CREATE TABLE many AS SELECT a.d FROM digit a, digit b, digit c, digit e, digit f WHERE f.d < 3;
	CREATE VIEW huge AS SELECT a.d FROM many a, many b`

// Run runs the tests.
func (s Suite) Run(t *testing.T) {
	t.Run("Tables", s.tables)
	t.Run("OneDataset", s.oneDataset)
	t.Run("Generated", s.generated)
	t.Run("Refusals", s.refusals)
	t.Run("Identifiers", s.identifiers)
	t.Run("ConcurrentWriter", s.concurrentWriter)
	t.Run("CellsStayOutOfErrors", s.cellsStayOutOfErrors)
	t.Run("StopEarly", s.stopEarly)
	t.Run("CancelWhileWaiting", s.cancelWhileWaiting)
	t.Run("LockedTable", s.lockedTable)
	if s.Server {
		t.Run("SilentServer", s.silentServer)
		t.Run("FrozenServer", s.frozenServer)
	}
}

func (s Suite) tables(t *testing.T) {
	url := s.Create(t, shop)
	c := Begin(t, s.New(url, database.Options{}))
	Equal(t, fmt.Sprint(c.Container, c.Names(), c.Failures), "true [log nothing_yet orders] []")
	if len(c.Notes) != 1 || !strings.Contains(c.Notes[0], "recent") {
		t.Errorf("the view is not noted: %q", c.Notes)
	}
	orders, log := c.Read("orders"), c.Read("log")
	Equal(t, orders.Tagged(), "[[integer:2 integer:1 text:] [integer:3 integer:1 <null>] [integer:1 integer:2 text:NULL]]")
	Equal(t, fmt.Sprint(orders.Names(), orders.Header.Key, orders.Header.Ordered, orders.Lines), "[id line item] [line id] true [1 2 3]")
	Equal(t, fmt.Sprint(log.Strings(), log.Header.Key, log.Header.Ordered), "[[7] [7]] [] false")
	Equal(t, c.Read("nothing_yet").Rows, "[]")
	unordered, err := sourcetest.Read(t.Context(), c.Dataset("orders"), source.ReadOptions{})
	Equal(t, fmt.Sprint(unordered.Header.Ordered, err, c.Dataset("orders").Split == source.Whole), "false <nil> true")

	c = Begin(t, s.New(url, database.Options{Include: []string{"*.o*", "recent", "l?g"}, Exclude: []string{"log"}, Where: "id = 3 OR id = 1 -- odd"}))
	Equal(t, c.Names(), "[orders recent]")
	Equal(t, fmt.Sprint(c.Read("orders").Strings(), c.Read("recent").Strings()), "[[3 1 <null>] [1 2 NULL]] [[3]]")
}

func (s Suite) oneDataset(t *testing.T) {
	url := s.Create(t, shop)
	table := s.New(url, database.Options{Table: "orders"})
	c := Begin(t, table)
	Equal(t, fmt.Sprint(c.Container, table.Selection(), c.Names(), len(c.Read("orders").Rows)), "false [] [orders] 3")

	c = Begin(t, s.New(url, database.Options{Query: "SELECT id AS n, ';)' AS t FROM orders ORDER BY id DESC; -- done"}))
	got := c.Read("query")
	Equal(t, fmt.Sprint(c.Container, got.Names(), got.Strings(), got.Header.Ordered), "false [n t] [[3 ;)] [2 ;)] [1 ;)]] true")
	c = Begin(t, s.New(url, database.Options{Query: "WITH q AS (SELECT id FROM orders ORDER BY id LIMIT 1) SELECT * FROM q"}))
	got = c.Read("query")
	Equal(t, fmt.Sprint(got.Strings(), got.Header.Ordered), "[[1]] false")
}

func (s Suite) generated(t *testing.T) {
	url := s.Create(t, "CREATE TABLE t (a int DEFAULT (1 + 1), b int GENERATED ALWAYS AS (a + 1) STORED)")
	header := Begin(t, s.New(url, database.Options{})).Read("t").Header
	Equal(t, header.Generated, "[b]")
	kind, _, onServer := strings.Cut(url, "://")
	if !onServer {
		kind = "sqlite"
	}
	Equal(t, header.Database, kind) // a patch takes its dialect from this
}

func (s Suite) refusals(t *testing.T) {
	url := s.Create(t, shop)
	for _, o := range []database.Options{
		{Table: "absent"},
		{Table: "log", Where: "misspelt = 1"},
		{Table: "log", Where: s.Dialect.Quote("misspelt") + " = 1"},
		{Table: "log", Where: "id ="},
		{Table: "log", Where: "1 = 1) UNION SELECT (1"},
		{Where: "1 = 1; DELETE FROM log"},
		{Query: "SELECT * FROM absent"},
		{Query: "SELECT 1; DELETE FROM log"},
		{Query: "DELETE FROM log"},
		{Query: "DELETE FROM log RETURNING id"},
		{Query: "WITH gone AS (DELETE FROM log RETURNING id) SELECT * FROM gone"},
		{Query: "SELECT id INTO copied FROM log"},
		{Query: "DROP TABLE log"},
		{Query: "COMMIT"},
		{Snapshot: "not one"},
	} {
		if err := Attempt(t, s.New(url, o)); !Refused(err) {
			t.Errorf("%+v: got %v, want a refusal", o, err)
		}
	}
	c := Begin(t, s.New(url, database.Options{}))
	Equal(t, fmt.Sprint(c.Names(), c.Read("log").Strings()), "[log nothing_yet orders] [[7] [7]]")
}

func (s Suite) identifiers(t *testing.T) {
	names := []string{"select", "Mixed Case", "a`b'c\\d", "x; DROP TABLE t --", "a/b*[?]", "%s $1 ?", "名前\tü"}
	const column = `k"ey.` + "`%d"
	var script string
	for i, name := range names {
		script += fmt.Sprintf("CREATE TABLE %s (%s int PRIMARY KEY, %[1]s int); INSERT INTO %[1]s VALUES (%[3]d, 0);",
			s.Dialect.Quote(name), s.Dialect.Quote(column), i)
	}
	url := s.Create(t, script)
	all := Begin(t, s.New(url, database.Options{Include: []string{"*"}}))
	for i, name := range names {
		for _, c := range []Capture{all, Begin(t, s.New(url, database.Options{Table: name}))} {
			got := c.Read(name)
			Equal(t, fmt.Sprint(got.Names(), got.Header.Key, got.Strings()), fmt.Sprintf("[%s %s] [%[1]s] [[%[3]d 0]]", column, name, i))
		}
	}
}

func (s Suite) concurrentWriter(t *testing.T) {
	url := s.Create(t, shop)
	c := Begin(t, s.New(url, database.Options{}))
	s.Exec(t, url, "DELETE FROM log WHERE id = 7")
	Equal(t, c.Read("log").Strings(), "[[7] [7]]")
	s.Exec(t, url, "INSERT INTO nothing_yet VALUES (1); UPDATE orders SET item = 'new'")
	Equal(t, fmt.Sprint(c.Read("nothing_yet").Rows, c.Read("orders").Strings()), "[] [[2 1 ] [3 1 <null>] [1 2 NULL]]")
	Equal(t, Begin(t, s.New(url, database.Options{})).Read("nothing_yet").Strings(), "[[1]]")
}

func (s Suite) cellsStayOutOfErrors(t *testing.T) {
	url := s.Create(t, "CREATE TABLE secrets (v text); INSERT INTO secrets VALUES ('private<')")
	err := Attempt(t, s.New(url, database.Options{Where: s.Quoting}))
	if err == nil || strings.Contains(err.Error(), "private") || !strings.Contains(err.Error(), "may quote data") {
		t.Errorf("got %v", err)
	}
}

// stopEarly leaves a result of a billion rows, and still has the same snapshot.
func (s Suite) stopEarly(t *testing.T) {
	url := s.Create(t, shop+huge)
	c := Begin(t, s.New(url, database.Options{Include: []string{"huge", "log"}}))
	s.Exec(t, url, "DELETE FROM log WHERE id = 7")
	for chunks := range 3 {
		r, err := c.Dataset("huge").Open(t.Context(), source.ReadOptions{ChunkBytes: 100})
		Check(t, err)
		for range chunks {
			_, err = r.Next(t.Context())
			Check(t, err)
		}
		Check(t, r.Close())
		Equal(t, c.Read("log").Strings(), "[[7] [7]]")
	}

	ctx, cancel := context.WithCancel(t.Context())
	r, err := c.Dataset("huge").Open(ctx, source.ReadOptions{ChunkBytes: 100})
	cancel() // the context of Open does not bind the reader
	Check(t, err)
	_, err = r.Next(t.Context())
	Check(t, err)
	_, err = r.Next(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
	Check(t, r.Close())
}

func (s Suite) cancelWhileWaiting(t *testing.T) {
	c := Begin(t, s.New(s.Create(t, shop), database.Options{Query: s.Slow}))
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := sourcetest.Read(ctx, c.Datasets[0], source.ReadOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
