package text

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
)

// A Grammar tells where rows start.
type Grammar struct {
	Cut Cut
	// Guess returns a likely start of a row in text from the middle of a file, or 0
	// to see more. Without it, one goroutine reads the whole file.
	Guess func(window []byte) int
	// Whole reports whether text from the start of a row to a guess is whole rows.
	// It is nil if no guess is ever wrong.
	Whole func(text []byte) bool
	// StartFrom returns the first start of a row at or after at, in whole rows. Only
	// an input with a share needs it.
	StartFrom func(rows []byte, at int) int
}

const (
	// A guess is made from firstWindow bytes, and at most from lastWindow.
	firstWindow = 2 << 10
	lastWindow  = 32 << 10
	// maxPause bounds the pieces that are read in turn after a wrong guess.
	maxPause = 256
)

// A Claim stands for a piece that may be still to be read.
//
// In a plain file, [Input.Claim] only guesses where a row starts, a chunk further
// on. The worker reads the bytes up to there, and checks that they end outside any
// row. The first range starts at a row, so if all the ranges before one passed that
// check, it does too. After a wrong guess, the ranges under way come out empty, and
// the input reads on in turn from the last start that is certain. So does it for a
// long row, a failed read and the end of the file, which have only that one path.
type Claim struct {
	piece Piece
	// relay is nil if the piece was read in turn.
	relay    *relay
	from, to int64
	// after is the bytes that the input has left, and onOwnDisk is its file's.
	after     int64
	onOwnDisk bool
	read      func(buf []byte)
	once      sync.Once
	loaded    atomic.Bool
	// whole and lines are set once it is loaded, and settled is guarded by the relay.
	whole   bool
	lines   int64
	settled bool
}

// A relay passes certainty, and the line number, from each range to the next.
type relay struct {
	// claimed is where the next range starts. Only the input uses it.
	claimed int64
	broken  atomic.Bool

	mu      sync.Mutex
	waiting []*Claim
	// offset and line are those of the last start of a row that is certain.
	offset, line int64
}

// Claim is [Input.Next], but leaves the reading to the caller where it can. Once it
// has returned io.EOF, no claim needs the file any more.
func (in *Input) Claim(ctx context.Context, size int, g Grammar) (*Claim, error) {
	if c := in.claimRange(ctx, size, g); c != nil {
		return c, nil
	}
	in.rejoin()
	piece, err := in.nextOfShare(ctx, size, g)
	if err != nil {
		return nil, err
	}
	return &Claim{piece: piece}, nil
}

// claimRange returns nil if the next piece must be read in turn.
func (in *Input) claimRange(ctx context.Context, size int, g Grammar) *Claim {
	if g.Guess == nil || !in.seekable() || !in.file.Near || !in.started || in.err != nil || !byterange.Allowed(ctx) {
		return nil
	}
	if in.pause > 0 {
		in.pause--
		return nil
	}
	from := in.offset
	if in.relay != nil {
		from = in.relay.claimed
	}
	if from+2*int64(size) > in.end() || in.relay != nil && in.relay.broken.Load() {
		return nil
	}
	to := in.guess(ctx, from+int64(size), size, g)
	if to == 0 {
		return nil
	}
	if in.relay == nil {
		in.relay = &relay{offset: in.offset, line: in.line}
	}
	c := &Claim{relay: in.relay, from: from, to: to, after: in.end() - to, onOwnDisk: in.file.OnOwnDisk}
	file := in.file
	c.read = func(buf []byte) { c.readRange(ctx, file, buf, g.Whole) }
	in.relay.add(c)
	return c
}

// guess returns the offset of a likely start of a row shortly before end, or 0.
// Before it, so that a range is no larger than a piece that is read in turn.
func (in *Input) guess(ctx context.Context, end int64, size int, g Grammar) int64 {
	most := min(lastWindow, size)
	least := min(firstWindow, most)
	if in.nextPause > 0 { // a short look has misled before
		least = most
	}
	for n := least; ; n = min(4*n, most) {
		start := end - int64(n)
		in.window = withRoom(in.window[:0], n)[:n]
		if readAt(ctx, in.file, in.window, start) != nil {
			in.window = nil // the read may still be going on
			return 0
		}
		if at := g.Guess(in.window); at > 0 {
			return start + int64(at)
		}
		if n == most {
			return 0
		}
	}
}

// rejoin waits for the ranges under way, and goes on from the last that was whole.
func (in *Input) rejoin() {
	r := in.relay
	if r == nil {
		return
	}
	r.settle(nil)
	in.relay = nil
	in.jump(r.offset)
	in.line = r.line
	if r.broken.Load() {
		// Where guesses fail again and again, they cost more than they gain.
		in.pause = in.nextPause
		in.nextPause = min(2*in.nextPause+1, maxPause)
	}
}

func (r *relay) add(c *Claim) {
	r.claimed = c.to
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, c)
}

// settle decides the claims in order, up to last or, if that is nil, all of them.
// It reads any that no worker has begun, so it never waits on the caller.
func (r *relay) settle(last *Claim) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.waiting) > 0 && (last == nil || !last.settled) {
		c := r.waiting[0]
		if !c.loaded.Load() {
			r.mu.Unlock()
			c.load(nil)
			r.mu.Lock()
			continue
		}
		r.waiting[0] = nil
		r.waiting = r.waiting[1:]
		c.settled = true
		c.piece.Line = r.line
		if r.broken.Load() || !c.whole {
			r.broken.Store(true)
			c.piece.Data = c.piece.Data[:0]
			continue
		}
		r.offset = c.to
		r.line += c.lines
	}
}

// load reads the range into buf, and reports false if another call has read it.
func (c *Claim) load(buf []byte) (used bool) {
	c.once.Do(func() {
		c.read(buf)
		c.loaded.Store(true)
		used = true
	})
	return used
}

func (c *Claim) readRange(ctx context.Context, file *byterange.File, buf []byte, whole func([]byte) bool) {
	n := int(c.to - c.from)
	if cap(buf) < n+spare {
		buf = borrow(n)
	}
	if readAt(ctx, file, buf[:n], c.from) != nil {
		return // the input reads it again, and says what is wrong
	}
	c.piece.Data = buf[:n]
	c.lines = int64(bytes.Count(c.piece.Data, []byte{'\n'}))
	c.whole = whole == nil || whole(c.piece.Data)
}

// Take returns the piece, which may have no rows. It takes buf, either to read the
// piece into or for a later one.
func (c *Claim) Take(buf []byte) Piece {
	if c.relay == nil {
		recycle(buf)
		return c.piece
	}
	used := c.load(buf)
	c.relay.settle(c)
	if !used {
		recycle(buf)
	}
	return c.piece
}

// Give makes the piece b.Data, in the batch's own buffer if it can.
func (c *Claim) Give(b *source.Batch, origin string) Piece {
	piece := c.Take(b.Data)
	b.Data = nil
	piece.Give(b, origin)
	return piece
}
