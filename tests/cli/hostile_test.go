//go:build unix

package cli

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	"github.com/pipewhy/pwhist/tests/expect"
)

var hostile = []string{
	"\x1b[2J\x1b]0;title\a", "\u009b31m\x7f", "a\rSAME", "\b\b\bx", "\u202egnp.exe", "a\nhint: forged",
	"=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1+1", "\t=1+1", "a;=1+1", "＝1+1", `"=1+1"`,
	"<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!-- a", "&lt;b&gt;", "a | b", `a \| b\`,
	"[a](b)", "![a](b)", "**a** _b_ ~~c~~", "`a`", "# a", "a\n\n# b\n---", "- [x] a",
	"https://example.invalid/a", "www.example.invalid", "a@example.invalid", "%s%d%!",
}

func csvText(t *testing.T, rows [][]string) string {
	t.Helper()
	var b strings.Builder
	expect.NoError(t, csv.NewWriter(&b).WriteAll(rows))
	return b.String()
}

func checkTerminal(t *testing.T, text string, unsafe func(rune) bool) {
	t.Helper()
	if at := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && unsafe(r) }); at >= 0 || !utf8.ValidString(text) {
		t.Errorf("a control character or broken UTF-8 at byte %d: %.80q", at, text[max(at, 0):])
	}
}

func checkSpreadsheet(t *testing.T, text string) {
	t.Helper()
	for _, comma := range ",;\t" {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma = comma
		if comma != ',' {
			r.LazyQuotes, r.FieldsPerRecord = true, -1
		}
		rows, err := r.ReadAll()
		expect.NoError(t, err)
		for _, cell := range slices.Concat(rows...) {
			if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0 {
				t.Errorf("split at %q, there is a formula: %q", comma, cell)
			}
		}
	}
}

var (
	tag    = regexp.MustCompile(`<[^>]*>`)
	ownTag = regexp.MustCompile(`^</?(p|ul|li|table|thead|tbody|tr|th|td)>$`)
	bold   = regexp.MustCompile(`<p>(Gate: )?<strong>[A-Z ]+</strong>`)
)

// checkMarkdown renders it as GitHub's dialect, with raw HTML let through, and returns the page's text.
func checkMarkdown(t *testing.T, text string) string {
	t.Helper()
	var page bytes.Buffer
	expect.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe())).Convert([]byte(text), &page))
	for _, found := range tag.FindAllString(bold.ReplaceAllString(page.String(), ""), -1) {
		if !ownTag.MatchString(found) {
			t.Errorf("the data made the element %s", found)
		}
	}
	if rows, lines := strings.Count(page.String(), "<tr>"), strings.Count(text, "\n| ")-strings.Count(text, "\n| ---"); rows != lines {
		t.Errorf("%d lines of tables make %d rows", lines, rows)
	}
	return html.UnescapeString(tag.ReplaceAllString(page.String(), ""))
}

// checkOutput checks a result in a format, and its standard error.
func checkOutput(t *testing.T, format string, r result) {
	t.Helper()
	hidden := func(r rune) bool { return !unicode.IsPrint(r) }
	checkTerminal(t, r.stderr, hidden)
	if strings.Contains("\n"+r.stderr, "\nhint: forged") {
		t.Errorf("the data forged a message:\n%s", r.stderr)
	}
	switch format {
	case "csv":
		checkTerminal(t, r.stdout, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
		checkSpreadsheet(t, r.stdout)
	case "json", "jsonl":
		checkTerminal(t, r.stdout, unicode.IsControl)
	case "markdown":
		checkMarkdown(t, r.stdout)
		fallthrough
	default:
		checkTerminal(t, r.stdout, hidden)
		if strings.Contains(r.stdout, "\nhint: forged") {
			t.Errorf("the data forged a line:\n%s", r.stdout)
		}
	}
}

var allFormats = []string{"text", "json", "jsonl", "csv", "markdown"}

func TestHostileCellsKeysAndColumnsStayText(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	// Each text is a key, the name of a column, and a changed value in that column.
	before, after := [][]string{append([]string{"id"}, hostile...)}, [][]string{append([]string{"id"}, hostile...)}
	for i, text := range hostile {
		cells := append([]string{text}, slices.Repeat([]string{"x"}, len(hostile))...)
		before = append(before, slices.Clone(cells))
		cells[i+1] = text
		after = append(after, cells)
	}
	f.write("old.csv", csvText(t, before))
	f.write("new.csv", csvText(t, append(after, append([]string{"added"}, hostile...))))
	f.write("narrow.csv", "id\n1\n")
	for _, name := range []string{"narrow", "old", "new"} {
		checkOutput(t, "text", f.run(0, "capture --delimiter , --key id --keep-values --id "+name+" t="+name+".csv"))
	}
	for _, format := range allFormats {
		for line, exit := range map[string]int{
			"drill t": 1, "drill t --resolution value": 1, "diff narrow old": 3, "diff narrow old --common-columns": 1,
			"compare old.csv new.csv --delimiter ,": 1, "drill t --column none": 2,
		} {
			checkOutput(t, format, f.run(exit, line+" --limit 0 --format "+format))
		}
	}
	for _, format := range allFormats[:2] {
		for _, args := range [][]string{{"show"}, {"timeline", "t"}, {"timeline", "t", "--record", hostile[0]}, {"timeline", "t", "--column", hostile[1]}} {
			checkOutput(t, format, f.run(0, "", append(args, "--format", format)...))
		}
	}
	checkOutput(t, "json", f.run(0, "export"))
	checkOutput(t, "text", f.run(0, "init new.csv --delimiter , --output -"))

	// Escaping must lose nothing.
	rows := decode[drill](t, f.run(1, "drill t --resolution value --status changed --format json").stdout).Comparison.Rows
	page := checkMarkdown(t, f.run(1, "drill t --format markdown").stdout)
	for _, text := range hostile {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.Key[0] == text && r.Label == text && r.After == text }) {
			t.Errorf("JSON lacks %q", text)
		}
		if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			contains(t, page, strings.TrimSpace(text)+": x -> ")
		}
	}
}

func TestHostileFileNamesStayText(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for day, content := range []string{"id,v\n1,a\n", "id,v\n1,b\n2\n"} {
		for _, text := range hostile {
			f.write("lake/"+strings.ReplaceAll(text, "/", "")+".csv", content)
		}
		checkOutput(t, "text", f.run(3*day, "capture lake --key id --keep-values"))
	}
	for _, format := range allFormats {
		checkOutput(t, format, f.run(1, "diff --resolution value --limit 0 --max-changed 0 --format "+format))
		checkOutput(t, format, f.run(3, "drill none --format "+format))
	}
	checkOutput(t, "text", f.run(0, "show"))
	checkOutput(t, "json", f.run(0, "export"))
	checkOutput(t, "text", f.run(2, "timeline none"))
	checkOutput(t, "text", f.run(2, "capture lake --key none"))
	checkOutput(t, "text", f.run(2, "capture lake --require-complete"))
	checkTerminal(t, strings.ReplaceAll(f.run(0, "__complete drill", "").stdout, "\t", ""), unicode.IsControl)
}

func TestHostileSnapshotNamesStayText(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	f.run(0, "capture orders=mon.csv --key id --id first")
	stored := 0
	for i, text := range append(slices.Clone(hostile), "\xff\x9b") {
		checkOutput(t, "text", f.run(2, "show --", text))
		checkOutput(t, "text", f.run(2, "import --", text))
		r := f.command("capture orders=tue.csv --key id", "--id="+text, "--source-version="+text).start().wait(0, 2)
		checkOutput(t, "text", r)
		if r.exit == 0 {
			stored++
			checkOutput(t, "text", f.run(0, "show latest"))
			checkOutput(t, "markdown", f.run(1, "diff first latest --format markdown"))
		}
		checkOutput(t, "text", f.command(fmt.Sprint("capture mon.csv --store scopes.db --id s", i), "--scope="+text).start().wait(0, 2))
	}
	if stored < len(hostile)/3 {
		t.Errorf("only %d of the names were accepted", stored)
	}
	for _, line := range []string{"log", "log --store scopes.db", "timeline orders", "forget --keep-last 1 --dry-run"} {
		for _, format := range allFormats[:2] {
			checkOutput(t, format, f.run(0, line+" --format "+format))
		}
	}
	checkOutput(t, "text", f.run(2, "diff --store scopes.db"))
}
