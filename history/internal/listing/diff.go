package listing

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A lister builds the result for one pairing.
type lister struct {
	pairing *diff.Pairing
	opts    Options
	// only, unless it is Container, is the one level that a drill keeps.
	only compare.Level

	out *Result
	// flags is the OR of those of the rows that were counted. selectedFlags leaves
	// out the rows that one side did not select, and the containers' sums of them.
	flags, selectedFlags compare.Flags
	// upper has the rows of all the containers and datasets that were judged.
	upper []Row
	spool *spool
	// selected, if set, is the finding whose records alone are listed.
	selected     *Selection
	inOneDataset bool
}

func newLister(scratch *run.Scratch, pairing *diff.Pairing, opts Options) *lister {
	return &lister{pairing: pairing, opts: opts, out: newResult(opts.Resolution), spool: newSpool(scratch)}
}

// Diff compares all the datasets of a pairing. The rows last as long as scratch.
func Diff(scratch *run.Scratch, pairing *diff.Pairing, opts Options) (*Result, error) {
	l := newLister(scratch, pairing, opts)
	if reason := pairing.Rules.Aligned(); reason != compare.ReasonNone {
		l.out.Status = compare.Incomparable
		l.out.Reason = reason
		return l.out, nil
	}
	if err := l.checkColumns(pairing.Pairs); err != nil {
		return nil, err
	}
	if err := pairing.Project(pairing.Pairs, opts.Projection); err != nil {
		return nil, err
	}
	if err := l.compareAll(pairing.Pairs, pairing.Containers); err != nil {
		return nil, err
	}
	l.out.Status, l.out.Reason = pairing.Rules.Overall(l.flags)
	withoutRows, _ := pairing.Rules.Overall(0)
	l.weighDoubt(withoutRows)
	return l.out, l.finish()
}

// weighDoubt takes the status that the contexts give when there are no rows.
func (l *lister) weighDoubt(withoutRows compare.Status) {
	for _, snap := range []*store.Snapshot{l.pairing.Before, l.pairing.After} {
		l.out.OwnDoubt = l.out.OwnDoubt || withoutRows != compare.Same && (!snap.Listed || len(snap.Failures) > 0)
	}
	l.out.Doubt = withoutRows != compare.Same || l.selectedFlags&doubtFlags != 0
}

// finish makes the rows readable without the store.
func (l *lister) finish() error {
	l.pairing.IndexRecords()
	if l.out.Availability == compare.Available {
		l.out.Rows = l.rows
	}
	return l.spool.flush()
}

// keeps reports whether rows of a level belong to the comparison.
func (l *lister) keeps(level compare.Level) bool {
	if l.only == compare.Container {
		return level <= l.opts.Resolution
	}
	return level == l.only
}

func (l *lister) count(level compare.Level, v compare.Verdict) {
	if l.keeps(level) {
		l.out.Counts[v.Status]++
		l.flags |= v.Flags
		if level != compare.Container && !unselected(v.Reason, v.Flags) {
			l.selectedFlags |= v.Flags
		}
	}
}

// unselected reports whether a row is on one side only because the other did not select it.
func unselected(reason compare.Reason, flags compare.Flags) bool {
	return reason == compare.ReasonScopeMismatch && (!flags.Has(compare.BeforePresent) || !flags.Has(compare.AfterPresent))
}

// compareAll judges some datasets, and then their containers.
func (l *lister) compareAll(pairs []*diff.Pair, containers []*diff.Container) error {
	children := map[uint64]compare.Flags{}
	for _, p := range pairs {
		t := newTally(p)
		if err := l.comparePair(t); err != nil {
			return errkind.BlameCrowdedKey(err)
		}
		l.count(compare.Dataset, t.verdict)
		children[p.Either().Parent] |= t.verdict.Flags
		l.out.Datasets = append(l.out.Datasets, t.dataset())
		l.upper = append(l.upper, datasetRow(p, t.verdict))
	}
	for _, c := range containers {
		verdict := l.pairing.Judge(c, children[c.ID])
		l.count(compare.Container, verdict)
		l.upper = append(l.upper, containerRow(c, verdict))
	}
	slices.SortFunc(l.upper, func(a, b Row) int { return cmp.Compare(a.ArtifactID, b.ArtifactID) })
	return nil
}

