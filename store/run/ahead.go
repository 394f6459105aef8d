package run

import (
	"runtime"
	"sync/atomic"
)

// blocksAhead is how many blocks are unpacked before they are asked for.
const blocksAhead = 3

// A lookahead reads a run like a [reader]. While its values are wanted block after
// block, as scattered changes want them, it unpacks the next blocks on other cores.
// Only bytes that are already in memory go to those, so nothing need wait for them to end.
type lookahead struct {
	*reader
	// current is the block that was last given, and streak counts those in a row whose values were asked for.
	current *Block
	streak  int
	// held has current, if it was unpacked ahead. queue has the blocks to come, and spare those to use again.
	held         *early
	queue, spare []*early
	// claim is nil until the memory for those has been granted.
	claim   *claim
	scratch *Scratch
}

// early is one block on its way, with a reader of its own.
type early struct {
	reader
	number int
	err    error
	done   chan struct{}
}

// A claim is a part of the memory that a scratch space allows for reading ahead.
type claim struct {
	total *atomic.Int64
	bytes atomic.Int64
}

func (c *claim) release() { c.total.Add(-c.bytes.Swap(0)) }

// granted reports whether there is memory to read ahead.
func (l *lookahead) granted() bool {
	if l.claim != nil {
		return true
	}
	bytes := int64((blocksAhead + 1) * l.run.peak)
	total := &l.scratch.readAhead
	if total.Add(bytes) > int64(l.scratch.allowance()) {
		total.Add(-bytes)
		return false
	}
	l.claim = &claim{total: total}
	l.claim.bytes.Store(bytes)
	runtime.AddCleanup(l, (*claim).release, l.claim) // a cursor need not be read to its end
	return true
}

// cursorAhead is [Run.Cursor] for a run whose values may be read.
func (s *Scratch) cursorAhead(r *Run) *Cursor {
	if r.Layout.Cells != CellValues || r.Blocks() <= 2*blocksAhead {
		return r.Cursor()
	}
	l := &lookahead{reader: &reader{run: r}, scratch: s}
	return &Cursor{next: l.next, reader: l.reader}
}

func (l *lookahead) next() (*Block, error) {
	l.streak++
	if l.current == nil || !l.current.packed.asked {
		l.streak = 0
	}
	if l.held != nil {
		l.spare = append(l.spare, l.held)
		l.held = nil
	}
	// A seek has passed over these.
	for len(l.queue) > 0 && l.queue[0].number < l.n {
		l.spare = append(l.spare, l.take())
		l.streak = 0
	}
	if l.streak >= 2 && l.n < l.run.Blocks() && l.granted() {
		l.fill()
	}
	var err error
	if len(l.queue) == 0 {
		if l.claim != nil {
			l.claim.release()
			l.claim = nil
			l.spare = nil
		}
		l.current, err = l.reader.next()
		return l.current, err
	}
	l.held = l.take()
	if l.held.err != nil {
		return nil, l.held.err
	}
	l.n++
	l.current = &l.held.block
	return l.current, nil
}

func (l *lookahead) take() *early {
	e := l.queue[0]
	l.queue = l.queue[1:]
	<-e.done
	return e
}

// fill starts on the blocks that follow those in the queue.
func (l *lookahead) fill() {
	for n := l.n + len(l.queue); len(l.queue) <= blocksAhead && n < l.run.Blocks(); n++ {
		e := &early{reader: reader{run: l.run}}
		if last := len(l.spare) - 1; last >= 0 {
			e = l.spare[last]
			l.spare = l.spare[:last]
		}
		e.number = n
		e.done = make(chan struct{})
		e.raw, e.err = l.run.Read(e.raw[:0], n)
		l.queue = append(l.queue, e)
		go e.unpack()
	}
}

func (e *early) unpack() {
	defer close(e.done)
	if e.err == nil {
		e.err = e.decode(e.number)
	}
	if e.err == nil && e.block.packed.present {
		_ = e.block.packed.unpack(&e.block) // whoever asks for a value meets the damage again
	}
}
