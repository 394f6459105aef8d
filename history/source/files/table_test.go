package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

func asTable(dir string) source.Source { return New(dir, Options{Choose: byExtension, AsTable: true}) }

func losses(table sourcetest.Table) error {
	var all []error
	for _, loss := range table.Lost {
		all = append(all, loss.Err)
	}
	return errors.Join(all...)
}

func TestAsTable(t *testing.T) {
	for name, c := range map[string]struct {
		files      []string
		want, loss string
	}{
		"bookkeeping is skipped": {files: []string{
			"b.csv", "id,v\n2,b\n", "a.csv", oneRow, "_SUCCESS", "", ".a.csv", "x", "_temporary/0/c.csv", oneRow, "README", "x",
		}, want: "id,v 1,a 2,b"},
		"columns are mapped by name": {files: []string{"a.csv", oneRow, "b.csv", "v,id\nb,2\nc,3\n"}, want: "id,v 1,a 2,b 3,c"},
		"partitions": {files: []string{
			"_k=a%2Fb%3D+100%/n=01/p.csv", oneRow + "2,b\n", "_k=__HIVE_DEFAULT_PARTITION__/n=/p.csv", "v,id\nc,3\n",
		}, want: "v,id,_k,n c,3,<null>, a,1,a/b=+100%,01 b,2,a/b=+100%,01"},
		"mixed layouts": {files: []string{"a.csv", "id,v,k\n0,z,x\n", "k=y/p.csv", oneRow}, want: "id,v,k 0,z,x 1,a,y"},
		"a partition that the file repeats": {
			files: []string{"v=a/p.csv", oneRow + "2,b\n3\n4,a\n"}, want: "id,v 1,a 4,a", loss: `column "v" disagrees with its partition folder`,
		},
		"dynamic columns are a union": {files: []string{
			"k=x/a.jsonl", `{"a":1}`, "k=y/b.jsonl", `{"b":null,"a":2}` + "\n" + `{"b":3}`, "z.jsonl", `{"c":4}`,
		}, want: "a,k,b,c 1,x,<missing>,<missing> 2,y,<null>,<missing> <missing>,y,3,<missing> <missing>,<missing>,<missing>,4"},
		"a column too many": {files: []string{"a.csv", oneRow, "b.csv", "id,v,w\n2,b,c\n", "c.csv", oneRow}, want: "id,v 1,a 1,a", loss: `it has column "w"`},
		"a column too few":  {files: []string{"a.csv", "id,v,w\n2,b,c\n", "b.csv", oneRow}, want: "id,v,w 2,b,c", loss: `it lacks column "w"`},
		"another type":      {files: []string{"a.csv", oneRow, "b.jsonl", `{"id":2,"v":"b"}`}, want: "id,v 1,a", loss: `column "id" is dynamic here but text`},
		"an empty first":    {files: []string{"a.csv", "", "b.csv", oneRow}, want: "id,v 1,a", loss: "empty"},
		"a partition twice": {files: []string{"k=1/a.csv", oneRow, "k=1/k=2/b.csv", oneRow}, want: "id,v,k 1,a,1", loss: `column "k" twice`},
	} {
		t.Run(name, func(t *testing.T) {
			s := asTable(write(t, t.TempDir(), c.files...))
			table, err := read(t, s)
			expect.NoError(t, err)
			expect.Equal(t, text(table), c.want)
			expect.Equal(t, len(s.Selection()), 0)
			if c.loss == "" {
				expect.NoError(t, losses(table))
			} else {
				expect.Says(t, losses(table), c.loss)
			}
		})
	}
}

