package history

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// An engine compares two captured snapshots. It applies the same rules as
// [compare.Compare], but only to the records that can differ, and spools the rows
// so that they can be read after the store is closed.
type engine struct {
	opts          CompareOptions
	before, after *store.Snapshot
	rules         *compare.Rules
	pairs         []*pair
	containers    []*container
	scratch       *run.Scratch
	spool         *run.Sorter
	out           *Comparison
	// series is set if this comparison is one of many in a row.
	series *store.Series

	// only, unless it is Container, is the one level that a drill keeps.
	only      compare.Level
	judgement judgement
	payload   []byte
}

// A container is a container on the two sides.
type container struct {
	store.Container
	// before and after are its rows in the snapshots, or NullID.
	before, after uint64
	verdict       compare.Verdict
}

// newEngine pairs the datasets of two snapshots. It copies them, since
// projections and sides that are still being counted change theirs.
func newEngine(ctx context.Context, resources *Options, db *store.Store, before, after *store.Snapshot, opts CompareOptions) *engine {
	e := &engine{opts: opts, before: new(*before), after: new(*after), scratch: resources.scratch(ctx, spoolShare)}
	e.spool = e.scratch.NewSorter(run.Layout{Cells: run.Payload})
	e.out = &Comparison{
		Availability: compare.Available, Resolution: opts.Resolution, ArtifactID: compare.NullID,
		Before: describeManifest(&before.Manifest), After: describeManifest(&after.Manifest), close: e.scratch.Close,
	}
	pairs, containers := map[uint64]*pair{}, map[uint64]*container{}
	for _, snap := range []*store.Snapshot{e.before, e.after} {
		for i, c := range snap.Containers {
			if containers[c.ID] == nil {
				containers[c.ID] = &container{before: compare.NullID, after: compare.NullID}
			}
			if containers[c.ID].Container = c; snap == e.before {
				containers[c.ID].before = uint64(i)
			} else {
				containers[c.ID].after = uint64(i)
			}
		}
		snap.Datasets = slices.Clone(snap.Datasets)
		for i, d := range snap.Datasets {
			snap.Datasets[i] = new(*d)
			side := &records{Dataset: snap.Datasets[i], snapshot: snap, db: db, index: uint64(len(snap.Containers) + i)}
			if pairs[d.ID] == nil {
				pairs[d.ID] = &pair{DatasetChange: DatasetChange{ArtifactID: d.ID}}
			}
			if pairs[d.ID].Label = d.Label; snap == e.before {
				pairs[d.ID].before = side
			} else {
				pairs[d.ID].after = side
			}
		}
	}
	for i, id := range slices.Sorted(maps.Keys(pairs)) {
		pairs[id].number, e.pairs = i, append(e.pairs, pairs[id])
	}
	for _, id := range slices.Sorted(maps.Keys(containers)) {
		e.containers = append(e.containers, containers[id])
	}
	e.setRules()
	return e
}

func (e *engine) setRules() {
	before, after := e.before.Tables(), e.after.Tables()
	e.rules = compare.NewRules(before.Summarize(e.before.Context), after.Summarize(e.after.Context), before, after)
}

// finish returns the comparison, or releases it if there was an error.
func (e *engine) finish(err error) (*Comparison, error) {
	if err == nil {
		err = e.spool.Flush()
	}
	if errors.Is(err, run.ErrCrowdedKey) {
		err = crowded(err)
	}
	if err != nil {
		return nil, errors.Join(err, e.out.Close())
	}
	for _, snap := range []*store.Snapshot{e.before, e.after} {
		first := map[uint64]uint64{}
		next := uint64(len(snap.Containers) + len(snap.Datasets))
		for _, d := range snap.Datasets {
			first[d.ID], next = next, next+d.Nodes()
		}
		for _, p := range e.pairs {
			for _, side := range []*records{p.before, p.after} {
				if side != nil && side.snapshot == snap {
					side.first = first[side.ID]
				}
			}
		}
	}
	return e.out, nil
}

