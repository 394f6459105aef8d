package job

import (
	"net/url"
	"reflect"
	"strings"
	"testing"
)

func TestParseSource(t *testing.T) {
	inFolder(t, map[string]string{"dt=2026-01-01/x.csv": "", "report[1].csv": "", "exports/a.csv": ""})
	for arg, name := range map[string]string{
		"-": "stdin", "/dev/fd/63": "pipe", "data/Orders.2026.CSV.gz": "Orders.2026", "notes.txt": "notes", ".csv": ".csv",
		"exports/": "exports", "exports/**/*.csv": "exports", "exports/a*.csv": "exports", "report[1].csv": "report[1]",
		"dt=2026-01-01/x.csv": "x", "dt=2026-01-01/*.csv": "dt=2026-01-01", "./a=b.csv": "a=b", "t/10:30.csv": "10_30",
		"shop.sqlite3": "shop", "sqlite:data/shop.db": "shop", "file:///data/a%20b.tsv": "a b",
		"s3://bucket": "bucket", "s3://bucket/a/orders/": "orders", "s3://bucket/orders/dt=*/*.pq": "orders",
		"postgres://u:p=q@h/shop?sslmode=disable": "shop", "postgresql://h?dbname=shop": "shop", "mariadb://h": "mariadb",
		"postgres://u:pass/word@h/shop": "postgres", "postgres://u:pa/ss?word@h/shop": "postgres",
	} {
		if got := must(ParseSource(arg, Options{}))(t); got.Name != name || got.Location != arg {
			t.Errorf("%s: got %q at %q, want %q", arg, got.Name, got.Location, name)
		}
	}
	for _, location := range []string{"-", "a.csv", "dt=1/x.csv", "/abs/*.csv", "postgres://h/d?a=b"} {
		if got := must(ParseSource("n="+location, Options{}))(t); got.Name != "n" || got.Location != location {
			t.Errorf("n=%s: got %+v", location, got)
		}
	}
	if got := must(ParseSource("dt=*/x.csv", Options{}))(t); got.Location != "dt=*/x.csv" {
		t.Errorf("a glob over partitions was split: %+v", got)
	}
	for arg, want := range map[string]string{
		"": "empty", "n=": "empty", "=a.csv": "name cannot be empty", "file://host/a.csv": "file:///",
		"https://u:hunter2@h/a.csv": "unknown scheme https://", "jdbc:oracle://u:hunter2@h": "unknown scheme",
		"host=h password=hunter2": "connection string", "password=hunter2 host=h": "connection string",
		"root:hunter2@tcp(h)/d": "connection string", "postgres:/u:hunter2@h": "connection string",
		"s3://key:hunter2@bucket/a": "credentials from the environment",
	} {
		_, err := ParseSource(arg, Options{})
		wantError(t, err, want)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v shows the password", err)
		}
	}
}

func TestPasswordsAreFound(t *testing.T) {
	for location, want := range map[string]string{
		"postgres://u:pw@h:5432/d":               "postgres://u:xxxxx@h:5432/d",
		"mysql://u:p@/?#w@h/d":                   "mysql://u:xxxxx@h/d",
		"postgres://u:a${PW}@h/d":                "postgres://u:xxxxx@h/d",
		"postgres://u:$${PW}@h/d":                "postgres://u:xxxxx@h/d",
		"postgres://h/d?password=pw&sslmode=off": "postgres://h/d?password=xxxxx&sslmode=off",
		"postgres://h:1/d?sslpassword=p@w":       "postgres://h:xxxxx",
		"postgres://u@h:5432/d":                  "postgres://u@h:5432/d",
		"s3://bucket/10:30@x.csv":                "s3://bucket/10:30@x.csv",
		"a.csv":                                  "a.csv",
	} {
		j := Job{Expand: true, Sources: []Source{{Location: location}}}
		if got := j.Sources[0].Redacted(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if err := j.CheckNoSecrets(); (err != nil) != (location != want) {
			t.Errorf("%s: CheckNoSecrets gave %v", location, err)
		}
	}
	j := Job{Expand: true, Sources: []Source{{Location: "postgres://u:${PW}@h/d?sslpassword=${KEY}"}}}
	if err := j.CheckNoSecrets(); err != nil {
		t.Error(err)
	}
	j.Expand = false
	wantError(t, j.CheckNoSecrets(), "has a password")
}

const awkwardPassword = `p@ss:/?#&=+ %41'"\$$${X}é`

func TestVariables(t *testing.T) {
	env := variables(map[string]string{"PW": awkwardPassword, "HOST": "h:1", "URL": "postgres://u:a%20b@h/d", "EMPTY": ""})
	j := &Job{Expand: true}
	expand := func(location string) (string, error) {
		text, _, err := j.PostgresURL(Source{Name: "db", Location: location}, env)
		return text, err
	}
	u := must(url.Parse(must(expand("postgres://${PW}:${PW}@${HOST}/a$$b$c?password=${PW}"))(t)))(t)
	password, _ := u.User.Password()
	got := []string{u.User.Username(), password, u.Query().Get("password"), u.Host, u.Path}
	if want := []string{awkwardPassword, awkwardPassword, awkwardPassword, "h:1", "/a$b$c"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := must(expand("${URL}"))(t); got != "postgres://u:a%20b@h/d" {
		t.Errorf("a whole URL became %s", got)
	}
	_, err := expand("postgres://u:${UNSET}@h/d")
	wantError(t, err, `source "db": the environment variable UNSET is not set`)
	_, err = expand("${EMPTY}/data")
	wantError(t, err, "EMPTY is empty")

	j.Expand = false
	if got := must(expand("postgres://h/${UNSET}$$"))(t); got != "postgres://h/${UNSET}$$" {
		t.Errorf("an argument became %s", got)
	}
	if _, ok, err := j.PostgresURL(Source{Location: "mysql://h/d"}, env); ok || err != nil {
		t.Errorf("MySQL: got %v, %v", ok, err)
	}
}
