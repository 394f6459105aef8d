package link

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// addUpstream adds the edges that a scope lists by name.
func (g *Graph) addUpstream(own *Scope, scopes []Scope) {
	for _, pattern := range slices.Sorted(maps.Keys(own.Declared.Upstream)) {
		var built []Dataset
		for _, label := range own.Datasets {
			if selects(pattern, label) {
				built = append(built, Dataset{own.Name, label})
			}
		}
		if len(built) == 0 {
			g.unknown(own, pattern, "upstream is given for %q, which is no dataset of the capture%s", pattern, suggest(pattern, *own))
			continue
		}
		for _, name := range own.Declared.Upstream[pattern] {
			g.addInput(own, scopes, pattern, built, name)
		}
	}
}

func (g *Graph) addInput(own *Scope, scopes []Scope, pattern string, built []Dataset, name string) {
	// Where a dataset names itself, it may mean its namesake in another scope.
	found, ambiguous := find(name, own, scopes, Dataset{own.Name, pattern})
	if len(found) == 0 {
		found, ambiguous = find(name, own, scopes, Dataset{})
	}
	switch {
	case len(found) == 0:
		g.unknown(own, name, "%s has the upstream %q, which is no dataset%s", pattern, name, suggest(name, scopes...))
	case ambiguous:
		message := fmt.Sprintf("%s has the upstream %q, which could be %s", pattern, name, words.List(spell(found, own)))
		g.Problems = append(g.Problems, Problem{Scope: own.Name, Name: name, Message: message})
		found = nil
	}
	for _, d := range built {
		if len(found) == 0 {
			g.Uncaptured[d] = append(g.Uncaptured[d], name)
		}
		for _, input := range found {
			// A glob or a source that takes in the dataset itself makes no cycle.
			if input.dataset() != d || pattern == name && name == d.Name {
				g.Inputs[d] = append(g.Inputs[d], input.dataset())
			}
		}
	}
}

func (g *Graph) unknown(own *Scope, name, format string, args ...any) {
	g.Problems = append(g.Problems, Problem{Scope: own.Name, Name: name, Unknown: true, Message: fmt.Sprintf(format, args...)})
}

// selects is capture.Matches, and quick for a pattern that is no glob.
func selects(pattern, label string) bool {
	if strings.ContainsAny(pattern, `*?[{\`) {
		return resolve.Selects(pattern, label)
	}
	rest, ok := strings.CutPrefix(label, pattern)
	return ok && (rest == "" || rest[0] == '/')
}

// NamesScope reports whether an input has the form SCOPE:NAME.
func NamesScope(name string) bool { return strings.Contains(name, ":") }

// selected is a better fit than any ending.
const selected = resolve.Exact + 1

// find returns the datasets, but for one, that an input's name means. A name that
// selects datasets as a rule's does comes before an ending, and then the own scope first.
func find(name string, own *Scope, scopes []Scope, except Dataset) (found []candidate, ambiguous bool) {
	best := resolve.None
	for i := range scopes {
		s := &scopes[i]
		bare := name
		if NamesScope(name) {
			bare = strings.TrimPrefix(strings.TrimPrefix(name, s.Name+":"), s.short()+":")
		}
		for _, label := range s.Datasets {
			c := candidate{s, label}
			fit := selected
			if !selects(bare, label) {
				fit = resolve.Name{Text: bare}.Fit(resolve.Candidate{Label: label})
			}
			if fit == resolve.None || fit < best || c.dataset() == except {
				continue
			}
			if fit > best {
				best = fit
				found = nil
			}
			found = append(found, c)
		}
	}
	found = nearest(found, own)
	severalScopes := slices.ContainsFunc(found, func(c candidate) bool { return c.scope != found[0].scope })
	return found, severalScopes || best != selected && len(found) > 1
}

// suggest ends a message about an unknown name.
func suggest(name string, scopes ...Scope) string {
	var known []string
	for _, s := range scopes {
		known = append(known, s.Datasets...)
	}
	if near := record.NearestName(name, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	slices.Sort(known)
	return "; there are " + words.List(slices.Compact(known))
}
