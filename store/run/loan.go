package run

import (
	"sync"
	"sync/atomic"
)

// A lender has the blocks of a stream. A [Writer] can hold one after the stream has
// moved on, and so copy it on the core that encodes it.
type lender struct {
	// encodings is how many blocks a writer may encode at once within the stream's budget.
	encodings int

	mu     sync.Mutex
	spare  []*Block
	closed bool
}

// A loan counts the readers of a block.
type loan struct {
	lender  *lender
	readers atomic.Int32
}

// lend returns a block with one reader.
func (l *lender) lend() *Block {
	l.mu.Lock()
	b := takeLast(&l.spare)
	l.mu.Unlock()
	if b.loan == nil {
		b.loan = &loan{lender: l}
	}
	b.loan.readers.Store(1)
	return b
}

// close lets go of the spare blocks, since a stream can outlive its last by long.
func (l *lender) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spare = nil
	l.closed = true
}

// borrow reports whether b will stay as it is until it is given back.
func (b *Block) borrow() bool {
	if b.loan != nil {
		b.loan.readers.Add(1)
	}
	return b.loan != nil || b.prepared != nil && b.prepared.added
}

func (b *Block) giveBack() {
	if b.loan == nil || b.loan.readers.Add(-1) > 0 || b.size() > ordinaryBlock {
		return
	}
	l := b.loan.lender
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.spare = append(l.spare, b)
	}
}
