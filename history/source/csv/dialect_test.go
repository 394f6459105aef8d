package csv_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
)

type rowsCase struct {
	data, want, says string
	format           csv.Format
}

func expectAll(t *testing.T, cases map[string]rowsCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { wantTable(t, c.format, c.data, c.want, c.says) })
	}
}

func TestDeclaredSyntax(t *testing.T) {
	spark, mysql, postgres := csv.Format{Dialect: csv.Spark}, csv.Format{Dialect: csv.MySQL}, csv.Format{Dialect: csv.Postgres}
	expectAll(t, map[string]rowsCase{
		"Spark": {format: spark, data: "k,v\n1,\"say \\\"hi\\\"\"\n2,\"a, \\\\\"\n3,C:\\dir\\\n4,\n5,\"\"\n6,\"x\r\ny\"\n",
			want: "k|v / 1|say \"hi\" / 2|a, \\ / 3|C:\\dir\\ / 4|<null> / 5| / 6|x\r\ny"},
		"MySQL": {format: mysql, data: "k\tv\n1\ta\\\tb\\\nc\\0\n2\t\\N\n3\t\\\\N\n4\t\"q\n\t\n",
			want: "k|v / 1|a\tb\nc\x00 / 2|<null> / 3|\\N / 4|\"q / |"},
		"MySQL keeps a CR":   {format: mysql, data: "k\tv\n1\ta\r\n", want: "k|v / 1|a\r", says: "kept a CR"},
		"MySQL from Windows": {format: mysql, data: "k\tv\r\n1\ta\\\r\nb\r\n", want: "k|v / 1|a\nb", says: "CR LF line endings"},
		"MySQL enclosed": {format: csv.Format{Dialect: csv.MySQL, Delimiter: ',', Quote: '"'}, data: "k,v\n1,\"a,\\\"\\\n\"\n2,\\N\n",
			want: "k|v / 1|a,\"\n / 2|<null>"},
		"PostgreSQL": {format: postgres, data: "k\tv\n1\ta\\tb\\r\\n\\\\\n2\t\\N\n3\t\\101\\x42\\q\n4\t\\377\n",
			want: "k|v / 1|a\tb\r\n\\ / 2|<null> / 3|AB\\q / !5", says: "UTF-8"},
		"another null": {format: csv.Format{Dialect: csv.Postgres, Null: []string{"NULL"}}, data: "k\tv\nNULL\t\\N\n", want: "k|v / <null>|\\N"},
		"Redshift": {format: csv.Format{Dialect: csv.Redshift}, data: "k|v\n1|a\\|b\\\nc\\\\\n2|\n3|n\\n\\\r\n",
			want: "k|v / 1|a|b\nc\\ / 2|<null> / 3|n\\n\r"},
		"Hive":            {format: csv.Format{Dialect: csv.Hive}, data: "k\x01v\n1\x01\"a\\\n2\x01\\N\n", want: "k|v / 1|\"a\\ / 2|<null>"},
		"saved again":     {format: spark, data: "k;v\n1;a\n", want: "k;v / 1;a", says: "use --delimiter ';'"},
		"quoted again":    {format: postgres, data: "\"k\"\t\"v\"\n", want: `"k"|"v"`, says: `use --quote '"'`},
		"and declared":    {format: csv.Format{Dialect: csv.Postgres, Delimiter: ';', Quote: '"'}, data: "\"k\";\"v\"\n1;\"a\\tb\"\n", want: "k|v / 1|a\tb"},
		"lines are known": {format: mysql, data: "k\tv\n1\ta\\\nb\n2\n3\tc\n", want: "k|v / 1|a\nb / 3|c / !4", says: "1 cell"},
		"--quote":         {format: csv.Format{Quote: '\''}, data: "k;v\n1;'x; ''y'''\n2;\"z\n", want: "k|v / 1|x; 'y' / 2|\"z", says: "';'"},
		"--quote, spaced": {format: csv.Format{Quote: '\''}, data: "k, v\n1, 'x, y'\n", want: "k|v / 1|x, y", says: "space after"},
		"--escape":        {format: csv.Format{Escape: '\\'}, data: "k,v\na\\,\"\\\"\\d\"\n", want: "k|v / a\\|\"\\d"},
		"--escape, bare":  {format: csv.Format{Escape: '^', NoQuotes: true}, data: "k,v\na^,b,^^^d\n", want: "k|v / a,b|^^d"},
		"two bars":        {format: csv.Format{Separator: "||"}, data: "k||v\r\n1||a|b\r\n2||\"||\r\n\"\r\n", want: "k|v / 1|a|b / 2|||\n"},
		"not ASCII":       {format: csv.Format{Separator: "§"}, data: "k§v\n1§¦\n", want: "k|v / 1|¦"},
	})
}

