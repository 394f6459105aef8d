package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/words"
)

const (
	// mostEvents bounds datasets times snapshots as read, and mostTiles as drawn.
	mostEvents, mostTiles = 60000, 6000
	mostLanes             = 50
	mostMilestones        = 10
	// roomy is the most snapshots whose bars have room for a number.
	roomy = 36
	// tallest is the height of the highest bar, in pixels.
	tallest = 72
)

// A chart is the heat map, with the volume of change above it.
type chart struct {
	Span, Peak string
	Roomy      bool
	// Width is the least, in pixels. A narrower window scrolls.
	Width int
	// Names is the width of their column.
	Names      int
	Ticks      []tick
	Steps      []step
	Lanes      []lane
	Milestones []milestone
	// Earlier counts the milestones that are not listed.
	Earlier string
	Notices []notice

	since, until time.Time
}

// A tick dates the first of some steps.
type tick struct {
	Label, Below string
	Steps        int
}

// A step is one snapshot, summed over all datasets.
type step struct {
	Name, Letter, Title, Total string
	// Partial says that some dataset's changes are not in the bar.
	Partial bool
	Height  int
	Blocks  []block
	counts  history.Counts
}

// A block is a part of a bar, in pixels from its top.
type block struct {
	Class     string
	Y, Height int
}

type lane struct {
	Name  string
	Tiles []tile
}

type tile struct {
	look
	Title string
}

// A milestone is an event that its tile alone does not explain.
type milestone struct {
	Look          look
	When, Dataset string
	Story         []string
}

func (s *subject) chart(ctx context.Context, store *history.Store, opts Options) (c chart, err error) {
	window := history.TimelineOptions{
		Scope: scopeOf(s.Comparison),
		Since: opts.Since, Until: opts.Until, Rename: opts.Compare.Projection.Rename,
	}
	log, err := store.Log(ctx, window.Scope)
	if err != nil && !errors.Is(err, history.ErrCorrupt) { // the overview draws damage as gaps
		return c, err
	}
	widest := 1
	for _, snap := range log {
		widest = max(widest, snap.DatasetCount)
	}
	asked := cmp.Or(opts.Snapshots, DefaultSnapshots)
	limit := min(asked, max(mostEvents/widest, 2))
	// An old incident is drawn with a little of what followed, not pushed off the chart.
	at := slices.IndexFunc(log, func(snap history.Snapshot) bool { return snap.ID() == s.After.ID() })
	if at >= limit-1 && opts.Since.IsZero() && opts.Until.IsZero() {
		window.Until = log[at-limit/4].Time
	}
	timelines, earlier, err := store.Overview(ctx, window, limit)
	if errors.Is(err, history.ErrCorrupt) {
		return chart{Notices: []notice{{"The history cannot be drawn: " + clip(err.Error(), longestLine), "pwhist verify"}}}, nil
	} else if err != nil {
		return c, err
	}
	if len(timelines) == 0 || len(timelines[0].Events) == 0 {
		return chart{Notices: []notice{{"No snapshot with a dataset lies in this period.", "pwhist log"}}}, nil
	}
	events := timelines[0].Events
	c.Span = words.Count(len(events), "snapshot") + ", " + moment(events[0].Time) + " to " + moment(events[len(events)-1].Time)
	c.Roomy = len(events) <= roomy
	c.Ticks = ticks(events)
	c.since = events[0].Time
	c.until = events[len(events)-1].Time
	c.Names = 150
	for _, t := range timelines {
		c.Names = min(max(c.Names, 20+letterWidth*utf8.RuneCountInString(t.Dataset)), 340)
	}
	c.Width = c.Names + 16*len(events)
	if c.Roomy {
		c.Width = c.Names + max(32*len(events), 44*len(c.Ticks))
	}
	c.addSteps(timelines, map[string]string{s.Before.ID(): "A", s.After.ID(): "B"})
	c.addMilestones(timelines)

	later := slices.IndexFunc(log, func(snap history.Snapshot) bool { return window.Until.IsZero() || !snap.Time.After(window.Until) })
	later = max(later, 0)
	if earlier+later > 0 {
		text := fmt.Sprintf("Not drawn: %s earlier and %s later snapshots.", words.Number(earlier), words.Number(later))
		if limit < asked && len(events) == limit {
			text += fmt.Sprintf(" With %s, %d snapshots fit at a time; --since and --until choose which.", words.Count(widest, "dataset"), limit)
		} else {
			text += " --since, --until and --snapshots choose others."
		}
		c.Notices = append(c.Notices, notice{Text: text})
	}
	if rest := c.addLanes(s.busiestFirst(timelines)); len(rest) > 0 {
		active := len(slices.DeleteFunc(slices.Clone(rest), func(t *history.Timeline) bool { return activity(t) == 0 }))
		c.Notices = append(c.Notices, notice{
			fmt.Sprintf("Not in the heat map, but counted in the bars: %s, %s of them with a change or a gap. Each has a timeline:",
				words.Count(len(rest), "more dataset"), words.Number(active)),
			shell("pwhist", "timeline", rest[0].Dataset, "--namespace", window.Scope.Namespace, "--scope", window.Scope.Name),
		})
	}
	return c, nil
}

