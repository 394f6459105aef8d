package history_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/json"
)

// A rig is a store in a temporary folder, whose methods fail the test on an error.
type rig struct {
	*history.Store
	t    testing.TB
	path string
}

func newRig(t testing.TB, opts history.Options) *rig {
	t.Helper()
	return rigAt(t, filepath.Join(t.TempDir(), "pwhist.db"), opts)
}

func rigAt(t testing.TB, path string, opts history.Options) *rig {
	t.Helper()
	s, err := history.Open(path, opts)
	noError(t, err)
	t.Cleanup(func() { noError(t, s.Close()) })
	return &rig{s, t, path}
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %q saying %q", err, kind, words)
	}
}

func wantEqual[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func (r *rig) capture(requests ...history.Request) (last *history.Captured) {
	r.t.Helper()
	for _, q := range requests {
		var err error
		last, err = r.Capture(r.t.Context(), q)
		noError(r.t, err)
	}
	return last
}

func (r *rig) keep(c *history.Comparison, err error) *history.Comparison {
	r.t.Helper()
	noError(r.t, err)
	r.t.Cleanup(func() { noError(r.t, c.Close()) })
	return c
}

// diff compares the last two snapshots.
func (r *rig) diff(opts history.CompareOptions) *history.Comparison {
	r.t.Helper()
	return r.keep(r.Diff(r.t.Context(), history.Between{}, opts))
}

// drill compares an artifact, or one of its records, in the last two snapshots.
func (r *rig) drill(name string, record ...string) string {
	r.t.Helper()
	artifact := history.Artifact{Name: name, Record: record}
	return brief(r.t, r.keep(r.Drill(r.t.Context(), artifact, history.Between{}, history.CompareOptions{})))
}

func (r *rig) export(id string) *compare.Document {
	r.t.Helper()
	var text bytes.Buffer
	noError(r.t, r.Export(r.t.Context(), &text, history.Scope{}, history.Ref(id)))
	doc := new(compare.Document)
	noError(r.t, doc.UnmarshalJSON(text.Bytes()))
	return doc
}

func (r *rig) wantSound() {
	r.t.Helper()
	v, err := r.Verify(r.t.Context())
	noError(r.t, err)
	if !v.Sound() {
		r.t.Fatalf("the store is damaged: %+v", v)
	}
}

func (r *rig) wantNoFile() {
	r.t.Helper()
	if left, _ := os.ReadDir(filepath.Dir(r.path)); len(left) > 0 {
		r.t.Errorf("%s was created", left[0].Name())
	}
}

func listed(t testing.TB, c *history.Comparison) (rows []history.Row) {
	t.Helper()
	for row, err := range c.Rows() {
		noError(t, err)
		rows = append(rows, row)
	}
	return rows
}

// brief spells a comparison as its status and then its rows, sorted. A reason
// shows where it explains a doubt.
func brief(t testing.TB, c *history.Comparison) string {
	t.Helper()
	if c.Availability == compare.Unavailable {
		return "UNAVAILABLE(" + c.Reason.String() + ")"
	}
	var words []string
	for _, row := range listed(t, c) {
		word := row.Label + "=" + row.Status.String()
		if row.Status == compare.Unknown || row.Status == compare.Incomparable {
			word += "(" + row.Reason.String() + ")"
		}
		if row.Before.Values != nil || row.After.Values != nil {
			word += fmt.Sprintf("%v%v", row.Before.Values, row.After.Values)
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return strings.TrimSpace(c.Status.String() + " " + strings.Join(words, " "))
}

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	noError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func csvFile(t testing.TB, text string) source.Source {
	return files.New(writeFile(t, t.TempDir(), "t.csv", text), files.Options{Format: csv.Format{}})
}

func jsonFile(t testing.TB, text string) source.Source {
	return files.New(writeFile(t, t.TempDir(), "t.jsonl", text), files.Options{Format: json.Format{}})
}

// grid makes a table of text from "id,v 1,a 2,b". A row "!" breaks the read off.
func grid(text string) source.Table {
	lines := strings.Fields(text)
	return source.Table{Columns: strings.Split(lines[0], ","), Stream: func(yield func([]any, error) bool) {
		for _, line := range lines[1:] {
			if line == "!" {
				yield(nil, errors.New("the line went dead"))
				return
			}
			var row []any
			for cell := range strings.SplitSeq(line, ",") {
				row = append(row, cell)
			}
			if !yield(row, nil) {
				return
			}
		}
	}}
}

// numbered makes a table of n rows whose column v depends on the edition.
func numbered(n, edition int) source.Table {
	return source.Table{Columns: []string{"id", "v"}, Key: []string{"id"}, Stream: func(yield func([]any, error) bool) {
		for i := 0; i < n && yield([]any{i * 7919 % n, fmt.Sprint("value ", i, " of ", edition)}, nil); i++ {
		}
	}}
}

// A shelf is a container. A nil source in it cannot be opened.
type shelf struct {
	tables    map[string]source.Source
	short     bool // the listing is incomplete
	down      bool // it cannot be reached
	selection []string
}

// shelve makes a shelf of names and grids in turn. An empty grid is unreadable.
func shelve(namesAndGrids ...string) shelf {
	s := shelf{tables: map[string]source.Source{}}
	for pair := range slices.Chunk(namesAndGrids, 2) {
		s.tables[pair[0]] = nil
		if pair[1] != "" {
			s.tables[pair[0]] = grid(pair[1])
		}
	}
	return s
}

func (s shelf) cutShort() shelf { s.short = true; return s }

func (s shelf) Selection() []string { return s.selection }

func (s shelf) Discover(ctx context.Context) (*source.Inventory, error) {
	if s.down {
		return nil, errors.New("no route")
	}
	all := &source.Inventory{Container: true}
	if s.short {
		all.Failures = []error{errors.New("a folder is locked")}
	}
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		d := source.Dataset{Open: func(context.Context, source.ReadOptions) (source.Reader, error) {
			return nil, errors.New("permission denied")
		}}
		if s.tables[name] != nil {
			one, err := s.tables[name].Discover(ctx)
			if err != nil {
				return nil, err
			}
			d = one.Datasets[0]
		}
		d.Name = name
		all.Datasets = append(all.Datasets, d)
	}
	return all, nil
}

// ask is a request for one source, named t.
func ask(s source.Source, key ...string) history.Request {
	return history.Request{Sources: []history.Source{{Name: "t", Source: s}}, Rules: history.Rules{Key: key}}
}

func askValues(s source.Source, key ...string) history.Request {
	q := ask(s, key...)
	q.Rules.KeepValues = true
	return q
}

func withID(id string, q history.Request) history.Request { q.ID = id; return q }

var (
	byRecord = history.CompareOptions{Resolution: compare.Record}
	byValue  = history.CompareOptions{Resolution: compare.Value}
)
