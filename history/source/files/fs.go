package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
)

// An FS is a tree of files with slash-separated paths. Its errors give the cause
// and leave out the path, which may hold partition values that are masked.
type FS interface {
	// Stat describes a path, or returns an error that wraps fs.ErrNotExist. With
	// another error, the kind Folder says that the path is at least no file.
	Stat(ctx context.Context, path string) (Entry, error)
	// List returns the entries of a folder, in any order, and with an error those
	// that it got. If deep is set, it may return the files at every depth in
	// place of the subfolders.
	List(ctx context.Context, dir string, deep bool) ([]Entry, error)
	// Open starts reading a file. The context governs the whole stream. If the
	// stream has a method Stamp() string, a format may make that part of its version.
	Open(ctx context.Context, path string) (source.Stream, error)
	// Locate spells a path for messages.
	Locate(path string) string
}

// An Entry is one name in an [FS].
type Entry struct {
	// Name is relative to the folder that was listed.
	Name string
	Kind Kind
	// Stamp changes whenever a file's contents do.
	Stamp string
	// Size is that of a file, in bytes, if the FS tells it.
	Size int64
	// Err says why a Broken entry could not be examined.
	Err error
}

// A Kind says what an [Entry] is.
type Kind uint8

// The kinds of entry.
const (
	File    Kind = iota
	Folder       // holds other entries
	Special      // a pipe or device, which is read only when named outright
	Broken       // might be a file or a folder, like a dangling link
)

// lookFor is Stat for a path that is seldom there. A tree may deny such a path, or
// call it invalid, as Windows does a name with a *. But a server that failed has
// not said that it is absent.
func lookFor(ctx context.Context, fsys FS, path string) (e Entry, found bool, err error) {
	e, err = fsys.Stat(ctx, path)
	_, isLocal := fsys.(local)
	switch {
	case err == nil:
		return e, true, nil
	case isLocal, errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrInvalid):
		return e, false, nil
	}
	return e, false, err
}

// readSmall returns the first bytes of a file, up to limit.
func readSmall(ctx context.Context, fsys FS, path string, limit int64) ([]byte, error) {
	s, err := fsys.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(s, limit))
	return data, errors.Join(err, s.Close())
}

// join is path.Join without the cleaning, which would misread a Windows share's
// two slashes and a ".." after a symbolic link.
func join(dir, rel string) string {
	switch {
	case rel == ".":
		return dir
	case dir == "." || dir == "":
		return rel
	}
	return strings.TrimSuffix(dir, "/") + "/" + rel
}

type object struct {
	fsys       FS
	path, name string
}

func (o object) Name() string { return o.name }

func (o object) Open(ctx context.Context) (source.Stream, error) {
	s, err := o.fsys.Open(ctx, o.path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", o.name, err)
	}
	return s, nil
}
