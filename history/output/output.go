// Package output has the one rule for every file that pwhist writes, other than the
// store: it never replaces a store, a source or the configuration, by any name or
// link, and it appears whole or not at all. Start with [File.Write]. For text that goes
// to a terminal there is [Safe].
//
// A store does not know where its sources lie. So beyond the paths that it is told
// of, a [File] replaces only what is empty or of its own [Kind].
package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pipewhy/pwhist/history/internal/errkind"
)

// A File is a file to be written.
type File struct {
	Path string
	Kind Kind
	// Force allows a file of the kinds [Config] and [Rows] to replace another.
	Force bool
	// Keep names what must stay as it is.
	Keep Keep
}

// Keep has the paths that no output may take, whether or not they exist.
type Keep struct {
	Store, Config string
	// Sources has files, folders and globs.
	Sources []string
}

// Check refuses a path that may not be written, with an error that matches
// history.ErrInvalid. Call it before long work: Write checks again.
func (f File) Check() error {
	if err := f.checkNames(); err != nil {
		return err
	}
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return f.failed(err)
	case info.IsDir():
		return errkind.Invalid("%s is a folder; name a file in it", f.Path)
	case f.Kind == Backup:
		return errkind.Invalid("%s: %w; a backup never replaces a file", f.Path, fs.ErrExist)
	case info.Mode().IsRegular():
		return f.checkContent(info)
	case f.Kind == Part:
		return f.foreign()
	}
	return nil // a device or a pipe has nothing to lose
}

// Write gives fill an empty file under a hidden name, and then gives that file its
// path. Fill may read back what it wrote, unless the path is a device or a pipe,
// which is written as it is.
func (f File) Write(ctx context.Context, fill func(*os.File) error) error {
	if err := f.Check(); err != nil {
		return err
	}
	if info, err := os.Stat(f.Path); err == nil && !info.Mode().IsRegular() {
		device, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
		if err != nil {
			return f.failed(err)
		}
		return errors.Join(fill(device), device.Close())
	}
	path := resolve(f.Path) // a link stays one
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".tmp-*")
	if err != nil {
		return f.failed(err)
	}
	err = errors.Join(f.finish(ctx, draft, fill), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

func (f File) finish(ctx context.Context, draft *os.File, fill func(*os.File) error) error {
	if err := fill(draft); err != nil {
		return err
	}
	if err := errors.Join(draft.Chmod(f.mode()), draft.Sync()); err != nil {
		return f.failed(err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f.Check() // something may have taken the path meanwhile
}

// mode leaves a configuration as private as it was, since it may hold a password.
func (f File) mode() fs.FileMode {
	if info, err := os.Stat(f.Path); err == nil && f.Kind == Config {
		return info.Mode().Perm()
	}
	return f.Kind.row().mode
}

// failed names the file as the user did, and not its draft.
func (f File) failed(err error) error {
	if system, ok := errors.AsType[*fs.PathError](err); ok {
		err = system.Err
	}
	return fmt.Errorf("write %s: %w", f.Path, err)
}
