package listing

import (
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/explain"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store/run"
)

// One sums up a single dataset of a pairing, and lists nothing.
func One(scratch *run.Scratch, pairing *diff.Pairing, name resolve.Name, opts Options) (*Result, error) {
	opts.Resolution = compare.Dataset
	l := newLister(scratch, pairing, opts)
	if reason := pairing.Rules.Aligned(); reason != compare.ReasonNone {
		l.out.Status = compare.Incomparable
		l.out.Reason = reason
		return l.out, nil
	}
	t, err := l.locate(Artifact{Name: name})
	if err != nil {
		return nil, errkind.BlameCrowdedKey(err)
	}
	pairs, _ := l.covered(t)
	var labels []string
	for _, p := range pairs {
		labels = append(labels, p.Label)
	}
	switch {
	case !t.found:
		return nil, errkind.NotFound("neither snapshot has a dataset %q; they have %s", name.Text, words.List(labels))
	case t.level > compare.Dataset:
		return nil, errkind.Invalid("%s is a %s; name a dataset", name.Text, t.level)
	case len(pairs) != 1:
		return nil, errkind.Invalid("%s is a container; name one of its datasets: %s", name.Text, words.List(labels))
	}
	if err := l.compareAll(pairs, nil); err != nil {
		return nil, err
	}
	row := l.upper[0]
	l.out.Artifact = &row
	l.out.ArtifactID = row.ArtifactID
	l.out.Status = row.Status
	l.out.Reason = row.Reason
	return l.out, nil
}

// explain finds the findings of a dataset, if they are wanted and it can have any.
func (l *lister) explain(t *tally) (err error) {
	if l.opts.Explain != nil && findings.Possible(t.pair) {
		t.findings, err = l.opts.Explain(t.pair)
	}
	if err != nil || l.opts.Finding == 0 {
		return err
	}
	if len(l.pairing.Pairs) > 1 && !l.inOneDataset {
		return errkind.Invalid("a finding belongs to one dataset; name it")
	}
	l.selected, err = Select(t.pair, t.findings, l.opts.Finding)
	return err
}

// A Selection is the one finding whose records are wanted.
type Selection struct {
	set     *findings.Set
	finding *explain.Finding
	columns []string
}

// Select returns the nth finding of a pair, from 1. The set is nil if there can be none.
func Select(p *diff.Pair, set *findings.Set, n int) (*Selection, error) {
	switch {
	case set == nil:
		return nil, errkind.Invalid("the records of %s cannot be compared, so it has no findings; pwhist explain says why", p.Label)
	case n < 1 || n > len(set.Findings):
		return nil, errkind.Invalid("there is no finding %d: %s has %d", n, p.Label, len(set.Findings))
	}
	f := set.Findings[n-1]
	s := &Selection{set: set, finding: f}
	if f.Kind == explain.Changed {
		s.columns = set.ColumnsOf(f)
	}
	return s, nil
}

// Has reports whether a change, judged with its values, is one of the finding's.
// A nil selection has all.
func (s *Selection) Has(c *diff.Change) (bool, error) {
	if s == nil {
		return true, nil
	}
	return s.set.Accounts(s.finding, c)
}

// HasColumn reports whether the finding is about a column's values. One about
// whole rows is about all.
func (s *Selection) HasColumn(c *diff.Column) bool {
	return s == nil || s.columns == nil || slices.Contains(s.columns, c.Shown)
}
