package store

import (
	"errors"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
)

// counters are what gives records and runs their numbers.
type counters struct{ numbers, objects uint64 }

func (c counters) plus(more counters) counters {
	return counters{c.numbers + more.numbers, c.objects + more.objects}
}

func (p *Publication) counters() counters {
	return counters{p.namespace.NextNumber, p.ledger.NextObject}
}

// A trial is the publication of one dataset, on copies of all that it changes. What
// it stages stays in memory.
type trial struct {
	*Publication
	dataset *Dataset
	start   counters
}

func (p *Publication) newTrial(d *Dataset, start counters) *trial {
	key := registryKey(compare.Dataset, d.Label)
	own := *d
	own.Schema = new(*d.Schema)
	own.Notes = slices.Clip(d.Notes)
	return &trial{dataset: &own, start: start, Publication: &Publication{
		stager:    stager{store: p.store, scope: p.scope, unbounded: true},
		ledger:    &ledger{NextObject: start.objects},
		namespace: &namespace{NextNumber: start.numbers},
		registry:  registry{key: p.registry[key].clone()},
	}}
}

func (a *artifact) clone() *artifact {
	own := *a
	own.Lineages = slices.Clone(a.Lineages)
	for i, l := range own.Lineages {
		own.Lineages[i] = new(*l)
		own.Lineages[i].Retired = slices.Clip(l.Retired)
		own.Lineages[i].Slots = maps.Clone(l.Slots)
	}
	return &own
}

func (t *trial) merge(scratch *run.Scratch, r NewRecords) error {
	return t.Records(scratch, t.dataset, r.Context, r.Rows)
}

func (t *trial) taken() counters {
	now := t.counters()
	return counters{now.numbers - t.start.numbers, now.objects - t.start.objects}
}

// rehearse merges a dataset without writing its runs. It returns nil if that fails,
// or if its last version is too large to be read beside others.
func (p *Publication) rehearse(scratch *run.Scratch, r NewRecords) *trial {
	t := p.newTrial(r.Dataset, p.counters())
	t.rehearsal = new(rehearsal)
	head := t.artifact(compare.Dataset, r.Dataset.Label).lineage(r.Dataset.Schema.KeyID).Head
	last, err := p.store.version(p.scope.place(), head)
	if err != nil || !last.isSmall() || t.merge(scratch, r) != nil {
		return nil
	}
	return t
}

func (v *Version) isSmall() bool {
	runs, _ := runsOf(v.chain(), false)
	var entries uint64
	for _, r := range runs {
		entries += r.Entries
	}
	return entries <= smallEntries && run.Budget(mergeBytes).CheckEntries(runs) == nil
}

// adopt takes over what a trial has done with a copy of d.
func (p *Publication) adopt(t *trial, d *Dataset) error {
	schema := d.Schema
	*schema = *t.dataset.Schema
	*d = *t.dataset
	d.Schema = schema
	maps.Copy(p.registry, t.registry)
	p.garbage = append(p.garbage, t.garbage...)
	taken := t.taken()
	p.namespace.NextNumber += taken.numbers
	p.ledger.NextObject += taken.objects
	p.batch = append(p.batch, t.batch...)
	p.size += t.size
	if p.size < stageBytes {
		return p.store.ctx.Err()
	}
	return p.flush()
}

// A rehearsal stands in for the writers of runs. New rows are known to be few, so it
// counts only the keys of those that are gone.
type rehearsal struct{ bytes int }

var errNotSmall = errors.New("too many keys are gone for a dataset to be merged beside others")

func (r *rehearsal) Gone(key []byte, _ uint64) error {
	r.bytes += len(key)
	if r.bytes > smallBytes {
		return errNotSmall
	}
	return nil
}

func (*rehearsal) Copy(run.Row, uint64) error        { return nil }
func (*rehearsal) Renumber(*run.Block, uint64) error { return nil }
func (*rehearsal) Close() (run.Index, error)         { return run.Index{}, nil }
func (*rehearsal) Abandon()                          {}