func (l *lister) comparePair(t *tally) error {
	if err := l.explain(t); err != nil {
		return err
	}
	switch {
	case !t.pair.HasRecords():
		return nil
	case l.opts.Resolution >= compare.Record:
		return l.listRecords(t)
	}
	level := l.opts.counts(t.pair.Label)
	// In ordered mode a record that moved is in doubt, and to count it would change the outcome.
	if l.opts.Learns != nil && l.opts.Learns(t.pair.Label) && l.pairing.After.Context.Mode != fingerprint.Ordered {
		level = max(level, compare.Record)
	}
	known, err := t.countFromStore()
	switch {
	case err != nil, level == compare.Dataset:
		return err
	case known && (level == compare.Record || t.records[compare.Changed] == 0):
		return nil
	}
	_, err = t.countChanges(diff.Want{Values: level == compare.Value}, nil)
	return err
}

// listRecords makes a dataset's records and values rows of the comparison.
func (l *lister) listRecords(t *tally) error {
	values := l.opts.wantsValues() || l.opts.counts(t.pair.Label) == compare.Value
	want := diff.Want{Same: l.opts.lists(compare.Same), Values: values, Fold: l.opts.Resolution == compare.Value}
	var flags compare.Flags
	skipped, err := t.countChanges(want, func(c *diff.Change) error {
		flags |= c.Flags
		return l.list(t.pair, c)
	})
	if err != nil {
		return err
	}
	if l.keeps(compare.Record) {
		l.out.Counts[compare.Same] += skipped
	}
	if want.Fold {
		l.out.Counts[compare.Same] += skipped * uint64(len(t.pair.Columns))
	}
	t.verdict = t.verdict.Fold(flags)
	return nil
}

// list counts a record and its values, and spools those that are to be listed.
func (l *lister) list(p *diff.Pair, c *diff.Change) error {
	l.count(compare.Record, c.Verdict)
	selected, err := l.selected.Has(c)
	if err != nil {
		return err
	}
	listed := selected && l.listsRecord(c)
	l.spool.start(listed)
	for i := range c.Values {
		v := &c.Values[i]
		l.count(compare.Value, v.Verdict)
		if selected && l.listsValue(v) || listed && l.opts.Detail {
			l.spool.addValue(c, v)
		}
	}
	return l.spool.put(p, c)
}

func (l *lister) listsRecord(c *diff.Change) bool {
	if !l.keeps(compare.Record) || !l.opts.lists(c.Status) {
		return false
	}
	if len(l.opts.Columns) == 0 || c.Status == compare.Same || len(c.Values) == 0 {
		return true
	}
	return slices.ContainsFunc(c.Values, func(v diff.ValueVerdict) bool {
		return v.Status != compare.Same && slices.ContainsFunc(l.opts.Columns, v.Called)
	})
}

func (l *lister) listsValue(v *diff.ValueVerdict) bool {
	if !l.keeps(compare.Value) || !l.opts.lists(v.Status) || !l.selected.HasColumn(v.Column) {
		return false
	}
	return len(l.opts.Columns) == 0 || slices.ContainsFunc(l.opts.Columns, v.Called)
}

// checkColumns refuses a filter by a column that no dataset has values of.
func (l *lister) checkColumns(pairs []*diff.Pair) error {
	for _, name := range l.opts.Columns {
		var known []string
		found := false
		for _, p := range pairs {
			for _, c := range p.Columns {
				known = append(known, c.Label)
				found = found || c.Called(name)
			}
		}
		if len(known) == 0 {
			return errkind.Invalid("rows cannot be filtered by column, since no values were retained; capture with --keep-values")
		}
		if !found {
			return errkind.Invalid("there is no column %q; there are %s", name, words.List(known))
		}
	}
	return nil
}
