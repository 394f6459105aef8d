package trace

import (
	"cmp"
	"slices"
)

// maxCompared bounds the origins whose findings are compared, since each costs a pass over its changes.
const maxCompared = 8

// rank orders the origins by time, then by whether their findings agree along the
// path, and then by how unusual they are.
func (t *tracer) rank() ([]*Origin, error) {
	slices.SortStableFunc(t.origins, t.compare)
	var origins []*Origin
	listed := map[onset]bool{}
	for _, o := range t.origins {
		if !listed[o.onset()] {
			listed[o.onset()] = true
			origins = append(origins, o)
		}
	}
	all := slices.Clone(origins)
	origins = slices.DeleteFunc(origins, func(o *Origin) bool { return slices.ContainsFunc(all, o.within) })
	if len(origins) < 2 {
		return origins, nil
	}
	for _, o := range origins[:min(len(origins), maxCompared)] {
		if err := t.checkAgreement(o); err != nil {
			return nil, err
		}
		if o.Agrees {
			o.tie = tight
		}
	}
	origins = slices.DeleteFunc(origins, func(o *Origin) bool { return o.tie == later })
	alignNights(origins)
	slices.SortStableFunc(origins, t.compare)
	return upstreamFirst(origins), nil
}

// within reports whether o is only the later steps of another origin, as the question's time or column cuts it.
func (o *Origin) within(other *Origin) bool {
	return !o.Own() && o.Dataset == other.Dataset && other.Incident.First < o.Incident.First && o.Incident.First <= other.Incident.Last
}

func (t *tracer) compare(a, b *Origin) int {
	return cmp.Or(
		cmp.Compare(a.group, b.group),
		cmp.Compare(a.tie, b.tie),
		cmp.Compare(a.time.end, b.time.end),
		t.compareUnlinked(a, b),
		trueFirst(a.Agrees, b.Agrees),
		trueFirst(t.inColumn(a), t.inColumn(b)),
		trueFirst(a.unbroken(), b.unbroken()),
		cmp.Compare(t.firstStep(b.Hop).Score, t.firstStep(a.Hop).Score),
	)
}

// compareUnlinked orders the origins of one night as they were captured, if no
// lineage is declared. Jobs tend to list a table before what is built from it.
func (t *tracer) compareUnlinked(a, b *Origin) int {
	if a.Graph.Declared || b.Graph.Declared {
		return 0
	}
	ended := func(o *Origin) int64 { return t.series[o.Dataset].span(o.Incident.First).end }
	return cmp.Or(cmp.Compare(ended(a), ended(b)), slices.Index(t.All, a.Dataset)-slices.Index(t.All, b.Dataset))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (t *tracer) firstStep(h Hop) *Step { return &t.series[h.Dataset].Steps[h.Incident.First] }

func (t *tracer) inColumn(o *Origin) bool {
	return t.Column != "" && t.firstStep(o.Hop).concerns(t.Column)
}

// unbroken reports whether the incident shows in every dataset of the path.
func (o *Origin) unbroken() bool {
	return !slices.ContainsFunc(o.Path, func(h Hop) bool { return h.Incident == nil })
}

// alignNights gives one time to the origins whose steps overlap, as those of two
// jobs do in one night.
func alignNights(origins []*Origin) {
	byTime := slices.SortedFunc(slices.Values(origins), func(a, b *Origin) int { return cmp.Compare(a.time.end, b.time.end) })
	for i := 1; i < len(byTime); i++ {
		if night := byTime[i-1].time; byTime[i].time.start <= night.end {
			byTime[i].time = night
		}
	}
}

// upstreamFirst moves an origin before those on its path. They are origins only
// because the datasets between look usual.
func upstreamFirst(origins []*Origin) []*Origin {
	var ordered []*Origin
	for _, o := range origins {
		at := slices.IndexFunc(ordered, func(placed *Origin) bool {
			return o.tie == tight && o.group == placed.group && slices.ContainsFunc(o.Path[1:], func(h Hop) bool {
				return h.Incident != nil && h.onset() == placed.onset()
			})
		})
		if at < 0 {
			at = len(ordered)
		}
		ordered = slices.Insert(ordered, at, o)
	}
	return ordered
}

// checkAgreement compares an origin's findings with those of the next and the last
// dataset in which its incident shows.
func (t *tracer) checkAgreement(o *Origin) error {
	if len(o.shown) == 0 {
		return nil
	}
	clues, err := t.evidence.Clues(o.Dataset, t.firstStep(o.Hop))
	if err != nil {
		return err
	}
	for _, h := range []Hop{o.shown[0], o.shown[len(o.shown)-1]} {
		others, err := t.evidence.Clues(h.Dataset, t.firstStep(h))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(others, func(clue string) bool { return slices.Contains(clues, clue) }) {
			o.Agrees = true
			break
		}
	}
	return nil
}
