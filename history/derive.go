package history

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// derive hashes the kept values of r again under a schema, and makes r the result.
func (e *engine) derive(r *records, v *view, schema *store.Schema) error {
	rows, err := r.walk(e.scratch, true)
	if err != nil {
		return err
	}
	derived := *r.Dataset
	derived.Schema, derived.Generation, derived.State = schema, 0, store.State{Start: r.State.Start}
	if r.snapshot.Context.Mode == fingerprint.Ordered && r.Keys.Repeated > 0 {
		derived.Complete = false // where the rows of a repeated key stood is not on record
	}
	if schema.WholeRow && !derived.Complete {
		derived.RecordsInPart = true // any row that was not read may project onto one that was
	}
	d, err := newDeriver(&r.snapshot.Context, &derived, e.scratch.NewSorter(derived.Layout()))
	if err != nil {
		return err
	}
	var (
		entry run.Entry
		c     cells
	)
	from, row := make([]int, len(v.fields)), make([]record.Value, len(v.fields))
	for i, f := range v.fields {
		from[i] = v.from[f.Name]
	}
	for rows.Next() && err == nil {
		if !rows.Live() {
			continue
		}
		if err = rows.Load(&entry, true); err == nil {
			err = c.read(r, &entry)
		}
		for rest := c.values; len(rest) > 0 && err == nil; rest = rest[len(r.Schema.Fields):] {
			for i, field := range from {
				row[i] = rest[field]
			}
			err = d.add(row, &entry)
		}
	}
	if err = cmp.Or(err, rows.Err()); err != nil {
		return err
	}
	if err := d.out.Flush(); err != nil {
		return err
	}
	*r.Dataset = derived
	*r = records{Dataset: r.Dataset, snapshot: r.snapshot, index: r.index, sorted: d.out}
	return nil
}

// A deriver makes entries of rows that were kept.
type deriver struct {
	dataset           *store.Dataset
	context, unplaced *fingerprint.Context
	key, kept         []int
	out               *run.Sorter
	message           []byte
	entry             run.Entry
}

func newDeriver(c *compare.Context, dataset *store.Dataset, out *run.Sorter) (d *deriver, err error) {
	d = &deriver{dataset: dataset, out: out, key: dataset.Schema.KeyFields(), kept: dataset.Schema.KeptFields()}
	if d.context, err = contextOf(c, dataset.Schema); err == nil {
		d.unplaced, err = fingerprint.NewContext(d.context.Profile(), dataset.Schema.ID, fingerprint.Multiset)
	}
	return d, err
}

func (d *deriver) add(row []record.Value, old *run.Entry) error {
	size := 8 + record.RecordSize(row)
	d.message = slices.Grow(d.message[:0], size)[:size]
	binary.LittleEndian.PutUint64(d.message, old.Position)
	record.PutRecord(d.message[8:], d.context.Profile(), row)

	e := &d.entry
	*e = run.Entry{Key: e.Key[:0], Cells: e.Cells[:0], Number: old.Number, Position: old.Position, Count: 1}
	ordered := d.context.Mode() == fingerprint.Ordered
	if !ordered || d.dataset.Schema.WholeRow {
		e.Sum = d.unplaced.Prefix().Digest(d.message[8:])
	}
	if d.dataset.Schema.WholeRow {
		e.Key = run.AppendDigestKey(e.Key, &e.Sum)
	}
	if ordered {
		e.Sum = d.context.Prefix().Digest(d.message)
	}
	for _, f := range d.key {
		e.Key = run.AppendKey(e.Key, row[f])
	}
	for _, f := range d.kept {
		e.Cells = run.AppendCell(e.Cells, row[f])
	}
	d.dataset.State.Count++
	d.dataset.State.Sum.Add(&e.Sum)
	return d.out.Append(e)
}
