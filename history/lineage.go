package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/atlas"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/store"
)

// A Node is a dataset of some scope in a namespace.
type Node struct {
	// Scope is the scope's whole name: see [ScopeName].
	Scope, Name string
}

// An Edge says that one dataset is built from another.
type Edge struct{ From, To Node }

// Lineage is the graph of a namespace's datasets at the time of one snapshot.
type Lineage struct {
	// Edges is empty if no lineage was declared.
	Edges []Edge
	// Unmatched lists the relations of dbt or OpenLineage that match no dataset.
	Unmatched []string
	// Problems tells of names that fit no dataset or several, and of a cycle.
	Problems []string
}

// Lineage returns the graph that was stored with a snapshot, joined to those that
// the namespace's other scopes had then. A snapshot from before its scope had any
// lineage gets the scope's latest.
func (s *Store) Lineage(ctx context.Context, in Scope, ref Ref) (found *Lineage, err error) {
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		entries, err := catalog.Find(db, catalog.Scope(in), nil, cmp.Or(ref, Latest))
		if err != nil {
			return err
		}
		scopes, err := atlas.Open(db, entries[0].Namespace)
		if err != nil {
			return err
		}
		graph, err := scopes.At(entries[0])
		if err == nil {
			found = describeGraph(graph)
		}
		return err
	})
	return found, err
}

func describeGraph(g *link.Graph) *Lineage {
	l := new(Lineage)
	for _, to := range slices.SortedFunc(maps.Keys(g.Inputs), link.Compare) {
		for _, from := range g.Inputs[to] {
			l.Edges = append(l.Edges, Edge{From: Node(from), To: Node(to)})
		}
	}
	for _, names := range g.Unmatched {
		l.Unmatched = append(l.Unmatched, names...)
	}
	slices.Sort(l.Unmatched)
	l.Unmatched = slices.Compact(l.Unmatched)
	for _, p := range g.Problems {
		l.Problems = append(l.Problems, p.Message)
	}
	if cycle := g.Cycle(); cycle != "" {
		l.Problems = append(l.Problems, "the lineage has a cycle: "+cycle)
	}
	return l
}
