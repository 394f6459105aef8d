package ingest

import (
	"encoding/binary"
	"slices"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/store/run"
)

// records tells the GPU how to make records of a dataset's rows, and what to return.
type records struct {
	// common is the part of the format that is the same in every file.
	common accel.CSVFormat
	// These are layout's key and kept, as places among the returned columns.
	returnedKey, returnedKept []int
}

func newRecords(l *layout) records {
	fields := l.schema.Fields()
	nulls := make([]record.Value, len(fields))
	words := make([]byte, record.RecordSize(nulls))
	record.PutRecord(words, l.schema.Profile(), nulls)
	r := records{common: accel.CSVFormat{
		Width: l.width, Composed: l.schema.Profile() == record.Logical,
		HeaderWord: binary.LittleEndian.Uint64(words), Entries: l.entries != nil,
	}}
	for _, f := range fields {
		r.common.Fields = append(r.common.Fields, f.Source)
	}
	r.returnedKey = r.ask(l.key)
	if l.cells == run.CellValues {
		r.returnedKept = r.ask(l.kept)
	}
	return r
}

// ask has some more columns returned, and says where they will be.
func (r *records) ask(columns []int) (places []int) {
	for _, column := range columns {
		places = append(places, len(r.common.Returned))
		r.common.Returned = append(r.common.Returned, column)
	}
	return places
}

func (r *records) format(s *direct.CSVSyntax) *accel.CSVFormat {
	f := r.common
	f.Delimiter = s.Delimiter
	f.Quotes = s.Quotes
	f.MostCells = s.MostCells
	f.Nulls = s.Nulls
	f.Header = s.Header
	return &f
}

// A builder is the memory in which a block is made of what the GPU returns.
type builder struct {
	cells     []record.Cell
	positions []uint64
	block     run.Block
}

// withEntries gives a piece its block. Like hash, it returns nil if the device does not do its part.
func (o *offload) withEntries(p *parcel, rows accel.CSVRows, result *piece) (*piece, error) {
	l := o.layout
	result.charge = entryBytes*rows.Count + p.bytes + 2*len(rows.Cells)
	if !o.flow.recharge(p.task, 2*result.charge) { // once in the builder, and once kept
		return new(piece), nil
	}
	b, _ := o.builders.Get().(*builder)
	if b == nil {
		b = new(builder)
	}
	defer o.builders.Put(b)

	b.block.Start(rows.Digests)
	if l.ordered {
		b.setPositions(result.Range)
	}
	if l.unplaced != nil {
		var err error
		rows, err = p.slot.Hash(l.unplaced, false, 0)
		if rows.Count == 0 {
			return nil, err
		}
	}
	values := b.values(rows)
	if l.schema.WholeRowKey() {
		b.block.SetDigestKeys(rows.Digests)
	} else {
		b.block.SetKeys(&values, o.returnedKey)
	}
	if l.cells == run.CellValues {
		b.block.SetValues(&values, o.returnedKept)
	}
	result.block = l.entries.Prepare(&b.block)
	return result, nil
}

func (b *builder) setPositions(r Range) {
	b.positions = b.positions[:0]
	for i := range r.Length {
		b.positions = append(b.positions, r.Start+i)
	}
	b.block.SetPositions(b.positions)
}

// values returns the returned columns as rows, whose data stays in the slot.
func (b *builder) values(rows accel.CSVRows) record.Rows {
	b.cells = slices.Grow(b.cells[:0], len(rows.Cells))[:len(rows.Cells)]
	for i, c := range rows.Cells {
		if c.Length == accel.CSVNull {
			b.cells[i] = record.Cell{Tag: record.Null}
		} else {
			b.cells[i] = record.Cell{Start: c.Start, End: c.Start + c.Length, Tag: record.Text}
		}
	}
	return record.Rows{Width: len(rows.Cells) / rows.Count, Data: rows.Text, Cells: b.cells}
}
