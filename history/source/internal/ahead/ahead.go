// Package ahead opens the next files of a table while the current one is read, so
// that no core waits for a footer or for a file's first pages.
//
// The word to a format travels in the context. Until one answers with
// [Ticket.Weigh], each file is opened only when its turn comes.
package ahead

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"syscall"
)

const (
	// bytesPerCore is how much data, once it is unpacked, is worth having open ahead.
	bytesPerCore = 2 << 20
	mostFiles    = 32
)

// A Ticket goes with one call to open a file. A nil Ticket stands for a file on its own.
type Ticket struct {
	limit  int64
	weight int64
}

type key struct{}

// From returns the ticket of the call that has ctx, or nil.
func From(ctx context.Context) *Ticket {
	t, _ := ctx.Value(key{}).(*Ticket)
	return t
}

// Early reports whether the file's turn has yet to come. Its reader should then start
// on its rows, but hold no more than limit bytes before it is asked for a chunk.
func (t *Ticket) Early() (limit int64, early bool) {
	if t == nil {
		return 0, false
	}
	return t.limit, t.limit > 0
}

// Weigh tells how many bytes the file unpacks to.
func (t *Ticket) Weigh(bytes int64) {
	if t != nil {
		t.weight = max(bytes, 1)
	}
}

// ErrTooEarly is for a file that cannot be opened within the limit of [Ticket.Early].
var ErrTooEarly = errors.New("the file is too large to be opened before its turn")

// A Queue opens the files of a table, by their numbers. It is for one goroutine at a time.
type Queue[File any] struct {
	// Count is the number of files, and Early says which may be opened before their turn.
	Count int
	Early func(i int) bool
	// Open is called from several goroutines at once. Discard closes a file that was not taken.
	Open    func(ctx context.Context, i int) (File, error)
	Discard func(File)
	// Limit is on the bytes that the files hold together, before their turn.
	Limit int64

	openings []*opening[File]
	next     int
	lent     int64
}

type opening[File any] struct {
	Ticket
	index int
	done  sync.WaitGroup
	file  File
	err   error
}

// Take returns a file that follows those taken so far, and starts on the next.
func (q *Queue[File]) Take(ctx context.Context, i int) (File, error) {
	for len(q.openings) > 0 && q.openings[0].index < i {
		q.discardFirst()
	}
	var o *opening[File]
	if len(q.openings) > 0 && q.openings[0].index == i {
		o = q.first()
	}
	if o == nil || o.err != nil { // a failure may have come only of being early
		o = q.openInTurn(ctx, i)
	}
	if outOfFiles(o.err) && len(q.openings) > 0 {
		q.Close()
		q.next = q.Count
		o = q.openInTurn(ctx, i)
	}
	q.next = max(q.next, i+1)
	if o.weight > 0 {
		q.fill(ctx, o.weight)
	}
	return o.file, o.err
}

func (q *Queue[File]) openInTurn(ctx context.Context, i int) *opening[File] {
	o := &opening[File]{index: i}
	o.file, o.err = q.Open(context.WithValue(ctx, key{}, &o.Ticket), i)
	return o
}

func outOfFiles(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// fill opens as many files as are worth it, if they weigh as much as the last.
func (q *Queue[File]) fill(ctx context.Context, weight int64) {
	cores := int64(runtime.GOMAXPROCS(0))
	depth := min(max(cores*bytesPerCore/weight, 1), 4*cores, mostFiles)
	limit := q.Limit / depth
	for ; q.next < q.Count && q.lent+limit <= q.Limit; q.next++ {
		if !q.Early(q.next) {
			continue
		}
		o := &opening[File]{Ticket: Ticket{limit: limit}, index: q.next}
		q.openings = append(q.openings, o)
		q.lent += limit
		o.done.Go(func() {
			inParallel(func() { o.file, o.err = q.Open(context.WithValue(ctx, key{}, &o.Ticket), o.index) })
		})
	}
}

// inParallel gives a profile one name for the work of every kind of queue.
//
//go:noinline
func inParallel(open func()) { open() }

func (q *Queue[File]) first() *opening[File] {
	o := q.openings[0]
	q.openings[0] = nil
	q.openings = q.openings[1:]
	q.lent -= o.limit
	o.done.Wait()
	return o
}

func (q *Queue[File]) discardFirst() {
	o := q.first()
	if o.err == nil {
		q.Discard(o.file)
	}
}

// Close discards the files that were not taken.
func (q *Queue[File]) Close() {
	for len(q.openings) > 0 {
		q.discardFirst()
	}
}
