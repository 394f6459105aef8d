package ingest

import (
	"encoding/binary"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/store/run"
)

const (
	// maxColumnarRow is the most that a row may take, with the longest value of each
	// column. Every row gets that much room, and none is too long for any budget.
	maxColumnarRow = 64 << 10
	// laneRows is a multiple of the lanes of every kernel.
	laneRows = 16
)

// A columnWriter holds the memory in which a worker writes records a column at a time.
type columnWriter struct {
	vectors      []direct.Vector // for each field
	ends, starts []uint32
}

// takesColumns reports whether the source's values are the records' as they are.
func (l *layout) takesColumns() bool {
	return !l.schema.Normalizes() && l.cells != run.CellDigests && l.unplaced == nil
}

// storedFields returns for each field whether the entries hold its value.
func storedFields(plan *Plan) []bool {
	stored := make([]bool, len(plan.Schema.Fields()))
	if plan.Rows == nil {
		return stored
	}
	for _, field := range plan.Schema.Key() {
		stored[field] = true
	}
	for _, field := range plan.Kept {
		stored[field] = stored[field] || plan.Rows.Layout().Cells == run.CellValues
	}
	return stored
}

// processColumns is process for a chunk that never becomes rows. It returns no piece
// if the chunk has to be decoded.
func (f *flow) processColumns(w *worker, t *task) (p *piece, err error) {
	path := direct.Reach(t.Chunk)
	chunk, ok := path.Chunk.(direct.Columnar)
	if !ok || !w.takesColumns() {
		return nil, nil
	}
	w.rows.Reset(w.width)
	taken := chunk.ReadColumns(&w.rows, func(rows int, columns []direct.Vector) bool {
		size, fits := w.chooseVectors(columns, path.Columns)
		if !fits {
			return false
		}
		p = &piece{count: uint64(rows), Range: Range{Length: uint64(rows)}}
		if w.ordered {
			f.place(t.n, p)
		}
		err = w.hashColumns(p, size)
		return true
	})
	clear(w.columns.vectors)
	if !taken {
		return nil, nil
	}
	path.Finish(&w.rows)
	t.Chunk = nil
	working, kept := w.footprint()
	if err != nil || !f.recharge(t, w.batchBytes+working+kept) || w.entries == nil {
		return p, err
	}
	p.charge = kept
	if w.ordered {
		w.number(p.Start)
	}
	return p, w.enter(p)
}

// chooseVectors finds the vector of each field, and returns the most that a record takes.
func (w *worker) chooseVectors(own []direct.Vector, mapped []direct.Column) (size int, fits bool) {
	columns := own
	if mapped != nil {
		columns = make([]direct.Vector, len(mapped))
		for i, c := range mapped {
			if c.From == direct.Constant {
				columns[i] = direct.Repeated(c.Value)
			} else {
				columns[i] = own[c.From]
			}
		}
	}
	whole := 0
	for _, v := range columns {
		whole += v.Longest()
	}
	if whole > maxColumnarRow || len(columns) != w.width {
		return 0, false
	}
	size = record.RecordSize(nil)
	w.columns.vectors = w.columns.vectors[:0]
	for _, field := range w.schema.Fields() {
		v := columns[field.Source]
		w.columns.vectors = append(w.columns.vectors, v)
		size += int(direct.FieldSize(uint32(v.Longest())))
	}
	return size, true
}

// hashColumns hashes records of at most size bytes. For entries it collects the
// digests, and gives w.rows the columns that they store.
func (w *worker) hashColumns(p *piece, size int) error {
	rows := int(p.count)
	size += positionSize + direct.Slack
	// Each record is visited once for each field, so the batch must stay in the nearest cache.
	most := max(w.batchBytes/4/w.prefix.SlotSize(size)/laneRows, 2) * laneRows
	if w.entries != nil {
		w.digests = w.digests[:0]
		w.rows.Lines = slices.Grow(w.rows.Lines, rows)[:rows]
		w.rows.Cells = slices.Grow(w.rows.Cells, rows*w.width)[:rows*w.width]
	}
	for first := 0; first < rows; first += most {
		w.writeRecords(first, min(most, rows-first), size, p.Start)
		var (
			sum fingerprint.Sum
			err error
		)
		if w.entries == nil {
			sum, err = w.hasher.Sum(&w.messages)
		} else {
			err = w.collect()
		}
		if err != nil {
			return err
		}
		p.sum.Add(&sum)
	}
	return nil
}

// writeRecords makes the messages of count rows of a chunk that starts at the given position.
func (w *worker) writeRecords(first, count, size int, position uint64) {
	c := &w.columns
	room, at, stride := w.messages.ReserveSlots(w.prefix, count, size)
	ends := slices.Grow(c.ends[:0], count)[:count]
	c.ends = ends
	if w.ordered {
		for i := range count {
			frame(room[at+i*stride:], true, position+uint64(first+i))
		}
		at += positionSize
	}
	startRecords(room, ends, at, stride, direct.HeaderWord(w.schema.Profile(), len(c.vectors)))
	for field, v := range c.vectors {
		if !w.stored[field] {
			v.Put(room, ends, field)
			continue
		}
		c.starts = append(c.starts[:0], ends...)
		v.Put(room, ends, field)
		direct.Gather(&w.rows.Rows, first, w.schema.Fields()[field].Source, room, c.starts)
	}
	w.messages.CommitSlots(ends, stride)
}

func startRecords(room []byte, ends []uint32, at, stride int, header uint64) {
	for i := range ends {
		binary.LittleEndian.PutUint64(room[at:at+8], header)
		ends[i] = uint32(at + 8)
		at += stride
	}
}