func TestRepartitioningKeepsTypesAndValues(t *testing.T) {
	for _, files := range [][]string{
		{"flat.csv", "id,v,k\n1,a,x\n", "parts/k=x/p.csv", oneRow},
		{"flat.jsonl", `{"id":1,"k":"x"}`, "parts/k=x/p.jsonl", `{"id":1}`},
	} {
		dir := write(t, t.TempDir(), files...)
		flat, err := read(t, asTable(dir+"/"+files[0]))
		expect.NoError(t, err)
		parts, err := read(t, asTable(dir+"/parts"))
		expect.NoError(t, err)
		expect.Equal(t, fmt.Sprint(parts.Header.Columns, parts.Tagged()), fmt.Sprint(flat.Header.Columns, flat.Tagged()))
	}
}

func TestTableThatIsReadInPart(t *testing.T) {
	dir := write(t, t.TempDir(), "mail=ada/a.csv", oneRow+"ragged\n", "mail=bob/b.csv", oneRow)
	for _, c := range []struct{ denied, marker, want string }{
		{"mail=bob", "", "mail=*: permission denied"},
		{"b.csv", "", "part 2 of " + dir + "/mail=*/b.csv: permission denied"},
		{"", "_SUCCESS", "required marker _SUCCESS"},
	} {
		table, err := read(t, NewFS(&watched{denied: c.denied}, dir, Options{Choose: byExtension, AsTable: true, RequireMarker: c.marker}))
		expect.Equal(t, err == nil, c.denied == "b.csv")
		err = errors.Join(err, losses(table))
		expect.Says(t, err, c.want)
		expect.Equal(t, strings.HasPrefix(text(table), "id,v,mail 1,a,ada"), true)
		if said := fmt.Sprint(err, table.Origins); strings.Contains(said, "=ada") || strings.Contains(said, "=bob") {
			t.Errorf("a partition value, which may be masked, is in %s", said)
		}
	}

	_, err := read(t, asTable(write(t, t.TempDir(), "_SUCCESS", "")))
	expect.Says(t, err, "no part files")
	expect.Equal(t, isRefusal(err), false)
	_, err = read(t, asTable(write(t, t.TempDir(), "a.csv", "")))
	expect.Says(t, err, "a.csv: ")
}

func TestTableRewrittenDuringRead(t *testing.T) {
	for _, change := range []func(dir string){
		func(dir string) { write(t, dir, "c.csv", oneRow) },
		func(dir string) { write(t, dir, "a.csv", oneRow+"2,b\n") },
		func(dir string) { expect.NoError(t, os.Remove(dir+"/b.csv")) },
	} {
		dir := write(t, t.TempDir(), "a.csv", oneRow, "b.csv", oneRow)
		ds := only(t, asTable(dir))
		change(dir)
		_, err := sourcetest.Read(t.Context(), ds, source.ReadOptions{})
		expect.Says(t, err, "while it was being read")
	}
}

func TestManagedTablesAreRefused(t *testing.T) {
	for log, want := range map[string]string{
		"_delta_log/0.json": "Delta", ".hoodie/hoodie.properties": "Hudi", "metadata/00000-ab.metadata.json": "Iceberg",
		"snapshot/snapshot-1": "Paimon",
	} {
		dir := write(t, t.TempDir(), "t/"+log, "{}", "t/data/k=1/a.csv", oneRow)
		for _, target := range []string{"", "/t", "/t/*/*/*.csv", "/t/data/", "/t/data/k=1"} {
			_, err := asTable(dir + target).Discover(t.Context())
			expect.Says(t, err, want)
			expect.Equal(t, isRefusal(err), true)
		}
	}
	for part, want := range map[string]string{
		"delta_0000001_0000001_0000/0.csv": "Hive", "ducklake-01970000-0000-7000-8000-000000000000.parquet": "DuckLake", "t/_spark_metadata/0": "Spark",
	} {
		_, err := asTable(write(t, t.TempDir(), part, oneRow)).Discover(t.Context())
		expect.Says(t, err, want)
	}
	table, err := read(t, asTable(write(t, t.TempDir(), "metadata/a.csv", oneRow)))
	expect.NoError(t, err)
	expect.Equal(t, text(table), "id,v 1,a")
}

// splitting gives a format another way to split.
type splitting struct {
	source.Format
	split source.Split
}

