package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

func parquetOf[T any](t *testing.T, rows ...T) string {
	t.Helper()
	var b bytes.Buffer
	if err := parquet.Write(&b, rows); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestFormatsByNameAndByContent(t *testing.T) {
	const rows = 40_000 // more than is sniffed
	type row struct {
		A int `parquet:"a"`
		B int `parquet:"b"`
	}
	var csv, lines strings.Builder
	var typed []row
	csv.WriteString("a,b\n")
	for i := range rows {
		fmt.Fprintf(&csv, "%d,%d\n", i, i*i)
		fmt.Fprintf(&lines, `{"a":%d,"b":%d}`+"\n", i, i*i)
		typed = append(typed, row{i, i * i})
	}
	var gz bytes.Buffer
	w := gzip.NewWriter(&gz)
	must(w.Write([]byte(lines.String())))(t)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{
		"x.CSV": csv.String(), "x.txt": csv.String(), "x.psv": strings.ReplaceAll(csv.String(), ",", "|"),
		"x.tab": strings.ReplaceAll(csv.String(), ",", "\t"), "x.ndjson": "\ufeff" + lines.String(), "x.jsonl.GZ": gz.String(),
		"x.json.zst": string(must(zstd.NewWriter(nil))(t).EncodeAll([]byte(lines.String()), nil)), "x.pq": parquetOf(t, typed...),
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{name: data, "nameless": data})
			s := openStore(t)
			for _, location := range []string{name, "nameless", "-"} {
				c := mustCapture(t, s, &Job{Sources: []Source{{Name: "x", Location: location}}}, Env{Stdin: strings.NewReader(data)})
				if shapes(c) != "x(a,b)" || c.Rows != rows {
					t.Errorf("%s: got %s with %d rows", location, shapes(c), c.Rows)
				}
			}
		})
	}
}

func TestSniff(t *testing.T) {
	for head, want := range map[string]family{
		"[id],[name]\n": familyCSV, "{id},x\n": familyCSV, "PAR1,PAR2\n": familyCSV, "": familyCSV,
		" [\n {": familyJSON, "[]": familyJSON, "{}": familyJSON, "\xff\xfe{\x00\"\x00": familyJSON, "PAR1\x15": familyParquet,
	} {
		if got := sniff([]byte(head), &Options{}).family; got != want {
			t.Errorf("%q: got format %s, want %s", head, got, want)
		}
	}
}

