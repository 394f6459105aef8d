// Package parts keeps the part files of a capture on a disk or in S3, between
// [history.CapturePart], which fills one, and [history.Store.Commit].
//
// A location is a path or an s3:// URL. [Open] and [Remove] also take a directory,
// or an S3 prefix that ends in a slash, for the files directly in it whose names
// do not start with a dot.
package parts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/s3"
)

// transfers is how many objects are fetched at once.
const transfers = 8

// Open returns the parts at the locations, and a function that closes them.
// Objects are first fetched to nameless files in tempDir, or in the system's
// temporary directory, because a commit reads them while the store is locked.
// The error wraps [fs.ErrNotExist] if a location is absent or holds no files.
func Open(ctx context.Context, locations []string, c s3.Config, tempDir string) (files []history.PartFile, closeAll func() error, err error) {
	var names []string
	for _, location := range locations {
		found, err := expand(ctx, location, c)
		if err != nil {
			return nil, nil, err
		}
		if len(found) == 0 {
			return nil, nil, absent("there are no parts in " + location)
		}
		names = append(names, found...)
	}
	files, closers := make([]history.PartFile, len(names)), make([]io.Closer, len(names))
	closeAll = func() (err error) {
		for i, closer := range closers {
			if closer != nil {
				err, closers[i] = errors.Join(err, closer.Close()), nil
			}
		}
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for i, name := range names {
		group.Go(func() (err error) {
			var f file
			if inS3(name) {
				f, err = fetch(ctx, name, c, tempDir)
			} else {
				f, err = os.Open(name)
			}
			if err != nil {
				return err
			}
			closers[i] = f
			info, err := f.Stat()
			if err == nil {
				files[i] = history.PartFile{Name: name, Data: f, Size: info.Size()}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, errors.Join(err, closeAll())
	}
	return files, closeAll, nil
}

type file interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

func fetch(ctx context.Context, url string, c s3.Config, tempDir string) (*nameless, error) {
	object, err := s3.Get(ctx, url, c)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w (a prefix must end in /)", err)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }() // it was only read
	f, err := newNameless(tempDir)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(f, object); err != nil {
		return nil, errors.Join(fmt.Errorf("fetch %s: %w", url, err), f.Close())
	}
	return f, nil
}

// expand returns the files that a location stands for.
func expand(ctx context.Context, location string, c s3.Config) ([]string, error) {
	if err := check(location); err != nil {
		return nil, err
	}
	if inS3(location) {
		if !strings.HasSuffix(location, "/") {
			return []string{location}, nil
		}
		urls, err := s3.List(ctx, location, c)
		return slices.DeleteFunc(urls, func(url string) bool {
			name := strings.TrimPrefix(url, location)
			return strings.HasPrefix(name, ".") || strings.Contains(name, "/")
		}), err
	}
	switch info, err := os.Stat(location); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, absent("there is no part or directory " + location)
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []string{location}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is not a regular file; save the part to one first", location)
	}
	entries, err := os.ReadDir(location)
	var paths []string
	for _, e := range entries {
		path := filepath.Join(location, e.Name())
		// A file that cannot be examined is kept, so that opening it says why.
		if info, err := os.Stat(path); !strings.HasPrefix(e.Name(), ".") && (err != nil || info.Mode().IsRegular()) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func inS3(location string) bool { return strings.HasPrefix(location, "s3://") }

// check keeps a URL of another kind from being taken for a path.
func check(location string) error {
	if scheme, _, isURL := strings.Cut(location, "://"); isURL && !inS3(location) {
		return fmt.Errorf("parts live at a path or an s3:// URL, not at %s://", scheme)
	}
	if location == "" {
		return errors.New("the location of a part is empty")
	}
	return nil
}

type absent string

func (a absent) Error() string { return string(a) }
func (absent) Unwrap() error   { return fs.ErrNotExist }
