package history

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// put spools the two entries of a record under its number, so that rows come
// back in the order of their IDs.
func (e *engine) put(p *pair, before, after *run.Entry) error {
	either := cmp.Or(after, before)
	payload := run.AppendBytes(binary.AppendUvarint(e.payload[:0], uint64(p.number)), either.Key, run.Raw)
	for _, entry := range [2]*run.Entry{before, after} {
		if entry == nil {
			payload = append(payload, 0)
			continue
		}
		payload = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(payload, entry.Count), entry.Number), entry.Position)
		payload = run.AppendBytes(run.AppendSum(payload, &entry.Sum), entry.Cells, run.Raw)
	}
	e.payload = payload
	var key [8]byte
	binary.BigEndian.PutUint64(key[:], either.Number)
	return e.spool.Append(&run.Entry{Key: key[:], Count: 1, Cells: payload})
}

func (e *engine) take(payload []byte) (p *pair, before, after *run.Entry, err error) {
	d := run.NewDecoder(payload)
	p, key := e.pairs[d.Uvarint()], d.Bytes()
	var entries [2]*run.Entry
	for i := range entries {
		if count := d.Uvarint(); count > 0 {
			entries[i] = &run.Entry{
				Key: key, Count: count, Number: d.Uvarint(), Position: d.Uvarint(), Sum: run.SumAt(d.Take(32), 0), Cells: d.Bytes(),
			}
		}
	}
	return p, entries[0], entries[1], d.Close()
}

// emit merges the rows of containers and datasets with those in the spool.
func (e *engine) emit(pairs []*pair, containers []*container, yield func(Row) bool) error {
	upper := e.upperRows(pairs, containers)
	spooled, err := e.spool.Stream()
	if err != nil {
		return err
	}
	var j judgement
	c := run.NewCursor(spooled)
	for c.Next() {
		for id := binary.BigEndian.Uint64(c.Key()) << store.SlotBits; len(upper) > 0 && upper[0].ArtifactID < id; upper = upper[1:] {
			if !yield(upper[0]) {
				return nil
			}
		}
		payload, err := c.Cells()
		if err != nil {
			return err
		}
		// The rows point into the payload, and the caller may keep them.
		p, before, after, err := e.take(bytes.Clone(payload))
		if err != nil {
			return err
		}
		if more, err := e.emitRecord(&j, p, before, after, yield); !more || err != nil {
			return err
		}
	}
	for ; len(upper) > 0 && c.Err() == nil && yield(upper[0]); upper = upper[1:] {
	}
	return c.Err()
}

func (e *engine) upperRows(pairs []*pair, containers []*container) (rows []Row) {
	for _, c := range containers {
		if e.only == compare.Container && e.opts.lists(c.verdict.Status) {
			rows = append(rows, c.row())
		}
	}
	for _, p := range pairs {
		if e.keeps(compare.Dataset) && e.opts.lists(p.verdict.Status) {
			rows = append(rows, p.row())
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.ArtifactID, b.ArtifactID) })
	return rows
}

// newRow returns a row that is on neither side yet.
func newRow(id, parent uint64, level compare.Level, v compare.Verdict) compare.Row {
	const null = compare.NullID
	return compare.Row{
		ArtifactID: id, ParentID: parent, Level: level, Status: v.Status, Reason: v.Reason, Flags: v.Flags,
		BeforeParentID: null, AfterParentID: null, BeforeIndex: null, AfterIndex: null,
		BeforeObservationID: null, AfterObservationID: null,
	}
}

func (c *container) row() Row {
	r := newRow(c.ID, compare.NullID, compare.Container, c.verdict)
	r.BeforeIndex, r.AfterIndex = c.before, c.after
	return Row{Row: r, Label: c.Label}
}

// observation returns the observation ID and time of the row at an index.
func (r *records) observation(index uint64) (id, at uint64) {
	if r.unobserved {
		return compare.NullID, 0
	}
	return r.snapshot.FirstObservation + index, uint64(r.snapshot.Time)
}

func (p *pair) placeBefore(r *compare.Row, parent, index uint64) {
	r.BeforeParentID, r.BeforeIndex = parent, index
	r.BeforeObservationID, r.BeforeObservedAtNS = p.before.observation(index)
}

