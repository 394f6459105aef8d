// Package trace follows unusual steps upstream, to the datasets in which they
// first show. It does no I/O, and what it finds is evidence, never a cause.
// docs/why.md describes the rules.
package trace

import (
	"math"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/link"
)

// Evidence is what a store holds. It is asked only for what the walk reaches.
type Evidence interface {
	// Series returns the steps of some datasets.
	Series(datasets []link.Dataset) (map[link.Dataset]*Series, error)
	// Graph returns the lineage at a snapshot of a scope.
	Graph(scope string, snapshot int) (*link.Graph, error)
	// Clues spells the transforms, segments and keys in a step's findings, so that
	// equal ones in two datasets are equal strings.
	Clues(d link.Dataset, step *Step) ([]string, error)
	// OnlyGrew reports whether a step added columns, and did nothing of note to the others.
	OnlyGrew(d link.Dataset, step *Step) (bool, error)
}

// Now, as the end of a question, takes in all that every scope has.
const Now = math.MaxInt64

// A Question says what to follow.
type Question struct {
	// Asked has the dataset that was named, or else all those of the scope.
	Asked []link.Dataset
	Named bool
	// Graph is the lineage at the time of the question. If none is declared, any of
	// All may be an input of any other.
	Graph *link.Graph
	All   []link.Dataset
	// Column, if not empty, leaves out the asked datasets' steps that cannot bear on it.
	Column string
	// Since and Until bound the times at which the steps end.
	Since, Until int64
	// Clock has the times of the asked scope's snapshots, up to Until.
	Clock []int64
}

// An Answer is what was found.
type Answer struct {
	// Own is the named dataset's latest incident, or nil.
	Own *Incident
	// Origins has the most likely first.
	Origins []*Origin
	// Sight is of the time of the question.
	Sight
	// Told is false if there is no origin, and yet the asked datasets cannot be called
	// usual. Need is then how many more steps history must have, if it has too few.
	Told bool
	Need int
	// Series has the steps of every dataset that was looked at.
	Series map[link.Dataset]*Series
}

// An Origin is an incident of a dataset whose inputs had none.
type Origin struct {
	Hop
	// Path leads from the origin to the named dataset, or else as far as the incident shows.
	Path []Hop
	// Graph is the one that the path follows.
	Graph *link.Graph
	// Sight is of all that is upstream of the path's last unusual dataset.
	Sight
	// Agrees says that its findings share a clue with those of a later hop.
	Agrees bool

	// group orders the incidents that walks started from, and time the origins within one.
	group int
	time  span
	tie   tie
	// shown has the incidents by which the walk came here, the nearest first.
	shown []Hop
}

// Own reports whether the origin was found from the named dataset's own incident.
func (o *Origin) Own() bool { return o.group == ownGroup }

// ownGroup is the group of the named dataset's own incident. Lower ones come before it.
const ownGroup = 0

// A Hop is a dataset on a path.
type Hop struct {
	link.Dataset
	// Incident is nil if nothing unusual shows in it.
	Incident *Incident
}

type tracer struct {
	Question
	evidence  Evidence
	series    map[link.Dataset]*Series
	incidents map[link.Dataset][]Incident
	// reached marks the incidents that some walk has come to.
	reached map[onset]bool
	origins []*Origin
}

// An onset identifies an incident.
type onset struct {
	dataset link.Dataset
	step    int
}

func (h Hop) onset() onset { return onset{h.Dataset, h.Incident.First} }

// Follow answers a question.
func Follow(q Question, evidence Evidence) (*Answer, error) {
	t := &tracer{
		Question: q, evidence: evidence,
		series: map[link.Dataset]*Series{}, incidents: map[link.Dataset][]Incident{}, reached: map[onset]bool{},
	}
	related := q.All
	if q.Graph.Declared {
		related = upstreamOf(q.Graph, q.Asked...)
	}
	if err := t.load(related); err != nil {
		return nil, err
	}
	answer := &Answer{Series: t.series, Sight: t.sightNow(related)}
	var own Hop
	if q.Named {
		own = append(t.asked(q.Asked[0]), Hop{})[0]
		answer.Own = own.Incident
	}
	if err := t.walkAll(own, related); err != nil {
		return nil, err
	}
	var err error
	answer.Origins, err = t.rank()
	answer.Told = len(answer.Origins) > 0 || t.told(&answer.Sight)
	if !answer.Told {
		answer.Need = t.need()
	}
	return answer, err
}

// upstreamOf returns some datasets and all that they are built from, the nearest first.
func upstreamOf(g *link.Graph, datasets ...link.Dataset) []link.Dataset {
	all := slices.Clone(datasets)
	seen := map[link.Dataset]bool{}
	for _, d := range all {
		seen[d] = true
	}
	for i := 0; i < len(all); i++ {
		for _, input := range g.Inputs[all[i]] {
			if !seen[input] {
				seen[input] = true
				all = append(all, input)
			}
		}
	}
	return all
}

// load reads the datasets that have not been read, and finds their incidents.
func (t *tracer) load(datasets []link.Dataset) error {
	datasets = slices.DeleteFunc(slices.Clone(datasets), func(d link.Dataset) bool { return t.series[d] != nil })
	if len(datasets) == 0 {
		return nil
	}
	found, err := t.evidence.Series(datasets)
	for d, s := range found {
		t.series[d] = s
		t.incidents[d] = s.incidents(t.begun(s), func(int) bool { return true })
	}
	return err
}

// begun counts the steps that start before the time of the question.
func (t *tracer) begun(s *Series) int {
	n := len(s.Steps)
	for n > 0 && s.Times[s.Steps[n-1].From] >= t.Until {
		n--
	}
	return n
}

// taken counts the steps that the question takes in: those of its night and before.
func (t *tracer) taken(s *Series) int {
	n := t.begun(s)
	for n > 0 && s.span(n-1).start > t.Until {
		n--
	}
	return n
}
