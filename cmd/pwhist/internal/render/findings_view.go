package render

import (
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// topFindings is how many findings are shown of a dataset that failed a gate.
const topFindings = 3

func (v View) explains() bool { return v.Asked != nil && v.Asked.Explain }

// selected returns the number of the finding whose rows are listed, or zero.
func (v View) selected() int {
	if v.Asked == nil {
		return 0
	}
	return v.Asked.Finding
}

// shownFindings returns the findings of a dataset that go with the comparison,
// and the number of the first.
func (v View) shownFindings(e *history.Explanation) (shown []history.Finding, first int) {
	switch n := v.selected(); {
	case n > 0:
		return e.Findings[n-1 : n], n
	case v.explains():
		return e.Findings, 1
	}
	shown = e.Findings[:min(len(e.Findings), topFindings)]
	// Where history has picked out what is unusual, the rest is the night's ordinary work.
	for i, f := range slices.Backward(shown) {
		if f.Unusual {
			return shown[:i+1], 1
		}
	}
	return shown, 1
}

// selectedFinding says which finding the rows that follow are of.
func (p *Printer) selectedFinding(v View) {
	if n := v.selected(); n > 0 && len(v.Explanations) == 1 {
		p.line("")
		p.sentence(0, fmt.Sprintf("Finding %d: ", n), &v.Explanations[0].Findings[n-1])
	}
}

func (p *Printer) explanationsText(v View) {
	if v.selected() > 0 {
		return
	}
	for i := range v.Explanations {
		e := &v.Explanations[i]
		switch {
		case len(e.Findings)+len(e.Remainders) == 0:
		case v.explains() && len(v.Datasets) == 1:
			p.explanation(0, e, p.Limit)
		case v.explains():
			p.line("\n%s", Safe(e.Dataset))
			p.explanation(2, e, p.Limit)
		default:
			p.line("\nWhat changed in %s:", Safe(e.Dataset))
			shown, _ := v.shownFindings(e)
			for n := range shown {
				p.finding(2, n+1, &shown[n], e)
			}
			if len(shown) == 0 {
				p.remainders(2, e)
			}
		}
	}
}

// findingLines returns each finding that goes with the comparison as a sentence.
func (v View) findingLines() (lines []string) {
	for i := range v.Explanations {
		e := &v.Explanations[i]
		shown, first := v.shownFindings(e)
		for n := range shown {
			lines = append(lines, fmt.Sprintf("%s, %d: %s", e.Dataset, first+n, &shown[n]))
		}
	}
	return lines
}

func (p *Printer) explanationsMarkdown(v View) {
	for i, line := range v.findingLines() {
		if i == 0 {
			p.line("")
		}
		p.line("- Finding: %s", markdown(Safe(line)))
	}
}

// hintAtValues names the flag that gives programs the values which text shows
// beside each record.
func (p *Printer) hintAtValues(v View) {
	narrowed := v.Asked != nil && (len(v.Asked.Columns) > 0 || v.Asked.Finding > 0)
	if narrowed && !v.Asked.Detail && v.Resolution == compare.Record {
		p.Hint("these rows are records, without values; for the old and new values, add --resolution value")
	}
}