func (p *pair) placeAfter(r *compare.Row, parent, index uint64) {
	r.AfterParentID, r.AfterIndex = parent, index
	r.AfterObservationID, r.AfterObservedAtNS = p.after.observation(index)
}

func (p *pair) row() Row {
	r := Row{Row: newRow(p.ArtifactID, p.either().Parent, compare.Dataset, p.verdict), Label: p.Label, Dataset: p.Label}
	if p.before != nil {
		p.placeBefore(&r.Row, p.before.Parent, p.before.index)
		r.Before.Rows = p.before.State.Count
	}
	if p.after != nil {
		p.placeAfter(&r.Row, p.after.Parent, p.after.index)
		r.After.Rows = p.after.State.Count
	}
	return r
}

func (r *records) indexOf(e *run.Entry) uint64 {
	rank, _ := r.numbers.Rank(e.Number)
	return r.first + rank*r.Stride()
}

func (p *pair) recordRow(j *judgement, before, after *run.Entry) (Row, error) {
	either, side := after, p.after
	if after == nil {
		either, side = before, p.before
	}
	key, err := parseKey(side.Schema, either.Key)
	r := Row{Row: newRow(either.Number<<store.SlotBits, p.ArtifactID, compare.Record, j.record), Dataset: p.Label, Key: key}
	r.Label = key.String()
	if before != nil {
		p.placeBefore(&r.Row, p.ArtifactID, p.before.indexOf(before))
		r.Before = Side{Rows: before.Count, Position: before.Position}
	}
	if after != nil {
		p.placeAfter(&r.Row, p.ArtifactID, p.after.indexOf(after))
		r.After = Side{Rows: after.Count, Position: after.Position}
	}
	return r, err
}

func (p *pair) valueRow(j *judgement, record *Row, v valueVerdict) Row {
	r := Row{Row: newRow(record.ArtifactID|uint64(v.slot), record.ArtifactID, compare.Value, v.Verdict), Dataset: p.Label, Key: record.Key}
	if v.Flags.Has(compare.BeforePresent) {
		p.placeBefore(&r.Row, record.ArtifactID, record.BeforeIndex+1+v.beforeRank)
		r.Before, r.Label = record.Before, p.before.Schema.Fields[v.before].Label
		r.Before.Values = j.before.column(v.before)
	}
	if v.Flags.Has(compare.AfterPresent) {
		p.placeAfter(&r.Row, record.ArtifactID, record.AfterIndex+1+v.afterRank)
		r.After, r.Label = record.After, p.after.Schema.Fields[v.after].Label
		r.After.Values = j.after.column(v.after)
	}
	return r
}

func (p *pair) cellsOf(j *judgement, record *Row) []Cell {
	values := slices.SortedStableFunc(slices.Values(j.values), func(a, b valueVerdict) int { return a.place - b.place })
	cells := make([]Cell, len(values))
	for i, v := range values {
		r := p.valueRow(j, record, v)
		cells[i] = Cell{Column: r.Label, Status: v.Status, Before: r.Before.Values, After: r.After.Values}
	}
	return cells
}

func (e *engine) emitRecord(j *judgement, p *pair, before, after *run.Entry, yield func(Row) bool) (more bool, err error) {
	fold := e.opts.Resolution == compare.Value
	j.before.values, j.after.values = nil, nil // the last record's rows still point to them
	if err := p.judge(j, before, after, len(p.columns) > 0 && e.wantsValues(), fold); err != nil {
		return false, err
	}
	record, err := p.recordRow(j, before, after)
	if err != nil {
		return false, err
	}
	if e.listsRecord(j) {
		if e.opts.Detail {
			record.Cells = p.cellsOf(j, &record)
		}
		if !yield(record) {
			return false, nil
		}
	}
	for _, v := range j.values {
		if e.listsValue(v) && !yield(p.valueRow(j, &record, v)) {
			return false, nil
		}
	}
	return true, nil
}

func (e *engine) wantsValues() bool {
	return e.opts.Resolution == compare.Value || e.opts.Detail || len(e.opts.Columns) > 0
}
