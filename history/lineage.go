package history

import (
	"maps"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/link"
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
