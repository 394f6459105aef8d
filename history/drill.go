package history

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
)

// A target is the artifact of a drill, as far as it was found.
type target struct {
	level     compare.Level
	container *container
	pair      *pair
	// before and after are the entries of a record.
	before, after *run.Entry
	found         bool
}

func (e *engine) finishDrill(artifact *Artifact) (*Comparison, error) {
	t, err := e.locate(artifact)
	if err == nil {
		err = e.drill(t)
	}
	c, err := e.finish(err)
	if err != nil || !t.found {
		return c, err
	}
	// The artifact's own row is known even where its parts are not.
	switch t.level {
	case compare.Container:
		c.Artifact = new(t.container.row())
	case compare.Dataset:
		c.Artifact = new(t.pair.row())
	case compare.Record:
		row, err := t.pair.recordRow(&e.judgement, t.before, t.after)
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		c.Artifact = &row
	}
	return c, nil
}

// drill takes the steps of a drill-down in the order that [compare.DrillRule] gives.
func (e *engine) drill(t *target) error {
	e.opts.Resolution = cmp.Or(e.opts.Resolution, min(t.level+1, compare.Value))
	e.only, e.out.Resolution = e.opts.Resolution, e.opts.Resolution
	dataset := uint64(compare.NullID)
	if t.pair != nil {
		dataset = t.pair.ArtifactID
	}
	rule := e.rules.Drill(dataset, e.opts.Resolution)
	reason := rule.Unavailable()
	if reason == compare.ReasonNone && !t.found {
		reason = compare.ReasonSelectionUnavailable
	}
	if reason != compare.ReasonNone {
		return e.unavailable(t, reason)
	}
	if err := rule.CheckLevel(t.level); err != nil {
		return invalid("%w", err)
	}
	own, err := e.descend(t)
	if err != nil {
		return err
	}
	if reason := rule.UnavailableIfEmpty(); reason != compare.ReasonNone && e.out.Counts.Total() == 0 {
		e.out.setUnavailable(reason)
	} else {
		e.out.Status, e.out.Reason = rule.Overall(e.out.flags, own)
		alone, _ := rule.Overall(0, compare.Verdict{})
		e.out.certain = alone == compare.Same
	}
	return nil
}

func (c *Comparison) setUnavailable(reason compare.Reason) {
	c.Availability, c.Status, c.Reason, c.rows, c.Counts = compare.Unavailable, compare.Unknown, reason, nil, Counts{}
}

// unavailable still sums up the datasets, which is what explains it.
func (e *engine) unavailable(t *target, reason compare.Reason) error {
	defer e.out.setUnavailable(reason)
	if e.rules.Aligned() != compare.ReasonNone {
		t.found = false
		return nil
	}
	pairs, containers := e.beneath(t)
	e.opts.Resolution, e.opts.Gate = compare.Dataset, Gate{}
	if err := e.comparePairs(pairs, containers); err != nil || !t.found || t.level != compare.Record {
		return err
	}
	return cmp.Or(t.pair.judge(&e.judgement, t.before, t.after, false, false), t.pair.before.loadNumbers(), t.pair.after.loadNumbers())
}

// beneath returns the datasets that a drill covers: all, if it has no target.
func (e *engine) beneath(t *target) ([]*pair, []*container) {
	switch {
	case t.pair != nil:
		return []*pair{t.pair}, nil
	case t.container == nil:
		return e.pairs, nil
	}
	pairs := slices.DeleteFunc(slices.Clone(e.pairs), func(p *pair) bool { return p.either().Parent != t.container.ID })
	return pairs, []*container{t.container}
}

// descend compares what is in the target, and returns the target's own verdict.
func (e *engine) descend(t *target) (compare.Verdict, error) {
	pairs, containers := e.beneath(t)
	if err := e.checkColumns(pairs); err != nil {
		return compare.Verdict{}, err
	}
	if t.level != compare.Record {
		err := e.comparePairs(pairs, containers)
		if t.container != nil {
			return t.container.verdict, err
		}
		return t.pair.verdict, err
	}
	p, j := t.pair, &e.judgement
	e.prepare(p)
	p.Records = new(Counts)
	if err := p.judge(j, t.before, t.after, true, true); err != nil {
		return j.record, err
	}
	p.tally(j, t.before, t.after)
	p.rankColumns()
	e.countRecord(j)
	e.out.Datasets = []DatasetChange{p.DatasetChange}
	e.out.rows = func(yield func(Row) bool) error { return e.emit(nil, nil, yield) }
	return j.record, cmp.Or(e.put(p, t.before, t.after), p.before.loadNumbers(), p.after.loadNumbers())
}
