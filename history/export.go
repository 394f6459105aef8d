package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A keptValue is a value in a document.
type keptValue struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

func (k keptValue) value() record.Value {
	v := record.Value{Tag: record.Text, Data: []byte(k.Value)}
	for tag := record.Null; tag.Valid(); tag++ {
		if tag.String() == k.Type {
			v.Tag = tag
		}
	}
	if raw, err := hex.DecodeString(strings.TrimPrefix(k.Value, `\x`)); err == nil && v.Tag == record.Bytes {
		v.Data = raw
	}
	return v
}

// Export writes a snapshot as the JSON of a [compare.Document]. It has let go of
// the store before it writes anything.
func (s *Store) Export(ctx context.Context, w io.Writer, in Scope, ref Ref) (err error) {
	var doc *compare.Document
	x := &exporter{scratch: s.opts.scratch(ctx, captureShare)}
	defer func() { err = errors.Join(err, x.scratch.Close()) }()
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		if x.snap, doc, err = load(db, in, ref); err != nil || doc != nil {
			return err
		}
		return x.gather(db)
	})
	if err != nil {
		return err
	}
	if doc == nil {
		return x.write(w)
	}
	text, err := doc.MarshalJSON()
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

// An exporter computes a captured snapshot's columns, a pass for each.
type exporter struct {
	scratch *run.Scratch
	snap    *store.Snapshot
	sides   []*records
}

// gather copies each dataset's entries out of the store, in the order of their numbers.
func (x *exporter) gather(db *store.Store) error {
	for _, d := range x.snap.Datasets {
		side := &records{Dataset: d, snapshot: x.snap, db: db}
		rows, err := side.walk(x.scratch, true)
		if err != nil {
			return err
		}
		sorted := x.scratch.NewSorter(run.Layout{Cells: run.Payload})
		var (
			e            run.Entry
			key, payload []byte
		)
		for rows.Next() && err == nil {
			if rows.Live() {
				err = rows.Load(&e, side.retains(compare.Value))
				key, payload = binary.BigEndian.AppendUint64(key[:0], e.Number), append(run.AppendBytes(payload[:0], e.Key, run.Raw), e.Cells...)
				e.Key, e.Cells = key, payload
				err = cmp.Or(err, sorted.Append(&e))
			}
		}
		if err := cmp.Or(err, rows.Err(), sorted.Flush()); err != nil {
			return err
		}
		side.sorted, x.sides = sorted, append(x.sides, side)
	}
	return nil
}

// An exportNode is one row of the columns.
type exportNode struct {
	compare.Node
	id, index uint64
	label     string // of all but a record
	side      *records
	entry     *run.Entry
	field     int // of a value
}

func (x *exporter) each(visit func(*exportNode) error) (err error) {
	n := new(exportNode)
	emit := func() {
		if err == nil {
			err = visit(n)
		}
		n.index++
	}
	for _, c := range x.snap.Containers {
		n.Node, n.id, n.label = compare.Node{Parent: compare.NullID}, c.ID, c.Label
		emit()
	}
	for _, side := range x.sides {
		n.Node, n.id, n.label, n.side = side.node(), side.ID, side.Label, side
		emit()
	}
	for _, side := range x.sides {
		p := pair{after: side}
		p.alignColumns()
		rows, streamErr := side.sorted.Stream()
		if err = cmp.Or(err, streamErr); err != nil {
			return err
		}
		c := run.NewCursor(rows)
		for c.Next() && err == nil {
			n.side, n.entry = side, new(run.Entry)
			if err := c.Load(n.entry, true); err != nil {
				return err
			}
			d := run.NewDecoder(n.entry.Cells)
			n.entry.Key, n.entry.Cells = d.Bytes(), d.Rest()
			n.Node, n.id = side.entryNode(n.entry, compare.Record), n.entry.Number<<store.SlotBits
			n.Parent = side.ID
			emit()
			n.Level, n.Parent = compare.Value, n.id
			for _, column := range p.columns {
				n.id, n.label, n.field = n.Parent|uint64(column.slot), column.label, column.after
				emit()
			}
		}
		err = cmp.Or(err, c.Err())
	}
	return err
}