func (e *engine) diff() error {
	if reason := e.rules.Aligned(); reason != compare.ReasonNone {
		e.out.Status, e.out.Reason = compare.Incomparable, reason
		return nil
	}
	if err := cmp.Or(e.checkColumns(e.pairs), e.project(e.pairs)); err != nil {
		return err
	}
	if err := e.comparePairs(e.pairs, e.containers); err != nil {
		return err
	}
	e.out.Status, e.out.Reason = e.rules.Overall(e.out.flags)
	alone, _ := e.rules.Overall(0)
	e.out.certain = alone == compare.Same
	return nil
}

func (e *engine) keeps(level compare.Level) bool {
	return level == e.only || e.only == compare.Container && level <= e.opts.Resolution
}

func (e *engine) count(level compare.Level, v compare.Verdict) {
	if e.keeps(level) {
		e.out.Counts[v.Status]++
		e.out.flags |= v.Flags
	}
}

// comparePairs judges some datasets and their containers, and arranges for their rows.
func (e *engine) comparePairs(pairs []*pair, containers []*container) error {
	children := map[uint64]compare.Flags{}
	for _, p := range pairs {
		if err := e.comparePair(p); err != nil {
			return err
		}
		e.count(compare.Dataset, p.verdict)
		children[p.either().Parent] |= p.verdict.Flags
		e.out.Datasets = append(e.out.Datasets, p.DatasetChange)
	}
	rule := e.rules.For(compare.NullID, compare.Container)
	for _, c := range containers {
		node := func(index uint64) compare.Node {
			return compare.Node{Present: index != compare.NullID, Parent: compare.NullID}
		}
		c.verdict = rule.Judge(node(c.before), node(c.after), false).Fold(children[c.ID])
		if e.only == compare.Container {
			e.count(compare.Container, c.verdict)
		}
	}
	e.out.rows = func(yield func(Row) bool) error { return e.emit(pairs, containers, yield) }
	return nil
}

// prepare judges a dataset by its own states, and readies it for its records.
func (e *engine) prepare(p *pair) {
	equal := p.before != nil && p.after != nil && p.before.State == p.after.State
	p.verdict = e.rules.For(p.ArtifactID, compare.Dataset).Judge(p.before.node(), p.after.node(), equal)
	p.rule = e.rules.For(p.ArtifactID, compare.Record)
	p.Mismatch, p.Cause = p.rule.Mismatch()
	p.alignColumns()
	p.describe()
}

func (p *pair) describe() {
	p.Status, p.Reason = p.verdict.Status, p.verdict.Reason
	if p.before != nil {
		p.Before = describeDataset(p.before.Dataset, p.before.snapshot.Context.Mode)
	}
	if p.after != nil {
		p.After = describeDataset(p.after.Dataset, p.after.snapshot.Context.Mode)
	}
	if p.before != nil && p.after != nil && p.Schema == nil {
		p.Schema = schemaChange(p.before.Schema, p.after.Schema)
	}
}

func (e *engine) comparePair(p *pair) error {
	e.prepare(p)
	defer p.describe()
	if !p.before.retains(compare.Record) && !p.after.retains(compare.Record) {
		return nil
	}
	if e.opts.Resolution >= compare.Record {
		return e.compareRecords(p, true)
	}
	if counted, err := p.countFromStore(); counted || err != nil || e.opts.Gate.Budget == nil {
		return err
	}
	return e.compareRecords(p, false)
}

// countFromStore counts the records without reading any, if the store knows the counts.
func (p *pair) countFromStore() (bool, error) {
	if !p.clean(false) || p.before.db == nil || p.after.db == nil {
		return false, nil
	}
	step := store.Step{}
	if p.before.Version != p.after.Version {
		// The store counts keys, and a record at another position as changed.
		if p.before.Keys.Repeated+p.after.Keys.Repeated > 0 || p.after.snapshot.Context.Mode == fingerprint.Ordered {
			return false, nil
		}
		var (
			known bool
			err   error
		)
		if step, known, err = p.after.db.Step(&p.after.snapshot.Entry, p.before.Dataset, p.after.Dataset); !known {
			return false, err
		}
	}
	p.rows = Counts{
		compare.Same:    p.after.Keys.Count - step.Added - step.Changed,
		compare.Changed: step.Changed, compare.Added: step.Added, compare.Removed: step.Removed,
	}
	p.Records = new(p.rows)
	return true, nil
}

