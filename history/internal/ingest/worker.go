package ingest

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// A layout is all that workers need to know of a dataset.
type layout struct {
	schema      *record.Schema
	prefix      *accel.Prefix
	width       int
	wellFormed  bool
	ordered     bool
	linesBefore func() (int64, error)

	entries *run.Sorter
	cells   run.CellKind
	// The source's columns that make up the key, and those whose values are kept.
	key, kept []int
	// stored says for each field whether it is one of those.
	stored []bool
	// unplaced hashes a row without its position, for a whole-row key.
	unplaced *accel.Prefix
}

func newLayout(plan *Plan) (*layout, error) {
	header := plan.Reader.Header()
	l := &layout{
		schema: plan.Schema, prefix: plan.Context.Prefix(), width: len(header.Columns),
		wellFormed: header.WellFormed, ordered: plan.Context.Mode() == fingerprint.Ordered,
		linesBefore: plan.LinesBefore, stored: storedFields(plan),
	}
	l.entries = plan.Rows
	if l.entries == nil {
		return l, nil
	}
	l.cells = plan.Rows.Layout().Cells
	for _, f := range plan.Schema.Key() {
		l.key = append(l.key, plan.Schema.Fields()[f].Source)
	}
	for _, f := range plan.Kept {
		l.kept = append(l.kept, plan.Schema.Fields()[f].Source)
	}
	if l.ordered && plan.Schema.WholeRowKey() {
		context, err := fingerprint.NewContext(plan.Schema.Profile(), plan.Schema.ID(), fingerprint.Multiset)
		if err != nil {
			return nil, err
		}
		l.unplaced = context.Prefix()
	}
	return l, nil
}

// A worker holds the memory in which one core turns chunks into pieces.
type worker struct {
	*layout
	hasher     accel.Hasher
	batchBytes int
	longestRow int

	rows      source.Batch
	messages  accel.Batch
	positions []uint64
	digests   []fingerprint.Sum
	block     run.Block
	columns   columnWriter
}

func (w *worker) decode(chunk source.Chunk, p *piece) error {
	b := &w.rows
	b.Reset(w.width)
	chunk.Decode(b)
	if len(b.Cells) != len(b.Lines)*w.width {
		return fmt.Errorf("the source gave %d cells for %d rows of %d columns", len(b.Cells), len(b.Lines), w.width)
	}
	if !w.wellFormed {
		drop(b, malformed(b))
	}
	drop(b, w.schema.Normalize(&b.Rows))
	if err := w.renumber(); err != nil {
		return err
	}
	p.describe(b)
	return nil
}

func malformed(b *source.Batch) (bad []record.BadRow) {
	for i := range b.Lines {
		for column, c := range b.Row(i) {
			var err error
			switch {
			case !c.Tag.Valid() || c.Start > c.End || int(c.End) > len(b.Data):
				err = errors.New("is malformed")
			case (c.Tag == record.Null || c.Tag == record.Missing) && c.Start != c.End:
				err = errors.New("is null and yet has a payload")
			case c.Tag != record.Bytes && !utf8.Valid(b.Value(c).Data):
				err = errors.New("is not UTF-8")
			}
			if err != nil {
				bad = append(bad, record.BadRow{Row: i, Err: fmt.Errorf("cell %d %w", column+1, err)})
				break
			}
		}
	}
	return bad
}

// drop turns rows of b into losses.
func drop(b *source.Batch, bad []record.BadRow) {
	if len(bad) == 0 {
		return
	}
	earlier, lost, kept := b.Lost, make([]source.Loss, 0, len(b.Lost)+len(bad)), 0
	for i := range len(b.Lines) + 1 {
		for ; len(earlier) > 0 && earlier[0].Before <= i; earlier = earlier[1:] {
			lost = append(lost, source.Loss{Before: kept, Line: earlier[0].Line, Err: earlier[0].Err})
		}
		switch {
		case i == len(b.Lines):
		case len(bad) > 0 && bad[0].Row == i:
			lost, bad = append(lost, source.Loss{Before: kept, Line: b.Lines[i], Err: bad[0].Err}), bad[1:]
		default:
			copy(b.Row(kept), b.Row(i))
			b.Lines[kept] = b.Lines[i]
			kept++
		}
	}
	b.Lines, b.Cells, b.Lost = b.Lines[:kept], b.Cells[:kept*b.Width], lost
}

