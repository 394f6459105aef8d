package atlas

import (
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/history/lineage"
	"github.com/pipewhy/pwhist/store"
)

// Check refuses the mistakes in a capture's own upstream, and adds a note to the
// reading for whatever else in its lineage fits no dataset.
//
// A name that was accepted before is never refused, so a table that vanishes does
// not cost the others their snapshot.
func Check(db *store.Store, p *capture.Plan, found *capture.Reading) error {
	if found.Lineage == nil {
		return nil
	}
	a, err := Open(db, p.Namespace)
	if err != nil {
		return err
	}
	others, err := a.others(p.Scope, p.Time)
	if err != nil {
		return err
	}
	accepted, err := a.acceptedNames(p.Scope)
	if err != nil {
		return err
	}
	own := link.Scope{Name: p.Scope, Datasets: slices.Clone(found.Unreached), Declared: found.Lineage}
	for _, t := range found.Tables {
		own.Datasets = append(own.Datasets, t.Label)
	}
	if cycle := ownCycle(own, others); cycle != "" && found.Listed {
		return errkind.Invalid("upstream makes a cycle: %s", cycle)
	}

	g := link.Resolve(append(others, own))
	var notes []string
	for _, problem := range g.Problems {
		awaited := slices.Contains(found.Lineage.Awaited, problem.Name) || link.NamesScope(problem.Name)
		switch {
		case problem.Scope != p.Scope || !found.Listed:
		case problem.Relation || accepted[problem.Name]:
			notes = append(notes, problem.Message)
		case awaited && problem.Unknown:
			notes = append(notes, "the upstream "+problem.Name+" has not been captured yet")
		default:
			return errkind.Invalid("%s", problem.Message)
		}
	}
	if unmatched := g.Unmatched[p.Scope]; len(unmatched) > 0 && found.Listed {
		notes = append(notes, "no dataset matches "+words.List(unmatched))
	}
	if cycle := g.Cycle(); cycle != "" {
		notes = append(notes, "there is a cycle: "+cycle)
	}
	for _, note := range notes {
		found.Notes = capture.Union(found.Notes, []string{"lineage: " + note})
	}
	return nil
}

// ownCycle returns a cycle that a scope's upstream makes by itself.
func ownCycle(own link.Scope, others []link.Scope) string {
	own.Declared = &lineage.Graph{Upstream: own.Declared.Upstream}
	scopes := []link.Scope{own}
	for _, s := range others {
		s.Declared = nil
		scopes = append(scopes, s)
	}
	return link.Resolve(scopes).Cycle()
}

// acceptedNames returns the names in the upstream of a scope's last snapshot.
func (a *Atlas) acceptedNames(scope string) (map[string]bool, error) {
	history := a.Histories[scope]
	if len(history) == 0 {
		return nil, nil
	}
	declared, err := a.Declared(history[len(history)-1])
	if errors.Is(err, store.ErrCorrupt) {
		return nil, nil
	}
	if declared == nil {
		return nil, err
	}
	names := map[string]bool{}
	for built, inputs := range declared.Upstream {
		names[built] = true
		for _, name := range inputs {
			names[name] = true
		}
	}
	return names, nil
}
