// Package restore gives back the rows of a dataset whose values were kept, on all
// cores, and holds them to the fingerprint that was stored with them.
package restore

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Resources are what restoring may use.
type Resources struct {
	Backend accel.Backend
	// Scratch holds a copy of the dataset.
	Scratch *run.Scratch
	// Budget is that of the whole operation.
	Budget run.Budget
}

// A Table is a dataset that has been copied out of its store. Its rows have their
// cells in the source's order of columns.
type Table struct {
	Resources
	dataset *store.Dataset
	context *fingerprint.Context
	// fields has the field of each column.
	fields []int
	runs   []*run.Run
	// byPosition has the rows of an ordered dataset, once they are sorted.
	byPosition *run.Sorter
}

// Open copies a dataset whose values were kept. It is all that needs the store.
func Open(resources Resources, db *store.Store, snap *store.Snapshot, d *store.Dataset) (*Table, error) {
	context, err := schema.Context(&snap.Context, d.Schema)
	if err != nil {
		return nil, err
	}
	version, err := db.Version(&snap.Entry, d)
	if err != nil {
		return nil, err
	}
	runs, err := version.Detach(resources.Scratch)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s, dataset %s: %w", snap.ID, d.Label, err)
	}
	t := &Table{Resources: resources, dataset: d, context: context, fields: schema.SourceOrder(d.Schema), runs: runs}
	return t, t.Budget.Require(t.sliceBytes(), "restoring the largest rows of %s", d.Label)
}

// An Encoder turns one batch of rows after another into text.
type Encoder interface {
	// Encode returns the text, and the rows that it gives when it is read. Those are
	// held to the stored fingerprint. Both must stay valid until the next call.
	Encode(rows *record.Rows) (text []byte, readBack *record.Rows, err error)
}

// Each calls visit for one batch of rows after another, with the text that an
// encoder made of them if newEncoder is not nil. At the end it returns an error
// unless the rows, as they were read back, have the stored fingerprint.
func (t *Table) Each(ctx context.Context, newEncoder func() Encoder, visit func(rows *record.Rows, text []byte) error) error {
	slicer, shape, err := t.inOrder(ctx)
	if err != nil {
		return err
	}
	var state store.State
	err = t.run(ctx, slicer, job{shape: shape, newEncoder: newEncoder, hash: Checkable(t.dataset, t.context.Mode())}, func(w *worker) error {
		state.Count += uint64(w.slice.Rows.Len())
		state.Sum.Add(&w.sum)
		return visit(&w.slice.Rows, w.text)
	})
	if err != nil {
		return err
	}
	stored := t.dataset.State
	if state.Count != stored.Count || Checkable(t.dataset, t.context.Mode()) && state.Sum != stored.Sum {
		return errkind.Malformed("the rows of " + t.dataset.Label + " do not have the fingerprint that was stored with them")
	}
	return nil
}

// Checkable reports whether a dataset's fingerprint can be computed from what is
// kept. In ordered mode, only the first row of a repeated key has a position.
func Checkable(d *store.Dataset, mode fingerprint.Mode) bool {
	return mode != fingerprint.Ordered || d.Keys.Repeated == 0
}

// byKey slices the stored runs.
func (t *Table) byKey() (*run.Slicer, run.Shape) {
	columnOf := make([]int, len(t.fields))
	for column, field := range t.fields {
		columnOf[field] = column
	}
	var shape run.Shape
	for _, field := range t.dataset.Schema.KeyFields() {
		shape.Key = append(shape.Key, columnOf[field])
	}
	for _, field := range t.dataset.Schema.KeptFields() {
		shape.Kept = append(shape.Kept, columnOf[field])
	}
	if len(t.runs) == 0 {
		return run.NewSlicer(nil, t.Scratch.Overlay(nil, run.Layout{})), shape
	}
	return run.NewSlicer(t.runs[0], t.Scratch.Overlay(t.runs[1:], t.dataset.Layout())), shape
}

// inOrder slices the rows by position if they were captured ordered, and else by key.
func (t *Table) inOrder(ctx context.Context) (*run.Slicer, run.Shape, error) {
	if t.context.Mode() != fingerprint.Ordered {
		slicer, shape := t.byKey()
		return slicer, shape, nil
	}
	if t.byPosition == nil {
		if err := t.sort(ctx); err != nil {
			return nil, run.Shape{}, err
		}
	}
	var shape run.Shape
	for column := range t.fields {
		shape.Kept = append(shape.Kept, column)
	}
	rows, err := t.byPosition.Stream()
	return run.NewSlicer(nil, run.Walk(rows)), shape, err
}

func (t *Table) sort(ctx context.Context) error {
	sorter := t.Scratch.NewSorter(run.Layout{Cells: run.CellValues, Width: len(t.fields)})
	slicer, shape := t.byKey()
	e := run.Entry{Count: 1}
	err := t.run(ctx, slicer, job{shape: shape}, func(w *worker) error {
		rows := &w.slice.Rows
		for i, position := range w.slice.Positions {
			e.Position = position
			e.Key = binary.BigEndian.AppendUint64(e.Key[:0], position)
			e.Cells = e.Cells[:0]
			for _, cell := range rows.Row(i) {
				e.Cells = run.AppendCell(e.Cells, rows.Value(cell))
			}
			if err := sorter.Append(&e); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = sorter.Flush()
	}
	if err != nil {
		sorter.Release()
		return err
	}
	t.byPosition = sorter
	return nil
}
