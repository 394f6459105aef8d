package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestSingleFile(t *testing.T) {
	dir := write(t, t.TempDir(), "a.csv", oneRow, "a[1].csv", "id,v\n2,b\n", "a1.csv", oneRow, ".b.csv", oneRow, "notes", "hello")
	for name, want := range map[string]string{"a.csv": "id,v 1,a", "a[1].csv": "id,v 2,b", ".b.csv": "id,v 1,a"} {
		s := New(filepath.Join(dir, name), Options{Choose: byExtension})
		table, err := read(t, s)
		expect.NoError(t, err)
		expect.Equal(t, text(table), want)
		expect.Equal(t, len(s.Selection()), 0)
	}

	_, err := New(dir+"/notes", Options{Choose: byExtension}).Discover(t.Context())
	expect.Says(t, err, "--input-format")
	table, err := read(t, New(dir+"/notes", Options{WholeFiles: true}))
	expect.NoError(t, err)
	expect.Equal(t, table.Header.Opaque, true)

	table, err = read(t, New(dir+"/a.csv", Options{Choose: byExtension, RequireMarker: "_SUCCESS"}))
	expect.Says(t, err, "required marker _SUCCESS")
	expect.Equal(t, text(table), "id,v 1,a")
}

func TestMissingPathIsRefused(t *testing.T) {
	dir := t.TempDir()
	for _, target := range []string{"", dir + "/a.csv", dir + "/gone/", dir + "/gone/*.csv"} {
		_, err := New(target, Options{Choose: byExtension}).Discover(t.Context())
		if !isRefusal(err) || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: got %v, want a refusal that wraps fs.ErrNotExist", target, err)
		}
	}
	for _, target := range []string{dir, dir + "/*.csv"} {
		inv := discover(t, New(target, Options{Choose: byExtension}))
		if !inv.Container || len(inv.Datasets)+len(inv.Failures) != 0 {
			t.Errorf("%s: got %+v, want a complete, empty container", target, inv)
		}
	}
	_, err := New(dir+"/[a.csv", Options{}).Discover(t.Context())
	expect.Says(t, err, "not a valid pattern")
}

func TestWhatADirectoryHolds(t *testing.T) {
	dir := t.TempDir()
	for _, name := range strings.Fields("a.csv b.jsonl sub/c.csv sub/deep/d.csv [old]/e.csv .h.csv .git/x.csv README _SUCCESS my.db") {
		write(t, dir, name, oneRow)
	}
	const tables = "[old]/e.csv a.csv b.jsonl sub/c.csv sub/deep/d.csv"
	for _, c := range []struct {
		glob            string
		opts            Options
		want, selection string
	}{
		{"", Options{}, tables, ""},
		{"/", Options{}, tables, ""},
		{"/*.csv", Options{}, "a.csv", "glob=*.csv"},
		{"/*/*.csv", Options{}, "[old]/e.csv sub/c.csv", "glob=*/*.csv"},
		{"/sub/**/*.csv", Options{}, "c.csv deep/d.csv", "glob=**/*.csv"},
		{"/s?b", Options{}, "sub/c.csv sub/deep/d.csv", "glob=s?b"},
		{"/{a,sub/deep/d}.csv", Options{}, "a.csv sub/deep/d.csv", "glob={a,sub/deep/d}.csv"},
		{"/[old]/*.csv", Options{}, "e.csv", "glob=*.csv"},
		{"/.*.csv", Options{}, ".h.csv", "glob=.*.csv"},
		{"", Options{Include: []string{"d.csv", "*.jsonl"}}, "b.jsonl sub/deep/d.csv", "include=*.jsonl include=d.csv"},
		{"", Options{Include: []string{"sub/"}, Exclude: []string{"deep"}}, "sub/c.csv", "exclude=deep include=sub/"},
		{"", Options{Include: []string{"./*.csv"}}, "a.csv", "include=./*.csv"},
		{"", Options{Include: []string{".git"}}, ".git/x.csv", "include=.git"},
		{"", Options{Format: csv.Format{}}, "README " + tables, ""},
		{"", Options{WholeFiles: true, RequireMarker: "_SUCCESS"}, "README " + strings.Replace(tables, "sub/c", "my.db sub/c", 1), "whole-files=true"},
		{"", Options{WholeFiles: true, Ignore: []string{dir + "/sub/../my.db"}}, "README " + strings.Replace(tables, "a.csv", "_SUCCESS a.csv", 1), "whole-files=true"},
	} {
		c.opts.Choose = byExtension
		s := New(dir+c.glob, c.opts)
		inv := discover(t, s)
		expect.Equal(t, names(inv), c.want)
		expect.Equal(t, strings.Join(s.Selection(), " "), c.selection)
		expect.NoError(t, errors.Join(inv.Failures...))
	}

	inv := discover(t, New(dir, Options{Choose: byExtension}))
	expect.Equal(t, strings.Join(inv.Notes, "\n"), "left out files that are not tables (--whole-files watches them): README, _SUCCESS, my.db\n"+
		"left out hidden files and folders: .git, .h.csv")
	t.Chdir(dir)
	expect.Equal(t, names(discover(t, New("*.csv", Options{Choose: byExtension}))), "a.csv")
}

