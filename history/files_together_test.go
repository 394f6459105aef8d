package history_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/json"
)

// foreign hides that a source is one of ours, so that its datasets are read one
// after another, each once, and with a header that is certain.
type foreign struct{ source.Source }

func byExtension(name string) source.Format {
	if strings.Contains(name, ".json") {
		return json.Format{}
	}
	return csv.Format{}
}

func folder(t testing.TB, texts map[string]string, o files.Options) source.Source {
	dir := t.TempDir()
	for name, text := range texts {
		writeFile(t, dir, name, text)
	}
	o.Choose = byExtension
	return files.New(dir, o)
}

func gzipped(t testing.TB, text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := w.Write([]byte(text))
	noError(t, err)
	noError(t, w.Close())
	return packed.String()
}

// onCores runs a test with several workers, whatever the machine has.
func onCores(t *testing.T) {
	before := runtime.GOMAXPROCS(4)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

var observedAt = regexp.MustCompile(`"observed_at_ns":\[.*?]`)

// outcomeOf spells all that a capture stores or says, and its comparison with itself.
func outcomeOf(t *testing.T, q history.Request) string {
	t.Helper()
	q.ID = "s"
	r := newRig(t, history.Options{})
	var out strings.Builder
	done, err := r.Capture(t.Context(), q)
	fmt.Fprintln(&out, "capture:", err)
	if err == nil {
		fmt.Fprintf(&out, "%q %q %+v\n", done.Notes, done.Context.Failures, done.Datasets)
		noError(t, r.Export(t.Context(), &out, history.Scope{}, "s"))
	}
	c, err := history.Compare(t.Context(), q, q, byRecord, history.Options{})
	fmt.Fprintln(&out, "compare:", err)
	if err == nil {
		fmt.Fprintln(&out, brief(t, r.keep(c, nil)))
	}
	return observedAt.ReplaceAllString(out.String(), "")
}

// wantAsForeign holds a request to what it gives on the plain path, and to saying something.
func wantAsForeign(t *testing.T, q history.Request, says string) {
	t.Helper()
	got := outcomeOf(t, q)
	q.Sources = []history.Source{{Name: "t", Source: foreign{q.Sources[0].Source}}}
	wantSameText(t, got, outcomeOf(t, q))
	if !strings.Contains(got, says) {
		t.Errorf("%q is not in %.500s", says, got)
	}
}

// wantSameText shows where two long texts part.
func wantSameText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		from := max(same-100, 0)
		t.Errorf("\n got %.300s\nwant %.300s", got[from:], want[from:])
	}
}

func smallFiles(n int) map[string]string {
	texts := map[string]string{}
	for i := range n {
		texts[fmt.Sprintf("%02d.csv", i)] = fmt.Sprintf("id,v\n%d,a\n%d,b\n", 2*i, 2*i+1)
	}
	return texts
}

func TestSmallFilesGiveWhatTheyDoOneByOne(t *testing.T) {
	onCores(t)
	mixed := smallFiles(30)
	mixed["03.csv"] = "id,v\n1,a\n2,b,c\n3,d\n4,e\n"
	mixed["05.csv"] = ""
	mixed["07.csv"] = "key,v\n1,a\n"
	mixed["09.csv"] = "id;v\n1;a\n"
	mixed["11.csv"] = "id,v\n1," + strings.Repeat("long", 200_000) + "\n"
	mixed["13.csv"] = gzipped(t, "id,v\n1,a\n2,b\n")[:20]
	mixed["15.csv"] = "id,v,w\n1,a,b\n"
	for name, c := range map[string]struct {
		rules   history.Rules
		asTable bool
		says    string
	}{
		"kept values":         {rules: history.Rules{Key: []string{"id"}, KeepValues: true}, says: "detected the delimiter"},
		"no key":              {says: "cut short"},
		"a rule for one":      {rules: history.Rules{Exclude: []string{"w"}}, says: "capture: <nil>"},
		"a rule for none":     {rules: history.Rules{Exclude: []string{"z"}}, says: "capture: <nil>"},
		"the first mistake":   {rules: history.Rules{Key: []string{"id"}, Exclude: []string{"id"}}, says: "t/00.csv: the key column"},
		"a key that none has": {rules: history.Rules{Key: []string{"z"}}, says: "t/00.csv"},
		"as a table":          {rules: history.Rules{Key: []string{"id"}, KeepValues: true}, asTable: true, says: `it has column \"w\"`},
	} {
		t.Run(name, func(t *testing.T) {
			q := ask(folder(t, mixed, files.Options{AsTable: c.asTable}))
			q.Rules = c.rules
			wantAsForeign(t, q, c.says)
		})
	}
}

func TestSmallFileThatUnpacksToALargeOne(t *testing.T) {
	onCores(t)
	texts := smallFiles(4)
	texts["01.csv"] = gzipped(t, "id,v\n"+strings.Repeat("1,"+strings.Repeat("a", 10_000)+"\n", 2000))
	done := newRig(t, history.Options{}).capture(ask(folder(t, texts, files.Options{})))
	wantEqual(t, done.Complete(), true)
	wantEqual(t, done.Rows, 2006)
}

func TestProgressOfSmallFilesIsInOrder(t *testing.T) {
	onCores(t)
	var seen []string
	r := newRig(t, history.Options{Progress: func(p history.Progress) {
		if p.Phase == history.Reading {
			seen = append(seen, fmt.Sprint(p.Dataset, " ", p.Rows))
		}
	}})
	r.capture(ask(folder(t, smallFiles(40), files.Options{})))
	var want []string
	for i := range 40 {
		want = append(want, fmt.Sprintf("t/%02d.csv 0", i), fmt.Sprintf("t/%02d.csv 2", i))
	}
	wantEqual(t, strings.Join(slices.Compact(seen), ", "), strings.Join(want, ", "))
}

// A turnstile counts the datasets that were opened while another was open.
type turnstile struct{ open, overlaps atomic.Int32 }

func (g *turnstile) guard(ds source.Dataset) source.Dataset {
	open := ds.Open
	ds.Open = func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		if g.open.Add(1) > 1 {
			g.overlaps.Add(1)
		}
		defer g.open.Add(-1)
		time.Sleep(time.Millisecond)
		return open(ctx, opts)
	}
	return ds
}

type guardedSource struct {
	source.Source
	*turnstile
}

func (s guardedSource) Discover(ctx context.Context) (*source.Inventory, error) {
	inv, err := s.Source.Discover(ctx)
	for i := 0; err == nil && i < len(inv.Datasets); i++ {
		inv.Datasets[i] = s.guard(inv.Datasets[i])
	}
	return inv, err
}

type guardedFormat struct {
	csv.Format
	*turnstile
}

func (f guardedFormat) Dataset(obj source.Object) source.Dataset {
	return f.guard(f.Format.Dataset(obj))
}

func TestCallersOwnWrappersAreCalledOneAtATime(t *testing.T) {
	onCores(t)
	dir := t.TempDir()
	for name, text := range smallFiles(12) {
		writeFile(t, dir, name, text)
	}
	g := new(turnstile)
	for _, s := range []source.Source{
		guardedSource{files.New(dir, files.Options{Format: csv.Format{}}), g},
		files.New(dir, files.Options{Format: guardedFormat{turnstile: g}}),
		files.New(filepath.Join(dir, "*.csv"), files.Options{Format: guardedFormat{turnstile: g}, AsTable: true}),
	} {
		wantEqual(t, newRig(t, history.Options{}).capture(ask(s)).Rows, 24)
	}
	wantEqual(t, g.overlaps.Load(), 0)
}