func activity(t *history.Timeline) (n int) {
	for i := range t.Events {
		if t.Events[i].Status != compare.Same || t.Events[i].Unusual != nil {
			n++
		}
	}
	return n
}

// busiestFirst puts the datasets of the verdict first, and then those with most to show.
func (s *subject) busiestFirst(timelines []*history.Timeline) []*history.Timeline {
	places := map[*history.Timeline]int{}
	for _, t := range timelines {
		places[t] = len(s.ranked) + len(t.Events) - activity(t)
		if rank, ok := s.rank[t.Dataset]; ok && (s.ranked[rank].Status != compare.Same || slices.ContainsFunc(t.Events, isUnusual)) {
			places[t] = rank
		}
	}
	slices.SortStableFunc(timelines, func(a, b *history.Timeline) int { return places[a] - places[b] })
	return timelines
}

func ticks(events []history.Event) (all []tick) {
	below := ""
	every := (len(events) + 11) / 12
	switch span := events[len(events)-1].Time.Sub(events[0].Time); {
	case span > 300*24*time.Hour:
		below = "2006"
	case span < time.Duration(len(events)-1)*20*time.Hour/time.Duration(every):
		below = "15:04"
	}
	for group := range slices.Chunk(events, every) {
		t := tick{Steps: len(group)}
		if len(group) == every { // a shorter one has no room
			t.Label, t.Below = group[0].Time.Format("2 Jan"), group[0].Time.Format(below)
		}
		all = append(all, t)
	}
	return all
}

// volume returns the records that an event changed, and whether that is all of them.
func volume(e *history.Event) (c history.Counts, whole bool) {
	switch {
	case e.Kind == history.First || e.Kind == history.Compared && e.Status == compare.Same:
		return c, true
	case e.Counts == nil:
		return c, false
	}
	c = *e.Counts
	c[compare.Same] = 0
	return c, urgency(e.Status) == 0 && c.Changes() == c.Total()
}

func (c *chart) addSteps(timelines []*history.Timeline, letters map[string]string) {
	var peak uint64
	for i, e := range timelines[0].Events {
		s := step{Name: name(e.SnapshotID) + ", " + moment(e.Time), Letter: letters[e.SnapshotID]}
		uncounted := 0
		compared := false
		for _, t := range timelines {
			counts, whole := volume(&t.Events[i])
			for _, status := range []compare.Status{compare.Changed, compare.Added, compare.Removed} {
				s.counts[status] += counts[status]
			}
			compared = compared || t.Events[i].Kind != history.First
			if !whole {
				uncounted++
			}
		}
		s.Title = "Records: " + s.counts.Tally(false)
		switch {
		case !compared:
			s.Title = "Nothing earlier to compare with"
		case uncounted > 0:
			s.Partial = true
			s.Title = "Records counted: " + s.counts.Tally(false) + "; " + words.Count(uncounted, "dataset") + " could not be counted in full"
		default:
			s.Total = "0"
		}
		if s.counts.Total() > 0 {
			s.Total = brief(s.counts.Total())
		}
		c.Steps = append(c.Steps, s)
		peak = max(peak, s.counts.Total())
	}
	c.Peak = words.Number(peak)
	for i := range c.Steps {
		s := &c.Steps[i]
		for _, status := range []compare.Status{compare.Removed, compare.Added, compare.Changed} {
			if n := s.counts[status]; n > 0 {
				height := max(int(tallest*float64(n)/float64(peak)), 2) // a few rows still show
				s.Blocks, s.Height = append(s.Blocks, block{lookOf(status).Class, s.Height, height}), s.Height+height
			}
		}
	}
}

