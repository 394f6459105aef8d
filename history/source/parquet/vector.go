package parquet

import (
	"sync"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
)

// stripRows is the most rows of a column that are worked on at once.
const stripRows = 256

// A vector writes one column of a chunk as the fields of records.
type vector struct {
	leaf    *leaf
	tag     record.Tag
	span    // from and value move along
	rest    []span
	longest int
	work    *workspace
}

// A workspace is the memory in which one chunk is decoded.
type workspace struct {
	vectors []vector
	columns []direct.Vector
	// spelled has the columns that were formatted one value at a time.
	spelled []*page
	used    int

	// These list the rows of a strip that are not null.
	valueEnds [stripRows]uint32
	valueRows [stripRows]uint8

	// raw has the values of a strip, out of a dictionary that was not spelled.
	raw []byte
	// strip holds fields on their way to be cells.
	strip        []byte
	starts, ends [stripRows]uint32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) free() {
	clear(w.vectors)
	clear(w.columns)
	w.vectors = w.vectors[:0]
	w.columns = w.columns[:0]
	w.used = 0
	workspaces.Put(w)
}

// ReadColumns gives the capture the chunk without its ever being rows.
func (c *chunk) ReadColumns(b *source.Batch, use func(rows int, columns []direct.Vector) bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.early != nil || c.cost > maxColumnarCost {
		return false
	}
	w := workspaces.Get().(*workspace)
	defer w.free()
	if cap(w.vectors) < len(c.schema.columns) {
		w.vectors = make([]vector, 0, len(c.schema.columns))
	}
	for _, n := range c.schema.columns {
		if n.shape == constantShape {
			w.columns = append(w.columns, direct.Repeated(n.constant))
			continue
		}
		v, ok := c.readyVector(n, w)
		if !ok {
			v, ok = c.spelledVector(n, w)
		}
		if !ok {
			return false
		}
		w.vectors = append(w.vectors, v)
		w.columns = append(w.columns, &w.vectors[len(w.vectors)-1])
	}
	b.Origin = c.name
	if !use(c.rows, w.columns) {
		return false
	}
	c.letGo()
	return true
}

// maxColumnarCost keeps a chunk that may hold a value over the limit, even in a column
// that is not selected, to Decode.
const maxColumnarCost = record.MaxCellBytes / 4

// readyVector returns the vector of a column whose pages can be written as they are.
func (c *chunk) readyVector(n *node, w *workspace) (v vector, ok bool) {
	if n.shape != scalarShape {
		return v, false
	}
	spans := c.spans[n.from]
	l := n.leaf
	v = vector{leaf: l, tag: l.tag, span: spans[0], rest: spans[1:], work: w}
	for _, s := range spans {
		switch {
		case s.dict != nil && s.dict.text != nil && s.dict.errs == nil:
			v.longest = max(v.longest, s.dict.text.longest)
		case l.formats():
			v.longest = max(v.longest, longestSpelled[l.spelling])
		case s.dict != nil:
			return v, false
		case l.isOwnText(&s.values):
			v.longest = max(v.longest, s.values.longest)
		default:
			return v, false
		}
	}
	if v.longest > longestOfPage && l.width == 0 {
		v.longest = longestIn(l, spans)
	}
	return v, true
}

// longestOfPage is the length up to which a page's longest value stands for that of a chunk.
const longestOfPage = 256

// longestIn returns the longest text in spans of varying width.
func longestIn(l *leaf, spans []span) (longest int) {
	for _, s := range spans {
		for i := range s.present(l, s.from, s.to) {
			if s.dict != nil {
				longest = max(longest, len(s.dict.text.at(int(s.indexes[s.value+i]))))
			} else {
				longest = max(longest, len(s.values.at(s.value+i)))
			}
		}
	}
	return longest
}

// spelledLeaf describes a page that has the text of a column, and a level of 1 for each value.
var spelledLeaf = &leaf{spelling: asBytes, maxDef: 1}

