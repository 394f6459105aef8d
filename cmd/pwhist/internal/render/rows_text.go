package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
)

// An item is a row as text: a status, a name, and what there is to say of it.
type item struct {
	dataset string
	status  compare.Status
	name    string
	details []string
	// values has a whole row's values, if those are all the name that it has.
	values []namedValue
}

const (
	// pageItems is how many rows are sorted and aligned together.
	pageItems = 10_000
	// fewUnknown is how many rows that are only unread are listed under a limit,
	// so that they do not crowd out the changes.
	fewUnknown = 5
)

// An itemizer turns the rows of a comparison into items.
type itemizer struct {
	View
	datasets map[string]*history.DatasetChange
	// covered is the last record whose item has its values in it.
	covered uint64
	unread  map[string]int
}

func newItemizer(v View) *itemizer {
	z := &itemizer{View: v, datasets: map[string]*history.DatasetChange{}, covered: compare.NullID, unread: map[string]int{}}
	for i := range v.Datasets {
		z.datasets[v.Datasets[i].Label] = &v.Datasets[i]
	}
	return z
}

// item returns false for a row that the summary or another item covers.
func (z *itemizer) item(r *history.Row) (item, bool) {
	d := cmp.Or(z.datasets[r.Dataset], &history.DatasetChange{})
	it := item{dataset: r.Dataset, status: r.Status, name: keyText(keyNames(d, r), r.Key)}
	switch {
	case r.Level == compare.Dataset, r.Level == compare.Container && (len(z.Datasets) > 0 && !z.After.Imported || r.Status == compare.Same),
		d.Mismatch != compare.ReasonNone, r.Level == compare.Value && r.ParentID == z.covered && z.covered != compare.NullID:
		return it, false
	case r.Level == compare.Container:
		it.name = Safe(r.Label)
	case r.Level == compare.Value:
		it.details = []string{cellText(history.Cell{Column: r.Label, Status: r.Status, Before: r.Before.Values, After: r.After.Values})}
		if z.Artifact != nil && z.Artifact.Level == compare.Record {
			it.name = ""
		}
	default:
		it.details = recordDetails(r, keyNames(d, r))
		if len(r.Cells) > 0 {
			z.covered = r.ArtifactID
		}
		if key := keyNames(d, r); len(key) == 1 && key[0] == "*" && len(it.details) > 0 && r.Cells != nil {
			it.name = "" // the row says more than its digest
			for _, c := range r.Cells {
				if values := slices.Concat(c.After, c.Before); len(values) > 0 {
					it.values = append(it.values, newNamedValue(c.Column, values[0]))
				}
			}
		}
	}
	if why := whyNot(r, z.Comparison); why != "" {
		it.details = append(it.details, why)
	}
	return it, true
}

func recordDetails(r *history.Row, key []string) (details []string) {
	if before, after := r.Before.Rows, r.After.Rows; before != after && before > 0 && after > 0 {
		details = append(details, fmt.Sprintf("%s -> %s with this key", Count(before, "row"), Count(after, "row")))
	} else if max(before, after) > 1 {
		details = append(details, Count(max(before, after), "row")+" with this key")
	}
	var brief []string
	whole := len(key) == 1 && key[0] == "*"
	for _, c := range r.Cells {
		kept := c.Before != nil || c.After != nil
		switch {
		case slices.Contains(key, c.Column):
		case whole && kept:
			values := append(slices.Clone(c.After), c.Before...)
			brief = append(brief, cellText(history.Cell{Column: c.Column, After: values[:1]}))
		case c.Status == compare.Changed && kept:
			details = append(details, cellText(c))
		case c.Status == compare.Changed, kept && (r.Status == compare.Added || r.Status == compare.Removed):
			brief = append(brief, cellText(c))
		}
	}
	if len(brief) > 0 {
		details = append(details, strings.Join(brief, ", "))
	}
	return details
}

// whyNot says what a row's status alone does not.
func whyNot(r *history.Row, c *history.Comparison) string {
	only := c.Before.ID()
	if r.Flags.Has(compare.AfterPresent) {
		only = c.After.ID()
	}
	switch r.Reason {
	case compare.ReasonOrderedOffsetMismatch:
		return fmt.Sprintf("moved from row %s to row %s", Number(r.Before.Position+1), Number(r.After.Position+1))
	case compare.ReasonDiscoveryIncomplete:
		if r.Flags.Has(compare.BeforePresent | compare.AfterPresent) {
			return "its contents may not all be listed"
		}
		return "seen only in " + Safe(only)
	case compare.ReasonResolutionUnavailable:
		return "retained only in " + Safe(only)
	case compare.ReasonPartialRead:
		return "some of its rows may not have been read"
	case compare.ReasonReadError:
		return "could not be read"
	case compare.ReasonNotCaptured:
		return "was not captured"
	case compare.ReasonParentChanged:
		return "moved to another parent"
	case compare.ReasonLevelChanged:
		return "is at another level"
	}
	return ""
}

