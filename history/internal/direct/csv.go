package direct

import "github.com/pipewhy/pwhist/history/source"

// A CSVChunk offers its rows as the file has them, for a GPU to read.
//
// After Text, exactly one of Done and Vacate is called. Done takes the place of
// Decode, and is only for rows that Decode would have had nothing to say about.
type CSVChunk interface {
	source.Chunk
	// Syntax returns nil if only Decode can read the chunk.
	Syntax() *CSVSyntax
	// Extent returns the chunk's bytes, and how many more are to be read after them. Both
	// are zero unless workers read their own bytes, and so can go faster than one reader.
	Extent() (bytes, after int64)
	// Text returns the rows, or nothing if only Decode can read them after all. They
	// may be read into room, which is not kept after Done or Vacate.
	Text(room []byte) []byte
	// Done lets go of the text.
	Done(room []byte)
	// Vacate moves the text out of room, so that the chunk can be decoded.
	Vacate(room []byte)
}

// A CSVSyntax says how the rows of a file are written.
type CSVSyntax struct {
	Delimiter byte
	// Quotes is set if a cell may be in double quotes, within which they are doubled.
	Quotes bool
	// MostCells is how many a row may have. Those past the last column must be empty.
	MostCells int
	// Nulls are the spellings of null, and Header has the cells of the file's header, if any.
	Nulls, Header []string
}
