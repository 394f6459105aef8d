package text

import "unsafe"

// The methods in this file read a claim into memory that is only lent, and so must
// never be recycled or become a batch's.

// Extent returns the bytes of a range, and how many more are to be read after it.
// Both are zero for a piece that was read in turn.
func (c *Claim) Extent() (bytes, after int64) { return c.to - c.from, c.after }

// Peek returns the piece, and reads it into room if it can. Vacate or Drop must follow.
func (c *Claim) Peek(room []byte) Piece {
	if c.relay == nil {
		return c.piece
	}
	if !c.onOwnDisk { // a read that stalls would outlive the loan
		room = nil
	}
	c.load(room)
	c.relay.settle(c)
	return c.piece
}

// Vacate moves the piece out of room, so that it can still be taken.
func (c *Claim) Vacate(room []byte) {
	if c.liesIn(room) {
		c.piece.Data = append(borrow(len(c.piece.Data)), c.piece.Data...)
	}
}

// Drop gives the piece up.
func (c *Claim) Drop(room []byte) {
	if !c.liesIn(room) {
		c.piece.Release()
	}
	c.piece.Data = nil
}

func (c *Claim) liesIn(room []byte) bool {
	return unsafe.SliceData(c.piece.Data) == unsafe.SliceData(room)
}

// EndsText reports whether the piece may be the last, which has notes of its own.
func (p Piece) EndsText() bool { return p.Last || p.ctrlZLine > 0 }
