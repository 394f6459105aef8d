package job

import (
	"database/sql"
	"encoding/csv"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history"
)

func initJob(t *testing.T, sources ...Source) (*Job, string) {
	t.Helper()
	text := must(Init(t.Context(), sources, Env{}))(t)
	return &must(Parse("pwhist.yaml", text))(t).Jobs[0], string(text)
}

func TestInitProposesKeys(t *testing.T) {
	for data, want := range map[string][]string{
		"name,order_id\na,1\nb,2\n":                          {"order_id"},
		"paid,name,ID\n1,a,1\n2,b,2\n":                       {"ID"},
		"id,name\n1,a\n,b\n":                                 {"name"},
		"shop,day,sum\na,1,1.5\na,2,2.5\nb,1,3\n":            {"shop", "day"},
		"land,day,orders\nSE,mon,7\nSE,tue,8\nNO,mon,9\n":    {"land", "day"},
		"orders_count,land\n7,SE\n8,NO\n":                    {"land"},
		"a,b,c,visits\nx,x,x,1\nx,x,y,2\nx,y,x,3\ny,x,x,4\n": {"a", "b", "c"},
		"land,visits\nSE,7\n,8\n":                            {"*"},
		"a,b\n1,2\n1,2\n":                                    {"*"},
		"a,b\n":                                              {"*"},
		"*,b\n1,2\n3,4\n":                                    {"b"},
	} {
		inFolder(t, map[string]string{"a.csv": data})
		j, _ := initJob(t, Source{Name: "a", Location: "a.csv"})
		if got := mustCapture(t, openStore(t), j, Env{}).Datasets[0].Key; !slices.Equal(got, want) {
			t.Errorf("%q: got the key %q, want %q", data, got, want)
		}
	}
}

func TestInitQuotesNames(t *testing.T) {
	names := []string{
		"no", "null", "~", "1.0", "a: b", "#c", "x\ny: z", `q"'\`, "<<", "${HOME}", "[l]", "*a", "é\u2028\u0085\ufffd\x1b", "- a", strings.Repeat("w", 2000),
	}
	var data strings.Builder
	if err := csv.NewWriter(&data).WriteAll([][]string{names, slices.Repeat([]string{"1"}, len(names))}); err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{"$${d}/a[1].csv": data.String(), "$${d}/a1.csv": "p,q\nx,y\n", "$${d}/empty\n.csv": ""})
	source := Source{Name: "on", Location: "$${d}", Options: Options{Null: []string{"", "NULL"}, SkipRows: new(0), Exclude: []string{"empty*"}}}
	j, text := initJob(t, source)
	if got := slices.Sorted(maps.Keys(j.Datasets[1].Column)); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		t.Errorf("got the columns %q from\n%s", got, text)
	}
	if !reflect.DeepEqual(j.Sources[0].Options, source.Options) {
		t.Errorf("got the options %+v", j.Sources[0].Options)
	}
	if c := mustCapture(t, openStore(t), j, Env{}); c.Rows != 2 {
		t.Errorf("got %d rows", c.Rows)
	}
	if _, text := initJob(t, Source{Name: "d", Location: "$${d}"}); !strings.Contains(text, "# d/empty .csv could not be read") {
		t.Errorf("the empty file is not mentioned:\n%s", text)
	}
}

func TestInitReadsToTheEndOrSaysSo(t *testing.T) {
	var data strings.Builder
	data.WriteString("id,n\n")
	for i := range 50_000 {
		fmt.Fprintf(&data, "%d,%d\n", i, i)
	}
	inFolder(t, map[string]string{"a.csv": data.String() + "0,n/a\n"})
	sources := []Source{{Name: "a", Location: "a.csv"}}
	j, text := initJob(t, sources...)
	if d := j.Datasets[0]; d.Key[0] != "n" || len(d.Column) != 1 || strings.Contains(text, "the first") {
		t.Errorf("the last row was not heeded:\n%s", text)
	}
	text = string(must(InitOptions{}.propose(t.Context(), sources, Env{}, limits{rows: 100, cells: 20}))(t))
	if !strings.Contains(text, "Only the first 100 rows") || !strings.Contains(text, "in the first 10 rows") {
		t.Errorf("the limits are not stated:\n%s", text)
	}
	_, err := Init(t.Context(), []Source{{Name: "b", Location: "b.csv"}}, Env{})
	wantError(t, err, `source "b"`)
}

func TestInitFromSQLiteAndJSON(t *testing.T) {
	inFolder(t, map[string]string{"e.jsonl": `{"id":1,"at":"2026-01-01T00:00:00Z","tags":[1],"ok":true}` + "\n" + `{"id":2,"ok":null}`})
	db := must(sql.Open("sqlite", "shop.db"))(t)
	must(db.ExecContext(t.Context(), `CREATE TABLE a (id, x, y, PRIMARY KEY (y, x)); CREATE TABLE b (n, code);
		INSERT INTO a VALUES (1, 2, 3); INSERT INTO b VALUES (1, 'x'), (1, 'y')`))(t)
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	j, text := initJob(t, must(ParseSource("shop.db", Options{}))(t), must(ParseSource("e.jsonl", Options{}))(t))
	keys := map[string][]string{}
	for _, d := range mustCapture(t, openStore(t), j, Env{}).Datasets {
		keys[d.Label] = d.Key
	}
	if got := fmt.Sprint(keys); got != "map[e:[id] shop/a:[y x] shop/b:[code]]" || !strings.Contains(text, "at: instant") {
		t.Errorf("got the keys %s from\n%s", got, text)
	}
}

func TestInitWritesAJobToLeaveRunning(t *testing.T) {
	inFolder(t, map[string]string{"sales/day=1/a.csv": "id,v\n1,a\n", "sales/day=2/a.csv": "id,v\n2,a\n"})
	text := must(InitOptions{KeepValues: true}.Init(t.Context(), []Source{{Name: "sales", Location: "sales"}}, Env{}))(t)
	j := &must(Parse("pwhist.yaml", text))(t).Jobs[0]
	if j.Scope != "sales" || !j.Evolve || j.Against != history.LastPassed || !j.Gated() || !*j.Gates[0].Learn {
		t.Errorf("the job is not gated:\n%s", text)
	}
	if d := mustCapture(t, openStore(t), j, Env{}).Datasets; len(d) != 1 || d[0].Rows != 2 || !d[0].KeptValues {
		t.Errorf("the partitions are not one table with its values:\n%s", text)
	}
}

func TestInitReadsALakeTableThroughItsLog(t *testing.T) {
	location := must(filepath.Abs("../source/delta/testdata/orders"))(t)
	j, text := initJob(t, Source{Name: "orders", Location: location})
	if d := mustCapture(t, openStore(t), j, Env{}).Datasets; len(d) != 1 || !strings.Contains(text, "as_table: true") {
		t.Errorf("the files are not one table:\n%s", text)
	}
}
