package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/explain"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/history/internal/patch"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Patch decides what a script may do, while its store is open. It pairs the
// snapshots in the order of history, as an explanation does.
type Patch struct {
	DB      *store.Store
	Scratch *run.Scratch
	// Plan starts with the caller's options, of which Table and Finding are the rest.
	Plan    patch.Plan
	Table   string
	Finding int
	// Explain finds the findings of a pair that ends at a snapshot.
	Explain func(to store.Entry, pair *diff.Pair) (*findings.Set, error)
	// Describe puts one of them in words.
	Describe func(*findings.Set, *explain.Finding) string

	// Build sets these. If there is a Reason, there is no Script.
	Dataset  string
	From, To *store.Manifest
	Reason   compare.Reason
	Script   *patch.Script
	Advice   advice.Advice

	earlier, later *store.Snapshot
	// sides are those that have the dataset.
	sides []keptSide
}

func (p *Patch) adviser() advise.Adviser { return advise.Adviser{Advice: &p.Advice}.About(p.Dataset) }

// Build writes the script that turns a dataset in one snapshot into that in another.
func (p *Patch) Build(name resolve.Name, from, to store.Entry) (err error) {
	if err := p.load(from, to); err != nil {
		return err
	}
	if err := p.pair(name); err != nil || p.Reason != compare.ReasonNone {
		return err
	}
	if err := p.settleDialect(); err != nil {
		return err
	}
	p.Plan.Table, err = p.tableName()
	if err != nil {
		return err
	}
	if p.Finding > 0 {
		if err := p.narrowToFinding(); err != nil {
			return err
		}
	}
	p.Script, err = patch.Build(p.Scratch, p.Plan)
	if err != nil {
		return err
	}
	if err := p.weigh(); err != nil {
		return err
	}
	return p.noteLaterChange()
}