func (x *exporter) write(w io.Writer) error {
	out := &jsonWriter{Writer: bufio.NewWriterSize(w, 64<<10)}
	out.text(`{"schema_version":"` + compare.SchemaVersion + `","context":`)
	marshalTo(out, x.snap.Context)
	out.text(`,"columns":{`)
	observed := func(n *exportNode, value, otherwise uint64) uint64 {
		if n.Status == compare.Unobserved {
			return otherwise
		}
		return value
	}
	length := func(n *exportNode) uint64 { return fingerprint.StateWords * one(n.Status == compare.Captured) }
	var words uint64
	for _, column := range []struct {
		name   string
		quoted bool
		value  func(*exportNode) uint64
	}{
		{"artifact_id", true, func(n *exportNode) uint64 { return n.id }},
		{"parent_id", true, func(n *exportNode) uint64 { return n.Parent }},
		{"level", false, func(n *exportNode) uint64 { return uint64(n.Level) }},
		{"observation_id", true, func(n *exportNode) uint64 { return observed(n, x.snap.FirstObservation+n.index, compare.NullID) }},
		{"observed_at_ns", true, func(n *exportNode) uint64 { return observed(n, uint64(x.snap.Time), 0) }},
		{"observation_status", false, func(n *exportNode) uint64 { return uint64(n.Status) }},
		{"read_complete", false, func(n *exportNode) uint64 { return one(n.ReadComplete) }},
		{"fingerprint_offset", true, func(n *exportNode) uint64 { words += length(n); return (words - length(n)) * one(length(n) > 0) }},
		{"fingerprint_length", true, length},
	} {
		out.open(`"` + column.name + `":[`)
		out.fail(x.each(func(n *exportNode) error { return out.number(column.value(n), column.quoted) }))
		out.text("],")
	}
	out.open(`"fingerprint_words":[`)
	out.fail(x.each(x.writeWords(out)))
	out.open(`]},"labels":{`)
	out.fail(x.each(func(n *exportNode) error {
		if n.Level == compare.Record {
			key, err := parseKey(n.side.Schema, n.entry.Key)
			n.label = key.String()
			out.fail(err)
		}
		return member(out, n.id, n.label)
	}))
	if slices.ContainsFunc(x.sides, func(r *records) bool { return r.Values }) {
		out.open(`},"values":{`)
		out.fail(x.each(x.writeValues(out)))
	}
	tables := x.snap.Tables()
	out.text(`},"inventory":{"discovery_complete":` + strconv.FormatBool(tables.DiscoveryComplete) + `,"failures":`)
	marshalTo(out, append([]string{}, tables.Failures...))
	out.text(`},"datasets":`)
	marshalTo(out, append([]compare.DatasetContext{}, tables.Datasets...))
	out.text("}\n")
	return cmp.Or(out.err, out.Flush())
}

func one(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// readCells returns a function that gives the cells of a value's record.
func readCells() func(*exportNode) (*cells, error) {
	var c cells
	return func(n *exportNode) (*cells, error) {
		if c.entry == n.entry {
			return &c, nil
		}
		return &c, c.read(n.side, n.entry)
	}
}

func (x *exporter) writeWords(out *jsonWriter) func(*exportNode) error {
	cellsOf, mode := readCells(), x.snap.Context.Mode
	var words []uint64
	return func(n *exportNode) (err error) {
		if n.Status != compare.Captured {
			return nil
		}
		state := n.side.State
		if n.Level > compare.Dataset {
			if state.Count, state.Sum = n.entry.Count, n.entry.Sum; mode == fingerprint.Ordered {
				state.Start = n.entry.Position
			}
		}
		if n.Level == compare.Value {
			c, err := cellsOf(n)
			if err == nil {
				state.Sum, err = c.sum(n.field)
			}
			out.fail(err)
		}
		words = stateWords(words[:0], mode, state)
		for _, word := range words {
			err = out.number(word, true)
		}
		return err
	}
}

func (x *exporter) writeValues(out *jsonWriter) func(*exportNode) error {
	cellsOf := readCells()
	return func(n *exportNode) error {
		if n.Level != compare.Value || !n.side.Values {
			return nil
		}
		c, err := cellsOf(n)
		if err != nil {
			return err
		}
		var kept []keptValue
		for _, v := range c.column(n.field) {
			kept = append(kept, keptValue{v.Tag.String(), v.String()})
		}
		return member(out, n.id, kept)
	}
}
