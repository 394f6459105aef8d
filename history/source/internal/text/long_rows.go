package text

import "github.com/pipewhy/pwhist/fingerprint/record"

// longRow is the size past which a piece is treated sparingly.
const longRow = 2 << 20

// IsLong reports whether c holds a row so long that few such fit in memory. A range never does.
func (c *Claim) IsLong() bool { return c.relay == nil && len(c.piece.Data) >= longRow }

// widen returns how much text to look at next for the end of a row. What is read
// beyond that end joins the piece, and short rows take many times their size once
// they are decoded. So the steps are small where the row is long.
func widen(size int) int {
	if size < longRow {
		return 2 * size
	}
	return min(size+size/16, record.MaxRowBytes)
}

// withRoom returns buf with the capacity for size bytes, and for wide loads after them.
func withRoom(buf []byte, size int) []byte {
	if cap(buf) >= size+spare {
		return buf
	}
	room := max(size, min(2*len(buf), record.MaxRowBytes))
	return append(make([]byte, 0, room+spare), buf...)
}