func TestDirectories(t *testing.T) {
	inFolder(t, map[string]string{
		"d/a.csv": "a,b\n1,2\n", "d/t.tsv": "a,b\n1,2\n", "d/readme.txt": "x,y\n1,2\n", "d/d": "x,y\n1,2\n", "d/config.json": `{"a":1}`,
		"parts/day=1/0": "a,b\n1,2\n", "parts/_SUCCESS": "",
	})
	for source, want := range map[string]string{
		"d":                                     "s/a.csv(a,b) s/t.tsv(a%2Cb)",
		"d/*.txt":                               "s/readme.txt(x,y)",
		"{location: d/t.tsv, delimiter: comma}": "s(a,b)",
		"{location: d, include: '*.csv'}":       "s/a.csv(a,b)",
		"{location: parts, format: csv}":        "s/day=1/0(a,b)",
		"{location: parts, format: csv, as_table: true}": "s(a,b,day)",
	} {
		if got := shapes(mustCapture(t, openStore(t), jobFrom(t, "sources:\n  s: "+source), Env{Ignore: []string{"d/config.json"}})); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestOptionsGoWhereTheyFit(t *testing.T) {
	inFolder(t, nil) // no source exists
	request := func(o Options, locations ...string) (history.Request, error) {
		j := &Job{}
		for _, location := range locations {
			j.Sources = append(j.Sources, Source{Name: location, Location: location, Options: o})
		}
		return j.Request(Env{Stdin: os.Stdin})
	}
	var got []string
	for _, s := range must(request(Options{Delimiter: "semicolon", Where: "x", Include: []string{"i"}}, "a.csv", "a.json", "a.db", "dir"))(t).Sources {
		got = append(got, fmt.Sprint(s.Settings, s.Source.Selection()))
	}
	if want := []string{`[delimiter=";"] []`, "[] []", "[] [include=i where=x]", `[delimiter=";"] [include=i]`}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for want, o := range map[string]Options{
		"where is only for databases": {Where: "x"}, "no-header is only": {NoHeader: true}, "s3-endpoint is only": {S3Endpoint: "x"},
		"include is only": {Include: []string{"x"}}, "unknown format": {Format: "ods"}, "no delimiter": {Delimiter: `\001`},
		"unknown dialect": {Dialect: "oracle"}, "is no quote": {Quote: "«"}, "rows to skip: error parsing": {SkipMatching: "("},
	} {
		_, err := request(o, "a.json", "b.parquet")
		wantError(t, err, want)
	}
	_, err := request(Options{}, "-", "-")
	wantError(t, err, "standard input")
}

func TestJSONColumnsAndRest(t *testing.T) {
	const event = `{"id":1,"user":{"id":7},"n":%d}`
	inFolder(t, map[string]string{
		"a.csv": "id,x\n1,2\n", "e.jsonl": fmt.Sprintf(event, 1), "f.jsonl": fmt.Sprintf(event, 2),
		"d/e.jsonl": fmt.Sprintf(event, 1), "d/f.jsonl": fmt.Sprintf(event, 1),
	})
	j := jobFrom(t, `columns: id
sources:
  a: a.csv
  d: {location: d, rest: more}
  e: {location: e.jsonl, rest: other}
  f: {location: f.jsonl, columns: user.id}
datasets:
  d/f.jsonl: {columns: [n]}`)
	if got, want := shapes(mustCapture(t, openStore(t), j, Env{})), "a(id) d/e.jsonl(id,more) d/f.jsonl(more,n) e(id,other) f(user.id)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	side := func(name string) history.Request {
		return must(jobFrom(t, fmt.Sprintf("columns: id\nsources: {%s: {location: %[1]s.jsonl, rest: other}}", name)).Request(Env{}))(t)
	}
	wantStatus(t, must(history.Compare(t.Context(), side("e"), side("f"), history.CompareOptions{}, history.Options{}))(t), compare.Changed)
}

func TestMessagesHoldNoValues(t *testing.T) {
	inFolder(t, map[string]string{"hunter2/a.csv": "a,b\n1,2\n3\n", "hunter2/empty.csv": "", "hunter2/x.bin": "x"})
	env, s := variables(map[string]string{"DIR": "hunter2"}), openStore(t)
	j := jobFrom(t, "sources:\n  d: ${DIR}\n  gone: ${DIR}/gone.csv")
	text := fmt.Sprintf("%+v", must(s.Capture(t.Context(), must(j.Request(env))(t)))(t).Snapshot)
	if strings.Contains(text, "hunter2") || !strings.Contains(text, "${DIR}") {
		t.Errorf("the snapshot should name the variable and not its value: %s", text)
	}
	if kept := string(must(json.Marshal(j))(t)); strings.Contains(kept, "hunter2") {
		t.Errorf("the job was changed: %s", kept)
	}
	j.Sources = j.Sources[1:]
	_, err := s.Capture(t.Context(), must(j.Request(env))(t))
	wantError(t, err, "${DIR}")
	if !errors.Is(err, history.ErrUnreadable) {
		t.Errorf("got %v, want ErrUnreadable", err)
	}
}

func TestMaskSecret(t *testing.T) {
	j := jobFrom(t, "mask_secret_env: KEY\nsources: {a: {location: a.csv, mask: email}}")
	_, err := j.Request(variables(map[string]string{DefaultMaskSecretEnv: "other"}))
	wantError(t, err, "variable KEY")
	if q := must(j.Request(variables(map[string]string{"KEY": "k"})))(t); string(q.MaskSecret) != "k" {
		t.Errorf("got the secret %q", q.MaskSecret)
	}
}
