package report

import (
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
)

type fixture struct {
	testing.TB
	store *history.Store
	days  int
}

func newFixture(t testing.TB) *fixture {
	store, err := history.Open(filepath.Join(t.TempDir(), "store"), history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return &fixture{TB: t, store: store}
}

var (
	kept  = history.Rules{Key: []string{"id"}, KeepValues: true}
	keyed = history.Rules{Key: []string{"id"}}
)

// table has rows whose every column but the key holds one value.
func table(name string, rows, columns int, value string, end error) history.Source {
	t := source.Table{Columns: []string{"id"}}
	for i := range columns {
		t.Columns = append(t.Columns, fmt.Sprint("c", i))
	}
	t.Stream = func(yield func([]any, error) bool) {
		row := make([]any, 1, columns+1)
		for range columns {
			row = append(row, value)
		}
		for i := range rows {
			row[0] = i
			if !yield(row, nil) {
				return
			}
		}
		if end != nil {
			yield(nil, end)
		}
	}
	return history.Source{Name: name, Source: t}
}

func (f *fixture) capture(rules history.Rules, sources ...history.Source) {
	f.Helper()
	f.days++
	_, err := f.store.Capture(f.Context(), history.Request{
		ID: fmt.Sprint("d", f.days), Time: time.Date(2026, 1, f.days, 0, 0, 0, 0, time.UTC), Scope: "all", Sources: sources, Rules: rules,
	})
	if err != nil {
		f.Fatal(err)
	}
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<script>.*</script>|<[^>]*>`)

// report returns a page that has some texts, and its size.
func (f *fixture) report(opts Options, wants ...string) (page, int) {
	f.Helper()
	r, err := Build(f.Context(), f.store, opts)
	var b strings.Builder
	if err == nil {
		err = r.Write(&b)
	}
	if err != nil {
		f.Fatal(err)
	}
	text := html.UnescapeString(tags.ReplaceAllString(b.String(), ""))
	for _, want := range wants {
		if !strings.Contains(text, want) {
			f.Errorf("no %q in:\n%s", want, head(text, 2500))
		}
	}
	return r.page, b.Len()
}

func TestKnownChangesComeBeforeDoubt(t *testing.T) {
	f := newFixture(t)
	f.capture(kept, table("cut", 500, 1, "a", nil), table("small", 30, 1, "a", nil))
	f.capture(kept, table("cut", 1, 1, "a", io.ErrUnexpectedEOF), table("small", 30, 1, "b", nil))
	f.report(Options{Rows: 35}, "lists 35 of 529 rows, with every row that is known to differ", "not searched: 494 unknown.")
	f.report(Options{Rows: 10}, "not searched: 20 changed, 499 unknown.")
	f.report(Options{}, "lists 50 of 529 rows")
	asked := Options{Compare: history.CompareOptions{Statuses: []compare.Status{compare.Unknown}}}
	if p, _ := f.report(asked, "selected with --status unknown."); len(p.Rows.Rows) != 499 {
		t.Errorf("%d rows, want all that were asked for", len(p.Rows.Rows))
	}
}

func TestValueResolutionListsARecordOnce(t *testing.T) {
	f := newFixture(t)
	f.capture(kept, table("t", 3, 2, "a", nil))
	f.capture(kept, table("t", 4, 2, "b", nil))
	if p, _ := f.report(Options{Compare: history.CompareOptions{Resolution: compare.Value}}); len(p.Rows.Rows) != 4 {
		t.Errorf("%d rows, want 4", len(p.Rows.Rows))
	}
}

func TestWhatWasNotRetained(t *testing.T) {
	f := newFixture(t)
	f.capture(history.Rules{}, table("t", 50, 1, "a", nil))
	f.capture(keyed, table("t", 50, 1, "b", nil))
	if p, _ := f.report(Options{}, "t changed", "Rows are not known for 1 changed dataset"); p.Verdict.Resolution != compare.Dataset {
		t.Errorf("compared at %s resolution, which one side lacks", p.Verdict.Resolution)
	}
	f.capture(keyed, table("t", 50, 1, "c", nil))
	f.report(Options{}, "Records: 50 changed", "Columns are not known for 1 changed dataset")
	f.capture(history.Rules{Key: keyed.Key, Resolution: compare.Value}, table("t", 50, 1, "d", nil))
	f.capture(kept, table("t", 50, 1, "e", nil))
	f.report(Options{}, "c0 not kept e")
}

func TestProjectionIsLabelled(t *testing.T) {
	f := newFixture(t)
	f.capture(kept, table("t", 5, 1, "a", nil))
	f.capture(kept, table("t", 5, 2, "a", nil))
	f.report(Options{}, "INCOMPARABLE Cannot tell whether t changed", "columns added: c1", "--common-columns")
	f.report(Options{Compare: history.CompareOptions{Projection: history.Projection{CommonColumns: true}}},
		"SAME Nothing changed in the columns compared", "a projection, not the data as captured", "left out: c1")
}

func TestImportedSnapshots(t *testing.T) {
	f, imported := newFixture(t), newFixture(t)
	for i, value := range []string{"old", "new"} {
		f.capture(kept, table("t", 1+i, 1, value, nil))
		var (
			text     strings.Builder
			document compare.Document
		)
		if err := errors.Join(f.store.Export(t.Context(), &text, history.Scope{}, history.Latest), document.UnmarshalJSON([]byte(text.String()))); err != nil {
			t.Fatal(err)
		}
		if _, err := imported.store.Import(t.Context(), &document, history.ImportOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	imported.report(Options{}, "UTC · imported", "Records: 1 changed, 1 added", "c0 old new", "ADDED t  1 c0 new")
}

func TestLongAndWideRowsAreBounded(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("<", 500)
	f.capture(kept, table("t", 150, 60, long+"a"+long, nil))
	f.capture(kept, table("t", 150, 60, long+"b"+long, nil))
	_, size := f.report(Options{}, "… 440 characters …", "more columns left out", "left out of 150 rows", "and 48 more columns")
	if size > valueBytes*5/4 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestManyDatasets(t *testing.T) {
	f := newFixture(t)
	for _, value := range []string{"a", "b"} {
		var sources []history.Source
		for i := range 230 {
			sources = append(sources, table(fmt.Sprintf("t%03d", i), 1, 1, value, nil))
		}
		f.capture(kept, sources...)
	}
	f.report(Options{}, "230 of 230 datasets changed", "Not described here: 30 more datasets (30 changed).",
		"bars: 180 more datasets, 180 of them", "pwhist timeline t050", "peak 230", "Not charted: 218 more datasets")
}

func TestAnOldIncidentStaysOnTheChart(t *testing.T) {
	f := newFixture(t)
	for day := range 20 {
		f.capture(kept, table("t", 1, 1, fmt.Sprint(day), nil))
	}
	f.report(Options{Between: history.Between{Before: "d9", After: "d10"}, Snapshots: 8},
		"8 snapshots, 5 Jan 2026 00:00 UTC to 12 Jan", "Not drawn: 4 earlier and 8 later snapshots.")
	f.report(Options{Since: time.Date(2026, 1, 19, 0, 0, 0, 0, time.UTC)}, "Not drawn: 18 earlier and 0 later snapshots.")
	f.report(Options{Since: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}, "No snapshot with a dataset lies in this period.")
}

func TestMarksCoverEveryDifference(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("ab1 .éè日旦")
	text := func() (s string) {
		for range random.IntN(6) {
			s += string(letters[random.IntN(len(letters))])
		}
		return s
	}
	for range 5000 {
		start, end := text(), text()
		a, b := start+text()+end, start+text()+end
		prefix, suffix := shared(a, b)
		if prefix+suffix > min(len(a), len(b)) || a[:prefix] != b[:prefix] || a[len(a)-suffix:] != b[len(b)-suffix:] ||
			!utf8.ValidString(a[prefix:len(a)-suffix]) || !utf8.ValidString(b[prefix:len(b)-suffix]) {
			t.Fatalf("shared(%q, %q) = %d, %d", a, b, prefix, suffix)
		}
	}
}

func BenchmarkManySnapshots(b *testing.B) {
	f := newFixture(b)
	for day := range 500 {
		f.capture(kept, table("t", 1, 1, fmt.Sprint(day), nil))
	}
	for b.Loop() {
		_, size := f.report(Options{}, "Not drawn: 440 earlier")
		b.ReportMetric(float64(size), "page-bytes")
	}
}

func BenchmarkMillionChanges(b *testing.B) {
	f := newFixture(b)
	f.capture(kept, table("t", 1e6, 3, "a", nil))
	f.capture(kept, table("t", 1e6, 3, "b", nil))
	for b.Loop() {
		_, size := f.report(Options{}, "lists 2,000 of 1,000,000 rows")
		b.ReportMetric(float64(size), "page-bytes")
	}
}
