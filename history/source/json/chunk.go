package json

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

var (
	errRepeatedKey = errors.New("invalid JSON: an object has the same key twice")
	errNewKey      = errors.New("the row has a key that the first reading did not find: the file has changed")
)

const leftOutNote = "ignored keys that --columns does not name"

type chunk struct {
	*reader
	claim *text.Claim
}

func (c chunk) Decode(b *source.Batch) {
	piece := c.claim.Give(b, c.origin)
	d := decoder{reader: c.reader, rows: newRows(piece, c.pass.array), batch: b}
	d.unnamed = map[string]bool{}
	d.entered = map[string]bool{}
	for {
		d.followPattern()
		from := d.pos
		between := d.place == afterElement
		if !d.next() {
			break
		}
		if d.err == nil {
			d.err = d.decode()
		}
		if d.err != nil {
			c.guess.Retract()
			b.Fail(d.line, c.shape.explain(d.err))
			continue
		}
		if d.leftOut {
			b.Note(d.line, leftOutNote)
		}
		b.EndRow(d.line)
		if between {
			d.learn(from)
		}
	}
	d.findNearMisses()
}

// A decoder makes cells of members. They point into the text where they can, and
// otherwise at what it appends to the text.
type decoder struct {
	*reader
	rows
	batch *source.Batch
	row   []record.Cell
	// rest is the JSON of the members that no column took.
	rest    []byte
	leftOut bool
	// unnamed has the paths of keys that lead to no column, and entered those of the
	// objects that were looked into.
	unnamed, entered map[string]bool
	path             []byte
	// inner has the members of the objects that paths lead into, by depth.
	inner [][]member

	pattern pattern
	// nestedBreaks counts the line feeds within the values of a row that fits it.
	nestedBreaks int64
}

func (d *decoder) decode() error {
	b, width := d.batch, len(d.header.Columns)
	used := len(b.Cells)
	b.Cells = slices.Grow(b.Cells, width)[:used+width]
	d.row, d.rest, d.leftOut = b.Cells[used:], d.rest[:0], false
	for i := range d.row {
		d.row[i] = record.Cell{Tag: record.Missing}
	}
	if err := d.assign(d.members, d.keys, 0); err != nil {
		return err
	}
	if d.format.Rest != "" {
		data, err := record.AppendJSON(b.Data, d.rest)
		if err != nil {
			return fmt.Errorf("in the keys of --rest: %w", err)
		}
		d.row[width-1] = d.appended(record.Nested, data)
	}
	if d.pos-d.start > record.MaxCellBytes/2 {
		return text.CheckCells(d.row)
	}
	return nil
}

// assign gives the members of an object to the columns under parent.
func (d *decoder) assign(members []member, parent *node, depth int) error {
	done := true
	for i := range members {
		m := &members[i]
		if !m.resolved {
			key, err := d.key(m)
			if err != nil {
				return err
			}
			m.node, m.resolved = parent.keys[string(key)], true
			if m.node == nil {
				d.remember(parent, key)
			}
		}
		n := m.node
		m.taken = n != nil && n.column >= 0 && d.row[n.column].Tag == record.Missing
		if m.taken {
			if err := d.store(&d.row[n.column], &m.value); err != nil {
				return err
			}
		} else if depth == 0 && n != nil && n.column >= 0 {
			return errRepeatedKey
		}
		done = done && m.taken && n.keys == nil
	}
	switch {
	case done && d.format.Rest == "":
		return nil
	case !d.format.declared():
		return errNewKey
	}
	return d.gather(members, depth)
}

// gather follows paths into the members, and adds what is left of them to d.rest.
func (d *decoder) gather(members []member, depth int) error {
	paths := make([]*member, 0, 8)
	d.rest = append(d.rest, '{')
	for i := range members {
		switch m := &members[i]; {
		case m.node != nil && m.node.keys != nil && d.data[m.value.start] == '{':
			paths = append(paths, m)
		case m.taken:
		case d.format.Rest == "":
			d.leftOut = true
		default:
			d.addKey(m)
			d.rest = append(d.rest, d.data[m.value.start:m.value.end]...)
		}
	}
	// Of two ways to one column the longer key wins, whatever their order in the text.
	slices.SortFunc(paths, func(a, b *member) int { return len(b.node.path) - len(a.node.path) })
	for i, m := range paths {
		if slices.ContainsFunc(paths[:i], func(earlier *member) bool { return earlier.node == m.node }) {
			return errRepeatedKey
		}
		if err := d.descend(m, depth); err != nil {
			return err
		}
	}
	d.rest = append(d.rest, '}')
	return nil
}

func (d *decoder) addKey(m *member) {
	if !bytes.HasSuffix(d.rest, []byte{'{'}) {
		d.rest = append(d.rest, ',')
	}
	d.rest = append(append(d.rest, d.data[m.key.start:m.key.end]...), ':')
}

func (d *decoder) descend(m *member, depth int) (err error) {
	if depth == 0 && !m.taken {
		// One check of the whole value covers its syntax and repeated keys at every depth.
		if d.scratch, err = record.AppendJSON(d.scratch[:0], d.data[m.value.start:m.value.end]); err != nil {
			return nestedError(err)
		}
	}
	if depth == len(d.inner) {
		d.inner = append(d.inner, nil)
	}
	d.entered[m.node.path] = true
	p := parser{data: d.data, pos: m.value.start}
	d.inner[depth] = p.object(d.inner[depth][:0])
	mark, leftOut := len(d.rest), d.leftOut
	d.addKey(m)
	err = d.assign(d.inner[depth], m.node, depth+1)
	if m.taken {
		d.rest, d.leftOut = d.rest[:mark], leftOut
	}
	return err
}

func (d *decoder) store(cell *record.Cell, v *span) error {
	start, end := v.start, v.end
	switch {
	case v.tag == record.Null:
		end = start
	case v.tag == record.Nested:
		data, err := record.AppendJSON(d.batch.Data, d.data[start:end])
		if err != nil {
			return nestedError(err)
		}
		*cell = d.appended(v.tag, data)
		return nil
	case v.escaped:
		data, err := appendUnescaped(d.batch.Data, d.data[start+1:end-1])
		*cell = d.appended(v.tag, data)
		return err
	case v.tag == record.Text:
		start, end = start+1, end-1
	}
	*cell = record.Cell{Start: uint32(start), End: uint32(end), Tag: v.tag}
	return nil
}

// appended returns the cell for what data adds to the batch's own.
func (d *decoder) appended(tag record.Tag, data []byte) record.Cell {
	start := len(d.batch.Data)
	d.batch.Data = data
	return record.Cell{Start: uint32(start), End: uint32(len(data)), Tag: tag}
}

func nestedError(err error) error { return fmt.Errorf("in a nested value: %w", err) }