func (w *worker) hash(p *piece) error {
	if p.count == 0 {
		return nil
	}
	if w.ordered {
		w.number(p.Start)
	}
	if w.entries == nil {
		return w.hashRows(w.prefix, w.ordered, func() error {
			sum, err := w.hasher.Sum(&w.messages)
			p.sum.Add(&sum)
			return err
		})
	}
	w.digests = w.digests[:0]
	if err := w.hashRows(w.prefix, w.ordered, w.collect); err != nil {
		return err
	}
	return w.enter(p)
}

// enter gives p the sum and the entries of the rows whose digests have been collected.
func (w *worker) enter(p *piece) error {
	for i := range w.digests {
		p.sum.Add(&w.digests[i])
	}
	if err := w.build(); err != nil {
		return err
	}
	p.block = w.entries.Prepare(&w.block)
	return nil
}

// number gives the rows their positions, which pass over those that were lost.
func (w *worker) number(next uint64) {
	w.positions = w.positions[:0]
	lost := w.rows.Lost
	for i := range w.rows.Lines {
		for ; len(lost) > 0 && lost[0].Before <= i; lost = lost[1:] {
			next++
		}
		w.positions = append(w.positions, next)
		next++
	}
}

// position returns that of a row of the batch. Only ordered mode has any.
func (w *worker) position(row int) uint64 {
	if !w.ordered {
		return 0
	}
	return w.positions[row]
}

// hashRows encodes each row straight into the kernel's buffer, and calls flush
// for each batch.
func (w *worker) hashRows(prefix *accel.Prefix, placed bool, flush func() error) error {
	rows := &w.rows.Rows
	last := len(w.rows.Lines) - 1
	w.messages.Reset(prefix)
	for i := 0; i <= last; i++ {
		// Room costs nothing, and measuring each row first would.
		room := w.messages.Reserve(max(positionSize+w.longestRow, 4<<10))
		at := frame(room, placed, w.position(i))
		n := w.schema.PutWords(room[at:], rows, i)
		if n == 0 {
			w.longestRow = w.schema.MaxSize(rows, i)
			room = w.messages.Reserve(positionSize + w.longestRow)
			at = frame(room, placed, w.position(i))
			n = w.schema.PutWords(room[at:], rows, i)
		}
		w.messages.Commit(at + n)
		if i == last || w.messages.Size() >= w.batchBytes {
			if err := flush(); err != nil {
				return err
			}
			w.messages.Reset(prefix)
		}
	}
	return nil
}

// collect appends the digests of the batch.
func (w *worker) collect() error {
	have, n := len(w.digests), w.messages.Len()
	w.digests = slices.Grow(w.digests, n)[:have+n]
	return w.hasher.Digests(&w.messages, w.digests[have:])
}

// build makes the block of the rows whose digests have been collected.
func (w *worker) build() error {
	w.block.Start(w.digests)
	if w.ordered {
		w.block.SetPositions(w.positions)
	}
	if w.unplaced != nil {
		w.digests = w.digests[:0]
		if err := w.hashRows(w.unplaced, false, w.collect); err != nil {
			return err
		}
	}
	if w.schema.WholeRowKey() {
		w.block.SetDigestKeys(w.digests)
	} else {
		w.block.SetKeys(&w.rows.Rows, w.key)
	}
	switch w.cells {
	case run.CellValues:
		w.block.SetValues(&w.rows.Rows, w.kept)
	case run.CellDigests:
		if err := w.hashCells(); err != nil {
			return err
		}
		w.block.SetDigests(w.digests)
	}
	return nil
}

func (w *worker) hashCells() error {
	w.digests = w.digests[:0]
	w.messages.Reset(w.prefix)
	fields, profile, last := w.schema.Fields(), w.schema.Profile(), len(w.rows.Lines)-1
	for i := 0; i <= last; i++ {
		row := w.rows.Row(i)
		for id := range fields {
			v := w.rows.Value(row[fields[id].Source])
			room := w.messages.Reserve(positionSize + record.FieldSize(v))
			at := frame(room, w.ordered, w.position(i))
			w.messages.Commit(at + record.PutField(room[at:], profile, id, v))
		}
		if i == last || w.messages.Size() >= w.batchBytes {
			if err := w.collect(); err != nil {
				return err
			}
			w.messages.Reset(w.prefix)
		}
	}
	return nil
}
