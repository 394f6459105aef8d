package repair

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/rowfile"
	"github.com/pipewhy/pwhist/tests/expect"
)

// A reading is a way to read files.
type reading struct {
	job.Job
	options job.Options
}

func (r reading) request(t *testing.T, path string) history.Request {
	t.Helper()
	r.Sources = []job.Source{{Name: "t", Location: path, Options: r.options}}
	r.Rules.KeepValues = true
	if r.Rules.Key == nil {
		r.Rules.Key = []string{"*"}
	}
	q, err := r.Request(job.Env{})
	expect.NoError(t, err)
	return q
}

func restoreTo(t *testing.T, store *history.Store, dataset string, from history.Ref, format rowfile.Format) (string, advice.Advice) {
	t.Helper()
	restored, err := store.Restore(t.Context(), dataset, history.RestoreOptions{Snapshot: from})
	expect.NoError(t, err)
	file, err := os.Create(filepath.Join(t.TempDir(), "restored."+string(format)))
	expect.NoError(t, err)
	given, err := rowfile.Write(t.Context(), file, restored, rowfile.Options{Format: format})
	expect.NoError(t, errors.Join(err, file.Close(), restored.Close()))
	return file.Name(), given
}

func wantSameFiles(t *testing.T, before, after history.Request) {
	t.Helper()
	c, err := history.Compare(t.Context(), before, after, history.CompareOptions{}, history.Options{})
	expect.NoError(t, err)
	wantSame(t, c)
}

// hinted returns the reading that a restore's hint proposes.
func hinted(t *testing.T, given advice.Advice) (r reading) {
	t.Helper()
	r.Rules.Column = map[string]record.Rule{}
	for _, flag := range given.Hints[0].Flags {
		switch at := strings.LastIndexByte(flag.Value, '='); flag.Name {
		case "profile":
			r.Profile = record.Logical
		case "ordered":
			r.Ordered = true
		case "key":
			r.Rules.Key = strings.Split(flag.Value, ",")
		case "type":
			r.Rules.Column[flag.Value[:at]] = record.Rule{Type: mustType(t, flag.Value[at+1:])}
		case "missing-as-null":
			r.Rules.MissingAsNull = true
		case "null":
			r.options.Null = append(r.options.Null, flag.Value)
		case "no-header":
			r.options.NoHeader = true
		default:
			t.Fatalf("the hint has the flag %v", flag)
		}
	}
	return r
}

// roundTrip captures a file and restores it to every format. That must be SAME:
// in the file's own format under the same rules, and in the others as hinted.
func roundTrip(t *testing.T, path string, r reading, others ...rowfile.Format) (own string) {
	t.Helper()
	store := newStore(t, history.Options{})
	_, err := store.Capture(t.Context(), r.request(t, path))
	expect.NoError(t, err)
	format, err := rowfile.FormatOf(path)
	expect.NoError(t, err)
	own, _ = restoreTo(t, store, "t", "", format)
	wantSameFiles(t, r.request(t, path), r.request(t, own))
	for _, other := range others {
		restored, given := restoreTo(t, store, "t", "", other)
		after := r
		if len(given.Hints) > 0 {
			after = hinted(t, given)
		}
		before := after
		before.options = r.options
		wantSameFiles(t, before.request(t, path), after.request(t, restored))
	}
	return own
}

func fileOf(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	expect.NoError(t, err)
	return string(text)
}

func typed(t *testing.T, pairs ...string) job.Job {
	t.Helper()
	rules := map[string]record.Rule{}
	for pair := range slices.Chunk(pairs, 2) {
		rules[pair[0]] = record.Rule{Type: mustType(t, pair[1])}
	}
	return job.Job{Ordered: true, Rules: history.Rules{Column: rules}}
}