// brief writes a number in at most four characters.
func brief(n uint64) string {
	x, unit := float64(n), ""
	for _, larger := range []string{"k", "M", "G", "T"} {
		if x >= 999.5 {
			x, unit = x/1000, larger
		}
	}
	if unit != "" && x < 9.95 {
		return fmt.Sprintf("%.1f%s", x, unit)
	}
	return fmt.Sprintf("%.0f%s", x, unit)
}

// addLanes returns the timelines that there was no room for.
func (c *chart) addLanes(timelines []*history.Timeline) (rest []*history.Timeline) {
	n := min(len(timelines), mostLanes, mostTiles/len(c.Steps))
	for _, t := range timelines[:n] {
		l := lane{Name: name(t.Dataset)}
		for i := range t.Events {
			look := eventLook(&t.Events[i])
			l.Tiles = append(l.Tiles, tile{look, clip(strings.Join(append([]string{look.Word}, story(t, &t.Events[i])...), " · "), longestLine)})
		}
		c.Lanes = append(c.Lanes, l)
	}
	return timelines[n:]
}

// isUnusual is false for the mending of an incident.
func isUnusual(e history.Event) bool { return e.Unusual != nil && e.Unusual.Mends == "" }

// eventLook shades a step by how unusual it is for its dataset. The share of its
// rows that changed would make every tiny table look alarming.
func eventLook(e *history.Event) look {
	l := lookOf(e.Status)
	switch {
	case e.Kind != history.Gap && !e.Present && e.Status == compare.Same:
		return look{"absent", "", "absent"}
	case e.Kind == history.First:
		return look{"first", "○", "first, with nothing to compare"}
	case e.Status == compare.Changed && (e.RevertsTo != "" || e.Unusual != nil && !isUnusual(*e)):
		l.Glyph = "↺"
		l.Word = "CHANGED back"
	}
	const farOut = 3
	switch {
	case isUnusual(*e) && e.Unusual.Score >= farOut:
		l.Class += " unusual heat3"
		l.Word += ", very unusual"
	case isUnusual(*e):
		l.Class += " unusual heat2"
		l.Word += ", unusual"
	case e.Status == compare.Changed && (e.Counts == nil || e.Counts.Total() == 0):
		l.Class += " uncounted"
	case e.Status == compare.Changed:
		l.Class += " heat0"
	}
	return l
}

func story(t *history.Timeline, e *history.Event) []string {
	var parts []string
	if e.Counts != nil && e.Counts.Changes() > 0 {
		parts = append(parts, e.Counts.Tally(true))
	} else if e.Present {
		parts = append(parts, words.Count(e.Rows, "row"))
	}
	if isUnusual(*e) {
		parts = append(parts, e.Unusual.Alarms[0].String())
	}
	for _, cause := range t.Causes(e) {
		parts = append(parts, cause.String())
	}
	return lines(parts)
}

func (c *chart) addMilestones(timelines []*history.Timeline) {
	total := 0
	for i := range slices.Backward(c.Steps) {
		for _, t := range timelines {
			e := &t.Events[i]
			if e.Status == compare.Same || e.Status == compare.Changed && e.RevertsTo == "" {
				continue
			}
			total++
			if total <= mostMilestones {
				c.Milestones = append(c.Milestones, milestone{eventLook(e), name(e.SnapshotID), name(t.Dataset), story(t, e)})
			}
		}
	}
	if total > mostMilestones {
		c.Earlier = words.Number(total - mostMilestones)
	}
}
