package job

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

const sample = `store: history/pwhist.db
jobs:
  nightly:
    profile: Logical
    ordered: no
    require_complete: yes
    datasets:
      "db/*.orders": &money
        types: {price: number, día: "date:DD/MM/YYYY"}
        round: {price: 0}
        precision: {seen: 1ms}
        mask: email
      db/public.refunds:
        <<: *money
        mask: []
        rename: {1.50: on}
    sources:
      db: postgres://app:${PW}@localhost/shop
      prices:
        location: prices.csv
        null: [NULL, "", ~]
        skip_rows: 0
        delimiter: \t
        key: no
  ad hoc:
    key: [1, 010]
    resolution: value
    sources: {a: a.csv}
`

func TestParse(t *testing.T) {
	price := record.Rule{Type: must(record.ParseType("number"))(t), Round: new(0)}
	day := record.Rule{Type: must(record.ParseType("date:DD/MM/YYYY"))(t)}
	seen := record.Rule{Precision: time.Millisecond}
	want := &File{Store: "etc" + string(filepath.Separator) + "history/pwhist.db", Jobs: []Job{{
		Name: "nightly", Profile: record.Logical, RequireComplete: true, Dir: "etc", Expand: true,
		Sources: []Source{
			{Name: "db", Location: "postgres://app:${PW}@localhost/shop"},
			{Name: "prices", Location: "prices.csv", Options: Options{Null: []string{"NULL", "", "~"}, SkipRows: new(0), Delimiter: `\t`}},
		},
		Datasets: []history.DatasetRules{
			{Match: "prices", Rules: history.Rules{Key: []string{"no"}}},
			{Match: "db/*.orders", Rules: history.Rules{Column: map[string]record.Rule{"price": price, "día": day, "seen": seen, "email": {Mask: true}}}},
			{Match: "db/public.refunds", Rules: history.Rules{
				Column: map[string]record.Rule{"price": price, "día": day, "seen": seen}, Rename: map[string]string{"1.50": "on"},
			}},
		},
	}, {
		Name: "ad hoc", Dir: "etc", Expand: true, Sources: []Source{{Name: "a", Location: "a.csv"}},
		Rules: history.Rules{Key: []string{"1", "010"}, Resolution: compare.Value},
	}}}
	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, text := range map[string]string{
		"plain": sample, "CR LF": windows, "BOM": "\ufeff" + windows, "markers": "---\n" + sample + "---\n",
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))(t),
	} {
		if got := must(Parse("etc/pwhist.yaml", []byte(text)))(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}

	var back []Job
	if err := json.Unmarshal(must(json.Marshal(want.Jobs))(t), &back); err != nil || !reflect.DeepEqual(back, want.Jobs) {
		t.Errorf("through JSON: %v\n got %+v\nwant %+v", err, back, want.Jobs)
	}

	_, err := want.Job("")
	wantError(t, err, "nightly, ad hoc")
	_, err = want.Job("weekly")
	wantError(t, err, `no job "weekly"`)
	if j := must(want.Job("ad hoc"))(t); j != &want.Jobs[1] {
		t.Errorf("got job %q", j.Name)
	}
}

