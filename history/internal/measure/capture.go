package measure

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/usual"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Recorder stores the measures of a snapshot as it is published. The merge that
// finds a dataset's delta has both sides in hand, so it measures the step from there.
type Recorder struct {
	// Err says why measures were not stored, once the snapshot has been.
	Err error

	ctx     context.Context
	db      *store.Store
	scratch *run.Scratch

	mu     sync.Mutex
	merges map[string]*merge
}

// NewRecorder returns a recorder for one publication.
func NewRecorder(ctx context.Context, db *store.Store, scratch *run.Scratch) *Recorder {
	return &Recorder{ctx: ctx, db: db, scratch: scratch, merges: map[string]*merge{}}
}

// A merge is what was seen of one dataset's step.
type merge struct {
	// from is the version that it starts at, and level that of the cells.
	from  uint64
	level usual.Level
	// meter gives way to step when the merge is over, and both are nil if it could not be followed.
	meter *meter
	step  *usual.Step

	side          *diff.Side
	before, after diff.Record
	entries       [2]run.Entry
}

// Merging implements [store.Observer].
func (r *Recorder) Merging(d *store.Dataset, from uint64) (visit func(before, after run.Row), done func()) {
	m := &merge{from: from, level: usual.Columns, side: &diff.Side{Dataset: d}}
	if d.Values {
		m.level = usual.Values
	}
	m.meter = newMeter(d.Schema, m.level)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.merges[d.Label] = m
	return m.visit, m.finish
}

// finish frees the memory of the meter.
func (m *merge) finish() {
	var step *usual.Step
	if m.meter != nil {
		step = m.meter.step(usual.Totals{Level: m.level, Differs: true})
	}
	*m = merge{from: m.from, level: m.level, step: step}
}

func (m *merge) visit(before, after run.Row) {
	if m.meter == nil {
		return
	}
	err := cmp.Or(m.load(&m.before, &m.entries[0], before), m.load(&m.after, &m.entries[1], after))
	if err != nil || m.meter.add(&m.before, &m.after) != nil {
		m.meter = nil // reading the step back will meet the same damage, and say what it is
	}
}

func (m *merge) load(r *diff.Record, e *run.Entry, row run.Row) error {
	if !row.Live() {
		r.Set(m.side, nil)
		return nil
	}
	r.Set(m.side, e)
	if err := row.Load(e, true); err != nil {
		return err
	}
	return r.ReadCells()
}

// measured returns the step with the given totals, or nil if this merge was of another.
func (m *merge) measured(before end, t usual.Totals) *usual.Step {
	if m == nil || m.step == nil || m.from != before.dataset.Version || m.level != t.Level {
		return nil
	}
	step := *m.step
	t.Added, t.Removed, t.Changed = step.Added, step.Removed, step.Changed
	t.Arrived, t.Copies = step.Arrived, step.Copies
	step.Totals = t
	return &step
}

// maxGap is how far back a capture looks for the start of a step, past snapshots
// that did not read everything. A step from further back is computed when it is read.
const maxGap = 32

// Committed implements [store.Observer]. After a backfill it also measures the next snapshot anew.
func (r *Recorder) Committed(snap *store.Snapshot) {
	r.Err = r.save(snap)
}

func (r *Recorder) save(snap *store.Snapshot) error {
	entries, err := r.db.Entries()
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Namespace != snap.Namespace || e.Scope != snap.Scope })
	at := slices.IndexFunc(entries, func(e store.Entry) bool { return e.ID == snap.ID })
	start := max(at-1, 0)
	for start > max(at-maxGap, 0) && !entries[start].Complete {
		start--
	}
	reading := newReading(r.ctx, r.db, r.scratch, entries[start:min(at+2, len(entries))], Options{})
	at -= start
	reading.loaded[at] = indexed(snap)
	reading.merged, reading.merges = snap.ID, r.merges
	if err := reading.list(); err != nil {
		return err
	}
	reading.missing = slices.DeleteFunc(reading.missing, func(m missing) bool {
		return reading.Datasets[m.dataset].Points[m.point].Snapshot < at
	})
	if err := reading.compute(); err != nil {
		return err
	}
	return reading.save(at)
}
