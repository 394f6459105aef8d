package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/ingest"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Compare reads two requests' sources and compares them, by default at value
// resolution, and leaves nothing behind. Artifact IDs mean nothing outside the result.
//
// If each request has one source, their names do not matter. If each has one
// dataset, they are paired under one key: the first that either gives, else the
// whole row.
func Compare(ctx context.Context, before, after Request, opts CompareOptions, resources Options) (*Comparison, error) {
	opts.Resolution = cmp.Or(opts.Resolution, compare.Value)
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if len(before.Sources) == 1 && len(after.Sources) == 1 {
		before.renameSource(after.Sources[0].Name)
	}
	before.ID, after.ID = cmp.Or(before.ID, "old"), cmp.Or(after.ID, "new")
	scratch := resources.scratch(ctx, compareShare)
	defer func() { _ = scratch.Close() }() // the rows of the result are spooled elsewhere
	plans, found, err := readBoth(ctx, &resources, scratch, [2]*Request{&before, &after}, &opts)
	if err != nil {
		return nil, err
	}
	if err := countBoth(plans, found); err != nil {
		return nil, err
	}
	next, ids := uint64(0), map[string]uint64{}
	newNumbers := func(n uint64) uint64 { next += n; return next - n + 1 }
	var snaps [2]*store.Snapshot
	for i := range snaps {
		plans[i].Namespace, plans[i].Scope = plans[1].Namespace, plans[1].Scope
		snaps[i] = plans[i].snapshot(found[i])
		found[i].place(snaps[i], func(level compare.Level, label string) uint64 {
			if key := level.String() + label; ids[key] == 0 {
				ids[key] = newNumbers(1) << store.SlotBits
			}
			return ids[level.String()+label]
		}, func(string) bool { return false })
		snaps[i].FirstObservation = uint64(i)<<56 + 1
		snaps[i].Summarize()
	}
	e := newEngine(ctx, &resources, nil, snaps[0], snaps[1], opts)
	e.attach(found, newNumbers)
	c, err := e.finish(e.diff())
	if err == nil {
		opts.Gate.judge(c)
	}
	return c, err
}

// renameSource gives a request's only source another name, which its rules follow.
func (q *Request) renameSource(name string) {
	old := q.Sources[0].Name
	q.Sources, q.Datasets = []Source{{Name: name, Source: q.Sources[0].Source}}, slices.Clone(q.Datasets)
	for i, d := range q.Datasets {
		if rest, ok := strings.CutPrefix(d.Match, old); ok && (rest == "" || rest[0] == '/') {
			q.Datasets[i].Match = name + rest
		}
	}
}

// countBoth looks for repeated keys where they matter. A dataset that was read in
// part may lack some rows of a key that repeats on the other side.
func countBoth(plans [2]*plan, found [2]*reading) error {
	for i, r := range found {
		if err := r.countKeys(plans[i].Mode); err != nil {
			return err
		}
	}
	for i, r := range found {
		for _, t := range r.Tables {
			if t.Complete || t.rows == nil {
				continue
			}
			others := found[1-i].Tables
			if n := slices.IndexFunc(others, func(o *table) bool { return o.Label == t.Label && o.rows != nil }); n >= 0 {
				if err := others[n].countKeys(); err != nil {
					return err
				}
				t.RecordsInPart = t.RecordsInPart || others[n].Keys.Repeated > 0
			}
		}
	}
	return nil
}

// attach gives the pairs the rows that were read for them.
func (e *engine) attach(found [2]*reading, newNumbers func(uint64) uint64) {
	for i, r := range found {
		rows := map[uint64]*run.Sorter{}
		for _, t := range r.Tables {
			rows[t.ID] = t.rows
		}
		for _, p := range e.pairs {
			if side := [2]*records{p.before, p.after}[i]; side != nil {
				side.sorted, p.newNumbers = rows[side.ID], newNumbers
			}
		}
	}
	for _, p := range e.pairs {
		var schemas []*store.Schema
		for _, side := range []*records{p.before, p.after} {
			if side.retains(compare.Value) {
				schemas = append(schemas, side.Schema)
			}
		}
		assignSlots(schemas...)
	}
}

func readBoth(ctx context.Context, resources *Options, scratch *run.Scratch, requests [2]*Request, opts *CompareOptions) (plans [2]*plan, found [2]*reading, err error) {
	backend, err := accel.Open(resources.Accel)
	if err != nil {
		return plans, found, err
	}
	defer func() { err = errors.Join(err, backend.Close()) }()
	pool, err := ingest.NewPool(backend)
	if err != nil {
		return plans, found, err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	var readers [2]*reader
	for i, q := range requests {
		if plans[i], err = q.plan(); err != nil {
			return plans, found, err
		}
		readers[i] = &reader{ctx: ctx, opts: resources, pool: pool, scratch: scratch, request: q, paired: true}
		defer readers[i].close()
		if err := readers[i].discover(); err != nil {
			return plans, found, err
		}
		if len(readers[i].found.Unreached) > 0 {
			return plans, found, &marked{ErrUnreadable, errors.Join(readers[i].refusals...)}
		}
		for _, t := range readers[i].pending {
			t.rules.Resolution, t.rules.KeepValues = opts.Resolution, false
			if opts.Resolution == compare.Value || opts.Detail || opts.Projection.asked() || len(opts.Columns) > 0 {
				t.rules.Resolution, t.rules.KeepValues = 0, true
			} else if opts.Gate.Budget != nil {
				t.rules.Resolution = compare.Record
			}
		}
	}
	// Of an incomplete list, the only dataset found need not be the only one.
	if len(readers[0].pending) == 1 && len(readers[1].pending) == 1 && readers[0].found.Listed && readers[1].found.Listed {
		pairUp(readers)
	}
	for i, r := range readers {
		r.wholeRow = !r.request.Ordered
		if err := r.readAll(); err != nil {
			return plans, found, err
		}
		found[i] = &r.found
	}
	var both usage
	both.add(&found[0].Usage)
	both.add(&found[1].Usage)
	both.Keyless = "" // records were asked for by default, not by the user
	return plans, found, both.check(found[0].Listed && found[1].Listed)
}

// pairUp gives the only datasets of two sides one name and one key.
func pairUp(readers [2]*reader) {
	var key []string
	name := readers[1].pending[0].Label
	for _, r := range slices.Backward(readers[:]) {
		t := r.pending[0]
		t.Label, t.Container, r.found.Containers = name, "", nil
		if len(key) == 0 {
			key = t.rules.Key
		}
	}
	for _, r := range readers {
		if t := r.pending[0]; len(key) == 0 {
			if r.open(t); t.reader != nil {
				key = t.reader.Header().Key
				// The other side knows the key by the names that it has after renaming.
				key = renamed(key, t.rules.Rename)
			}
		}
	}
	for _, r := range readers {
		if t := r.pending[0]; len(t.rules.Key) == 0 {
			t.rules.Key = key
		}
	}
}

func renamed(names []string, rename map[string]string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = cmp.Or(rename[name], name)
	}
	return names
}
