// Package pairing decides which datasets of two sources belong together, by their
// names alone. Engines name one table differently: public.orders, ORDERS and
// orders.parquet.
package pairing

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"

	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// A Name is a dataset's name within its source.
type Name struct {
	Text string
	// Table is the name without its schema, and is empty for a file.
	Table string
}

// extension matches the endings of files that hold tables.
var extension = regexp.MustCompile(`(?i)(\.(snappy|zstd|gz|lz4))?\.(csv|tsv|tab|psv|txt|json|jsonl|ndjson|parquet|pq|xlsx)(\.(gz|zst))?$`)

// Bare returns the name without its schema or extension.
func (n Name) Bare() string {
	if n.Table != "" {
		return n.Table
	}
	return extension.ReplaceAllString(n.Text, "")
}

// qualified keeps the schema. A file's folder may stand for one, beside a table.
func (n Name) qualified(besideTables bool) string {
	switch {
	case n.Table != "":
		return n.Text
	case besideTables:
		return strings.ReplaceAll(n.Bare(), "/", ".")
	}
	return n.Bare()
}

// last drops what may be a schema. Between files it would not be one: a.sales.csv
// is not b.sales.csv.
func (n Name) last(besideTables bool) string {
	bare := n.Bare()
	if n.Table != "" || !besideTables {
		return bare
	}
	return bare[strings.LastIndexAny(bare, "./")+1:]
}

// A Pair has an index into the old names and one into the new.
type Pair [2]int

// A Result says how the names of two sides go together.
type Result struct {
	// Given has the pairs that the user named, Equal those of one name, and Found the others.
	Given, Equal, Found []Pair
	// Ambiguous has groups of names that were left alone, since several could belong together.
	Ambiguous [][2][]string
}

// Match pairs names that the user typed, then equal ones, and then those that are
// the only ones of their sides to be alike without extension, schema or case.
func Match(names [2][]Name, typed [][2]string) (*Result, error) {
	m := &matcher{names: names}
	for side := range names {
		m.taken[side] = make([]bool, len(names[side]))
		m.given[side] = make([]bool, len(names[side]))
		m.hasTables[side] = slices.ContainsFunc(names[side], func(n Name) bool { return n.Table != "" })
	}
	result := new(Result)
	for _, texts := range typed {
		pair, err := m.give(texts)
		if err != nil {
			return nil, err
		}
		result.Given = append(result.Given, pair)
	}
	result.Equal = m.pairBy(m.group(func(n Name, _ bool) string { return n.Text }))
	fold := cases.Fold()
	var loosest []group
	for _, form := range []func(Name, bool) string{Name.qualified, Name.last} {
		result.Found = append(result.Found, m.pairBy(m.group(form))...)
		loosest = m.group(func(n Name, besideTables bool) string { return fold.String(form(n, besideTables)) })
		result.Found = append(result.Found, m.pairBy(loosest)...)
	}
	result.Ambiguous = m.ambiguous(loosest)
	return result, nil
}

type matcher struct {
	names        [2][]Name
	taken, given [2][]bool
	hasTables    [2]bool
}

func (m *matcher) give(texts [2]string) (pair Pair, err error) {
	for side, text := range texts {
		i, err := find(m.names[side], text)
		switch {
		case err != nil:
			return pair, errkind.Invalid("--pair %s=%s: on the %s side, %w", texts[0], texts[1], [2]string{"old", "new"}[side], err)
		case m.taken[side][i]:
			return pair, errkind.Invalid("--pair names %s twice", m.names[side][i].Text)
		}
		pair[side] = i
		m.taken[side][i] = true
		m.given[side][i] = true
	}
	return pair, nil
}

// find takes a name as any command does, or else without its extension.
func find(names []Name, text string) (int, error) {
	var whole, bare []resolve.Candidate
	var all []string
	for _, n := range names {
		whole = append(whole, resolve.Candidate{Label: "/" + n.Text})
		bare = append(bare, resolve.Candidate{Label: "/" + n.Bare()})
		all = append(all, n.Text)
	}
	for _, candidates := range [][]resolve.Candidate{whole, bare} {
		best := resolve.None
		var fitting []string
		for i, c := range candidates {
			switch fit := (resolve.Name{Text: text}).Fit(c); {
			case fit > best:
				best = fit
				fitting = all[i : i+1 : i+1]
			case fit == best && fit != resolve.None:
				fitting = append(fitting, all[i])
			}
		}
		if len(fitting) > 1 {
			return 0, errkind.Invalid("%q could be %s", text, words.List(fitting))
		}
		if len(fitting) == 1 {
			return slices.Index(all, fitting[0]), nil
		}
	}
	return 0, errkind.Invalid("there is no dataset %q; there are %s", text, words.List(all))
}

// A group has the indices, on each side, of names that are alike.
type group [2][]int

// group also counts names that are taken, unless the user paired them: that
// public.a has its equal does not make audit.a the partner of archive.a.
func (m *matcher) group(form func(n Name, besideTables bool) string) []group {
	var groups []group
	index := map[string]int{}
	for side, names := range m.names {
		for i, n := range names {
			if m.given[side][i] {
				continue
			}
			key := form(n, m.hasTables[1-side])
			if _, seen := index[key]; !seen {
				index[key] = len(groups)
				groups = append(groups, group{})
			}
			g := &groups[index[key]]
			g[side] = append(g[side], i)
		}
	}
	return groups
}

func (m *matcher) pairBy(groups []group) (pairs []Pair) {
	for _, g := range groups {
		if len(g[0]) != 1 || len(g[1]) != 1 {
			continue
		}
		pair := Pair{g[0][0], g[1][0]}
		if m.taken[0][pair[0]] || m.taken[1][pair[1]] {
			continue
		}
		m.taken[0][pair[0]] = true
		m.taken[1][pair[1]] = true
		pairs = append(pairs, pair)
	}
	return pairs
}

func (m *matcher) ambiguous(groups []group) (found [][2][]string) {
	for _, g := range groups {
		var alone [2][]string
		for side, indices := range g {
			for _, i := range indices {
				if !m.taken[side][i] {
					alone[side] = append(alone[side], m.names[side][i].Text)
				}
			}
		}
		if len(alone[0]) > 0 && len(alone[1]) > 0 {
			found = append(found, alone)
		}
	}
	return found
}