// items yields pages of items, and reports whether it left any out.
func (p *Printer) items(v View, page func([]item)) (trimmed bool) {
	if len(v.Datasets) > 0 && !slices.ContainsFunc(v.Datasets, func(d history.DatasetChange) bool { return d.Mismatch == compare.ReasonNone }) {
		return false
	}
	z, shown := newItemizer(v), 0
	var items []item
	flush := func() {
		sortItems(items)
		if p.Limit > 0 && len(items) > p.Limit-shown {
			items, trimmed = items[:p.Limit-shown], true
		}
		shown += len(items)
		if len(items) > 0 {
			page(items)
		}
		items = items[:0]
	}
	for row, err := range v.Rows() {
		p.fail(err)
		if p.err != nil {
			return false
		}
		it, ok := z.item(&row)
		if ok && p.Limit > 0 && row.Reason == compare.ReasonDiscoveryIncomplete && v.Counts[compare.Unknown] > uint64(p.Limit) {
			z.unread[row.Dataset]++
			if z.unread[row.Dataset] > fewUnknown {
				ok, trimmed = false, true
			}
		}
		if !ok {
			continue
		}
		// Whole rows come in no useful order, so the limit waits for them to be sorted.
		if p.Limit > 0 && (shown == p.Limit || shown+len(items) >= p.Limit && it.values == nil) {
			trimmed = true
			break
		}
		items = append(items, it)
		if len(items) == pageItems {
			flush()
		}
	}
	flush()
	return trimmed
}

func (p *Printer) rowsText(v View) {
	if v.explains() {
		return // the findings take their place
	}
	p.selectedFinding(v)
	shown, heading := 0, "\x00"
	trimmed := p.items(v, func(items []item) {
		statuses, names := 0, 0
		for _, it := range items {
			statuses, names = max(statuses, len(it.status.String())), max(names, min(width(it.name), 44))
		}
		for _, it := range items {
			if it.dataset != heading {
				p.line("")
				if !v.single() && it.dataset != "" {
					p.line("%s", Safe(it.dataset))
				}
			}
			heading, shown = it.dataset, shown+1
			p.item(it, statuses, names)
		}
	})
	if trimmed {
		p.line("\nOnly %s shown; --limit 0 lists all.", map[bool]string{true: "1 row is", false: Count(shown, "row") + " are"}[shown == 1])
	}
}

func (p *Printer) item(it item, statuses, names int) {
	lead, margin := "  "+p.status(it.status, statuses)+"  ", 4+statuses
	switch {
	case it.name == "":
	case names > 24 || width(it.name) > names: // details fit better beneath a long key
		p.line("%s%s", lead, it.name)
		lead, margin = pad("", margin+2), margin+2
		if len(it.details) == 0 {
			return
		}
	default:
		lead, margin = lead+pad(it.name, names)+"  ", margin+names+2
	}
	if len(it.details) == 0 {
		p.line("%s", lead)
	}
	for _, detail := range it.details {
		for _, line := range foldList(detail, lineWidth-margin) {
			p.line("%s%s", lead, line)
			lead = pad("", margin)
		}
	}
}

// foldList breaks a long change before its arrow and a long list after its commas,
// and cuts a very long list short.
func foldList(text string, room int) (lines []string) {
	const most, more = 3, "..."
	if width(text) <= room {
		return []string{text}
	}
	if parts := splitOutsideQuotes(text, " -> "); len(parts) > 1 {
		return []string{strings.TrimSuffix(parts[0], " -> "), "  -> " + strings.Join(parts[1:], "")}
	}
	line := ""
	for _, part := range splitOutsideQuotes(text, ", ") {
		spare := 1 // the space after the last comma is dropped
		if len(lines) == most-1 && !strings.HasSuffix(text, part) {
			spare = -len(more)
		}
		if line != "" && width(line+part) > room+spare {
			lines, line = append(lines, line), ""
			if len(lines) == most {
				lines[most-1] += more
				return lines
			}
		}
		line += part
	}
	return append(lines, line)
}

// splitOutsideQuotes splits text after each separator that is not in a quoted value.
func splitOutsideQuotes(text, separator string) (parts []string) {
	start, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch {
		case quoted && text[i] == '\\':
			i++
		case text[i] == '"' && (quoted || i == 0 || text[i-1] == ' ' || text[i-1] == '['):
			quoted = !quoted
		case !quoted && strings.HasSuffix(text[start:i+1], separator):
			parts, start = append(parts, text[start:i+1]), i+1
		}
	}
	return append(parts, text[start:])
}
