package report

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history"
)

// The measures of the lineage, in pixels. It is drawn downwards, with the path on
// the left, so that a narrow window still shows the path.
const (
	mostNodes             = 24
	nodeHeight, layerStep = 26, 50
	nodeGap, letterWidth  = 10, 8
	longestNodeName       = 36
)

// A graph is the lineage around an incident, with its path marked.
type graph struct {
	Width, Height int
	Nodes         []*node
	Edges         []edge
	// Path says it in words, and More counts the datasets that are not drawn.
	Path string
	More int
}

type node struct {
	Name, Title string
	// Class is origin, unusual, blind or other.
	Class       string
	X, Y, Width int
	layer       int
}

type edge struct {
	Curve  string
	OnPath bool
}

// newGraph returns nil if no edge touches the first origin's path.
func newGraph(t *history.Traced) *graph {
	if t.Lineage == nil {
		return nil
	}
	origin := &t.Origins[0]
	var path []history.Node
	for _, hop := range origin.Path {
		path = append(path, hop.Node)
	}
	around := neighbourhood(t.Lineage.Edges, path)
	if len(around) == 1 {
		return nil
	}
	drawn := around[:min(len(around), mostNodes)]
	g := &graph{Path: clip(origin.PathText(), longestLine), More: len(around) - len(drawn)}
	nodes := map[history.Node]*node{}
	for _, n := range drawn {
		label := clip(n.Name, longestNodeName)
		class, state := stateOf(t, n)
		nodes[n] = &node{Name: label, Title: name(n.Name) + state, Class: class, Width: 16 + letterWidth*utf8.RuneCountInString(label)}
		g.Nodes = append(g.Nodes, nodes[n])
	}
	edges := slices.DeleteFunc(slices.Clone(t.Lineage.Edges), func(e history.Edge) bool { return nodes[e.From] == nil || nodes[e.To] == nil })
	// The rounds are bounded, so that a cycle cannot go on for ever.
	for range drawn {
		for _, e := range edges {
			nodes[e.To].layer = min(max(nodes[e.To].layer, nodes[e.From].layer+1), len(drawn)-1)
		}
	}
	g.place()
	for _, e := range edges {
		i := slices.Index(path, e.From)
		g.Edges = append(g.Edges, edge{curve(nodes[e.From], nodes[e.To]), i >= 0 && i+1 < len(path) && path[i+1] == e.To})
	}
	return g
}

// neighbourhood returns a path, and then what is connected to it, the nearest first.
func neighbourhood(edges []history.Edge, path []history.Node) []history.Node {
	linked := map[history.Node][]history.Node{}
	for _, e := range edges {
		linked[e.To] = append(linked[e.To], e.From)
		linked[e.From] = append(linked[e.From], e.To)
	}
	found := slices.Clone(path)
	seen := map[history.Node]bool{}
	for _, n := range path {
		seen[n] = true
	}
	for i := 0; i < len(found); i++ {
		for _, n := range linked[found[i]] {
			if !seen[n] {
				seen[n] = true
				found = append(found, n)
			}
		}
	}
	return found
}

func stateOf(t *history.Traced, n history.Node) (class, words string) {
	for _, o := range t.Origins {
		if o.Node == n {
			return "origin", ": first unusual in " + name(o.First.ID)
		}
	}
	for _, o := range t.Origins {
		for _, hop := range o.Path {
			if hop.Node == n && hop.Incident != nil {
				return "unusual", ": unusual in " + name(hop.Incident.First.ID)
			}
		}
	}
	if slices.ContainsFunc(slices.Concat(t.Origins[0].BlindSpots, t.BlindSpots), func(b history.BlindSpot) bool { return b.Node == n }) {
		return "blind", ": not seen"
	}
	return "other", ""
}

func (g *graph) place() {
	const margin = 2
	next := map[int]int{}
	for _, n := range g.Nodes {
		n.X = margin + next[n.layer]
		n.Y = margin + n.layer*layerStep
		next[n.layer] += n.Width + nodeGap
		g.Width = max(g.Width, n.X+n.Width+margin)
		g.Height = max(g.Height, n.Y+nodeHeight+margin)
	}
}

func curve(from, to *node) string {
	x1, y1 := from.X+from.Width/2, from.Y+nodeHeight
	x2, y2 := to.X+to.Width/2, to.Y
	middle := y2 - (layerStep-nodeHeight)/2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1, middle, x2, middle, x2, y2)
}