func TestDeclaredRows(t *testing.T) {
	matching := func(pattern string) csv.Format { return csv.Format{SkipMatching: regexp.MustCompile(pattern)} }
	const statement = "Account,\"12\nOpening,5\nClosing,7\n\nDate;Text;Amount\n2026-01-01;x;1\n2026-01-02;y;1\n"
	expectAll(t, map[string]rowsCase{
		"repeated name":  {data: "k,v,v,v_3\n1,a,b,c\n", want: "k|v|v_3_|v_3 / 1|a|b|c", says: "column 3 has the name of column 2"},
		"--names":        {format: csv.Format{Names: []string{"a", "b"}}, data: "1,2\n3,4\n", want: "a|b / 1|2 / 3|4"},
		"--names twice":  {format: csv.Format{Names: []string{"a", "b"}}, data: "a,b\n3,4\n", want: "a|b / a|b / 3|4", says: "--skip-matching"},
		"--header-has":   {format: csv.Format{HeaderHas: "amount"}, data: statement, want: "Date|Text|Amount / 2026-01-01|x|1 / 2026-01-02|y|1", says: "4 lines"},
		"long preamble":  {format: csv.Format{HeaderHas: "k"}, data: strings.Repeat("kk,k k\n", 20_000) + "k,v\n1,2\n", want: "k|v / 1|2", says: "20000 lines"},
		"no preamble":    {format: csv.Format{HeaderHas: "2020"}, data: "land,2020\nx,2\n", want: "land|2020 / x|2"},
		"--skip-footer":  {format: csv.Format{SkipFooter: 2}, data: "k,v\n1,5\n2,6\nTotal,11\n,\n\"a\nb\",c,d\n\n", want: "k|v / 1|5 / 2|6", says: "--skip-footer says"},
		"stray, footer":  {format: csv.Format{SkipFooter: 1}, data: "k,v\n1,\"x\n2,y\n3,z\nend,\"a\"\n", want: "k|v / 1|\"x / 2|y / 3|z", says: "--skip-footer says"},
		"only a footer":  {format: csv.Format{SkipFooter: 3}, data: "k,v\n1,5\n", want: "k|v", says: "--skip-footer says"},
		"units":          {format: matching(`^,kg$`), data: "k,v\r\n\"\",\"kg\"\r\n1,5\r\n", want: "k|v / 1|5", says: "--skip-matching matches"},
		"header recurs":  {format: matching(`^k,v$`), data: "Report\n\nk,v\n1,5\nk,v\n2,6\n", want: "k|v / 1|5 / 2|6", says: "--skip-matching matches"},
		"comments":       {format: matching(`^#`), data: "# a, b\n# c\nk,v\n1,5\n# d\n2,6\n", want: "k|v / 1|5 / 2|6", says: "2 lines above"},
		"codes as names": {data: "A100,Ann,5\nA101,Bob,6\n", want: "A100|Ann|5 / A101|Bob|6", says: "--no-header"},
		"addresses":      {data: "Ann,a@x.org\nBob,b@x.org\n", want: "Ann|a@x.org / Bob|b@x.org", says: "--no-header"},
		"numbered names": {data: "id,q1,2020\n1,a1,5\n", want: "id|q1|2020 / 1|a1|5"},
	})
}

