package accel

import "math"

// A CSVBackend can give a GPU the bytes of a CSV file, for it to find, check,
// encode and hash the rows. In a build with the cuda tag, "cuda" and "auto" are such.
//
// It serves package history, which is the place for a program to start.
type CSVBackend interface {
	Backend
	// Processor returns the back end for what the GPU does not take. Do not close it.
	Processor() Backend
	// OpenCSV starts the GPU and tests it, which may take a second. It returns as
	// many slots as fit in some bytes of the host's memory, and at least two.
	// Call release once none is in use.
	OpenCSV(bytes int64) (slots []CSVSlot, release func() error, err error)
}

// A CSVSlot holds one chunk of a file. It is for one goroutine at a time, and
// the GPU works on all the slots that are waiting for it together.
//
// The GPU refuses a whole chunk unless each row is UTF-8, has the right number of
// cells, is not blank, does not look like the header, and has no doubtful quote.
type CSVSlot interface {
	// Room returns an empty buffer, from whose start Load need not copy text. It is
	// not Go's memory, and is gone once the slots are released.
	Room() []byte
	// Load puts whole rows into the slot, and reports whether it can hold them.
	// The text stays as it is, whatever happens later.
	Load(f *CSVFormat, text []byte) bool
	// Count returns the number of rows, or zero if they are refused.
	Count() (int, error)
	// Hash hashes each row's record words after p. If the rows are placed, a word
	// with the position comes before those, and the first row's is given.
	Hash(p *Prefix, placed bool, first uint64) (CSVRows, error)
}

// A CSVFormat says how to read text as records. Every value is text or null.
type CSVFormat struct {
	Delimiter byte
	Quotes    bool
	// A row has from Width to MostCells cells, and those past Width are empty.
	Width, MostCells int
	// Nulls are the spellings of null, and Header has the cells of the file's header, if any.
	Nulls, Header []string
	// Composed refuses text that might not be in NFC.
	Composed bool
	// HeaderWord is a record's first word, and Fields has the column of each of its fields.
	HeaderWord uint64
	Fields     []int
	// Entries asks for each row's digest, and for its cells in the columns Returned.
	Entries  bool
	Returned []int
}

// CSVRows are the hashed rows of a chunk. The slices are valid until the slot's next use.
type CSVRows struct {
	// Count is zero if the rows are refused.
	Count int
	Sum   Digest
	// Digests and Cells are there if the format asks for entries. The cells lie in
	// Text, row after row, and a null has the length [CSVNull].
	Digests []Digest
	Cells   []struct{ Start, Length uint32 }
	Text    []byte
}

// CSVNull is the length of a cell that is null.
const CSVNull = math.MaxUint32
