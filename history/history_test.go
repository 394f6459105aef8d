package history_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

func TestMain(m *testing.M) {
	// The fuzzing engine listens for signals.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

func TestOneHandleForManyGoroutines(t *testing.T) {
	calls := 0 // unguarded, since progress is reported one call at a time
	r := newRig(t, history.Options{Progress: func(history.Progress) { calls++ }})
	var (
		wg     sync.WaitGroup
		stored atomic.Int32
	)
	for i := range 6 {
		wg.Go(func() {
			raced, errRaced := r.Capture(t.Context(), withID("raced", ask(numbered(300, 0))))
			_, errOwn := r.Capture(t.Context(), withID(fmt.Sprint("own", i), ask(numbered(300, i+1))))
			_, errCompact := r.Compact(t.Context())
			c, err := r.Diff(t.Context(), history.Between{Before: "raced", After: history.Ref(fmt.Sprint("own", i))}, byRecord)
			if err := errors.Join(errRaced, errOwn, errCompact, err); err != nil {
				t.Error(err)
				return
			}
			if !raced.Existed {
				stored.Add(1)
			}
			wantEqual(t, c.Counts, history.Counts{compare.Changed: 301})
			wantEqual(t, c.Close(), nil)
		})
	}
	wg.Wait()
	wantEqual(t, stored.Load(), 1)
	wantEqual(t, calls > 12, true)
	r.wantSound()
}

func TestCancelledCaptureStoresNothing(t *testing.T) {
	endless := source.Table{Columns: []string{"id"}, Stream: func(yield func([]any, error) bool) {
		for i := 0; yield([]any{i}, nil); i++ {
		}
	}}
	for name, c := range map[string]struct {
		table source.Table
		when  func(history.Progress) bool
	}{
		"opening": {endless, func(history.Progress) bool { return true }},
		"reading": {endless, func(p history.Progress) bool { return p.Rows > 0 }},
		"storing": {numbered(10, 1), func(p history.Progress) bool { return p.Phase == history.Storing }},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		r := newRig(t, history.Options{Progress: func(p history.Progress) {
			if c.when(p) {
				cancel()
			}
		}})
		if _, err := r.Capture(ctx, ask(c.table, "id")); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while %s: got %v", name, err)
		}
		cancel()
		r.wantNoFile()
	}
}

// A fuse is a context that is cancelled once it has been consulted often enough.
type fuse struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

// Each operation is cancelled at every point where it looks, until it gets through.
func TestCancellationAtEveryPoint(t *testing.T) {
	r := newRig(t, history.Options{Memory: 100, TempDir: t.TempDir()})
	r.capture(withID("a", askValues(numbered(5, 1))), withID("b", askValues(numbered(5, 2))))
	drain := func(c *history.Comparison, err error) error {
		if err != nil {
			return err
		}
		defer func() { noError(t, c.Close()) }()
		n := 0
		for _, err := range c.Rows() {
			n++
			if err != nil {
				return err
			}
		}
		wantEqual(t, n, 11)
		return nil
	}
	parts := cutParts(t, withID("c", askValues(numbered(5, 3))), 2)
	for name, operation := range map[string]func(context.Context) error{
		"diff": func(ctx context.Context) error {
			return drain(r.Diff(ctx, history.Between{Before: "a", After: "b"}, byValue))
		},
		"compare": func(ctx context.Context) error {
			return drain(history.Compare(ctx, ask(numbered(5, 1)), ask(numbered(5, 2)), byValue, history.Options{}))
		},
		"export":  func(ctx context.Context) error { return r.Export(ctx, io.Discard, history.Scope{}, "a") },
		"compact": func(ctx context.Context) error { _, err := r.Compact(ctx); return err },
		"verify":  func(ctx context.Context) error { v, err := r.Verify(ctx); wantEqual(t, v.Sound(), true); return err },
		"commit":  func(ctx context.Context) error { _, err := r.Commit(ctx, parts, history.CommitOptions{}); return err },
		"capture": func(ctx context.Context) error { _, err := r.Capture(ctx, askValues(numbered(5, 4))); return err },
	} {
		for patience := int64(0); ; patience++ {
			f := new(fuse)
			f.Context, f.cancel = context.WithCancel(t.Context())
			f.left.Store(patience)
			err := operation(f)
			f.cancel()
			if err == nil && patience > 0 {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s, cancelled at point %d: got %v", name, patience, err)
			}
		}
	}
	r.wantSound()
	log, err := r.Log(t.Context(), history.Scope{})
	noError(t, err)
	wantEqual(t, len(log), 4)
	wantEqual(t, slices.ContainsFunc(log, func(s history.Snapshot) bool { return !s.Complete() }), false)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestOnlyWorkHoldsTheLock(t *testing.T) {
	r := newRig(t, history.Options{})
	r.capture(withID("a", ask(numbered(3, 1))), ask(numbered(3, 2)))
	impatient := rigAt(t, r.path, history.Options{LockTimeout: -1})
	write := func() error { _, err := impatient.Pin(t.Context(), history.Scope{}, true, "a"); return err }
	noError(t, write())
	for _, err := range r.diff(byRecord).Rows() {
		noError(t, errors.Join(err, write()))
	}
	noError(t, r.Export(t.Context(), writerFunc(func(p []byte) (int, error) { return len(p), write() }), history.Scope{}, "a"))
	slow := source.Table{Columns: []string{"id"}, Stream: func(yield func([]any, error) bool) { yield([]any{1}, write()) }}
	wantEqual(t, r.capture(ask(slow)).Complete(), true)

	held, err := store.Open(t.Context(), store.Options{Path: r.path}, store.Write)
	noError(t, err)
	defer func() { noError(t, held.Close()) }()
	wantError(t, write(), history.ErrLocked, "")
	// The wait is logged, and ends when the caller gives up.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	logger := slog.New(slog.NewTextHandler(writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil }), nil))
	_, err = rigAt(t, r.path, history.Options{Logger: logger, LockTimeout: 20 * time.Second}).Log(ctx, history.Scope{})
	wantError(t, err, context.Canceled, "")
}

func TestProgressAndLog(t *testing.T) {
	var (
		seen []history.Progress
		log  bytes.Buffer
	)
	r := newRig(t, history.Options{Logger: slog.New(slog.NewTextHandler(&log, nil)), Progress: func(p history.Progress) { seen = append(seen, p) }})
	r.capture(withID("a", ask(csvFile(t, wideCSV(0, 2500, 1)))))
	wantEqual(t, fmt.Sprint(seen[0], seen[len(seen)-2:]), "{reading t 0} [{reading t 2500} {storing  0}]")
	if len(seen) < 5 || !strings.Contains(log.String(), "snapshot=a") || !strings.Contains(log.String(), "rows=2500") {
		t.Errorf("got %v and the log %q", seen, &log)
	}
}