func TestIncompleteDiscovery(t *testing.T) {
	dir := write(t, t.TempDir(), "a.csv", oneRow, "secret/b.csv", oneRow)
	fsys := &watched{denied: "secret"}
	inv := discover(t, NewFS(fsys, dir, Options{Choose: byExtension}))
	expect.Equal(t, names(inv), "a.csv")
	expect.Says(t, errors.Join(inv.Failures...), "secret: permission denied")

	// A folder that cannot hold what is asked for does not matter.
	expect.NoError(t, errors.Join(discover(t, NewFS(fsys, dir+"/*.csv", Options{Choose: byExtension})).Failures...))
	expect.NoError(t, errors.Join(discover(t, NewFS(fsys, dir, Options{Exclude: []string{"secret"}})).Failures...))

	inv = discover(t, New(dir, Options{Choose: byExtension, RequireMarker: "_SUCCESS"}))
	expect.Equal(t, names(inv), "a.csv secret/b.csv")
	expect.Says(t, errors.Join(inv.Failures...), "required marker _SUCCESS")
}

func TestChangeDuringRead(t *testing.T) {
	overwrite := func(name string) error {
		f, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = f.WriteAt([]byte("X"), 7)
		return errors.Join(err, f.Close())
	}
	past := time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		change func(string) error
		want   error
	}{
		"edited":    {overwrite, errChanged},
		"truncated": {func(name string) error { return os.Truncate(name, 5) }, errChanged},
		"grown":     {func(name string) error { return os.Truncate(name, 500) }, errChanged},
		"replaced": {func(name string) error {
			return errors.Join(os.WriteFile(name+".new", []byte("other"), 0o644), os.Rename(name+".new", name))
		}, nil},
		"moved":   {func(name string) error { return os.Rename(name, name+".old") }, nil},
		"deleted": {os.Remove, nil},
	} {
		t.Run(name, func(t *testing.T) {
			file := write(t, t.TempDir(), "a.csv", oneRow) + "/a.csv"
			expect.NoError(t, os.Chtimes(file, past, past))
			r, err := only(t, New(file, Options{Format: Whole})).Open(t.Context(), source.ReadOptions{})
			expect.NoError(t, err)
			defer func() { expect.NoError(t, r.Close()) }()
			_, err = r.Next(t.Context())
			expect.NoError(t, err)
			if err := c.change(file); err != nil && c.want == nil && filepath.Separator == '\\' {
				return // Windows does not let an open file go
			}
			_, err = r.Next(t.Context())
			if c.want == nil && !errors.Is(err, io.EOF) || c.want != nil && !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestWhole(t *testing.T) {
	const size = int(Whole)
	rows := func(data []byte, chunk int) []string {
		ds := only(t, FromReader("in", iotest.HalfReader(bytes.NewReader(data)), Whole))
		table, err := sourcetest.Read(t.Context(), ds, source.ReadOptions{ChunkBytes: chunk})
		expect.NoError(t, err)
		var all []string
		var joined []byte
		for _, row := range table.Rows {
			all, joined = append(all, string(row[0].Data)+":"+string(row[1].Data)), append(joined, row[1].Data...)
		}
		expect.Equal(t, bytes.Equal(joined, data), true)
		slices.Sort(all)
		return all
	}
	a, b := bytes.Repeat([]byte("a"), size), bytes.Repeat([]byte("b"), size)
	for _, data := range [][]byte{nil, a[:1], a, slices.Concat(a, b, a, b), slices.Concat(a, b, a[:9])} {
		want := rows(data, 0)
		expect.Equal(t, len(want), max((len(data)+size-1)/size, 1))
		for _, chunk := range []int{1, size + 1, 3 * size} {
			expect.Equal(t, slices.Equal(rows(data, chunk), want), true)
		}
	}
	expect.Equal(t, slices.Equal(rows(slices.Concat(a, b), 0), rows(slices.Concat(b, a), 0)), false)

	_, err := read(t, FromReader("in", io.MultiReader(bytes.NewReader(a), iotest.ErrReader(io.ErrUnexpectedEOF)), Whole))
	expect.Says(t, err, "unexpected EOF")
}
