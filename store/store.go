// Package store keeps snapshots, identities and runs in one bbolt file. It
// serves package history, which is the place for a program to start.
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
	"os"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"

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
	// Memory, if set, refuses an imported snapshot that is too large to be compared within it.
	Memory run.Budget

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
	// guarded has, by place, the strictness with which a bucket's pages were checked.
	guarded sync.Map

	// wroteMeasures is set when PutMeasures has committed.
	wroteMeasures bool

	// catalog is nil until it is read, and again after each commit.
	catalog  []Entry
	datasets map[uint64]*Dataset
	schemas  map[uint64]*Schema
	versions map[uint64]*Version
	// versionsMu is for the merges of one publication, which may run side by side.
	versionsMu sync.Mutex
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
