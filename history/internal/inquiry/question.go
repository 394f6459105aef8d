// Package inquiry puts a question to package trace, and gives it the steps and the
// lineage that a store holds.
package inquiry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/history/internal/atlas"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/trace"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// Options narrow a question, as history.WhyOptions describes.
type Options struct {
	Scope             catalog.Scope
	At, SinceSnapshot catalog.Ref
	Column            string
	Since             time.Time
}

// An Inquiry is one question, with the store that has its evidence.
type Inquiry struct {
	Question trace.Question
	// At is the last snapshot to look at.
	At    store.Entry
	Atlas *atlas.Atlas

	ctx     context.Context
	db      *store.Store
	scratch *run.Scratch
}

// Open settles what is asked about a dataset, or with none about a scope.
func Open(ctx context.Context, db *store.Store, scratch *run.Scratch, dataset string, opts Options) (*Inquiry, error) {
	q := &Inquiry{ctx: ctx, db: db, scratch: scratch}
	err := q.ask(dataset, opts)
	if errors.Is(err, errkind.ErrNotFound) && dataset != "" && opts.At == "" && namesSnapshot(db, catalog.Ref(dataset)) {
		opts.At = catalog.Ref(dataset)
		err = q.ask("", opts)
	}
	if err != nil {
		return nil, err
	}
	q.Question.Until = trace.Now
	if opts.At != "" {
		q.Question.Until = q.At.Time
	}
	for _, e := range q.Atlas.Histories[q.At.Scope] {
		if e.Time <= q.At.Time {
			q.Question.Clock = append(q.Question.Clock, e.Time)
		}
	}
	return q, cmp.Or(q.chooseColumn(opts.Column), q.chooseSince(opts))
}

func namesSnapshot(db *store.Store, ref catalog.Ref) bool {
	e, _ := db.Entry(string(ref)) // a catalog that cannot be read has failed the question already
	return e != nil || ref.Relative()
}

// ask finds the snapshot and the datasets that the question is about.
func (q *Inquiry) ask(dataset string, opts Options) error {
	name, err := resolve.Parse(dataset)
	if err != nil {
		return err
	}
	ends, err := q.lastSnapshots(name, opts)
	if err != nil {
		return err
	}
	q.At = slices.MaxFunc(ends, func(a, b store.Entry) int { return cmp.Compare(a.Time, b.Time) })
	if m, err := q.db.Manifest(q.At); err == nil && m.Import != nil {
		return errkind.Invalid("an imported snapshot has no steps to follow; pwhist diff compares it")
	}
	q.Atlas, err = atlas.Open(q.db, q.At.Namespace)
	if err != nil {
		return err
	}
	graph, err := q.Atlas.At(q.At)
	if err != nil {
		return err
	}
	asked := slices.DeleteFunc(slices.Clone(graph.Datasets), func(d link.Dataset) bool {
		return !slices.ContainsFunc(ends, func(e store.Entry) bool { return e.Scope == d.Scope })
	})
	q.Question = trace.Question{Asked: asked, Graph: graph, All: graph.Datasets}
	if dataset == "" {
		return nil
	}
	return q.narrowTo(name)
}

// lastSnapshots returns the snapshot to ask at, for each scope that the question is about.
func (q *Inquiry) lastSnapshots(name resolve.Name, opts Options) ([]store.Entry, error) {
	at := cmp.Or(opts.At, catalog.Latest)
	if name.Text != "" {
		return q.snapshotWith(name, opts.Scope, at)
	}
	entries, err := catalog.Find(q.db, opts.Scope, nil, at)
	several, ok := errors.AsType[*catalog.SeveralScopes](err)
	if !ok {
		return entries, err
	}
	for _, in := range several.Candidates {
		found, findErr := catalog.Find(q.db, in, nil, at)
		switch {
		case in.Namespace != several.Candidates[0].Namespace:
			return nil, err
		case findErr != nil && !errors.Is(findErr, errkind.ErrNotFound):
			return nil, findErr
		}
		entries = append(entries, found...)
	}
	if len(entries) == 0 {
		return nil, errkind.NotFound("no scope has a snapshot %s", at)
	}
	return entries, nil
}

