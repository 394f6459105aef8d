package render

import (
	"slices"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
)

func outcomeWords(o history.Outcome) string { return strings.ReplaceAll(o.String(), "_", " ") }

func (p *Printer) outcome(o history.Outcome, width int) string {
	like := map[history.Outcome]compare.Status{history.Pass: compare.Same, history.Fail: compare.Removed, history.CannotTell: compare.Unknown}
	return p.paint(like[o], outcomeWords(o), width)
}

// gate writes a judgement, with a row for each dataset. Main is the baseline that
// goes without saying.
func (p *Printer) gate(j *history.Judgement, main string) {
	p.line("\nGate: %s", p.outcome(j.Outcome, 0))
	for _, finding := range j.Findings {
		p.prose(2, finding)
	}
	listed := j.Datasets
	if p.Limit > 0 {
		listed = listed[:min(len(listed), p.Limit)]
	}
	var outcomes, names int
	for _, d := range listed {
		outcomes = max(outcomes, len(d.Outcome.String()))
		names = max(names, min(width(Safe(d.Dataset)), 30))
	}
	margin := pad("", 2+outcomes+2+names+2)
	for _, d := range listed {
		if alike := namesAlike(listed, d, main); len(alike) >= fewestGrouped {
			if alike[0] == d.Dataset {
				p.gateGroup(d, alike, outcomes, main)
			}
			continue
		}
		head := "  " + p.outcome(d.Outcome, outcomes) + "  " + pad(Safe(d.Dataset), names) + "  "
		remarks := outcomeRemarks(d, main)
		if len(remarks) == 0 || width(Safe(d.Dataset)) > names {
			p.line("%s", strings.TrimRight(head, " "))
			head = margin
		}
		for _, remark := range remarks {
			p.line("%s", head+strings.TrimPrefix(wrap(margin, margin+"  ", Safe(remark)), margin))
			head = margin
		}
	}
	if more := len(j.Datasets) - len(listed); more > 0 {
		p.line("  %s not shown; --limit 0 lists all.", Count(more, "more dataset"))
	}
}

// fewestGrouped is how many datasets must have the same reason for it to be said once.
const fewestGrouped = 3

// namesAlike returns the datasets that have d's outcome, for its reasons. One that failed stands alone.
func namesAlike(all []history.DatasetOutcome, d history.DatasetOutcome, main string) (names []string) {
	if d.Outcome == history.Fail || len(d.Findings) == 0 {
		return nil
	}
	remarks := outcomeRemarks(d, main)
	for _, other := range all {
		if other.Outcome == d.Outcome && slices.Equal(outcomeRemarks(other, main), remarks) {
			names = append(names, other.Dataset)
		}
	}
	return names
}

// gateGroup writes one row for some datasets that are like d.
func (p *Printer) gateGroup(d history.DatasetOutcome, names []string, outcomeWidth int, main string) {
	margin := pad("", 2+outcomeWidth+2)
	listed := wrap(margin, margin, Safe(strings.Join(names, ", ")))
	p.line("  %s  %s", p.outcome(d.Outcome, outcomeWidth), strings.TrimPrefix(listed, margin))
	for _, remark := range outcomeRemarks(d, main) {
		p.prose(len(margin)+2, remark)
	}
}

func outcomeRemarks(d history.DatasetOutcome, main string) (remarks []string) {
	if d.Accepted {
		remarks = append(remarks, "accepted")
	}
	remarks = append(remarks, d.Findings...)
	if d.Baseline != "" && d.Baseline != main {
		remarks = append(remarks, "against "+d.Baseline)
	}
	return remarks
}

// judgementMarkdown writes the table of Printer.gate.
func (p *Printer) judgementMarkdown(j *history.Judgement, main string) {
	if len(j.Datasets) > 0 {
		p.markdownTable("Outcome", "Dataset", "Why")
	}
	for _, d := range j.Datasets {
		p.markdownRow(outcomeWords(d.Outcome), Safe(d.Dataset), Safe(strings.Join(outcomeRemarks(d, main), "; ")))
	}
}

// standing says in a few words what became of a snapshot, or nothing if it was not judged.
func standing(s *history.Snapshot) string {
	var parts []string
	if s.Judgement != nil {
		parts = append(parts, outcomeWords(s.Judgement.Outcome))
	}
	if s.Accepted {
		parts = append(parts, "accepted")
	} else if len(s.Acceptances) > 0 {
		parts = append(parts, "accepted in part")
	}
	return strings.Join(parts, ", ")
}