// compareRecords judges the records of a dataset. Unless they are among the
// comparison's rows, it only counts them.
func (e *engine) compareRecords(p *pair, selected bool) error {
	fold := selected && e.opts.Resolution == compare.Value
	values := len(p.columns) > 0 && selected && e.wantsValues()
	skip := p.clean(values) && (!selected || !e.opts.lists(compare.Same))
	var (
		flags   compare.Flags
		visited uint64
		spooled bool
	)
	p.Records = new(Counts)
	err := p.join(e.scratch, e.series, skip, values, func(before, after *run.Entry) error {
		j := &e.judgement
		if err := p.judge(j, before, after, values, fold); err != nil {
			return err
		}
		p.tally(j, before, after)
		if flags |= j.record.Flags; after != nil {
			visited++
		}
		if !selected || !e.countRecord(j) {
			return nil
		}
		spooled = true
		return e.put(p, before, after)
	})
	if err != nil {
		return err
	}
	if skip {
		same := p.after.Keys.Count - visited
		p.Records[compare.Same] += same
		if selected && e.keeps(compare.Record) {
			e.out.Counts[compare.Same] += same
		}
		if fold {
			e.out.Counts[compare.Same] += same * uint64(len(p.columns))
		}
	}
	p.rankColumns()
	if selected {
		p.verdict = p.verdict.Fold(flags)
	}
	if !spooled {
		return nil
	}
	return cmp.Or(p.before.loadNumbers(), p.after.loadNumbers())
}

func (p *pair) tally(j *judgement, before, after *run.Entry) {
	var rows uint64
	for _, e := range [2]*run.Entry{before, after} {
		if e != nil {
			rows = max(rows, e.Count)
		}
	}
	p.Records[j.record.Status]++
	p.rows[j.record.Status] += rows
	for _, v := range j.values {
		if v.Status == compare.Changed {
			v.changed++
		}
	}
}

func (p *pair) rankColumns() {
	for _, c := range p.columns {
		if c.changed > 0 {
			p.Columns = append(p.Columns, ColumnCount{c.label, c.changed})
		}
	}
	slices.SortStableFunc(p.Columns, func(a, b ColumnCount) int { return cmp.Compare(b.Changed, a.Changed) })
}

// countRecord counts a record and its values, and reports whether any is listed.
func (e *engine) countRecord(j *judgement) bool {
	e.count(compare.Record, j.record)
	listed := e.listsRecord(j)
	for _, v := range j.values {
		e.count(compare.Value, v.Verdict)
		listed = listed || e.listsValue(v)
	}
	return listed
}

func (e *engine) listsRecord(j *judgement) bool {
	if !e.keeps(compare.Record) || !e.opts.lists(j.record.Status) {
		return false
	}
	return len(e.opts.Columns) == 0 || j.record.Status == compare.Same || len(j.values) == 0 ||
		slices.ContainsFunc(j.values, func(v valueVerdict) bool { return v.Status != compare.Same && v.among(e.opts.Columns) })
}

func (e *engine) listsValue(v valueVerdict) bool {
	return e.keeps(compare.Value) && e.opts.lists(v.Status) && (len(e.opts.Columns) == 0 || v.among(e.opts.Columns))
}

func (c *column) among(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name == c.name || sameName(name, c.label) })
}

// checkColumns refuses a filter by a column that no dataset has values of.
func (e *engine) checkColumns(pairs []*pair) error {
	for _, name := range e.opts.Columns {
		var known []string
		found := false
		for _, p := range pairs {
			p.alignColumns()
			for _, c := range p.columns {
				known, found = append(known, c.label), found || c.among([]string{name})
			}
		}
		if len(known) == 0 {
			return invalid("rows cannot be filtered by column, since no values were retained; capture with --keep-values")
		} else if !found {
			return invalid("there is no column %q; there are %s", name, someOf(known))
		}
	}
	return nil
}
