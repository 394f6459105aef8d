package advise

import (
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/listing"
)

// A ruleSet gathers the flags for the columns of several datasets.
type ruleSet struct{ rules []columnFlag }

type columnFlag struct {
	dataset, column string
	// flag is the flag's name, and value what follows the column's, if anything.
	flag, value string
}

func (s *ruleSet) add(d *listing.Dataset, column, flag, value string) {
	s.rules = append(s.rules, columnFlag{d.Label, column, flag, value})
}

func (s *ruleSet) has(flag, value string) bool {
	return slices.ContainsFunc(s.rules, func(r columnFlag) bool { return r.flag == flag && r.value == value })
}

// flags names a dataset only where another has such a column and needs something else.
func (s *ruleSet) flags(datasets []listing.Dataset) (flags []advice.Flag) {
	having := map[string]int{}
	unknown := false
	for _, d := range datasets {
		names := map[string]bool{}
		for _, side := range []*diff.Summary{d.Before, d.After} {
			if side == nil {
				continue
			}
			unknown = unknown || len(side.Fields) == 0
			for _, f := range side.Fields {
				names[looseName(f.Name)] = true
				names[looseName(f.Label)] = true
			}
		}
		for name := range names {
			having[name]++
		}
	}
	everywhere := func(r columnFlag) columnFlag { return columnFlag{"", looseName(r.column), r.flag, r.value} }
	needing := map[columnFlag]int{}
	for _, r := range s.rules {
		needing[everywhere(r)]++
	}
	given := map[columnFlag]bool{}
	for _, r := range s.rules {
		shared := everywhere(r)
		if unknown || needing[shared] < having[shared.column] {
			flags = append(flags, r.spell(datasetPattern(r.dataset)+"="))
		} else if !given[shared] {
			given[shared] = true
			flags = append(flags, r.spell(""))
		}
	}
	return flags
}

func (r columnFlag) spell(prefix string) advice.Flag {
	switch {
	case r.value != "":
		return advice.Flag{Name: r.flag, Value: prefix + r.column + "=" + r.value}
	case strings.ContainsAny(r.column, `,"`): // the flag takes a list
		return advice.Flag{Name: r.flag, Value: prefix + `"` + strings.ReplaceAll(r.column, `"`, `""`) + `"`}
	}
	return advice.Flag{Name: r.flag, Value: prefix + r.column}
}

// datasetPattern spells a label for the start of a flag's value, which = ends.
func datasetPattern(label string) string { return strings.ReplaceAll(capture.Literal(label), "=", "?") }