func (s splitting) Dataset(obj source.Object) source.Dataset {
	ds := s.Format.Dataset(obj)
	ds.Split = s.split
	return ds
}

func TestSharesHoldEveryRowOnce(t *testing.T) {
	dir := t.TempDir()
	for part := range 3 {
		var rows strings.Builder
		for i := range 400 {
			fmt.Fprintf(&rows, `{"id":%d,"only%d":true}`+"\n", part*1000+i, part)
		}
		write(t, dir, fmt.Sprintf("k=%d/p.jsonl", part), rows.String())
	}
	for _, split := range []source.Split{source.Whole, source.ByChunk} {
		ds := only(t, New(dir, Options{AsTable: true, Format: splitting{byExtension(".jsonl"), split}}))
		whole, err := sourcetest.Read(t.Context(), ds, source.ReadOptions{})
		expect.NoError(t, err)
		want := slices.SortedFunc(slices.Values(whole.Strings()), slices.Compare)
		expect.Equal(t, len(want), 1200)
		for count := 1; count <= 8; count++ {
			var got [][]string
			for index := range count {
				share, err := sourcetest.Read(t.Context(), ds, source.ReadOptions{ChunkBytes: 512, Share: source.Share{Index: index, Count: count}})
				expect.NoError(t, err)
				expect.Equal(t, fmt.Sprint(share.Header, share.Version), fmt.Sprint(whole.Header, whole.Version))
				expect.Equal(t, len(share.Rows) > 0, split == source.ByChunk || index < 3)
				got = append(got, share.Strings()...)
			}
			slices.SortFunc(got, slices.Compare)
			expect.Equal(t, slices.EqualFunc(got, want, slices.Equal), true)
		}
	}

	before, err := read(t, asTable(dir))
	expect.NoError(t, err)
	after, err := read(t, asTable(write(t, dir, "k=0/p.jsonl", `{"id":0}`)))
	expect.NoError(t, err)
	expect.Equal(t, before.Version == after.Version, false)
}

func TestFewFilesAreOpenAtATime(t *testing.T) {
	ours := &watched{}
	readParts(t, ours)
	expect.Equal(t, ours.most.Load() <= 34, true)
	expect.Equal(t, ours.open.Load(), 0)

	callers := &watched{}
	readParts(t, struct{ FS }{callers})
	expect.Equal(t, callers.most.Load(), 1)
	expect.Equal(t, callers.open.Load(), 0)
}

// readParts cuts all the chunks of a table of 100 parts before it decodes any.
func readParts(t *testing.T, fsys FS) {
	t.Helper()
	dir := t.TempDir()
	for i := range 100 {
		write(t, dir, fmt.Sprintf("k=%03d/p.csv", i), oneRow)
	}
	r, err := only(t, NewFS(fsys, dir, Options{Choose: byExtension, AsTable: true})).Open(t.Context(), source.ReadOptions{})
	expect.NoError(t, err)
	var chunks []source.Chunk
	for err == nil {
		var chunk source.Chunk
		chunk, err = r.Next(t.Context())
		if err == nil {
			chunks = append(chunks, chunk)
		}
	}
	expect.Equal(t, err, io.EOF)

	// Chunks stay good after their files are closed.
	var b source.Batch
	var last record.Value
	for _, chunk := range chunks {
		b.Reset(3)
		chunk.Decode(&b)
		if b.Len() > 0 {
			last = b.Value(b.Row(0)[2])
		}
	}
	expect.Equal(t, last.String(), "099")
	expect.NoError(t, r.Close())
}

func FuzzPartitions(f *testing.F) {
	for _, seed := range []string{"k=v/p", "a=%2F/b=%/p", "k=%ff/p", "=/==/p", "k=1/k=2/p", "k=%4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		_, _ = partitionsOf(s) // it must not panic
		var escaped strings.Builder
		for _, b := range []byte(s) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
		expect.Equal(t, unescape(escaped.String()), s)
	})
}
