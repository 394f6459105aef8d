package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/pipewhy/pwhist/migrations"
	"github.com/pipewhy/pwhist/store/internal/pages"
)

// Open locks and opens a store. Its operations stop when ctx is done.
func Open(ctx context.Context, opts Options, access Access) (*Store, error) {
	s, err := openAnyFormat(ctx, opts, access)
	if err != nil {
		return nil, err
	}
	if current := opts.table().Current(); s.format != current {
		err = fmt.Errorf("%w: %s has format version %d and this pwhist uses version %d; run pwhist migrate",
			ErrFormat, opts.Path, s.format, current)
	} else if access != Read {
		removeDebris(opts.Path)
		err = s.prepare()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// prepare readies the store for writing. Damage only bars writing in place, since
// compacting is what mends it.
func (s *Store) prepare() error {
	if s.unwritable != nil {
		return nil
	}
	err := s.checkPages(pages.File.CheckFreePages)
	if err == nil {
		err = s.sweep()
	}
	if errors.Is(err, ErrCorrupt) {
		s.unwritable, err = err, nil
	}
	return err
}

// reopen exchanges a store that is open for reading for one that is held alone.
func (s *Store) reopen() (*Store, error) {
	err := s.checkPages(pages.File.CheckFreelist)
	if errors.Is(err, ErrCorrupt) {
		// bbolt cannot open this for writing, but it can still be replaced.
		s.unwritable = err
		err = lockAlone(s.file)
		if err == nil {
			return s, nil
		} else if !errors.Is(err, ErrLocked) {
			err = s.unwritable
		}
	}
	if err = errors.Join(err, s.Close()); err != nil {
		return nil, err
	}
	return tryOpen(s.ctx, s.opts, false)
}

func openAnyFormat(ctx context.Context, opts Options, access Access) (*Store, error) {
	start, told := time.Now(), false
	for pause := time.Millisecond; ; pause = min(2*pause, 40*time.Millisecond) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// A read-write open of a damaged file can fault, so look at it read-only first.
		busy := "another process to finish writing to"
		s, err := tryOpen(ctx, opts, true)
		if errors.Is(err, ErrNoStore) && access == Create {
			err = create(ctx, opts)
			if err == nil {
				continue
			}
		}
		if err == nil && access != Read {
			busy = "other processes to finish using"
			s, err = s.reopen()
		}
		if !errors.Is(err, ErrLocked) {
			return s, err
		}
		waited := time.Since(start)
		if waited >= opts.LockTimeout {
			return nil, fmt.Errorf("%w: waited %s for %s %s", ErrLocked, opts.LockTimeout, busy, opts.Path)
		}
		if waited > time.Second && !told && opts.Waiting != nil {
			told = true
			opts.Waiting(fmt.Sprintf("waiting for %s %s", busy, opts.Path))
		}
		time.Sleep(pause/2 + rand.N(pause))
	}
}

// tryOpen opens the store if its lock is free.
func tryOpen(ctx context.Context, opts Options, readOnly bool) (*Store, error) {
	s := &Store{ctx: ctx, opts: opts}
	s.dropCaches()
	options := &bolt.Options{
		Timeout: time.Nanosecond, ReadOnly: readOnly, NoStatistics: true,
		FreelistType: bolt.FreelistMapType, OpenFile: s.openFile,
	}
	if runtime.GOOS != "windows" {
		// Growing then seldom waits for readers, and a damaged offset faults rather
		// than reach other memory, so that all who meet it agree on what is lost.
		options.InitialMmapSize = 1 << 30
	}
	err := s.contain(true, func() (err error) {
		s.db, err = bolt.Open(opts.Path, 0o600, options)
		return err
	})
	if err == nil {
		s.db.AllocSize, s.pageSize = 32<<10, s.db.Info().PageSize
		err = s.checkFile()
	}
	if err != nil {
		_ = s.Close() // the first error says more
		return nil, s.explain(err)
	}
	return s, nil
}

// openFile keeps bbolt from making a store of a missing or empty file.
func (s *Store) openFile(path string, flag int, mode os.FileMode) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: %s is not a regular file", ErrNotStore, path)
	} else if err == nil && info.Size() == 0 {
		return nil, fmt.Errorf("%w: %s is empty; restore it from a backup, or remove it to start a new history", ErrNotStore, path)
	}
	var err error
	s.file, err = os.OpenFile(path, flag&^os.O_CREATE, mode)
	return s.file, err
}

func (s *Store) checkFile() error {
	held, err := s.file.Stat()
	if err != nil {
		return err
	}
	// Compacting replaces the file, and what is committed to the old one is lost.
	if now, err := os.Stat(s.opts.Path); err != nil || !os.SameFile(held, now) {
		return bolterrors.ErrTimeout
	}
	return s.view(func(t txn) error {
		if t.tx.Size() > held.Size() {
			return corrupt("the file is cut short: it has %d of %d bytes", held.Size(), t.tx.Size())
		}
		if _, err := t.bucket(metaPlace); err != nil {
			return err
		}
		if s.format, err = migrations.Version(t.tx); err != nil {
			return err
		}
		_, err = s.opts.table().After(s.format)
		return err
	})
}

func (s *Store) explain(err error) error {
	var (
		newer  *migrations.NewerError
		system *fs.PathError
	)
	switch path := s.opts.Path; {
	case errors.Is(err, bolterrors.ErrTimeout):
		return ErrLocked
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w at %s", ErrNoStore, path)
	case errors.Is(err, ErrNotStore), errors.Is(err, s.ctx.Err()):
		return err
	case errors.As(err, &newer):
		return fmt.Errorf("%w: %s: %w; upgrade pwhist", ErrFormat, path, err)
	case errors.Is(err, migrations.ErrForeign):
		return fmt.Errorf("%w: %s is another program's bbolt file, or its first pages are damaged", ErrNotStore, path)
	case errors.Is(err, migrations.ErrMarker), errors.Is(err, bolterrors.ErrChecksum):
		return corrupt("%s: %v", path, err)
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrVersionMismatch):
		return fmt.Errorf("%w: %s is another kind of file, or its first pages are damaged", ErrNotStore, path)
	case errors.As(err, &system):
		return fmt.Errorf("open the store: %w", err)
	}
	if info, statErr := os.Stat(s.opts.Path); statErr == nil && info.Size() < 2*int64(os.Getpagesize()) {
		return corrupt("%s is cut short: it has only %d bytes", s.opts.Path, info.Size())
	}
	return fmt.Errorf("open %s: %w", s.opts.Path, err)
}
