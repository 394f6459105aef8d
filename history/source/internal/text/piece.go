package text

import "github.com/pipewhy/pwhist/history/source"

// A Piece is the text of some whole rows.
type Piece struct {
	Data  []byte
	Line  int64 // of Data[0]
	First bool
	// Last is set if the text is known to end with the piece.
	Last bool

	ctrlZLine int64
}

// Give makes the text b.Data, and takes the batch's buffer for a later piece.
func (p Piece) Give(b *source.Batch, origin string) {
	recycle(b.Data)
	b.Data, b.Origin, b.Unit = p.Data, origin, "line"
	if p.ctrlZLine > 0 {
		b.Note(p.ctrlZLine, "ignored a final Ctrl-Z")
	}
}

// Release gives up the text, for its memory to be used again.
func (p Piece) Release() { recycle(p.Data) }
