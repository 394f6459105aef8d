package job

import (
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history"
)

// A selection is the columns that a request's rules select. JSON needs them before
// it is opened.
type selection struct {
	all  []string
	some []history.DatasetRules
}

func (s selection) of(label string) []string {
	for _, d := range slices.Backward(s.some) {
		if len(d.Columns) > 0 && d.Matches(label) {
			return d.Columns
		}
	}
	return s.all
}

// selectRest adds each source's rest column to the columns that are selected from it.
func selectRest(q *history.Request, targets []*target) {
	with := func(columns []string, rest string) []string {
		if len(columns) == 0 || rest == "" || slices.Contains(columns, rest) {
			return columns
		}
		return append(slices.Clip(columns), rest)
	}
	// No rule may depend on a lone source's name, which history.Compare replaces.
	if len(targets) == 1 {
		q.Rules.Columns = with(q.Rules.Columns, targets[0].Options.Rest)
		for i := range q.Datasets {
			q.Datasets[i].Columns = with(q.Datasets[i].Columns, targets[0].Options.Rest)
		}
		return
	}
	var rules []history.DatasetRules
	follow := func(columns []string, covers func(name string) bool) {
		for _, t := range targets {
			if all := with(columns, t.Options.Rest); len(all) > len(columns) && covers(t.Name) {
				rules = append(rules, history.DatasetRules{Match: escapeGlob(t.Name), Rules: history.Rules{Columns: all}})
			}
		}
	}
	follow(q.Rules.Columns, func(string) bool { return true })
	for _, d := range q.Datasets {
		for _, t := range targets {
			if strings.HasPrefix(d.Match, t.Name+"/") {
				d.Columns = with(d.Columns, t.Options.Rest)
			}
		}
		rules = append(rules, d)
		follow(d.Columns, d.Matches)
	}
	q.Datasets = rules
}

// escapeGlob returns the pattern that matches name, what is below it, and no other.
func escapeGlob(name string) string {
	var b strings.Builder
	for _, r := range name {
		if strings.ContainsRune(`*?[]{}\`, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	if b.Len() > len(name) {
		b.WriteString("{,/**}")
	}
	return b.String()
}