func TestAnOrderedFileComesBackByteForByte(t *testing.T) {
	t.Parallel()
	ordered := job.Job{Ordered: true}
	for name, c := range map[string]struct {
		text string
		reading
	}{
		"quotes.csv":   {"z,a b,\"c,d\"\n9,\"say \"\"hi\"\"\",\"two\nlines\"\n1,=1+1,\" x\"\n5,,Zürich\n", reading{Job: ordered}},
		"null.csv":     {"id,note\n2,NA\n1,\"NA\"\n3,\n", reading{ordered, job.Options{Null: []string{"NA"}}}},
		"empty.csv":    {"id,note\n2,\n1,\"\"\n,\n", reading{ordered, job.Options{Null: []string{""}}}},
		"one.csv":      {"name\n\"a;b\"\n\n\"\\N\"\n", reading{Job: ordered}},
		"headless.csv": {"2,b\n1,a\n", reading{ordered, job.Options{NoHeader: true}}},
		"tabs.tsv":     {"id\tnote\n2\ta,b\n1\t\"a\tb\"\n", reading{Job: ordered}},
		"spelled.csv": {
			"day,seen,price,raw\n31/01/2026,02/03/2026 01:05 PM,\"1,5\",AP8=\n,12/31/1999 12:00 AM,-2,\n",
			reading{Job: typed(t, "day", "date:DD/MM/YYYY", "seen", "timestamp:%m/%d/%Y %I:%M %p", "price", "number:comma", "raw", "bytes:base64")},
		},
		"sparse.jsonl": {`{"id":2,"n":1.50,"s":null,"o":{"a":[1,"}\""]}}` + "\n" + `{"id":1,"n":NaN,"b":true}` + "\n" + `{"id":3,"s":"a\nb\\"}` + "\n", reading{Job: ordered}},
		"array.json":   {"[\n{\"id\":2},\n{\"id\":1}\n]\n", reading{Job: ordered}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own := roundTrip(t, fileOf(t, name, c.text), c.reading, rowfile.JSONL, rowfile.Parquet)
			if got := textOf(t, own); got != c.text {
				t.Errorf("got\n%s\nwant\n%s", got, c.text)
			}
		})
	}
}

// The encoder moves short cells whole, and looks for syntax 64 bytes at a time.
func TestACellIsQuotedWhereverItsSyntaxLies(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("id,plain,quoted\n")
	for size := range 140 {
		plain := strings.Repeat("a", size)
		for _, at := range []int{0, size / 2, size} {
			for _, syntax := range []string{",", `""`, "\n", "\r"} {
				text.WriteString(strconv.Itoa(text.Len()) + "," + plain + `,"` + plain[:at] + syntax + plain[at:] + "\"\n")
			}
		}
	}
	own := roundTrip(t, fileOf(t, "sizes.csv", text.String()), reading{Job: job.Job{Ordered: true}})
	if textOf(t, own) != text.String() {
		t.Errorf("the file came back with other text, of %d bytes for %d", len(textOf(t, own)), text.Len())
	}
}

func TestRepeatedRowsAndGatheredKeysComeBack(t *testing.T) {
	t.Parallel()
	repeated := fileOf(t, "a.csv", "id,n\n1,a\n1,a\n1,b\n2,c\n")
	roundTrip(t, repeated, reading{}, rowfile.JSONL, rowfile.Parquet)
	roundTrip(t, repeated, reading{Job: job.Job{Rules: history.Rules{Key: []string{"n", "id"}}}}, rowfile.JSONL, rowfile.Parquet)
	nested := fileOf(t, "a.jsonl", `{"user":{"id":7,"plan":"pro"},"n":1}`+"\n"+`{"user":{"id":8}}`+"\n")
	roundTrip(t, nested, reading{job.Job{Rules: history.Rules{Columns: []string{"user.id"}}}, job.Options{Rest: "other"}})
}

func TestAFormatSaysWhatItCannotHold(t *testing.T) {
	t.Parallel()
	store := newStore(t, history.Options{})
	_, err := store.Capture(t.Context(), reading{}.request(t, fileOf(t, "a.jsonl", `{"v":1,"s":"a\r\nb","n":1.5}`+"\n"+`{"v":"1","n":1.50}`+"\n")))
	expect.NoError(t, err)
	for format, want := range map[rowfile.Format][]string{
		rowfile.JSONL:   nil,
		rowfile.CSV:     {"missing value from null, and has null for both in: s", "types of the values in: v", "CR LF"},
		rowfile.Parquet: {"missing value from null", "they are text in: v", "1.5 from 1.50 in: n"},
	} {
		_, given := restoreTo(t, store, "t", "", format)
		if !slices.EqualFunc(given.Notes, want, func(note advice.Cause, words string) bool { return strings.Contains(note.Text, words) }) {
			t.Errorf("%s: %+v", format, given.Notes)
		}
	}
}