func TestDeclarationsThatAreRefused(t *testing.T) {
	for says, f := range map[string]csv.Format{
		"--dialect must be":     {Dialect: "oracle"},
		"is in the delimiter":   {Separator: "|'|", Quote: '\''},
		"--escape must be":      {Escape: 'é'},
		"contradict":            {Quote: '\'', NoQuotes: true},
		`"a" twice`:             {Names: []string{"a", "a"}},
		"gives 3 names":         {Names: []string{"a", "b", "c"}},
		`no line has the cell`:  {HeaderHas: "id"},
		"that there is none":    {HeaderHas: "k", NoHeader: true},
		"--skip-footer must be": {SkipFooter: 1001},
	} {
		_, err := read(f, "k,v\n1,2\n", 0)
		if _, refused := errors.AsType[*source.RefusedError](err); !refused || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want a refusal with %q", err, says)
		}
	}
}

func TestRaggedRowsNameTheirCauseFirst(t *testing.T) {
	table, err := read(csv.Format{}, "id,price\n1,0.5,0\n2,0.6,0\n", 0)
	if got := said(table); err != nil || !strings.Contains(got, "the header may lack a name") || strings.Contains(got, "--ragged skip") {
		t.Errorf("where most rows do not fit: %q, %v", got, err)
	}
	table, err = read(csv.Format{}, "id,v\n1,a\n2,b,c\n3,d\n", 0)
	cause, _, offered := strings.Cut(said(table), "--ragged skip")
	if err != nil || !offered || !strings.Contains(cause, "without quotes") {
		t.Errorf("where one row does not fit: %q, %v", said(table), err)
	}
}

// The writers follow each exporter's documentation, and share nothing with the reader.
func TestRandomExportsReadBack(t *testing.T) {
	escaping := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for dialect, w := range map[csv.Dialect]struct {
		delimiter, null string
		cell            func(string) string
	}{
		csv.MySQL:    {"\t", `\N`, escaping(`\`, `\\`, "\t", "\\\t", "\n", "\\\n", "\x00", `\0`)},
		csv.Postgres: {"\t", `\N`, escaping(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)},
		csv.Redshift: {"|", "", escaping(`\`, `\\`, "|", `\|`, "\n", "\\\n", "\r", "\\\r")},
		csv.Spark: {",", "", func(cell string) string {
			if strings.ContainsAny(cell, ",\"\r\n") {
				return `"` + escaping(`\`, `\\`, `"`, `\"`)(cell) + `"`
			}
			return cell
		}},
	} {
		rng := rand.New(rand.NewPCG(5, 6))
		parts := []string{"a", "é", `\`, `\N`, "n", "\t", "\n", "\r", ",", "|", `"`, "'", " ", "\x00"}
		for range 200 {
			data, want := "k"+w.delimiter+"v\n", [][]string(nil)
			for range 1 + rng.IntN(8) {
				row, written := []string{"<null>", "<null>"}, []string{w.null, w.null}
				for i := range row {
					cell := ""
					for range rng.IntN(5) {
						cell += parts[rng.IntN(len(parts))]
					}
					if cell != "" {
						row[i], written[i] = cell, w.cell(cell)
					}
				}
				data, want = data+strings.Join(written, w.delimiter)+"\n", append(want, row)
			}
			table, err := read(csv.Format{Dialect: dialect, SkipRows: new(0)}, data, 1+rng.IntN(40))
			if err != nil || !reflect.DeepEqual(table.Strings(), want) {
				t.Fatalf("%s: %q: %v\n got %q\nwant %q", dialect, data, err, table.Strings(), want)
			}
		}
	}
}

func TestDeclaredJumblesReadTheSameInAnyChunks(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	formats := []csv.Format{
		{Escape: ' '}, {Escape: ' ', NoQuotes: true}, {Separator: ", "}, {Quote: 'a'}, {SkipFooter: 2}, {SkipFooter: 1, Escape: 'a'},
		{SkipMatching: regexp.MustCompile(`^a`)},
	}
	for i := range 1400 {
		f := formats[i%len(formats)]
		f.Ragged = csv.RaggedPad
		sameInAnyChunks(t, f, "k, v\n"+jumble(rng, 60), 1+rng.IntN(40))
	}
}
