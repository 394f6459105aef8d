package history

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A pair is a dataset on the two sides of a comparison.
type pair struct {
	DatasetChange
	before, after *records
	// number is the pair's place in its engine's list.
	number  int
	verdict compare.Verdict
	rule    compare.Rule // for records and values
	columns []column
	// newNumbers, if set, numbers the records of sides that no store has numbered.
	newNumbers func(n uint64) (first uint64)
	// derived sides are aligned by key alone: their numbers may differ.
	derived bool
}

// A column is a value slot, with the field that has it on each side, or -1.
type column struct {
	slot                  uint16
	label, name           string
	before, after         int
	beforeRank, afterRank uint64
	// place sorts columns as the source has them.
	place   int
	changed uint64
}

func (p *pair) either() *records { return cmp.Or(p.after, p.before) }

// alignColumns pairs the fields of the sides that retained values, by slot.
func (p *pair) alignColumns() {
	bySlot := map[uint16]*column{}
	for _, side := range []*records{p.before, p.after} {
		if !side.retains(compare.Value) {
			continue
		}
		ranked := slices.Sorted(slices.Values(side.Schema.Slots))
		for field, slot := range side.Schema.Slots {
			if bySlot[slot] == nil {
				bySlot[slot] = &column{slot: slot, before: -1, after: -1}
			}
			c, f := bySlot[slot], side.Schema.Fields[field]
			rank, _ := slices.BinarySearch(ranked, slot)
			if c.label, c.name, c.place = f.Label, f.Name, f.Source; side == p.before {
				c.before, c.beforeRank = field, uint64(rank)
			} else {
				c.after, c.afterRank = field, uint64(rank)
			}
		}
	}
	p.columns = p.columns[:0]
	for _, c := range bySlot {
		p.columns = append(p.columns, *c)
	}
	slices.SortFunc(p.columns, func(a, b column) int { return cmp.Compare(a.slot, b.slot) })
}

// clean reports whether a record that is equal on both sides is SAME, and so are
// its values, so that it need not be looked at.
func (p *pair) clean(values bool) bool {
	mismatch, _ := p.rule.Mismatch()
	if mismatch != compare.ReasonNone || !p.before.retains(compare.Record) || !p.after.retains(compare.Record) {
		return false
	}
	ordered := p.after.snapshot.Context.Mode == fingerprint.Ordered
	return p.before.Complete && p.after.Complete &&
		(!ordered || p.before.Keys.Repeated+p.after.Keys.Repeated == 0) &&
		(!values || p.before.retains(compare.Value) == p.after.retains(compare.Value))
}

// aligned reports whether equal keys mean the same record on both sides.
func (p *pair) aligned() bool {
	return p.before.retains(compare.Record) && p.after.retains(compare.Record) &&
		p.before.Schema.KeyID == p.after.Schema.KeyID && p.before.Generation == p.after.Generation
}

// A joiner visits the records of a pair.
type joiner struct {
	*pair
	// skip passes over the records that are equal; cells loads those of the others.
	skip, cells bool
	visit       func(before, after *run.Entry) error
	entries     [2]run.Entry
	together    bool
}

// join visits the records of both sides, with nil for the side that lacks one.
// Those that it skips are SAME.
func (p *pair) join(scratch *run.Scratch, series *store.Series, skip, cells bool, visit func(before, after *run.Entry) error) error {
	j := &joiner{pair: p, skip: skip, cells: cells, visit: visit, together: p.aligned()}
	if skip && p.before.db != nil && p.after.db != nil {
		before, errBefore := p.before.version()
		after, errAfter := p.after.version()
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		return series.Changes(scratch, before, after, cells, j.rows)
	}
	for _, side := range []*records{p.before, p.after} {
		if side != nil && side.sorted != nil {
			side.numbers, side.Keys = new(run.Set), store.Keys{}
		}
	}
	before, errBefore := p.before.walk(scratch, cells)
	after, errAfter := p.after.walk(scratch, cells)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	if skip && p.newNumbers != nil && p.before.sorted != nil && p.after.sorted != nil {
		return run.JoinSkipping(before, after, j.skipped, j.rows)
	}
	return run.Join(before, after, j.rows)
}

func (j *joiner) skipped(keys uint64) {
	first := j.newNumbers(keys)
	for _, side := range [2]*records{j.before, j.after} {
		side.numbers.AddRange(first, keys)
		side.Keys.Count += keys
	}
}

func (j *joiner) rows(before, after run.Row) error {
	was, is := before.Live(), after.Live()
	if was && is && !j.together {
		return cmp.Or(j.rows(before, run.Row{}), j.rows(run.Row{}, after))
	}
	if !was && !is {
		return nil
	}
	var numbers [2]uint64
	if j.newNumbers != nil {
		numbers[0] = j.newNumbers(1)
		numbers[1] = numbers[0]
	}
	rows, sides := [2]run.Row{before, after}, [2]*records{j.before, j.after}
	for i, live := range [2]bool{was, is} {
		if live && j.newNumbers == nil {
			numbers[i] = rows[i].Number()
		}
		if live && sides[i].sorted != nil {
			sides[i].numbers.Add(numbers[i])
			sides[i].Keys.Add(rows[i])
		}
	}
	if was && is && numbers[0] != numbers[1] && !j.derived {
		return errMalformed("a key has two numbers")
	}
	if was && is && j.skip && before.SameState(after) {
		return nil
	}
	var entries [2]*run.Entry
	for i, live := range [2]bool{was, is} {
		if live {
			entries[i] = &j.entries[i]
			if err := rows[i].Load(entries[i], j.cells && sides[i].retains(compare.Value)); err != nil {
				return err
			}
			entries[i].Number = numbers[i]
		}
	}
	return j.visit(entries[0], entries[1])
}
