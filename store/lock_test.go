package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestLockTimeout(t *testing.T) {
	t.Parallel()
	at := twoSnapshots(t)
	at.LockTimeout = 30 * time.Millisecond
	check(t, at.use(Read, func(*Store, *run.Scratch) error {
		wantError(t, at.capture("c"), ErrLocked, "waited 30ms for other processes to finish using "+at.Path)
		_, err := at.entries()
		return err
	}))
	check(t, at.use(Write, func(*Store, *run.Scratch) error {
		_, err := at.entries()
		wantError(t, err, ErrLocked, "waited 30ms for another process to finish writing to "+at.Path)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(10*time.Millisecond, cancel)
		_, err = Open(ctx, Options{Path: at.Path, LockTimeout: time.Hour}, Read)
		wantError(t, err, context.Canceled)
		return nil
	}))
}

func TestWaitingWriterFollowsCompaction(t *testing.T) {
	t.Parallel()
	at := twoSnapshots(t)
	waiter, told, done := at, make(chan string, 2), make(chan error)
	waiter.LockTimeout, waiter.Waiting = time.Minute, func(reason string) { told <- reason }
	check(t, at.use(Write, func(s *Store, scratch *run.Scratch) error {
		go func() { done <- waiter.capture("c", orders(day(0))) }()
		if reason := <-told; !strings.HasPrefix(reason, "waiting for another process") {
			t.Errorf("told %q", reason)
		}
		return s.Compact(scratch)
	}))
	check(t, <-done)
	if !slices.Equal(at.answers().ids(), []string{"a", "b", "c"}) || len(told) > 0 {
		t.Fatalf("the store has %q", at.answers().ids())
	}
}

func TestCancelledCaptureStoresNothing(t *testing.T) {
	t.Parallel()
	at := twoSnapshots(t)
	ctx, cancel := context.WithCancel(t.Context())
	s := expect.Must(Open(ctx, at.Options, Write))
	p := expect.Must(s.Begin(Entry{ID: "c", Namespace: testNamespace, Scope: testScope}))
	staged := shop.run(p.ledger.newObject())
	check(t, errors.Join(p.put(staged, blockKey(0), []byte("block")), p.drain()))
	cancel()
	wantError(t, p.Commit(&Snapshot{Manifest: Manifest{Entry: Entry{ID: "c", Namespace: testNamespace, Scope: testScope}}}), context.Canceled)
	p.Close()
	check(t, s.Close())
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		_, err := s.read(nil, staged, blockKey(0))
		wantError(t, err, ErrCorrupt, "missing")
		return nil
	}))
	if ids := at.answers().ids(); len(ids) != 2 {
		t.Fatalf("the store has %q", ids)
	}
}
