package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
)

var (
	errChanged  = errors.New("the file changed while it was being read")
	errDangling = errors.New("symbolic link to something that does not exist")
	errLoop     = errors.New("symbolic link to a folder that holds it")
)

// local is the operating system's FS. It follows symbolic links.
type local struct{ ignore []string }

func (local) Locate(path string) string { return filepath.FromSlash(path) }

func (local) Stat(_ context.Context, path string) (Entry, error) {
	info, err := os.Stat(filepath.FromSlash(path))
	if err != nil {
		return Entry{}, cause(err)
	}
	return describe(info), nil
}

func describe(info fs.FileInfo) Entry {
	switch {
	case info.IsDir():
		return Entry{Name: info.Name(), Kind: Folder}
	case !info.Mode().IsRegular():
		return Entry{Name: info.Name(), Kind: Special}
	}
	return Entry{Name: info.Name(), Size: info.Size(), Stamp: fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())}
}

func (l local) List(_ context.Context, dir string, _ bool) ([]Entry, error) {
	var ignored []fs.FileInfo
	for _, path := range l.ignore {
		if info, err := os.Stat(path); err == nil {
			ignored = append(ignored, info)
		}
	}
	names, listErr := os.ReadDir(filepath.FromSlash(dir))
	entries := make([]Entry, 0, len(names))
	for _, d := range names {
		info, err := follow(filepath.FromSlash(join(dir, d.Name())), !d.IsDir() && !d.Type().IsRegular())
		switch {
		case err != nil:
			entries = append(entries, Entry{Name: d.Name(), Kind: Broken, Err: err})
		case !slices.ContainsFunc(ignored, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			entries = append(entries, describe(info))
		}
	}
	return entries, cause(listErr)
}

// follow is os.Stat, but refuses a link that would make a walk endless.
func follow(path string, link bool) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case link && errors.Is(err, fs.ErrNotExist):
		return nil, errDangling
	case err != nil:
		return nil, cause(err)
	case !link || !info.IsDir():
		return info, nil
	}
	// A link to a folder above these comes back as a loop one turn later.
	for dir := path; dir != ""; {
		dir, _ = filepath.Split(strings.TrimRight(dir, string(filepath.Separator)))
		if above, err := os.Stat(cmp.Or(dir, ".")); err == nil && os.SameFile(info, above) {
			return nil, errLoop
		}
		if len(dir) <= len(filepath.VolumeName(dir))+1 {
			break
		}
	}
	return info, nil
}

func (local) Open(ctx context.Context, path string) (source.Stream, error) {
	path = filepath.FromSlash(path)
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return openFIFO(ctx, path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, cause(err)
	}
	return fileStream(ctx, f, f), nil
}

// fileStream reads f from where it stands, in place if it is a regular file.
func fileStream(ctx context.Context, f *os.File, closer io.Closer) source.Stream {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return newPipe(ctx, f, closer)
	}
	start, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return newPipe(ctx, f, closer)
	}
	return &regular{Closer: closer, file: f, start: start, info: info, inode: inodeOf(f)}
}

type regular struct {
	io.Closer
	file  *os.File
	start int64
	info  fs.FileInfo
	inode inode
}

func (r *regular) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	return n, cause(err)
}

func (r *regular) ReadAt(p []byte, off int64) (int, error) {
	n, err := r.file.ReadAt(p, off)
	return n, cause(err)
}

func (r *regular) Random(string) (*io.SectionReader, error) {
	return io.NewSectionReader(r, r.start, max(r.info.Size()-r.start, 0)), nil
}

// InPlace lets each worker read its own bytes.
func (r *regular) InPlace() *byterange.File {
	data := io.NewSectionReader(r, r.start, max(r.info.Size()-r.start, 0))
	return &byterange.File{Data: data, Near: true, OnOwnDisk: onOwnDisk(r.file), Stamp: r.Stamp(), Copy: r.place}
}

// place tells one copy of a file from another.
func (r *regular) place() string {
	host, hostErr := os.Hostname()
	path, pathErr := filepath.Abs(r.file.Name())
	if hostErr != nil || pathErr != nil {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(host+"\x00"+path)))
}

// Stamp is the [Entry.Stamp] of the file as it was opened.
func (r *regular) Stamp() string { return describe(r.info).Stamp }

// Unchanged looks at the open file, not at its path, so that replacing it by
// renaming another is harmless.
func (r *regular) Unchanged() error {
	now, err := r.file.Stat()
	if err != nil {
		return cause(err)
	}
	if now.Size() != r.info.Size() || !now.ModTime().Equal(r.info.ModTime()) {
		return errChanged
	}
	// A writer can put the modification time back, but not the inode's change
	// time. That also moves on a link, chmod or rename, which are no edits.
	if in := inodeOf(r.file); in.changed != r.inode.changed && in.links == r.inode.links && now.Mode() == r.info.Mode() {
		if named, err := os.Stat(r.file.Name()); err == nil && os.SameFile(now, named) {
			return errChanged
		}
	}
	return nil
}

// An inode has the facts that fs.FileInfo leaves out. It is zero where the
// system has none.
type inode struct {
	changed int64
	links   uint64
}

// cause strips the path from an error of package os.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
