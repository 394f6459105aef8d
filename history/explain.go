package history

import (
	"cmp"
	"context"
	"errors"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/history/internal/listing"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// ExplainOptions say how the two sides of an explanation are lined up.
type ExplainOptions struct {
	Projection Projection
}

// An Explanation says what the changed records of one dataset had in common,
// and what happened to them.
type Explanation struct {
	Dataset string
	// Key names the key's columns, or is {"*"} for the whole row. Columns names all.
	Key, Columns []string
	// KeptValues is false if a side lacks them. Findings then name only columns
	// and ranges of keys.
	KeptValues bool
	// Records counts the records that are not SAME.
	Records Counts

	// Findings has the most telling first. Their numbers count from 1, and are
	// the same for the same snapshots, projection and history.
	Findings []Finding
	// Remainders has the changes that fit no pattern, by kind and column.
	Remainders []Finding
	// Unexplained counts the changed, added and removed records that are in no finding.
	Unexplained uint64
}

// Explained is the answer of [Store.Explain].
type Explained struct {
	// Explanation has only the dataset's name if its records cannot be compared.
	Explanation
	Before, After Snapshot
	// Status and Reason are the dataset's.
	Status compare.Status
	Reason compare.Reason
	// Answered is false if the snapshots cannot tell of every record whether it
	// changed. Any findings are then of those for which they can, and
	// [Explained.Advice] says what is missing.
	Answered bool

	comparison *Comparison
	projection diff.Projection
}

// Explain describes how a dataset changed between two snapshots, by default the
// last two. Detail that they do not hold is no error: see [Explained.Answered].
func (s *Store) Explain(ctx context.Context, dataset string, between Between, opts ExplainOptions) (e *Explained, err error) {
	name, err := resolve.Parse(dataset)
	if err := cmp.Or(err, between.validate()); err != nil {
		return nil, err
	}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		before, after, err := between.find(db, catalog.FitOf(db, name))
		if err != nil {
			return err
		}
		e, err = s.explainEntries(ctx, db, before, after, name, opts)
		return err
	})
	return e, err
}

// explainEntries is Explain for a store that is open.
func (s *Store) explainEntries(ctx context.Context, db *store.Store, from, to store.Entry, name resolve.Name, opts ExplainOptions) (e *Explained, err error) {
	before, errBefore := db.Load(from)
	after, errAfter := db.Load(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	if before.Import != nil || after.Import != nil {
		return nil, errkind.Invalid("an imported snapshot has no rows to explain; pwhist diff compares it")
	}
	scratch := s.opts.scratch(ctx, spoolShare)
	defer func() { err = errors.Join(err, scratch.Close()) }()
	list := listing.Options{Projection: diff.Projection(opts.Projection), Explain: s.explainer(ctx, db, to)}
	result, err := listing.One(scratch, diff.Stored(scratch, db, before, after), name, list)
	if err != nil {
		return nil, err
	}
	c := newComparison(result, &before.Manifest, &after.Manifest, nil)
	e = &Explained{Before: c.Before, After: c.After, Status: c.Status, Reason: c.Reason, comparison: c, projection: list.Projection}
	e.Dataset = name.Text
	if len(c.Datasets) == 1 {
		e.Dataset = c.Datasets[0].Label
	}
	e.Answered = c.Status == compare.Same
	if len(c.Explanations) == 1 {
		e.Explanation = c.Explanations[0]
		e.Answered = diff.IsChange(c.Status) && e.Records.Total() == e.Records.Changes() && c.Datasets[0].readInFull() || e.Answered
	}
	return e, nil
}

func (d *DatasetChange) readInFull() bool {
	return (d.Before == nil || d.Before.Complete) && (d.After == nil || d.After.Complete)
}

// explainShare is the percentage of the memory budget that a sample may take.
const explainShare = 25

// An explainer finds the findings of a pair for which that is [findings.Possible].
type explainer = func(*diff.Pair) (*findings.Set, error)

// explainer returns one for the stored pairs of a snapshot, whose store must stay open.
// Whoever numbers findings uses it, so that all agree.
func (s *Store) explainer(ctx context.Context, db *store.Store, to store.Entry) explainer {
	return func(p *diff.Pair) (*findings.Set, error) {
		var past *findings.Past
		err := s.withScratch(ctx, func(scratch *run.Scratch) (err error) {
			if p.Verdict.Status != compare.Same {
				past, err = findings.PastOf(ctx, db, scratch, p.Baseline().Entry, to, p.Label)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		return findings.Find(ctx, p, s.opts.sampleMemory(), past)
	}
}

// explainer returns one that knows no history.
func (o *Options) explainer(ctx context.Context) explainer {
	return func(p *diff.Pair) (*findings.Set, error) { return findings.Find(ctx, p, o.sampleMemory(), nil) }
}

func (o *Options) sampleMemory() int {
	return int(cmp.Or(max(o.Memory, 0), DefaultMemory) / 100 * explainShare)
}

// mostExplainedFailures limits the datasets that a failed gate explains, since each is read in full.
const mostExplainedFailures = 10

// explainFailures adds the explanations of the datasets that failed a gate. The
// outcome stands without them, so an error is only logged.
func (c *Comparison) explainFailures(ctx context.Context, resources *Options, pairing *diff.Pairing, explain explainer) {
	if c.Judgement == nil || pairing == nil || c.Explanations != nil {
		return
	}
	for _, p := range pairing.Pairs {
		outcome := c.Judgement.Of(p.Label)
		edited := p.Before != nil && p.After != nil && p.Verdict.Status != compare.Same
		if outcome == nil || outcome.Outcome != Fail || !edited || !findings.Possible(p) || len(c.Explanations) == mostExplainedFailures {
			continue
		}
		set, err := explain(p)
		if err != nil {
			resources.logger().WarnContext(ctx, "the changes could not be explained", "dataset", p.Label, "error", err)
			continue
		}
		c.Explanations = append(c.Explanations, newExplanation(p.Label, set))
	}
}

func newExplanation(dataset string, set *findings.Set) Explanation {
	e := Explanation{
		Dataset: dataset, Key: schema.KeyLabels(set.Schema), KeptValues: set.Values, Records: set.Records,
		Findings: newFindings(set, set.Findings), Remainders: newFindings(set, set.Remainders), Unexplained: set.Unexplained,
	}
	for _, c := range set.Columns {
		e.Columns = append(e.Columns, c.Name)
	}
	return e
}