func TestMistakes(t *testing.T) {
	const job = "jobs:\n  j:\n    sources:\n      a: a.csv\n"
	const source = job + "      b:\n        location: b.csv\n        "
	for text, want := range map[string]string{
		"":                                                      ":1: there are no jobs",
		"job:\n":                                                `:1: unknown field "job"; did you mean "jobs"?`,
		"jobs:\n  j:\n    key: id\n":                            ":2: the job has no sources",
		"jobs:\n  - j\n":                                        ":2: expected entries",
		"jobs:\n\tj:\n":                                         ":2: the line is indented with a tab",
		"store: ${X}/a.db\n":                                    ":1: store: variables are expanded only in sources",
		job + "\tkey: id\n":                                     ":5: the line is indented with a tab",
		job + "    kye: id\n":                                   `:5: unknown field "kye"; did you mean "key"?`,
		job + "    keep-values: true\n":                         `did you mean "keep_values"?`,
		job + "    key: *\n":                                    ":5: a * starts an alias",
		job + "    key:\n":                                      ":5: key: the value is missing",
		job + "    key: caf\xe9\n":                              ":5: this is not UTF-8",
		job + "    key: !env ID\n":                              ":5: key: YAML tags",
		job + "    ordered: maybe\n":                            ":5: ordered: expected true or false",
		job + "    profile: logicl\n":                           `did you mean "logical"?`,
		job + "    resolution: container\n":                     ":5: resolution: unknown resolution",
		job + "    types:\n      a: nubmer\n":                   `:6: unknown type "nubmer"; did you mean "number"?`,
		job + "    precision:\n      a: 7s\n":                   ":6: column \"a\": a precision must divide",
		job + "    round: {a: 1.5}\n":                           ":5: expected a whole number",
		job + "    mask_secret_env: hunter2!\n":                 ":5: mask_secret_env: expected the bare name",
		job + "      a: b.csv\n":                                `:5: "a" is given twice: first on line 4`,
		job + "      b/c: b.csv\n":                              ":5: a source's name cannot",
		job + "      b: oracle://u:hunter2@h\n":                 ":5: unknown scheme oracle://",
		job + "      b: ${X:-hunter2}\n":                        ":5: a variable is written as ${NAME}",
		job + "      b: {table: t}\n":                           `:5: the source has no "location"`,
		job + "    mysql://u:hunter2@h/d: x\n":                  ":5: unknown field",
		job + "---\n" + job:                                     ":5: a second document",
		source + "where: a > 1\n":                               ":7: where is only for databases",
		source + "url: x\n":                                     `did you mean "location"?`,
		source + "snapshot: x\n":                                `:7: unknown field "snapshot"`,
		source + "delimiter: |\n":                               ":7: delimiter: the value is missing",
		source + "delimiter: tabs\n":                            `:7: delimiter: "tabs" is no delimiter`,
		source + "ragged: padd\n":                               `did you mean "pad"?`,
		source + "skip_rows: -1\n":                              ":7: skip_rows: the number of rows",
		source + "format: parqet\n":                             `did you mean "parquet"?`,
		job + "      b: \"C:\\data\\x.csv\"\n":                  "single quotes",
		job + "    keep_values: true\n    resolution: record\n": "keep_values needs",
		"```yaml\n" + job:                                       ":1: this is a Markdown fence",
		"store:\u00a0s.db\n" + job:                              ":1: the line has a no-break space",
		job + "      b: {location: ${B}}\n":                     ":5: within brackets or braces",
	} {
		_, err := Parse("p.yaml", []byte(text))
		wantError(t, err, want)
		if err != nil && (!strings.HasPrefix(err.Error(), "p.yaml:") || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("got %v, want the file's name and no password", err)
		}
	}
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	inFolder(t, map[string]string{
		"etc [1]/pwhist.yaml": "store: s.db\njobs:\n  j:\n    sources:\n      a: ../a.csv\n      d: data/*.csv\n",
		"a.csv":               "x,y\n1,2\n", "etc [1]/data/b.csv": "p,q\n1,2\n",
	})
	f, store := must(Load("etc [1]/pwhist.yaml"))(t), must(filepath.Abs("etc [1]/s.db"))(t)
	t.Chdir(t.TempDir())
	if got := shapes(mustCapture(t, openStore(t), &f.Jobs[0], Env{})); got != "a(x,y) d/b.csv(p,q)" || f.Store != store {
		t.Errorf("got %s in %s", got, f.Store)
	}
}

func TestManual(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/configuration.md"))(t))
	examples := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no example")
	}
	env := Env{Lookup: func(string) (string, bool) { return "x", true }}
	for _, example := range examples {
		for _, j := range must(Parse("manual", []byte(example[1])))(t).Jobs {
			must(j.Request(env))(t)
		}
	}
	for name := range ruleFields(new(history.Rules)).and(new(Source).fields()) {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the manual does not explain %s", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("jobs: &a {<<: *a, j: {sources: *a}}")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("%v does not name the file", err)
			}
			return
		}
		var back []Job
		if err := json.Unmarshal(must(json.Marshal(file.Jobs))(t), &back); err != nil || !reflect.DeepEqual(back, file.Jobs) {
			t.Errorf("through JSON: %v\n got %+v\nwant %+v", err, back, file.Jobs)
		}
	})
}

func TestLimits(t *testing.T) {
	const job = "jobs:\n  j:\n    sources: {a: a.csv}\n"
	inFolder(t, map[string]string{
		"full.yaml": job + "#" + strings.Repeat("x", maxFileBytes-len(job)-1),
		"over.yaml": job + "#" + strings.Repeat("x", maxFileBytes-len(job)),
	})
	must(Load("full.yaml"))(t)
	_, err := Load("over.yaml")
	wantError(t, err, "over.yaml: the file is larger than the limit of 4 MiB")

	repeats := job + "    key: [&long " + strings.Repeat("x", 5000) + strings.Repeat(", *long", 1000) + "]\n"
	_, err = Parse("p.yaml", []byte(repeats))
	wantError(t, err, "with its aliases written out")
	_, err = Parse("p.yaml", []byte("jobs: &all\n  j: {sources: *all}"))
	wantError(t, err, ":2: the alias stands within")
}