func TestParquetComesBackWithItsOwnTypes(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../history/source/parquet/testdata/writers/*.parquet")
	if len(paths) == 0 {
		t.Fatal("there is no Parquet file to try", err)
	}
	restoreParquet(t, paths)
}

// restoreParquet passes over a file that cannot be read in full, or that has a type of which restore warns.
func restoreParquet(t *testing.T, paths []string) {
	t.Helper()
	same := 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			store := newStore(t, history.Options{})
			if captured, err := store.Capture(t.Context(), reading{}.request(t, path)); err != nil || !captured.Complete() {
				return
			}
			own, given := restoreTo(t, store, "t", "", rowfile.Parquet)
			if len(given.Notes) > 0 {
				t.Log(given.Notes)
				flags := hinted(t, given)
				wantSameFiles(t, flags.request(t, path), flags.request(t, own))
				return
			}
			wantSameFiles(t, reading{}.request(t, path), reading{}.request(t, own))
			same++
		})
	}
	if same < len(paths)/2 {
		t.Errorf("only %d of %d came back under the strict profile", same, len(paths))
	}
}

func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("../../../shared/corpus", pattern))
	if len(paths) == 0 {
		t.Skip("the corpus is absent")
	}
	return paths
}

func TestTheParquetCorpusComesBack(t *testing.T) {
	t.Parallel()
	restoreParquet(t, corpus(t, "parquet/*.parquet"))
}

func TestEveryVersionOfARealTableComesBack(t *testing.T) {
	t.Parallel()
	store := newStore(t, history.Options{})
	bySymbol := reading{Job: job.Job{Rules: history.Rules{Key: []string{"Symbol"}}}}
	paths := corpus(t, "sp500/*.csv")
	for _, path := range paths {
		q := bySymbol.request(t, path)
		q.ID = filepath.Base(path)
		_, err := store.Capture(t.Context(), q)
		expect.NoError(t, err)
	}
	for _, path := range paths {
		id := history.Ref(filepath.Base(path))
		shown, err := store.Show(t.Context(), history.Scope{}, id)
		expect.NoError(t, err)
		if !shown.Complete() {
			if _, err := store.Restore(t.Context(), "t", history.RestoreOptions{Snapshot: id}); !errors.Is(err, history.ErrInvalid) {
				t.Errorf("%s was read in part, and gives %v", id, err)
			}
			continue
		}
		restored, _ := restoreTo(t, store, "t", id, rowfile.CSV)
		wantSameFiles(t, bySymbol.request(t, path), bySymbol.request(t, restored))
	}
}

func TestATableIsSameAsItsFilesUnderTheHintedFlags(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, open func(*testing.T) *database) {
		m := newModel(t, open(t), 1)
		// No declared type reads a negative time, or a column of mixed types, and a capture of CSV reads CR LF as LF.
		m.types = slices.DeleteFunc(slices.Clone(m.types), func(t sqlType) bool {
			return t.name == "time(6)" || m.dialect == history.SQLite && t.name != "real" && !strings.HasPrefix(t.name, "text")
		})
		m.create(", PRIMARY KEY (k1, k2)")
		rows := m.rows(30)
		for _, r := range rows {
			for i := range r {
				r[i] = strings.NewReplacer(`\r`, "", "13, ", "").Replace(r[i])
			}
		}
		snapshot := m.load(rows)
		for _, format := range []rowfile.Format{rowfile.CSV, rowfile.JSONL, rowfile.Parquet} {
			path, given := restoreTo(t, m.store, m.dataset(), snapshot, format)
			file := hinted(t, given).request(t, path)
			table := file
			table.Sources = m.request.Sources
			wantSameFiles(t, table, file)
		}
	})
}
