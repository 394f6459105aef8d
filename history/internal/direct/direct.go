// Package direct lets a capture reach a source's own chunk through the wrappers
// around it, to take its rows in a faster form than [source.Chunk.Decode] gives.
//
// A chunk offers such a form by having its method. Only a [Wrapper] is looked
// into, so a wrapper from outside this module is always decoded, and sees every row.
package direct

import (
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// A Wrapper is a chunk around another. Either its Decode or its Finish is called.
type Wrapper interface {
	source.Chunk
	// Inner returns the chunk within, or nil if the wrapper must see the rows. It
	// has no effect. Columns is nil if the two chunks have the same columns.
	Inner() (inner source.Chunk, columns []Column)
	// Finish does the rest of what Decode does, once the inner chunk has been read in
	// another form. The batch has that chunk's origin, losses and notes, but no cells.
	Finish(b *source.Batch)
}

// A Column says where a wrapper gets one of its columns.
type Column struct {
	// From is a column of the inner chunk, or [Constant].
	From int
	// Value is what a constant column has in every row. It is well formed.
	Value record.Value
}

// Constant is the From of a column that the inner chunk does not have.
const Constant = -1

// A Path leads through the wrappers of a chunk.
type Path struct {
	// Chunk is the innermost that can be reached. Ask it for a faster form.
	Chunk source.Chunk
	// Columns has the dataset's columns in terms of Chunk's, or is nil if they are the same.
	Columns []Column

	wrappers []Wrapper // from the outside in
}

// Reach goes as far into a chunk as its wrappers allow. It has no effect, so the
// chunk may still be decoded instead.
func Reach(chunk source.Chunk) Path {
	p := Path{Chunk: chunk}
	for {
		wrapper, ok := p.Chunk.(Wrapper)
		if !ok {
			return p
		}
		inner, columns := wrapper.Inner()
		if inner == nil {
			return p
		}
		p.Chunk = inner
		p.Columns = compose(p.Columns, columns)
		p.wrappers = append(p.wrappers, wrapper)
	}
}

func compose(outer, inner []Column) []Column {
	if outer == nil {
		return inner
	}
	if inner == nil {
		return outer
	}
	both := slices.Clone(outer)
	for i, c := range outer {
		if c.From != Constant {
			both[i] = inner[c.From]
		}
	}
	return both
}

// Finish tells the wrappers that Chunk has been read in a faster form, which left
// its origin, losses and notes in b. It takes the place of Decode.
func (p Path) Finish(b *source.Batch) {
	for _, wrapper := range slices.Backward(p.wrappers) {
		wrapper.Finish(b)
	}
}