func (p *Patch) load(from, to store.Entry) error {
	before, errBefore := p.DB.Load(from)
	after, errAfter := p.DB.Load(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	p.From = &before.Manifest
	p.To = &after.Manifest
	p.Plan.Backward = cmp.Or(cmp.Compare(from.Time, to.Time), cmp.Compare(from.Sequence, to.Sequence)) > 0
	if p.Plan.Backward {
		before, after = after, before
	}
	p.earlier = before
	p.later = after
	return nil
}

// pair finds the dataset on both sides, or the reason why it cannot be patched.
func (p *Patch) pair(name resolve.Name) error {
	if p.earlier.Import != nil || p.later.Import != nil {
		p.adviser().Cause(advice.CauseNotRetained, "An imported snapshot has no rows to patch.")
		p.Reason = compare.ReasonResolutionUnavailable
		return nil
	}
	pairing := diff.Stored(p.Scratch, p.DB, p.earlier, p.later)
	p.Reason = pairing.Rules.Aligned()
	if p.Reason != compare.ReasonNone {
		c := advise.Comparison{Before: &p.earlier.Manifest, After: &p.later.Manifest}
		c.Reason = p.Reason
		c.Contexts(advise.Adviser{Advice: &p.Advice})
		return nil
	}
	pair, _, err := pairing.Named(name)
	if pair == nil {
		return cmp.Or(err, errkind.NotFound("neither snapshot has a dataset %q; pwhist show lists those of each", name.Text))
	}
	p.Plan.Pair = pair
	p.Dataset = pair.Label
	for _, side := range pair.Sides() {
		kept := newKeptSide(side.Snapshot, side.Dataset)
		p.sides = append(p.sides, kept)
		p.Reason = cmp.Or(p.Reason, kept.adviseUnavailable(p.adviser()))
	}
	if p.Reason == compare.ReasonNone {
		p.Reason = p.adviseMismatch(pair)
	}
	return nil
}

// adviseMismatch says why the rows of two sides cannot be paired, if they cannot.
func (p *Patch) adviseMismatch(pair *diff.Pair) compare.Reason {
	a := p.adviser()
	switch change := schema.Compare(pair.BeforeSchema, pair.AfterSchema); {
	case len(p.sides) == 1 && !diff.IsChange(pair.Verdict.Status):
		a.Cause(advice.CauseNotListed, "Only one snapshot has it, and the other may have missed it.")
		return pair.Verdict.Reason
	case change != nil:
		a.CauseWith(advice.CauseSchema, "Its schema changed, so its rows cannot be paired:", change.Lines())
		return compare.ReasonSchemaMismatch
	case slices.ContainsFunc(pair.Sides(), func(s *diff.Side) bool { return s.Schema == nil }):
		a.Cause(advice.CauseSchema, "In one snapshot it has no rows, so its columns are not known.")
		return compare.ReasonSchemaMismatch
	case pair.Mismatch != compare.ReasonNone:
		a.Cause(advice.CauseKey, "Its records cannot be paired; pwhist drill says why.")
	}
	return pair.Mismatch
}

// settleDialect takes that of the dataset's own database, unless one is given.
func (p *Patch) settleDialect() error {
	for _, side := range slices.Backward(p.sides) {
		if s := side.stored.Schema; s != nil {
			p.Plan.Dialect = cmp.Or(p.Plan.Dialect, s.Database)
		}
	}
	if p.Plan.Dialect == "" {
		return errkind.Invalid("%s is not known to come from a database; name one with --sql postgres, mysql or sqlite", p.Dataset)
	}
	return nil
}

// NamesFile reports whether a dataset's name is that of a file in a folder, and so no table's.
func NamesFile(dataset string) bool {
	_, name, _ := strings.Cut(dataset, "/")
	return resolve.Stem(name) != name
}

// tableName takes a dataset's name for that of a table, unless it is a file's.
func (p *Patch) tableName() ([]string, error) {
	if p.Table != "" {
		return patch.SplitName(p.Table), nil
	}
	_, name, inContainer := strings.Cut(p.Dataset, "/")
	switch {
	case !inContainer && p.Plan.Dialect == "postgres":
		return patch.SplitName(p.Dataset), nil
	case !inContainer:
		return []string{p.Dataset}, nil
	case NamesFile(p.Dataset):
		return nil, errkind.Invalid("%s looks like a file, so name its table with --table", p.Dataset)
	case p.Plan.Dialect == "postgres":
		return patch.SplitName(name), nil
	}
	return []string{name}, nil
}

// weigh refuses a patch that would not do all that was asked, unless that is allowed.
func (p *Patch) weigh() error {
	a := p.adviser()
	for i := range p.sides {
		p.sides[i].adviseLostRows(a)
	}
	lostRows := len(a.Causes) > 0
	p.sides[0].adviseLostValues(a)
	withheld := p.Script.Withheld
	if withheld.Total() > 0 {
		a.Cause(advice.CauseAltered, "So it leaves out %s to delete, %s to update and %s to insert.",
			words.Count(withheld.Deleted, "row"), words.Number(withheld.Updated), words.Number(withheld.Inserted))
	}
	if (lostRows || withheld.Total() > 0) && !p.Plan.Loose {
		headline := "the patch cannot turn all of " + p.Dataset + " into what it was in " + p.To.ID
		return refuseInexact(headline, a.Causes, p.Dataset, "to patch what can be, and never with an altered value")
	}
	asNotes(a)
	p.sides[0].noteRespelling(a)
	if n := p.Script.Unpaired; n > 0 {
		a.Note(advice.CauseRepeatedKeys, words.Count(n, "row")+" of repeated keys differ in other columns too, and are left as they are")
	}
	if len(p.sides) == 1 && p.Script.Rows.Inserted > 0 {
		a.Note(advice.CauseNoSuchArtifact, "snapshot "+p.From.ID+" does not have the table, so create it first")
	}
	return nil
}

// noteLaterChange warns of an undoing that starts from a snapshot which the table has left behind.
func (p *Patch) noteLaterChange() error {
	if !p.Plan.Backward || p.Plan.Pair.After == nil || p.Script.Rows.Updated+p.Script.Rows.Deleted == 0 {
		return nil
	}
	pair, err := p.pairWithNewest()
	if err != nil || pair.After.State == p.Plan.Pair.After.State {
		return err
	}
	newest := pair.After.Snapshot.ID
	text := "it has changed since " + p.From.ID + ", and a row that was edited in any column is passed over; to include those, start from " + newest
	if p.Finding > 0 {
		list := advice.Command{"pwhist", "explain", p.Dataset, p.To.ID, newest}
		text += ", with the number that the finding has in " + list.String()
	} else {
		text += ", which takes back the later changes too"
	}
	p.adviser().Note(advice.CauseChangedSince, text)
	return nil
}
