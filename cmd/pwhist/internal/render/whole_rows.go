package render

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

// Where the whole row is the key, an edit is one row REMOVED and another ADDED, far
// apart. This file brings the two together.

type namedValue struct {
	column string
	record.Value
}

func newNamedValue(column string, v record.Value) namedValue {
	v.Data = bytes.Clone(v.Data)
	return namedValue{column, v}
}

// order puts shorter values first, so that 9 comes before 10.
func (a namedValue) order(b namedValue) int {
	return cmp.Or(cmp.Compare(len(a.Data), len(b.Data)), bytes.Compare(a.Data, b.Data), cmp.Compare(a.Tag, b.Tag))
}

// sortItems groups items by dataset, and puts whole rows in the order of their
// values, with the old one of a pair first. Other items keep their order.
func sortItems(items []item) {
	slices.SortStableFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.dataset, b.dataset), slices.CompareFunc(a.values, b.values, namedValue.order))
	})
	// alike counts the leading values that an item shares with the next.
	alike := func(i int) (n int) {
		if i < 0 || i+1 >= len(items) || items[i].dataset != items[i+1].dataset {
			return 0
		}
		for a, b := items[i].values, items[i+1].values; n < min(len(a), len(b)) && a[n].order(b[n]) == 0; {
			n++
		}
		return n
	}
	for i := range items {
		if n := alike(i); n <= alike(i-1) || n <= alike(i+1) {
			continue
		}
		if items[i].status == compare.Added && items[i+1].status == compare.Removed {
			items[i], items[i+1] = items[i+1], items[i]
		}
		if items[i].status == compare.Removed && items[i+1].status == compare.Added {
			items[i+1].contrast(&items[i])
		}
	}
}

// contrast says how a row differs from the one above it, if they are much alike: in
// a wide row the difference can lie beyond what is shown.
func (it *item) contrast(above *item) {
	var differences []string
	for i, v := range it.values[:min(len(it.values), len(above.values))] {
		if was := above.values[i]; v.order(was) != 0 {
			differences = append(differences, "unlike the row above in "+cellText(history.Cell{
				Column: v.column, Status: compare.Changed, Before: []record.Value{was.Value}, After: []record.Value{v.Value},
			}))
		}
	}
	if len(differences) <= min(3, len(it.values)/3) {
		it.details = append(it.details, differences...)
	}
}