// snapshotWith finds a snapshot of the scope that has a dataset. The ID of another
// scope's snapshot, such as that of an origin, stands for its time.
func (q *Inquiry) snapshotWith(name resolve.Name, in catalog.Scope, at catalog.Ref) ([]store.Entry, error) {
	fits := catalog.FitOf(q.db, name)
	entries, err := catalog.Find(q.db, in, fits, at)
	if _, several := errors.AsType[*catalog.SeveralScopes](err); several && !q.anyScopeHas(name, in) {
		return nil, errkind.NotFound("no scope has a dataset %q; pwhist show lists those of each", name.Text)
	}
	if err != nil || at.Relative() {
		return entries, err
	}
	fit, err := fits(entries)
	if err != nil || fit != resolve.None {
		return entries, err
	}
	all, err := q.db.Entries()
	if err != nil {
		return nil, err
	}
	history, err := catalog.Scope{Namespace: entries[0].Namespace, Name: in.Name}.History(all, fits)
	if err != nil {
		return entries, nil //nolint:nilerr // The snapshot's own scope will say that it lacks the dataset.
	}
	return []store.Entry{history[atlas.Nearest(history, entries[0].Time)]}, nil
}

func (q *Inquiry) anyScopeHas(name resolve.Name, in catalog.Scope) bool {
	all, _ := q.db.Entries() // it has just been read
	return slices.ContainsFunc(catalog.ScopesOf(in.Filter(all)), func(s catalog.Scope) bool {
		fit, err := catalog.FitOf(q.db, name)(s.Filter(all))
		return fit != resolve.None || err != nil
	})
}

// narrowTo keeps the dataset that a name means, or all those of a source.
func (q *Inquiry) narrowTo(name resolve.Name) error {
	candidates, err := catalog.CandidatesIn(q.db, q.At, name)
	if err != nil {
		return err
	}
	for _, d := range q.Question.Asked {
		candidates = append(candidates, resolve.Candidate{Label: d.Name})
	}
	i, err := name.Require(candidates)
	if err != nil {
		return err
	}
	named := link.Dataset{Scope: q.At.Scope, Name: candidates[i].Label}
	if slices.Contains(q.Question.Asked, named) {
		q.Question.Asked = []link.Dataset{named}
		q.Question.Named = true
		return nil
	}
	q.Question.Asked = slices.DeleteFunc(q.Question.Asked, func(d link.Dataset) bool { return !resolve.Selects(named.Name, d.Name) })
	return nil
}

// chooseColumn keeps the asked datasets that have a column, now or in the snapshot before.
func (q *Inquiry) chooseColumn(column string) error {
	if column == "" {
		return nil
	}
	var having []link.Dataset
	var known []string
	for scope, labels := range labelsByScope(q.Question.Asked) {
		history := q.Atlas.Histories[scope]
		last := atlas.Nearest(history, q.At.Time)
		for _, e := range history[max(last-1, 0) : last+1] {
			snap, err := q.db.Load(e)
			if err != nil {
				return err
			}
			for _, d := range snap.Datasets {
				if d.Schema == nil || !labels[d.Label] {
					continue
				}
				known = append(known, schema.Labels(d.Schema)...)
				if field := schema.FieldCalled(d.Schema.Fields, column); field >= 0 {
					having = append(having, link.Dataset{Scope: scope, Name: d.Label})
					q.Question.Column = d.Schema.Fields[field].Label
				}
			}
		}
	}
	if len(having) == 0 {
		slices.Sort(known)
		return errkind.NotFound("there is no column %q; there are %s", column, cmp.Or(words.List(slices.Compact(known)), "none that could be read"))
	}
	q.Question.Asked = slices.DeleteFunc(q.Question.Asked, func(d link.Dataset) bool { return !slices.Contains(having, d) })
	return nil
}

func labelsByScope(datasets []link.Dataset) map[string]map[string]bool {
	byScope := map[string]map[string]bool{}
	for _, d := range datasets {
		if byScope[d.Scope] == nil {
			byScope[d.Scope] = map[string]bool{}
		}
		byScope[d.Scope][d.Name] = true
	}
	return byScope
}

func (q *Inquiry) chooseSince(opts Options) error {
	if !opts.Since.IsZero() {
		if err := catalog.CheckTime(opts.Since); err != nil {
			return err
		}
		q.Question.Since = opts.Since.UnixNano()
	}
	if opts.SinceSnapshot != "" {
		entries, err := catalog.Find(q.db, catalog.ScopeOf(q.At), nil, opts.SinceSnapshot)
		if err != nil {
			return err
		}
		q.Question.Since = max(q.Question.Since, entries[0].Time)
	}
	if q.Question.Since > q.At.Time {
		return errkind.Invalid("there is nothing to look at: the last snapshot, %s, is from before the time to look since", q.At.ID)
	}
	return nil
}
