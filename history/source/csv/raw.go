package csv

import "github.com/pipewhy/pwhist/history/internal/direct"

// The kernels in accel/internal/csvgpu read a chunk in place of Decode. Whatever
// Decode learns to remark on, they must refuse, or the chunk must not be offered.
var _ direct.CSVChunk = chunk{}

func (c chunk) Syntax() *direct.CSVSyntax {
	if c.syntax.custom != nil || c.syntax.spaced || c.footer >= 0 || c.format.SkipMatching != nil {
		return nil
	}
	return &direct.CSVSyntax{
		Delimiter: c.syntax.delimiter, Quotes: c.syntax.quotes, MostCells: c.fields,
		Nulls: c.format.Null, Header: c.written,
	}
}

func (c chunk) Extent() (bytes, after int64) { return c.claim.Extent() }

func (c chunk) Text(room []byte) []byte {
	piece := c.claim.Peek(room)
	if piece.EndsText() { // its last row may be a total
		return nil
	}
	return piece.Data
}

func (c chunk) Done(room []byte)   { c.claim.Drop(room) }
func (c chunk) Vacate(room []byte) { c.claim.Vacate(room) }
