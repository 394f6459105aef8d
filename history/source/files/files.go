// Package files finds datasets in files, pipes, directories and globs. It knows
// no table format, so a program links only those that it names in [Options].
//
// Start with [New] for a path, or [FromReader] for standard input. [NewFS]
// applies the same rules to another tree of files, such as a bucket.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/source"
)

// Options says which files to read, and as what.
type Options struct {
	// Format reads every file.
	Format source.Format
	// Choose picks a format by a file's name where Format is nil. It returns nil
	// for a file that is not a table.
	Choose func(name string) source.Format
	// AsTable reads a directory or glob as one dataset of many part files.
	AsTable bool
	// Tables lists the formats whose tables AsTable reads through their logs. A
	// table of any other is refused.
	Tables []TableFormat
	// Include, unless it is empty, and Exclude narrow a directory or glob. A
	// pattern with a slash is matched against the relative path, and one without
	// against each name in it. A folder that matches stands for all that it holds.
	Include, Exclude []string
	// RequireMarker names a file, such as _SUCCESS, without which the directory
	// counts as incomplete.
	RequireMarker string
	// WholeFiles reads the files that are not tables as [Whole]. Otherwise they
	// are left out with a note.
	WholeFiles bool
	// Ignore has the paths of local files that are never data, such as the store.
	// Unlike Exclude, it is no part of the selection.
	Ignore []string
}

// format returns how to read a file that was named outright, or nil.
func (o *Options) format(name string) source.Format {
	switch {
	case o.Format != nil:
		return o.Format
	case o.Choose != nil:
		return o.Choose(name)
	}
	return nil
}

// New returns the source at a local path: a file, a pipe, a directory, or a glob
// with *, **, ?, [a-z] and {a,b}. A path that exists is never taken for a glob.
func New(pathOrGlob string, o Options) source.Source {
	return NewFS(local{ignore: o.Ignore}, filepath.ToSlash(pathOrGlob), o)
}

// NewFS is [New] for a slash-separated path in fsys.
func NewFS(fsys FS, pathOrGlob string, o Options) source.Source {
	return &tree{fsys: fsys, target: pathOrGlob, opts: o}
}

type tree struct {
	fsys   FS
	target string
	opts   Options
}

// selectionTimeout bounds the look that tells a glob from a name with a * in it.
const selectionTimeout = 30 * time.Second

func (t *tree) Selection() []string {
	ctx, cancel := context.WithTimeout(context.Background(), selectionTimeout)
	defer cancel()
	var sel []string
	_, glob, _ := splitGlob(ctx, t.fsys, t.target) // Discover reports a failure
	if glob != "" {
		sel = append(sel, "glob="+glob)
	} else if _, several := asCollection(t.opts.format(t.target)); several && !t.opts.AsTable {
		sel = append(sel, allTables)
	}
	for _, p := range t.opts.Include {
		sel = append(sel, "include="+p)
	}
	for _, p := range t.opts.Exclude {
		sel = append(sel, "exclude="+p)
	}
	if t.opts.WholeFiles && !t.opts.AsTable {
		sel = append(sel, "whole-files=true")
	}
	slices.Sort(sel)
	return slices.Compact(sel)
}

func (t *tree) Discover(ctx context.Context) (*source.Inventory, error) {
	// Offered last, it replaces what a caller's format may have discovered on the way.
	offered := builtin.Files{}
	defer builtin.Offer(ctx, offered)
	base, glob, err := splitGlob(ctx, t.fsys, t.target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.fsys.Locate(t.target), err)
	}
	filter, err := newFilter(glob, &t.opts)
	if err != nil {
		return nil, err
	}
	entry, err := t.fsys.Stat(ctx, base)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, source.Refuse("%s: %w", t.fsys.Locate(base), err)
	case err != nil && entry.Kind != Folder:
		return nil, fmt.Errorf("%s: %w", t.fsys.Locate(base), err)
	case entry.Kind != Folder && glob != "":
		return nil, source.Refuse("%s is not a directory, so %s can match nothing in it", t.fsys.Locate(base), glob)
	}
	if inv, err := t.discoverLogged(ctx, base, glob, entry.Kind); inv != nil || err != nil {
		return inv, err
	}
	if entry.Kind != Folder {
		return t.single(ctx, base, entry, offered)
	}
	dir := &directory{fsys: t.fsys, base: base, filter: filter, opts: &t.opts}
	if t.opts.AsTable {
		return discoverTable(ctx, dir, offered)
	}
	return discoverContainer(ctx, dir, offered)
}

