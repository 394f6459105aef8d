// Package store keeps snapshots, identities and runs in one bbolt file.
//
// A [Store] holds the file's lock from Open to Close, so it is opened for one
// operation and never while waiting on a source or an output. Every stored value
// has a checksum that covers its place, and whatever lists things is counted, so
// damage gives [ErrCorrupt] and never reads as absence. docs/format.md has the
// layout.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/pipewhy/pwhist/migrations"
	"github.com/pipewhy/pwhist/store/run"
)

var (
	// ErrCorrupt marks stored data that is not what was written.
	ErrCorrupt = run.ErrCorrupt
	// ErrNoStore says that there is no file at the store's path.
	ErrNoStore = errors.New("no store")
	// ErrNotStore says that the file at the store's path is something else.
	ErrNotStore = errors.New("not a pwhist store")
	// ErrFormat says that the store's format is older or newer than this release's.
	ErrFormat = errors.New("unsupported store format")
	// ErrLocked says that others used the store for longer than the lock timeout.
	ErrLocked = errors.New("the store is busy")
)

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// Access is what a store is opened for.
type Access uint8

const (
	// Read shares the store with other readers.
	Read Access = iota
	// Write takes it alone.
	Write
	// Create is Write, and makes the store if there is none.
	Create
)

// Options say where a store is and how long to wait for it.
type Options struct {
	Path string
	// LockTimeout is how long to wait for other users. Zero means not at all.
	LockTimeout time.Duration
	// Waiting, if set, is called once if the store stays busy for a second.
	Waiting func(reason string)

	// formats replaces the released table, and step is called at each point where
	// being killed would matter. Both are for tests.
	formats migrations.Table
	step    func(name string)
}

func (o Options) table() migrations.Table {
	if o.formats != nil {
		return o.formats
	}
	return migrations.Released()
}

func (o Options) reached(name string) {
	if o.step != nil {
		o.step(name)
	}
}

// A Store is an open, locked store. It is for one goroutine.
type Store struct {
	ctx      context.Context
	opts     Options
	db       *bolt.DB
	file     *os.File
	format   uint32
	pageSize int
	// unwritable is the damage that makes it unsafe to change the file in place.
	unwritable error
	// wedged is set when a write panicked inside bbolt, whose own locks may then be held.
	wedged atomic.Bool
	// guarded has, by place, the rigour with which a bucket's pages were checked.
	guarded sync.Map

	catalog  []Entry
	datasets map[uint64]*Dataset
	schemas  map[uint64]*Schema
	versions map[uint64]*Version
}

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
	err := s.view(txn.checkFreePages)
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
	err := s.view(txn.checkFreelist)
	if errors.Is(err, ErrCorrupt) {
		// bbolt cannot open this for writing, but it can still be replaced.
		s.unwritable = err
		if err = lockAlone(s.file); err == nil {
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
			if err = create(ctx, opts); err == nil {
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

func (s *Store) dropCaches() {
	s.datasets, s.schemas, s.versions = map[uint64]*Dataset{}, map[uint64]*Schema{}, map[uint64]*Version{}
}

// Close releases the lock. Snapshots that were loaded stay valid; versions do not.
func (s *Store) Close() error {
	db, file := s.db, s.file
	s.db, s.file = nil, nil
	switch {
	case s.wedged.Load() && file != nil:
		// The mapping that bbolt leaks would keep the lock.
		return errors.Join(unlock(file), file.Close())
	case db != nil:
		if db.IsReadOnly() {
			// bbolt only closes the file, and a child process being started may share it.
			_ = unlock(file) // closing does the same soon after
		}
		return db.Close()
	}
	return nil
}
