package history

import (
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/run"
)

// A judgement is the verdict on a record and on each of its values.
type judgement struct {
	record        compare.Verdict
	values        []valueVerdict
	before, after cells
}

type valueVerdict struct {
	*column
	compare.Verdict
}

func sameState(a, b *run.Entry) bool {
	return a != nil && b != nil && a.Sum == b.Sum && a.Count == b.Count && a.Position == b.Position
}

// judge applies the row rule to a record, and to its values if asked. They have
// a say in the record's verdict only if fold is set.
func (p *pair) judge(j *judgement, before, after *run.Entry, values, fold bool) error {
	equal := sameState(before, after)
	j.record = p.rule.Judge(p.before.entryNode(before, compare.Record), p.after.entryNode(after, compare.Record), equal)
	if j.values = j.values[:0]; !values {
		return nil
	}
	if !p.before.retains(compare.Value) {
		before = nil
	}
	if !p.after.retains(compare.Value) {
		after = nil
	}
	var err error
	if before != nil {
		err = j.before.read(p.before, before)
	}
	if after != nil && err == nil {
		err = j.after.read(p.after, after)
	}
	var flags compare.Flags
	was, is := p.before.entryNode(before, compare.Value), p.after.entryNode(after, compare.Value)
	for i := 0; i < len(p.columns) && err == nil; i++ {
		c, b, a, same := &p.columns[i], was, is, equal
		if c.before < 0 {
			b = compare.Node{}
		}
		if c.after < 0 {
			a = compare.Node{}
		}
		if b.Present && a.Present && !equal {
			same, err = sameValues(&j.before, c.before, &j.after, c.after)
		}
		if b.Present || a.Present {
			v := p.rule.Judge(b, a, same)
			j.values, flags = append(j.values, valueVerdict{c, v}), flags|v.Flags
		}
	}
	if fold {
		j.record = j.record.Fold(flags)
	}
	return err
}
