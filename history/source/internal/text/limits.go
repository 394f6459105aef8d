package text

import (
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// Why a row cannot be read, in any format.
var (
	ErrLongRow  = fmt.Errorf("a row is longer than the limit of %d MiB", record.MaxRowBytes>>20)
	ErrLongCell = fmt.Errorf("a cell is longer than the limit of %d MiB", record.MaxCellBytes>>20)
	ErrEncoding = errors.New("the text is not valid UTF-8, or not in the encoding given: " +
		"name the right one with --encoding, such as windows-1252")
)

// CheckCells returns an error if a cell is past the limit.
func CheckCells(cells []record.Cell) error {
	for _, c := range cells {
		if c.End-c.Start > record.MaxCellBytes {
			return ErrLongCell
		}
	}
	return nil
}

// SparseChunk limits the size of a chunk whose short rows each become width
// cells, so that the cells fit in memory.
func SparseChunk(size, width int) int { return min(size, (8<<20)/max(width, 1)) }
