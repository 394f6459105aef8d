package parquet

import (
	"errors"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source/internal/coltype"
)

var (
	errLevels  = errors.New("its parts disagree on the shape of the value")
	errNullKey = errors.New("a map has a null key")
)

// A cursor walks a leaf's entries in a chunk.
type cursor struct {
	leaf *leaf
	span // from and value move along
	rest []span
	rows int // started so far
}

func (c *cursor) done() bool { return c.from == c.to }

func (c *cursor) definition() byte {
	if c.def == nil {
		return c.leaf.maxDef
	}
	return c.def[c.from]
}

// repetition returns the level at which the next entry repeats, or 0 for a new row.
func (c *cursor) repetition() byte {
	if c.rep == nil || c.done() {
		return 0
	}
	return c.rep[c.from]
}

func (c *cursor) advance() {
	if c.repetition() == 0 {
		c.rows++
	}
	if c.definition() == c.leaf.maxDef {
		c.value++
	}
	c.from++
	if c.done() && len(c.rest) > 0 {
		c.span, c.rest = c.rest[0], c.rest[1:]
	}
}

// An assembler joins the leaves of a nested column into canonical JSON, row by
// row. It keeps a row's first error, and then reads no further in it.
type assembler struct {
	column  *node
	cursors []cursor
	rows    int // finished so far
	limit   int // on the length of the output
	scratch []byte
	err     error
}

func newAssembler(c *chunk, column *node) *assembler {
	a := &assembler{column: column}
	for i := column.from; i < column.to; i++ {
		a.cursors = append(a.cursors, cursor{leaf: c.schema.leaves[i], span: c.spans[i][0], rest: c.spans[i][1:]})
	}
	return a
}

func (a *assembler) leaves(n *node) []cursor {
	return a.cursors[n.from-a.column.from : n.to-a.column.from]
}

func (a *assembler) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *assembler) row(dst []byte) ([]byte, record.Tag, error) {
	start, tag := len(dst), record.Nested
	a.err, a.limit = nil, start+record.MaxCellBytes
	if a.absent(a.column, a.column.def) {
		tag = record.Null
	} else if dst = a.value(dst, a.column); a.column.hasMap && a.err == nil {
		// That sorts each map's keys, and rejects one that repeats.
		a.scratch = append(a.scratch[:0], dst[start:]...)
		dst, a.err = record.AppendJSON(dst[:start], a.scratch)
	}
	a.rows++
	for i := range a.cursors {
		for c := &a.cursors[i]; c.rows < a.rows || c.repetition() != 0; c.advance() {
			a.fail(errLevels)
		}
	}
	return dst, tag, a.err
}

// within reports whether c's next entry belongs to the current row.
func (a *assembler) within(c *cursor) bool {
	if c.rows > a.rows && c.repetition() == 0 {
		a.fail(errLevels)
	}
	return a.err == nil
}

// absent reports whether n is defined to less than def, or the row has failed.
// Each of n's leaves has one entry for such a gap, which it consumes.
func (a *assembler) absent(n *node, def byte) bool {
	leaves := a.leaves(n)
	if a.within(&leaves[0]) && leaves[0].definition() >= def {
		return false
	}
	for i := 0; i < len(leaves) && a.within(&leaves[i]); i++ {
		if leaves[i].definition() >= def {
			a.fail(errLevels)
		}
		leaves[i].advance()
	}
	return true
}

func (a *assembler) value(dst []byte, n *node) []byte {
	switch {
	case n.shape == constantShape && n.constant.Tag == record.Nested:
		return append(dst, n.constant.Data...)
	case n.shape == constantShape:
		return coltype.AppendMember(dst, n.constant.Tag, n.constant.Data)
	case a.absent(n, n.def):
		return append(dst, "null"...)
	case n.shape == scalarShape:
		return a.scalar(dst, &a.leaves(n)[0])
	case n.shape == listShape:
		return append(a.elements(append(dst, '['), n), ']')
	case n.shape == mapShape:
		return append(a.elements(append(dst, '{'), n), '}')
	}
	dst = append(dst, '{')
	for i, field := range n.children {
		if field.hidden { // those come last
			dst = a.value(dst, field)[:len(dst)]
			continue
		}
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = record.AppendJSONString(dst, []byte(field.name))
		dst = a.value(append(dst, ':'), field)
	}
	return append(dst, '}')
}

func (a *assembler) elements(dst []byte, n *node) []byte {
	if a.absent(n, n.def+1) {
		return dst
	}
	for first := &a.leaves(n)[0]; ; dst = append(dst, ',') {
		if n.shape == listShape {
			dst = a.value(dst, n.children[0])
		} else {
			dst = a.entry(dst, n)
		}
		if len(dst) > a.limit {
			a.fail(errCellSize)
		}
		if a.err != nil || first.repetition() < n.rep {
			return dst
		}
	}
}

func (a *assembler) entry(dst []byte, n *node) []byte {
	start := len(dst)
	dst = a.value(dst, n.children[0])
	if key := dst[start:]; string(key) == "null" {
		a.fail(errNullKey)
	} else if a.err == nil && key[0] != '"' {
		a.scratch, a.err = record.AppendJSON(a.scratch[:0], key)
		dst = record.AppendJSONString(dst[:start], a.scratch)
	}
	dst = append(dst, ':')
	if len(n.children) == 1 {
		return append(dst, "null"...)
	}
	return a.value(dst, n.children[1])
}

func (a *assembler) scalar(dst []byte, c *cursor) []byte {
	a.scratch, a.err = c.append(a.scratch[:0], c.leaf, c.value)
	c.advance()
	return coltype.AppendMember(dst, c.leaf.tag, a.scratch)
}
