package trace

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/link"
	"github.com/pipewhy/pwhist/history/internal/usual"
)

// recent is how many steps an incident that was never mended stays of interest.
const recent = 7

// asked returns a dataset's incidents among the steps that the question is about,
// the one to start from first. There are at most two.
func (t *tracer) asked(d link.Dataset) []Hop {
	s := t.series[d]
	byColumn := t.Column != "" && slices.Contains(t.Asked, d)
	all := s.incidents(t.taken(s), func(step int) bool {
		return s.span(step).end >= t.Since && (!byColumn || t.reasonFor(d, step).concerns(t.Column))
	})
	var hops []Hop
	for i := range slices.Backward(all) {
		t.reachBack(d, &all[i])
		hops = append(hops, Hop{d, &all[i]})
	}
	if lead := t.leader(hops); lead > 0 {
		return []Hop{hops[lead], hops[0]}
	}
	return hops[:min(len(hops), 1)]
}

// reasonFor returns the step whose alarms say why a step counts. That is an earlier
// one if the step is itself as usual, and only goes on failing a gate.
func (t *tracer) reasonFor(d link.Dataset, step int) *Step {
	steps := t.series[d].Steps
	for _, whole := range t.incidents[d] {
		for i := step; whole.First <= i && step <= whole.Last; i-- {
			if steps[i].State == usual.Unusual {
				return &steps[i]
			}
		}
	}
	return &steps[step]
}

// reachBack gives an incident its true start if the question's time cuts it at a step
// that is itself as usual, and only goes on failing a gate for what came before.
func (t *tracer) reachBack(d link.Dataset, cut *Incident) {
	s := t.series[d]
	if s.Steps[cut.First].State == usual.Unusual {
		return
	}
	for _, whole := range t.incidents[d] {
		if whole.First < cut.First && cut.First <= whole.Last && s.span(whole.First).end < t.Since {
			cut.First = whole.First
			cut.Score = whole.Score
		}
	}
}

// leader returns the index of the incident to start from, among some that have the
// latest first. That is the latest, but a marginal one that has passed, such as a
// false alarm or a new column, does not hide a clear one that was never undone.
func (t *tracer) leader(hops []Hop) int {
	lead := slices.IndexFunc(hops, func(h Hop) bool { return !h.Incident.marginal() || t.age(h) <= 1 })
	if lead < 0 || hops[lead].Incident.over() || t.age(hops[lead]) > 2*recent {
		return 0
	}
	return lead
}

// walkAll walks upstream from the named dataset's incident, and from the latest
// ones of related datasets that this walk does not come to.
func (t *tracer) walkAll(own Hop, related []link.Dataset) error {
	if own.Incident != nil {
		if err := t.walk(own, ownGroup); err != nil {
			return err
		}
	}
	if !t.Named {
		related = t.Asked
	}
	others := t.unreached(related)
	if len(others) == 0 {
		return nil
	}
	leader := others[t.leader(others)]
	leads := own.Incident == nil || t.displaces(leader, own)
	if leads && own.Incident != nil && (t.over(own) || t.age(own) > recent) {
		t.origins = nil
	}
	night := t.lastUnusual(leader)
	for i, h := range others {
		group := ownGroup + 1 + i
		switch last := t.lastUnusual(h); {
		case t.reached[h.onset()]:
			continue
		case leads && last.end >= night.start && last.start <= night.end:
			group = ownGroup - 1
		case h.Incident.over() || t.age(h) > recent:
			continue
		}
		if err := t.walk(h, group); err != nil {
			return err
		}
	}
	return nil
}

// unreached returns the latest incidents of some datasets that no walk has come to.
// The most recent come first and, of those, the furthest downstream.
func (t *tracer) unreached(datasets []link.Dataset) []Hop {
	var hops []Hop
	depth := map[link.Dataset]int{}
	for _, d := range datasets {
		for _, h := range t.asked(d) {
			if !t.reached[h.onset()] {
				hops = append(hops, h)
				depth[d] = len(upstreamOf(t.Graph, d))
			}
		}
	}
	slices.SortStableFunc(hops, func(a, b Hop) int {
		return cmp.Or(cmp.Compare(t.lastUnusual(b).end, t.lastUnusual(a).end), cmp.Compare(depth[b.Dataset], depth[a.Dataset]))
	})
	return hops
}

func (t *tracer) lastUnusual(h Hop) span { return t.series[h.Dataset].span(h.Incident.Last) }

// age counts the steps since an incident's last unusual one.
// It also grows once the dataset's own job has stopped, by the snapshots of the one that was asked about.
func (t *tracer) age(h Hop) int {
	s := t.series[h.Dataset]
	steps := t.taken(s) - 1 - h.Incident.Last
	stopped := s.Times[len(s.Times)-1]
	missed := 0
	for _, time := range slices.Backward(t.Clock) {
		if time <= stopped {
			break
		}
		missed++
	}
	return steps + max(missed-1, 0)
}

// over reports whether the named dataset's incident has ended, there or at all its origins.
func (t *tracer) over(own Hop) bool {
	return own.Incident.over() || !slices.ContainsFunc(t.origins, func(o *Origin) bool { return !o.Incident.over() })
}

// displaces reports whether a later incident upstream comes before the named
// dataset's own. It may, since a small fault can drown in an aggregate.
func (t *tracer) displaces(other, own Hop) bool {
	ownEnd := t.series[own.Dataset].span(max(own.Incident.Last, own.Incident.Mended)).end
	switch {
	case t.lastUnusual(other).start <= ownEnd:
		return false
	case t.over(own):
		return true
	case t.Column != "" || t.age(own) == 0:
		return false
	case other.Incident.marginal():
		return t.age(other) == 0
	}
	// A stage may be a night behind its input.
	return t.age(other) <= 1 || own.Incident.marginal() || t.age(own) > recent
}