// spelledVector formats a column one value at a time. It fails if a row is lost.
func (c *chunk) spelledVector(n *node, w *workspace) (v vector, ok bool) {
	if w.used == len(w.spelled) {
		w.spelled = append(w.spelled, new(page))
	}
	p := w.spelled[w.used]
	w.used++
	text := values{data: p.values.data[:0], offsets: append(p.values.offsets[:0], 0)}
	p.def = p.def[:0]
	next := c.speller(n)
	for range c.rows {
		data, tag, err := next(text.data)
		if err != nil || len(data) > maxColumnarCost {
			return v, false
		}
		if tag == record.Null {
			p.def = append(p.def, 0)
			continue
		}
		p.def = append(p.def, 1)
		text.extend(data)
	}
	text.data = append(text.data, make([]byte, readSlack)...)
	p.values = text
	return vector{leaf: spelledLeaf, tag: n.tag(), span: span{page: p, to: c.rows}, longest: text.longest, work: w}, true
}

func (v *vector) Longest() int { return v.longest }

func (v *vector) Put(data []byte, ends []uint32, field int) {
	for len(ends) > 0 {
		if v.from == v.to {
			v.span = v.rest[0]
			v.rest = v.rest[1:]
		}
		n := min(len(ends), v.to-v.from, stripRows)
		out := fields{data: data, ends: ends[:n], word: direct.FieldWord(field, v.tag)}
		if v.def == nil {
			v.putValues(out)
		} else {
			v.putWithNulls(out, direct.FieldWord(field, record.Null))
		}
		v.from += n
		ends = ends[n:]
	}
}

// putValues writes the next values of the span.
func (v *vector) putValues(out fields) {
	switch {
	case len(out.ends) == 0:
	case v.dict != nil && v.dict.text != nil:
		out.putIndexed(v.dict, v.indexes[v.value:])
	case v.dict != nil:
		v.work.raw = v.dict.gather(v.work.raw, v.indexes[v.value:][:len(out.ends)])
		out.putFormatted(v.leaf, v.work.raw)
	case v.leaf.formats():
		out.putFormatted(v.leaf, v.values.data[v.value*v.leaf.width:])
	default:
		out.putText(&v.values, v.value)
	}
	v.value += len(out.ends)
}

// putWithNulls sets the values apart, so that no loop has a branch on nulls to mispredict.
func (v *vector) putWithNulls(out fields, null uint64) {
	w := v.work
	present := w.setApart(roomsIn(out.data), out.ends, v.def[v.from:], v.leaf.maxDef, null)
	v.putValues(fields{data: out.data, ends: w.valueEnds[:present], word: out.word})
	for i, row := range w.valueRows[:present] {
		out.ends[row] = w.valueEnds[i]
	}
}

// setApart writes a null in each row, and lists the rows whose values will overwrite it.
func (w *workspace) setApart(out rooms, ends []uint32, levels []byte, most byte, null uint64) (present int) {
	levels = levels[:len(ends)]
	for row, at := range ends {
		out.at(at).put(0, null)
		ends[row] = at + 8
		w.valueEnds[uint8(present)] = at
		w.valueRows[uint8(present)] = uint8(row)
		present += (int(levels[row]) + 256 - int(most)) >> 8
	}
	return present
}

// gather gives rows the vector as one of their columns.
func (v *vector) gather(rows *record.Rows, column int) {
	w := v.work
	stride := direct.Slack + direct.FieldSize(uint32(v.longest))
	if need := stripRows * int(stride); len(w.strip) < need {
		w.strip = make([]byte, need)
	}
	for i := range w.starts {
		w.starts[i] = uint32(i) * stride
	}
	for first, total := 0, rows.Len(); first < total; first += stripRows {
		n := min(stripRows, total-first)
		copy(w.ends[:n], w.starts[:])
		v.Put(w.strip, w.ends[:n], 0)
		direct.Gather(rows, first, column, w.strip, w.starts[:n])
	}
}
