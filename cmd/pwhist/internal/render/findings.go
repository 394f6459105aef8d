package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

// Explained writes the answer of explain.
func (p *Printer) Explained(e *history.Explained) {
	advice := e.Advice()
	if p.Format == JSON {
		document(p, p.explainedOf(e, advice))
		return
	}
	p.line("%s  %s", p.status(e.Status, 0), Safe(e.Dataset+", "+e.Before.ID()+" -> "+e.After.ID()))
	if e.Status == compare.Same {
		p.line("No record changed.")
	} else if e.Records.Total() > 0 {
		p.line("Records: %s", e.Records.Tally(false))
	}
	p.advise(0, advice)
	p.explanation(0, &e.Explanation, p.Limit)
	p.Hints(advice.Hints)
}

// explanation writes up to limit findings, or all for zero, and what they leave.
func (p *Printer) explanation(indent int, e *history.Explanation, limit int) {
	shown := e.Findings
	if limit > 0 {
		shown = shown[:min(len(shown), limit)]
	}
	for i := range shown {
		p.line("")
		p.finding(indent, i+1, &shown[i], e)
	}
	margin := pad("", indent)
	if more := len(e.Findings) - len(shown); more > 0 {
		p.line("\n%s%s not shown; --format json lists all.", margin, Count(more, "more finding"))
	}
	if len(e.Remainders) > 0 {
		heading := "The other changes have no pattern:"
		if len(e.Findings) == 0 {
			heading = "The changes have no pattern:"
		}
		p.line("\n%s%s", margin, heading)
		p.remainders(indent+2, e)
	}
}

func (p *Printer) remainders(indent int, e *history.Explanation) {
	const most = 8
	for i, f := range e.Remainders[:min(len(e.Remainders), most)] {
		text := Safe(f.What()) + ": " + Count(f.Rows, "row")
		if f.Column != "" {
			text = Safe(f.What()) + " in " + Count(f.Rows, "row")
		}
		p.fitted(indent, text+",", "e.g. "+exampleText(e, &e.Remainders[i]))
	}
	if more := len(e.Remainders) - most; more > 0 {
		p.line("%sand %s, which --format json lists", pad("", indent), Number(more)+" more")
	}
}

// finding writes one finding under its number, with what is usual and an example.
func (p *Printer) finding(indent, number int, f *history.Finding, e *history.Explanation) {
	label := fmt.Sprintf("%d. ", number)
	p.sentence(indent, label, f)
	for _, line := range append(each(f.Notes(), Safe), "e.g. "+exampleText(e, f)) {
		p.line("%s%s", pad("", indent+len(label)), line)
	}
}

// sentence writes a finding after a label, with its segment on a line of its own if need be.
func (p *Printer) sentence(indent int, label string, f *history.Finding) {
	segment := f.Segment()
	p.fitted(indent, label+Safe(strings.TrimSuffix(f.String(), " "+segment)), Safe(segment))
}

// fitted writes two safe texts on one line if they fit, and otherwise on two.
func (p *Printer) fitted(indent int, first, second string) {
	margin := pad("", indent)
	if second == "" || indent+width(first)+1+width(second) <= lineWidth {
		p.line("%s%s %s", margin, first, second)
		return
	}
	p.line("%s%s", margin, first)
	p.line("%s   %s", margin, second)
}

// exampleText returns a finding's first example, made safe.
func exampleText(e *history.Explanation, f *history.Finding) string {
	if len(f.Examples) == 0 {
		return ""
	}
	x := f.Examples[0]
	name := keyText(e.Key, x.Key)
	if x.Row != nil {
		const most = 4
		name = keyText(e.Columns[:min(len(x.Row), most)], x.Row[:min(len(x.Row), most)])
		if len(x.Row) > most {
			name += ", ..."
		}
	}
	switch {
	case x.Before != nil && x.After != nil:
		return name + "  " + changeText([]record.Value{*x.Before}, []record.Value{*x.After})
	case x.After != nil && !slices.Contains(e.Key, f.Column):
		return name + "  " + valueText(*x.After, 0, nil)
	case x.BeforeRows != x.AfterRows && min(x.BeforeRows, x.AfterRows) > 0:
		return name + "  " + Count(x.BeforeRows, "row") + " -> " + Count(x.AfterRows, "row")
	case f.Kind == history.RowsRepeated:
		return name + "  " + Count(x.AfterRows, "row")
	}
	return name
}
