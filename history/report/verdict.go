package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/words"
)

const (
	// mostFindings datasets are described, the first openFindings without a click.
	mostFindings, openFindings = 200, 8
	mostLines                  = 12
	// mostColumnCharts datasets have a chart of up to mostBars columns.
	mostColumnCharts, mostBars = 12, 12
)

// A look is how a state is drawn. No two differ by colour alone.
type look struct{ Class, Glyph, Word string }

func lookOf(s compare.Status) look {
	glyphs := [...]string{
		compare.Same: "=", compare.Changed: "Δ", compare.Added: "+", compare.Removed: "−", compare.Unknown: "?", compare.Incomparable: "⊘",
	}
	return look{strings.ToLower(s.String()), glyphs[s], s.String()}
}

type verdict struct {
	Look              look
	Headline, Scope   string
	Resolution        compare.Level
	Projection, Doubt bool
	Sides             [2]side
	Causes, Next      []string
	// Gate is the outcome of the report's own gate, or else of the one that judged the later snapshot.
	Gate         string
	GateFindings []string
	Open, Folded []finding
	Same         string
	Notices      []notice
}

type side struct{ Letter, Role, ID, Facts string }

// A finding is what there is to say of one dataset.
type finding struct {
	Look          look
	Name, Summary string
	Causes        []string
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04 UTC") }

func sideOf(letter, role string, s *history.Snapshot) side {
	facts := []string{moment(s.Time), words.Count(s.Rows, "row")}
	if s.Imported {
		facts[1] = "imported"
	}
	if !s.Complete() {
		facts = append(facts, "incomplete")
	}
	if v := s.Context.SourceVersion; v != "" {
		facts = append(facts, "version "+name(v))
	}
	return side{letter, role, name(s.ID()), strings.Join(facts, " · ")}
}

func outcomeText(o history.Outcome) string {
	return strings.ToUpper(strings.ReplaceAll(o.String(), "_", " "))
}

// reasonsOf gives the first reason of each dataset that did not pass.
func reasonsOf(j *history.Judgement) []string {
	reasons := slices.Clone(j.Findings)
	for _, d := range j.Datasets {
		if d.Outcome != history.Pass && len(d.Findings) > 0 {
			reasons = append(reasons, d.Dataset+": "+d.Findings[0])
		}
	}
	return reasons
}

func (s *subject) verdict() verdict {
	about := s.Advice().ByDataset()
	next := hintTexts(nil, about[""])
	v := verdict{
		Look: lookOf(s.Status), Scope: name(history.ScopeName(s.After.Context.Scope)), Resolution: s.Resolution,
		Sides:  [2]side{sideOf("A", "Before", &s.Before), sideOf("B", "After", &s.After)},
		Causes: lines(advice.Lines(about[""].Causes)), Doubt: urgency(s.Status) == 1,
	}
	switch stored := s.After.Judgement; {
	case s.Judgement != nil:
		v.Gate = outcomeText(s.Outcome)
		v.GateFindings = lines(s.Findings)
	case stored != nil:
		v.Gate = outcomeText(stored.Outcome) + " in " + name(s.After.ID())
		if s.After.Accepted {
			v.Gate += ", since accepted"
		}
		v.GateFindings = lines(reasonsOf(stored))
	}
	var (
		counts, leftOut history.Counts
		findings        []finding
		same            []string
	)
	for _, d := range s.ranked {
		counts[d.Status]++
		v.Projection = v.Projection || d.Projected != nil && d.Projected.Possible
		var own advice.Advice
		if d.Label != "" {
			own = about[d.Label]
		}
		switch {
		case d.Status == compare.Same && len(own.Causes) == 0:
			same = append(same, name(d.Label))
		case len(findings) == mostFindings:
			leftOut[d.Status]++
		default:
			causes := advice.Lines(own.Causes)
			if len(causes) == 0 && urgency(d.Status) == 1 {
				causes = []string{reasonText(d.Reason)}
			}
			findings = append(findings, finding{lookOf(d.Status), name(d.Label), summary(d), lines(causes)})
			next = hintTexts(next, own)
		}
	}
	open := min(len(findings), openFindings)
	v.Open = findings[:open]
	v.Folded = findings[open:]
	v.Next = lines(next)
	v.Headline = s.headline(counts)
	if v.Projection && s.Status == compare.Same {
		v.Headline += " in the columns compared"
	}
	if len(same) > mostLines {
		same = append(same[:mostLines], "and "+words.Number(len(same)-mostLines)+" more")
	}
	v.Same = strings.Join(same, ", ")
	if leftOut.Total() > 0 {
		v.Notices = append(v.Notices, notice{
			fmt.Sprintf("Not described here: %s (%s).", words.Count(leftOut.Total(), "more dataset"), leftOut.Tally(true)),
			s.command(compare.Dataset, "--limit", "0"),
		})
	}
	return v
}

// hintTexts adds the hints that texts lacks. The page has the detail that further ones lead to.
func hintTexts(texts []string, given advice.Advice) []string {
	for _, h := range given.Hints {
		if !h.Further && !slices.Contains(texts, h.Text) {
			texts = append(texts, h.Text)
		}
	}
	return texts
}

func (s *subject) headline(datasets history.Counts) string {
	total, changed, doubt := datasets.Total(), datasets.Changes(), datasets[compare.Unknown]+datasets[compare.Incomparable]
	of := func(n uint64) string {
		if total == 1 {
			return name(s.Datasets[0].Label)
		}
		return words.Number(n) + " of " + words.Count(total, "dataset")
	}
	switch {
	case s.Status == compare.Same:
		return "Nothing changed"
	case changed > 0 && doubt > 0:
		return fmt.Sprintf("%s changed, and %s more may have", of(changed), words.Number(doubt))
	case changed > 0:
		return of(changed) + " changed"
	case urgency(s.Status) == 0:
		return "Something changed: " + s.Counts.Tally(false)
	case doubt > 0:
		return "Cannot tell whether " + of(doubt) + " changed"
	}
	return "Cannot tell whether anything changed"
}

func summary(d *history.DatasetChange) string {
	size := func(side *history.Dataset) string {
		switch {
		case side == nil:
			return "absent"
		case side.State == nil:
			return "not read"
		case !side.Complete:
			return words.Count(side.Rows, "row") + " read"
		}
		return words.Count(side.Rows, "row")
	}
	if d.Records != nil && d.Mismatch == compare.ReasonNone && d.Before != nil && d.After != nil && d.Records.Total() > 0 {
		return "Records: " + d.Records.Tally(true)
	}
	return size(d.Before) + " → " + size(d.After)
}

func reasonText(r compare.Reason) string {
	return strings.ToLower(strings.ReplaceAll(r.String(), "_", " "))
}

// lines bounds the sentences of an explanation, and makes them safe.
func lines(all []string) (shown []string) {
	for _, line := range all[:min(len(all), mostLines)] {
		shown = append(shown, clip(line, longestLine))
	}
	if len(all) > mostLines {
		shown = append(shown, "… and "+words.Count(len(all)-mostLines, "more line"))
	}
	return shown
}

// remedy ends a sentence about detail that a side lacks.
func (s *subject) remedy(flags string) string {
	if s.Before.Thinned != 0 || s.After.Thinned != 0 {
		return ", after it was thinned"
	}
	return "; capture with " + flags + " to have them"
}

type columnCharts struct {
	Charts  []columnChart
	Notices []notice
}

type columnChart struct {
	Name, Of, More string
	Dataset        int
	Bars           []bar
}

type bar struct {
	Name, Count, Share string
	Width              float64
	// Filter is the column's option among the rows' filters, or 0 if it has none.
	Filter int
}

// columns charts each column's changes against the records that both sides have.
func (s *subject) columns(rows rowList) (out columnCharts) {
	var leftOut, unretained int
	for rank, d := range s.ranked {
		switch {
		case len(d.Columns) == 0 || d.Records == nil:
			if d.Status == compare.Changed && (retained(d) < compare.Value || s.Resolution < compare.Record) {
				unretained++
			}
			continue
		case len(out.Charts) == mostColumnCharts:
			leftOut++
			continue
		}
		paired := max(d.Records[compare.Same]+d.Records[compare.Changed], d.Columns[0].Changed)
		chart := columnChart{Name: name(d.Label), Of: words.Count(paired, "record"), Dataset: rank}
		for _, c := range d.Columns[:min(len(d.Columns), mostBars)] {
			share := 100 * float64(c.Changed) / float64(paired)
			chart.Bars = append(chart.Bars, bar{name(c.Column), words.Number(c.Changed), percent(share), max(round(share), 0.8), rows.columns[c.Column]})
		}
		if more := len(d.Columns) - mostBars; more > 0 {
			chart.More = words.Count(more, "more column")
		}
		out.Charts = append(out.Charts, chart)
	}
	if leftOut > 0 || slices.ContainsFunc(out.Charts, func(c columnChart) bool { return c.More != "" }) {
		text := "Only the columns with most changes are charted."
		if leftOut > 0 {
			text = "Not charted: " + words.Count(leftOut, "more dataset") + " with changed columns."
		}
		out.Notices = append(out.Notices, notice{text, s.command(compare.Value, "--format", "csv")})
	}
	if unretained > 0 {
		why := "a side retained no values" + s.remedy("--key and --keep-values")
		if s.opts.Resolution == compare.Dataset {
			why = "only datasets were compared"
		}
		out.Notices = append(out.Notices, notice{Text: "Columns are not known for " + words.Count(unretained, "changed dataset") + ", since " + why + "."})
	}
	return out
}

func round(x float64) float64 { return float64(int(x*10+0.5)) / 10 }

// percent never rounds some to none, nor most to all.
func percent(share float64) string {
	switch {
	case share < 0.1:
		return "<0.1%"
	case share < 10:
		return fmt.Sprintf("%.1f%%", share)
	}
	return fmt.Sprintf("%d%%", int(share))
}
