package repair

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/explain"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// narrowToFinding leaves the patch only the rows and columns of one finding.
func (p *Patch) narrowToFinding() error {
	set, err := p.Explain(p.later.Entry, p.Plan.Pair)
	if err != nil {
		return err
	}
	if p.Finding > len(set.Findings) {
		explain := advice.Command{"pwhist", "explain", p.Dataset, p.earlier.ID, p.later.ID}
		return errkind.Invalid("there is no finding %d: %s has %s", p.Finding, explain, words.Count(len(set.Findings), "finding"))
	}
	f := set.Findings[p.Finding-1]
	// Other snapshots give the number to another finding, so say which this is.
	p.adviser().Note(advice.CauseFinding, fmt.Sprintf("finding %d is: %s", p.Finding, p.Describe(set, f)))
	p.Plan.Select = func(c *diff.Change) (bool, error) { return set.Accounts(f, c) }
	p.Plan.OnlyRepeats = f.Kind == explain.Repeated
	if f.Kind != explain.Changed {
		return nil
	}
	own := set.ColumnsOf(f)
	for _, name := range p.Plan.Columns {
		if !slices.ContainsFunc(own, func(column string) bool { return schema.SameName(column, name) }) {
			return errkind.Invalid("finding %d is not about the column %q", p.Finding, name)
		}
	}
	if len(p.Plan.Columns) == 0 {
		p.Plan.Columns = own
	}
	if !p.Plan.Backward {
		return nil
	}
	return p.noteAddedRows(set, f)
}

// noteAddedRows points out the rows in a finding's segment that have come since the
// earlier snapshot. They may have the same fault, and have no old value.
func (p *Patch) noteAddedRows(set *findings.Set, f *explain.Finding) error {
	pair, err := p.pairWithNewest()
	if err != nil {
		return err
	}
	const most = 10
	var (
		rows uint64
		keys []string
	)
	for c, err := range diff.Changes(pair, diff.Want{Values: true}) {
		if err != nil {
			return err
		}
		if c.Status != compare.Added {
			continue
		}
		inSegment, err := set.InSegment(f, c)
		if err != nil {
			return err
		}
		if !inSegment {
			continue
		}
		rows += c.After.Rows()
		if key, err := c.Key(); err == nil && len(keys) < most {
			keys = append(keys, schema.KeyText(key))
		}
	}
	if rows > 0 {
		text := fmt.Sprintf("between %s and %s the finding's segment gained %s with no old value to go back to, so check them for the same fault; the first keys: %s",
			p.earlier.ID, pair.After.Snapshot.ID, words.Count(rows, "row"), words.List(keys))
		p.adviser().Note(advice.CauseAddedSince, text)
	}
	return nil
}

// pairWithNewest pairs the earlier side with the newest complete snapshot of its
// scope, if that is later than the patch's own and has the same kind of rows.
func (p *Patch) pairWithNewest() (*diff.Pair, error) {
	all, err := p.DB.Entries()
	if err != nil {
		return nil, err
	}
	all = all[slices.IndexFunc(all, func(e store.Entry) bool { return e.ID == p.later.ID })+1:]
	all = slices.DeleteFunc(slices.Clone(all), func(e store.Entry) bool { return catalog.ScopeOf(e) != catalog.ScopeOf(p.later.Entry) || !e.Complete })
	if len(all) == 0 {
		return p.Plan.Pair, nil
	}
	newest, err := p.DB.Load(all[len(all)-1])
	if err != nil {
		return nil, err
	}
	for _, pair := range diff.Stored(p.Scratch, p.DB, p.earlier, newest).Pairs {
		if pair.ID == p.Plan.Pair.ID && pair.After != nil && pair.After.Values && findings.Possible(pair) {
			return pair, nil
		}
	}
	return p.Plan.Pair, nil
}