func (t *tree) single(ctx context.Context, name string, entry Entry, offered builtin.Files) (*source.Inventory, error) {
	obj := object{fsys: t.fsys, path: name, name: t.fsys.Locate(name)}
	format := t.opts.format(name)
	if format == nil && !t.opts.WholeFiles {
		return nil, source.Refuse("%s: its name does not tell its format; give --input-format, or --whole-files to watch its bytes", obj.name)
	}
	if format == nil {
		format = Whole
	}
	dir, _ := path.Split(name)
	markerErr := checkMarker(ctx, t.fsys, cmp.Or(dir, "."), t.opts.RequireMarker)
	if c, several := asCollection(format); several && !t.opts.AsTable {
		inv, err := discoverCollection(ctx, c, obj, entry.Kind == Special)
		if err == nil && markerErr != nil {
			inv.Failures = append(inv.Failures, markerErr)
		}
		return inv, err
	}
	ds := format.Dataset(obj)
	ds.Name = path.Base(name)
	if isBuiltin(t.fsys, format) && reopens(name, entry) {
		offered[ds.Name] = builtin.OfSize(entry.Size)
	}
	if entry.Kind == Special {
		ds = piped(ds)
	}
	if markerErr != nil {
		ds = endingIn(ds, markerErr)
	}
	return &source.Inventory{Datasets: []source.Dataset{ds}}, nil
}

func discoverContainer(ctx context.Context, dir *directory, offered builtin.Files) (*source.Inventory, error) {
	found, err := dir.list(ctx)
	if err != nil {
		return nil, err
	}
	inv := &source.Inventory{Container: true, Failures: found.failures, Notes: found.notes()}
	if found.logged != "" {
		inv.Notes = append(inv.Notes, "it holds "+found.logged+", whose files are read one by one, deleted rows and all; --as-table on the table's folder reads it through its log")
	}
	for _, f := range found.files {
		full := join(dir.base, f.Name)
		obj := object{fsys: dir.fsys, path: full, name: dir.fsys.Locate(full)}
		if c, several := asCollection(f.format); several {
			addCollection(ctx, inv, c, obj, f.Name)
			continue
		}
		ds := f.format.Dataset(obj)
		ds.Name = f.Name
		inv.Datasets = append(inv.Datasets, ds)
		if isBuiltin(dir.fsys, f.format) {
			offered[f.Name] = builtin.OfSize(f.Size)
		}
	}
	return inv, ctx.Err()
}

func checkMarker(ctx context.Context, fsys FS, dir, marker string) error {
	if marker == "" {
		return nil
	}
	if _, err := fsys.Stat(ctx, join(dir, marker)); err != nil {
		return fmt.Errorf("%s may be unfinished: required marker %s: %w", fsys.Locate(dir), marker, err)
	}
	return nil
}

// endingIn makes a dataset give its rows and then err, so that it is read in part.
func endingIn(ds source.Dataset, err error) source.Dataset {
	open := ds.Open
	ds.Open = func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		r, openErr := open(ctx, opts)
		if openErr != nil {
			return nil, openErr
		}
		return unfinished{Reader: r, err: err}, nil
	}
	return ds
}

type unfinished struct {
	source.Reader
	err error
}

func (u unfinished) Inner() source.Reader { return u.Reader }

func (u unfinished) Next(ctx context.Context) (source.Chunk, error) {
	chunk, err := u.Reader.Next(ctx)
	if errors.Is(err, io.EOF) {
		return nil, u.err
	}
	return chunk, err
}
