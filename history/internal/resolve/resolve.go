// Package resolve has the one rule by which a name that a user typed is matched
// to a dataset.
package resolve

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/words"
)

// A Name is a dataset's name, an ending of one, or "id:" and an artifact ID.
type Name struct {
	Text string
	ID   uint64
	ByID bool
}

// Parse reads what a user typed.
func Parse(text string) (Name, error) {
	digits, byID := strings.CutPrefix(text, "id:")
	if !byID {
		return Name{Text: text}, nil
	}
	id, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return Name{}, errkind.Invalid("%q is not an artifact: a number must follow id:", text)
	}
	return Name{Text: text, ID: id, ByID: true}, nil
}

// A Candidate is a dataset or a container that a name could mean.
type Candidate struct {
	ID    uint64
	Label string
}

// A Fit says how well a name fits a candidate. A greater one is better.
type Fit uint8

// The examples are for shop/2026/public.orders.
const (
	None             Fit = iota
	WithoutExtension     // orders, if the name went on with .csv.gz
	AfterDot             // orders
	AfterSlash           // public.orders
	WithinSource         // 2026/public.orders
	Exact                // the whole name, or its ID
)

var extensions = regexp.MustCompile(`(?i)(\.(csv|tsv|txt|json|jsonl|ndjson|parquet|gz|zst))+$`)

// Stem returns a name without the extensions that a table's file may have.
func Stem(name string) string { return extensions.ReplaceAllString(name, "") }

// Fit says how well n fits a candidate.
func (n Name) Fit(c Candidate) Fit {
	_, within, _ := strings.Cut(c.Label, "/")
	switch {
	case c.Label == n.Text, n.ByID && c.ID == n.ID:
		return Exact
	case n.Text == "":
		return None
	case within == n.Text:
		return WithinSource
	case strings.HasSuffix(within, "/"+n.Text):
		return AfterSlash
	case strings.HasSuffix(within, "."+n.Text):
		return AfterDot
	}
	// Most names are ruled out before the slower look at their extensions.
	if strings.Contains(c.Label, n.Text+".") {
		if stem := Stem(c.Label); within != "" && stem != c.Label && n.Fit(Candidate{Label: stem}) != None {
			return WithoutExtension
		}
	}
	return None
}

// Among returns the index of the first candidate that n fits best, or -1 if it
// fits none. It is an error if an ending fits several names equally well.
func (n Name) Among(candidates []Candidate) (int, error) {
	first := -1
	best := None
	var labels []string
	for i, c := range candidates {
		fit := n.Fit(c)
		if fit > best {
			first = i
			best = fit
			labels = nil
		}
		if fit == best && fit != None {
			labels = append(labels, c.Label)
		}
	}
	slices.Sort(labels)
	labels = slices.Compact(labels)
	if len(labels) > 1 && best != Exact {
		return -1, errkind.Invalid("%q could be %s", n.Text, words.List(labels))
	}
	return first, nil
}

// Require is Among for a dataset that must be there.
func (n Name) Require(candidates []Candidate) (int, error) {
	i, err := n.Among(candidates)
	if i >= 0 || err != nil {
		return i, err
	}
	var labels []string
	for _, c := range candidates {
		labels = append(labels, c.Label)
	}
	slices.Sort(labels)
	return -1, errkind.NotFound("no snapshot has a dataset %q; there are %s", n.Text, words.List(slices.Compact(labels)))
}
