package render

import (
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history"
)

// Traced writes the answer of why.
func (p *Printer) Traced(t *history.Traced) {
	advice := t.Advice()
	if p.Format == JSON {
		document(p, tracedOf(t, advice))
		return
	}
	p.remarks("note: ", labelledLines(advice.Notes))
	p.paragraph(t.Summary())
	if len(t.Origins) == 0 {
		p.paragraph(sightText(nil, t.BlindSpots))
	}
	const inFull = 3
	for i := range t.Origins[:min(len(t.Origins), inFull)] {
		o := &t.Origins[i]
		if i > 0 {
			p.line("")
			p.paragraph("Also unusual: " + o.Name + ", " + o.When())
		}
		p.origin(t, o, i == 0)
	}
	p.moreOrigins(t.Origins[min(len(t.Origins), inFull):])
	if len(advice.Causes) > 0 && len(t.Origins) > 0 {
		p.line("")
	}
	for _, c := range advice.Causes {
		p.paragraph(c.Text)
	}
	p.Hints(advice.Hints)
}

// paragraph writes text of any origin, wrapped, unless it is empty.
func (p *Printer) paragraph(text string) {
	if text != "" {
		p.line("%s", wrap("", "", Safe(text)))
	}
}

// origin writes the path and the evidence of one origin.
func (p *Printer) origin(t *history.Traced, o *history.Origin, first bool) {
	if len(o.Path) > 1 {
		p.line("\n%s", wrap("  ", "     ", Safe(o.PathText())))
	}
	p.line("")
	for _, number := range o.Telling {
		p.finding(2, number, &o.Explanation.Findings[number-1], &o.Explanation)
	}
	for _, text := range o.Notes() {
		p.prose(2, text)
	}
	if !first {
		return
	}
	blind := slices.Clone(o.BlindSpots)
	for _, now := range t.BlindSpots {
		if !slices.ContainsFunc(blind, func(b history.BlindSpot) bool { return b.Node == now.Node }) && now.Reason == history.NotRead {
			blind = append(blind, now)
		}
	}
	var usual []history.Node
	if t.Lineage != nil {
		usual = slices.DeleteFunc(slices.Clone(o.UsualInputs), func(n history.Node) bool {
			return slices.ContainsFunc(o.Path, func(h history.Hop) bool { return h.Node == n })
		})
	}
	if text := sightText(usual, blind); text != "" {
		p.line("")
		p.paragraph(text)
	}
}

func sightText(usual []history.Node, blind []history.BlindSpot) string {
	var sentences []string
	if len(usual) > 0 {
		sentences = append(sentences, "As usual upstream: "+list(each(usual, func(n history.Node) string { return n.Name }))+".")
	}
	if len(blind) > 0 {
		const most = 6
		text := strings.Join(each(blind[:min(len(blind), most)], history.BlindSpot.String), "; ")
		if len(blind) > most {
			text += "; and " + Number(len(blind)-most) + " more, which --format json lists"
		}
		sentences = append(sentences, "Not seen: "+text+".")
	}
	return strings.Join(sentences, " ")
}

func (p *Printer) moreOrigins(origins []history.Origin) {
	if len(origins) > 0 {
		p.line("")
		p.paragraph("Also unusual: " + list(each(origins, func(o history.Origin) string { return o.Name + " (" + o.First.ID + ")" })) + ".")
	}
}
