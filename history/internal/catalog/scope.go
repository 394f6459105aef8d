package catalog

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/store"
)

// DefaultNamespace is that of a request that names none.
const DefaultNamespace = "default"

// A Scope narrows a request to one history, as history.Scope describes.
type Scope struct{ Namespace, Name string }

// SeveralScopes becomes a history.ScopeError on its way to the caller.
type SeveralScopes struct{ Candidates []Scope }

func (*SeveralScopes) Error() string { return "several scopes fit" }

// Entries returns the snapshots of exactly this scope, oldest first.
func (in Scope) Entries(db *store.Store) ([]store.Entry, error) {
	all, err := db.Entries()
	return slices.DeleteFunc(slices.Clone(all), func(e store.Entry) bool { return ScopeOf(e) != in }), err
}

func ScopeOf(e store.Entry) Scope { return Scope{e.Namespace, e.Scope} }

func (in Scope) Filter(entries []store.Entry) []store.Entry {
	matching := func(namespace string, name func(string) bool) []store.Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool {
			return namespace != "" && e.Namespace != namespace || !name(e.Scope)
		})
	}
	for _, namespace := range []string{cmp.Or(in.Namespace, DefaultNamespace), in.Namespace} {
		if found := matching(namespace, func(scope string) bool { return scope == in.Name }); len(found) > 0 {
			return found
		}
		found := matching(namespace, func(scope string) bool { return in.Name == "" || capture.ScopeName(scope) == in.Name })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func ScopesOf(entries []store.Entry) []Scope {
	scopes := make([]Scope, len(entries))
	for i, e := range entries {
		scopes[i] = ScopeOf(e)
	}
	slices.SortFunc(scopes, func(a, b Scope) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(scopes)
}

func (in Scope) Missing(all []store.Entry) error {
	if len(all) == 0 {
		return errkind.NotFound("the store has no snapshots")
	}
	var names []string
	for _, s := range ScopesOf(all) {
		names = append(names, s.Name+" in "+s.Namespace)
	}
	return errkind.NotFound("no snapshot is in scope %s of namespace %s; there are %s",
		cmp.Or(in.Name, "any"), cmp.Or(in.Namespace, DefaultNamespace), words.List(names))
}

// A Fit says how well a scope's history fits a request.
type Fit func(history []store.Entry) (resolve.Fit, error)

// best returns the scopes that fit best, or all if none fits.
func (fits Fit) best(scopes []Scope, entries []store.Entry) ([]Scope, error) {
	byFit := map[resolve.Fit][]Scope{}
	best := resolve.None
	for _, s := range scopes {
		fit, err := fits(s.Filter(entries))
		if err != nil {
			return nil, err
		}
		byFit[fit] = append(byFit[fit], s)
		best = max(best, fit)
	}
	return byFit[best], nil
}

// History returns the entries, oldest first, of the one scope that fits.
func (in Scope) History(all []store.Entry, fits Fit) ([]store.Entry, error) {
	entries := in.Filter(all)
	scopes := ScopesOf(entries)
	if len(scopes) > 1 && fits != nil {
		var err error
		scopes, err = fits.best(scopes, entries)
		if err != nil {
			return nil, err
		}
	}
	switch len(scopes) {
	case 0:
		return nil, in.Missing(all)
	case 1:
		return scopes[0].Filter(entries), nil
	}
	// The digest is needed only to tell scopes of one name apart.
	candidates := slices.Clone(scopes)
	for i, s := range scopes {
		if short := (Scope{s.Namespace, capture.ScopeName(s.Name)}); len(ScopesOf(short.Filter(all))) == 1 {
			candidates[i] = short
		}
	}
	return nil, &SeveralScopes{candidates}
}

// FitOf tells the scopes that have lately had a name from those that have not.
func FitOf(db *store.Store, name resolve.Name) Fit {
	return func(history []store.Entry) (resolve.Fit, error) {
		best := resolve.None
		for _, e := range history[max(len(history)-2, 0):] {
			candidates, err := CandidatesIn(db, e, name)
			if err != nil {
				return resolve.None, err
			}
			for _, c := range candidates {
				best = max(best, name.Fit(c))
			}
		}
		// A file called orders must not hide the table orders of another scope.
		return min(best, resolve.WithinSource), nil
	}
}

// CandidatesIn returns the artifacts of a snapshot that a name could mean.
func CandidatesIn(db *store.Store, e store.Entry, name resolve.Name) (all []resolve.Candidate, err error) {
	snap, err := db.Load(e)
	if err != nil {
		return nil, err
	}
	for _, c := range snap.Containers {
		all = append(all, resolve.Candidate(c))
	}
	for _, d := range snap.Datasets {
		all = append(all, resolve.Candidate{ID: d.ID, Label: d.Label})
	}
	if snap.Import == nil {
		return all, nil
	}
	doc, err := diff.LoadDocument(db, &snap.Manifest)
	if err != nil {
		return nil, err
	}
	if _, has := doc.LevelOf(name.ID); has && name.ByID {
		all = append(all, resolve.Candidate{ID: name.ID})
	}
	return append(all, doc.Candidates()...), nil
}
