package record

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A ColumnError says that a name in [Rules] matches no column, or several. It is
// a mistake in the request, and no evidence about the data.
type ColumnError struct {
	Name string
	// Ambiguous is true if Name matches several columns.
	Ambiguous bool
	// Columns lists the source's columns, or those that an ambiguous name matches.
	Columns []string
	// Nearest is the column that was probably meant, if there is one.
	Nearest string
	// withheld says that Columns and Nearest are left out: a mask matches no
	// column, so the names may be a row of data.
	withheld bool
}

func (e *ColumnError) Error() string {
	const most = 30
	var quoted []string
	for _, name := range e.Columns[:min(most, len(e.Columns))] {
		quoted = append(quoted, strconv.Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if more := len(e.Columns) - most; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	switch {
	case e.withheld:
		return fmt.Sprintf("no column %q; the names in the source are not shown, as a mask matches none of them", e.Name)
	case e.Ambiguous:
		return fmt.Sprintf("%q could be any of the columns %s: spell it exactly", e.Name, list)
	case len(e.Columns) == 0:
		return fmt.Sprintf("no column %q; there are no columns", e.Name)
	case e.Nearest != "":
		return fmt.Sprintf("no column %q (did you mean %q?); the columns are %s", e.Name, e.Nearest, list)
	}
	return fmt.Sprintf("no column %q; the columns are %s", e.Name, list)
}

// spellings returns a name in ever looser forms: as it is, without case and
// surrounding space, and without any space.
func spellings(name string) [3]string {
	folded := identityName(Logical, name)
	return [3]string{name, folded, strings.Join(strings.Fields(folded), "")}
}

// A nameIndex finds positions in a list by each of the spellings of a name.
type nameIndex [3]map[string][]int

func indexNames(names []string) nameIndex {
	index := nameIndex{{}, {}, {}}
	for i, name := range names {
		for level, spelling := range spellings(name) {
			index[level][spelling] = append(index[level][spelling], i)
		}
	}
	return index
}

// A header resolves the names that users give to a source's columns.
type header struct {
	labels  []string // as the source spells them
	renamed []string // after Rules.Rename
	rename  map[string]string

	byLabel, byRenamed nameIndex
}

func newHeader(columns []Column, rename map[string]string) (*header, error) {
	h := &header{rename: rename}
	for _, c := range columns {
		h.labels = append(h.labels, c.Name)
	}
	h.renamed, h.byLabel = slices.Clone(h.labels), indexNames(h.labels)
	seen := make(map[int]bool)
	for _, from := range slices.Sorted(maps.Keys(rename)) {
		found, err := h.search(from, h.byLabel)
		if err != nil {
			return nil, err
		}
		for _, i := range found {
			if seen[i] && h.renamed[i] != rename[from] {
				return nil, fmt.Errorf("column %q is renamed to both %q and %q", h.labels[i], h.renamed[i], rename[from])
			}
			h.renamed[i], seen[i] = rename[from], true
		}
	}
	h.byRenamed = h.byLabel
	if len(seen) > 0 {
		h.byRenamed = indexNames(h.renamed)
	}
	return h, nil
}

// search returns the best matches of name: several only if they are exact.
func (h *header) search(name string, indexes ...nameIndex) ([]int, error) {
	for level, spelling := range spellings(name) {
		for _, index := range indexes {
			switch found := index[level][spelling]; {
			case len(found) > 1 && level > 0:
				err := &ColumnError{Name: name, Ambiguous: true}
				for _, i := range found {
					err.Columns = append(err.Columns, h.labels[i])
				}
				return nil, err
			case len(found) > 0:
				return found, nil
			}
		}
	}
	return nil, nil
}

// find returns the columns that name stands for, which may be none.
func (h *header) find(name string) ([]int, error) {
	found, err := h.search(name, h.byRenamed, h.byLabel)
	if old, ok := h.rename[name]; ok && len(found) == 0 && err == nil {
		// A rule that uses the new name also holds for data with the old one.
		return h.search(old, h.byRenamed)
	}
	return found, err
}

// require is find for a name that must match.
func (h *header) require(name string) ([]int, error) {
	found, err := h.find(name)
	if len(found) == 0 && err == nil {
		err = &ColumnError{Name: name, Columns: h.labels, Nearest: nearest(name, h.labels)}
	}
	return found, err
}

// declared returns name after any rename, given what it matched. It does not
// depend on whether the column is there.
func (h *header) declared(name string, found []int) string {
	if len(found) > 0 && h.renamed[found[0]] != h.labels[found[0]] {
		return h.renamed[found[0]]
	}
	if old, ok := h.rename[name]; ok {
		return old
	}
	return name
}

// nearest returns the candidate that name is most likely a slip for, if any.
func nearest(name string, candidates []string) string {
	const longest = 128 // bounds the quadratic work
	want := spellings(name)[2]
	best, least := "", longest
	for _, candidate := range candidates {
		have := spellings(candidate)[2]
		if want == "" || have == "" || max(len(want), len(have)) > longest {
			continue
		}
		d := slips(want, have)
		alike := d <= (len(want)+1)/3 || strings.Contains(have, want) || strings.Contains(want, have)
		if alike && d < least {
			best, least = candidate, d
		}
	}
	return best
}
