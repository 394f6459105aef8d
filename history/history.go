// Package history captures snapshots of data into a store and says what changed
// between them. It is the package that programs start from.
//
// [Open] a store, [Store.Capture] some sources from package source or one of its
// subpackages, and then [Store.Diff], [Store.Drill] or follow a [Store.Timeline].
// [Store.Check] captures and compares in one step, for a scheduler that acts on
// the outcome. None of the comparisons reads a source, but for [Compare].
//
// When a check fails, [Store.Why] finds where the fault first shows, [Store.Explain]
// says what happened to which rows, and package report writes a page about it. Then
// [Store.Patch] or [Store.Restore] gives the good rows back, or [Store.Accept]
// declares the change intended. Package job makes a request from a pwhist.yaml.
//
// Results have an Advice method, and errors [AdviceFor], with the causes and hints
// that the command line prints. Their texts, like those of findings, quote names and
// values from the data: output.Safe makes them fit for a terminal.
//
// A store that one release wrote opens in every later one, after [Store.Migrate]
// if its format has changed.
package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// The defaults for the zero values of options.
const (
	DefaultNamespace   = "default"
	DefaultLockTimeout = time.Minute
	DefaultMemory      = 512 << 20
)

// Options say what resources to use. The zero value is ready for use.
type Options struct {
	// LockTimeout is how long to wait while others use the store. A negative
	// value means not at all.
	LockTimeout time.Duration
	// Memory is the number of bytes that one operation aims to stay within. What
	// does not fit goes to a file in TempDir that vanishes with the process.
	Memory  int64
	TempDir string
	// Accel names the hashing back end; see [accel.Open].
	Accel string
	// Logger, if set, hears of waits and of finished captures.
	Logger *slog.Logger
	// Progress, if set, is called often during a capture, one call at a time.
	Progress func(Progress)
}

// Progress says how far a capture has come.
type Progress struct {
	Phase Phase
	// Dataset is being read, and Rows of it have been.
	Dataset string
	Rows    uint64
}

// A Phase is a stage of a capture.
type Phase string

// The store is locked only after Storing has been reported.
const (
	Reading Phase = "reading"
	Storing Phase = "storing"
)

func (o *Options) budget() run.Budget { return run.Budget(cmp.Or(max(o.Memory, 0), DefaultMemory)) }

// scratch returns space that may take a percentage of the memory budget. The
// shares leave room for buffers and for garbage not yet collected.
func (o *Options) scratch(ctx context.Context, percent int64) *run.Scratch {
	return run.NewScratch(ctx, o.TempDir, int(int64(o.budget())/100*percent)).Within(o.budget())
}

const (
	captureShare = 42
	compareShare = 60 // for two sides, and no store's buffers
	spoolShare   = 14
)

func (o *Options) forReading(backend accel.Backend, scratch *run.Scratch) capture.Resources {
	resources := capture.Resources{Backend: backend, Scratch: scratch, TempDir: o.TempDir, Memory: o.Memory}
	if o.Progress != nil {
		resources.Progress = func(dataset string, rows uint64) {
			o.Progress(Progress{Phase: Reading, Dataset: dataset, Rows: rows})
		}
	}
	if o.Logger != nil {
		resources.Waiting = func(message string) { o.Logger.Warn(message) }
	}
	return resources
}

func (o *Options) report(p Progress) {
	if o.Progress != nil {
		o.Progress(p)
	}
}

func (o *Options) logger() *slog.Logger {
	if o.Logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return o.Logger
}

// A Store is a handle on a store file. It is safe for concurrent use, and holds
// the file only during an operation, so other processes can use it in between.
type Store struct {
	path string
	opts Options

	mu      sync.Mutex
	backend accel.Backend
}

// Open returns a handle on the store at path. The file is created by the first
// operation that adds a snapshot; until then the others return [ErrNoStore].
func Open(path string, opts Options) (*Store, error) {
	if path == "" {
		return nil, errkind.Invalid("the store's path is empty")
	}
	if report := opts.Progress; report != nil {
		var turn sync.Mutex // captures may share the handle
		opts.Progress = func(p Progress) {
			turn.Lock()
			defer turn.Unlock()
			report(p)
		}
	}
	return &Store{path: path, opts: opts}, nil
}

// Close releases the hashing back end. No operation may be under way.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	backend := s.backend
	s.backend = nil
	if backend == nil {
		return nil
	}
	return backend.Close()
}

func (s *Store) accel() (accel.Backend, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.backend == nil {
		backend, err := accel.Open(s.opts.Accel)
		if err != nil {
			return nil, err
		}
		s.backend = backend
	}
	return s.backend, nil
}

func (s *Store) file(ctx context.Context) store.Options {
	return store.Options{
		Path:        s.path,
		LockTimeout: max(cmp.Or(s.opts.LockTimeout, DefaultLockTimeout), 0),
		Memory:      s.opts.budget(),
		Waiting:     func(reason string) { s.opts.logger().WarnContext(ctx, reason) },
	}
}

// locked runs f while it holds the store's lock.
func (s *Store) locked(ctx context.Context, access store.Access, f func(*store.Store) error) (err error) {
	db, err := store.Open(ctx, s.file(ctx), access)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	err = f(db)
	several, ok := errors.AsType[*catalog.SeveralScopes](err)
	if !ok {
		return err
	}
	public := new(ScopeError)
	for _, scope := range several.Candidates {
		public.Candidates = append(public.Candidates, Scope(scope))
	}
	return public
}