// showStanding writes what a gate made of a snapshot, and what has been accepted.
func (p *Printer) showStanding(s *history.Snapshot) {
	if s.Judgement != nil {
		p.gate(s.Judgement, "")
	}
	for _, a := range s.Acceptances {
		p.line("")
		p.prose(0, "Accepted at "+a.Time.Format(time.RFC3339)+": "+acceptedText(a))
	}
}

func acceptedText(a history.Acceptance) string {
	text := "all datasets"
	if len(a.Datasets) > 0 {
		text = list(a.Datasets)
	}
	if a.Note != "" {
		text += " (" + a.Note + ")"
	}
	return text
}

// Accepted writes the result of accept.
func (p *Printer) Accepted(a *history.Accepted) {
	if len(a.LeftOut) > 0 {
		p.Note("not read in full, and so not accepted: " + list(a.LeftOut))
	}
	if p.Format != JSON {
		p.prose(0, "Accepted "+a.SnapshotID+": "+acceptedText(a.Acceptance))
		return
	}
	document(p, struct {
		versioned
		SnapshotID string `json:"snapshot_id"`
		acceptanceJSON
		LeftOut []string `json:"left_out"`
	}{version(), a.SnapshotID, acceptanceOf(a.Acceptance), orEmpty(a.LeftOut)})
}

type judgementJSON struct {
	Outcome  history.Outcome `json:"outcome"`
	Findings []string        `json:"findings"`
	Datasets []outcomeJSON   `json:"datasets"`
}

type outcomeJSON struct {
	Label    string          `json:"label"`
	Outcome  history.Outcome `json:"outcome"`
	Baseline *string         `json:"baseline_id"`
	Findings []string        `json:"findings"`
	Accepted bool            `json:"accepted"`
}

type acceptanceJSON struct {
	Datasets []string  `json:"datasets"`
	Note     string    `json:"note"`
	Time     time.Time `json:"time"`
}

func judgementOf(j *history.Judgement) *judgementJSON {
	if j == nil {
		return nil
	}
	return &judgementJSON{j.Outcome, orEmpty(j.Findings), each(j.Datasets, func(d history.DatasetOutcome) outcomeJSON {
		out := outcomeJSON{Label: d.Dataset, Outcome: d.Outcome, Findings: orEmpty(d.Findings), Accepted: d.Accepted}
		if d.Baseline != "" {
			out.Baseline = &d.Baseline
		}
		return out
	})}
}

func acceptanceOf(a history.Acceptance) acceptanceJSON {
	return acceptanceJSON{orEmpty(a.Datasets), a.Note, a.Time}
}

// outcomeOf returns a dataset's outcome, or nil if it has none.
func outcomeOf(j *history.Judgement, dataset string) *history.Outcome {
	if d := j.Of(dataset); d != nil {
		return &d.Outcome
	}
	return nil
}

// FirstCheck writes the outcome of a gate that had no baseline.
func (p *Printer) FirstCheck(c *history.Checked) {
	given := c.Advice()
	p.Hints(given.Hints)
	j := *c.Judgement
	j.Findings = slices.Concat(advice.Lines(given.Causes), j.Findings)
	// That a dataset has no baseline has been said.
	j.Datasets = slices.DeleteFunc(slices.Clone(j.Datasets), func(d history.DatasetOutcome) bool { return d.Young || d.Outcome == history.Pass })
	findings := j.Findings
	for _, d := range j.Datasets {
		findings = append(findings, d.Dataset+": "+strings.Join(d.Findings, "; "))
	}
	switch p.Format {
	case Text:
		p.gate(&j, "")
	case JSON:
		unclosed(p, diffJSON{
			versioned: version(), verdictJSON: verdictOf(compare.Unknown, compare.ReasonNotCaptured), Resolution: compare.Dataset,
			After: c.Context, Outcome: c.Outcome, Findings: findings, Gate: judgementOf(c.Judgement),
			Datasets: []datasetChangeJSON{}, Snapshot: capturedOf(&c.Captured), Advice: adviceOf(given),
		})
		p.write([]byte(`,"explanations":[],"rows":[],"trimmed":false}` + "\n"))
	case Markdown:
		p.line("Gate: **%s**\n", outcomeWords(c.Outcome))
		for _, finding := range findings {
			p.line("- Note: %s", markdown(Safe(finding)))
		}
	default:
		p.Note(strings.Join(findings, "; ") + ", outcome " + c.Outcome.String())
	}
}
