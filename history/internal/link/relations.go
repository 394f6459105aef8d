package link

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/words"
	"github.com/pipewhy/pwhist/history/lineage"
)

// addRelations adds the edges that dbt or OpenLineage gave a scope.
func (g *Graph) addRelations(own *Scope, scopes []Scope) {
	relations := own.Declared.Relations
	if len(relations) == 0 {
		return
	}
	matched := g.match(own, scopes)
	byID := map[string]*lineage.Relation{}
	for i := range relations {
		byID[relations[i].ID()] = &relations[i]
	}
	for i := range relations {
		r := &relations[i]
		d, ok := matched[r.ID()]
		if !ok {
			g.Unmatched[own.Name] = append(g.Unmatched[own.Name], r.ID())
			continue
		}
		g.addCode(own, d, r)
		// An input that is no dataset is walked through, to the datasets behind it.
		seen := map[string]bool{r.ID(): true}
		for queue := slices.Clone(r.Inputs); len(queue) > 0; queue = queue[1:] {
			id := queue[0]
			if seen[id] {
				continue
			}
			seen[id] = true
			if input, ok := matched[id]; ok {
				g.Inputs[d] = append(g.Inputs[d], input)
				continue
			}
			g.Uncaptured[d] = append(g.Uncaptured[d], id)
			if between := byID[id]; between != nil {
				g.addCode(own, d, between)
				queue = append(queue, between.Inputs...)
			}
		}
	}
}

// addCode takes a dataset's checksums from its own scope, or from another only
// where that has none. Another may have read the manifest at another hour.
func (g *Graph) addCode(own *Scope, d Dataset, r *lineage.Relation) {
	if own.Borrowed {
		return
	}
	if g.Code[d] == nil {
		g.Code[d] = map[string]string{}
	}
	for model, checksum := range r.Code {
		if own.Name == d.Scope || g.Code[d][model] == "" {
			g.Code[d][model] = checksum
		}
	}
}

var extensions = regexp.MustCompile(`(\.(csv|tsv|tab|psv|txt|json|jsonl|ndjson|parquet|pq|xlsx|xlsm|avro))?(\.(gz|zst))?$`)

// partsOf splits a name at dots and slashes, in lower case and without a file's extensions.
func partsOf(name string) []string {
	name = strings.ToLower(name)
	if strings.Contains(name, "/") || strings.Count(name, ".") == 1 {
		name = extensions.ReplaceAllString(name, "")
	}
	return strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '/' })
}

// A splitDataset is a candidate with the parts of its name.
type splitDataset struct {
	candidate
	parts []string
	// required counts the parts that are not the name of its source.
	required int
}

func split(c candidate) splitDataset {
	d := splitDataset{candidate: c, parts: partsOf(c.name)}
	d.required = len(d.parts)
	if source, _, ok := strings.Cut(c.name, "/"); ok {
		d.required -= len(partsOf(source))
	}
	return d
}

// fit counts the last parts that a relation and a dataset share. It is zero unless
// they are all of the relation's, or all of the dataset's within its source.
func (d *splitDataset) fit(relation []string) int {
	n := 0
	for n < min(len(relation), len(d.parts)) && relation[len(relation)-1-n] == d.parts[len(d.parts)-1-n] {
		n++
	}
	if n < min(len(relation), d.required) {
		return 0
	}
	return n
}

// fits returns, for each number of shared parts, the candidates of each relation by its ID.
func fits(relations []lineage.Relation, scopes []Scope) map[int]map[string][]candidate {
	byLastPart := map[string][]splitDataset{}
	for i := range scopes {
		for _, label := range scopes[i].Datasets {
			d := split(candidate{&scopes[i], label})
			if len(d.parts) > 0 {
				last := d.parts[len(d.parts)-1]
				byLastPart[last] = append(byLastPart[last], d)
			}
		}
	}
	all := map[int]map[string][]candidate{}
	for _, r := range relations {
		parts := partsOf(r.Name)
		if len(parts) == 0 {
			continue
		}
		for _, d := range byLastPart[parts[len(parts)-1]] {
			n := d.fit(parts)
			if n == 0 {
				continue
			}
			if all[n] == nil {
				all[n] = map[string][]candidate{}
			}
			all[n][r.ID()] = append(all[n][r.ID()], d.candidate)
		}
	}
	return all
}

// match pairs relations, by ID, with datasets. The pairs that share most parts
// come first, and a tie on either side matches nothing.
func (g *Graph) match(own *Scope, scopes []Scope) map[string]Dataset {
	matched := map[string]Dataset{}
	settled := map[string]bool{}
	taken := map[candidate]bool{}
	byFit := fits(own.Declared.Relations, scopes)
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(byFit))) {
		wanted := map[string][]candidate{}
		wantedBy := map[candidate][]string{}
		for _, id := range slices.Sorted(maps.Keys(byFit[n])) {
			if settled[id] {
				continue
			}
			free := slices.DeleteFunc(byFit[n][id], func(c candidate) bool { return taken[c] })
			for _, c := range nearest(free, own) {
				wanted[id] = append(wanted[id], c)
				wantedBy[c] = append(wantedBy[c], id)
			}
		}
		for _, id := range slices.Sorted(maps.Keys(wanted)) {
			settled[id] = true
			first := wanted[id][0]
			switch rivals := wantedBy[first]; {
			case len(wanted[id]) > 1:
				g.tie(own, id, "the relation %s could be %s", id, words.List(spell(wanted[id], own)))
			case len(rivals) == 1:
				matched[id] = first.dataset()
			case rivals[0] == id:
				g.tie(own, id, "the dataset %s could be the relation %s", first.name, strings.Join(rivals, " or "))
			}
		}
		for c := range wantedBy {
			taken[c] = true
		}
	}
	return matched
}

func (g *Graph) tie(own *Scope, id, format string, args ...any) {
	g.Problems = append(g.Problems, Problem{Scope: own.Name, Name: id, Relation: true, Message: fmt.Sprintf(format, args...)})
}
